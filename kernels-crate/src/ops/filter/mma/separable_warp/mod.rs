//! `separable_mma_warp`: separable filters of any type but `f64`, with any number of channels. Each warp works by itself.
//!
//! A warp walks down one band of a vertical strip of the image, 16 rows in each *step*. The thread block's only barrier is the
//! wait for the weights. The host's `gpu/mma/separable_warp/launch.rs` draws the grid and the shared memory.
//!
//! ```text
//! image --cp.async--> the warp's stage --horizontal MMAs--> 16 rows --vertical MMAs--> accumulators of the --> image
//!         stage.rs    (shared memory)    passes.rs          (registers)  passes.rs     next K - 1 steps     output.rs
//! ```
//!
//! - Columns count samples, not pixels. Channels only spread the horizontal taps apart, with zeros between them.
//! - Every second band is walked upwards. Neighbouring bands then read their shared halo at the same time, and the second
//!   read hits L2.
//! - A vertical window too tall for the registers takes two launches with `K = 1`. Each does only the horizontal pass, and
//!   stores its result transposed.
//! - A step that meets NaN, infinity or tiny floats is redone with FMAs: see `passes.rs`.

mod border;
mod output;
mod passes;
mod stage;
mod strip;

use super::band::{MmaSample, ToeplitzTable, WarpAccumulators, WarpQuads};
use crate::{
    ops::filter::{
        results,
        spec::{
            args::WarpMmaArgs,
            tuning::{WARP_MMA_WARPS, entry_bytes, table_entries, warp_mma_stages},
        },
    },
    simt::{self, Global, Shared, WARP},
    spec::number::Number,
};
use output::OutputWriter;
use passes::{filter_columns, filter_rows};
use stage::StageLoader;
use strip::WarpStrip;

/// For a vertical window of `K` blocks, `T` tiles of 16 samples in a strip, and `RESIDENT` thread blocks on a multiprocessor.
///
/// # Safety
///
/// The launch has shared memory for one image's `weights`, and then for each warp's stages. The weights are the horizontal
/// table and, unless `K` is 1, the vertical tables for walking downwards and upwards. All the warps of a thread block use the
/// same weights.
#[inline(always)]
pub unsafe fn run<S: MmaSample + Number, const K: usize, const T: usize, const RESIDENT: usize>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    args: &WarpMmaArgs,
) {
    simt::launch_bounds::<{ WARP_MMA_WARPS * WARP }, RESIDENT>();
    simt::reads_unwritten();
    let strip = WarpStrip::new(args, 16 * T, K > 1);
    let table_bytes = |blocks: i32| (table_entries(blocks as usize) * entry_bytes(S::TYPE)) as i32;
    let tables = simt::dynamic_shared().anchored();
    let tables_bytes = table_bytes(args.blocks) + if K > 1 { 2 * table_bytes(K as i32) } else { 0 };
    fetch_tables(tables, weights.stepped(strip.image, args.weights_image), tables_bytes);

    let count = warp_mma_stages(K) as i32;
    let own_memory = tables.at(tables_bytes + strip.warp * count * 16 * args.stage.pitch);
    let stage = |step: i32| own_memory.at((step & (count - 1)) * 16 * args.stage.pitch);
    let loader = StageLoader::<S>::new(src, &strip, S::IS_FLOAT);
    let groups = (strip.height + 15) / 16;
    let steps = if groups > 0 { groups + K as i32 - 1 } else { 0 };
    loader.request(stage(0), 0, steps);
    simt::wait_for_copies::<1>();
    simt::sync_block();

    let horizontal = ToeplitzTable { start: tables, blocks: args.blocks, lane: strip.lane };
    let skipped = table_bytes(args.blocks) + i32::from(strip.upwards) * table_bytes(K as i32);
    let vertical = ToeplitzTable { start: tables.at(skipped), blocks: K as i32, lane: strip.lane };
    let output = OutputWriter::new(dst, &strip, K == 1);
    let scaled = |quads: &WarpQuads<T>| -> WarpQuads<T> {
        core::array::from_fn(|tile| quads[tile].map(|sums| results::scaled(&args.results, sums)))
    };

    let mut pending: [WarpAccumulators<T>; K] = [[[[0.0; 4]; 2]; T]; K];
    for step in 0..steps {
        // The next step's copies start as soon as a stage is free: with two stages at once, and with one after the horizontal pass.
        loader.receive(stage(step), step);
        if count == 2 {
            loader.request(stage(step + 1), step + 1, steps);
        }
        let (rows, uses_fma) = filter_rows::<S, K, T>(stage(step), &horizontal, args);
        if count == 1 {
            simt::sync_warp();
            loader.request(stage(step + 1), step + 1, steps);
        }
        if K == 1 {
            output.store_transposed(step, &scaled(&rows));
            continue;
        }
        let is_wanted = |age: usize| (0..groups).contains(&(step - age as i32));
        filter_columns::<S, K, T>((&rows, uses_fma), &vertical, is_wanted, &mut pending, |done| {
            // The host has scaled the weights of integers so that their sums need no scaling.
            let group = step - (K as i32 - 1);
            match size_of::<S>() {
                1 => output.store_bytes(group, done),
                _ if S::IS_FLOAT => output.store(group, &scaled(done), true),
                _ => output.store(group, done, false),
            }
        });
    }
}

/// Starts to copy `bytes` bytes, a multiple of 16, as one `cp.async` group.
///
/// # Safety
///
/// Both sides have that many bytes. The whole thread block calls this.
#[inline(always)]
unsafe fn fetch_tables(to: Shared<u8>, from: Global<u8>, bytes: i32) {
    let mut at = 16 * simt::thread_index() as i32;
    while at < bytes {
        to.at(at).cast::<[u32; 4]>().copy_from(from.at(at as usize).cast());
        at += 16 * (WARP_MMA_WARPS * WARP) as i32;
    }
    simt::commit_copies();
}
