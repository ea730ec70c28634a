//! One call of each kind, and what the tests of graphs do around them.

use crate::support::is_slow;
use ironwarp::{
    Bilateral, Buffer,
    DType::{self, *},
    Device, Filter, Footprint, Gaussian, RankFilter, Resize, Resizer, Result, Stencil, Taps, Tensor, View,
    ViewMut,
};

pub struct Operation {
    pub name: &'static str,
    from: (DType, &'static [usize]),
    to: (DType, &'static [usize]),
    pub run: fn(&Device, View, ViewMut) -> Result<()>,
}

const IMAGE: &[usize] = &[24, 48];
/// Large enough for the methods that take several launches, such as an FFT, or a look-up table for an expression.
const LARGE: &[usize] = &[1500, 2048];
const VOLUME: &[usize] = &[6, 8, 16];

macro_rules! operations {
    ($($name:literal: $from:expr => $to:expr, $run:expr;)*) => {
        const OPERATIONS: &[Operation] = &[$(Operation { name: $name, from: $from, to: $to, run: $run }),*];
    };
}

operations! {
    "copy": (F32, IMAGE) => (F32, IMAGE), |gpu, x, out| gpu.copy_view(x, out);
    "transpose": (U8, IMAGE) => (U8, &[48, 24]), |gpu, x, out| gpu.copy_view(x.permute([1, 0])?, out);
    "small blur": (U8, IMAGE) => (U8, IMAGE), |gpu, x, out| gpu.filter_view(x, out, &Filter::box_blur(3, 3)?);
    "blur": (U8, IMAGE) => (U8, IMAGE), |gpu, x, out| gpu.filter_view(x, out, &Filter::gaussian(2.0)?);
    "blur of floats": (F32, IMAGE) => (F32, IMAGE), |gpu, x, out| gpu.filter_view(x, out, &Filter::gaussian(3.0)?);
    "blur of doubles": (F64, IMAGE) => (F64, IMAGE), |gpu, x, out| gpu.filter_view(x, out, &Filter::gaussian(1.0)?);
    "blur of a flipped view": (U16, IMAGE) => (U16, IMAGE),
        |gpu, x, out| gpu.filter_view(x.flip(1)?, out, &Filter::gaussian(1.0)?);
    "blur of a volume": (F32, VOLUME) => (F32, VOLUME),
        |gpu, x, out| gpu.filter_view(x, out, &Gaussian::volume(0.5, 0.5, 2.0).build::<f32>()?);
    "sharpen": (U8, IMAGE) => (U8, IMAGE), |gpu, x, out| gpu.sharpen(x, out, &Filter::gaussian(1.0)?, 1.5);
    "filter along axes": (F32, VOLUME) => (F32, VOLUME),
        |gpu, x, out| gpu.filter_along(x, out, &[(0, Taps::gaussian(0.5)?), (2, Taps::gaussian(1.0)?)]);
    "correlate": (F32, VOLUME) => (F32, VOLUME),
        |gpu, x, out| gpu.correlate(x, out, &Stencil::new([2, 2, 2], &[0.1, 0.2, 0.0, 0.1, 0.3, 0.1, 0.1, 0.1])?);
    "median": (U8, IMAGE) => (U8, IMAGE),
        |gpu, x, out| gpu.rank_filter(x, out, &RankFilter::median(Footprint::full([3, 3])?));
    "median by bit planes": (U16, IMAGE) => (U16, IMAGE),
        |gpu, x, out| gpu.rank_filter(x, out, &RankFilter::median(Footprint::full([3, 1])?));
    "opening": (F32, IMAGE) => (F32, IMAGE),
        |gpu, x, out| gpu.rank_filter(x, out, &RankFilter::opening(Footprint::full([9, 5])?));
    "bilateral": (U8, IMAGE) => (U8, IMAGE), |gpu, x, out| gpu.bilateral(x, out, &Bilateral::new(1, 1.0, 50.0)?);
    "resize": (U8, IMAGE) => (U8, &[10, 20]),
        |gpu, x, out| gpu.resize(x, out, &Resizer::new([10, 20], Resize::Bicubic)?);
    "resize of floats": (F32, IMAGE) => (F32, &[30, 20]),
        |gpu, x, out| gpu.resize(x, out, &Resizer::new([30, 20], Resize::Lanczos)?);
    "expression": (F32, IMAGE) => (F32, IMAGE),
        |gpu, x, out| ((gpu.expr(x) * 0.5).sqrt() - gpu.expr(x.select(0, 0)?)).eval_into(out);
    "sum": (F32, IMAGE) => (F64, &[]), |gpu, x, out| gpu.expr(x).sum_into(.., out);
    "sum of bytes": (U8, IMAGE) => (I64, &[]), |gpu, x, out| gpu.expr(x).sum_into(.., out);
    "variance of columns": (F32, IMAGE) => (F32, &[48]), |gpu, x, out| gpu.expr(x).var_into(0, out);
    "argmax of an expression": (F32, IMAGE) => (I64, &[24]), |gpu, x, out| (gpu.expr(x) * -2.0).argmax_into(1, out);
    "running sum of rows": (F32, &[2, 20_000]) => (F32, &[2, 20_000]), |gpu, x, out| gpu.cumsum(x, 1, out);
    "running sum of columns": (I32, IMAGE) => (I64, IMAGE), |gpu, x, out| gpu.cumsum(x, 0, out);
    "histogram": (U8, IMAGE) => (I64, &[256]), |gpu, x, out| gpu.tensor(x)?.histogram_into(out);
    "arithmetic": (I32, IMAGE) => (F32, IMAGE), |gpu, x, out| {
        let x = gpu.tensor(x)?.convert(F32)?;
        x.add(&x)?.add_into(&x, out)
    };
    "wide blur": (U8, LARGE) => (U8, LARGE), |gpu, x, out| gpu.filter_view(x, out, &Filter::gaussian(40.0)?);
    "large blur": (U8, LARGE) => (U8, LARGE), |gpu, x, out| gpu.filter_view(x, out, &Filter::gaussian(2.0)?);
    "large kernel": (F32, LARGE) => (F32, LARGE), |gpu, x, out| {
        let weights: Vec<f64> = (0..61 * 61).map(|i| f64::from(i * i % 17) / 1e4).collect();
        gpu.correlate(x, out, &Stencil::new([61, 61], &weights)?)
    };
    "expression of bytes": (U8, LARGE) => (F32, LARGE), |gpu, x, out| (gpu.expr(x) * 0.5).sqrt().exp().eval_into(out);
    "sum of long columns": (F32, LARGE) => (F32, &[2048]), |gpu, x, out| gpu.expr(x).sum_into(0, out);
}

/// The operations that `gpu` can do in a test's time.
pub fn operations(gpu: &Device) -> impl Iterator<Item = &'static Operation> + use<> {
    let is_slow = is_slow(gpu);
    OPERATIONS.iter().filter(move |operation| !is_slow || operation.from.1 != LARGE)
}

impl Operation {
    pub fn input(&self, gpu: &Device, seed: usize) -> Tensor {
        ramp(gpu, self.from.1, self.from.0, seed)
    }

    pub fn output(&self, gpu: &Device) -> Tensor {
        Tensor::zeros(gpu, self.to.1, self.to.0).unwrap()
    }

    /// The [`bits`] of the result without a graph.
    pub fn eager(&self, gpu: &Device, seed: usize) -> Vec<u64> {
        let mut out = self.output(gpu);
        (self.run)(gpu, self.input(gpu, seed).view(), out.view_mut().unwrap()).unwrap();
        bits(&out)
    }
}

/// Whole numbers below 251, which differ with `seed`.
pub fn ramp(gpu: &Device, shape: &[usize], dtype: DType, seed: usize) -> Tensor {
    let values: Vec<u8> =
        (0..shape.iter().product()).map(|i: usize| ((i * (37 + seed) + seed) % 251) as u8).collect();
    gpu.tensor((&values, shape)).unwrap().convert(dtype).unwrap()
}

/// Every type here converts to `f64` exactly.
pub fn bits(tensor: &Tensor) -> Vec<u64> {
    tensor.convert(F64).unwrap().to_vec::<f64>().unwrap().into_iter().map(f64::to_bits).collect()
}

/// Evicts every plan, and then takes and overwrites the pool's idle memory of many sizes. A graph that has lost hold of
/// any memory then reads garbage, or spoils these buffers.
pub fn churn(gpu: &Device) -> Vec<Buffer<u8>> {
    let pixel = Tensor::zeros(gpu, [1, 1], F32).unwrap();
    for step in 0..40 {
        pixel.blur(0.3 + f64::from(step) / 1000.0).unwrap();
    }
    let sizes = (1..=8)
        .map(|grains| 256 * grains)
        .chain((0..12).map(|power| 3000 * 7_usize.pow(power) / 5_usize.pow(power)));
    let litter =
        sizes.flat_map(|size| [size; 3]).map(|size| gpu.upload(&vec![0xa5_u8; size]).unwrap()).collect();
    gpu.trim();
    litter
}
