//! Generates safe Rust functions from a seed, for differential testing of the kernel compiler.
//!
//! Each function takes eight words and returns a digest of its variables. It cannot panic, and its result does not
//! depend on what Rust leaves open, such as the sign of a NaN. So a GPU must return exactly what the CPU does.

mod function;
mod templates;
mod types;

use fastrand::Rng;
use std::ops::Range;

/// The words that a function takes.
pub const INPUT_WORDS: usize = 8;

/// The source of a module with a function `f{seed}` for each of `seeds`. A function depends on its own seed alone.
pub fn module(seeds: Range<u64>) -> String {
    let tables = types::SCALARS.iter().map(|ty| ty.table(&mut Rng::with_seed(0)));
    let parts = [include_str!("prelude.rs").to_owned()].into_iter().chain(tables);
    parts.chain(seeds.map(function::generate)).collect::<Vec<String>>().join("\n")
}

/// Arguments for `count` calls: small numbers, edge cases and random bits.
pub fn inputs(count: usize, seed: u64) -> Vec<[u64; INPUT_WORDS]> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| std::array::from_fn(|_| types::interesting_bits(&mut rng, 64) as u64)).collect()
}

#[test]
fn a_function_depends_on_its_seed_alone() {
    let function = function::generate(7);
    assert!(module(5..9).contains(&function) && module(7..8).contains(&function));
    assert_ne!(function.replace("f7", "f8"), function::generate(8));
}
