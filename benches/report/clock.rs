//! Timings by the wall clock.

use crate::measure::median;
use anyhow::Result;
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
