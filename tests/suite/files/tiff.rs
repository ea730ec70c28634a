//! TIFF as instruments write it.

use super::made::{Page, deflated, fraction, holds, npy, shorts, text, tiff};
use crate::command::Scratch;

#[test]
fn every_depth_gives_the_stored_values() {
    let dir = Scratch::new();
    let two =
        |bits: u16, format: u16, data: &[u8]| Page::new([2, 1, bits], data).with(&[(339, format)]).file();
    dir.reads(two(32, 3, bytemuck::cast_slice(&[0.5_f32, -300.0])), "1x2", "0.5 -300");
    dir.reads(two(12, 1, &[0xd2, 0xa0, 0x01]), "1x2", "3370 1");
    dir.reads(two(12, 2, &[0xff, 0xf0, 0x01]), "1x2", "-1 1");
    dir.reads(two(16, 2, &[0xfe, 0xff, 0, 1]), "1x2", "-2 256");
    dir.reads(two(24, 1, &[1, 0, 1, 2, 0, 0]), "1x2", "65537 2");
    dir.reads(two(64, 1, bytemuck::cast_slice(&[1_u64 << 40, 3])), "1x2", "1099511627776 3");
    // Levels below a byte are stretched to one.
    dir.reads(two(4, 1, &[0xf1]), "1x2", "255 17");
}

#[test]
fn bands_planes_and_tiles_are_interleaved() {
    let dir = Scratch::new();
    let grey = Page::new([2, 1, 8], &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
    dir.reads(grey.clone().with(&[(277, 5)]).file(), "1x2x5", "1 2 3 4 5 6 7 8 9 10");
    assert_eq!(dir.run("convolve in --kernel '0 0 1' -o - --format txt").out(), "1 2 3 4 5 1 2 3 4 5\n");
    let planar =
        Page(vec![vec![1, 2], vec![3, 4], vec![5, 6]], grey.1.clone()).with(&[(262, 2), (277, 3), (284, 2)]);
    dir.reads(planar.clone().file(), "1x2x3", "1 3 5 2 4 6");
    let tiles = (1..=6).map(|level| vec![level; 256]).collect();
    let tiled = Page(tiles, planar.1).with(&[(256, 17), (322, 16), (323, 16)]);
    dir.reads(tiled.file(), "1x17x3", &("1 3 5 ".repeat(16) + "2 4 6"));

    // Near infrared is filtered as the colours are, and lends them no weight.
    dir.reads(grey.with(&[(262, 2), (277, 4), (338, 0)]).file(), "1x2x4", "1 2 3 4 5 6 7 8");
    assert_eq!(dir.run("convolve out.tif --kernel '0 0 2' -o - --format txt").out(), "2 4 6 8 2 4 6 8\n");
    dir.cpu("blur in -o out.png").warns("no alpha, was dropped");
}

#[test]
fn every_compression_gives_the_same_values() {
    let (dir, differences) = (Scratch::new(), [9, 9, 9, 1]);
    let lzw =
        weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8).encode(&differences).unwrap();
    let zstd =
        ruzstd::encoding::compress_to_vec(&differences[..], ruzstd::encoding::CompressionLevel::Fastest);
    let mirrored = lzw.iter().map(|byte| byte.reverse_bits()).collect();
    for (code, fill_order, data) in
        [(5, 1, lzw), (5, 2, mirrored), (8, 1, deflated(&differences)), (50000, 1, zstd)]
    {
        dir.reads(
            Page::new([4, 1, 8], &data).with(&[(259, code), (266, fill_order), (317, 2)]).file(),
            "1x4",
            "9 18 27 28",
        );
    }
    dir.reads(Page::new([4, 1, 8], &[0xfe, 9, 0x80, 0, 1]).with(&[(259, 32773)]).file(), "1x4", "9 9 9 1");
    let float_bytes = deflated(&[0x3f, 0x01, 0x40, 0x80, 0, 0, 0, 0]);
    dir.reads(Page::new([2, 1, 32], &float_bytes).with(&[(259, 8), (317, 3), (339, 3)]).file(), "1x2", "1 2");

    // Five white pixels and five black: mirrored bits, bare run codes, Group 3 and Group 4.
    for (code, fill_order, data) in [
        (1, 2, &[0xe0, 0x03][..]),
        (2, 1, &[0xc3]),
        (3, 1, &[0, 0x1c, 0x30]),
        (4, 1, &[0x38, 0x60, 0x02, 0, 0x20]),
    ] {
        let page = Page::new([10, 1, 1], data).with(&[(259, code), (262, 0), (266, fill_order)]);
        dir.reads(page.file(), "1x10", "255 255 255 255 255 0 0 0 0 0");
    }
}

#[test]
fn colours_are_decoded_and_measurements_kept() {
    let dir = Scratch::new();
    let palette =
        |levels: &[u16]| Page::new([2, 1, 1], &[0x80]).with(&[(262, 3)]).and(shorts(320, levels)).file();
    dir.reads(palette(&[257, 514, 771, 1028, 1285, 1542]), "1x2x3", "2 4 6 1 3 5");
    dir.reads(palette(&[1, 230, 3, 4, 5, 6]), "1x2x3", "230 4 6 1 3 5");
    let ycbcr = Page::new([2, 2, 8], &[10, 20, 30, 40, 128, 138]).with(&[(262, 6), (277, 3)]);
    dir.reads(ycbcr.file(), "2x2x3", "24 3 10 34 13 20 44 23 30 54 33 40");

    let reds: Vec<u16> = (0..768).map(|i| if i < 256 { i * 257 } else { 0 }).collect();
    dir.reads(
        Page::new([2, 1, 8], &[7, 200]).with(&[(262, 3)]).and(shorts(320, &reds)).file(),
        "1x2",
        "7 200",
    );
    dir.cpu("blur out.tif --sigma 0 -o shown.png").warns("display table");
    assert_eq!(dir.contents("shown.png").1, "7 0 0 200 0 0");
    dir.reads(Page::new([2, 1, 8], &[7, 200]).with(&[(262, 0)]).file(), "1x2", "7 200");
    dir.cpu("blur out.tif --sigma 0 -o shown.png").out();
    assert_eq!(dir.contents("shown.png").1, "248 55");
    dir.reads(
        Page::new([1, 1, 32], &1685_f32.to_le_bytes()).with(&[(262, 0), (339, 3)]).file(),
        "1x1",
        "1685",
    );
}

#[test]
fn stacks_keep_their_planes_and_axes() {
    let dir = Scratch::new();
    let stack = |description: &str| {
        let mut pages: Vec<Page> = (1..=6).map(|level| Page::new([1, 1, 8], &[level])).collect();
        pages[0] =
            pages[0].clone().and(text(270, description)).and(fraction(282, 37, 4)).and(fraction(283, 37, 4));
        tiff(&pages)
    };
    let imagej = "ImageJ=1.54\nimages=6\nchannels=2\nslices=3\nunit=um\nspacing=0.5\n";
    dir.reads(stack(imagej), "3x2x1x1", "1 2 3 4 5 6");
    assert!(holds(&dir.read("out.tif"), imagej));
    dir.cpu("blur out.tif -o out.npy").warns("the resolution was dropped");
    dir.cpu("blur in --axes tcyx -o out.npy").fails(1, &["contradicts"]);
    dir.reads(
        Page::new([1, 1, 8], &[1, 2, 3, 4, 5, 6]).and(text(270, imagej)).file(),
        "3x2x1x1",
        "1 2 3 4 5 6",
    );
    dir.write("in", stack("ImageJ=1.54\nimages=9\n"));
    dir.cpu("reduce in").warns("tells of 9 planes, but it has 6");

    let ome = |id: &str, planes: &str| {
        format!(
            r#"<OME{id}><Image><Pixels DimensionOrder="XYZCT" SizeZ="3" SizeC="2" SizeT="1" Type="uint8" PhysicalSizeX="0.108">{planes}</Pixels></Image></OME>"#
        )
    };
    dir.reads(
        stack(&ome(r#" UUID="a""#, r#"<TiffData><UUID FileName="in">a</UUID></TiffData>"#)),
        "2x3x1x1",
        "1 2 3 4 5 6",
    );
    assert!(holds(&dir.read("out.tif"), ome(" ", r#"<TiffData IFD="0" PlaneCount="6"/>"#)));
    dir.write(
        "in",
        stack(&ome(r#" UUID="a""#, r#"<TiffData><UUID FileName="other.tif">b</UUID></TiffData>"#)),
    );
    dir.cpu("reduce in").warns("spans several files");

    let overview = Page::new([1, 1, 8], &[0]).with(&[(254, 1)]);
    dir.reads(tiff(&[overview.clone(), Page::new([2, 1, 8], &[1, 2]), overview]), "1x2", "1 2");

    dir.write("array.npy", npy("|u1", "2, 1, 1, 5", &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]));
    dir.cpu("blur array.npy -o out.tif").fails(1, &["--axes"]);
    dir.cpu("blur array.npy --sigma 0 --axes zyxc -o out.tif").out();
    assert_eq!(dir.contents("out.tif").0, "2x1x1x5");
    dir.cpu("blur out.tif -o out.npy").warns("the meaning of the axes, zyx,");
}

#[test]
fn geography_and_no_data_are_kept() {
    let dir = Scratch::new();
    dir.write(
        "in",
        Page::new([1, 1, 16], &[1, 0])
            .with(&[(339, 2)])
            .and(text(34737, "WGS 84|"))
            .and(text(42113, "-9999"))
            .file(),
    );
    assert_eq!(dir.cpu("blur in -o out.tif").err, "");
    assert!(holds(&dir.read("out.tif"), "WGS 84|") && holds(&dir.read("out.tif"), "-9999"));
    dir.cpu("blur out.tif -o out.png").warns("geographic position was dropped");
}

#[test]
fn what_we_lack_is_refused_by_name() {
    let dir = Scratch::new();
    for (tags, name) in [
        (&[(259, 34712)][..], "JPEG 2000"),
        (&[(259, 6)], "old-style JPEG"),
        (&[(259, 8), (317, 34892)], "predictor 34892"),
        (&[(262, 10)], "Lab"),
        (&[(262, 32803)], "raw data"),
        (&[(262, 5), (332, 2)], "inks"),
        (&[(339, 6)], "complex"),
        (&[(258, 24), (339, 3)], "floats of 24 bits"),
        (&[(32997, 4)], "ImageDepth"),
    ] {
        dir.write("in", Page::new([1, 1, 8], &[0; 8]).with(tags).file());
        let ran = dir.cpu("reduce in");
        ran.fails(1, &[name]);
        assert!(!ran.err.contains("damaged"), "{ran:?}");
    }
}
