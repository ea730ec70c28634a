//! `ironwarp devices`.

use crate::{cli::chooser::Chooser, formats::io};
use anyhow::Result;
use ironwarp::{Device, GpuInfo};

pub fn run(devices: &Chooser) -> Result<()> {
    devices.check()?;
    let cpu = format!("cpu    {} threads, {:?}\n", devices.threads(), Device::cpu().instruction_set());
    let gpus: String = match Device::gpus() {
        Ok(gpus) => gpus.iter().map(describe).collect(),
        Err(why) => format!("no GPU: {why}\n"),
    };
    io::print(cpu + &gpus)
}

fn describe(gpu: &GpuInfo) -> String {
    let version = |(major, minor): (u32, u32)| format!("{major}.{minor}");
    let required = GpuInfo::REQUIRED_CAPABILITY;
    let too_old = if gpu.compute_capability() < required {
        format!(" (too old: {} is required)", version(required))
    } else {
        String::new()
    };
    format!(
        "gpu:{}  {}, compute capability {}{too_old}, {} MiB, {} multiprocessors, driver for CUDA {}\n",
        gpu.index(),
        gpu.name(),
        version(gpu.compute_capability()),
        gpu.memory() >> 20,
        gpu.multiprocessors(),
        version(gpu.driver_version())
    )
}
