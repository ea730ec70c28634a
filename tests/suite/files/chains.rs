//! `--then`, `--region` and `sharpen`, and JPEG files on their way through a device.

use super::{made::npy, pattern};
use crate::{
    command::Scratch,
    support::{gpus, is_simulated, skip},
};

#[test]
fn a_chain_equals_its_separate_commands() {
    let dir = Scratch::new();
    pattern(40, 30).to_rgba8().save(dir.path("alpha.png")).unwrap();
    pattern(40, 30).to_rgb8().save(dir.path("photo.jpg")).unwrap();
    let signed: Vec<i16> = (0..3 * 8 * 9).map(|i| (i * 7919 % 65536 - 32768) as i16).collect();
    dir.write("signed.npy", npy("<i2", "3, 8, 9", bytemuck::cast_slice(&signed)));
    for (input, [between, format], steps) in [
        ("photo.jpg", ["png", "jpg"], ["resize --fit 20,20", "sharpen --amount 2", "blur --region 2,3,9,4"]),
        (
            "alpha.png",
            ["png", "png"],
            ["blur --sigma 1", "convolve --kernel '-1 3 -1'", "bilateral --radius 1 --sigma 1 --range 9"],
        ),
        (
            "signed.npy --axes zyx",
            ["npy --axes zyx", "npy"],
            ["median --size 3,3,3", "convolve --kernel 9", "resize --scale 2"],
        ),
    ] {
        let ([first, second, third], kind) = (steps, &between[..3]);
        dir.run(&format!("{first} {input} --then \"{second}\" --then \"{third}\" -o chained.{format}")).out();
        dir.run(&format!("{first} {input} -o 1.{kind}")).out();
        dir.run(&format!("{second} 1.{between} -o 2.{kind}")).out();
        dir.run(&format!("{third} 2.{between} -o apart.{format}")).out();
        assert!(dir.read(&format!("chained.{format}")) == dir.read(&format!("apart.{format}")), "{steps:?}");
    }
}

#[test]
fn a_wrong_step_is_found_before_any_work() {
    let dir = Scratch::new();
    for (step, words) in [
        ("", "starts with one of blur, convolve, sharpen"),
        ("reduce", "starts with one of"),
        ("blur --sigma -1", "sigma"),
        ("blur -o x.png", "outside the quotes"),
        ("median", "--size"),
        ("convolve --kernel '1 2", "quote"),
        ("resize --scale 2 --region 0,0,1,1", "--region"),
        ("sharpen --amount nan", "finite"),
    ] {
        dir.cpu(&format!("blur missing.png --then \"{step}\"")).fails(2, &["--then", words]);
    }
    dir.cpu("blur --then sharpen").fails(2, &["need an input"]);
}

#[test]
fn a_region_sees_its_neighbours_and_leaves_the_rest() {
    let dir = Scratch::new();
    pattern(40, 30).to_rgb8().save(dir.path("in.png")).unwrap();
    let pixels = |name: &str| image::open(dir.path(name)).unwrap().into_rgb8();
    for step in
        ["close --size 4", "convolve --kernel '0 0 0 1' --border wrap", "median --size 3 --border symmetric"]
    {
        dir.run(&format!("{step} in.png -o whole.png")).out();
        for [x, y, width, height] in [[10, 9, 12, 7], [0, 25, 3, 5]] {
            dir.run(&format!("{step} in.png --region {x},{y},{width},{height} -o part.png")).out();
            let (source, whole) = (pixels("in.png"), pixels("whole.png"));
            for (column, row, got) in pixels("part.png").enumerate_pixels() {
                let is_inside = (x..x + width).contains(&column) && (y..y + height).contains(&row);
                assert_eq!(*got, if is_inside { &whole } else { &source }[(column, row)], "{step}");
            }
        }
    }
    dir.cpu("blur in.png --region 30,0,11,5").fails(1, &["41,5", "40x30"]);
    for wrong in ["1,2,3", "1,2,0,4", "-1,2,3,4"] {
        dir.cpu(&format!("blur in.png --region {wrong}")).fails(2, &["four whole numbers"]);
    }
}

#[test]
fn sharpening_adds_what_a_blur_takes_away() {
    let dir = Scratch::new();
    dir.write("step.pgm", [&b"P5 6 1 255\n"[..], &[50, 50, 50, 250, 250, 250]].concat());
    // The blur is 50.89, 61.69, 110.09, 189.91, 238.31 and 249.11.
    for (options, expected) in [("", "49 38 0 255 255 251"), ("--amount 0.5", "50 44 20 255 255 250")] {
        dir.run(&format!("sharpen step.pgm {options}")).out();
        assert_eq!(dir.contents("step.sharpen.pgm").1, expected);
    }
    image::GrayAlphaImage::from_raw(2, 1, vec![90, 100, 90, 200]).unwrap().save(dir.path("in.png")).unwrap();
    dir.run("sharpen in.png").out();
    assert_eq!(dir.contents("in.sharpen.png").1, "90 100 90 200");
}

fn photographs(dir: &Scratch, count: u32) {
    for nth in 0..count {
        pattern(30 + nth, 20).to_rgb8().save(dir.path("one.jpg")).unwrap();
        dir.write(&format!("in/{nth}.jpg"), dir.read("one.jpg"));
    }
}

#[test]
fn a_folder_of_jpegs_is_the_same_on_every_device_and_outlives_a_bad_one() {
    let dir = Scratch::new();
    photographs(&dir, 6);
    let whole = dir.read("in/3.jpg");
    dir.write("in/3.jpg", &whole[..whole.len() - 50]);
    let words = ["3.jpg: the file is truncated or damaged: the JPEG data ends before its last row", "1 of 6"];
    dir.run("resize in --scale 0.7 -o ours --threads 3").fails(1, &words);
    dir.cpu("resize in --scale 0.7 -o cpu").fails(1, &words);
    assert_eq!(dir.list("ours"), ["0.jpg", "1.jpg", "2.jpg", "4.jpg", "5.jpg"]);
    assert!(
        dir.list("ours")
            .iter()
            .all(|name| dir.read(&format!("ours/{name}")) == dir.read(&format!("cpu/{name}")))
    );
}

#[test]
fn a_folder_takes_every_gpu_unless_one_is_named() {
    if !gpus().iter().any(is_simulated) {
        return skip("a folder on two GPUs, which needs the simulator");
    }
    let dir = Scratch::new();
    photographs(&dir, 6);
    // Only the second card has the tensor cores for `resize_mma_c3`.
    for (device, uses_both) in [("gpu", true), ("gpu:0", false)] {
        dir.write("log", "");
        let line = format!("resize in --scale 0.5 -o out --threads 3 --device {device}");
        dir.piped(&format!("IRONWARP_SIM_CARDS=sm_75,sm_90 IRONWARP_SIM_LOG=log {line}"), b"").out();
        let log = String::from_utf8(dir.read("log")).unwrap();
        let launched = |prefix: &str| log.lines().any(|name| name.starts_with(prefix));
        assert!(launched("jpeg_idct") && launched("jpeg_write_bits") && launched("resize_fma_u8"), "{log}");
        assert_eq!((launched("resize_mma_c3"), dir.list("out").len()), (uses_both, 6));
    }
}

#[test]
fn a_chain_works_on_an_image_larger_than_the_gpu() {
    if !gpus().iter().any(is_simulated) {
        return skip("a chain on a small GPU, which needs the simulator");
    }
    let dir = Scratch::new();
    image::GrayImage::from_fn(1100, 1000, |x, y| [(x / 5 + y / 7) as u8].into())
        .save(dir.path("in.jpg"))
        .unwrap();
    let line = "resize in.jpg --size 1100,990 --method nearest --then 'resize --scale 0.1 --method nearest'";
    dir.piped(&format!("IRONWARP_SIM_CARDS=sm_90:1 {line} --device gpu -o gpu.jpg"), b"").out();
    dir.cpu(&format!("{line} -o cpu.jpg")).out();
    assert!(dir.read("gpu.jpg") == dir.read("cpu.jpg"));
}
