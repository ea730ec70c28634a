//! Compiles a `cuda_std` crate to PTX with `cuda_builder`, on stable Rust and without a CUDA toolkit.
//!
//! The program that calls [`Builder::build`] is run again in four roles: to call `CudaBuilder` in a
//! prepared environment, as the `cargo` that this starts, as that build's rustc wrapper, and as its
//! linker. Its `main` therefore begins with [`play_role`].

mod blame;
mod builder;
mod cargo;
#[cfg(unix)]
mod cuda;
mod dependencies;
mod diagnostics;
mod edits;
mod flags;
mod inject;
mod inlining;
mod ir;
mod library;
mod limits;
mod lines;
mod link;
mod lower;
mod package;
pub mod process;
pub mod ptx;
mod ptxas;
mod records;
mod request;
mod safe_kernels;
mod shim;
mod stage;
pub mod system;
pub mod tools;
mod wrapper;

use regex::Regex;
use std::{env, process::exit};

pub use {
    builder::{Arch, Builder, Settings},
    request::Request,
};

/// The environment variable that tells a copy of this program what it is being run as.
const ROLE: &str = "PTX_BUILD_ROLE";

/// If this process is a step of a kernel build, does that step and exits. Otherwise returns.
pub fn play_role() {
    let Ok(role) = env::var(ROLE) else { return };
    let args: Vec<String> = env::args().skip(1).collect();
    let outcome = match role.as_str() {
        #[cfg(unix)]
        builder::NAME => cuda::run(&args),
        cargo::NAME => cargo::run(&args),
        wrapper::NAME => wrapper::run(&args),
        link::NAME => link::run(&args),
        _ => Err(anyhow::anyhow!("{ROLE} has the unknown value `{role}`; unset it")),
    };
    if let Err(error) = &outcome {
        eprintln!("error: {error:#}");
    }
    exit(i32::from(outcome.is_err()))
}

/// The argument that follows each `flag`.
fn values_of<'a>(args: &'a [String], flag: &str) -> impl Iterator<Item = &'a str> {
    args.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
}

fn value_of<'a>(args: &'a [String], flag: &str) -> Option<&'a str> {
    values_of(args, flag).next()
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}
