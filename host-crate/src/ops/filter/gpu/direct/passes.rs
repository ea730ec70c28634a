//! The launches of a filter on one part, but for their pointers.

use super::kind::{Kind, strip_kernel};
use crate::{
    ops::filter::{
        fit::Fitted,
        gpu::{
            method::Setting,
            part::Part,
            waves::{blocks_at_once, steps_of_a_worker},
        },
        spec::{
            args::{FilterArgs, PanelArgs},
            kernels::{ACROSS, DENSE, DOWN, PanelPass, Pass, TILE, WIDE_ACROSS, WIDE_DOWN},
            tuning::{self, ACROSS_THREADS, COLUMN_THREADS, RUN, SMALL_THREADS, WIDE_TILES, WIDE_WARPS},
        },
        weights::Weights,
    },
    runtime::{Dims, Kernel},
    spec::number::DType,
};

pub struct Launch {
    pub kernel: &'static Kernel<Pass>,
    pub dims: Dims,
    pub args: FilterArgs,
}

#[allow(clippy::large_enum_variant, reason = "a launch allocates nothing")]
pub enum Passes {
    One(Launch),
    Panel(&'static Kernel<PanelPass>, Dims, PanelArgs),
    /// The first writes an intermediate of `bytes` bytes, and the second reads it.
    Two {
        first: Launch,
        bytes: usize,
        second: Launch,
    },
}

/// A filter, how it runs, and where.
pub struct Planned {
    pub fitted: Fitted,
    pub kind: Kind,
    /// As the kernels' arguments have it.
    pub taps_image: usize,
    pub setting: Setting,
}

impl Planned {
    /// The bytes of one row of the intermediate, if there is one.
    pub fn intermediate_row(&self) -> Option<usize> {
        let shape = &self.fitted.shape;
        match self.kind {
            Kind::Wide => {
                Some(shape.width.next_multiple_of(16 * WIDE_TILES * WIDE_WARPS) * shape.channels * 2)
            }
            Kind::Long { sum } => Some(shape.row_len() * sum.size()),
            _ => None,
        }
    }

    pub fn passes(&self, part: &Part) -> Passes {
        let Fitted { window, shape, weighted, .. } = &self.fitted;
        let (width, channels, sample) = (shape.width, shape.channels, shape.sample);
        let (rows, images, args) =
            (part.rows, part.images.len(), arguments(&self.fitted, &self.setting, part));
        let in_runs =
            |blocks: usize, threads: usize| Dims::new([blocks, rows.div_ceil(RUN), images], threads);
        let by_columns = |kernel| Launch {
            kernel,
            dims: in_runs(shape.row_len().div_ceil(COLUMN_THREADS), COLUMN_THREADS),
            args,
        };
        let by_tiles = |kernel, pixels: usize, span: usize| Launch {
            kernel,
            dims: in_runs(width.div_ceil(span), pixels * channels),
            args: FilterArgs { span: span as i32, ..args },
        };
        match self.kind {
            Kind::Strip { window } => Passes::One(self.strip(window, images, args)),
            Kind::Wide => {
                let warps = |kernel, blocks: usize, groups: usize| Launch {
                    kernel,
                    dims: Dims::new([blocks, groups, images], 32 * WIDE_WARPS),
                    args,
                };
                let across = warps(
                    WIDE_ACROSS.get((channels, *weighted)),
                    width.div_ceil(16 * WIDE_TILES * WIDE_WARPS),
                    (rows + window.y.taps - 1).div_ceil(16),
                );
                let down = warps(
                    WIDE_DOWN.get((channels, *weighted)),
                    width.div_ceil(16 * tuning::wide_columns(channels) * WIDE_WARPS),
                    rows.div_ceil(16 * WIDE_TILES),
                );
                self.through_intermediate(across, down)
            }
            Kind::Small { kernel, .. } => {
                let small = tuning::small(sample.size(), channels, window.x.taps);
                let blocks = small.edge_blocks(sample.size()) + shape.row_bytes().div_ceil(32 * small.vector);
                Passes::One(Launch { kernel, dims: in_runs(blocks, SMALL_THREADS), args })
            }
            Kind::Panel(ref panel) => {
                let (dims, args) = panel.launch(args, images);
                Passes::Panel(panel.kernel, dims, args)
            }
            Kind::Tile { pixels, sum } => Passes::One(by_tiles(
                TILE.get((sample, sum)),
                pixels,
                tuning::tile_span(pixels, window.x.taps),
            )),
            Kind::Long { sum } => {
                let pixels = ACROSS_THREADS / channels.next_power_of_two();
                let across = by_tiles(ACROSS.get((sample, sum)), pixels, pixels);
                self.through_intermediate(by_columns(DOWN.get((sample, sum))), across)
            }
            Kind::Dense { sum } => Passes::One(by_columns(DENSE.get((sample, sum)))),
        }
    }

    fn strip(&self, window: usize, images: usize, args: FilterArgs) -> Launch {
        let (width, channels, rows) =
            (self.fitted.shape.width, self.fitted.shape.channels, args.rows as usize);
        let (kernel, shape) = strip_kernel(&self.fitted, window, &self.setting);
        let strips = width.div_ceil(shape.pixels());
        let shared = shape.shared_bytes(channels, window);
        let slots = blocks_at_once(&self.setting.facts, shape.resident, shared);
        let span = 16 * steps_of_a_worker(rows.div_ceil(16), strips * images, slots, window + 1);
        Launch {
            kernel,
            dims: Dims::new([strips, rows.div_ceil(span), images], 32 * shape.warps).with_shared(shared),
            args: FilterArgs { span: span as i32, taps_image: self.taps_image as u32, ..args },
        }
    }

    /// Joins two launches. Both kinds of intermediate lie in groups of sixteen rows, one for each y of the first grid.
    fn through_intermediate(&self, mut first: Launch, mut second: Launch) -> Passes {
        let [_, groups, images] = first.dims.grid.map(|blocks| blocks as usize);
        let group_bytes = 16 * self.intermediate_row().unwrap_or(0);
        let image_bytes = group_bytes * groups;
        (first.args.dst_row, first.args.dst_image) = (group_bytes as i64, image_bytes as i64);
        (second.args.src_row, second.args.src_image) = (group_bytes as i64, image_bytes as i64);
        Passes::Two { first, bytes: image_bytes * images, second }
    }
}

/// What the launches of most kernels have in common.
pub fn arguments(fitted: &Fitted, setting: &Setting, part: &Part) -> FilterArgs {
    let (src, dst) = (&part.src, &part.dst);
    let fill = fitted.fill();
    let look_ahead_rows = setting.card().look_ahead_bytes / fitted.shape.row_bytes();
    FilterArgs {
        src_row: src.row_stride as i64,
        dst_row: dst.row_stride as i64,
        src_image: src.image_stride as i64,
        dst_image: dst.image_stride as i64,
        fill: fill.unwrap_or(0.0),
        gain: match &fitted.window.weights {
            Weights::Separable { y, .. } if fill.is_some() => y.iter().sum(),
            _ => 0.0,
        },
        x: fitted.x_axis(),
        y: fitted.y_axis(part.height),
        top: part.top as i32,
        rows: part.rows as i32,
        channels: fitted.shape.channels as i32,
        weighted: fitted.weighted.into(),
        constant: fill.is_some().into(),
        fill_bits: match fill {
            Some(fill) if fitted.shape.sample == DType::F32 => (fill as f32).to_bits(),
            fill => fill.unwrap_or(0.0) as u32,
        },
        span: 0,
        ahead: look_ahead_rows.clamp(1, 1 << 20).next_multiple_of(RUN) as i32,
        first_block: 0,
        headroom: fitted.headroom as f32,
        taps_image: 0,
        has_zeros: fitted.has_zeros.into(),
        marks: part.marks,
    }
}
