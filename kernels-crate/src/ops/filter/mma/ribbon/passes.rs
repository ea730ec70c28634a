//! The two banded products of a step.
//!
//! # Safety
//!
//! The whole warp calls each function together.

use crate::{
    ops::filter::{
        mma::{
            band::{Banded, Lane, Quads, Table, Tiles},
            fragment::BIAS,
        },
        spec::{args::RibbonArgs, tuning::ribbon_skips_rows},
    },
    simt::{self, Shared},
};

#[inline(always)]
fn quads<const T: usize>(sums: &Tiles<T>) -> Quads<T> {
    let quad = |tile: usize, output: usize| core::array::from_fn(|i| sums[tile][i % 2][2 * output + i / 2]);
    core::array::from_fn(|tile| [quad(tile, 0), quad(tile, 1)])
}

/// The horizontal pass over a whole `stage`, and whether it had to be strict.
#[inline(always)]
pub unsafe fn filter_rows<S: Banded, const K: usize, const T: usize>(
    stage: Shared<u8>,
    table: &Table,
    args: &RibbonArgs,
) -> (Quads<T>, bool) {
    let line = |i: i32| stage.at(i * args.stage.pitch).cast::<S>();
    if size_of::<S>() == 4 && ribbon_skips_rows(K) && args.blocks == 0 {
        let rows = unfiltered(table.lane, |i| line(i).cast());
        return (rows, needs_strictness(8 * T, |n| rows[n / 8][n / 4 % 2][n % 4]));
    }
    let (own_line, quad) = (table.lane.line(), table.lane.quad());
    let lines = [own_line, own_line + 8].map(|i| line(i).at(args.stage.window + 4 * quad));
    let load = |block: i32| lines.map(|line| S::load(line.at(16 * block), args.signed != 0));

    // Tile `t` reads the blocks of inputs from `t` on. Each is loaded once, and block `b` lies at `inputs[b % T]`.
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
    // An input that is not finite spoils all the outputs of its line, so a lane looks at one of its two.
    if !S::IS_FLOAT || !needs_strictness(4 * T, |n| sums[n / 4][n / 2 % 2][n % 2]) {
        return (quads(&sums), false);
    }

    let mut sums = [[[0.0; 4]; 2]; T];
    for block in 0..args.blocks {
        S::add_strictly(table, block, &core::array::from_fn(|tile| load(block + tile as i32)), &mut sums);
    }
    (quads(&sums), true)
}

/// What the horizontal pass would give for a single tap of 1. `line` gives those of a whole stage.
#[inline(always)]
unsafe fn unfiltered<const T: usize>(lane: Lane, line: impl Fn(i32) -> Shared<f32>) -> Quads<T> {
    // Hidden, or all these places would take registers throughout.
    let (first, column) = (simt::opaque(2 * lane.quad()), simt::opaque(lane.output()));
    let lines: [Shared<u64>; 4] =
        core::array::from_fn(|i| line(first + (i / 2 + i % 2 * 8) as i32).at(column).cast());
    core::array::from_fn(|tile| {
        let pairs = lines.map(|line| line.at(8 * tile as i32).read());
        [0, 32].map(|shift| pairs.map(|pair| f32::from_bits((pair >> shift) as u32)))
    })
}

/// Whether any lane's values, a constant `count` of them, are not finite, or are so small that their low parts are subnormal.
#[inline(always)]
unsafe fn needs_strictness(count: usize, value: impl Fn(usize) -> f32) -> bool {
    const TINY: f32 = 1e-34;
    let mut parts = [0.0; 4];
    for n in 0..count {
        parts[n % 4] = simt::fma_f32(value(n).abs(), 0.5 / count as f32, parts[n % 4]);
    }
    let size = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    simt::ballot(size != 0.0 && !(TINY..f32::INFINITY).contains(&size)) != 0
}

/// Adds a step's `rows` to the sums of the outputs that read them, and gives `finish` those that are then done.
///
/// `pending[age]` belongs to the sixteen rows of output that began `age` steps before the last. Those of an age that is
/// not `wanted` lie outside the walk.
#[inline(always)]
pub unsafe fn filter_columns<S: Banded, const K: usize, const T: usize>(
    (rows, is_strict): (&Quads<T>, bool),
    table: &Table,
    is_wanted: impl Fn(usize) -> bool,
    pending: &mut [Tiles<T>; K],
    finish: impl Fn(&Quads<T>),
) {
    let inputs: [[S::Inputs; 2]; T] = core::array::from_fn(|tile| rows[tile].map(S::split));
    let start = if size_of::<S>() == 1 { BIAS } else { S::NOTHING };
    for age in (0..K).rev() {
        if is_wanted(age) {
            let mut sums = if age == 0 { [[[start; 4]; 2]; T] } else { pending[age - 1] };
            if S::IS_FLOAT && is_strict {
                S::add_strictly(table, age as i32, &inputs, &mut sums);
            } else {
                add_block::<S, T>(&S::weights(table, age as i32), |tile| inputs[tile], &mut sums);
            }
            if age < K - 1 { pending[age] = sums } else { finish(&quads(&sums)) }
        }
    }
}

/// Adds the product of one block of `weights` and each tile's `inputs` to `sums`.
#[inline(always)]
unsafe fn add_block<S: Banded, const T: usize>(
    weights: &S::Weights,
    inputs: impl Fn(usize) -> [S::Inputs; 2],
    sums: &mut Tiles<T>,
) {
    for tile in 0..T {
        for set in 0..2 {
            sums[tile][set] = S::add_product(weights, &inputs(tile)[set], sums[tile][set]);
        }
    }
}
