//! What every section needs: a real GPU, data, and medians.

use anyhow::{Result, ensure};
use ironwarp::Device;

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Random levels from 0 to 255, as any type.
pub fn noise<T: ironwarp::Element>(len: usize) -> Result<Vec<T>> {
    let (mut levels, mut out) = (vec![0_u8; len], vec![T::zeroed(); len]);
    fastrand::Rng::with_seed(1).fill(&mut levels);
    Device::cpu().convert(&levels, &mut out)?;
    Ok(out)
}

pub fn gpu() -> Result<Device> {
    let gpu = Device::gpu(0)?;
    ensure!(
        !gpu.gpu_info().is_some_and(|info| info.name().contains("Simulated")),
        "the simulator is no source of timings"
    );
    Ok(gpu)
}
