//! Builds `cargo-ptx` from the checkout that this crate is in.
//!
//! It cannot be a dependency: `cuda_builder` needs that checkout's `[patch]`, which does not reach a user's workspace.

use anyhow::{Context, Result, ensure};
use std::{
    env,
    path::Path,
    process::{Command, Stdio},
};

/// `cargo ptx`, for the build script whose `OUT_DIR` is `out`.
pub fn command(out: &Path) -> Result<Command> {
    ensure!(cfg!(unix), "compiling kernels needs Linux; on Windows, do it in WSL");
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../toolchain/cargo-ptx/Cargo.toml");
    ensure!(
        manifest.is_file(),
        "ironwarp-build needs the rest of its repository: depend on it by `git` or `path`"
    );
    // All profiles share one build, in the target folder.
    let target = out.ancestors().filter(|folder| folder.join("CACHEDIR.TAG").is_file()).last().unwrap_or(out);
    let target = target.join("ptx/tool");

    let mut cargo = outside_this_build(Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into())));
    cargo.args(["build", "--quiet", "--locked", "--profile=tool", "--manifest-path"]).arg(manifest);
    cargo.arg("--target-dir").arg(&target).args(["--target", &env::var("HOST").context("HOST is not set")?]);
    ensure!(
        cargo.status().context("cannot start cargo")?.success(),
        "cannot build cargo-ptx; the reason is above"
    );

    let mut tool = outside_this_build(Command::new(target.join(env::var("HOST")?).join("tool/cargo-ptx")));
    tool.arg("ptx");
    Ok(tool)
}

/// Takes away what cargo has said of the package that it is building, and of its compiler and linter.
fn outside_this_build(mut command: Command) -> Command {
    const OWN: [&str; 8] = [
        "CARGO_CFG_",
        "CARGO_FEATURE_",
        "CARGO_MANIFEST_",
        "CARGO_PKG_",
        "CARGO_ENCODED_RUSTFLAGS",
        "RUSTFLAGS",
        "RUSTC_WORKSPACE_WRAPPER",
        "OUT_DIR",
    ];
    for (name, _) in
        env::vars_os().filter(|(name, _)| OWN.iter().any(|own| name.to_string_lossy().starts_with(own)))
    {
        command.env_remove(name);
    }
    // Cargo takes what a build script prints as instructions.
    command.stdout(Stdio::null());
    command
}
