//! Expressions, reductions along axes, running sums and medians on a GPU, beside torch, torch.compile and CuPy.

use crate::{
    cupti::kernel_time,
    peers::Peers,
    table::{Table, micros, verdict},
};
use anyhow::Result;
use ironwarp::{DType, Device, Expr, Tensor};
use std::time::Instant;

/// Inputs together have at least this many bytes, so that none is still in the cache when its turn comes.
pub const ROTATED_BYTES: usize = 256 << 20;
pub const PHOTO: [usize; 3] = [2160, 3840, 3];

/// Random elements: floats from 0 to 1, and integers from 0 to 255.
pub fn random(device: &Device, shape: &[usize], dtype: DType) -> Result<Tensor> {
    const SIDE: usize = 1 << 12;
    let mut rng = fastrand::Rng::new();
    let len: usize = shape.iter().product();
    let [columns, rows] =
        [SIDE, len.div_ceil(SIDE)].map(|len| (0..len).map(|_| rng.f64() * 1e3).collect::<Vec<f64>>());
    let columns = device.tensor(&columns)?;
    let products = &columns * device.tensor((&rows, [rows.len(), 1]))?;
    let fractions = &products - products.clone().floor();
    let all = (fractions * if dtype.is_float() { 1.0 } else { 255.0 }).eval_as(dtype)?;
    Ok(all.reshape([all.len()])?.slice(0, ..len)?.reshape(shape)?)
}

/// Random inputs to take turns with.
pub struct Inputs(Vec<Tensor>);

impl Inputs {
    pub fn new(gpu: &Device, shape: &[usize], dtype: DType) -> Result<Self> {
        let count = ROTATED_BYTES.div_ceil(shape.iter().product::<usize>() * dtype.size()).max(2);
        (0..count).map(|_| random(gpu, shape, dtype)).collect::<Result<_>>().map(Self)
    }

    /// The GPU time of `call`, which gets two different inputs.
    pub fn time<T>(&self, call: impl Fn(&Tensor, &Tensor) -> ironwarp::Result<T>) -> Result<f64> {
        let input = |turn: usize| &self.0[turn % self.0.len()];
        // Results take turns too: the pool would otherwise hand out the same one each time.
        let mut results: Vec<Option<T>> = self.0.iter().map(|_| None).collect();
        kernel_time(
            || Ok(input(0).device().synchronize()?),
            |turn| {
                Ok(call(input(turn), input(turn + 1))
                    .map(|result| results[turn % self.0.len()] = Some(result))?)
            },
        )
    }
}

pub fn magnitude<'a>(a: &'a Tensor, b: &'a Tensor) -> Expr<'a> {
    (a * a + b * b).sqrt() * 0.5 + 1.0
}

pub fn normalised(photo: &Tensor, mean: &Tensor, std: &Tensor) -> ironwarp::Result<Tensor> {
    ((photo / 255.0 - mean) / std).permute([2, 0, 1]).eval_as(DType::F16)
}

/// The means and deviations of the channels.
pub fn channel_statistics(device: &Device) -> Result<[Tensor; 2]> {
    Ok([device.tensor(&[0.485_f32, 0.456, 0.406])?, device.tensor(&[0.229_f32, 0.224, 0.225])?])
}

pub type Reduction = fn(&Tensor, usize) -> ironwarp::Result<Tensor>;
pub const REDUCTIONS: [(&str, Reduction); 3] =
    [("sum", |x, axis| x.sum(axis)), ("var", |x, axis| x.var(axis)), ("argmax", |x, axis| x.argmax(axis))];

/// Each case's name, which `peers.py` has too, its time and its goal.
fn measure(gpu: &Device) -> Result<Vec<(String, f64, f64)>> {
    let mut cases: Vec<(String, f64, f64)> = Vec::new();
    for ([rows, columns], goals) in [([8192, 8192], [95.0, 90.0]), ([1 << 20, 64], [100.0; 2])] {
        let inputs = Inputs::new(gpu, &[rows, columns], DType::F32)?;
        for (axis, goal) in goals.into_iter().enumerate() {
            for (name, reduce) in REDUCTIONS {
                cases.push((
                    format!("{name} of {rows}x{columns} along {axis}"),
                    inputs.time(|x, _| reduce(x, axis))?,
                    goal,
                ));
            }
        }
    }
    let (flat, photos) = (Inputs::new(gpu, &[1 << 26], DType::F32)?, Inputs::new(gpu, &PHOTO, DType::U8)?);
    let [mean, std] = channel_statistics(gpu)?;
    let others = [
        ("sum of 4K RGB8 by channel", photos.time(|x, _| x.sum([0, 1]))?, 14.0),
        ("cumsum of 2^26", flat.time(|x, _| x.cumsum(0))?, 205.0),
        ("median of 2^26", flat.time(|x, _| x.quantile(0.5))?, 400.0),
        ("`sqrt(a*a + b*b) * 0.5 + 1` of 2^26", flat.time(|a, b| magnitude(a, b).eval::<f32>())?, 265.0),
        ("`mean((a - b)^2)` of 2^26", flat.time(|a, b| (a - b).pow(2.0).mean(..))?, 175.0),
        ("4K RGB8 to normalised planar f16", photos.time(|x, _| normalised(x, &mean, &std))?, 30.0),
    ];
    cases.extend(others.map(|(name, time, goal)| (name.to_owned(), time, goal)));

    let (a, b) = (&flat.0[0], &flat.0[1]);
    let start = Instant::now();
    ((a - 0.25).exp() / (b + 2.0)).eval::<f32>().and_then(|_| gpu.synchronize())?;
    cases.push((
        "first call of a new expression, wall".to_owned(),
        start.elapsed().as_secs_f64() * 1e6,
        50_000.0,
    ));
    Ok(cases)
}

pub fn table(gpu: &Device) -> Result<Table> {
    let cases = measure(gpu)?;
    gpu.trim();
    let peers = Peers::measure(&["tensors"])?;
    let header = "Case | ironwarp | Goal | torch | torch.compile | CuPy";
    let mut table = Table::on_gpu(gpu, "Microseconds, for `f32` unless a row says otherwise", header);
    for (name, time, goal) in cases {
        let [eager, compiled, cupy] = ["torch", "compiled", "cupy"]
            .map(|peer| peers.time(&format!("{peer} {name}")).map_or(String::new(), micros));
        table.row(&[&name, &verdict(micros(time), time <= goal), &goal, &eager, &compiled, &cupy]);
    }
    Ok(table)
}
