//! OME and ImageJ stacks: planes of different channels or positions never mix, and descriptions stay true.

use super::made::{Page, holds, text, tiff};
use crate::command::Scratch;

/// Pages of one 16-bit pixel.
fn stack(description: &str, levels: &[u16]) -> Vec<u8> {
    let mut pages: Vec<Page> =
        levels.iter().map(|level| Page::new([1, 1, 16], &level.to_le_bytes())).collect();
    pages[0] = pages[0].clone().and(text(270, description));
    tiff(&pages)
}

/// An image of two channels, which alternate.
fn image(id: u8, slices: usize, runs: &str) -> String {
    format!(
        r#"<Image ID="Image:{id}" Name="Well {id}"><Pixels DimensionOrder="XYCZT" Type="uint16" SignificantBits="12" BigEndian="true" SizeX="1" SizeY="1" SizeC="2" SizeZ="{slices}" SizeT="1" PhysicalSizeX="0.2" PhysicalSizeY="0.2" PhysicalSizeZ="1.5"><Channel Name="DAPI"/><Channel Name="GFP"/>{runs}<Plane TheZ="1" TheC="1" TheT="0"/></Pixels></Image>"#
    )
}

fn run(first: usize, count: usize) -> String {
    format!(r#"<TiffData IFD="{first}" PlaneCount="{count}"/>"#)
}

fn ome(images: &[String]) -> String {
    format!(r#"<OME UUID="here">{}</OME>"#, images.concat())
}

#[track_caller]
fn assert_description(dir: &Scratch, has: &[&str], lacks: &[&str]) {
    let file = dir.read("out.tif");
    let is_right = has.iter().all(|part| holds(&file, part)) && !lacks.iter().any(|part| holds(&file, part));
    assert!(is_right, "{}", file.escape_ascii());
}

/// The pages of a 16-bit file that the command wrote, whose samples follow its header.
fn levels(dir: &Scratch, count: usize) -> Vec<u16> {
    dir.read("out.tif")[8..]
        .chunks(2)
        .take(count)
        .map(|bytes| u16::from_le_bytes([bytes[0], bytes[1]]))
        .collect()
}

#[test]
fn each_position_and_channel_is_filtered_by_itself() {
    let (dir, flat) = (Scratch::new(), [10, 20, 10, 20, 30, 40, 30, 40, 30, 40]);
    // The positions take turns, a plane at a time, and the slices come last to first.
    let shuffled = |position: usize| -> String {
        let plane = |nth: usize| {
            format!(
                r#"<TiffData IFD="{}" FirstC="{}" FirstZ="{}"/>"#,
                2 * nth + position,
                nth % 2,
                1 - nth / 2
            )
        };
        (0..4).map(plane).collect()
    };
    for (images, pages, runs) in [
        ([image(0, 2, &run(0, 4)), image(1, 2, &run(4, 4))], &flat[..8], run(4, 4)),
        ([image(0, 2, &run(0, 4)), image(1, 3, &run(4, 6))], &flat[..], run(4, 6)),
        (
            [image(0, 2, &shuffled(0)), image(1, 2, &shuffled(1))],
            &[10, 30, 20, 40, 10, 30, 20, 40],
            run(4, 4),
        ),
    ] {
        dir.write("out.tif", stack(&ome(&images), pages));
        // Each reads what the one before has written.
        for args in ["blur --sigma 1,1,1", "dilate --size 1,1,3", "resize --size 1,1"] {
            assert_eq!(dir.run(&format!("{args} out.tif -o out.tif")).err, "");
            assert_eq!(levels(&dir, pages.len()), flat[..pages.len()], "{args}");
            assert_description(&dir, &[&run(0, 4), &runs, "Well 0", "Well 1"], &["FirstC"]);
        }
        assert_eq!(dir.cpu("resize out.tif --size 2,1 --type f32 -o out.tif").err, "");
        assert_description(&dir, &[r#"PhysicalSizeX="0.1""#, "Well 1"], &[r#"SizeX="1""#, "uint16"]);
    }
}

#[test]
fn a_file_of_a_larger_set_keeps_its_own_planes_apart() {
    let dir = Scratch::new();
    let plane = |page: usize, channel: usize, slice: usize, file: &str| {
        format!(
            r#"<TiffData IFD="{page}" FirstC="{channel}" FirstZ="{slice}"><UUID FileName="{file}.tif">{file}</UUID></TiffData>"#
        )
    };
    let by_channel =
        [plane(0, 0, 0, "there"), plane(1, 0, 1, "there"), plane(0, 1, 0, "here"), plane(1, 1, 1, "here")];
    dir.write(
        "in.tif",
        stack(&ome(&[image(0, 2, &plane(0, 0, 0, "far")), image(1, 2, &by_channel.concat())]), &[10, 20]),
    );
    dir.cpu("dilate in.tif --size 1,1,3 -o out.tif").warns("cut down to the 2 planes");
    assert_eq!(levels(&dir, 2), [20, 20]);
    assert_description(&dir, &["GFP", r#"SizeC="1""#, "0.2"], &["DAPI", "Well 0", "FileName", "<Plane"]);
}

#[test]
fn pages_whose_axes_are_unknown_are_no_volume() {
    let dir = Scratch::new();
    for description in [
        "<OME><BinaryOnly/></OME>",
        &ome(&[image(0, 2, &run(0, 4))]),
        "ImageJ=1.54\nimages=4\nchannels=2\nslices=2\n",
        r#"{"shape": [2, 1, 1], "axes": "ZYX"}"#,
    ] {
        dir.write("in.tif", stack(description, &[10, 20, 10]));
        dir.cpu("dilate in.tif --size 1,1,3 -o out.tif").fails(1, &["may mix channels", "--axes zyx"]);
        dir.cpu("dilate in.tif --size 1,1,3 --axes zyx -o out.tif").out();
        assert_eq!(levels(&dir, 3), [20; 3]);
    }
    // Positions of one plane each are no slices either.
    let flat = |id: u8| image(id, 1, &run(id.into(), 1)).replace(r#"SizeC="2""#, r#"SizeC="1""#);
    dir.write("in.tif", stack(&ome(&[flat(0), flat(1)]), &[10, 20]));
    dir.cpu("blur in.tif --sigma 1,1,1").fails(1, &["needs a z axis"]);
}

#[test]
fn a_projection_keeps_the_pixel_size() {
    let dir = Scratch::new();
    dir.write(
        "in.tif",
        stack(&ome(&[image(0, 2, &run(0, 4)), image(1, 2, &run(4, 4))]), &[1, 2, 3, 4, 5, 6, 7, 8]),
    );
    for (args, shape, values, has, lacks) in [
        (
            "reduce --op max --axis 1",
            "2x2x1x1",
            "3 4 7 8",
            [r#"SizeZ="1""#, "GFP", &run(2, 2)],
            "PhysicalSizeZ",
        ),
        ("reduce --op mean --axis 2", "2x2x1x1", "1.5 3.5 5.5 7.5", [r#"SizeC="1""#, "double", "1.5"], "GFP"),
        ("reduce --op min --axis 0", "2x2x1x1", "1 2 3 4", [r#"SizeZ="2""#, "GFP", &run(0, 4)], "Image:1"),
        ("calc 'max(a, axis=(0, 1, 2))'", "1x1", "8", [r#"SizeC="1""#, "uint16", &run(0, 1)], "Well"),
    ] {
        assert_eq!(dir.cpu(&format!("{args} in.tif -o out.tif")).err, "");
        assert_eq!(dir.contents("out.tif"), (shape.to_owned(), values.to_owned()), "{args}");
        assert_description(&dir, &[&has[..], &[r#"PhysicalSizeX="0.2""#]].concat(), &[lacks, "<Plane"]);
    }
}

#[test]
fn a_description_gives_the_true_type_bits_and_byte_order() {
    let dir = Scratch::new();
    dir.write("in.tif", stack(&ome(&[image(0, 2, &run(0, 4))]), &[1, 2, 3, 4000]));
    for (args, name, bits) in [
        ("blur", "uint16", 12),
        ("convolve --kernel 2", "uint16", 16),
        ("blur --type u8", "uint8", 8),
        ("blur --type f32", "float", 32),
    ] {
        dir.cpu(&format!("{args} in.tif -o out.tif")).out();
        assert_description(
            &dir,
            &[&format!(r#"Type="{name}" SignificantBits="{bits}" BigEndian="false""#)],
            &["here"],
        );
    }
    for (args, dtype) in [("blur --type f16", "f16"), ("calc a --type i64", "i64")] {
        dir.cpu(&format!("{args} in.tif -o out.tif")).warns(&format!("OME has no type {dtype}"));
        assert_description(&dir, &[r#""axes": "ZCYX""#, r#""PhysicalSizeX": 0.2"#], &["uint16"]);
        assert!(holds(&dir.read("out.tif"), [50000_u32, 1].map(u32::to_le_bytes).concat()));
        assert_eq!(dir.contents("out.tif"), ("2x2x1x1".to_owned(), "1 2 3 4000".to_owned()));
    }
}

#[test]
fn imagejs_calibration_of_values_goes_when_they_change() {
    let dir = Scratch::new();
    dir.write(
        "in.tif",
        stack("ImageJ=1.54\nimages=2\nslices=2\nunit=um\ncf=0\nc0=-1024\nc1=1\nvunit=HU\n", &[1, 2]),
    );
    for args in ["blur", "reduce --op max --axis 0", "reduce --op mean --axis 0"] {
        dir.cpu(&format!("{args} in.tif -o out.tif")).out();
        assert_description(&dir, &["unit=um", "c0=-1024", "vunit"], &[]);
    }
    for args in ["calc a-1024", "reduce --op sum --axis 0", "convolve --kernel laplace"] {
        dir.cpu(&format!("{args} in.tif -o out.tif")).out();
        assert_description(&dir, &["unit=um"], &["c0=", "cf=", "vunit"]);
    }
}
