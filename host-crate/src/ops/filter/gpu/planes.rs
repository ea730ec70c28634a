//! Which filters of volumes take one launch, and that launch. A part's rows are slices.

use super::{
    cost,
    method::{Method, Offer, Setting},
    part::Part,
    waves::steps_of_a_worker,
};
use crate::{
    error::Result,
    exec::BandSize,
    ops::filter::{
        fit::Fitted,
        spec::{
            args::{PLANES_TAPS, PlanesArgs, Results},
            kernels::{PLANES, PlanesPass, SPARSE_PLANES},
            tuning::{LEVEL_SCALES, PLANES_RESIDENT, PLANES_THREADS, PLANES_TILE},
            zeros,
        },
        volume::Volume,
        weights::Weights,
    },
    runtime::{Dims, GRID_LIMIT, Launcher},
    spec::number::DType,
};

struct Planes {
    volume: Volume,
    taps: [[f32; PLANES_TAPS]; 3],
    results: Results,
    /// The blocks that run at once.
    slots: usize,
}

pub fn offer(volume: &Volume, setting: &Setting) -> Option<Offer> {
    let Volume { slices, stack } = volume;
    let (Weights::Separable { x, y }, Weights::Separable { x: single, y: z }) =
        (&slices.window.weights, &stack.window.weights)
    else {
        return None;
    };
    let (shape, result) = (slices.shape, stack.target.dtype);
    let sums_in_f32 = |pass: &Fitted| pass.sum_type(usize::MAX) == DType::F32;
    let suits = setting.facts.sm >= 80
        && shape.channels == 1
        && [x, y, z]
            .iter()
            .all(|taps| taps.len() <= PLANES_TAPS && (taps.len() % 2 == 1 || !shape.sample.is_float()))
        && slices.fill().is_none()
        && result != DType::F64
        && sums_in_f32(slices)
        && sums_in_f32(stack);
    if !suits {
        return None;
    }

    let [first, second] = if shape.sample.is_unsigned() { LEVEL_SCALES.map(f64::from) } else { [1.0; 2] };
    // Only the sums of floats are multiplied by their headroom, so integers get none.
    let headroom = slices.headroom * stack.headroom;
    let third = single[0] * if shape.sample.is_float() { 1.0 } else { headroom };
    let backwards: Vec<f64> = z.iter().rev().copied().collect();
    let taps = [(x, second), (y, first), (&backwards, third)].map(|(taps, scale)| {
        std::array::from_fn(|i| taps.get(i).map_or(0.0, |tap| zeros::rounded(tap * scale)))
    });
    let results = Results::new(result, headroom, setting.unit(shape.width * result.size()));
    let work = if [x, y, z].iter().all(|taps| taps.len() <= 5) { 17.5 } else { 20.0 }
        * cost::waste(shape.width, PLANES_TILE[0])
        * cost::waste(shape.height, PLANES_TILE[1]);
    let method = Planes {
        volume: volume.clone(),
        taps,
        results,
        slots: setting.facts.multiprocessors * PLANES_RESIDENT,
    };
    let is_finite = taps.as_flattened().iter().all(|tap| tap.is_finite());
    is_finite.then(|| Offer::new(method, Vec::new(), work.max(cost::memory(shape.sample, result))))
}

impl Method for Planes {
    fn largest_launch(&self, _rows: usize) -> BandSize {
        BandSize { images: GRID_LIMIT, ..BandSize::ANY }
    }

    unsafe fn launch(&self, gpu: Launcher, _: u64, part: &Part) -> Result<()> {
        let Volume { slices, stack } = &self.volume;
        let shape = slices.shape;
        let across = shape.width.div_ceil(PLANES_TILE[0]);
        let tiles = across * shape.height.div_ceil(PLANES_TILE[1]);
        let span =
            steps_of_a_worker(part.rows, tiles * part.images.len(), self.slots, stack.window.y.taps + 2);
        let args = PlanesArgs {
            src: part.src.strides(),
            dst: part.dst.strides(),
            axes: [slices.x_axis(), slices.y_axis(shape.height), stack.y_axis(part.height)],
            taps: self.taps,
            front: part.top as i32,
            slices: part.rows as i32,
            span: span as i32,
            across: across as u32,
            results: self.results,
        };
        let dims = Dims::new([tiles, part.rows.div_ceil(span), part.images.len()], PLANES_THREADS);
        let call = PlanesPass { src: part.src.address, dst: part.dst.address, args };
        let has_zeros = shape.sample.is_float() && (slices.has_zeros || stack.has_zeros);
        let family = if has_zeros { &SPARSE_PLANES } else { &PLANES };
        // SAFETY: as the caller says.
        unsafe { gpu.launch(family.get(shape.sample), dims, &call) }
    }
}
