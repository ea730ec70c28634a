//! Element-wise operations on a GPU.

use super::spec::{
    kernels::{CONVERT, ConvertArgs, ConvertCall, MAP, MapArgs, MapCall, THREADS, VECTORS},
    op::Op,
};
use crate::{
    error::Result,
    exec::{Band, GpuPlan},
    runtime::{Dims, Launcher},
    spec::number::DType,
};

/// The grid for `bytes` bytes of the widest operand.
fn covering(bytes: usize) -> Dims {
    Dims::new([bytes.div_ceil(16 * THREADS * VECTORS), 1, 1], THREADS)
}

pub struct MapGpuPlan {
    pub dtype: DType,
    pub op: Op,
    pub factor: u64,
}

impl GpuPlan<2> for MapGpuPlan {
    unsafe fn launch(&self, gpu: Launcher, band: &Band<2>) -> Result<()> {
        let (len, [a, b]) = (band.rows.len(), band.input_starts());
        let args = MapArgs { len: len as u64, factor: self.factor, op: self.op };
        let call = MapCall { a: a as u64, b: b as u64, out: band.output_start() as u64, args };
        // SAFETY: the band's rows are `len` elements of this type.
        unsafe { gpu.launch(MAP.get(self.dtype), covering(len * self.dtype.size()), &call) }
    }
}

pub struct ConvertGpuPlan {
    pub from: DType,
    pub to: DType,
    pub saturate: bool,
}

impl GpuPlan<1> for ConvertGpuPlan {
    unsafe fn launch(&self, gpu: Launcher, band: &Band<1>) -> Result<()> {
        let (len, [x]) = (band.rows.len(), band.input_starts());
        let args = ConvertArgs { len: len as u64, to: self.to, saturate: self.saturate.into() };
        let call = ConvertCall { x: x as u64, out: band.output_start() as u64, args };
        let dims = covering(len * self.from.size().max(self.to.size()));
        // SAFETY: the band's rows are `len` elements of these types.
        unsafe { gpu.launch(CONVERT.get(self.from), dims, &call) }
    }
}
