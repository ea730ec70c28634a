//! Separable filters of any type of sample and any channels, in which each warp works alone.
//!
//! A warp walks down a ribbon of an image, sixteen rows a step. Its block's one barrier waits for the weights.
//!
//! ```text
//! image --copies--> its own stages --filter_rows--> one step's --filter_columns--> the sums of the next --> image
//!                   (shared memory)                 rows (registers)               K - 1 steps (registers)
//! ```
//!
//! Columns count samples, so channels only spread the horizontal taps apart. Every second band is walked upwards.
//! Neighbours then read the rows that they share at the same time, and the second read comes from the cache.
//!
//! A filter too tall for the registers takes two launches with a window of 1. Each filters the rows and writes them as columns.
//!
//! A float that is not finite makes all that a product gives NaN, and one near the least loses its low part. A step that
//! meets either is done again, strictly.

mod output;
mod passes;
mod sides;
mod stage;
mod walk;

use super::band::{Banded, Quads, Table, Tiles};
use crate::{
    ops::filter::{
        results,
        spec::{
            args::RibbonArgs,
            tuning::{RIBBON_WARPS, entry_bytes, ribbon_stages, table_entries},
        },
    },
    simt::{self, Global, Shared, WARP},
    spec::number::Number,
};
use output::Output;
use passes::{filter_columns, filter_rows};
use stage::Stager;
use walk::Walk;

/// For a vertical window of `K` blocks, and a `tuning::Ribbon` of `T` tiles and `RESIDENT` blocks.
///
/// # Safety
///
/// The launch has shared memory for an image's `weights`, and then for each warp's stages. Those weights
/// are the horizontal table and, unless `K` is 1, the vertical one and that for walking upwards. A block has one image's.
#[inline(always)]
pub unsafe fn run<S: Banded + Number, const K: usize, const T: usize, const RESIDENT: usize>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    args: &RibbonArgs,
) {
    simt::launch_bounds::<{ RIBBON_WARPS * WARP }, RESIDENT>();
    simt::reads_unwritten();
    let walk = Walk::new(args, 16 * T, K > 1);
    let table_bytes = |blocks: i32| (table_entries(blocks as usize) * entry_bytes(S::TYPE)) as i32;
    let tables = simt::dynamic_shared().anchored();
    let tables_bytes = table_bytes(args.blocks) + if K > 1 { 2 * table_bytes(K as i32) } else { 0 };
    fetch_tables(tables, weights.stepped(walk.image, args.weights_image), tables_bytes);

    let count = ribbon_stages(K) as i32;
    let own_memory = tables.at(tables_bytes + walk.warp * count * 16 * args.stage.pitch);
    let stage = |step: i32| own_memory.at((step & (count - 1)) * 16 * args.stage.pitch);
    let stager = Stager::<S>::new(src, &walk, S::IS_FLOAT);
    let groups = (walk.height + 15) / 16;
    let steps = if groups > 0 { groups + K as i32 - 1 } else { 0 };
    stager.request(stage(0), 0, steps);
    simt::wait_for_copies::<1>();
    simt::sync_block();

    let horizontal = Table { start: tables, blocks: args.blocks, lane: walk.lane };
    let skipped = table_bytes(args.blocks) + i32::from(walk.upwards) * table_bytes(K as i32);
    let vertical = Table { start: tables.at(skipped), blocks: K as i32, lane: walk.lane };
    let output = Output::new(dst, &walk, K == 1);
    let scaled = |quads: &Quads<T>| -> Quads<T> {
        core::array::from_fn(|tile| quads[tile].map(|sums| results::scaled(&args.results, sums)))
    };

    let mut pending: [Tiles<T>; K] = [[[[0.0; 4]; 2]; T]; K];
    for step in 0..steps {
        // The next rows are asked for as soon as there is a stage for them.
        stager.receive(stage(step), step);
        if count == 2 {
            stager.request(stage(step + 1), step + 1, steps);
        }
        let (rows, is_strict) = filter_rows::<S, K, T>(stage(step), &horizontal, args);
        if count == 1 {
            simt::sync_warp();
            stager.request(stage(step + 1), step + 1, steps);
        }
        if K == 1 {
            output.store_turned(step, &scaled(&rows));
            continue;
        }
        let is_wanted = |age: usize| (0..groups).contains(&(step - age as i32));
        filter_columns::<S, K, T>((&rows, is_strict), &vertical, is_wanted, &mut pending, |done| {
            // The weights of integers are scaled so that their sums need not be.
            let group = step - (K as i32 - 1);
            match size_of::<S>() {
                1 => output.store_bytes(group, done),
                _ if S::IS_FLOAT => output.store(group, &scaled(done), true),
                _ => output.store(group, done, false),
            }
        });
    }
}

/// Starts to copy `bytes` bytes, a multiple of 16, as a group of its own.
///
/// # Safety
///
/// Both sides have them. The whole block calls this.
#[inline(always)]
unsafe fn fetch_tables(to: Shared<u8>, from: Global<u8>, bytes: i32) {
    let mut at = 16 * simt::thread_index() as i32;
    while at < bytes {
        to.at(at).cast::<[u32; 4]>().copy_from(from.at(at as usize).cast());
        at += 16 * (RIBBON_WARPS * WARP) as i32;
    }
    simt::commit_copies();
}
