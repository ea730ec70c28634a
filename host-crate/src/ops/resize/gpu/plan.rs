//! Chooses the kernel, builds its table of weights, and launches it.
//!
//! The table is made for one *segment* of the output's rows at a time, so that it does not grow with a tall image.

use super::{
    table::{PassDirection, TableEntry, WeightTable},
    tiles::{self, ResizeTile},
};
use crate::{
    error::Result,
    exec::{self, Band, BandSize, GpuPlan, PitchedArray, Prepared},
    ops::resize::{
        fit::FittedResize,
        mapping::Mapping,
        spec::{
            args::{AxisTable, Channels, GROUP, ResizeArgs, ResizeImage, THREADS},
            kernels::{FMA, MMA, ResizeCall},
        },
    },
    runtime::{BuiltinKernel, Cpu, Dims, Facts, GRID_LIMIT, Launcher},
    spec::number::DType,
};
use std::{ops::Range, slice, sync::Arc};

/// The most output rows in a segment, and about the most source rows that a segment reads.
const SEGMENT_ROWS: usize = 1 << 13;
const SEGMENT_SOURCE_ROWS: f64 = 65536.0;

fn segment_rows(fitted: &FittedResize) -> usize {
    ((SEGMENT_SOURCE_ROWS / fitted.y.scale) as usize).clamp(1, SEGMENT_ROWS).next_multiple_of(GROUP)
}

pub fn is_one_segment(fitted: &FittedResize) -> bool {
    fitted.y.outputs <= segment_rows(fitted)
}

/// [`ResizeArgs::is_aligned`], for a destination with this address and these strides.
fn is_aligned(fitted: &FittedResize, place: &[usize; 3]) -> u32 {
    place
        .iter()
        .chain(&[fitted.x.outputs * fitted.source.channels])
        .all(|bytes| bytes.is_multiple_of(8))
        .into()
}

/// The plan of one launch, for sources that share a kernel.
struct ResizeLaunch {
    kernel: &'static BuiltinKernel<ResizeCall>,
    /// One for each source. The address and the rows in memory are filled in at launch.
    items: Vec<ResizeImage>,
    /// [`ResizeTile::shared_bytes`] for each source.
    shared_bytes: Vec<[usize; 2]>,
}

impl ResizeLaunch {
    /// Plans the output `rows`. Uses the MMA kernel if the type, the weights and the shared memory allow, and otherwise
    /// the FMA kernel.
    fn new<'a>(
        sources: &[FittedResize],
        rows: &Range<usize>,
        facts: &Facts,
        cpu: &'a Cpu,
    ) -> Result<(Self, WeightTable<'a>)> {
        let image = sources[0].source;
        let mma = MMA.find(image.channels).filter(|_| image.sample == DType::U8 && facts.has_tensor_cores());
        let Some(kernel) = mma else { return Self::fma(sources, rows, cpu) };
        let add =
            |table: &mut WeightTable, axis: &Mapping, outputs: Range<usize>, direction: PassDirection| {
                table.add_limbs(&axis.taps(outputs, cpu)?, direction)
            };
        let tile = |fitted: &FittedResize, x: &TableEntry, y: &TableEntry| {
            (tiles::mma(fitted, x, y), fitted.is_down_first)
        };
        let on_tensor_cores = Self::build(kernel, sources, rows, cpu, add, tile)?.filter(|(planned, _)| {
            planned.shared_bytes.iter().all(|bytes| bytes[1] <= facts.shared_per_block)
        });
        on_tensor_cores.map_or_else(|| Self::fma(sources, rows, cpu), Ok)
    }

    fn fma<'a>(
        sources: &[FittedResize],
        rows: &Range<usize>,
        cpu: &'a Cpu,
    ) -> Result<(Self, WeightTable<'a>)> {
        let sum = sources
            .iter()
            .map(FittedResize::sum_type)
            .max_by_key(|sum| sum.size())
            .expect("there is a source");
        let add = |table: &mut WeightTable, axis: &Mapping, outputs: Range<usize>, _: PassDirection| match sum
        {
            DType::I32 => table.add::<i32>(&axis.taps(outputs, cpu)?).map(Some),
            DType::F32 => table.add::<f32>(&axis.taps(outputs, cpu)?).map(Some),
            _ => table.add::<f64>(&axis.taps(outputs, cpu)?).map(Some),
        };
        let tile = |fitted: &FittedResize, _: &TableEntry, _: &TableEntry| {
            // Only a vertical first pass has coalesced loads. Only `u8`, which must round as Pillow does, needs the
            // other order.
            let is_down_first = fitted.is_down_first || sum != DType::I32;
            (tiles::fma(fitted, is_down_first, sum.size()), is_down_first)
        };
        let kernel = FMA.get((sources[0].source.sample, sum));
        Ok(Self::build(kernel, sources, rows, cpu, add, tile)?.expect("it takes any weights"))
    }

    /// Returns `None` if `add` finds weights that the kernel cannot take. `tile` also says whether the first pass is
    /// vertical.
    fn build<'a>(
        kernel: &'static BuiltinKernel<ResizeCall>,
        sources: &[FittedResize],
        rows: &Range<usize>,
        cpu: &'a Cpu,
        add: impl Fn(&mut WeightTable, &Mapping, Range<usize>, PassDirection) -> Result<Option<TableEntry>>,
        tile: impl Fn(&FittedResize, &TableEntry, &TableEntry) -> (ResizeTile, bool),
    ) -> Result<Option<(Self, WeightTable<'a>)>> {
        let mut table = WeightTable { bytes: Vec::new(), cpu };
        let mut planned = Self { kernel, shared_bytes: Vec::new(), items: Vec::new() };
        for (index, fitted) in sources.iter().enumerate() {
            if let Some(twin) = sources[..index].iter().position(|earlier| earlier == fitted) {
                planned.items.push(planned.items[twin]);
                planned.shared_bytes.push(planned.shared_bytes[twin]);
                continue;
            }
            let Some(x) = add(&mut table, &fitted.x, 0..fitted.x.outputs, PassDirection::Across)? else {
                return Ok(None);
            };
            let Some(y) = add(&mut table, &fitted.y, rows.clone(), PassDirection::Down)? else {
                return Ok(None);
            };
            let (ResizeTile { outputs: [width, height], buffers, shared_bytes }, is_down_first) =
                tile(fitted, &x, &y);
            planned.shared_bytes.push(shared_bytes);
            planned.items.push(ResizeImage {
                width: fitted.source.width as i32,
                is_down_first: is_down_first.into(),
                is_weighted: fitted.is_weighted.into(),
                x: AxisTable { tile: width as i32, ..x.weights },
                y: AxisTable { tile: height as i32, ..y.weights },
                buffers,
                ..ResizeImage::default()
            });
        }
        Ok(Some((planned, table)))
    }

    /// # Safety
    ///
    /// The call's table is this plan's, and its `images` images are device memory that `gpu`'s stream may use.
    unsafe fn launch(&self, gpu: Launcher, call: &ResizeCall, images: usize) -> Result<()> {
        let most =
            |tiles: &dyn Fn(&ResizeImage) -> i32| self.items.iter().map(tiles).max().unwrap_or(0) as usize;
        let across = most(&|item| (item.x.outputs - 1) / item.x.tile + 1);
        let down = most(&|item| (call.args.bottom - 1) / item.y.tile + 1 - call.args.first_tile);
        let needs =
            |(item, bytes): (&ResizeImage, &[usize; 2])| bytes[usize::from(!call.args.writes_directly(item))];
        let shared = self.items.iter().zip(&self.shared_bytes).map(needs).max().unwrap_or(0);
        // SAFETY: as the caller says.
        unsafe {
            gpu.launch(self.kernel, Dims::new([across, down, images], THREADS).with_shared(shared), call)
        }
    }
}

/// The plan for images that all have one size.
pub struct ResizeGpuPlan {
    fitted: FittedResize,
    cpu: Cpu,
}

impl ResizeGpuPlan {
    /// Uploads the first segment's weights now, before bands of host data take the free memory.
    pub fn new(gpu: Launcher, fitted: FittedResize, cpu: &Cpu) -> Result<Self> {
        let plan = Self { fitted, cpu: cpu.clone() };
        plan.prepare(gpu, 0).map(|_| plan)
    }

    /// The cached plan of the segment that starts at row `first`.
    fn prepare(
        &self,
        gpu: Launcher,
        first: usize,
    ) -> Result<Arc<Prepared<(FittedResize, usize), ResizeLaunch>>> {
        let fitted = &self.fitted;
        let segment = first..fitted.y.outputs.min(first + segment_rows(fitted));
        exec::prepare(gpu, (*fitted, first), || {
            let (planned, table) =
                ResizeLaunch::new(slice::from_ref(fitted), &segment, gpu.facts(), &self.cpu)?;
            Ok((planned, table.bytes))
        })
    }
}

impl GpuPlan<1> for ResizeGpuPlan {
    fn source_rows(&self, _input: usize, rows: Range<usize>) -> Range<i64> {
        let reach = self.fitted.y.reach(rows);
        reach.start as i64..reach.end as i64
    }

    fn largest_launch(&self, rows: usize) -> BandSize {
        BandSize { images: GRID_LIMIT, rows }
    }

    unsafe fn launch(&self, gpu: Launcher, band: &Band<1>) -> Result<()> {
        let (fitted, input) = (&self.fitted, &band.inputs[0]);
        let step = segment_rows(fitted);
        (band.rows.start / step * step..band.rows.end).step_by(step).try_for_each(|first| {
            let segment = first..fitted.y.outputs.min(first + step);
            let prepared = self.prepare(gpu, first)?;
            let rows = band.rows.start.max(first)..band.rows.end.min(segment.end);
            let item = ResizeImage {
                src: (input.image(band.images.start) as u64)
                    .wrapping_sub(input.first_row as u64 * input.row_stride as u64),
                src_row: input.row_stride as i64,
                first_row: input.first_row as i32,
                end_row: input.first_row as i32 + input.height as i32,
                ..prepared.plan.items[0]
            };
            let args = ResizeArgs {
                item,
                src_image: input.image_stride as i64,
                items: 0,
                dst_row: band.outputs[0].row_stride as i64,
                dst_image: band.outputs[0].image_stride as i64,
                top: (rows.start - first) as i32,
                bottom: (rows.end - first) as i32,
                channels: Channels::new(fitted.source.channels),
                is_aligned: is_aligned(
                    fitted,
                    &[band.output_start() as usize, band.outputs[0].row_stride, band.outputs[0].image_stride],
                ),
                first_tile: (rows.start - first) as i32 / item.y.tile,
            };
            let call = ResizeCall {
                table: prepared.constants(gpu)?,
                dst: band.outputs[0].row(band.images.start, rows.start) as u64,
                args,
            };
            // SAFETY: as the caller says.
            unsafe { prepared.plan.launch(gpu, &call, band.images.len()) }
        })
    }
}

/// Resizes each of `sources` into an image of `output`.
///
/// # Safety
///
/// All are device memory that `gpu` has claimed, and the output is borrowed exclusively. Each resize is fitted to its source and the
/// output, and [is one segment](is_one_segment).
pub unsafe fn launch_batch<'a>(
    gpu: Launcher,
    cpu: &Cpu,
    fitted: &[FittedResize],
    sources: impl Iterator<Item = PitchedArray<'a>> + Clone,
    output: &PitchedArray,
) -> Result<()> {
    let mut addresses: Vec<(u64, usize)> = Vec::with_capacity(fitted.len());
    addresses.extend(sources.clone().map(|source| (source.region.address(), source.row_stride)));
    let prepared = exec::prepare(gpu, (fitted.to_vec(), addresses), || {
        let (planned, mut table) = ResizeLaunch::new(fitted, &(0..output.height), gpu.facts(), cpu)?;
        let placed = |(item, source): (&ResizeImage, PitchedArray)| ResizeImage {
            src: source.region.address(),
            src_row: source.row_stride as i64,
            end_row: source.height as i32,
            ..*item
        };
        let items: Vec<ResizeImage> = planned.items.iter().zip(sources).map(placed).collect();
        // SAFETY: an item is whole numbers with no padding.
        let offset = table
            .push(unsafe { slice::from_raw_parts(items.as_ptr().cast::<u8>(), size_of_val(&*items)) })?;
        Ok(((planned, 16 * u64::from(offset)), table.bytes))
    })?;

    let (planned, items) = &prepared.plan;
    (0..fitted.len()).step_by(GRID_LIMIT).try_for_each(|first| {
        let args = ResizeArgs {
            item: ResizeImage::default(),
            src_image: 0,
            items: items + (first * size_of::<ResizeImage>()) as u64,
            dst_row: output.row_stride as i64,
            dst_image: output.image_stride as i64,
            top: 0,
            bottom: output.height as i32,
            channels: Channels::new(fitted[0].source.channels),
            first_tile: 0,
            is_aligned: is_aligned(
                &fitted[0],
                &[output.region.pointer as usize, output.row_stride, output.image_stride],
            ),
        };
        let dst = output.region.address() + (first * output.image_stride) as u64;
        let call = ResizeCall { table: prepared.constants(gpu)?, dst, args };
        // SAFETY: as the caller says.
        unsafe { planned.launch(gpu, &call, GRID_LIMIT.min(fitted.len() - first)) }
    })
}
