//! A result lies where its input did, and says nothing false of its values.

use super::made::{Page, Tag, fraction, holds, shorts, text, tiff};
use crate::command::Scratch;

const WORLD: &str = "10\n0\n0\n-10\n505\n895\n";
const HALVED: &[u8] = b"20\n0\n0\n-20\n510\n890\n";

fn doubles(tag: u16, values: &[f64]) -> Tag {
    (tag, 12, bytemuck::cast_slice(values).to_vec())
}

/// Four pixels by two, with the values 1 to 8.
fn plain() -> Page {
    Page::new([4, 2, 8], &[1, 2, 3, 4, 5, 6, 7, 8])
}

/// With square pixels of `size`, from `(east, 900)`.
fn placed(east: f64, size: f64, system: u16) -> Page {
    plain()
        .and(doubles(33550, &[size, size, 0.0]))
        .and(doubles(33922, &[0.0, 0.0, 0.0, east, 900.0, 0.0]))
        .and(shorts(34735, &[1, 1, 0, 1, 3072, 0, 1, system]))
}

#[test]
fn a_world_file_follows_its_picture() {
    let dir = Scratch::new();
    for (name, world, text) in [
        ("a/map.tif", "a/map.tfw", WORLD.to_owned()),
        ("b/MAP.TIF", "b/MAP.TFW", WORLD.replace('\n', ",0\r\n")),
        ("c/map.tiff", "c/map.tiffw", WORLD.to_owned()),
        ("d/map.tif", "d/map.wld", format!("\u{feff}{WORLD}\n")),
    ] {
        dir.write(name, plain().file());
        dir.write(world, &text);
        for (output, result) in [("out.tif", "out.tfw"), ("out.png", "out.pgw"), ("out.jpg", "out.jgw")] {
            assert_eq!(dir.cpu(&format!("resize {name} --scale 0.5 -o {output}")).err, "");
            assert_eq!((dir.read(result), dir.read(world)), (HALVED.to_vec(), text.clone().into_bytes()));
            std::fs::remove_file(dir.path(result)).unwrap();
        }
        dir.cpu(&format!("resize {name} --scale 0.5 -o {name}")).out();
        assert_eq!(dir.read(world), HALVED);
    }
    dir.write("a/map.prj", "UTM");
    assert_eq!(dir.cpu("blur a -o e --format png").err, "");
    assert_eq!(dir.list("e"), ["map.pgw", "map.png", "map.prj"]);
    dir.cpu("reduce e/map.png --op max --axis 0 -o row.png").out();
    assert!(!dir.path("row.pgw").exists());
}

#[test]
fn another_files_sidecar_is_never_replaced() {
    let dir = Scratch::new();
    dir.write("map.tif", plain().file());
    [("map.tfw", WORLD), ("map.prj", "UTM"), ("roads.prj", "WGS")]
        .iter()
        .for_each(|(name, text)| dir.write(name, text));
    std::fs::hard_link(dir.path("map.tfw"), dir.path("linked.tfw")).unwrap();
    let before = dir.list("");
    for (output, words) in [
        ("map.tiff", "share its world file"),
        ("roads.tif", "roads.prj"),
        ("linked.tif", "belongs to the input"),
    ] {
        dir.cpu(&format!("resize map.tif --scale 0.5 -o {output}")).fails(1, &[words]);
    }
    assert_eq!((dir.list(""), dir.read("map.tfw")), (before, WORLD.into()));
    dir.write("nowhere.tif", plain().file());
    dir.cpu("blur nowhere.tif -o linked.tif").warns("linked.tfw describes an earlier file");
}

#[test]
fn gdals_auxiliary_file_follows_its_picture() {
    let dir = Scratch::new();
    let auxiliary = |transform: &str, statistics: &str| {
        format!(
            "<PAMDataset><SRS>UTM</SRS><GeoTransform>{transform}</GeoTransform><PAMRasterBand>{statistics}</PAMRasterBand></PAMDataset>"
        )
    };
    dir.write("map.pgm", b"P5 4 2 255\n12345678");
    dir.write(
        "map.pgm.aux.xml",
        auxiliary(" 5.0e+02, 1.0e+01, 0, 9.0e+02, 0, -1.0e+01", r#"<MDI key="STATISTICS_MEAN">4</MDI>"#),
    );
    assert_eq!(dir.cpu("resize map.pgm --scale 0.5 -o out.png").err, "");
    assert_eq!(dir.read("out.png.aux.xml"), auxiliary("500, 20, 0, 900, 0, -20", "").into_bytes());
}

#[test]
fn a_turned_raster_keeps_each_pixel_in_its_place() {
    let dir = Scratch::new();
    let is_point = shorts(34735, &[1, 1, 0, 1, 1025, 0, 1, 2]);
    let matrix = [10.0, 0.0, 0.0, 500.0, 0.0, -10.0, 0.0, 900.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    dir.write("world.tfw", WORLD);
    for orientation in 1..=8 {
        for (name, page) in [
            ("in.tif", placed(500.0, 10.0, 32633)),
            (
                "in.tif",
                placed(505.0, 10.0, 0)
                    .and(doubles(33922, &[1.0, 1.0, 0.0, 515.0, 885.0, 0.0]))
                    .and(is_point.clone()),
            ),
            ("in.tif", plain().and(doubles(34264, &matrix))),
            ("world.tif", plain()),
        ] {
            dir.write(name, page.with(&[(274, orientation)]).file());
            dir.cpu(&format!("blur {name} --sigma 0 -o mid.tif")).out();
            let _ = std::fs::remove_file(dir.path("mid.tfw"));
            // A world file that is there already is kept true, and shows what the tags say.
            dir.write("out.pmw", "");
            dir.cpu("blur mid.tif --sigma 0 -o out.pgm").out();
            let world: Vec<f64> = String::from_utf8(dir.read("out.pmw"))
                .unwrap()
                .lines()
                .map(|line| line.parse().unwrap())
                .collect();
            let (file, width) = (dir.read("out.pgm"), if orientation > 4 { 2 } else { 4 });
            for (index, value) in file[file.len() - 8..].iter().enumerate() {
                let [column, row] = [index % width, index / width].map(|it| it as f64);
                let place = [0, 1].map(|axis| world[axis] * column + world[2 + axis] * row + world[4 + axis]);
                let stored = [(value - 1) % 4, (value - 1) / 4].map(f64::from);
                assert_eq!(
                    place,
                    [505.0 + 10.0 * stored[0], 895.0 - 10.0 * stored[1]],
                    "{name} {orientation}"
                );
            }
        }
    }
}

#[test]
fn rasters_that_lie_apart_are_not_paired() {
    let dir = Scratch::new();
    dir.write("a.tif", placed(500.0, 10.0, 32633).file());
    dir.write("plain.tif", plain().file());
    dir.write("world.tif", plain().file());
    dir.write("world.tfw", WORLD.replace("505", "505.001"));
    assert_eq!(dir.cpu("calc 'max(a-b+c)' a.tif world.tif plain.tif").out(), "8\n");
    for (page, words) in [
        (placed(400_500.0, 10.0, 32633), "(400500, 900)"),
        (placed(505.0, 10.0, 32633), "(505, 900)"),
        (placed(500.0, 20.0, 32633), "(580, 900)"),
        (placed(500.0, 10.0, 32634), "EPSG:32634"),
    ] {
        dir.write("b.tif", page.file());
        for args in ["calc a-b a.tif b.tif", "add a.tif b.tif", "calc 'mean(a+b+c)' plain.tif a.tif b.tif"] {
            dir.cpu(args).fails(1, &["a.tif and b.tif", words, "--ignore-position"]);
        }
        assert_eq!(dir.cpu("calc 'max(a-b)' a.tif b.tif --ignore-position").out(), "0\n");
    }
}

#[test]
fn statistics_go_and_scales_stay_only_while_they_hold() {
    let dir = Scratch::new();
    let items = r#"<GDALMetadata><Item name="SENSOR">MSI</Item><Item name="STATISTICS_MEAN" sample="0">4.5</Item>
        <Item name="OFFSET" sample="0" role="offset">-10</Item><Item name="SCALE" sample="0" role="scale">0.01</Item></GDALMetadata>"#;
    dir.write("in.tif", placed(500.0, 10.0, 32633).and(text(42112, items)).file());
    for (args, keeps_scale) in [
        ("blur", true),
        ("resize --scale 2", true),
        ("median --size 3 --then sharpen", true),
        ("convolve --kernel '-1 3 -1'", true),
        ("calc a --type f32", true),
        ("calc a*0.01-10", false),
        ("add in.tif", false),
        ("convolve --kernel '1 1'", false),
        ("blur --then 'blur --order 1,0'", false),
    ] {
        dir.cpu(&format!("{args} in.tif -o out.tif")).out();
        let found = ["SENSOR", "STATISTICS", "SCALE", "OFFSET"].map(|name| holds(&dir.read("out.tif"), name));
        assert_eq!(found, [true, false, keeps_scale, keeps_scale], "{args}");
    }
}

#[test]
fn no_page_gets_the_resolution_of_another() {
    let dir = Scratch::new();
    dir.write(
        "in.tif",
        tiff(&[300, 150].map(|dpi| plain().and(fraction(282, dpi, 1)).and(fraction(283, dpi, 1)))),
    );
    dir.cpu("blur in.tif -o out.tif").warns("the resolution was dropped");
    assert!(!holds(&dir.read("out.tif"), [300_u32, 1].map(u32::to_le_bytes).concat()));
}
