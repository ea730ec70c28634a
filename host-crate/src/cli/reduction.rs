//! Reduces along axes, for `reduce` and `calc`.

use super::{
    chooser::{Backlog, Chooser},
    cost::Cost,
    results::blank,
};
use crate::formats::array::Array;
use anyhow::Result;
use ironwarp::{Axes, DType, Device, Expr, Statistic};

/// A reduction of what some function of a device gives.
pub struct Reduction {
    pub statistic: Statistic,
    pub axes: Axes,
    /// Of the result.
    pub dtype: DType,
}

impl Reduction {
    /// The result, and the numbers of the axes that it lacks.
    pub fn run<'a>(
        &self,
        devices: &Chooser,
        source: impl Fn(&Device) -> ironwarp::Result<Expr<'a>>,
    ) -> Result<(Array, Vec<usize>)> {
        let shape = source(&Device::cpu())?.shape()?.to_vec();
        let reduced = self.axes.among(&shape)?;
        let kept = (0..shape.len()).filter(|axis| !reduced.contains(axis)).map(|axis| shape[axis]);
        let mut result = blank(kept.collect(), self.dtype)?;
        devices.run(Cost::ONE_PASS, Backlog::SINGLE, |device| {
            source(device)?.reduce_into(self.statistic, self.axes, result.view_mut()?)
        })?;
        Ok((result, reduced))
    }
}
