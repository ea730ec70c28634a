//! Builds the C library and the programs that use it, and tests them.

use crate::{
    cargo, files, sim,
    workspace::{root, target},
};
use anyhow::{Context, Result, ensure};
use ptx_build::process;
use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

pub const LIBRARY: &str = if cfg!(windows) { "ironwarp.dll" } else { "libironwarp.so" };
pub const WARNINGS: [&str; 3] = ["-Wall", "-Wextra", "-Werror"];

pub fn include() -> PathBuf {
    root().join("c-crate/include")
}

pub fn write_header() -> Result<()> {
    let args = ["test", "--quiet", "--package=ironwarp-c", "--test=header"];
    process::run(cargo::command(&args).env("IRONWARP_WRITE_HEADER", "1"))
}

/// Builds the library with cargo's `profile`, and puts it in `folder`.
pub fn library(profile: &str, folder: &Path) -> Result<()> {
    let built = cargo::build_interface("ironwarp-c", profile)?;
    place_library(cargo::find(&built, "cdylib", "ironwarp")?, folder)
}

/// A DLL comes with its import library, under the name that MSVC, MinGW and MATLAB's `mex` all take for `-lironwarp`.
pub fn place_library(built: &Path, folder: &Path) -> Result<()> {
    files::copy(built, &folder.join(built.file_name().unwrap_or_default()))?;
    let imports = ["ironwarp.dll.lib", "libironwarp.dll.a"].map(|name| built.with_file_name(name));
    imports
        .iter()
        .filter(|import| import.is_file())
        .try_for_each(|import| files::copy(import, &folder.join("ironwarp.lib")))
}

/// The C compiler, if there is one.
pub fn compiler() -> Option<PathBuf> {
    files::program(env::var_os("CC").unwrap_or_else(|| "cc".into()))
}

/// Compiles the C files in a folder of the crate to `folder/name`, which finds the library beside it.
pub fn program(compiler: &Path, sources: &str, folder: &Path, name: &str) -> Result<PathBuf> {
    let mut command = Command::new(compiler);
    command.args(["-std=c99", "-pedantic", "-O2", "-pthread"]).args(WARNINGS).arg("-I").arg(include());
    command.args(files::with_extension(&root().join("c-crate").join(sources), "c")?);
    command.arg("-L").arg(folder).args(["-lironwarp", "-lm"]);
    // An RPATH, unlike a RUNPATH, comes before the folders that `cargo run` puts in LD_LIBRARY_PATH. Windows looks beside
    // the program anyway, and its program should need no DLL of MinGW's.
    command.arg(if name.ends_with(".exe") {
        "-Wl,-Bstatic,-lpthread"
    } else {
        "-Wl,--disable-new-dtags,-rpath,$ORIGIN"
    });
    process::run(command.arg("-o").arg(folder.join(name))).map(|()| folder.join(name))
}

pub fn test() -> Result<()> {
    eprintln!("== the C interface");
    let folder = target().join("c-test");
    library("dev", &folder)?;
    check_symbols(&folder.join(LIBRARY))?;
    let Some(compiler) = compiler() else {
        eprintln!("skipped: the C tests, because there is no C compiler");
        return Ok(());
    };
    let printed = process::read(&mut Command::new(program(&compiler, "examples", &folder, "c-blur")?))?;
    ensure!(printed == "11 79 11", "the C example printed `{printed}`");
    let test = program(&compiler, "tests/c", &folder, "c-test")?;
    process::run(&mut Command::new(&test))?;
    process::run(sim::with_gpu(&mut Command::new(&test), "sm_90")?)
}

/// The library exports the header's functions alone, and leaves no driver function for the loader to bind.
/// So it neither replaces, nor is served by, the CUDA that its host program has loaded.
fn check_symbols(library: &Path) -> Result<()> {
    let Some(nm) = files::program("nm") else {
        eprintln!("skipped: the check of the library's symbols, because there is no `nm`");
        return Ok(());
    };
    let list = |which| process::read(Command::new(&nm).args(["-D", "--format=posix", which]).arg(library));
    let (defined, undefined) = (list("--defined-only")?, list("--undefined-only")?);
    check_exports(defined.lines().filter_map(|line| line.split(' ').next()).collect())?;
    let driver: Vec<&str> = undefined.lines().filter(|line| line.starts_with("cu")).collect();
    ensure!(driver.is_empty(), "{LIBRARY} imports {driver:?}");
    Ok(())
}

pub fn check_exports(mut exported: Vec<&str>) -> Result<()> {
    let header = std::fs::read_to_string(include().join("ironwarp.h")).context("cannot read the header")?;
    let mut declared: Vec<&str> = header
        .lines()
        .filter(|line| line.starts_with(char::is_alphabetic))
        .filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next())
        .collect();
    declared.sort_unstable();
    exported.sort_unstable();
    ensure!(exported == declared, "the library exports {exported:?}, but the header declares {declared:?}");
    Ok(())
}
