//! The two passes as banded matrix products, exact in Pillow's fixed point.
//!
//! A weight is three signed bytes, its *digits*, and each has a product of its own:
//!
//! ```text
//!        32 positions            8 outputs
//!      ┌──────────────┐        ┌───────────┐
//!   16 │   samples    │   x 32 │ one digit │   summed over a group's steps, and then over the digits
//!      └──────────────┘        └───────────┘
//! ```
//!
//! Lane `4 * line + part` has lines `line` and `line + 8` of the samples, and outputs `2 * part` and `2 * part + 1`.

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

/// Rows of bytes in shared memory.
#[derive(Clone, Copy)]
pub struct SharedRows {
    pub start: Shared<u8>,
    pub pitch: i32,
}

impl SharedRows {
    /// From this row and byte on.
    #[inline(always)]
    pub unsafe fn at(self, row: i32, byte: i32) -> Self {
        Self { start: self.start.at(row * self.pitch + byte), ..self }
    }

    /// A target for [`down`].
    #[inline(always)]
    pub unsafe fn target(self, row: i32, byte: i32) -> impl Fn(usize, i32, [u32; 2]) {
        let first = self.at(row, byte);
        move |rows, bytes, words| first.at(rows as i32, bytes).start.cast().write(words)
    }

    /// Products also touch bytes that no output weighs, and that may never have been written.
    #[inline(always)]
    unsafe fn read<T: Copy>(self) -> T {
        self.start.cast::<T>().read()
    }
}

/// This lane's `line` and `part`.
#[inline(always)]
fn fragment_position() -> (i32, i32) {
    let lane = (simt::thread_index() % WARP as u32) as i32;
    (lane / 4, lane % 4)
}

/// A tile's weights along one axis in shared memory.
#[derive(Clone, Copy)]
pub struct StagedWeights {
    /// The first position of each group, and after those their digits.
    starts: Shared<i32>,
    groups: i32,
    steps: i32,
    /// The position with which the staged source starts.
    origin: i32,
}

impl StagedWeights {
    /// Starts to copy the weights of `block_axis` to `room`. The whole block calls this together.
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

    /// Calls `each` with this warp's share of the groups, and with the first of its runs of lines and the step to the next.
    #[inline(always)]
    unsafe fn for_each(&self, each: impl Fn(&GroupFragment, i32, i32)) {
        let (warp, lane) =
            ((simt::thread_index() / WARP as u32) as i32, (simt::thread_index() % WARP as u32) as i32);
        // Where there are fewer groups than warps, several share one.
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

/// A lane's part of a group's weights.
struct GroupFragment {
    /// Its first output, and the first position that it reads, both counted within the tile.
    output: i32,
    position: i32,
    limbs: Shared<u64>,
    /// Those of the first step, which is often the only one.
    first_limbs: [[u32; 2]; 3],
    steps: i32,
}

impl GroupFragment {
    /// The results of `N` matrices of samples, which `samples` gives for each step. They are still to be saturated.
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

/// Along `rows` rows of pixels with `C` channels. A line is a row, and each channel is a matrix.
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

/// Saturates and writes the samples of two pixels.
#[inline(always)]
unsafe fn write_two<const C: usize>(pixels: Shared<u8>, sample: impl Fn(usize) -> i32) {
    let pair = |i: usize, rest: u32| pack_bytes(sample(2 * i), sample(2 * i + 1), rest);
    match C {
        2 => pixels.cast().write(pair(0, pair(1, 0))),
        4 => pixels.cast().write([pair(0, pair(1, 0)), pair(2, pair(3, 0))]),
        _ => (0..C).for_each(|i| pixels.cast::<u16>().at(i as i32).write(pair(i, 0) as u16)),
    }
}

/// Down `bytes` columns. A lane reads two words of every fourth row, which gives it two lines of each of four matrices.
///
/// `target` gets the row and the byte of a lane's first results. It returns what takes each 8 bytes of them, with the rows
/// and the bytes that they lie further on.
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

/// The compiler would read two words one by one.
#[inline(always)]
fn halves(pair: u64) -> [u32; 2] {
    let pair = simt::opaque_wide(pair as i64);
    [pair as u32, (pair >> 32) as u32]
}

/// A word for each channel of the four pixels at `pixels`.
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
            // Of the words rgbr gbrg brgb, these take rrgg from the second and third, and ggbb from the first two.
            let (late, early) = (permute(b, c, 0x6352), permute(a, b, 0x5241));
            [permute(a, late, 0x5430), permute(early, late, 0x7610), permute(early, c, 0x7432), 0]
        }
        _ => transposed(pixels.read()),
    };
    from_fn(|channel| words[channel])
}

/// Of four by four bytes.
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
