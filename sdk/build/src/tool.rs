//! Finds `cargo-ptx`, and runs it.
//!
//! It cannot be a dependency: `cuda_builder` needs the repository's `[patch]`, which does not reach a user's workspace.
//! So it is built from the checkout that this crate is in. `cargo vendor` keeps no checkout, and an installed one then serves.

use anyhow::{Context, Result, anyhow, ensure};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// As in `ptx-build`'s `request.rs`.
const INTERFACE: u32 = 1;

/// A crate that has compiled.
pub struct Compiled {
    pub ptx: String,
    /// The source files of the crate and of its dependencies by path.
    pub sources: Vec<PathBuf>,
    /// The crate's manifest, and its workspace's manifest and lock file.
    pub manifests: [PathBuf; 3],
}

/// The compiler's errors in rustc's JSON format, one on each line. It has printed them too.
pub struct Diagnostics(pub String);

/// Compiles the crate in `folder`, for the build script whose `OUT_DIR` is `out`.
pub fn compile(folder: &Path, options: &[String], out: &Path) -> Result<Result<Compiled, Diagnostics>> {
    let [ptx, sources, diagnostics] =
        ["ptx", "sources", "diagnostics"].map(|name| out.join(format!("latest-{name}")));
    fs::write(&diagnostics, "").with_context(|| format!("cannot write in {}", out.display()))?;
    let mut command = outside_this_build(program(out)?);
    command.arg("ptx").arg(Path::new(".").join(folder)).arg(format!("--interface={INTERFACE}"));
    command.arg("--output").arg(&ptx).arg("--sources").arg(&sources).arg("--diagnostics").arg(&diagnostics);
    if !command.args(options).status().context("cannot start cargo-ptx")?.success() {
        let diagnostics = fs::read_to_string(diagnostics)?;
        ensure!(
            !diagnostics.is_empty(),
            "cannot build the kernels in {}; the reason is above",
            folder.display()
        );
        return Ok(Err(Diagnostics(diagnostics)));
    }
    let sources: Vec<PathBuf> = fs::read_to_string(sources)?.lines().map(PathBuf::from).collect();
    let (sources, manifests) = sources.split_last_chunk().context("cargo-ptx listed no manifests")?;
    Ok(Ok(Compiled {
        ptx: fs::read_to_string(ptx)?,
        sources: sources.to_vec(),
        manifests: manifests.clone(),
    }))
}

fn program(out: &Path) -> Result<PathBuf> {
    ensure!(
        cfg!(target_os = "linux"),
        "compiling kernels needs Linux or WSL; `CudaBuilder::prebuilt` lets other systems use PTX that was compiled there"
    );
    from_checkout(out).or_else(|cause| {
        let path = env::var_os("PATH").unwrap_or_default();
        env::split_paths(&path).map(|folder| folder.join("cargo-ptx")).find(|file| file.is_file()).ok_or_else(|| {
            anyhow!(
                "{cause:#}, and cargo-ptx is not on PATH. Install the commit that Cargo.lock names, with \
                 `cargo install --locked --git URL --rev COMMIT cargo-ptx`, or commit the PTX with `CudaBuilder::prebuilt`"
            )
        })
    })
}

fn from_checkout(out: &Path) -> Result<PathBuf> {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../toolchain/cargo-ptx/Cargo.toml");
    ensure!(manifest.is_file(), "vendored sources do not include the kernel compiler");
    // All profiles share one build, in the target folder.
    let target = out.ancestors().filter(|folder| folder.join("CACHEDIR.TAG").is_file()).last().unwrap_or(out);
    let (target, host) = (target.join("ptx/tool"), env::var("HOST").context("HOST is not set")?);

    let mut cargo = outside_this_build(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()).into());
    cargo.args(["build", "--locked", "--profile=tool", "--manifest-path"]).arg(manifest);
    cargo.arg("--target-dir").arg(&target).args(["--target", &host]);
    ensure!(
        cargo.status().context("cannot start cargo")?.success(),
        "the kernel compiler did not build, for the reason above"
    );
    Ok(target.join(host).join("tool/cargo-ptx"))
}

/// `program`, without what cargo has said of the package that it is building, and of its compiler and linter.
fn outside_this_build(program: PathBuf) -> Command {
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
    let mut command = Command::new(program);
    for (name, _) in
        env::vars_os().filter(|(name, _)| OWN.iter().any(|own| name.to_string_lossy().starts_with(own)))
    {
        command.env_remove(name);
    }
    // Cargo takes what a build script prints as instructions, and shows its standard error only with a failure.
    command.stdout(Stdio::null()).env("CARGO_TERM_QUIET", "true").env("CARGO_TERM_VERBOSE", "false");
    command
}
