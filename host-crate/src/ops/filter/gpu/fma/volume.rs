//! `volume_fma`: separable filters of grey volumes with few taps, in one launch. A part's rows are slices.

use crate::{
    error::Result,
    exec::BandSize,
    ops::filter::{
        fit::FittedFilter,
        gpu::{
            candidate::Candidate,
            cost::LaunchCost,
            job::LaunchContext,
            method::{BuiltMethod, FilterMethod},
            part::FilterPart,
            waves::steps_per_worker,
        },
        spec::{
            args::{ResultFormat, VOLUME_TAPS, VolumeArgs},
            kernels::{VOLUME_FMA, VOLUME_FMA_SPARSE, VolumeCall},
            tuning::{LEVEL_SCALES, VOLUME_RESIDENT, VOLUME_THREADS, VOLUME_TILE},
            zeros,
        },
        volume::VolumeFilter,
        weights::FilterWeights,
    },
    runtime::{BuiltinKernel, Dims, GRID_LIMIT, Launcher},
    spec::number::DType,
};

struct VolumeFma {
    kernel: &'static BuiltinKernel<VolumeCall>,
    volume: VolumeFilter,
    taps: [[f32; VOLUME_TAPS]; 3],
    results: ResultFormat,
    /// The thread blocks that the GPU holds at once.
    slots: usize,
}

pub fn candidate(volume: &VolumeFilter, context: &LaunchContext) -> Option<Candidate> {
    let VolumeFilter { slices, stack } = volume;
    let (FilterWeights::Separable { x, y }, FilterWeights::Separable { x: single, y: z }) =
        (&slices.window.weights, &stack.window.weights)
    else {
        return None;
    };
    let (shape, result) = (slices.shape, stack.target.dtype);
    let sums_in_f32 = |pass: &FittedFilter| pass.sum_type(usize::MAX) == DType::F32;
    let suits = context.facts.sm >= 80
        && shape.channels == 1
        && [x, y, z]
            .iter()
            .all(|taps| taps.len() <= VOLUME_TAPS && (taps.len() % 2 == 1 || !shape.sample.is_float()))
        && slices.fill().is_none()
        && result != DType::F64
        && sums_in_f32(slices)
        && sums_in_f32(stack);
    if !suits {
        return None;
    }

    let [first, second] = if shape.sample.is_unsigned() { LEVEL_SCALES.map(f64::from) } else { [1.0; 2] };
    // The kernel multiplies only sums of floats by the headroom. For integers it goes back into the taps along z.
    let headroom = slices.headroom * stack.headroom;
    let third = single[0] * if shape.sample.is_float() { 1.0 } else { headroom };
    let backwards: Vec<f64> = z.iter().rev().copied().collect();
    let taps = [(x, second), (y, first), (&backwards, third)].map(|(taps, scale)| {
        std::array::from_fn(|i| taps.get(i).map_or(0.0, |tap| zeros::rounded(tap * scale)))
    });
    let results = ResultFormat::new(result, headroom, context.store_width(shape.width * result.size()));
    let has_zeros = shape.sample.is_float() && (slices.has_zeros || stack.has_zeros);
    let kernel = if has_zeros { &VOLUME_FMA_SPARSE } else { &VOLUME_FMA }.find(shape.sample)?;
    let depth = stack.shape.height;
    let of_slices = LaunchContext { images: context.images * depth, ..*context };
    let cost = LaunchCost::new(kernel.name, &of_slices, shape, result, x.len() + y.len() + z.len())
        .tiled(shape.width, VOLUME_TILE[0])
        .tiled(shape.height, VOLUME_TILE[1])
        .padded(depth, depth + z.len() - 1)
        .unaligned(false, (results.store_width as usize) < 4 * result.size());
    let method = VolumeFma {
        kernel,
        volume: volume.clone(),
        taps,
        results,
        slots: context.facts.multiprocessors * VOLUME_RESIDENT,
    };
    let is_finite = taps.as_flattened().iter().all(|tap| tap.is_finite());
    is_finite.then(|| Candidate::new([cost], move || Some(BuiltMethod::new(method, Vec::new()))))
}

impl FilterMethod for VolumeFma {
    fn largest_launch(&self, _rows: usize) -> BandSize {
        BandSize { images: GRID_LIMIT, ..BandSize::ANY }
    }

    unsafe fn launch(&self, gpu: Launcher, _: u64, part: &FilterPart) -> Result<()> {
        let VolumeFilter { slices, stack } = &self.volume;
        let shape = slices.shape;
        let across = shape.width.div_ceil(VOLUME_TILE[0]);
        let tiles = across * shape.height.div_ceil(VOLUME_TILE[1]);
        let span =
            steps_per_worker(part.rows, tiles * part.images.len(), self.slots, stack.window.y.taps + 2);
        let args = VolumeArgs {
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
        let dims = Dims::new([tiles, part.rows.div_ceil(span), part.images.len()], VOLUME_THREADS);
        let call = VolumeCall { src: part.src.address, dst: part.dst.address, args };
        // SAFETY: as the caller says.
        unsafe { gpu.launch(self.kernel, dims, &call) }
    }
}
