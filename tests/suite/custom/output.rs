//! Printing, the heap, assertions and panics in a user's kernels.

use super::{Loaded, load};
use crate::support::gpus;
use ironwarp::{Args, ErrorKind, Grid};
use std::{collections::BTreeSet, env, process::Command, thread};

/// Runs `work` in a process of its own, since the driver prints past the harness and a fault ruins
/// the context. Returns that process's standard output and error, if this is not it and there is a GPU.
fn alone(module: &'static str, work: impl FnOnce(&Loaded)) -> Option<(String, String)> {
    const CHILD: &str = "IRONWARP_TEST_CHILD";
    if env::var_os(CHILD).is_some() {
        work(&load(module)[0]);
        return None;
    }
    gpus().first()?;
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([
        "--exact",
        thread::current().name().unwrap(),
        "--nocapture",
        "--quiet",
        "--test-threads=2",
    ]);
    let output = command.env(CHILD, "1").output().unwrap();
    let [out, error] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && out.contains("1 passed"), "{out}{error}");
    Some((out, error))
}

#[track_caller]
fn assert_faults(on: &Loaded, words: &str) {
    crate::support::assert_fails(on.gpu.synchronize(), ErrorKind::KernelFault, words);
}

#[test]
fn a_kernel_formats_as_the_host_does() {
    #[derive(Debug)]
    #[allow(dead_code, reason = "it is printed")]
    struct Reading {
        place: (u8, &'static str),
        values: Option<[f32; 2]>,
    }
    let (real, whole, text) = (0.1_f64, -42_i64, "größe %n");
    let Some((out, _)) = alone("formats", |on| {
        let text = on.gpu.upload(text.as_bytes()).unwrap();
        on.launch("formats", Grid::covering(1, 1), Args::new().value(real).value(whole).slice(&text));
        on.gpu.synchronize().unwrap();
    }) else {
        return;
    };
    let expected = format!(
        "100%s %d {text}\n{real:>8.3}|{real:e}|{real:.40}|{:?}\n{whole:+}|{whole:#x}|{}\n{:#?}\n{text:-<1500}\n",
        1e300 * real,
        i128::from(whole) << 64,
        Reading { place: (1, "a\n"), values: Some([real as f32, f32::NAN]) }
    );
    assert!(out.contains(&expected), "{out}");
}

#[test]
fn lines_from_many_threads_stay_whole() {
    let Some((out, _)) = alone("output", |on| {
        on.launch("chorus", Grid::covering(2048, 256), Args::new());
        on.gpu.synchronize().unwrap();
    }) else {
        return;
    };
    let lines: BTreeSet<&str> = out.lines().collect();
    assert!((0..2048).all(|i| lines.contains(format!("thread {i} sings").as_str())), "{out}");
}

#[test]
fn the_tutorials_hello_greets_from_each_thread() {
    let Some((out, _)) = alone("examples", |on| {
        on.launch("hello", Grid::covering(6, 3), Args::new());
        on.gpu.synchronize().unwrap();
    }) else {
        return;
    };
    assert!(
        (0..6).all(|i| out.contains(&format!("Hello from thread {} of block {}\n", i % 3, i / 3))),
        "{out}"
    );
}

// A larger stack takes memory from the other tests.
#[test]
fn kernels_can_allocate_and_recurse() {
    alone("heap", |on| {
        let mut out = on.gpu.zeros::<[usize; 4]>(128).unwrap();
        on.launch("heap", Grid::covering(128, 64), Args::new().pointer_mut(&mut out));
        for (own, got) in out.to_vec().unwrap().into_iter().enumerate() {
            assert_eq!(got, [own.saturating_sub(1).pow(2), own.min(6), own.to_string().len(), own]);
        }
        let mut out = on.gpu.zeros::<[usize; 3]>(40).unwrap();
        on.launch("growing", Grid::covering(40, 40), Args::new().pointer_mut(&mut out));
        for (own, got) in out.to_vec().unwrap().into_iter().enumerate() {
            let text = format!("{own} and {:>20} and {:?}", own * own, (own > 0).then_some(Some([0; 4])));
            assert_eq!(got, [own, (0..own).step_by(3).sum(), text.len()]);
        }
        let mut out = on.gpu.zeros::<u32>(20).unwrap();
        on.launch("recursion", Grid::covering(20, 20), Args::new().pointer_mut(&mut out));
        let out = out.to_vec().unwrap();
        assert!(out[..2] == [0, 1] && out.windows(3).all(|three| three[2] == three[0] + three[1]), "{out:?}");
    });
}

/// Compares numbers that pass, and then `a` and `b`.
fn compare(a: u32, b: u32) -> Option<(String, String)> {
    alone("output", |on| {
        on.launch("compare", Grid::covering(1, 1), Args::new().value(1_u32).value(2_u32));
        on.gpu.synchronize().unwrap();
        on.launch("compare", Grid::covering(1, 1), Args::new().value(a).value(b));
        assert_faults(on, "assertion failed");
    })
}

#[test]
fn assert_eq_is_an_error_that_shows_both_values() {
    let Some((_, error)) = compare(1, 3) else { return };
    assert!(error.contains("src/output.rs:") && error.contains("a + 1 == b (left: 2, right: 3)"), "{error}");
}

#[test]
fn assert_ne_is_an_error_that_shows_both_values() {
    let Some((_, error)) = compare(0, 1) else { return };
    assert!(error.contains("a != 0 (left: 0, right: 0)"), "{error}");
}

/// Indexes within a slice, and then past it.
fn index_too_far(module: &'static str, words: &str) -> Option<(String, String)> {
    alone(module, |on| {
        let (values, mut out) = (on.gpu.upload(&[5_u32, 6, 7]).unwrap(), on.gpu.zeros::<u32>(1).unwrap());
        on.launch(
            "pick",
            Grid::covering(1, 1),
            Args::new().slice(&values).value(2_usize).pointer_mut(&mut out),
        );
        assert_eq!(out.to_vec().unwrap(), [7]);
        on.launch(
            "pick",
            Grid::covering(1, 1),
            Args::new().slice(&values).value(9_usize).pointer_mut(&mut out),
        );
        assert_faults(on, words);
    })
}

#[test]
fn a_panic_is_an_error() {
    index_too_far("output", "--panic-messages");
}

#[test]
fn a_panic_can_say_why_and_where() {
    let Some((_, error)) = index_too_far("panics", "standard error") else { return };
    assert!(error.contains("src/output.rs:") && error.contains("the len is 3 but the index is 9"), "{error}");
}
