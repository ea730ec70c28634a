//! Checks that the library and the C interface compile for 64-bit Arm. The command has no code for one
//! processor, and a crate that it depends on would need a C cross-compiler.

use crate::{cargo, workspace::target};
use anyhow::Result;
use ptx_build::{process, tools};

/// The standard library comes from the source that a kernel build needs anyway, so there is no target to install.
pub fn check() -> Result<()> {
    let args = ["check", "--quiet", "--locked", "-Zbuild-std", "--target=aarch64-unknown-linux-gnu"];
    let mut command = cargo::command(&args);
    command.args(["--no-default-features", "--features=host/cuda,host/image"]);
    command.arg("--target-dir").arg(target().join("arm"));
    command.env("RUSTC", tools::rust_sysroot()?.join("bin/rustc")).env("RUSTC_BOOTSTRAP", "1");
    process::run(command.env("RUSTFLAGS", "-Dwarnings").env("CARGO_PROFILE_DEV_OPT_LEVEL", "0"))
}
