//! `separable_mma_block`: blurs of `u8`, with both passes in one launch and the intermediate in registers.
//!
//! A thread block walks along one band of a vertical strip of the image, 16 rows in each *step*. Its warps lie side by side,
//! and share a multi-stage `cp.async` pipeline:
//!
//! ```text
//! image --cp.async--> stages of 16 rows --filter_rows--> ring of the last --filter_columns--> 2 output buffers --> image
//!                     (shared memory; all                K steps' rows                        (shared memory)
//!                     but one in flight)                 (registers)
//! ```
//!
//! Each step has one barrier. In it the thread block:
//!
//! 1. waits for this step's rows, fills their border pixels, and synchronises;
//! 2. starts the copies into the stage that the last step read, and stores the output buffer that the last step filled;
//! 3. filters this step's rows horizontally, into the ring;
//! 4. once the ring is full, filters it vertically, into the other output buffer.
//!
//! Results pass through shared memory so that global stores are coalesced 16-byte vectors. Every second band is walked
//! upwards. Neighbouring bands then read their shared halo at the same time, and the second read hits L2.

use super::fragment::{self, BIAS, FilteredTile, TileSums};
use crate::{
    ops::filter::{
        place::{image, source},
        spec::{args::FilterArgs, tuning},
    },
    simt::{self, Global, Shared, WARP},
    tile::{self, ByteImage, TileFootprint, TileReader},
};

/// A lane's A fragments for the `K` blocks of a band matrix.
type BandFragments<const K: usize> = [[u32; 4]; K];
/// A warp's `T` tiles of `C` channels, after the horizontal pass.
type FilteredTiles<const C: usize, const T: usize> = [[FilteredTile; C]; T];

/// The outputs that a thread block writes, and the order in which it walks their rows.
struct ThreadBlockStrip<'a> {
    args: &'a FilterArgs,
    left: i32,
    width: i32,
    height: i32,
    upwards: bool,
    /// 1, or -1 if it is `upwards`.
    direction: i32,
    /// The row of output that comes first.
    start: i32,
    /// The rows of halo that the walk meets before an output's own row.
    lead: i32,
    /// The row, among the 16 of a step, that this thread helps to copy in and out.
    own_row: i32,
}

impl<'a> ThreadBlockStrip<'a> {
    /// For strips that are `pixels` wide.
    #[inline(always)]
    fn new(args: &'a FilterArgs, pixels: usize, own_row: i32) -> Self {
        let [strip, band, _] = simt::block_index().map(|index| index as i32);
        let left = strip * pixels as i32;
        let top = band * args.span;
        let height = (args.rows - top).min(args.span);
        let width = (args.x.len - left).min(pixels as i32);
        let upwards = band & 1 == 1;
        let (direction, start, lead) =
            if upwards { (-1, top + height - 1, args.y.trail()) } else { (1, top, args.y.lead) };
        Self { args, left, width, height, upwards, direction, start, lead, own_row }
    }

    /// The row of the source that this thread stages for `step`. It may lie outside the image.
    #[inline(always)]
    fn source_row(&self, step: i32) -> i32 {
        self.args.top + self.start + self.direction * (16 * step + self.own_row - self.lead)
    }

    /// Whether any output reads that row.
    #[inline(always)]
    fn needs_row(&self, step: i32) -> bool {
        16 * step + self.own_row < self.height + self.args.y.taps - 1
    }

    /// The byte offset from a thread's row in one step to its row in the next, for a row `stride`.
    #[inline(always)]
    fn advance(&self, stride: i64) -> i64 {
        i64::from(16 * self.direction) * stride
    }
}

/// The thread block's shared memory: the input stages, and then the two output buffers.
struct SharedBuffers {
    start: Shared<u8>,
    stages: i32,
    stage_pitch: i32,
    output_pitch: i32,
}

impl SharedBuffers {
    /// # Safety
    ///
    /// `slot` is at most the number of stages.
    #[inline(always)]
    unsafe fn stage(&self, slot: i32) -> Shared<u8> {
        self.start.at(slot * 16 * self.stage_pitch)
    }

    /// The output buffer that `step` fills.
    ///
    /// # Safety
    ///
    /// The launch has shared memory for the stages and both buffers.
    #[inline(always)]
    unsafe fn output(&self, step: i32) -> Shared<u8> {
        self.stage(self.stages).at((step & 1) * 16 * self.output_pitch)
    }
}

/// For `C` channels and a window of `K` blocks along each axis. The other parameters come from a `tuning::BlockMmaShape`: `T`
/// tiles for each warp, `THREADS` threads of which `LANES` copy one row, `AHEAD + 2` stages, and `RESIDENT` thread blocks on a
/// multiprocessor.
///
/// # Safety
///
/// The launch has that shape and its shared memory. `weights` has `K` horizontal blocks, `K` vertical ones, and `K` for walking
/// upwards, unless each image has its own taps. With four channels, the source's rows are aligned to 4 bytes.
#[inline(always)]
pub unsafe fn run<
    const C: usize,
    const WEIGHTED: bool,
    const K: usize,
    const T: usize,
    const THREADS: usize,
    const LANES: usize,
    const AHEAD: usize,
    const RESIDENT: usize,
>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    args: &FilterArgs,
) {
    simt::launch_bounds::<THREADS, RESIDENT>();
    simt::reads_unwritten();
    let pixels = 16 * T * THREADS / WARP;
    let margin = tuning::margin(K);
    let tiles = SharedBuffers {
        start: simt::dynamic_shared().anchored(),
        stages: AHEAD as i32 + 2,
        stage_pitch: tuning::pitch(C, pixels + 2 * margin) as i32,
        output_pitch: tuning::pitch(C, pixels) as i32,
    };
    let walk = ThreadBlockStrip::new(args, pixels, tile::own_row::<LANES>());
    // The first `K - 1` steps only fill the ring.
    let first_output = K as i32 - 1;
    let steps = (walk.height + 15) / 16 + first_output;
    let footprint = TileFootprint {
        origin: walk.left - margin as i32,
        first: walk.left - args.x.lead,
        end: walk.left + walk.width + args.x.trail(),
        pitch: tiles.stage_pitch,
        reach: 8 * (K - 1),
    };
    let reader = TileReader::<C, LANES> { source: source(src, args), footprint };

    prefetch_first_steps::<C, LANES>(&reader.source, &walk, pixels);
    let in_flight = tiles.stages - 1;
    for step in 0..simt::opaque(in_flight) {
        reader.request(tiles.stage(step), walk.source_row(step), walk.needs_row(step));
        simt::commit_copies();
    }

    let rereads = const { tuning::block_mma_shape(C, K).rereads };
    let vertical_set = 1 + usize::from(walk.upwards);
    let (mut horizontal, mut vertical);
    if const { K <= tuning::PER_IMAGE_WINDOW } && args.taps_image != 0 {
        [horizontal, vertical] = gather_weights::<K>(image(weights, args.taps_image.into()).cast(), &walk);
    } else {
        horizontal = read_weights(weights, 0);
        vertical = read_weights(weights, vertical_set);
    }

    // For rows inside the image, all address arithmetic is one increment of these two pointers in each step.
    let mut cursor = reader.cursor(reader.source.row(walk.source_row(in_flight)));
    let row_before_first_step = walk.start + walk.direction * (walk.own_row - 16 * K as i32);
    let mut to = image(dst, args.dst_image)
        .skip(i64::from(row_before_first_step) * args.dst_row)
        .at(walk.left as usize * C);
    let store_output = |step: i32, to: Global<u8>| {
        if (0..walk.height).contains(&(16 * (step - first_output) + walk.own_row)) {
            let row = tiles.output(step).at(walk.own_row * tiles.output_pitch);
            tile::write_row::<LANES>(row, to, walk.width * C as i32, pixels * C);
        }
    };

    // This lane's row and first pixel in its warp's first tile, relative to the strip.
    let (row, pixel) = fragment::place();
    let pixel = pixel + (simt::thread_index() as usize / WARP * 16 * T) as i32;
    let mut ring: [FilteredTiles<C, T>; K] = [[[[[0; 2]; 2]; C]; T]; K];
    let mut slot = 0;
    let mut free_slot = in_flight;
    for step in 0..steps {
        simt::wait_for_copies::<AHEAD>();
        reader.extend(tiles.stage(slot), walk.source_row(step), walk.needs_row(step));
        simt::sync_block();

        let ahead = step + in_flight;
        if walk.needs_row(ahead) && args.y.contains(walk.source_row(ahead)) {
            reader.fetch(tiles.stage(free_slot), &cursor);
        } else if ahead < steps {
            reader.request(tiles.stage(free_slot), walk.source_row(ahead), walk.needs_row(ahead));
        }
        simt::commit_copies();
        store_output(step - 1, to);
        cursor.from = cursor.from.skip(walk.advance(args.src_row));
        to = to.skip(walk.advance(args.dst_row));

        if rereads {
            horizontal = read_weights(weights, 0);
        }
        let window = pixel + (margin - 8 * (K - 1)) as i32;
        for half in 0..2 {
            let line = tiles.stage(slot).at((row + 8 * half as i32) * tiles.stage_pitch);
            filter_rows::<C, WEIGHTED, K, T>(
                line,
                tiles.stage_pitch,
                window,
                &horizontal,
                half,
                &mut ring[K - 1],
            );
        }

        if step >= first_output {
            if rereads {
                vertical = read_weights(weights, vertical_set);
            }
            for tile in 0..T {
                let levels = filter_columns::<C, WEIGHTED, K, T>(&ring, tile, &vertical);
                let offset = row * tiles.output_pitch + (pixel + 16 * tile as i32) * C as i32;
                fragment::store(tiles.output(step).at(offset), tiles.output_pitch, &levels);
            }
        }

        for age in 0..K - 1 {
            ring[age] = ring[age + 1];
        }
        free_slot = slot;
        slot = if slot == tiles.stages - 1 { 0 } else { slot + 1 };
    }
    simt::sync_block();
    store_output(steps - 1, to);
}

/// Prefetches the first two steps' rows into L2, so that DRAM is already busy while the prologue computes the copies' addresses.
///
/// # Safety
///
/// `walk` is within `source`, and no wider than `pixels`.
#[inline(always)]
unsafe fn prefetch_first_steps<const C: usize, const LANES: usize>(
    source: &ByteImage,
    walk: &ThreadBlockStrip,
    pixels: usize,
) {
    const SECTOR: usize = 32;
    for step in 0..2 {
        let y = walk.source_row(step);
        let row = source.row(y).at(walk.left as usize * C);
        for run in 0..(pixels * C).div_ceil(SECTOR * LANES) {
            let at = SECTOR as i32 * (tile::own_lane::<LANES>() + (run * LANES) as i32);
            if walk.needs_row(step) & source.y.contains(y) & (at < walk.width * C as i32) {
                row.at(at as usize).prefetch();
            }
        }
    }
}

/// # Safety
///
/// `weights` has at least `set + 1` sets of `K` blocks.
#[inline(always)]
unsafe fn read_weights<const K: usize>(weights: Global<u8>, set: usize) -> BandFragments<K> {
    core::array::from_fn(|block| fragment::weights(weights, set * K + block))
}

/// Gathers the horizontal and the vertical A fragments from plain lists of one image's `taps`. Whole matrices for each image
/// would take longer to upload than the filter takes to run. An index outside a list is clamped to the zero at its end.
///
/// # Safety
///
/// `taps` has the horizontal ones and a zero, and then the vertical ones and a zero.
#[inline(always)]
unsafe fn gather_weights<const K: usize>(
    taps: Global<u16>,
    walk: &ThreadBlockStrip,
) -> [BandFragments<K>; 2] {
    let (x, y) = (&walk.args.x, &walk.args.y);
    let across =
        |offset: i32| taps.at(((offset + x.lead - 8 * (K as i32 - 1)) as u32).min(x.taps as u32) as usize);
    let down = |offset: i32| {
        let tap = if walk.upwards { y.taps - 1 - offset } else { offset };
        taps.at((x.taps as u32 + 1 + (tap as u32).min(y.taps as u32)) as usize)
    };
    let (row, pixel) = fragment::place();
    let own_output = row / 2 * 4 + row % 2;
    let pair =
        |first: Global<u16>, second: Global<u16>| u32::from(first.read()) | u32::from(second.read()) << 16;
    let horizontal =
        |offset: i32| pair(across(offset + pixel - own_output), across(offset + pixel - own_output + 1));
    let vertical = |offset: i32| pair(down(offset + pixel / 2 - row), down(offset + pixel / 2 - row + 1));
    [
        core::array::from_fn(|block| [0, -2, 2, 0].map(|offset| horizontal(16 * block as i32 + offset))),
        core::array::from_fn(|block| [0, -8, 8, 0].map(|offset| vertical(16 * block as i32 + offset))),
    ]
}

/// The horizontal pass over the upper or lower `half` of a step's rows. `line` is this lane's row in the stage.
///
/// Tile `t` reads the blocks `t..t + K` of 16 pixels, counted from pixel `window`. Each block is loaded once, for all its tiles.
///
/// # Safety
///
/// The stage is complete. The whole warp calls this together.
#[inline(always)]
unsafe fn filter_rows<const C: usize, const WEIGHTED: bool, const K: usize, const T: usize>(
    line: Shared<u8>,
    pitch: i32,
    window: i32,
    weights: &BandFragments<K>,
    half: usize,
    out: &mut FilteredTiles<C, T>,
) {
    let shift = tile::shift::<C>(line, pitch);
    let window = line.at(window * C as i32);
    let mut sums = [[[0.0; 4]; C]; T];
    for block in 0..T + K - 1 {
        let inputs = fragment::load::<C, WEIGHTED>(window.at((16 * block * C) as i32), shift);
        for tile in 0..T {
            if (tile..tile + K).contains(&block) {
                for channel in 0..C {
                    sums[tile][channel] =
                        simt::mma(weights[block - tile], inputs[channel], sums[tile][channel]);
                }
            }
        }
    }
    for tile in 0..T {
        for channel in 0..C {
            fragment::round(sums[tile][channel], half, &mut out[tile][channel]);
        }
    }
}

/// The vertical pass over one `tile` of the ring. It gives levels plus [`BIAS`].
///
/// # Safety
///
/// The whole warp calls this together.
#[inline(always)]
unsafe fn filter_columns<const C: usize, const WEIGHTED: bool, const K: usize, const T: usize>(
    ring: &[FilteredTiles<C, T>; K],
    tile: usize,
    weights: &BandFragments<K>,
) -> [TileSums; C] {
    // Weighted colours are divided by alpha before they take the bias.
    let mut sums: [TileSums; C] = [[[if WEIGHTED { 0.0 } else { BIAS }; 4]; 2]; C];
    for side in 0..2 {
        for age in 0..K {
            for channel in 0..C {
                sums[channel][side] =
                    simt::mma(weights[age], ring[age][tile][channel][side], sums[channel][side]);
            }
        }
    }
    if WEIGHTED {
        fragment::bias::<C, true>(&mut sums);
    }
    sums
}
