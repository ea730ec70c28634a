//! Kernels of a user's own, through the functions that `ironwarp-build` generates.

mod blocks;
mod broken;
mod collectives;
mod fields;
mod general_maps;
mod graphs;
mod loaded;
mod maps;
mod mismatched;
mod pipelines;
mod random_numbers;
mod raw;
mod reductions;
mod scatters;
mod selections;
mod stencils;
mod tensor_cores;

use ironwarp::{Device, ErrorKind, Result};
use std::{env, fmt::Debug, io::Write};

#[allow(clippy::explicit_write, reason = "the harness captures `eprintln!`")]
fn skip(why: &str) {
    writeln!(std::io::stderr(), "skipped: {why}").unwrap();
}

fn gpu() -> Option<Device> {
    let gpu = Device::gpu(0);
    if let Err(error) = &gpu {
        assert!(env::var_os("IRONWARP_REQUIRE_GPU").is_none(), "IRONWARP_REQUIRE_GPU is set, but {error}");
        skip("a test's part on a GPU, because there is none");
    }
    gpu.ok()
}

fn devices() -> Vec<Device> {
    [Device::cpu()].into_iter().chain(gpu()).collect()
}

fn random<T>(len: usize, mut one: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| one(&mut rng)).collect()
}

#[track_caller]
fn assert_same<T: PartialEq + Debug>(got: &[T], expected: &[T], case: impl Debug) {
    assert_eq!(got.len(), expected.len(), "{case:?}");
    if let Some(i) = (0..got.len()).find(|&i| got[i] != expected[i]) {
        panic!("{case:?}: element {i} is {:?}, not {:?}", got[i], expected[i]);
    }
}

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
