//! The PTX that only tests on a real GPU load. It is built when one of them asks, and is not committed.

use crate::{
    ptx::quietly,
    workspace::{root, target},
};
use anyhow::{Context, Result};
use clap::ValueEnum;
use ptx_build::{Arch, Builder, Settings};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// All but the last are features of `tests/kernels`, built as a user's crate would be.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Module {
    Basics,
    Formats,
    Heap,
    Maths,
    Output,
    /// `output`, with panics that print
    Panics,
    /// The simulator's comparison with a real GPU
    Probe,
}

impl Module {
    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub fn build(self) -> Result<String> {
        let builder = Builder::new(&target().join("ptx"))?;
        if self == Self::Probe {
            let settings = Settings { arch: Arch::Sm80, tuned: true, ..quietly(&[]) };
            return builder.build(&root().join("simulator/probes"), &settings);
        }
        let panic_messages = self == Self::Panics;
        let feature = format!("--features={}", if panic_messages { Self::Output } else { self }.name());
        builder.build(
            &root().join("tests/kernels"),
            &Settings { panic_messages, ..quietly(&["--locked", &feature]) },
        )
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
