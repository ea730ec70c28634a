//! A result whose length depends on the data, and stays on the device until the caller asks for it.

use super::operation::{WholeArrayOperation, produce_whole};
use crate::{
    error::{Result, ensure},
    exec::repack::copy,
    runtime::Device,
    tensor::{IntoViewMut, Tensor, View},
};

/// Both tensors can be inputs of a further operation, whose kernels read the count, so a chain needs no wait.
pub struct Counted {
    /// Its first axis is the capacity. The elements past the count are uninitialised, and must not reach a user.
    pub values: Tensor,
    /// One `i64`.
    pub count: Tensor,
}

impl Counted {
    /// Runs an `operation` whose two outputs are the values and their count.
    pub fn produce(
        device: &Device,
        operation: &mut impl WholeArrayOperation,
        inputs: &[View],
    ) -> Result<Self> {
        produce_whole(device, operation, inputs).map(|[values, count]| Self { values, count })
    }

    /// Waits for the count, and returns that many values. They share the memory of the whole capacity.
    pub fn into_tensor(self) -> Result<Tensor> {
        let mut count = [0_i64];
        copy(self.count.device(), self.count.view(), (&mut count, self.count.shape()).into_view_mut()?)?;
        let (len, capacity) = (count[0] as usize, self.values.shape()[0]);
        ensure!(len <= capacity, TooLarge, "there are {len} results, but the capacity is {capacity}");
        self.values.slice(0, ..len)
    }
}
