//! The two passes of a `u8` resize as banded matrix products on the integer tensor cores, exact in Pillow's fixed
//! point.
//!
//! A weight has 22 fractional bits, and the MMA instruction multiplies bytes. So each weight is split into three signed
//! bytes, its *limbs*, with one product for each. The results are then added as `low + (middle << 8) + (high << 16)`.
//!
//! ```text
//!         A: samples (u8)          B: one limb (i8)        D (i32)
//!         32 source positions      8 outputs               8 outputs
//!       ┌───────────────────┐    ┌───────────┐           ┌───────────┐
//!    16 │                   │ x  │           │ 32   =    │           │ 16
//! lines └───────────────────┘    └───────────┘           └───────────┘
//! ```
//!
//! The 8 outputs are a *group*. A group whose windows cover more than 32 positions takes several *steps*, which
//! accumulate. A *line* is a row in the horizontal pass, and a column of bytes in the vertical pass.
//!
//! In the fragments of `mma.m16n8k32`, lane `4 * line + part` holds the lines `line` and `line + 8`. Of A it holds four
//! positions in each half of the 32, and of D the outputs `2 * part` and `2 * part + 1`. The PTX ISA calls `line`
//! `groupID`, and `part` `threadID_in_group`.

use super::{
    block::BlockAxis,
    spec::{
        args::{GROUP, RUN_BYTES, STARTS_BYTES, STEP, STEP_BYTES, THREADS},
        sum::{FRACTION_BITS, ResizeSum},
    },
};
use crate::simt::{self, Shared, WARP, pack_bytes, permute};
use core::array::from_fn;

const WARPS: i32 = (THREADS / WARP) as i32;

/// A two-dimensional array of bytes in shared memory. `pitch` is its row stride.
#[derive(Clone, Copy)]
pub struct SharedRows {
    pub start: Shared<u8>,
    pub pitch: i32,
}

impl SharedRows {
    /// The subarray that starts at this row and byte.
    #[inline(always)]
    pub unsafe fn at(self, row: i32, byte: i32) -> Self {
        Self { start: self.start.at(row * self.pitch + byte), ..self }
    }

    /// A `target` for [`down`] that stores in this array.
    #[inline(always)]
    pub unsafe fn target(self, row: i32, byte: i32) -> impl Fn(usize, i32, [u32; 2]) {
        let first = self.at(row, byte);
        move |rows, bytes, words| first.at(rows as i32, bytes).start.cast().write(words)
    }

    /// The products also load bytes that have zero weights, and which may never have been written.
    #[inline(always)]
    unsafe fn read<T: Copy>(self) -> T {
        self.start.cast::<T>().read()
    }
}

/// This lane's `line` and `part` within the MMA fragments.
#[inline(always)]
fn fragment_position() -> (i32, i32) {
    let lane = (simt::thread_index() % WARP as u32) as i32;
    (lane / 4, lane % 4)
}

/// A tile's weights along one axis, staged in shared memory.
#[derive(Clone, Copy)]
pub struct StagedWeights {
    /// Each group's first source position. The limbs follow, [`STARTS_BYTES`] further on.
    starts: Shared<i32>,
    groups: i32,
    steps: i32,
    /// The source position at which the staged samples start.
    origin: i32,
}

impl StagedWeights {
    /// Starts asynchronous copies of the block's weights to `room`. The whole block calls this together.
    #[inline(always)]
    pub unsafe fn request(block_axis: &BlockAxis, origin: i32, room: Shared<u8>) -> Self {
        let groups = ((block_axis.end - block_axis.first) as u32).div_ceil(GROUP as u32) as i32;
        let (thread, steps) = (simt::thread_index() as i32, block_axis.weights.span);
        let staged = Self { starts: room.cast(), groups, steps, origin };
        if thread < groups {
            staged
                .starts
                .at(thread)
                .copy_from(block_axis.group_at(block_axis.first + thread * GROUP as i32).cast());
        }
        let from = block_axis.weights_of(block_axis.first, STEP_BYTES).cast::<[u32; 4]>();
        let mut vector = thread;
        while vector < groups * steps * (STEP_BYTES / 16) as i32 {
            staged.limbs().cast::<[u32; 4]>().at(vector).copy_from(from.at(vector as u32 as usize));
            vector += THREADS as i32;
        }
        staged
    }

    #[inline(always)]
    unsafe fn limbs(&self) -> Shared<u64> {
        self.starts.cast::<u8>().at(STARTS_BYTES as i32).cast()
    }

    /// Shares the groups among the block's warps. Calls `each` with each of this warp's groups, the index of the warp's
    /// first run of lines, and the step between its runs.
    #[inline(always)]
    unsafe fn for_each(&self, each: impl Fn(&GroupFragment, i32, i32)) {
        let (warp, lane) =
            ((simt::thread_index() / WARP as u32) as i32, (simt::thread_index() % WARP as u32) as i32);
        // With only one or two groups, several warps share each, and take its runs of lines in turn.
        let sharing = if self.groups == 1 { WARPS.ilog2() } else { u32::from(self.groups == 2) };
        let mut group = warp >> sharing;
        while group < self.groups {
            let limbs = self.limbs().at(group * self.steps * (STEP_BYTES / 8) as i32 + lane);
            let first_limbs = from_fn(|limb| halves(limbs.at((limb * WARP) as i32).read()));
            let position = self.starts.at(group).read() - self.origin;
            let own = GroupFragment {
                output: group * GROUP as i32,
                position,
                limbs,
                first_limbs,
                steps: self.steps,
            };
            each(&own, warp & ((1 << sharing) - 1), 1 << sharing);
            group += WARPS;
        }
    }
}

/// This lane's B fragments of one group's weights.
struct GroupFragment {
    /// The group's first output and its first source position, both relative to the tile.
    output: i32,
    position: i32,
    limbs: Shared<u64>,
    /// The first step's fragments, kept in registers because there is often no other step.
    first_limbs: [[u32; 2]; 3],
    steps: i32,
}

impl GroupFragment {
    /// Multiplies `N` sample matrices by the group's weights. `samples` gives the A fragments for each step. The
    /// results are rounded but not yet saturated.
    #[inline(always)]
    unsafe fn products<const N: usize>(&self, samples: impl Fn(i32) -> [[u32; 4]; N]) -> [[i32; 4]; N] {
        let mut sums = [[[i32::START; 4], [0; 4], [0; 4]]; N];
        let mut add = |samples: [[u32; 4]; N], limbs: [[u32; 2]; 3]| {
            for (matrix, limb) in (0..3 * N).map(|i| (i / 3, i % 3)) {
                sums[matrix][limb] = simt::mma_bytes(samples[matrix], limbs[limb], sums[matrix][limb]);
            }
        };
        add(samples(0), self.first_limbs);
        for step in 1..self.steps {
            add(
                samples(step),
                from_fn(|limb| halves(self.limbs.at((3 * step + limb as i32) * WARP as i32).read())),
            );
        }
        sums.map(|[low, middle, high]| {
            from_fn(|i| low[i].wrapping_add(middle[i].wrapping_add(high[i] << 8) << 8) >> FRACTION_BITS)
        })
    }
}

/// The horizontal pass, on `rows` rows of pixels with `C` channels. Each channel is its own A matrix, whose lines are
/// 16 rows.
///
/// # Safety
///
/// Both have room for whole runs of 16 rows, groups and steps. The whole block calls this together.
#[inline(always)]
pub unsafe fn across<const C: usize>(weights: &StagedWeights, from: SharedRows, to: SharedRows, rows: i32) {
    let (line, part) = fragment_position();
    weights.for_each(|group, first_run, runs| {
        let mut top = 16 * first_run;
        let mut from = from.at(top + line, (group.position + 4 * part) * C as i32);
        let mut to = to.at(top + line, (group.output + 2 * part) * C as i32);
        while top < rows {
            let results = group.products::<C>(|step| {
                let four =
                    |i: i32| from.at(8 * (i % 2), step * (STEP * C) as i32).at(0, i / 2 * 16 * C as i32);
                let fours: [[u32; C]; 4] = from_fn(|i| deinterleave(four(i as i32)));
                from_fn(|channel| fours.map(|four| four[channel]))
            });
            (0..2).for_each(|half| {
                write_two::<C>(to.at(8 * half as i32, 0).start, |i| results[i % C][2 * half + i / C])
            });
            (top, from, to) = (top + 16 * runs, from.at(16 * runs, 0), to.at(16 * runs, 0));
        }
    });
}

/// Saturates the samples of two adjacent pixels, and stores them.
#[inline(always)]
unsafe fn write_two<const C: usize>(pixels: Shared<u8>, sample: impl Fn(usize) -> i32) {
    let pair = |i: usize, rest: u32| pack_bytes(sample(2 * i), sample(2 * i + 1), rest);
    match C {
        2 => pixels.cast().write(pair(0, pair(1, 0))),
        4 => pixels.cast().write([pair(0, pair(1, 0)), pair(2, pair(3, 0))]),
        _ => (0..C).for_each(|i| pixels.cast::<u16>().at(i as i32).write(pair(i, 0) as u16)),
    }
}

/// The vertical pass, on `bytes` columns of bytes.
///
/// A warp takes 64 columns at a time, as four A matrices. Each lane loads 8 bytes from every fourth row, and transposes
/// them in registers, which gives it its two lines of each matrix. The host has permuted the weights to match that
/// order of rows.
///
/// `target(row, byte)` is called with the position of a lane's first results. It returns a closure that stores 8 bytes
/// of results at a given offset in rows and bytes from there.
///
/// # Safety
///
/// The source and the target have room for whole runs of [`RUN_BYTES`], groups and steps. The whole block calls this together.
#[inline(always)]
pub unsafe fn down<Put: Fn(usize, i32, [u32; 2])>(
    weights: &StagedWeights,
    from: SharedRows,
    bytes: i32,
    target: impl Fn(i32, i32) -> Put,
) {
    let (line, part) = fragment_position();
    weights.for_each(|group, first_run, runs| {
        let from = from.at(group.position + part, 8 * line);
        let put = target(group.output + 2 * part, 8 * line);
        let mut left = RUN_BYTES as i32 * first_run;
        while left < bytes {
            let results = group.products::<4>(|step| {
                let first = from.at(step * STEP as i32, left);
                let rows: [[u32; 2]; 8] = from_fn(|i| halves(first.at(4 * i as i32, 0).read()));
                from_fn(|matrix| {
                    let [upper, lower] = [0, 4].map(|top| transposed(from_fn(|i| rows[top + i][matrix / 2])));
                    let column = matrix % 2 * 2;
                    [upper[column], upper[column + 1], lower[column], lower[column + 1]]
                })
            });
            for i in 0..2 {
                let word =
                    |a: [i32; 4], b: [i32; 4]| pack_bytes(a[i], a[2 + i], pack_bytes(b[i], b[2 + i], 0));
                put(i, left, [word(results[0], results[1]), word(results[2], results[3])]);
            }
            left += RUN_BYTES as i32 * runs;
        }
    });
}

/// Splits a 64-bit value that has just been loaded. It is opaque to LLVM, which would otherwise make two 32-bit loads.
#[inline(always)]
fn halves(pair: u64) -> [u32; 2] {
    let pair = simt::opaque_wide(pair as i64);
    [pair as u32, (pair >> 32) as u32]
}

/// Loads four pixels, and returns one word for each channel.
#[inline(always)]
unsafe fn deinterleave<const C: usize>(pixels: SharedRows) -> [u32; C] {
    let words = match C {
        1 => [pixels.read::<u32>(); 4],
        2 => {
            let [a, b] = halves(pixels.read());
            [permute(a, b, 0x6420), permute(a, b, 0x7531), 0, 0]
        }
        3 => {
            let [a, b, c]: [u32; 3] = from_fn(|i| pixels.at(0, 4 * i as i32).read());
            // The words hold rgbr, gbrg and brgb. `late` is rrgg of the last two pixels, and `early` is ggbb of the
            // first two.
            let (late, early) = (permute(b, c, 0x6352), permute(a, b, 0x5241));
            [permute(a, late, 0x5430), permute(early, late, 0x7610), permute(early, c, 0x7432), 0]
        }
        _ => transposed(pixels.read()),
    };
    from_fn(|channel| words[channel])
}

/// Transposes a 4x4 matrix of bytes, one row in each word.
#[inline(always)]
fn transposed([a, b, c, d]: [u32; 4]) -> [u32; 4] {
    let (low, high) =
        ([permute(a, b, 0x5140), permute(c, d, 0x5140)], [permute(a, b, 0x7362), permute(c, d, 0x7362)]);
    [
        permute(low[0], low[1], 0x5410),
        permute(low[0], low[1], 0x7632),
        permute(high[0], high[1], 0x5410),
        permute(high[0], high[1], 0x7632),
    ]
}
