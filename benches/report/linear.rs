//! Linear filters of wide samples, small images, large kernels and volumes, against their goals.

use crate::{
    blur::gaussian,
    cells::against_goal,
    cupti::kernel_time,
    noise,
    table::{Table, micros},
};
use anyhow::Result;
use ironwarp::{
    DType::{self, F32, U8, U16},
    Device, Filter, Tensor,
};

/// Pairs of tensors, together many times the size of the GPU's cache.
pub struct Rotation<'a> {
    gpu: &'a Device,
    pairs: Vec<(Tensor, Tensor)>,
}

impl<'a> Rotation<'a> {
    pub fn new(gpu: &'a Device, shape: &[usize], from: DType, to: DType) -> Result<Self> {
        let levels = gpu.tensor((&noise::<u8>(shape.iter().product())?[..], shape))?;
        let count = ((256 << 20) / (levels.len() * from.size())).clamp(2, 64);
        let pair = |_| {
            let mut src = Tensor::zeros(gpu, shape, from)?;
            (gpu.expr(levels.view()) * if from == U16 { 257.0 } else { 1.0 }).eval_into(src.view_mut()?)?;
            Ok((src, Tensor::zeros(gpu, shape, to)?))
        };
        Ok(Self { gpu, pairs: (0..count).map(pair).collect::<Result<_>>()? })
    }

    /// The source and the destination of call number `turn`.
    pub fn pair(&mut self, turn: usize) -> &mut (Tensor, Tensor) {
        let count = self.pairs.len();
        &mut self.pairs[turn % count]
    }

    fn time(&mut self, mut call: impl FnMut(&Tensor, &mut Tensor) -> Result<()>) -> Result<f64> {
        let gpu = self.gpu;
        let one = |turn: usize| {
            let (src, dst) = self.pair(turn);
            call(src, dst)
        };
        kernel_time(|| Ok(gpu.synchronize()?), one)
    }

    fn copy(&mut self) -> Result<f64> {
        let gpu = self.gpu;
        self.time(|src, dst| Ok(gpu.copy_view(src.view(), dst.view_mut()?)?))
    }

    fn filter(&mut self, filter: &Filter) -> Result<f64> {
        self.time(|src, dst| Ok(src.filter_into(filter, dst.view_mut()?)?))
    }
}

/// Random, with weights of both signs.
pub fn general_weights(size: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..size * size).map(|_| (rng.f64() - 0.25) * 4.0 / (size * size) as f64).collect()
}

pub fn general(size: usize) -> Result<Filter> {
    Ok(Filter::correlation(size, size, &general_weights(size))?)
}

pub fn volume(taps: usize) -> Result<Filter> {
    let radius = taps / 2;
    let sigma = radius as f64 / 4.0;
    Ok(ironwarp::Gaussian::volume(sigma, sigma, sigma).like(ironwarp::Like::SciPy).build::<f32>()?)
}

const GREY: &[usize] = &[2160, 3840];
const RGB: &[usize] = &[2160, 3840, 3];
const RGBA: &[usize] = &[2160, 3840, 4];
const CROPS: &[usize] = &[256, 224, 224, 3];
const THUMBNAILS: &[usize] = &[4096, 32, 32, 3];
const VOLUME: &[usize] = &[256, 512, 512];

/// A name, the tensor, how to make a filter of some size, and the sizes with their goals.
type Case = (&'static str, &'static [usize], DType, fn(usize) -> Result<Filter>, &'static [(usize, f64)]);

const CASES: [Case; 9] = [
    ("Blur, grey u16", GREY, U16, gaussian, &[(13, 17.0), (49, 28.0), (193, 100.0)]),
    ("Blur, grey f32", GREY, F32, gaussian, &[(13, 28.0), (49, 45.0), (193, 150.0)]),
    ("Blur, RGBA u8", RGBA, U8, gaussian, &[(51, 44.0)]),
    ("Blur, 256 RGB u8 of 224x224", CROPS, U8, gaussian, &[(3, 34.0), (13, 34.0)]),
    ("Blur, 4,096 RGB u8 of 32x32", THUMBNAILS, U8, gaussian, &[(3, 20.0), (9, 20.0)]),
    ("General, RGB u8", RGB, U8, general, &[(7, 50.0), (15, 120.0), (31, 350.0)]),
    ("General, grey f32", GREY, F32, general, &[(31, 300.0), (63, 330.0), (255, 365.0)]),
    ("Blur, 256x512x512 f32", VOLUME, F32, volume, &[(9, 250.0), (17, 400.0), (33, 480.0)]),
    ("Blur, 256x512x512 u16", VOLUME, U16, volume, &[(9, 170.0), (17, 320.0), (33, 400.0)]),
];

const HEADER: &str = "Case | Taps a side | Copy | ironwarp | Goal";

fn add(table: &mut Table, gpu: &Device, (name, shape, dtype, filter, goals): Case) -> Result<()> {
    let mut tensors = Rotation::new(gpu, shape, dtype, dtype)?;
    let copy = micros(tensors.copy()?);
    for &(taps, goal) in goals {
        table.row(&[&name, &taps, &copy, &against_goal(tensors.filter(&filter(taps)?)?, goal)]);
    }
    Ok(())
}

pub fn table(gpu: &Device) -> Result<Table> {
    let mut table = Table::on_gpu(gpu, "Microseconds, for 3840x2160 unless a row says otherwise", HEADER);
    CASES.into_iter().try_for_each(|case| add(&mut table, gpu, case))?;

    let (mut crops, mut rng) = (Rotation::new(gpu, CROPS, U8, U8)?, fastrand::Rng::with_seed(1));
    let copy = micros(crops.copy()?);
    let mut sigmas = || -> Vec<f64> { (0..CROPS[0]).map(|_| 0.1 + 3.5 * rng.f64()).collect() };
    let same = sigmas();
    let time = crops.time(|src, dst| Ok(src.blur_each_into(&same, dst.view_mut()?)?))?;
    table.row(&[&"A sigma for each of 256 RGB u8 of 224x224", &"up to 23", &copy, &against_goal(time, 50.0)]);
    let time = crops.time(|src, dst| Ok(src.blur_each_into(&sigmas(), dst.view_mut()?)?))?;
    table.row(&[&"The same, with new sigmas to upload in each call", &"up to 23", &copy, &micros(time), &""]);
    Ok(table)
}

/// For a card whose memory is so fast that instructions limit the shortest blurs.
pub fn fast_memory(gpu: &Device) -> Result<Table> {
    let mut table = Table::on_gpu(gpu, "Microseconds for 3840x2160", HEADER);
    add(&mut table, gpu, ("Blur, RGBA u8", RGBA, U8, gaussian, &[(3, 21.0), (13, 21.0)]))?;
    Ok(table)
}
