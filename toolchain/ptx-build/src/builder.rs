//! Starts `CudaBuilder` in an environment where it finds what it looks for.

use crate::{
    ROLE, cargo, dependencies,
    diagnostics::{self, Failure, Record},
    flags, library, link,
    package::Package,
    stage, system, tools, wrapper,
};
use anyhow::{Context, Result};
use std::{
    env::{self, consts},
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, BufRead, BufReader, IsTerminal, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

pub(crate) const NAME: &str = "builder";

/// The oldest GPU on which the PTX runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Arch {
    /// Turing
    #[default]
    #[value(name = "sm_75")]
    Sm75 = 75,
    /// Ampere
    #[value(name = "sm_80")]
    Sm80 = 80,
}

/// How to compile a crate.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub arch: Arch,
    /// Whether the PTX records source lines.
    pub line_info: bool,
    /// Whether a panic prints its message before it ends the launch.
    pub panic_messages: bool,
    /// Whether a product and a sum may be fused.
    pub fma: bool,
    /// Each thread's bytes of stack, in place of an estimate.
    pub stack: Option<u32>,
    /// Whether to inline and unroll as the library's own kernels expect, and not as LLVM sees fit.
    pub tuned: bool,
    /// Whether to stop before optimisation. The result is then only sure to have the comments that describe the kernels.
    pub check: bool,
    pub cargo_args: Vec<String>,
}

/// Compiles kernel crates.
pub struct Builder {
    sysroot: PathBuf,
    work: PathBuf,
}

impl Builder {
    /// Finds or fetches the compiler. Intermediate files go under `work`, an absolute path.
    pub fn new(work: &Path) -> Result<Self> {
        system::require_linux("compiling kernels")?;
        Ok(Self { sysroot: tools::rust_sysroot()?, work: work.to_owned() })
    }

    /// Settings that give `core` other code have folders of their own.
    fn work(&self, settings: &Settings) -> PathBuf {
        self.work.join(format!(
            "sm_{}{}",
            settings.arch as u32,
            if settings.panic_messages { "-messages" } else { "" }
        ))
    }

    /// Keeps other processes from building with `settings` until the returned file is closed. Cargo's own lock ends
    /// before its output is read, when an editor's check may be waiting to replace that output.
    pub(crate) fn claim(&self, package: &Package, settings: &Settings) -> io::Result<fs::File> {
        let work = self.work(settings);
        fs::create_dir_all(&work)?;
        let turn = fs::File::create(work.with_extension("lock"))?;
        turn.lock()?;
        // Crates of one name share one output, and cargo would take another crate's PTX for this one's.
        let output = work.join(wrapper::TARGET).join(format!("release/deps/{}.ptx", package.library));
        let (owner, folder) =
            (work.join(format!("{}.owner", package.library)), package.folder.to_string_lossy());
        if fs::read_to_string(&owner).ok().as_deref() != Some(&folder) {
            if output.exists() {
                fs::remove_file(output)?;
            }
            fs::write(owner, folder.as_bytes())?;
        }
        Ok(turn)
    }

    /// The source files of the crate `library`, and of its dependencies by path, at its last build with `settings`.
    pub(crate) fn sources(&self, library: &str, settings: &Settings) -> Result<Vec<PathBuf>> {
        let file = self.work(settings).join(wrapper::TARGET).join(format!("release/lib{library}.d"));
        let rule = fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
        // A space within a path has a backslash before it.
        let files = rule.split_once(": ").map_or("", |(_, files)| files.trim_end()).replace("\\ ", "\0");
        Ok(files
            .split(' ')
            .map(|file| PathBuf::from(file.replace('\0', " ")))
            .filter(|file| !file.starts_with(&self.work))
            .collect())
    }

    /// The PTX of the crate in `folder`. The compiler's errors go to standard error.
    pub fn build(&self, folder: &Path, settings: &Settings) -> Result<String> {
        let mut records = match self.attempt(folder, settings, &mut io::stderr())? {
            Ok(ptx) => return Ok(ptx),
            Err(records) => records,
        };
        let is_from_linker = |records: &[Record]| matches!(records, [Record::Linker(_), ..]);
        if is_from_linker(&records) && !settings.line_info && !settings.tuned {
            let with_lines = Settings { line_info: true, check: true, ..settings.clone() };
            let again = self.attempt(folder, &with_lines, &mut io::sink())?;
            records = again.err().filter(|again| is_from_linker(again)).unwrap_or(records);
        }
        let diagnostics = report(records, folder, settings);
        Err(Failure { folder: folder.to_owned(), diagnostics }.into())
    }

    /// Runs cargo once, with its messages going to `log`, for the PTX or else what is wrong with the crate.
    fn attempt(
        &self,
        folder: &Path,
        settings: &Settings,
        log: &mut dyn Write,
    ) -> Result<Result<String, Vec<Record>>> {
        let (number, work) = ((settings.arch as u32).to_string(), self.work(settings));
        let panic = if settings.panic_messages { "abort" } else { "immediate-abort" };
        let this = env::current_exe()?;
        let scratch = prepare(&work, &this).with_context(|| format!("cannot write in {}", work.display()))?;

        // The scratch folder's `cargo` takes itself off the path again.
        let inherited = env::var_os("PATH").unwrap_or_default();
        let own = [scratch.path().to_owned(), self.sysroot.join("bin")];
        let path = env::join_paths(own.into_iter().chain(env::split_paths(&inherited)))?;
        let [output, records] = ["output.ptx", "records"].map(|name| scratch.path().join(name));
        let mut command = Command::new(&this);
        command.arg(folder).arg(&output).arg(number).args(profile(settings)).args(&settings.cargo_args);
        command
            .env(ROLE, NAME)
            .env(flags::PANIC, panic)
            .env(stage::RECIPE, digest(&stage::recipe()))
            .env(cargo::LINK_ARGS, link_args(settings))
            .env(diagnostics::FILE, &records)
            .env(library::ROOT, library::workspace(&self.sysroot, &work)?)
            .env("PATH", path)
            .env("LD_LIBRARY_PATH", &work)
            .env("CARGO_TARGET_DIR", &work)
            .env("RUSTC_WRAPPER", &this)
            .env("RUSTC_BOOTSTRAP", "1");
        for name in ["RUSTC", "RUSTC_WORKSPACE_WRAPPER", "CARGO", "CARGO_PRIMARY_PACKAGE", "OUT_DIR"] {
            command.env_remove(name);
        }
        if io::stderr().is_terminal()
            && ["NO_COLOR", "CARGO_TERM_COLOR"].iter().all(|name| env::var_os(name).is_none())
        {
            command.env("CARGO_TERM_COLOR", "always");
        }
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot start the kernel build")?;
        for line in BufReader::new(child.stderr.take().context("it has no standard error")?).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            // These would come before the errors that they refer to.
            let is_summary = line.contains(" could not compile `") && line.contains(" due to ")
                || line.contains(" build failed, waiting for other jobs");
            if !is_summary {
                writeln!(log, "{line}")?;
            }
        }
        if !child.wait()?.success() {
            return Ok(Err(Record::load(&records)));
        }
        fs::read_to_string(&output).map(Ok).with_context(|| format!("cannot read {}", output.display()))
    }
}

/// Prints the errors that cargo has not, and returns them all. Only the first of the dependencies that failed counts.
fn report(records: Vec<Record>, folder: &Path, settings: &Settings) -> Vec<serde_json::Value> {
    let printed = |error: serde_json::Value| {
        eprint!("{}", diagnostics::rendered(&error));
        error
    };
    let mut has_dependency = false;
    let diagnostic = |record: Record| match record {
        Record::Compiler(mut error) => {
            diagnostics::add(
                &mut error,
                "note",
                "in the build for the GPU, which has `core` and `alloc` but no `std`",
            );
            Some(error)
        }
        Record::Linker(error) => Some(printed(error)),
        Record::Dependency { name, version, error } => (!std::mem::replace(&mut has_dependency, true))
            .then(|| printed(dependencies::explain(&name, &version, &error, folder, &settings.cargo_args))),
    };
    records.into_iter().filter_map(diagnostic).collect()
}

/// Readies `work`, and returns a folder in it for this build alone, where `cargo` is `this` program.
fn prepare(work: &Path, this: &Path) -> Result<tempfile::TempDir> {
    // Cargo does not know that every crate depends on the wrapper's flags.
    let (recipe, recipe_file) = (include_str!("flags.rs"), work.join("recipe"));
    if fs::read_to_string(&recipe_file).ok().as_deref() != Some(recipe) {
        if recipe_file.exists() {
            fs::remove_dir_all(work)?;
        }
        fs::create_dir_all(work)?;
        fs::write(recipe_file, recipe)?;
    }
    // CudaBuilder insists on finding this file. The wrapper drops the flag that would load it.
    fs::write(work.join(format!("{}rustc_codegen_nvvm{}", consts::DLL_PREFIX, consts::DLL_SUFFIX)), "")?;
    let scratch = tempfile::tempdir_in(work)?;
    system::symlink(this, scratch.path().join("cargo"))?;
    Ok(scratch)
}

/// Overrides what a crate's release profile cannot be left to choose.
fn profile(settings: &Settings) -> [String; 5] {
    let debug = if settings.line_info { r#""line-directives-only""# } else { "false" };
    // Code from outside the workspace counts as the line that calls it.
    [
        &format!("debug={debug}"),
        r#"package."*".debug=false"#,
        r#"strip="none""#,
        "lto=false",
        "incremental=false",
    ]
    .map(|setting| format!("--config=profile.release.{setting}"))
}

/// The digest is there so that cargo links again when the linker has changed.
fn link_args(settings: &Settings) -> String {
    let sources = [
        include_str!("link.rs"),
        include_str!("inlining.rs"),
        include_str!("ir.rs"),
        include_str!("limits.rs"),
        include_str!("lines.rs"),
        include_str!("lower.rs"),
        include_str!("ptx.rs"),
        include_str!("ptxas.rs"),
        include_str!("records.rs"),
        include_str!("safe_kernels.rs"),
    ];
    let flag = |is_set: bool, flag: &'static str| if is_set { flag } else { "" };
    format!(
        "--recipe={} {} {} {} {}",
        digest(&sources),
        flag(settings.tuned, link::TUNED),
        flag(settings.fma, link::FMA),
        flag(settings.check, link::CHECK),
        settings.stack.map(|bytes| format!("{} {bytes}", link::STACK)).unwrap_or_default()
    )
}

fn digest(texts: &[&str]) -> String {
    let mut hasher = DefaultHasher::new();
    texts.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}
