//! Block kernels.

use crate::general::Mass;
use core::mem;
use ironwarp_kernel::{Array, Atomics, Block, PerThread, Row, Shared, Tile, block, f16};

/// The padding puts each item of a column in another shared memory bank.
#[block(shape = [matrix[1], matrix[0]], T = [u8, f32])]
pub fn transpose<T: bytemuck::Pod + Sync>(
    block: Block<256>,
    matrix: Array<T, 2>,
    mut tile: Shared<T, 32, 32, 1>,
    out: Tile<T, 32, 32>,
) {
    let [left, top] = out.origin();
    block.copy(&mut tile, matrix, [top, left], T::zeroed());
    let tile = block.share(&mut tile);
    block.fill(out, |_, [y, x]| tile[[x, y]]);
}

/// As `general::pull`, with the bodies in tiles. A body with no mass pads the last tile.
#[block(shape = bodies, cost = 1_000_000)]
pub fn tiled_pull(block: Block<256>, bodies: &[Mass], mut tile: Shared<Mass, 256>, out: Tile<[f32; 3], 256>) {
    let body = |index: usize| bodies.get(index).copied().unwrap_or(Mass { position: [0.0; 3], mass: 0.0 });
    let own = block.each(|thread| body(out.origin()[0] + thread.index()));
    let mut pulls = block.each(|_| [0.0_f32; 3]);
    for step in 0..bodies.len().div_ceil(256) {
        block.store(&mut tile, |thread| body(256 * step + thread.index()));
        let tile = block.share(&mut tile);
        block.update(&mut pulls, |thread, pull| {
            for other in tile.as_slice() {
                let [x, y, z] = [0, 1, 2].map(|axis| other.position[axis] - own[thread].position[axis]);
                let inverse = 1.0 / (x * x + y * y + z * z + 0.01).sqrt();
                let strength = other.mass * inverse * inverse * inverse;
                *pull = [pull[0] + x * strength, pull[1] + y * strength, pull[2] + z * strength];
            }
        });
    }
    block.store(out, |thread| pulls[thread]);
}

/// Adds each item's neighbour to it, `steps` times. It double-buffers, so a step has one barrier.
#[block(shape = values)]
pub fn double_buffered(
    block: Block<64>,
    values: &[u32],
    #[uniform] steps: u32,
    first: Shared<u32, 100>,
    second: Shared<u32, 100>,
    out: Tile<u32, 100>,
) {
    let (mut current, mut next) = (first, second);
    block.fill(&mut current, |_, [i, _]| values.get(out.origin()[0] + i).copied().unwrap_or(0));
    for _ in 0..steps {
        {
            let old = block.share(&mut current);
            block.fill(&mut next, |_, [i, _]| old[i].wrapping_add(old[(i + 37) % 100]));
        }
        mem::swap(&mut current, &mut next);
    }
    let last = block.share(&mut current);
    block.fill(out, |_, [i, _]| last[i]);
}

/// Gives each thread the value of the thread 33 further on, `turns` times.
#[inline(never)]
fn rotate(
    block: Block<96>,
    list: &mut Shared<u32, 96>,
    values: PerThread<u32>,
    turns: u32,
) -> PerThread<u32> {
    if turns == 0 {
        return values;
    }
    let values = rotate(block, list, values, turns - 1);
    // Two writes in a row.
    block.fill(&mut *list, |_, _| 0);
    block.store(&mut *list, |thread| values[thread]);
    let view = block.share(list);
    let rotated = block.each(|thread| view[(thread.index() + 33) % 96]);
    // The next write needs its barrier even if the view never ends.
    if turns.is_multiple_of(2) {
        mem::forget(view);
    }
    rotated
}

/// Each block rotates as often as its index says, so the blocks differ in their barriers.
#[block]
pub fn rotated(block: Block<96>, mut list: Shared<u32, 96>, out: Tile<u32, 96>) {
    let values =
        rotate(block, &mut list, block.each(|thread| thread.index() as u32), block.index()[0] as u32);
    block.store(out, |thread| values[thread]);
}

/// Each row's running sums, and its total.
#[block(shape = values)]
pub fn running_sums(block: Block<64>, values: Array<f16, 2>, mut sums: Row<f32>, total: Tile<f32, 1>) {
    let mut carry = 0.0;
    for part in values.row(sums.index()).chunks(4 * 64) {
        let items = block.load::<f16, 4>(part, f16::ZERO);
        let own = block.each(|thread| {
            let [a, b, c, d] = items[thread].map(f16::to_f32);
            [a, a + b, a + b + c, a + b + c + d]
        });
        let before = block.exclusive_scan(|thread| own[thread][3], carry, |a, b| a + b);
        block.append(&mut sums, |thread| own[thread].map(|sum| before[thread] + sum));
        carry += block.reduce(|thread| own[thread][3], |a, b| a + b);
    }
    block.fill(total, |_, _| carry);
}

/// Each item's own column, and then a count that a function which is not associative has decided.
#[block]
pub fn disagreeing(
    block: Block<128>,
    mut list: Shared<u32, 128>,
    mut columns: Row<u32>,
    count: Tile<u32, 1>,
) {
    for part in 0..columns.remaining().div_ceil(8 * 128) {
        block.append(&mut columns, |thread| {
            core::array::from_fn::<u32, 8, _>(|i| (1024 * part + thread.offset_of(i)) as u32)
        });
    }
    let mixed = block.reduce(|thread| thread.index() as u32, |a, b| a.wrapping_mul(31) ^ b.rotate_left(7));
    for _ in 0..mixed % 5 {
        block.store(&mut list, |_| mixed);
        block.share(&mut list);
    }
    block.fill(count, |_, _| mixed);
}

/// A copy in patches of 2x4, and the largest item of each tile.
#[block(shape = image)]
pub fn patches(
    block: Block<32>,
    image: Array<u16, 2>,
    mut tile: Shared<u16, 8, 32, 2>,
    copy: Tile<u16, 8, 32>,
    largest: Tile<u16, 1, 1>,
) {
    let [top, left] = copy.origin();
    let own = block.each(|thread| {
        let [y, x] = thread.position::<8>();
        [0, 1].map(|i| [0, 1, 2, 3].map(|j| image.get_or([top + 2 * y + i, left + 4 * x + j], 0)))
    });
    block.store_patches(&mut tile, |thread| own[thread]);
    block.store_patches(copy, |thread| own[thread]);
    let tile = block.share(&mut tile);
    let most = block.reduce(|thread| (0..8).fold(0, |most, y| tile[[y, thread.index()]].max(most)), u16::max);
    block.fill(largest, |_, _| most);
}

/// Each block counts 1,000 bytes in shared memory. `extremes` gets the least and the greatest byte, and `parity` the
/// xor of `1 << byte % 64` over all bytes.
#[block]
pub fn block_histogram(
    block: Block<128>,
    bytes: &[u8],
    mut own: Shared<u32, 256>,
    bins: Atomics<u32, 1>,
    extremes: Atomics<f32, 1>,
    parity: Atomics<u64, 1>,
) {
    let part = bytes.chunks(1000).nth(block.index()[0]).unwrap_or_default();
    block.fill(&mut own, |_, _| 0);
    block.scatter(&mut own, |thread, own| {
        for &byte in part.iter().skip(thread.index()).step_by(128) {
            own.add(thread, [byte], 1);
        }
    });
    let own = block.share(&mut own);
    block.each(|thread| {
        for bin in [thread.index(), thread.index() + 128].into_iter().filter(|&bin| own[bin] > 0) {
            bins.add(thread, [bin], own[bin]);
            extremes.min(thread, [0], bin as f32);
            extremes.max(thread, [1], bin as f32);
            parity.update(thread, [0], |old| old ^ u64::from(own[bin] % 2) << (bin % 64));
        }
    });
}

/// Its shared array is larger than the 48 KiB that static shared memory can have.
#[block(shape = values)]
pub fn reversed(block: Block<1024>, values: &[f64], mut all: Shared<f64, 7000>, out: Tile<f64, 7000>) {
    let (first, len) = (out.origin()[0], out.extent()[0]);
    block.fill(&mut all, |_, [i, _]| values.get(first + i).copied().unwrap_or(0.0));
    let all = block.share(&mut all);
    block.fill(out, |_, [i, _]| all[len - 1 - i]);
}

/// Makes the `mistake` of this number, or none.
#[block]
pub fn careless(
    block: Block<32>,
    #[uniform] mistake: u32,
    mut list: Shared<u32, 32>,
    mut row: Row<u32>,
    out: Tile<u32, 1>,
) {
    if mistake != 1 {
        block.store(&mut list, |_| 1);
    }
    let list = block.share(&mut list);
    let ones = block.each(|thread| list[thread.index() + usize::from(mistake == 2)]);
    while row.remaining() > if mistake == 3 { 128 } else { 0 } {
        block.append(&mut row, |thread| [ones[thread]; 4]);
    }
    if mistake != 4 {
        block.fill(out, |_, _| 1);
    }
}
