//! Finds the tools that a kernel build needs, and fetches those that are missing.

use crate::process;
use anyhow::{Context, Result, ensure};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

/// The compiler whose output is committed. The link step knows the IR of its LLVM.
const RUST_VERSION: &str = "1.95.0";

/// A Rust installation with `rust-src` and `llvm-tools`, as the path of its sysroot.
pub fn rust_sysroot() -> Result<PathBuf> {
    let sysroot = |rustc: &[&str]| {
        // Rustup would otherwise fetch a whole toolchain, unasked, to answer.
        let ask = |question: &[&str]| {
            process::read(Command::new("rustc").args(rustc).args(question).env("RUSTUP_AUTO_INSTALL", "0"))
                .ok()
        };
        ask(&["-V"]).filter(|version| version.split(' ').nth(1) == Some(RUST_VERSION))?;
        ask(&["--print", "sysroot"]).map(PathBuf::from)
    };
    let pinned = format!("+{RUST_VERSION}");
    let complete =
        || [&[][..], &[pinned.as_str()]].into_iter().filter_map(sysroot).find(|own| is_complete(own));
    if let Some(own) = complete() {
        return Ok(own);
    }
    if !is_installed(&cache()?.join(rust_folder())) {
        eprintln!("adding rust-src and llvm-tools for Rust {RUST_VERSION} with rustup");
        let add: &[&str] = match sysroot(&[]) {
            Some(_) => &["component", "add", "rust-src", "llvm-tools"],
            None => &[
                "toolchain",
                "install",
                RUST_VERSION,
                "--no-self-update",
                "--profile=minimal",
                "--component=rust-src,llvm-tools",
            ],
        };
        match process::capture(Command::new("rustup").args(add)).ok().and_then(|_| complete()) {
            Some(own) => return Ok(own),
            None => eprintln!("rustup could not add them"),
        }
    }
    let packages = [format!("rust={RUST_VERSION}"), format!("rust-src={RUST_VERSION}")];
    let sysroot = conda(&rust_folder(), &packages.each_ref().map(String::as_str)).with_context(|| {
        format!("building kernels needs Rust {RUST_VERSION} with rust-src and llvm-tools, from rustup or micromamba")
    })?;
    ensure!(is_complete(&sysroot), "{} lacks rust-src or llvm-tools; delete it and retry", sysroot.display());
    Ok(sysroot)
}

/// NVIDIA's PTX assembler, which only checks use: the one on `PATH`, or else conda-forge's.
pub fn ptxas() -> Result<PathBuf> {
    if process::capture(Command::new("ptxas").arg("--version")).is_ok() {
        return Ok("ptxas".into());
    }
    let prefix =
        conda("ptxas-13.0", &["cuda-nvcc-tools=13.0"]).context("checking PTX needs ptxas or micromamba")?;
    Ok(prefix.join("bin/ptxas"))
}

fn rust_folder() -> String {
    format!("rust-{RUST_VERSION}")
}

fn is_complete(sysroot: &Path) -> bool {
    let rustlib = sysroot.join("lib/rustlib");
    let has_llvm = |target: &Path| {
        ["llvm-link", "opt", "llc"].iter().all(|tool| target.join("bin").join(tool).is_file())
    };
    rustlib.join("src/rust/library/core").is_dir()
        && fs::read_dir(&rustlib)
            .is_ok_and(|targets| targets.flatten().any(|target| has_llvm(&target.path())))
}

/// Where fetched and built tools are kept.
pub fn cache() -> Result<PathBuf> {
    let base =
        env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(base.context("there is no cache folder: set HOME or XDG_CACHE_HOME")?.join("ironwarp"))
}

/// Written last, so that an interrupted installation is redone.
const INSTALLED: &str = ".installed";

fn is_installed(prefix: &Path) -> bool {
    prefix.join(INSTALLED).is_file()
}

/// Installs conda-forge `packages` into the cache, once, and returns their prefix.
fn conda(folder: &str, packages: &[&str]) -> Result<PathBuf> {
    let prefix = cache()?.join(folder);
    if !is_installed(&prefix) {
        eprintln!("installing {} from conda-forge into {}", packages.join(" and "), prefix.display());
        if prefix.exists() {
            fs::remove_dir_all(&prefix).with_context(|| format!("cannot clear {}", prefix.display()))?;
        }
        let create = ["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"];
        process::capture(Command::new("micromamba").args(create).arg(&prefix).args(packages))?;
        fs::write(prefix.join(INSTALLED), "")
            .with_context(|| format!("cannot write in {}", prefix.display()))?;
    }
    Ok(prefix)
}
