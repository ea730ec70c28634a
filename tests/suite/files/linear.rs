//! `--type`, `--order`, the named kernels, and linear filters of volumes.

use super::made::{Page, holds, npy, text, tiff};
use crate::command::Scratch;

/// A scratch folder with `ramp.pgm`, which falls by 300 a column and rises by 7 a row.
fn with_ramp() -> Scratch {
    let (dir, samples) =
        (Scratch::new(), (0..12_u16).flat_map(|i| (1000 - i % 4 * 300 + i / 4 * 7).to_be_bytes()));
    dir.write("ramp.pgm", [b"P5 4 3 65535\n".to_vec(), samples.collect()].concat());
    dir
}

fn values(dir: &Scratch, args: &str) -> Vec<f64> {
    let ran = dir.run(&format!("{args} -o - --format txt"));
    ran.out().split_whitespace().map(|word| word.parse().unwrap()).collect()
}

#[test]
fn a_signed_type_keeps_what_an_unsigned_one_clips_with_a_warning() {
    let dir = with_ramp();
    for options in ["--type i16", "--type f32 --correlate", "--type f64 --region 0,0,4,3"] {
        let args = format!("convolve ramp.pgm --kernel sobel-x {options}");
        assert_eq!(values(&dir, &args), [-1200.0, -2400.0, -2400.0, -1200.0].repeat(3), "{options}");
        assert_eq!(dir.run(&format!("{args} -o out.tif")).err, "");
    }
    for step in ["convolve --kernel sobel-x", "convolve --kernel '1 -1' --region 1,1,2,2", "blur --order 1,0"]
    {
        dir.cpu(&format!("{step} ramp.pgm")).warns("u16 clips its negative results; tif or npy");
    }
    dir.cpu("blur ramp.pgm --type f32 --then 'convolve --kernel laplace --type u8'").warns("u8 clips");
    assert_eq!(dir.cpu("convolve ramp.pgm --kernel '-1 3 -1'").err, "");
}

#[test]
fn every_step_rounds_once_to_its_type() {
    let dir = Scratch::new();
    dir.write("bytes.pgm", [&b"P5 4 1 255\n"[..], &[0, 1, 200, 255]].concat());
    dir.write("reals.npy", npy("<f4", "1, 4", bytemuck::cast_slice(&[0.4_f32, 0.4, -9.0, 300.0])));
    for (args, descr, expected) in [
        ("convolve bytes.pgm --kernel 0.5 --type f16", "<f2", &[0.0, 0.5, 100.0, 127.5][..]),
        ("convolve bytes.pgm --kernel 2 --type u16", "<u2", &[0.0, 2.0, 400.0, 510.0]),
        ("resize bytes.pgm --size 2,1 --method box --type f32", "<f4", &[0.5, 227.5]),
        ("dilate bytes.pgm --size 3 --type i16", "<i2", &[1.0, 200.0, 255.0, 255.0]),
        ("erode bytes.pgm --size 3,1 --border constant=-2 --type i16", "<i2", &[0.0, 0.0, 1.0, 0.0]),
        ("convolve reals.npy --kernel 10 --type u8", "|u1", &[4.0, 4.0, 0.0, 255.0]),
        ("convolve reals.npy --kernel 10 --region 0,0,1,1 --type u8", "|u1", &[4.0, 0.0, 0.0, 255.0]),
        (
            "convolve bytes.pgm --kernel 0.5 --type f32 --then 'convolve --kernel 2 --type u8'",
            "|u1",
            &[0.0, 1.0, 200.0, 255.0],
        ),
    ] {
        assert_eq!(values(&dir, args), expected, "{args}");
        let file = dir.run(&format!("{args} -o - --format npy")).bytes;
        assert!(String::from_utf8_lossy(&file).contains(descr), "{args}");
    }
    dir.cpu("blur bytes.pgm --type float").fails(2, &["`float` is no type", "f32"]);
    dir.cpu("blur --type f32").fails(2, &["need an input"]);
}

#[test]
fn a_new_type_drops_or_rescales_what_held_of_the_old_levels() {
    let dir = Scratch::new();
    dir.write("dim.pgm", [&b"P5 2 1 100\n"[..], &[50, 100]].concat());
    dir.run("convolve dim.pgm --kernel 3 --type u16 -o out.pgm").out();
    assert_eq!(dir.contents("out.pgm").1, "150 300");
    image::GrayAlphaImage::from_raw(1, 1, vec![7, 255]).unwrap().save(dir.path("alpha.png")).unwrap();
    assert_eq!(values(&dir, "blur alpha.png --type u16"), [7.0, 65535.0]);
}

#[test]
fn named_kernels_are_the_usual_ones() {
    let dir = Scratch::new();
    dir.write("dot.txt", "0 0 0\n0 180 0\n0 0 0\n");
    for (name, expected) in [
        ("sobel-x", [180, 0, -180, 360, 0, -360, 180, 0, -180]),
        ("Sobel-Y", [180, 360, 180, 0, 0, 0, -180, -360, -180]),
        ("laplace", [0, 180, 0, 180, -720, 180, 0, 180, 0]),
        ("box:3", [20; 9]),
        ("box:2", [0, 0, 0, 0, 45, 45, 0, 45, 45]),
        ("disk:3", [0, 36, 0, 36, 36, 36, 0, 36, 0]),
    ] {
        let got = values(&dir, &format!("convolve dot.txt --kernel {name} --type i16"));
        assert_eq!(got, expected.map(f64::from), "{name}");
    }
    for (name, words) in
        [("box", "from 1 to 255"), ("box:0", "from 1"), ("disk:256", "to 255"), ("disk:4", "disk:9")]
    {
        dir.cpu(&format!("convolve dot.txt --kernel {name}")).fails(2, &[name, words]);
    }
    dir.cpu("convolve dot.txt --kernel sobel").fails(1, &["sobel-x, sobel-y"]);

    dir.write("laplace", "2");
    assert_eq!(values(&dir, "convolve dot.txt --kernel laplace")[4], 360.0, "a file comes first");
}

#[test]
fn an_order_gives_the_slope() {
    let dir = Scratch::new();
    let plane: Vec<f64> = (0..21 * 21).map(|i| f64::from(3 * (i % 21) - 5 * (i / 21))).collect();
    dir.write("plane.npy", npy("<f8", "21, 21", bytemuck::cast_slice(&plane)));
    for (order, slope) in [("1,0", 3.0), ("0,1", -5.0), ("1", 0.0)] {
        let centre = values(&dir, &format!("blur plane.npy --sigma 1 --order {order}"))[220];
        assert!((centre - slope).abs() < 1e-3, "{order}: {centre}");
    }
    for (options, words) in [
        ("--order 17", "limit of 16"),
        ("--order 1 --sigma 1,0", "above 0"),
        ("--order 1 --like opencv", "scipy"),
    ] {
        dir.cpu(&format!("blur plane.npy {options}")).fails(2, &[words]);
    }
}

#[test]
fn weights_and_samples_far_from_one_keep_the_bound() {
    let dir = Scratch::new();
    for level in [1e34_f32, 1e38, 1e-37] {
        dir.write("flat.npy", npy("<f4", "16, 16", bytemuck::cast_slice(&[level; 256])));
        for (kernel, gain) in [("'0.00001; 1'", 1.00001), ("'1e308 1e308' --normalize", 1.0)] {
            let got = values(&dir, &format!("convolve flat.npy --kernel {kernel}"));
            let is_near = |value: &f64| (value / f64::from(level) - gain).abs() < 1e-6;
            assert!(got.len() == 256 && got.iter().all(is_near), "{level} under {kernel}: {}", got[0]);
        }
    }
}

#[test]
fn the_most_negative_float_blurs_to_itself() {
    let dir = Scratch::new();
    dir.write("flat.npy", npy("<f4", "2, 8, 16", bytemuck::cast_slice(&[f32::MIN; 256])));
    for sigma in ["2", "1,1,1"] {
        let got = values(&dir, &format!("blur flat.npy --axes zyx --sigma {sigma}"));
        assert!(got.len() == 256 && got.iter().all(|value| (value / f64::from(f32::MIN) - 1.0).abs() < 1e-5));
    }
}

#[test]
fn a_third_sigma_filters_along_z() {
    let dir = Scratch::new();
    let mut pages = [0, 200, 100, 0, 0, 0].map(|level| Page::new([1, 1, 8], &[level]));
    pages[0] = pages[0].clone().and(text(270, "ImageJ=1.54\nimages=6\nchannels=2\nslices=3\n"));
    dir.write("stack.tif", tiff(&pages));
    for (args, expected) in [
        ("blur --sigma 0,0,0.5", "11 179 79 21 11 0"),
        ("blur --sigma 0.5", "0 200 100 0 0 0"),
        ("blur --sigma 0.5 --radius 0,0,0", "0 200 100 0 0 0"),
        ("blur --sigma 0.5 --order 0,0,0", "11 179 79 21 11 0"),
        ("blur --sigma 0,0,1e6 --radius 1 --border constant=20", "40 73 33 67 40 7"),
        ("blur --sigma 0,0,0.5 --then 'convolve --kernel 2 --type u16'", "22 358 158 42 22 0"),
        ("sharpen --sigma 0,0,0.5 --type i16", "-11 221 121 -21 -11 0"),
    ] {
        dir.run(&format!("{args} stack.tif -o out.tif")).out();
        assert_eq!(dir.contents("out.tif"), ("3x2x1x1".to_owned(), expected.to_owned()), "{args}");
    }

    let ramp: Vec<u16> = (0..9 * 5).map(|i| 900 - i / 5 * 50).collect();
    dir.write("ramp.npy", npy("<u2", "9, 1, 5", bytemuck::cast_slice(&ramp)));
    let slope = "blur ramp.npy --sigma 1 --order 0,0,1";
    assert_eq!(values(&dir, &format!("{slope} --type i16"))[20..25], [-50.0; 5]);
    assert_eq!(
        values(&dir, &format!("{slope} --type i16 --region 1,0,2,1"))[20..25],
        [700.0, -50.0, -50.0, 700.0, 700.0]
    );
    assert!(values(&dir, slope)[20..25].iter().all(|slope| (slope + 50.0).abs() < 0.01));

    dir.write("flat.txt", "1 2\n3 4");
    dir.cpu("blur flat.txt --sigma 1,1,1").fails(1, &["z axis"]);
    dir.cpu("sharpen flat.txt --sigma 1,1,1").fails(1, &["z axis"]);
    for (options, words) in [
        ("ramp.npy --sigma 1,1,1,1", "two or three"),
        ("ramp.npy --sigma 1,1 --order 0,0,1", "or three"),
        ("ramp.npy --sigma 1,1,1 --like opencv", "volumes"),
        ("--sigma 1,1,1", "needs an input"),
    ] {
        dir.cpu(&format!("blur {options}")).fails(2, &[words]);
    }
}

#[test]
fn arrays_of_i16_and_f16_and_many_channels_are_filtered() {
    let dir = Scratch::new();
    let pixels: Vec<i16> = (0..12).map(|i| if i < 6 { -30_000 } else { 100 * i }).collect();
    dir.write("bands.npy", npy("<i2", "1, 2, 6", bytemuck::cast_slice(&pixels)));
    let sums = "convolve bands.npy --axes yxc --kernel '1 1' --correlate";
    let right = (6..12).map(|i| f64::from(100 * i - 30_000));
    assert_eq!(
        values(&dir, &format!("{sums} --type i32")),
        [-60_000.0; 6].into_iter().chain(right).collect::<Vec<f64>>()
    );
    assert!(holds(&dir.run(&format!("{sums} -o -")).bytes, "<i2"));
    assert_eq!(values(&dir, sums)[0], -32768.0);

    let halves = [1.0, -2.0, 0.5].map(ironwarp::f16::from_f32);
    dir.write("halves.npy", npy("<f2", "1, 3", bytemuck::cast_slice(&halves)));
    let means = "convolve halves.npy --kernel '0.5 0.5' --correlate";
    assert_eq!(values(&dir, means), [1.0, -0.5, -0.75]);
    assert!(holds(&dir.run(&format!("{means} -o -")).bytes, "<f2"));
}
