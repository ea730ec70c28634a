//! What every section needs: a real GPU, data, and medians.

use anyhow::{Result, ensure};
use ironwarp::Device;
use std::time::Instant;

/// The median of `runs` timings in microseconds, after one run to warm up.
pub fn wall_time(runs: usize, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    run()?;
    let time = |_| {
        let start = Instant::now();
        run().map(|()| start.elapsed().as_secs_f64() * 1e6)
    };
    Ok(median((0..runs).map(time).collect::<Result<_>>()?))
}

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
