//! Builds a crate of GPU kernels from a build script, and generates a typed function for each kernel.
//!
//! ```no_run
//! // In build.rs's `main`:
//! ironwarp_build::CudaBuilder::new("kernels").build().unwrap();
//! ```
//!
//! The program then has `mod gpu { ironwarp::include_kernels!("kernels"); }`. docs/kernels.md is the reference, and
//! docs/shipping.md explains [`CudaBuilder::prebuilt`].
#![warn(missing_docs)]

mod bindings;
mod check;
#[allow(dead_code, reason = "the host uses the rest")]
#[cfg_attr(not(vendored), path = "../../../host-crate/src/ops/custom/description.rs")]
#[cfg_attr(vendored, path = "../linked/host-crate/src/ops/custom/description.rs")]
mod description;
mod files;
mod notes;
mod package;
mod prebuilt;
mod tool;
mod types;

use anyhow::{Context, Result, bail, ensure};
use package::Package;
use prebuilt::{MODE, Mode, Prebuilt};
use std::{
    collections::BTreeSet,
    env,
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
    line_info: Option<bool>,
    panic_messages: Option<bool>,
    fma_contraction: bool,
    stack: Option<u32>,
    features: Vec<String>,
    default_features: bool,
    cargo_args: Vec<String>,
    copy: Option<PathBuf>,
    prebuilt: Option<PathBuf>,
    compile_in_checks: bool,
}

impl CudaBuilder {
    /// For the crate in the folder `path`, which is relative to the package that is being built.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            path: path.as_ref().to_owned(),
            arch: Arch::default(),
            line_info: None,
            panic_messages: None,
            fma_contraction: false,
            stack: None,
            features: Vec::new(),
            default_features: true,
            cargo_args: Vec::new(),
            copy: None,
            prebuilt: None,
            compile_in_checks: false,
        }
    }

    /// The oldest GPU that must run the kernels.
    pub fn arch(self, arch: Arch) -> Self {
        Self { arch, ..self }
    }

    /// Whether the PTX records source lines, for the simulator and NVIDIA's tools. It does in a debug build.
    pub fn generate_line_info(self, line_info: bool) -> Self {
        Self { line_info: Some(line_info), ..self }
    }

    /// Whether a panic prints its message, at a cost in speed. It does in a debug build.
    pub fn panic_messages(self, panic_messages: bool) -> Self {
        Self { panic_messages: Some(panic_messages), ..self }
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

    /// Takes the PTX from the committed `folder` of this package, so that the build needs no kernel compiler and runs
    /// on any system. `IRONWARP_PREBUILT=update cargo build` writes that folder, which is for one kernel crate.
    ///
    /// Stale PTX is never used. The kernels are then compiled, with a warning, or the build fails if they cannot be.
    pub fn prebuilt(self, folder: impl AsRef<Path>) -> Self {
        Self { prebuilt: Some(folder.as_ref().to_owned()), ..self }
    }

    /// Whether `cargo check` waits for the PTX. By default it gets an empty module, which will not do if a build script
    /// or a procedural macro launches the kernels.
    pub fn compile_in_checks(self, compile_in_checks: bool) -> Self {
        Self { compile_in_checks, ..self }
    }

    /// Writes `NAME.ptx` and `NAME.rs` in `OUT_DIR`, where `NAME` is the crate's name in Rust, and returns the first.
    /// Cargo runs the script again when a file of the crate changes.
    ///
    /// In `cargo check`, errors in the kernels are reported by `include_kernels!`, so that an editor can show them.
    pub fn build(self) -> Result<PathBuf> {
        let out = PathBuf::from(
            env::var_os("OUT_DIR").context("OUT_DIR is not set: call this from a build script")?,
        );
        let is_debug = env::var("PROFILE").is_ok_and(|profile| profile == "debug");
        let Some(folder) = &self.prebuilt else { return self.compile(&out, is_debug) };

        // The committed PTX serves every profile.
        let (root, options) = (env::current_dir()?, self.options(false));
        let kernels = files::relative(&root, &root.join(&self.path));
        let prebuilt =
            Prebuilt { folder: root.join(folder), root, options: format!("{kernels} {}", options.join(" ")) };
        let mode = prebuilt.mode()?;
        if mode == Mode::Ignore {
            return self.compile(&out, is_debug);
        } else if mode == Mode::Update {
            ensure!(
                self.line_info != Some(true),
                "line information names this machine's folders, so prebuilt PTX cannot have it"
            );
            let compiled = self.call_tool(&options, &out)?.or_else(|_| self.failure())?;
            let (name, bindings) = bindings::of(&compiled.ptx)?;
            prebuilt.write(name, &compiled, &bindings)?;
        }
        match prebuilt.read() {
            Ok((ptx, watched)) => {
                watched.iter().for_each(|path| files::watch(path));
                self.deliver(&ptx, &out)
            }
            Err(reason) => {
                let stale = format!(
                    "the PTX in {} is stale: {reason:#}. Run `{MODE}=update cargo build` on Linux, and commit that folder",
                    prebuilt.folder.display()
                );
                ensure!(mode == Mode::Prefer, stale);
                println!("cargo::warning={stale}");
                if prebuilt.folder.exists() {
                    files::watch(&prebuilt.folder);
                }
                self.compile(&out, is_debug).context(stale)
            }
        }
    }

    /// Compiles the kernels as far as cargo's command needs them.
    fn compile(&self, out: &Path, is_debug: bool) -> Result<PathBuf> {
        // The program may embed the copy, and then needs one to exist.
        if self.compile_in_checks
            || self.copy.as_ref().is_some_and(|copy| !copy.exists())
            || !check::is_running()
        {
            return self.deliver(
                &self.call_tool(&self.options(is_debug), out)?.or_else(|_| self.failure())?.ptx,
                out,
            );
        }
        check::expire(out);
        let options = [&["--check-only".to_owned()], &self.options(is_debug)[..]].concat();
        match self.call_tool(&options, out)? {
            Ok(checked) => {
                let (name, bindings) = bindings::of(&checked.ptx)?;
                write(out, name, &bindings, check::EMPTY_PTX)
            }
            Err(diagnostics) => {
                let package = Package::around(&env::current_dir()?.join(&self.path));
                let name = package.context("cannot read the kernel crate's manifest")?.library();
                let file = out.join(format!("{name}.ptx"));
                println!("cargo::warning=the kernels in {} do not compile for a GPU", self.path.display());
                files::write_if_changed(&file, check::EMPTY_PTX)?;
                check::defer(&diagnostics, &file.with_extension("rs"), out).map(|()| file)
            }
        }
    }

    /// Runs the compiler, and watches all that it has read.
    fn call_tool(&self, options: &[String], out: &Path) -> Result<Result<tool::Compiled, tool::Diagnostics>> {
        ensure!(
            self.path.exists() || !Path::new(".cargo-checksum.json").exists(),
            "`cargo vendor` has moved the kernel crate {} out of this package, which therefore needs `CudaBuilder::prebuilt`",
            self.path.display()
        );
        let outcome = tool::compile(&self.path, options, out)?;
        if let Ok(tool::Compiled { sources, manifests, .. }) = &outcome {
            let folders: BTreeSet<&Path> = sources.iter().filter_map(|file| file.parent()).collect();
            let packages: Vec<Package> = folders.into_iter().filter_map(Package::around).collect();
            let all =
                packages.iter().flat_map(Package::manifests).chain(sources.iter().chain(manifests).cloned());
            all.collect::<BTreeSet<PathBuf>>().iter().for_each(|file| files::watch(file));
        }
        Ok(outcome)
    }

    fn failure<T>(&self) -> Result<T> {
        bail!("the kernels in {} do not compile for a GPU; the errors are above", self.path.display())
    }

    /// Writes `ptx`, its bindings and its copy.
    fn deliver(&self, ptx: &str, out: &Path) -> Result<PathBuf> {
        let (name, bindings) = bindings::of(ptx)?;
        self.copy.iter().try_for_each(|copy| files::write_if_changed(copy, ptx))?;
        write(out, name, &bindings, ptx)
    }

    fn options(&self, is_debug: bool) -> Vec<String> {
        let flags = [
            (self.arch == Arch::Sm80, "--arch=sm_80"),
            (self.line_info.unwrap_or(is_debug), "--line-info"),
            (self.panic_messages.unwrap_or(is_debug), "--panic-messages"),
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

/// Writes the two files that `include_kernels!` reads, and returns the PTX's.
fn write(out: &Path, name: &str, bindings: &str, ptx: &str) -> Result<PathBuf> {
    let file = out.join(format!("{name}.ptx"));
    files::write_if_changed(&file.with_extension("rs"), bindings)?;
    files::write_if_changed(&file, ptx).map(|()| file)
}
