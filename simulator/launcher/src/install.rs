//! Builds the simulator, once for each version of it.
//!
//! It must be a shared library, and `cargo install` keeps only programs. So this program carries the sources, which also
//! lets them be compiled for this processor's vectors.

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use ptx_build::{process, tools};
use std::{
    env,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

const LIBRARY: &str = "libcuda.so.1";

const WORKSPACE: &str = concat!(
    "[workspace]\nresolver = '3'\nmembers = ['driver', 'machine']\n",
    "[workspace.package]\nversion = '",
    env!("CARGO_PKG_VERSION"),
    "'\nedition = '2024'\nlicense = '",
    env!("CARGO_PKG_LICENSE"),
    "'\n"
);

static DRIVER: Dir = include_dir!("$CARGO_MANIFEST_DIR/../driver");
static MACHINE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../machine");

/// Each file's path in the simulator's workspace, and its bytes.
fn sources() -> Vec<(PathBuf, &'static [u8])> {
    let mut sources = vec![("Cargo.toml".into(), WORKSPACE.as_bytes())];
    let mut folders = vec![("driver", &DRIVER), ("machine", &MACHINE)];
    while let Some((member, folder)) = folders.pop() {
        sources.extend(folder.files().map(|file| (Path::new(member).join(file.path()), file.contents())));
        folders.extend(folder.dirs().map(|inner| (member, inner)));
    }
    sources
}

/// The flags that let the compiler use this processor's vectors. They are named, since machines may share a cache.
fn vector_flags() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("avx512bw") {
        return "-Ctarget-feature=+avx512f,+avx512vl,+avx512bw,+avx512dq,+fma,+f16c,+bmi1,+bmi2,+popcnt";
    } else if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
        return "-Ctarget-feature=+avx2,+fma,+f16c,+bmi1,+bmi2,+popcnt";
    }
    ""
}

/// A folder in which the simulator is `libcuda.so.1`.
pub fn install() -> Result<PathBuf> {
    let (sources, mut hasher) = (sources(), DefaultHasher::new());
    (&sources, vector_flags()).hash(&mut hasher);
    let home = tools::cache()?.join("simulator");
    let folder = home.join(format!("{:x}", hasher.finish()));
    if !folder.join(LIBRARY).is_file() {
        build(&sources, &home, &folder)
            .with_context(|| format!("cannot build the simulator in {}", home.display()))?;
    }
    Ok(folder)
}

fn build(sources: &[(PathBuf, &[u8])], home: &Path, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let turn = File::create(home.join("lock"))?;
    turn.lock()?;
    if folder.join(LIBRARY).is_file() {
        return Ok(());
    }
    eprintln!("building the simulator, which later runs reuse");
    let workspace = home.join("workspace");
    for (path, bytes) in sources {
        let path = workspace.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&workspace))?;
        fs::write(path, bytes)?;
    }
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["build", "--release", "--target=host-tuple", "--package=simulator", "--target-dir=target"]);
    process::capture(cargo.current_dir(&workspace).env("CARGO_ENCODED_RUSTFLAGS", vector_flags()))?;
    let built = fs::read_dir(workspace.join("target"))?
        .flatten()
        .map(|entry| entry.path().join("release/libsimulator.so"));
    let built = built.into_iter().find(|library| library.is_file()).context("cargo built no library")?;
    // Another process must not find half a file.
    fs::copy(built, folder.join("partial"))?;
    Ok(fs::rename(folder.join("partial"), folder.join(LIBRARY))?)
}
