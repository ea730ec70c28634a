//! Builds a crate of GPU kernels from a build script, and generates a typed function for each kernel.
//!
//! ```no_run
//! // In build.rs's `main`:
//! ironwarp_build::CudaBuilder::new("kernels").build().unwrap();
//! ```
//!
//! The program then has `mod gpu { ironwarp::include_kernels!("kernels"); }`. docs/kernels.md is the reference.
#![warn(missing_docs)]

mod bindings;
#[allow(dead_code, reason = "the host uses the rest")]
#[cfg_attr(not(vendored), path = "../../../host-crate/src/ops/custom/description.rs")]
#[cfg_attr(vendored, path = "../linked/host-crate/src/ops/custom/description.rs")]
mod description;
mod notes;
mod tool;
mod types;

use anyhow::{Context, Result, ensure};
use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// The oldest GPU on which the kernels run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arch {
    /// Turing
    #[default]
    Sm75,
    /// Ampere
    Sm80,
}

/// How to build one crate of kernels. The settings are those of `cargo ptx`.
#[derive(Clone, Debug)]
#[must_use]
pub struct CudaBuilder {
    path: PathBuf,
    arch: Arch,
    line_info: bool,
    panic_messages: bool,
    fma_contraction: bool,
    stack: Option<u32>,
    features: Vec<String>,
    default_features: bool,
    cargo_args: Vec<String>,
    copy: Option<PathBuf>,
}

impl CudaBuilder {
    /// For the crate in the folder `path`, which is relative to the package that is being built.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let is_debug = env::var("PROFILE").is_ok_and(|profile| profile == "debug");
        Self {
            path: path.as_ref().to_owned(),
            arch: Arch::default(),
            line_info: is_debug,
            panic_messages: is_debug,
            fma_contraction: false,
            stack: None,
            features: Vec::new(),
            default_features: true,
            cargo_args: Vec::new(),
            copy: None,
        }
    }

    /// The oldest GPU that must run the kernels.
    pub fn arch(self, arch: Arch) -> Self {
        Self { arch, ..self }
    }

    /// Whether the PTX records source lines, for the simulator and NVIDIA's tools. It does in a debug build.
    pub fn generate_line_info(self, line_info: bool) -> Self {
        Self { line_info, ..self }
    }

    /// Whether a panic prints its message, at a cost in speed. It does in a debug build.
    pub fn panic_messages(self, panic_messages: bool) -> Self {
        Self { panic_messages, ..self }
    }

    /// Whether `a * b + c` may be one instruction that rounds once, as in CUDA C. Results then differ from the CPU's.
    pub fn fma_contraction(self, fma_contraction: bool) -> Self {
        Self { fma_contraction, ..self }
    }

    /// Gives each thread this much stack, for deep recursion.
    pub fn stack(self, bytes: u32) -> Self {
        Self { stack: Some(bytes), ..self }
    }

    /// Enables these features of the crate.
    pub fn features(mut self, features: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.features.extend(features.into_iter().map(Into::into));
        self
    }

    /// Whether the crate's default features are enabled.
    pub fn default_features(self, default_features: bool) -> Self {
        Self { default_features, ..self }
    }

    /// Further arguments for cargo, such as `--locked`.
    pub fn build_args(mut self, args: &[impl AsRef<str>]) -> Self {
        self.cargo_args.extend(args.iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Also writes the PTX to the file `path`.
    pub fn copy_to(self, path: impl AsRef<Path>) -> Self {
        Self { copy: Some(path.as_ref().to_owned()), ..self }
    }

    /// Writes `NAME.ptx` and `NAME.rs` in `OUT_DIR`, where `NAME` is the crate's name in Rust, and returns the first.
    /// Cargo runs the script again when a file of the crate changes.
    pub fn build(self) -> Result<PathBuf> {
        let out = PathBuf::from(
            env::var_os("OUT_DIR").context("OUT_DIR is not set: call this from a build script")?,
        );
        let (built, sources) = (out.join("latest-ptx"), out.join("latest-sources"));
        let mut command = tool::command(&out)?;
        command
            .arg(Path::new(".").join(&self.path))
            .arg("--output")
            .arg(&built)
            .arg("--sources")
            .arg(&sources);
        let status = command.args(self.options()).status().context("cannot start cargo-ptx")?;
        ensure!(status.success(), "cannot build the kernels in {}; the reason is above", self.path.display());
        fs::read_to_string(&sources)?.lines().for_each(|file| println!("cargo::rerun-if-changed={file}"));

        let ptx = fs::read_to_string(&built)?;
        let kernels = notes::read(&ptx)?;
        let name = notes::crate_name(&ptx)?;
        let file = out.join(format!("{name}.ptx"));
        for (path, text) in
            [(&file, &ptx), (&file.with_extension("rs"), &bindings::generate(&kernels, name)?)]
        {
            write_if_changed(path, text)?;
        }
        self.copy.iter().try_for_each(|copy| write_if_changed(copy, &ptx))?;
        Ok(file)
    }

    fn options(&self) -> Vec<String> {
        let flags = [
            (self.arch == Arch::Sm80, "--arch=sm_80"),
            (self.line_info, "--line-info"),
            (self.panic_messages, "--panic-messages"),
            (self.fma_contraction, "--fma"),
            (!self.default_features, "--no-default-features"),
        ];
        let mut options: Vec<String> =
            flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag.into()).collect();
        options.extend(self.stack.map(|bytes| format!("--stack={bytes}")));
        options.extend(self.features.iter().map(|feature| format!("--features={feature}")));
        options.push("--".to_owned());
        options.extend(self.cargo_args.iter().cloned());
        options
    }
}

/// What embeds the file is not compiled again for nothing.
fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
