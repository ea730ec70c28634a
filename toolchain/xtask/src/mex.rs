//! Builds the folder that MATLAB or Octave puts on its path, and tests it in Octave.

use crate::{
    c, files, sim,
    workspace::{root, target},
};
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use ptx_build::process;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const MEX: &str = if cfg!(windows) { "mex.bat" } else { "mex" };
const GATEWAY: &str = "ironwarp_mex";
/// A file of arguments for the linker. Both builders pass theirs through a shell, which would expand `$ORIGIN`.
const LINKER_FILE: &str = "linker-arguments";
/// Octave mistakes `ironwarp.sum` and the like for replacements of its own functions.
const QUIET: &str = "warning('off', 'Octave:shadowed-function');";

#[derive(Clone, Copy, ValueEnum)]
pub enum Interpreter {
    Matlab,
    Octave,
}

impl Interpreter {
    fn builder(self) -> Result<PathBuf> {
        match self {
            // TeX has a `mex` too. MATLAB's lies beside `mexext`.
            Self::Matlab => ["mexext", "matlab"]
                .into_iter()
                .filter_map(|name| Some(dunce::canonicalize(files::program(name)?).ok()?.with_file_name(MEX)))
                .find(|mex| mex.is_file())
                .context("MATLAB's `bin` folder is not on the PATH"),
            Self::Octave => {
                files::program("mkoctfile").context("there is no `mkoctfile` (Debian has it in octave-dev)")
            }
        }
    }

    /// What comes before the files. Windows finds a DLL that lies beside the MEX file, and Linux must be told to.
    fn options(self) -> Vec<String> {
        let (common, on_linux): (&[&str], _) = match self {
            Self::Matlab => (
                &["-silent", "-largeArrayDims", "-output", GATEWAY],
                vec!["CFLAGS=$CFLAGS -std=c99".to_owned(), format!("LDFLAGS=$LDFLAGS -Wl,@{LINKER_FILE}")],
            ),
            Self::Octave => (&["--mex", "-o", GATEWAY], vec![format!("-Wl,@{LINKER_FILE}")]),
        };
        common
            .iter()
            .map(|&option| option.to_owned())
            .chain(on_linux.into_iter().filter(|_| !cfg!(windows)))
            .collect()
    }

    /// `flags` are for Octave's C compiler.
    fn compile(self, folder: &Path, flags: &[&str]) -> Result<()> {
        let mut command = Command::new(self.builder()?);
        command.args(self.options()).args(flags);
        command.arg(format!("-I{}", c::include().display()));
        command.args(sources()?).args(["-L.", "-lironwarp"]);
        let arguments = folder.join(LINKER_FILE);
        fs::write(&arguments, "--disable-new-dtags -rpath $ORIGIN\n")
            .with_context(|| format!("cannot write {}", arguments.display()))?;
        let outcome = process::run(command.current_dir(folder));
        let _ = fs::remove_file(arguments);
        outcome
    }
}

fn sources() -> Result<Vec<PathBuf>> {
    files::with_extension(&root().join("matlab/mex"), "c")
}

/// Puts all but the MEX file in `folder`.
fn fill(profile: &str, folder: &Path) -> Result<()> {
    c::library(profile, folder)?;
    files::copy(&root().join("matlab/+ironwarp"), &folder.join("+ironwarp"))
}

/// Builds for `only`, or else for each interpreter that is installed.
pub fn build(only: Option<Interpreter>) -> Result<()> {
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for &interpreter in only.as_ref().map_or(Interpreter::value_variants(), std::slice::from_ref) {
        match interpreter.builder() {
            Ok(_) => found.push(interpreter),
            Err(why) => missing.push(why.to_string()),
        }
    }
    ensure!(!found.is_empty(), "{}", missing.join(", and "));
    let folder = target().join("mex");
    fill("release", &folder)?;
    found.iter().try_for_each(|interpreter| interpreter.compile(&folder, &[]))?;
    let quiet = if matches!(found[..], [Interpreter::Matlab]) { String::new() } else { format!("{QUIET} ") };
    println!("To use it: {quiet}addpath('{}')", folder.display());
    Ok(())
}

/// Has MinGW's `compiler` check the sources. There is no interpreter for Windows to link to, so the header is this Octave's.
pub fn check_for_windows(compiler: &Path) -> Result<()> {
    let Ok(builder) = Interpreter::Octave.builder() else {
        eprintln!("skipped: compiling the MEX file's sources, because `mkoctfile` is missing");
        return Ok(());
    };
    let headers = process::read(Command::new(builder).args(["--print", "OCTINCLUDEDIR"]))?;
    let mut command = Command::new(compiler);
    // MSVC has no arrays of variable length.
    command.args(["-fsyntax-only", "-std=c99", "-pedantic", "-Wvla"]).args(c::WARNINGS);
    process::run(command.args(["-isystem", &headers, "-I"]).arg(c::include()).args(sources()?))
}

pub fn test() -> Result<()> {
    eprintln!("== the MEX functions, in Octave");
    let Some(octave) = files::program("octave-cli").filter(|_| Interpreter::Octave.builder().is_ok()) else {
        eprintln!("skipped: the Octave tests, because `octave-cli` or `mkoctfile` is missing");
        return Ok(());
    };
    let folder = target().join("mex-test");
    fill("dev", &folder)?;
    Interpreter::Octave.compile(&folder, &c::WARNINGS)?;
    let tests = |devices: &str| {
        let mut command = Command::new(&octave);
        command.args(["--norc", "--no-history", "--quiet", "--eval"]);
        command.arg(format!("{QUIET} addpath(getenv('IRONWARP_MEX')); test_all({devices})"));
        command.env("IRONWARP_MEX", &folder).current_dir(root().join("matlab/tests"));
        command
    };
    process::run(&mut tests("'cpu', 'gpu'"))?;
    // The card is small, so that a test can fill it.
    process::run(sim::with_gpu(&mut tests("'gpu'"), "sm_90:64")?)
}
