//! Chooses each stage's method, and cuts bands into tiles.

use super::{
    histograms::{self, ColumnHistogram},
    maxima::{self, Spans},
    medians::TwoRows,
    radix_select::BitPlanes,
    tile::HaloTile,
};
use crate::{
    error::Result,
    exec::{Band, CpuPlan, Split},
    ops::rank::{
        description::RankStage,
        masks::{self, WindowMask},
        spec::{
            args::{PATCH_HEIGHT, PATCH_WIDTH},
            key::Key,
        },
        stages::{FittedRank, StageOperands, X, Y},
    },
    runtime::{Cpu, room, zeroed},
    spec::number::DType,
};
use bytemuck::Pod;
use pulp::{Simd, WithSimd};
use std::convert::identity;

/// A tile's target row size and its least height. They keep the tile in the L2 cache.
const TILE_ROW_BYTES: usize = 4096;
const TILE_ROWS: usize = 32;
/// Below this many comparisons, waking the threads costs more than they save.
const PARALLEL_WORK: usize = 1 << 21;

enum CpuRankMethod {
    Extreme,
    /// With the window's width.
    Median(usize),
    Histograms,
    RadixSelect(Vec<WindowMask>),
}

struct CpuStagePlan {
    method: CpuRankMethod,
    /// `None` if the footprint is a full box. Every method needs this, since NaNs are found by a maximum filter.
    spans: Option<Spans>,
}

pub struct RankCpuPlan {
    fitted: FittedRank,
    /// One for each stage.
    stages: Vec<CpuStagePlan>,
    split: Split,
    cpu: Cpu,
}

impl RankCpuPlan {
    pub fn new(fitted: FittedRank, images: usize, cpu: &Cpu) -> Self {
        let plan = |stage: &RankStage| CpuStagePlan {
            method: match stage.small_median() {
                Some(taps) => CpuRankMethod::Median(taps),
                None if stage.is_extreme() => CpuRankMethod::Extreme,
                None if fitted.shape.sample == DType::U8
                    && stage.footprint.is_full()
                    && !fitted.is_volume() =>
                {
                    CpuRankMethod::Histograms
                }
                None => CpuRankMethod::RadixSelect(masks::words(&stage.footprint)),
            },
            spans: (!stage.footprint.is_full()).then(|| Spans::new(&stage.footprint)),
        };
        let layers = fitted.lengths()[fitted.banded()];
        let samples = images * layers * fitted.layer_bytes() / fitted.shape.sample.size();
        let is_parallel = samples.saturating_mul(fitted.filter.first.footprint.count()) >= PARALLEL_WORK;
        // A thinner band would be mostly halo. It is used only to give every thread work.
        let (granule, usual) = if fitted.is_volume() { (1, 4) } else { (PATCH_HEIGHT, 4 * TILE_ROWS) };
        let for_threads = (images * layers).div_ceil(4 * cpu.threads()).next_multiple_of(granule);
        let rows = (8 * fitted.radius(fitted.banded())).max(usual).min(if is_parallel {
            for_threads
        } else {
            layers
        });
        Self {
            stages: fitted.filter.stages().map(plan).collect(),
            fitted,
            split: Split { rows, is_parallel },
            cpu: cpu.clone(),
        }
    }

    /// # Safety
    ///
    /// `part` is idle host memory with samples of `K`'s size, and its output is this thread's.
    unsafe fn run<K: Key + Pod>(
        &self,
        stage: &RankStage,
        planned: &CpuStagePlan,
        part: &StageOperands,
    ) -> Result<()> {
        let (image, taps) = (self.fitted.shape, stage.footprint.taps);
        let [slices, rows] = self.fitted.outputs(part).map(|range| range.len());
        let height = TILE_ROWS.max(3 * taps[Y]).next_multiple_of(PATCH_HEIGHT);
        let widest = (TILE_ROW_BYTES / size_of::<K>() / image.channels).max(8 * taps[X]);
        let width = image.width.div_ceil(image.width.div_ceil(widest)).next_multiple_of(PATCH_WIDTH);
        let mut buffers = TileBuffers::<K>::default();
        for top in (0..rows).step_by(height) {
            for left in (0..image.width).step_by(width) {
                let outputs = [0..slices, top..rows.min(top + height), left..image.width.min(left + width)];
                let tile = &HaloTile::new(&self.fitted, stage, part, outputs);
                self.cpu.check_interrupt()?;
                self.cpu.arch.dispatch(RankTask {
                    cpu: &self.cpu,
                    tile,
                    stage,
                    planned,
                    buffers: &mut buffers,
                })?;
            }
        }
        Ok(())
    }
}

impl CpuPlan<1> for RankCpuPlan {
    fn split(&self) -> Split {
        self.split
    }

    unsafe fn compute(&self, band: &Band<1>) -> Result<()> {
        let mut between = zeroed::<u64>(self.fitted.bytes_between(band).unwrap_or(0).div_ceil(8))?;
        let run = match self.fitted.shape.sample.size() {
            1 => Self::run::<u8>,
            2 => Self::run::<u16>,
            4 => Self::run::<u32>,
            _ => Self::run::<u64>,
        };
        let mut parts = self.fitted.parts(band, between.as_mut_ptr().cast()).zip(&self.stages);
        // SAFETY: as the caller says.
        parts.try_for_each(|((stage, part), planned)| unsafe { run(self, stage, planned, &part) })
    }
}

/// The buffers that a thread reuses from tile to tile.
#[derive(Default)]
struct TileBuffers<K> {
    keys: Vec<K>,
    spare: Vec<K>,
    results: Vec<K>,
    planes: Vec<u32>,
    candidates: Vec<[u32; 32]>,
    columns: Vec<ColumnHistogram>,
}

/// Computes one tile, under the safety conditions of [`RankCpuPlan::run`]. pulp compiles it for each instruction set.
struct RankTask<'a, K> {
    cpu: &'a Cpu,
    tile: &'a HaloTile,
    stage: &'a RankStage,
    planned: &'a CpuStagePlan,
    buffers: &'a mut TileBuffers<K>,
}

impl<K: Key + Pod> WithSimd for RankTask<'_, K> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, _: S) -> Result<()> {
        // SAFETY: the plan vouches for the tile.
        let has_nan = unsafe { self.tile.read(room(&mut self.buffers.keys, self.tile.layout.len)?) };
        match &self.planned.method {
            CpuRankMethod::Extreme => {}
            CpuRankMethod::Median(taps) => self.medians(*taps)?,
            CpuRankMethod::Histograms if K::BITS == 8 => self.ranks_of_bytes()?,
            CpuRankMethod::Histograms => unreachable!("it is only for bytes"),
            CpuRankMethod::RadixSelect(window) => self.ranks(window)?,
        }
        let is_extreme = matches!(self.planned.method, CpuRankMethod::Extreme);
        if is_extreme || has_nan { self.extremes(!is_extreme) } else { Ok(()) }
    }
}

impl<K: Key + Pod> RankTask<'_, K> {
    /// Writes each window's maximum or, if `only_nans`, just the maxima that are NaN. This overwrites the keys.
    #[inline(always)]
    fn extremes(&mut self, only_nans: bool) -> Result<()> {
        let (tile, layout) = (self.tile, &self.tile.layout);
        let TileBuffers { keys, spare, results, .. } = self.buffers;
        let buffers = [&mut keys[..], room(spare, layout.len)?];
        let emit = identity(
            #[inline(always)]
            |row: [usize; 2], keys: &[K]| {
                // SAFETY: the plan vouches for the tile.
                unsafe { if only_nans { tile.write_nans(row, keys) } else { tile.write(row, keys) } }
            },
        );
        match &self.planned.spans {
            None => maxima::of_box(self.cpu, buffers, layout, self.stage.footprint.taps, emit),
            Some(spans) => spans.greatest(
                self.cpu,
                buffers,
                room(results, layout.rows().count() * layout.row_len())?,
                layout,
                emit,
            ),
        }
    }

    #[inline(always)]
    fn medians(&mut self, taps: usize) -> Result<()> {
        let (tile, layout) = (self.tile, &self.tile.layout);
        let unwanted = room(&mut self.buffers.results, layout.row_len())?;
        for [z, y] in layout.rows().filter(|[_, y]| y % 2 == 0) {
            self.cpu.check_interrupt()?;
            let keys = &self.buffers.keys[layout.offset([z, y, 0])..layout.len];
            // SAFETY: the plan vouches for the tile, and these are two of its rows.
            let medians = unsafe {
                [
                    tile.output([z, y]),
                    if y + 1 < layout.outputs[Y] { tile.output([z, y + 1]) } else { &mut *unwanted },
                ]
            };
            match taps {
                3 => self.cpu.arch.dispatch(TwoRows::<K, 3> { keys, tile, medians }),
                5 => self.cpu.arch.dispatch(TwoRows::<K, 5> { keys, tile, medians }),
                _ => self.cpu.arch.dispatch(TwoRows::<K, 7> { keys, tile, medians }),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn ranks_of_bytes(&mut self) -> Result<()> {
        let (layout, footprint) = (&self.tile.layout, &self.stage.footprint);
        let TileBuffers { keys, results, columns, .. } = self.buffers;
        let [_, height, width] = footprint.taps;
        let results = room(results, layout.outputs[Y] * layout.row_len())?;
        let rank = footprint.count() - 1 - self.stage.above;
        histograms::select(
            self.cpu,
            keys,
            layout,
            [height, width],
            rank,
            room(columns, histograms::columns_for(width))?,
            results,
        )?;
        self.write_results();
        Ok(())
    }

    #[inline(always)]
    fn write_results(&self) {
        let layout = &self.tile.layout;
        for (row, keys) in layout.rows().zip(self.buffers.results.chunks_exact(layout.row_len())) {
            // SAFETY: the plan vouches for the tile.
            unsafe { self.tile.write(row, keys) }
        }
    }

    #[inline(always)]
    fn ranks(&mut self, window: &[WindowMask]) -> Result<()> {
        let layout = &self.tile.layout;
        let TileBuffers { keys, results, planes, candidates, .. } = self.buffers;
        let [slices, rows, width] = layout.outputs;
        let results = room(results, slices * rows * layout.row_len())?;
        let candidates = room(candidates, window.len())?;
        let patches = BitPlanes::patches(layout, masks::span(&self.stage.footprint));
        for channel in 0..layout.channels {
            let words = room(planes, patches.iter().product::<usize>() * K::BITS)?;
            let planes = BitPlanes::slice(words, patches, &keys[..layout.len], layout, channel);
            for [z, top] in layout.rows().filter(|[_, y]| y % PATCH_HEIGHT == 0) {
                self.cpu.check_interrupt()?;
                for left in (0..width).step_by(PATCH_WIDTH) {
                    let patch = [z, top / PATCH_HEIGHT, left / PATCH_WIDTH];
                    let found = planes.select::<K>(patch, window, self.stage.above, candidates);
                    for (y, found) in (top..rows).zip(found.chunks(PATCH_WIDTH)) {
                        for (x, &key) in (left..width).zip(found) {
                            results[((z * rows + y) * width + x) * layout.channels + channel] = key;
                        }
                    }
                }
            }
        }
        self.write_results();
        Ok(())
    }
}
