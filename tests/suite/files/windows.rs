//! The commands that resize, pick ranks and blur bilaterally.

use super::made::{Page, Tag, fraction, holds, npy, text, tiff};
use crate::command::Scratch;

#[test]
fn rank_filters_take_their_options() {
    let dir = Scratch::new();
    dir.write("line.txt", "1 9 1 5 5 5 1");
    dir.write("dot.txt", "0 0 0\n0 7 0\n0 0 0");
    for (args, expected) in [
        ("median line.txt --size 3,1", "1 1 5 5 5 5 1\n"),
        ("dilate line.txt --size 3", "9 9 9 5 5 5 5\n"),
        ("dilate line.txt --size 1,3", "1 9 1 5 5 5 1\n"),
        ("erode line.txt --size 3,1 --border constant=-2", "-2 1 1 1 5 1 -2\n"),
        ("open line.txt --size 3", "1 1 1 5 5 5 1\n"),
        ("close line.txt --size 3", "9 9 5 5 5 5 5\n"),
        ("dilate dot.txt --size 3 --shape disk", "0 7 0\n7 7 7\n0 7 0\n"),
    ] {
        assert_eq!(dir.run(&format!("{args} -o -")).out(), expected, "{args}");
    }
    dir.cpu("close line.txt --size 3").out();
    assert_eq!(dir.read("line.close.txt"), b"9 9 5 5 5 5 5\n");

    image::GrayAlphaImage::from_raw(2, 1, vec![10, 0, 20, 255]).unwrap().save(dir.path("in.png")).unwrap();
    for (alpha, expected) in [("independent", "20 255 20 255"), ("keep", "20 0 20 255")] {
        dir.cpu(&format!("dilate in.png --size 3 --alpha {alpha} -o out.png")).out();
        assert_eq!(dir.contents("out.png").1, expected);
    }
}

#[test]
fn a_third_size_filters_along_z_alone() {
    let dir = Scratch::new();
    let mut pages = [1, 6, 5, 2, 3, 4].map(|level| Page::new([1, 1, 8], &[level]));
    pages[0] = pages[0].clone().and(text(270, "ImageJ=1.54\nimages=6\nchannels=2\nslices=3\n"));
    dir.write("stack.tif", tiff(&pages));
    dir.run("dilate stack.tif --size 1,1,3 -o out.tif").out();
    assert_eq!(dir.contents("out.tif"), ("3x2x1x1".to_owned(), "5 6 5 6 5 4".to_owned()));

    dir.write("volume.npy", npy("<i2", "3, 1, 1", bytemuck::cast_slice(&[-4_i16, 9, -7])));
    dir.run("median volume.npy --size 1,1,3 --axes zyx -o out.npy").out();
    assert!(holds(&dir.read("out.npy"), "<i2"));
    assert!(dir.read("out.npy").ends_with(bytemuck::cast_slice(&[-4_i16, -4, -7])));

    dir.write("flat.txt", "1 2\n3 4");
    dir.cpu("median flat.txt --size 3,3,3").fails(1, &["z axis"]);
}

#[test]
fn a_bilateral_blur_keeps_an_edge() {
    let dir = Scratch::new();
    dir.write("step.pgm", [&b"P5 6 1 255\n"[..], &[10, 14, 10, 200, 204, 200]].concat());
    dir.run("bilateral step.pgm --radius 2 --sigma 2 --range 20").out();
    assert_eq!(dir.contents("step.bilateral.pgm").1, "12 12 11 201 202 202");
}

#[test]
fn a_resize_finds_its_size_and_weighs_alpha() {
    let dir = Scratch::new();
    super::pattern(40, 30).save(dir.path("in.png")).unwrap();
    for (args, expected) in [
        ("--size 7,50", (7, 50)),
        ("--fit 20,20", (20, 15)),
        ("--fit 100,100", (40, 30)),
        ("--scale 1.5", (60, 45)),
        ("--scale 0.001", (1, 1)),
    ] {
        dir.cpu(&format!("resize in.png {args}")).out();
        assert_eq!(image::image_dimensions(dir.path("in.resize.png")).unwrap(), expected, "{args}");
    }
    image::GrayAlphaImage::from_raw(2, 1, vec![0, 0, 255, 255]).unwrap().save(dir.path("in.png")).unwrap();
    for (alpha, expected) in [("", "255 128"), ("--alpha independent", "128 128")] {
        dir.run(&format!("resize in.png --size 1,1 --method box {alpha} -o out.png")).out();
        assert_eq!(dir.contents("out.png").1, expected);
    }
}

#[test]
fn a_resized_picture_measures_and_lies_as_it_did() {
    let dir = Scratch::new();
    let ome = |width: u32, pixel: f64| {
        let pixels = format!(
            r#"DimensionOrder="XYZCT" SizeX="{width}" SizeY="2" SizeZ="1" SizeC="1" SizeT="1" Type="uint8" PhysicalSizeX="{pixel}""#
        );
        vec![text(270, &format!("<OME><Image><Pixels {pixels}></Pixels></Image></OME>"))]
    };
    let imagej = |origin: f64, density: u32| {
        let description = format!("ImageJ=1.54\nunit=um\nxorigin={origin}\nyorigin=3\n");
        vec![text(270, &description), fraction(282, density, 1), fraction(283, 10, 1)]
    };
    let geography = |metres: f64, column: f64| {
        let doubles = |tag, values: &[f64]| (tag, 12, bytemuck::cast_slice(values).to_vec());
        vec![doubles(33550, &[metres, 30.0, 0.0]), doubles(33922, &[column, 1.0, 0.0, 500.0, 900.0, 0.0])]
    };
    let written = |command: &str, width: u16, tags: Vec<Tag>| {
        let page = Page::new([width, 2, 8], &vec![1; 2 * usize::from(width)]);
        dir.write("in", tags.into_iter().fold(page, Page::and).file());
        dir.cpu(&format!("{command} in -o out.tif")).out();
        dir.read("out.tif").escape_ascii().to_string()
    };
    for (wide, narrow) in [
        (ome(4, 0.25), ome(2, 0.5)),
        (imagej(3.0, 10), imagej(1.5, 5)),
        (geography(30.0, 2.0), geography(60.0, 1.0)),
    ] {
        assert_eq!(written("resize --size 2,2", 4, wide), written("blur --sigma 0", 2, narrow));
    }
}

#[test]
fn a_wrong_size_or_window_leaves_the_output_as_it_was() {
    let dir = Scratch::new();
    dir.write("a.txt", "1 2");
    dir.write("out.txt", "before");
    for (args, status, words) in [
        ("resize a.txt --size 0,5", 2, &["at least 1"][..]),
        ("resize a.txt --scale -1", 2, &["above 0"]),
        ("resize a.txt", 2, &["--size", "--fit", "--scale"]),
        ("resize a.txt --scale 2 --method sharp", 2, &["lanczos"]),
        ("resize a.txt --scale 1e9", 1, &["limit of 2^30"]),
        ("resize a.txt --scale 1e5", 1, &["--max-pixels"]),
        ("median a.txt --size 0", 2, &["--size", "at least 1"]),
        ("median a.txt --size 102", 2, &["101"]),
        ("erode a.txt --size 3,3,16", 2, &["15"]),
        ("open a.txt --size 4 --shape disk", 2, &["odd"]),
        ("bilateral a.txt --radius 51 --sigma 1 --range 1", 2, &["50"]),
        ("bilateral a.txt --radius 2 --sigma 1 --range -1", 2, &["range"]),
    ] {
        dir.cpu(&format!("{args} -o out.txt")).fails(status, words);
        assert_eq!(dir.read("out.txt"), b"before");
    }
}
