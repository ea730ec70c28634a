//! Chooses each stage's method, and cuts bands into bricks.

use super::{
    brick::Brick,
    counts::{self, Column},
    extremes::{self, Spans},
    medians::TwoRows,
    planes::Planes,
};
use crate::{
    error::Result,
    exec::{Band, CpuPlan, Split},
    ops::rank::{
        description::Stage,
        masks::{self, Word},
        spec::{
            args::{PATCH_HEIGHT, PATCH_WIDTH},
            key::Key,
        },
        stages::{Fitted, Part, X, Y},
    },
    runtime::{Cpu, room, zeroed},
    spec::number::DType,
};
use bytemuck::Pod;
use pulp::{Simd, WithSimd};
use std::convert::identity;

/// A brick has about this many bytes in a row, and at least this many rows, so that it stays in the second-level cache.
const BRICK_ROW_BYTES: usize = 4096;
const BRICK_ROWS: usize = 32;
/// Below this many comparisons, waking the threads costs more than they save.
const PARALLEL_WORK: usize = 1 << 21;

enum Method {
    Extreme,
    /// With the window's width.
    Median(usize),
    Counts,
    Planes(Vec<Word>),
}

struct Planned {
    method: Method,
    /// Unless the footprint is a whole box. Every method finds NaNs by a maximum.
    spans: Option<Spans>,
}

pub struct Plan {
    fitted: Fitted,
    /// One for each stage.
    stages: Vec<Planned>,
    split: Split,
    cpu: Cpu,
}

impl Plan {
    pub fn new(fitted: Fitted, images: usize, cpu: &Cpu) -> Self {
        let plan = |stage: &Stage| Planned {
            method: match stage.small_median() {
                Some(taps) => Method::Median(taps),
                None if stage.is_extreme() => Method::Extreme,
                None if fitted.shape.sample == DType::U8
                    && stage.footprint.is_full()
                    && !fitted.is_volume() =>
                {
                    Method::Counts
                }
                None => Method::Planes(masks::words(&stage.footprint)),
            },
            spans: (!stage.footprint.is_full()).then(|| Spans::new(&stage.footprint)),
        };
        let layers = fitted.lengths()[fitted.banded()];
        let samples = images * layers * fitted.layer_bytes() / fitted.shape.sample.size();
        let is_parallel = samples.saturating_mul(fitted.filter.first.footprint.count()) >= PARALLEL_WORK;
        // A lower band would be mostly the layers that it shares with its neighbours, unless threads need it.
        let (granule, usual) = if fitted.is_volume() { (1, 4) } else { (PATCH_HEIGHT, 4 * BRICK_ROWS) };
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
    unsafe fn run<K: Key + Pod>(&self, stage: &Stage, planned: &Planned, part: &Part) -> Result<()> {
        let (image, taps) = (self.fitted.shape, stage.footprint.taps);
        let [slices, rows] = self.fitted.outputs(part).map(|range| range.len());
        let height = BRICK_ROWS.max(3 * taps[Y]).next_multiple_of(PATCH_HEIGHT);
        let widest = (BRICK_ROW_BYTES / size_of::<K>() / image.channels).max(8 * taps[X]);
        let width = image.width.div_ceil(image.width.div_ceil(widest)).next_multiple_of(PATCH_WIDTH);
        let mut buffers = Buffers::<K>::default();
        for top in (0..rows).step_by(height) {
            for left in (0..image.width).step_by(width) {
                let outputs = [0..slices, top..rows.min(top + height), left..image.width.min(left + width)];
                let brick = &Brick::new(&self.fitted, stage, part, outputs);
                self.cpu.check_interrupt()?;
                self.cpu.arch.dispatch(Work {
                    cpu: &self.cpu,
                    brick,
                    stage,
                    planned,
                    buffers: &mut buffers,
                })?;
            }
        }
        Ok(())
    }
}

impl CpuPlan<1> for Plan {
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

/// What a thread reuses from brick to brick.
#[derive(Default)]
struct Buffers<K> {
    keys: Vec<K>,
    spare: Vec<K>,
    results: Vec<K>,
    planes: Vec<u32>,
    candidates: Vec<[u32; 32]>,
    columns: Vec<Column>,
}

/// Does one brick, with what [`Plan::run`] needs. pulp compiles it for each instruction set.
struct Work<'a, K> {
    cpu: &'a Cpu,
    brick: &'a Brick,
    stage: &'a Stage,
    planned: &'a Planned,
    buffers: &'a mut Buffers<K>,
}

impl<K: Key + Pod> WithSimd for Work<'_, K> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, _: S) -> Result<()> {
        // SAFETY: the plan vouches for the brick.
        let has_nan = unsafe { self.brick.read(room(&mut self.buffers.keys, self.brick.layout.len)?) };
        match &self.planned.method {
            Method::Extreme => {}
            Method::Median(taps) => self.medians(*taps)?,
            Method::Counts if K::BITS == 8 => self.ranks_of_bytes()?,
            Method::Counts => unreachable!("it is only for bytes"),
            Method::Planes(window) => self.ranks(window)?,
        }
        let is_extreme = matches!(self.planned.method, Method::Extreme);
        if is_extreme || has_nan { self.extremes(!is_extreme) } else { Ok(()) }
    }
}

impl<K: Key + Pod> Work<'_, K> {
    /// Writes the maxima, or only those that are NaN. It uses up the keys.
    #[inline(always)]
    fn extremes(&mut self, only_nans: bool) -> Result<()> {
        let (brick, layout) = (self.brick, &self.brick.layout);
        let Buffers { keys, spare, results, .. } = self.buffers;
        let buffers = [&mut keys[..], room(spare, layout.len)?];
        let emit = identity(
            #[inline(always)]
            |row: [usize; 2], keys: &[K]| {
                // SAFETY: the plan vouches for the brick.
                unsafe { if only_nans { brick.write_nans(row, keys) } else { brick.write(row, keys) } }
            },
        );
        match &self.planned.spans {
            None => extremes::of_box(self.cpu, buffers, layout, self.stage.footprint.taps, emit),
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
        let (brick, layout) = (self.brick, &self.brick.layout);
        let unwanted = room(&mut self.buffers.results, layout.row_len())?;
        for [z, y] in layout.rows().filter(|[_, y]| y % 2 == 0) {
            self.cpu.check_interrupt()?;
            let keys = &self.buffers.keys[layout.offset([z, y, 0])..layout.len];
            // SAFETY: the plan vouches for the brick, and these are two of its rows.
            let medians = unsafe {
                [
                    brick.output([z, y]),
                    if y + 1 < layout.outputs[Y] { brick.output([z, y + 1]) } else { &mut *unwanted },
                ]
            };
            match taps {
                3 => self.cpu.arch.dispatch(TwoRows::<K, 3> { keys, brick, medians }),
                5 => self.cpu.arch.dispatch(TwoRows::<K, 5> { keys, brick, medians }),
                _ => self.cpu.arch.dispatch(TwoRows::<K, 7> { keys, brick, medians }),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn ranks_of_bytes(&mut self) -> Result<()> {
        let (layout, footprint) = (&self.brick.layout, &self.stage.footprint);
        let Buffers { keys, results, columns, .. } = self.buffers;
        let [_, height, width] = footprint.taps;
        let results = room(results, layout.outputs[Y] * layout.row_len())?;
        let rank = footprint.count() - 1 - self.stage.above;
        counts::select(
            self.cpu,
            keys,
            layout,
            [height, width],
            rank,
            room(columns, counts::columns_for(width))?,
            results,
        )?;
        self.write_results();
        Ok(())
    }

    #[inline(always)]
    fn write_results(&self) {
        let layout = &self.brick.layout;
        for (row, keys) in layout.rows().zip(self.buffers.results.chunks_exact(layout.row_len())) {
            // SAFETY: the plan vouches for the brick.
            unsafe { self.brick.write(row, keys) }
        }
    }

    #[inline(always)]
    fn ranks(&mut self, window: &[Word]) -> Result<()> {
        let layout = &self.brick.layout;
        let Buffers { keys, results, planes, candidates, .. } = self.buffers;
        let [slices, rows, width] = layout.outputs;
        let results = room(results, slices * rows * layout.row_len())?;
        let candidates = room(candidates, window.len())?;
        let patches = Planes::patches(layout, masks::span(&self.stage.footprint));
        for channel in 0..layout.channels {
            let words = room(planes, patches.iter().product::<usize>() * K::BITS)?;
            let planes = Planes::slice(words, patches, &keys[..layout.len], layout, channel);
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
