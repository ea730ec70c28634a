//! The PTX that only tests and benchmarks load. It is built when one of them asks, and is not committed.

use crate::{
    fuzz,
    ptx::quietly,
    workspace::{root, target},
};
use anyhow::{Context, Result};
use clap::ValueEnum;
use ptx_build::{Builder, Settings};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// They are features of `tests/kernels`, built as a user's crate would be.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Module {
    Basics,
    Formats,
    Heap,
    Maths,
    Output,
    /// `output`, with panics that print
    Panics,
    /// The textbook kernels that the report compares with CUDA C
    Pairs,
    /// `pairs`, with `--fma`
    Fused,
    /// No feature, but a small batch of `cargo xtask fuzz`
    Generated,
    /// No feature, but the crate `tests/own/kernels`, which the Python tests load
    Own,
}

impl Module {
    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub fn build(self) -> Result<String> {
        let builder = Builder::new(&target().join("ptx"))?;
        let feature = match self {
            Self::Generated => return fuzz::batch(&builder, fuzz::QUICK),
            Self::Own => return builder.build(&root().join("tests/own/kernels"), &quietly(&["--locked"])),
            Self::Panics => Self::Output,
            Self::Fused => Self::Pairs,
            own => own,
        };
        let plain = quietly(&["--locked", &format!("--features={}", feature.name())]);
        let settings = Settings { panic_messages: self == Self::Panics, fma: self == Self::Fused, ..plain };
        builder.build(&root().join("tests/kernels"), &settings)
    }
}

/// Builds every module into `folder`, and returns the files.
pub fn write_all(folder: &Path) -> Result<Vec<PathBuf>> {
    let write = |module: &Module| {
        let (file, text) = (folder.join(module.name() + ".ptx"), module.build()?);
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&file, text))
            .with_context(|| format!("cannot write {}", file.display()))?;
        Ok(file)
    };
    Module::value_variants().iter().map(write).collect()
}
