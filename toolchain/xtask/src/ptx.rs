//! Keeps the committed PTX in step with its source, or compiles a user's crate.

use crate::{
    files, stamps,
    workspace::{root, target},
};
use anyhow::{Context, Result, ensure};
use ptx_build::{Arch, Builder, Request, Settings, ptx};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
    thread,
};

/// The examples' PTX, which is built as a user's would be.
pub const EXAMPLES: &str = "host-crate/examples/kernels.ptx";

#[derive(clap::Args)]
#[command(
    mut_arg("path", |path| path.required(false).requires("output")),
    mut_arg("output", |output| output.required(false)),
    mut_group("Request", |request| request.requires("path"))
)]
pub struct Options {
    /// Write nothing; fail if the committed PTX differs from a fresh build
    #[arg(long, conflicts_with = "Request")]
    check: bool,
    #[command(flatten)]
    request: Option<Request>,
}

pub fn folder() -> PathBuf {
    root().join("host-crate/generated")
}

/// The files that are committed, and what they should hold.
fn build() -> Result<BTreeMap<PathBuf, String>> {
    let mut wanted = stamps::current()?;
    let builder = Builder::new(&target().join("ptx"))?;
    let build = |arch: Arch| {
        let features = format!("--features=sm_{}", arch as u32);
        let settings = Settings { arch, tuned: true, ..quietly(&["--no-default-features", &features]) };
        ptx::split(&builder.build(&root().join("kernels-crate"), &settings)?)
    };
    let sets = thread::scope(|scope| {
        [Arch::Sm75, Arch::Sm80].map(|arch| scope.spawn(move || build(arch))).map(|job| job.join())
    });
    for set in sets {
        for module in set.ok().context("the kernel build panicked")?? {
            wanted.insert(folder().join(format!("{}.ptx", module.name)), module.text);
        }
    }
    let examples = builder.build(&root().join("host-crate/examples/kernels"), &quietly(&["--locked"]))?;
    wanted.insert(root().join(EXAMPLES), examples);
    Ok(wanted)
}

pub fn quietly(cargo_args: &[&str]) -> Settings {
    let cargo_args = ["--quiet"].iter().chain(cargo_args).map(|&arg| arg.to_owned()).collect();
    Settings { cargo_args, ..Settings::default() }
}

pub fn run(Options { check, request }: Options) -> Result<()> {
    if let Some(request) = request {
        return request.run();
    }
    let wanted = build()?;
    fs::create_dir_all(stamps::folder())?;
    let paths: BTreeSet<PathBuf> =
        files::under(&folder())?.into_iter().chain(wanted.keys().cloned()).collect();
    let stale: Vec<&PathBuf> =
        paths.iter().filter(|path| fs::read_to_string(path).ok().as_ref() != wanted.get(*path)).collect();
    if check {
        let names: Vec<String> =
            stale.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())).collect();
        ensure!(
            names.is_empty(),
            "the committed PTX differs from a fresh build in {}; run `cargo xtask ptx`",
            names.join(", ")
        );
    }
    for path in &stale {
        let written = wanted.get(*path).map_or_else(|| fs::remove_file(path), |text| fs::write(path, text));
        written.with_context(|| format!("cannot update {}", path.display()))?;
    }
    eprintln!("{} of {} files changed", stale.len(), wanted.len());
    Ok(())
}
