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
    place::Side,
    spec::{
        args::{GROUP, STEP, STEP_BYTES, THREADS},
        sum::{FRACTION_BITS, Sum},
    },
};
use crate::simt::{self, Global, Shared, WARP, pack_bytes, permute};
use core::array::from_fn;

const WARPS: i32 = (THREADS / WARP) as i32;

/// Rows of bytes in shared memory.
#[derive(Clone, Copy)]
pub struct Rows {
    pub start: Shared<u8>,
    pub pitch: i32,
}

impl Rows {
    /// From this row and byte on.
    #[inline(always)]
    pub unsafe fn at(self, row: i32, byte: i32) -> Self {
        Self { start: self.start.at(row * self.pitch + byte), ..self }
    }

    /// Products also touch bytes that no output weighs, and that may never have been written.
    #[inline(always)]
    unsafe fn read<T: Copy>(self) -> T {
        self.start.cast::<T>().read_any()
    }
}

/// This lane's `line` and `part`.
#[inline(always)]
fn own_place() -> (i32, i32) {
    let lane = (simt::thread_index() % WARP as u32) as i32;
    (lane / 4, lane % 4)
}

/// A lane's part of a group's weights.
struct Group {
    /// Its first output, counted within the tile, and the first position that it reads.
    output: i32,
    position: i32,
    digits: Global<[u32; 2]>,
    /// Those of the first step, which is often the only one.
    first_digits: [[u32; 2]; 3],
    steps: i32,
}

impl Group {
    /// Calls `each` with this warp's share of the groups of `side`, and of `lines` lines in runs of `run`.
    #[inline(always)]
    unsafe fn for_each(side: &Side, lines: i32, run: i32, each: impl Fn(&Self, i32)) {
        let (warp, lane) =
            ((simt::thread_index() / WARP as u32) as i32, simt::thread_index() as usize % WARP);
        // This is a power of two. If it is less than the warps, several share a group.
        let groups = (side.weights.tile / GROUP as i32).min(WARPS);
        let (member, members) = (warp >> groups.trailing_zeros(), WARPS >> groups.trailing_zeros());
        let mut output = side.first + (warp & (groups - 1)) * GROUP as i32;
        while output < side.end {
            let digits = side.weights_of(output, STEP_BYTES).cast::<[u32; 2]>().at(lane);
            let first_digits = from_fn(|digit| digits.at(digit * WARP).read());
            let group = Self {
                output: output - side.first,
                position: side.group(output)[0],
                digits,
                first_digits,
                steps: side.weights.span,
            };
            let mut line = member * run;
            while line < lines {
                each(&group, line);
                line += members * run;
            }
            output += WARPS * GROUP as i32;
        }
    }

    /// The results of `N` matrices of samples, which `samples` gives for each step. They are still to be saturated.
    #[inline(always)]
    unsafe fn products<const N: usize>(&self, samples: impl Fn(i32) -> [[u32; 4]; N]) -> [[i32; 4]; N] {
        let mut sums = [[[i32::START; 4], [0; 4], [0; 4]]; N];
        let mut add = |samples: [[u32; 4]; N], digits: [[u32; 2]; 3]| {
            for (matrix, digit) in (0..3 * N).map(|i| (i / 3, i % 3)) {
                sums[matrix][digit] = simt::mma_bytes(samples[matrix], digits[digit], sums[matrix][digit]);
            }
        };
        add(samples(0), self.first_digits);
        for step in 1..self.steps {
            add(samples(step), from_fn(|digit| self.digits.at((3 * step as usize + digit) * WARP).read()));
        }
        sums.map(|[low, middle, high]| {
            from_fn(|i| low[i].wrapping_add(middle[i].wrapping_add(high[i] << 8) << 8) >> FRACTION_BITS)
        })
    }
}

/// Along `rows` rows of pixels with `C` channels, of which the first in `from` is pixel `origin`. A line is a row, and each
/// channel is a matrix.
///
/// # Safety
///
/// Both have room for whole runs of 16 rows, groups and steps. The whole block calls this together.
#[inline(always)]
pub unsafe fn across<const C: usize>(side: &Side, origin: i32, from: Rows, to: Rows, rows: i32) {
    let (line, part) = own_place();
    Group::for_each(side, rows, 16, |group, top| {
        let own = from.at(top + line, (group.position - origin + 4 * part) * C as i32);
        let results = group.products::<C>(|step| {
            let pixel = |i: usize| step * STEP as i32 + 16 * (i / 2) as i32;
            let fours: [[u32; C]; 4] =
                from_fn(|i| channels_apart(own.at(8 * (i % 2) as i32, pixel(i) * C as i32)));
            from_fn(|channel| fours.map(|four| four[channel]))
        });
        for half in 0..2 {
            let sample = |i: usize| results[i % C][2 * half + i / C];
            let pair = |i: usize, rest: u32| pack_bytes(sample(2 * i), sample(2 * i + 1), rest);
            let pixels = to.at(top + line + 8 * half as i32, (group.output + 2 * part) * C as i32).start;
            match C {
                2 => pixels.cast().write(pair(0, pair(1, 0))),
                4 => pixels.cast().write([pair(0, pair(1, 0)), pair(2, pair(3, 0))]),
                _ => (0..C).for_each(|i| pixels.cast::<u16>().at(i as i32).write(pair(i, 0) as u16)),
            }
        }
    });
}

/// Down `bytes` columns, of which the first row in `from` is row `origin`. A lane reads a word of every fourth row, which
/// gives it two lines of each of two matrices.
///
/// # Safety
///
/// Both have room for whole runs of 32 bytes, groups and steps. The whole block calls this together.
#[inline(always)]
pub unsafe fn down(side: &Side, origin: i32, from: Rows, to: Rows, bytes: i32) {
    let (line, part) = own_place();
    Group::for_each(side, bytes, 32, |group, left| {
        let own = from.at(group.position - origin + part, left + 4 * line);
        let [a, b] = group.products::<2>(|step| {
            let columns = |first: i32| {
                transposed(from_fn(|i| own.at(step * STEP as i32 + first + 4 * i as i32, 0).read()))
            };
            let (upper, lower) = (columns(0), columns(16));
            from_fn(|matrix| {
                [upper[2 * matrix], upper[2 * matrix + 1], lower[2 * matrix], lower[2 * matrix + 1]]
            })
        });
        for i in 0..2 {
            let word = to.at(group.output + 2 * part + i as i32, left + 4 * line).start.cast::<u32>();
            word.write(pack_bytes(a[i], a[2 + i], pack_bytes(b[i], b[2 + i], 0)));
        }
    });
}

/// A word for each channel of the four pixels at `pixels`.
#[inline(always)]
unsafe fn channels_apart<const C: usize>(pixels: Rows) -> [u32; C] {
    let words = match C {
        1 => [pixels.read::<u32>(); 4],
        2 => {
            let [a, b]: [u32; 2] = pixels.read();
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
