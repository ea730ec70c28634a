//! The softmax of each row of a matrix: `exp(x - max) / sum`, where the maximum and the sum are block-wide reductions.

use ironwarp_kernel::{Array, Block, Float, PerThread, Row, block, f16, fast_exp};

/// The items that a thread holds in registers at one time.
const ITEMS: usize = 32;
/// The longest row that one warp holds in registers.
pub const SHORT_ROW: usize = 32 * ITEMS;

/// A warp for each row, which suits rows of up to [`SHORT_ROW`] items.
#[block(shape = scores, T = [f16, f32])]
pub fn warp_softmax<T: Float>(block: Block<32>, scores: Array<T, 2>, out: Row<T>) {
    softmax(block, scores.row(out.index()), out);
}

/// Four warps for each row, which suits longer rows.
#[block(shape = scores, T = [f16, f32])]
pub fn block_softmax<T: Float>(block: Block<128>, scores: Array<T, 2>, out: Row<T>) {
    softmax(block, scores.row(out.index()), out);
}

/// For a row of any length. The block takes the row in parts that fit its registers.
#[inline(always)]
fn softmax<T: Float, const THREADS: usize>(block: Block<THREADS>, row: &[T], mut out: Row<T>) {
    // Every thread sees the same length, so the whole block takes the same branch.
    if row.len() <= ITEMS * THREADS {
        let mut values = load(block, row);
        let max = maximum(block, &values);
        exponentiate(block, &mut values, max);
        let scale = 1.0 / total(block, &values);
        return block.append(&mut out, |thread| values[thread].map(|value| T::from_f32(value * scale)));
    }

    // A longer row is read twice. This is the "online" softmax: the sum so far is rescaled whenever the maximum grows.
    let (mut max, mut sum) = (f32::MIN, 0.0);
    for part in row.chunks(ITEMS * THREADS) {
        let mut values = load(block, part);
        let new_max = max.max(maximum(block, &values));
        exponentiate(block, &mut values, new_max);
        (max, sum) = (new_max, sum * fast_exp(max - new_max) + total(block, &values));
    }
    let scale = 1.0 / sum;
    for part in row.chunks(ITEMS * THREADS) {
        let mut values = load(block, part);
        exponentiate(block, &mut values, max);
        block.append(&mut out, |thread| values[thread].map(|value| T::from_f32(value * scale)));
    }
}

type Values = PerThread<[f32; ITEMS]>;

/// Coalesced vector loads. Minus infinity pads a short part, since it changes neither the maximum nor the sum.
#[inline(always)]
fn load<T: Float, const THREADS: usize>(block: Block<THREADS>, part: &[T]) -> Values {
    let items = block.load(part, -T::INFINITY);
    block.each(|thread| items[thread].map(T::to_f32))
}

#[inline(always)]
fn maximum<const THREADS: usize>(block: Block<THREADS>, values: &Values) -> f32 {
    block.reduce(|thread| values[thread].iter().fold(f32::MIN, |max, &value| max.max(value)), f32::max)
}

#[inline(always)]
fn exponentiate<const THREADS: usize>(block: Block<THREADS>, values: &mut Values, max: f32) {
    block.update(values, |_, own| own.iter_mut().for_each(|value| *value = fast_exp(*value - max)));
}

#[inline(always)]
fn total<const THREADS: usize>(block: Block<THREADS>, values: &Values) -> f32 {
    block.reduce(|thread| values[thread].iter().sum(), |a, b| a + b)
}
