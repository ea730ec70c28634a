//! The commands: their results, streams and exit statuses.

use crate::{
    command::Scratch,
    support::{gpus, is_simulated, skip},
};
use std::path::MAIN_SEPARATOR;

#[test]
fn add_and_reduce_print_exact_values() {
    let dir = Scratch::new();
    dir.write("a.csv", "x,y\n0.1,2\n3,1e300\n");
    dir.write("b.txt", "0.2 -2\n4 0\n");
    dir.write("c.txt", "1 NaN 3 NaN");
    dir.write("d.txt", "4 1 7 4");
    let sum = dir.run("add a.csv b.txt");
    assert_eq!(sum.out(), "0.30000000000000004 0\n7 1e300\n");
    sum.warns("line 1 was skipped as a header");
    dir.cpu("add a.csv b.txt -o sum.npy").out();
    assert_eq!(dir.cpu("reduce sum.npy --op max").out(), "1e300\n");
    for (op, value) in [
        ("sum", "16"),
        ("mean", "4"),
        ("var", "4.5"),
        ("min", "1"),
        ("max", "7"),
        ("argmin", "1"),
        ("argmax", "2"),
    ] {
        assert_eq!(dir.run(&format!("reduce d.txt --op {op}")).out(), format!("{value}\n"));
    }
    assert_eq!(
        (dir.run("reduce c.txt --op max").out(), dir.run("reduce c.txt --op argmax").out()),
        ("NaN\n", "1\n")
    );
    assert_eq!(dir.piped("reduce -", b"1 -inf").out(), "-inf\n");
    dir.piped("reduce -", b"").fails(1, &["standard input", "no row of numbers"]);
    dir.cpu("add a.csv c.txt").fails(1, &["2x2", "1x4"]);
}

#[test]
fn filters_take_their_options() {
    let dir = Scratch::new();
    dir.write("impulse.txt", "0 0 1 0 0");
    dir.write("line.txt", "10 20 40");
    dir.write("kernel.csv", "\u{feff}1,2,3\r\n");
    dir.write("m.txt", "1 2 1\n2 1 2\n1 2 1");
    assert_eq!(dir.run("convolve impulse.txt --kernel '1 2 3' --border constant -o -").out(), "0 1 2 3 0\n");
    assert_eq!(dir.run("convolve impulse.txt --kernel kernel.csv --correlate -o -").out(), "0 3 2 1 0\n");
    assert_eq!(
        dir.run("convolve line.txt --kernel '-1 -1; -1 -1' --normalize --border constant=4 -o -").out(),
        "9.5 17 13\n"
    );
    assert_eq!(
        dir.run("convolve line.txt --kernel '1 1 1 1 1 1 1 1 1' --border symmetric -o -").out(),
        "240 210 180\n"
    );
    assert_eq!(dir.run("blur line.txt --sigma 0,3 --radius 5,0 -o -").out(), "10 20 40\n");
    dir.run("blur m.txt --like matlab --sigma 1.6").out();
    assert!(dir.read("m.blur.txt").starts_with(b"1.327"));
}

#[test]
fn a_wrong_command_line_is_status_2_and_writes_nothing() {
    let dir = Scratch::new();
    dir.write("a.txt", "1 2");
    for (args, words) in [
        ("blur a.txt --sigma -1", &["sigma", "-1"][..]),
        ("blur a.txt --sigma nan", &["sigma", "NaN"]),
        ("blur a.txt --sigma 1,2,3,4", &["--sigma"]),
        ("blur a.txt --sigma 5000", &["4096"]),
        ("blur a.txt --radius -3", &["--radius"]),
        ("blur a.txt --border reflect", &["symmetric", "reflect101"]),
        ("blur a.txt -o b.xyz", &["b.xyz", "png"]),
        ("blur a.txt --device tpu", &["gpu:N"]),
        ("blur a.txt a.txt", &["both be written"]),
        ("blur . -o .", &["overwrite an input"]),
        ("convolve a.txt --kernel '1 2; 3'", &["row 2"]),
        ("convolve a.txt --kernel '1 -1' --normalize", &["sums to 0"]),
        ("add a.txt", &["two arrays"]),
    ] {
        dir.run(args).fails(2, words);
    }
    dir.run("blur missing.png -o b.png").fails(1, &["missing.png", "(os error 2)"]);
    dir.run("convolve a.txt --kernel missing.csv").fails(1, &["missing.csv"]);
    dir.cpu("blur a.txt -o nowhere/b.txt").fails(1, &["nowhere/b.txt", "check the path"]);
    assert_eq!(dir.list(""), ["a.txt"]);
}

#[test]
fn devices_are_listed_and_gpu_never_falls_back() {
    let dir = Scratch::new();
    dir.write("a.txt", "1 2");
    let listed = dir.run("devices");
    assert!(listed.out().starts_with("cpu"));
    if let Some(gpu) = gpus().first() {
        assert!(
            listed.out().contains(gpu.gpu_info().unwrap().name()) && listed.out().contains("multiprocessors")
        );
    } else {
        assert!(listed.out().contains("no GPU: "));
        dir.run("blur a.txt --device gpu").fails(1, &["cannot use the GPU"]);
    }
    dir.run("blur a.txt --device gpu:99").fails(1, &["cannot use the GPU"]);
    assert_eq!(dir.list(""), ["a.txt"]);
}

#[test]
fn auto_starts_cuda_only_for_work_that_pays_for_it() {
    let dir = Scratch::new();
    dir.write("a.txt", "1 2");
    for (args, printed) in
        [("reduce a.txt", "3\n"), ("add a.txt a.txt", "2 4\n"), ("convolve a.txt --kernel 3 -o -", "3 6\n")]
    {
        let ran = dir.piped(args, b"");
        assert_eq!((ran.out(), &*ran.err), (printed, ""));
    }

    // Heavy work looks for a GPU, and says so once if there is none.
    let kernel: String =
        (0..201 * 201).map(|i| format!("{}{}", i % 7, if i % 201 == 200 { '\n' } else { ' ' })).collect();
    dir.write("kernel.txt", kernel);
    image::GrayImage::from_pixel(700, 500, image::Luma([9])).save(dir.path("flat.png")).unwrap();
    let hidden = "CUDA_VISIBLE_DEVICES= IRONWARP_SIM_CARDS=none";
    let ran =
        dir.piped(&format!("{hidden} convolve flat.png --kernel kernel.txt --normalize --threads 1"), b"");
    assert!(ran.err.starts_with("using the CPU: ") && ran.err.lines().count() == 1, "{ran:?}");
    assert_eq!(dir.run("reduce flat.convolve.png --op mean").out(), "9\n");
}

#[test]
fn a_failing_or_old_gpu_leaves_no_partial_output() {
    if !gpus().iter().any(is_simulated) {
        return skip("failing GPUs need the simulator");
    }
    let dir = Scratch::new();
    dir.write("a.txt", "5 5");
    dir.piped("IRONWARP_SIM_CARDS=sm_61 blur a.txt --device gpu", b"").fails(1, &["6.1", "7.5"]);
    assert_eq!(dir.piped("IRONWARP_SIM_CARDS=sm_61,sm_75 reduce a.txt --device gpu", b"").out(), "10\n");
    let mut failures = 0;
    for nth in 1..120 {
        let run = |device: &str| {
            dir.piped(
                &format!("IRONWARP_SIM_FAIL={nth} convolve a.txt --kernel 2 -o b.txt --device {device}"),
                b"",
            )
        };
        dir.write("b.txt", "earlier");
        let ran = run("gpu");
        if ran.status != Some(0) {
            ran.fails(1, &["CUDA error 999"]);
            assert_eq!(dir.read("b.txt"), b"earlier");
            run("auto").out();
            failures += 1;
        }
        assert_eq!(dir.read("b.txt"), b"10 10\n");
    }
    assert!(failures > 20);
}

#[test]
fn with_no_input_each_device_is_timed() {
    let dir = Scratch::new();
    for args in ["blur --size 64,40", "add --len 1000", "reduce --len 1000 --op argmax"] {
        let ran = dir.run(&format!("{args} --json --device auto"));
        assert_eq!(ran.out().lines().count(), 1 + gpus().len());
        assert!(
            ran.out().starts_with("{\"device\": \"cpu\", \"compute_us\": ")
                && ran.out().lines().all(|line| line.contains("\"total_us\": "))
        );
    }
    assert_eq!(image::open(dir.path("blurred.png")).unwrap().as_rgba8().unwrap().dimensions(), (64, 40));
    assert_eq!(dir.cpu("add --len 10 --json").out().lines().count(), 1);
}

#[test]
fn one_bad_file_does_not_stop_a_folder() {
    let dir = Scratch::new();
    for (name, text) in [
        ("in/a.txt", "1 1"),
        ("in/b.png", "no image"),
        ("in/c.csv", "2,2,2"),
        ("in/notes.md", "hello"),
        ("other/a.txt", "3"),
    ] {
        dir.write(name, text);
    }
    dir.run("convolve in -o out --kernel 3").fails(1, &["b.png", "1 of 3 files", "skipping"]);
    assert_eq!(
        (dir.list("out"), dir.read("out/c.csv")),
        (vec!["a.txt".into(), "c.csv".into()], b"6,6,6\n".to_vec())
    );
    dir.cpu("blur in other -o again")
        .fails(2, &[&format!("in{MAIN_SEPARATOR}a.txt"), &format!("other{MAIN_SEPARATOR}a.txt")]);
    assert!(!dir.path("again").exists());
    for _ in 0..2 {
        dir.piped("blur other", b"").out();
    }
    assert_eq!(dir.list("other"), ["a.blur.txt", "a.txt"]);
}

#[test]
fn help_has_examples_and_completions_have_flags() {
    let dir = Scratch::new();
    assert!(
        dir.run("--help").out().contains("ironwarp blur photo.jpg")
            && dir.run("completions bash").out().contains("--sigma")
    );
}
