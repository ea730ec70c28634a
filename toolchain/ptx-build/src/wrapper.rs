//! The rustc wrapper: chooses each crate's flags and sources.

use crate::{
    ROLE, dependencies,
    diagnostics::{self, Record},
    edits, flags, inject, link, shim, stage, value_of,
};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::{
    env,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio, exit},
};

pub(crate) const NAME: &str = "wrapper";
pub(crate) const TARGET: &str = "nvptx64-nvidia-cuda";

pub(crate) fn run(args: &[String]) -> Result<()> {
    let (rustc, args) = args.split_first().context("cargo passed no compiler to the wrapper")?;
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let (package, version) = (variable("CARGO_PKG_NAME"), variable("CARGO_PKG_VERSION"));
    let is_device = value_of(args, "--target") == Some(TARGET);
    let mut args = args.to_vec();
    if is_device {
        args = flags::translate(&args, &format!("{package}-{version}"), &variable(flags::PANIC))?;
        args.push(format!("-Clinker={}", env::current_exe()?.display()));
    }
    // A build script may probe the compiler with a program on standard input.
    if let Some(root) = args.iter().position(|arg| arg.ends_with(".rs")) {
        let source = PathBuf::from(&args[root]);
        let staged = || -> Result<PathBuf> {
            let folder = value_of(&args, "--out-dir").context("cargo passed no --out-dir")?;
            Ok(Path::new(folder).join(format!("{package}{}-src", extra_filename(&args))))
        };
        let (source, more) = match value_of(&args, "--crate-name") {
            Some("cuda_std_macros") => {
                (stage::copy(&source, &staged()?, &edits::CUDA_STD_MACROS)?, Vec::new())
            }
            Some("cuda_std") if is_device => {
                ensure!(version == "0.2.2", "this toolchain supports cuda_std 0.2.2, not {version}");
                let shim = shim::compile(rustc, &args, &staged()?.join("shim"))?;
                let more = vec![format!("--extern=nvvm_shim={}", shim.display())];
                (stage::copy(&source, &staged()?, &edits::CUDA_STD)?, more)
            }
            _ if is_device
                && ["cuda_std", "ironwarp_kernel"].iter().any(|name| library(&args, name).is_some()) =>
            {
                inject::header(&source, &args, &staged()?)?
            }
            _ => (source, Vec::new()),
        };
        if is_device && Path::new(&args[root]).is_absolute() {
            // Panic messages name a crate from outside the workspace, and not where this machine keeps it.
            let is_staged = source != Path::new(&args[root]);
            let from = if is_staged { staged()? } else { variable("CARGO_MANIFEST_DIR").into() };
            args.push(format!("--remap-path-prefix={}=/{package}-{version}", from.display()));
            args.push("--remap-path-scope=object".to_owned());
        }
        args[root] = source.display().to_string();
        args.extend(more);
    }
    compile(rustc, &args).with_context(|| format!("cannot run `{rustc}`"))
}

/// Runs rustc and ends as it does. Its errors in the GPU's crates are recorded, and those in the user's code pass through too.
fn compile(rustc: &str, args: &[String]) -> Result<()> {
    let mut child = Command::new(rustc).args(args).env(ROLE, link::NAME).stderr(Stdio::piped()).spawn()?;
    let is_device = value_of(args, "--target") == Some(TARGET);
    // Cargo caps the lints of every package that is not on a path.
    let is_foreign = value_of(args, "--cap-lints").is_some();
    for line in BufReader::new(child.stderr.take().context("it has no standard error")?).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        let error =
            serde_json::from_str::<Value>(&line).ok().filter(|error| is_device && error["level"] == "error");
        match error {
            Some(error) if is_from_our_linker(&error) => withhold_error(),
            Some(error)
                if is_foreign
                    || dependencies::lacks_std(&error) && env::var_os("CARGO_PRIMARY_PACKAGE").is_none() =>
            {
                let (name, version) = (env::var("CARGO_PKG_NAME")?, env::var("CARGO_PKG_VERSION")?);
                Record::Dependency { name, version, error }.save()?;
                withhold_error();
                child.kill()?;
                child.wait()?;
                exit(1)
            }
            Some(mut error)
                if !error["message"].as_str().is_some_and(|text| text.starts_with("aborting due to")) =>
            {
                diagnostics::make_paths_absolute(&mut error, &env::current_dir()?);
                Record::Compiler(error).save()?;
                eprintln!("{line}");
            }
            _ => eprintln!("{line}"),
        }
    }
    let status = child.wait()?;
    exit(status.code().with_context(|| format!("it ended with {status}"))?)
}

/// Whether `error` reports a failure that our linker has recorded. rustc puts pages of arguments before the cause.
fn is_from_our_linker(error: &Value) -> bool {
    let starts =
        |part: &Value, start: &str| part["message"].as_str().is_some_and(|text| text.starts_with(start));
    starts(error, "linking with ")
        && error["children"].as_array().into_iter().flatten().any(|note| starts(note, "error: "))
}

/// Reports an error with no text, since `builder` will print it. Cargo would otherwise print rustc's whole command line.
fn withhold_error() {
    let mut error = diagnostics::error("", None);
    error["rendered"] = "".into();
    eprintln!("{error}");
}

/// What cargo adds to the names of this crate's files.
pub(crate) fn extra_filename(args: &[String]) -> &str {
    args.iter().find_map(|arg| arg.strip_prefix("extra-filename=")).unwrap_or_default()
}

/// The file of the direct dependency `name`, under whichever name the crate knows it.
pub(crate) fn library<'a>(args: &'a [String], name: &str) -> Option<&'a Path> {
    let prefix = format!("lib{name}-");
    crate::values_of(args, "--extern")
        .filter_map(|dependency| Some(Path::new(dependency.split_once('=')?.1)))
        .find(|path| path.file_name().is_some_and(|file| file.to_string_lossy().starts_with(&prefix)))
}
