//! The `cargo` that `CudaBuilder` starts: it turns `cargo build` into `cargo rustc`, which can choose
//! the crate type whatever the manifest says, and pass arguments to the linker.

use crate::{ROLE, system, wrapper};
use anyhow::{Context, Result};
use std::{env, process::Command};

pub(crate) const NAME: &str = "cargo";

/// The environment variable that holds the linker's own arguments, separated by spaces.
pub(crate) const LINK_ARGS: &str = "PTX_BUILD_LINK_ARGS";

pub(crate) fn run(args: &[String]) -> Result<()> {
    let args = args.strip_prefix(&["build".to_owned()]).context("CudaBuilder did not run `cargo build`")?;
    let path = env::join_paths(env::split_paths(&env::var_os("PATH").unwrap_or_default()).skip(1))?;
    let link_args = env::var(LINK_ARGS).unwrap_or_default();
    let mut cargo = Command::new("cargo");
    cargo.args(["rustc", "--crate-type=cdylib,rlib"]).args(args).arg("--");
    cargo.args(link_args.split_whitespace().map(|arg| format!("-Clink-arg={arg}")));
    Err(system::exec(cargo.env("PATH", path).env(ROLE, wrapper::NAME))).context("cannot start `cargo`")
}
