//! The horizontal and the vertical pass of one step, as MMAs. Read `band.rs` first: it defines blocks, lines, `g` and `q`.
//!
//! The naive version, for a strip of `T` tiles. Each name stands for a 16x16 matrix, and `*` filters along one axis. The
//! horizontal weights have `blocks` blocks and the vertical ones `K`, which has nothing to do with the MMA's k.
//!
//! ```text
//! for step in 0..steps:                                       // 16 input rows each
//!     for tile in 0..T:
//!         rows[step][tile] = sum of horizontal[b] * stage[tile + b]        for b in 0..blocks
//! for group in 0..groups:                                     // 16 output rows each
//!     for tile in 0..T:
//!         output[group][tile] = sum of vertical[b] * rows[group + b][tile]   for b in 0..K
//! ```
//!
//! The optimisations:
//!
//! 1. **Each block of inputs is loaded once.** Neighbouring tiles read the same blocks of the stage, shifted by one. The loop
//!    over `b` is therefore outermost, and keeps a ring of `T` blocks in registers. Each turn loads one new block and one
//!    block of weights, and uses them for all `T` tiles. It is unrolled `T` times, so that the ring's indices are constants.
//!
//! 2. **No data moves between the passes.** The lane that receives a horizontal sum is the lane that must supply it to the
//!    vertical MMA. A tile's 16 lines are two *sets* of 8, one MMA each. Line `n` of set `s` is row `2n + s` of the tile,
//!    because `stage.rs` permutes the rows. A lane receives lines `2q` and `2q + 1` of both sets, which are four adjacent rows:
//!
//!    ```text
//!                      column 2g      column 2g + 1        sums[set][2 * output + line]
//!    row 4q           sums[0][0]       sums[0][2]          set 0, line 2q
//!    row 4q + 1       sums[1][0]       sums[1][2]          set 1, line 2q
//!    row 4q + 2       sums[0][1]       sums[0][3]          set 0, line 2q + 1
//!    row 4q + 3       sums[1][1]       sums[1][3]          set 1, line 2q + 1
//!                      = quad 0         = quad 1
//!    ```
//!
//!    [`quads`] does this regrouping, which only renames registers. Four adjacent inputs of one column are exactly a B fragment
//!    of the vertical pass, whose set `s` then has the columns `2g + s`. The vertical result has the same layout with rows
//!    and columns swapped, so [`quads`] of it gives four adjacent samples of rows `2g` and `2g + 1`: one vector store each.
//!
//! 3. **The vertical pass scatters instead of gathering.** `rows` is never kept. Each step adds its rows at once to the `K`
//!    groups of output that read them, and the oldest of those is then complete. With `K = 3`:
//!
//!    ```text
//!                step 0         step 1         step 2               step 3
//!    group 0   vertical[0]    vertical[1]    vertical[2], store
//!    group 1                  vertical[0]    vertical[1]          vertical[2], store
//!    group 2                                 vertical[0]          vertical[1]
//!    ```
//!
//! 4. **Special floats are detected afterwards.** An MMA multiplies every input of a line by every weight, zeros included, so
//!    one NaN or infinity spoils all 16 outputs. Tiny values lose their low part to underflow. Rather than test each input,
//!    the warp tests the horizontal sums, and votes. If any is suspect, both passes of this step use FMAs instead:
//!    the vertical pass too, or it would spread a NaN down its column. Tiny values beside ordinary ones pass the test, and may,
//!    since the error bound is relative to the largest input.
//!
//! 5. **A purely vertical filter of `f32` skips the horizontal pass**, and loads its quads straight from the stage. The host
//!    asks for that with `blocks == 0`, except of the kernels with `K` = 1 or 4, which lack this path.
//!
//! # Safety
//!
//! The whole warp calls each function together.

use crate::{
    collective::Warp,
    ops::filter::{
        mma::{
            band::{MmaLane, MmaSample, ToeplitzTable, WarpAccumulators, WarpQuads},
            fragment::BIAS,
        },
        spec::{args::WarpMmaArgs, tuning::can_skip_horizontal},
    },
    simt::{self, Shared},
};

/// Regroups each tile's two accumulators as two quads: one output of four adjacent lines each. See optimisation 2.
#[inline(always)]
fn quads<const T: usize>(sums: &WarpAccumulators<T>) -> WarpQuads<T> {
    let quad = |tile: usize, output: usize| {
        core::array::from_fn(|i| {
            let (set, line) = (i % 2, i / 2);
            sums[tile][set][2 * output + line]
        })
    };
    core::array::from_fn(|tile| [quad(tile, 0), quad(tile, 1)])
}

/// The horizontal pass over a complete `stage`. Also returns whether it took the FMA fallback.
#[inline(always)]
pub unsafe fn filter_rows<S: MmaSample, const K: usize, const T: usize>(
    stage: Shared<u8>,
    table: &ToeplitzTable,
    args: &WarpMmaArgs,
) -> (WarpQuads<T>, bool) {
    let line = |i: i32| stage.at(i * args.stage.pitch).cast::<S>();
    if size_of::<S>() == 4 && can_skip_horizontal(K) && args.blocks == 0 {
        let rows = unfiltered(table.lane, |i| line(i).cast());
        return (rows, needs_fma_fallback(8 * T, |n| rows[n / 8][n / 4 % 2][n % 4]));
    }
    let (own_line, quad) = (table.lane.group_id(), table.lane.thread_in_group());
    let lines = [own_line, own_line + 8].map(|i| line(i).at(args.stage.window_start + 4 * quad));
    let load = |block: i32| lines.map(|line| S::load(line.at(16 * block), args.signed != 0));

    // Optimisation 1. Block `n` of the stage is at `inputs[n % T]`, and tile `t` multiplies block `t + b` by the weights' block `b`.
    let mut inputs: [[S::Inputs; 2]; T] = core::array::from_fn(|block| load(block as i32));
    let mut sums = [[[S::NOTHING; 4]; 2]; T];
    add_block::<S, T>(&S::weights(table, 0), |tile| inputs[tile], &mut sums);
    let mut done = 1;
    'blocks: loop {
        for i in 0..T {
            let block = done + i as i32;
            if block >= args.blocks {
                break 'blocks;
            }
            let weights = S::weights(table, block);
            inputs[i] = load(block + T as i32 - 1);
            add_block::<S, T>(&weights, |tile| inputs[(i + 1 + tile) % T], &mut sums);
        }
        done += T as i32;
    }
    // Optimisation 4. A non-finite input spoils every output of its line, so testing one of the lane's two outputs is enough.
    if !S::IS_FLOAT || !needs_fma_fallback(4 * T, |n| sums[n / 4][n / 2 % 2][n % 2]) {
        return (quads(&sums), false);
    }

    let mut sums = [[[0.0; 4]; 2]; T];
    for block in 0..args.blocks {
        S::add_with_fma(table, block, &core::array::from_fn(|tile| load(block + tile as i32)), &mut sums);
    }
    (quads(&sums), true)
}

/// The quads that a horizontal filter with the single tap 1 would give. `line(i)` is the address of line `i` of the stage.
#[inline(always)]
unsafe fn unfiltered<const T: usize>(lane: MmaLane, line: impl Fn(i32) -> Shared<f32>) -> WarpQuads<T> {
    // Opaque to LLVM, which would otherwise hoist all these addresses out of the main loop and raise register pressure.
    let (first, column) = (simt::opaque(2 * lane.thread_in_group()), simt::opaque(lane.first_output()));
    let lines: [Shared<u64>; 4] =
        core::array::from_fn(|i| line(first + (i / 2 + i % 2 * 8) as i32).at(column).cast());
    core::array::from_fn(|tile| {
        let pairs = lines.map(|line| line.at(8 * tile as i32).read());
        [0, 32].map(|shift| pairs.map(|pair| f32::from_bits((pair >> shift) as u32)))
    })
}

/// Whether, in any lane, half the mean magnitude of a constant `count` of values is not finite, or is tiny without being 0.
#[inline(always)]
unsafe fn needs_fma_fallback(count: usize, value: impl Fn(usize) -> f32) -> bool {
    // About 2^13 times the least normal `f32`: below this, the 13 bits of a low part start to be subnormal.
    const TINY: f32 = 1e-34;
    // Four partial sums shorten the dependency chain, and the factor of a half keeps them from overflowing.
    let mut parts = [0.0; 4];
    for n in 0..count {
        parts[n % 4] = simt::fma_f32(value(n).abs(), 0.5 / count as f32, parts[n % 4]);
    }
    let size = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    Warp::full().any(size != 0.0 && !(TINY..f32::INFINITY).contains(&size))
}

/// The vertical pass: adds a step's `rows` to the groups of output that read them, and calls `finish` with the one that is then
/// complete.
///
/// On return, `pending[age]` holds the partial sums of group `step - age`, which has had the weights' blocks `0..=age`. The last
/// entry is never used: it exists because an array's length cannot be written `K - 1`. `is_wanted(age)` is false if that group
/// lies outside the rows that this warp writes.
///
/// Sums of `u8` start from [`BIAS`], which is 1024. They are still `f32` with a fraction here. The store converts them to `f16`,
/// whose spacing from 1024 on is 1, and that rounds each to the nearest level and leaves the level in the low byte.
#[inline(always)]
pub unsafe fn filter_columns<S: MmaSample, const K: usize, const T: usize>(
    (rows, uses_fma): (&WarpQuads<T>, bool),
    table: &ToeplitzTable,
    is_wanted: impl Fn(usize) -> bool,
    pending: &mut [WarpAccumulators<T>; K],
    finish: impl Fn(&WarpQuads<T>),
) {
    let inputs: [[S::Inputs; 2]; T] = core::array::from_fn(|tile| rows[tile].map(S::split));
    let start = if size_of::<S>() == 1 { BIAS } else { S::NOTHING };
    // Oldest first, so that `pending[age - 1]` is read before it is overwritten.
    for age in (0..K).rev() {
        if is_wanted(age) {
            let mut sums = if age == 0 { [[[start; 4]; 2]; T] } else { pending[age - 1] };
            if S::IS_FLOAT && uses_fma {
                S::add_with_fma(table, age as i32, &inputs, &mut sums);
            } else {
                add_block::<S, T>(&S::weights(table, age as i32), |tile| inputs[tile], &mut sums);
            }
            if age < K - 1 { pending[age] = sums } else { finish(&quads(&sums)) }
        }
    }
}

/// Adds the product of one block of `weights` and each tile's `inputs` to `sums`.
#[inline(always)]
unsafe fn add_block<S: MmaSample, const T: usize>(
    weights: &S::Weights,
    inputs: impl Fn(usize) -> [S::Inputs; 2],
    sums: &mut WarpAccumulators<T>,
) {
    for tile in 0..T {
        for set in 0..2 {
            sums[tile][set] = S::add_product(weights, &inputs(tile)[set], sums[tile][set]);
        }
    }
}
