//! The process that calls `CudaBuilder`, in the environment that `builder` has prepared.

use crate::{ROLE, cargo};
use anyhow::{Result, anyhow, bail};
use cuda_builder::{CudaBuilder, NvvmArch};
use std::{env, panic, process::exit};

pub(crate) fn run(args: &[String]) -> Result<()> {
    let [folder, output, arch, cargo_args @ ..] = args else {
        bail!("expected a crate, an output and an architecture")
    };
    let arch = match arch.as_str() {
        "75" => NvvmArch::Compute75,
        "80" => NvvmArch::Compute80,
        other => bail!("unknown architecture sm_{other}"),
    };
    // SAFETY: this process has one thread.
    unsafe { env::set_var(ROLE, cargo::NAME) };
    // Where cargo fails it has said why, and CudaBuilder panics if that was before the first crate.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !panic.payload_as_str().is_some_and(|text| text.starts_with("Did not find output file")) {
            report(panic)
        }
    }));
    match CudaBuilder::new(folder).arch(arch).build_args(cargo_args).copy_to(output).build() {
        Ok(_) => Ok(()),
        Err(cuda_builder::CudaBuilderError::BuildFailed) => exit(1),
        Err(error) => Err(anyhow!("cuda_builder: {error}")),
    }
}
