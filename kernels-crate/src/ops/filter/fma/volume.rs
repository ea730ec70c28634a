//! `volume_fma`: separable filters of grey volumes with few taps, in one launch (2.5-D blocking).
//!
//! A thread block keeps to one tile in x and y, and walks along z. For each slice:
//!
//! ```text
//! volume --filter along y--> tile --filter along x--> two quads --filter along z--> partial sums of the --> volume
//!          (registers)       (shared memory)          for each thread               next slices (registers)
//! ```
//!
//! The next slice's loads are in flight meanwhile. The tile is double-buffered, so one barrier for each slice is enough.

use super::zeros::any_nan;
use crate::{
    collective::Block,
    ops::filter::{
        place::image,
        results::{self, StoreAddress, SumQuad},
        spec::{
            args::{VOLUME_TAPS as TAPS, VolumeArgs},
            tuning::{VOLUME_RESIDENT, VOLUME_THREADS, VOLUME_TILE},
            zeros::reads,
        },
    },
    simt::{self, Global, Shared, shared},
    spec::{
        number::{DType, Number},
        sample::Level,
    },
};

const WIDTH: usize = VOLUME_TILE[0];
const HEIGHT: usize = VOLUME_TILE[1];
/// The columns of the tile, halo included.
const COLUMNS: usize = WIDTH + TAPS - 1;
/// In the pass along y: the threads that share a column, the rows that each of them filters, and the rows that it reads.
const SHARING: usize = VOLUME_THREADS / COLUMNS;
const RUN: usize = HEIGHT.div_ceil(SHARING);
const INPUTS: usize = RUN + TAPS - 1;
const CELLS: usize = SHARING * RUN * COLUMNS;
/// The entries for each of those threads in the table of row offsets, padded to whole vectors.
const STARTS: usize = INPUTS.next_multiple_of(4);

/// One thread's part of a column of the tile.
struct SliceColumn<'a, T> {
    args: &'a VolumeArgs,
    /// The top of the column, in the volume's first slice.
    top: Global<T>,
    /// The offset in samples from there to each of this thread's rows, with the border applied.
    starts: Shared<[u32; 4]>,
}

impl<T: Level + Number> SliceColumn<'_, T> {
    /// This thread's samples in slice `z`, which may lie outside the volume. An unsigned sample is used as the subnormal
    /// `level * 2^-149`, which needs no conversion.
    ///
    /// # Safety
    ///
    /// The table of row offsets has been written.
    #[inline(always)]
    unsafe fn read(&self, z: i32) -> [f32; INPUTS] {
        let top = self.top.skip(i64::from(self.args.axes[2].source(z)) * self.args.src.row);
        let starts: [[u32; 4]; STARTS / 4] = core::array::from_fn(|i| self.starts.at(i as i32).read());
        core::array::from_fn(|i| {
            let sample = top.at(starts[i / 4][i % 4] as usize).read();
            if matches!(T::TYPE, DType::U8 | DType::U16) {
                f32::from_bits(sample.to_word() as u32)
            } else {
                sample.to_real()
            }
        })
    }
}

/// Calls `each` with the indices `1..taps`, rounded up to whole groups, since a branch for each tap would cost half as much
/// again as the tap.
///
/// The weights past `taps` are 0, which is harmless for integers. Floats must not meet them, because of NaN, so they have groups
/// of two, and the host gives them only odd numbers of taps.
#[inline(always)]
fn each_later_tap<T: Level>(taps: i32, mut each: impl FnMut(usize)) {
    let group = if T::TOP.is_some() { 4 } else { 2 };
    for first in (0..TAPS / group).map(|i| 1 + i * group) {
        if first == 1 && T::TOP.is_some() || (first as i32) < taps {
            (first..first + group).for_each(&mut each);
        }
    }
}

/// `weight * input + sum`. If it `skips_zeros`, a zero weight reads nothing.
#[inline(always)]
fn add_tap(weight: f32, input: f32, sum: f32, skips_zeros: bool) -> f32 {
    if skips_zeros && !reads(weight) { sum } else { simt::fma_f32(weight, input, sum) }
}

/// `sums[line][i]` is the sum of `weights[t] * inputs(line, i + t)` for `t` in `0..taps`.
#[inline(always)]
fn filter_lines<T: Level, const L: usize, const N: usize>(
    weights: &[f32; TAPS],
    taps: i32,
    skips_zeros: bool,
    inputs: impl Fn(usize, usize) -> f32,
) -> [[f32; N]; L] {
    let first = |input: f32| if skips_zeros && !reads(weights[0]) { 0.0 } else { weights[0] * input };
    let mut sums: [[f32; N]; L] =
        core::array::from_fn(|line| core::array::from_fn(|i| first(inputs(line, i))));
    each_later_tap::<T>(taps, |tap| {
        for n in 0..L * N {
            let sum = &mut sums[n / N][n % N];
            *sum = add_tap(weights[tap], inputs(n / N, n % N + tap), *sum, skips_zeros);
        }
    });
    sums
}

/// The grid's x is the tile, its y the band of slices, and its z the volume. If the filter `HAS_ZEROS`, a block whose
/// results hold a NaN walks a second time, and skips the zero weights.
///
/// # Safety
///
/// Slices are packed, and the border is no constant. The taps along z run from the last to the first.
#[inline(always)]
pub unsafe fn run<T: Level + Number, const HAS_ZEROS: bool>(
    src: Global<u8>,
    dst: Global<u8>,
    args: &VolumeArgs,
) {
    simt::launch_bounds::<VOLUME_THREADS, VOLUME_RESIDENT>();
    let memory = (shared![u32; SHARING * STARTS], shared![f32; 2 * CELLS]);
    let has_nan = walk::<T>(src, dst, args, memory, false);
    if HAS_ZEROS && Block::linear::<VOLUME_THREADS>().any(has_nan) {
        walk::<T>(src, dst, args, memory, true);
    }
}

/// Filters the block's tile in each of its slices. Returns whether any of this thread's results is NaN.
///
/// # Safety
///
/// As for [`run`], and the whole block calls this together.
#[inline(always)]
unsafe fn walk<T: Level + Number>(
    src: Global<u8>,
    dst: Global<u8>,
    args: &VolumeArgs,
    (starts, tiles): (Shared<u32>, Shared<f32>),
    skips_zeros: bool,
) -> bool {
    let [x, y, z] = &args.axes;
    let ([tile, band, _], thread) = (simt::block_index(), simt::thread_index() as i32);
    // Opaque in the second walk, or LLVM would keep its addresses in registers throughout the first.
    let anew = |index: i32| if skips_zeros { simt::opaque(index) } else { index };
    let (tile, band, thread) = (anew(tile as i32) as u32, anew(band as i32), anew(thread));
    let left = (tile % args.across.max(1)) as i32 * WIDTH as i32;
    let top = (tile / args.across.max(1)) as i32 * HEIGHT as i32;
    let front = band * args.span;
    let steps = (args.slices - front).min(args.span) + z.taps - 1;
    let first = args.front + front - z.lead;

    if thread < (SHARING * STARTS) as i32 {
        let row = top - y.lead + thread / STARTS as i32 * RUN as i32 + thread % STARTS as i32;
        starts.at(thread).write((y.source(row) * x.len) as u32);
    }
    simt::sync_block();
    let (part, own_column) = (thread / COLUMNS as i32, thread % COLUMNS as i32);
    let has_column = part < SHARING as i32;
    let volume = image(src, args.src.image).cast::<T>();
    let column = SliceColumn {
        args,
        top: volume.at(x.source(left - x.lead + own_column) as usize),
        starts: starts.at(part.min(SHARING as i32 - 1) * STARTS as i32).cast(),
    };

    // The thread's first quad. Its second is half a tile further down.
    let (own_x, own_y) = (thread % (WIDTH / 4) as i32 * 4, thread / (WIDTH / 4) as i32);
    let half = HEIGHT as i32 / 2;

    let mut has_nan = false;
    let mut ring: [[SumQuad; 2]; TAPS + 1] = [[[0.0; 4]; 2]; TAPS + 1];
    let mut samples = column.read(first);
    for step in 0..steps {
        let cells = tiles.at(step % 2 * CELLS as i32);
        if has_column {
            let [sums] = filter_lines::<T, 1, RUN>(&args.taps[1], y.taps, skips_zeros, |_, i| samples[i]);
            let own = cells.at(part * (RUN * COLUMNS) as i32 + own_column);
            (0..RUN).for_each(|i| own.at((i * COLUMNS) as i32).write(sums[i]));
            samples = column.read(first + step + 1);
        }
        simt::sync_block();

        let line = |row: i32| -> [SumQuad; 3] {
            core::array::from_fn(|i| {
                cells.at(row * COLUMNS as i32 + own_x).cast::<SumQuad>().at(i as i32).read()
            })
        };
        let lines = [line(own_y), line(own_y + half)];
        let filtered =
            filter_lines::<T, 2, 4>(&args.taps[0], x.taps, skips_zeros, |line, i| lines[line][i / 4][i % 4]);
        // `ring[i]` is finished `i` steps from now. Those past the taps stay zero.
        let mut advance = |i: usize| {
            for n in 0..8 {
                ring[i][n / 4][n % 4] =
                    add_tap(args.taps[2][i], filtered[n / 4][n % 4], ring[i + 1][n / 4][n % 4], skips_zeros);
            }
        };
        advance(0);
        each_later_tap::<T>(z.taps, advance);

        if step >= z.taps - 1 {
            has_nan |= any_nan(ring[0].as_flattened());
            let slice =
                image(dst, args.dst.image).skip(i64::from(front + step - (z.taps - 1)) * args.dst.row);
            let is_float = T::TOP.is_none();
            results::store(&args.results, is_float, 2, |i| {
                let row = top + own_y + i as i32 * half;
                let sample = row.wrapping_mul(x.len).wrapping_add(left + own_x) as u32;
                let room = if row < y.len { x.len - left - own_x } else { 0 };
                let sums = if is_float { results::scaled(&args.results, ring[0][i]) } else { ring[0][i] };
                (sums, StoreAddress::new(slice.stepped(sample, args.results.sample_bytes), room))
            });
        }
    }
    has_nan
}
