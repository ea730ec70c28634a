//! A resize of any type, scale and number of channels, by multiply-adds, with both passes in one launch.
//!
//! A block's tile has one *group* of 8 outputs along the first pass's axis, and up to 256 samples, two for each thread,
//! along the second pass's axis. The block goes through the source in chunks of 512 samples along the second axis:
//!
//! ```text
//!   a chunk of the source          shared memory               registers
//! ┌───────────────────────┐   ┌─────────────────────┐   ┌───────────────────┐
//! │ first pass: a thread  │   │ the intermediate:   │   │ second pass:      │   Each chunk adds to the same
//! │ has 4 columns, and    │ → │ 8 values for each   │ → │ 8 sums for each   │   sums, so shared memory does
//! │ loads each row once   │   │ column of the chunk │   │ sample of the tile│   not limit the scale.
//! └───────────────────────┘   └─────────────────────┘   └───────────────────┘
//! ```
//!
//! The first pass is vertical, unless matching Pillow's rounding of `u8` needs it horizontal. The axes are then
//! swapped, and the loads are not coalesced.

use super::{
    block::{BlockAxis, ResizeBlock},
    spec::{
        args::{BATCH, CHUNK, Channels, GROUP, ResizeArgs, THREADS, TILE_SAMPLES},
        sum::ResizeSum,
    },
};
use crate::{
    collective::Warp,
    simt::{self, Global, Shared, WARP},
    spec::number::Number,
};
use core::{array::from_fn, mem::transmute_copy};

/// The columns of a chunk that one thread has in the first pass, and the samples of the tile that it has in the second.
const COLUMNS: usize = CHUNK / THREADS;
const OUTPUTS: usize = TILE_SAMPLES / THREADS;

/// The axis of one pass, in the source and in the output.
#[derive(Clone, Copy)]
struct PassAxis {
    block_axis: BlockAxis,
    /// The range of source positions that are in memory. A band has only some of the image's rows.
    limits: [i32; 2],
    /// The range of outputs that this launch writes.
    wanted: [i32; 2],
    /// Strides along this axis, in bytes.
    src_stride: i64,
    dst_stride: i64,
}

impl PassAxis {
    /// Clips a range of source positions to those in memory. No output that is written has a weight for any other.
    #[inline(always)]
    fn readable(&self, [first, end]: [i32; 2]) -> [i32; 2] {
        [first.max(self.limits[0]), end.min(self.limits[1])]
    }

    #[inline(always)]
    fn wants(&self, output: i32) -> bool {
        (output >= self.wanted[0]) & (output < self.wanted[1].min(self.block_axis.end))
    }
}

/// The samples that one thread sums in the first pass. `start` is at position 0 of that pass's axis, and `to_alpha` is
/// the offset in samples to the pixel's alpha.
#[derive(Clone, Copy)]
struct SourceColumn<T> {
    start: Global<T>,
    to_alpha: u32,
}

impl<T: Number> SourceColumn<T> {
    #[inline(always)]
    unsafe fn read<S: ResizeSum>(&self, offset: i64, is_weighted: bool) -> S {
        let sample = self.start.skip(offset);
        let value = S::of(sample.read());
        if !is_weighted {
            return value;
        }
        let alpha = S::of(sample.at(self.to_alpha as usize).read());
        if self.to_alpha == 0 { value } else { value.weigh(alpha) }
    }
}

#[inline(always)]
pub unsafe fn run<T: Number, S: ResizeSum, const RESIDENT: usize>(
    table: Global<u8>,
    dst: Global<u8>,
    args: &ResizeArgs,
) {
    simt::launch_bounds::<THREADS, RESIDENT>();
    let Some(block) = ResizeBlock::find(table, dst, args) else { return };
    let [first, second] = axes::<T>(&block, args);
    let (channels, is_weighted) = (args.channels, block.item.is_weighted != 0);
    let intermediate = Intermediate::<S>(simt::dynamic_shared().cast());

    let mut sums = [[S::START; GROUP]; OUTPUTS];
    let [mut start, end] = second.readable(second.block_axis.reach());
    while start < end {
        let pixels = channels.pixel_of(CHUNK as u32).min((end - start) as u32);
        let corner = block.source_row(0).skip(i64::from(start) * second.src_stride);
        if second.src_stride == i64::from(channels.count) * size_of::<T>() as i64 {
            prefetch(&first, corner, pixels * channels.count * size_of::<T>() as u32);
        }
        let columns: [SourceColumn<T>; COLUMNS] = from_fn(|i| {
            let (pixel, channel) = split(own_sample(i).min(pixels * channels.count - 1), channels);
            let offset = i64::from(pixel) * second.src_stride + i64::from(channel) * size_of::<T>() as i64;
            let start = corner.skip(simt::opaque_wide(offset)).cast::<T>();
            SourceColumn { start, to_alpha: channels.count - 1 - channel }
        });
        first_pass(&first, columns, is_weighted, &intermediate);
        let taps: [ChunkTaps<S>; OUTPUTS] = from_fn(|i| {
            ChunkTaps::new(&second.block_axis, own_sample(i), channels, [start, start + pixels as i32])
        });
        let weights = taps.map(|taps| taps.weights());
        simt::sync_block();
        (0..OUTPUTS).for_each(|i| taps[i].add(weights[i], channels, &intermediate, &mut sums[i]));
        simt::sync_block();
        start += pixels as i32;
    }

    for i in 0..OUTPUTS {
        let (pixel, channel) = split(own_sample(i), channels);
        let mut results = sums[i].map(S::finish);
        if is_weighted {
            let lane = (simt::thread_index() % 32) | (channels.count - 1);
            let alphas = results.map(|result| Warp::full().shuffle(result, lane));
            results = from_fn(|i| {
                if channel == channels.count - 1 {
                    results[i]
                } else {
                    results[i].unweigh(alphas[i], T::TYPE)
                }
            });
        }
        let output = second.block_axis.first + pixel as i32;
        let pixel = block.dst.skip(
            i64::from(output) * second.dst_stride + i64::from(first.block_axis.first) * first.dst_stride,
        );
        let mut to = pixel.cast::<T>().at(channel as usize);
        for i in 0..GROUP {
            if second.wants(output) & first.wants(first.block_axis.first + i as i32) {
                to.write(results[i].to());
            }
            to = to.skip(first.dst_stride);
        }
    }
}

/// The index of this thread's `nth` sample. It is opaque to LLVM, which would otherwise keep every address derived from
/// it in registers.
#[inline(always)]
fn own_sample(nth: usize) -> u32 {
    simt::opaque(simt::thread_index() as i32) as u32 + (nth * THREADS) as u32
}

/// Splits a sample's index into its pixel and its channel.
#[inline(always)]
fn split(sample: u32, channels: Channels) -> (u32, u32) {
    (channels.pixel_of(sample), sample - channels.pixel_of(sample) * channels.count)
}

/// Prefetches `bytes` bytes of each of the group's first source rows into L2, so that only the first batch of loads
/// waits for DRAM.
#[inline(always)]
unsafe fn prefetch(axis: &PassAxis, corner: Global<u8>, bytes: u32) {
    const LINE: u32 = 128;
    const LANES: u32 = 16;
    let [first, end] = axis.readable(axis.block_axis.group(axis.block_axis.first));
    let mut position = first + (own_sample(0) / LANES) as i32;
    while position < end.min(first + 4 * BATCH as i32) {
        let mut byte = own_sample(0) % LANES * LINE;
        while byte < bytes {
            corner.skip(i64::from(position) * axis.src_stride).at(byte as usize).prefetch();
            byte += LANES * LINE;
        }
        position += (THREADS as u32 / LANES) as i32;
    }
}

/// The second pass's taps for one sample of the tile, clipped to the current chunk.
#[derive(Clone, Copy)]
struct ChunkTaps<S> {
    /// The first tap's weight, and its column in the chunk.
    weight: Global<S>,
    sample: u32,
    count: i32,
}

impl<S: ResizeSum> ChunkTaps<S> {
    #[inline(always)]
    unsafe fn new(block_axis: &BlockAxis, sample: u32, channels: Channels, chunk: [i32; 2]) -> Self {
        let (pixel, channel) = split(sample, channels);
        let output = (block_axis.first + pixel as i32).min(block_axis.end - 1);
        let ([first, end], origin) = (block_axis.window(output), block_axis.group(output)[0]);
        let first = first.max(chunk[0]);
        let weights = block_axis.weights_of(output, GROUP * size_of::<S>()).cast::<S>();
        Self {
            weight: weights.at((first - origin) as u32 as usize * GROUP + output as usize % GROUP),
            sample: (first - chunk[0]) as u32 * channels.count + channel,
            count: if block_axis.first + (pixel as i32) < block_axis.end {
                end.min(chunk[1]) - first
            } else {
                0
            },
        }
    }

    /// Loads the next batch of weights.
    #[inline(always)]
    unsafe fn weights(&self) -> [S; BATCH] {
        from_fn(|tap| if (tap as i32) < self.count { self.weight.at(tap * GROUP).read() } else { S::ZERO })
    }

    /// Adds all the taps to `sums`. `weights` is the first batch, which was loaded before the barrier to hide its
    /// latency.
    #[inline(always)]
    unsafe fn add(
        mut self,
        mut weights: [S; BATCH],
        channels: Channels,
        intermediate: &Intermediate<S>,
        sums: &mut [S; GROUP],
    ) {
        while self.count > 0 {
            let (current, count) = (weights, self.count);
            (self.weight, self.count) = (self.weight.at(BATCH * GROUP), count - BATCH as i32);
            weights = self.weights();
            for tap in 0..BATCH {
                if (tap as i32) < count {
                    let samples = intermediate.read(self.sample);
                    *sums = from_fn(|i| sums[i].plus(current[tap], samples[i]));
                }
                self.sample += channels.count;
            }
        }
    }
}

/// The axes of the first and the second pass.
#[inline(always)]
fn axes<T: Number>(block: &ResizeBlock, args: &ResizeArgs) -> [PassAxis; 2] {
    let (item, pixel) = (&block.item, i64::from(args.channels.count) * size_of::<T>() as i64);
    let x = PassAxis {
        block_axis: block.x,
        limits: [0, item.width],
        wanted: [0, item.x.outputs],
        src_stride: pixel,
        dst_stride: pixel,
    };
    let y = PassAxis {
        block_axis: block.y,
        limits: [item.first_row, item.end_row],
        wanted: [args.top, args.bottom],
        src_stride: item.src_row,
        dst_stride: args.dst_row,
    };
    if size_of::<T>() > 1 || item.is_down_first != 0 { [y, x] } else { [x, y] }
}

/// Computes the group's 8 values for each of this thread's `columns`, and stores them in `intermediate`.
#[inline(always)]
unsafe fn first_pass<T: Number, S: ResizeSum>(
    axis: &PassAxis,
    columns: [SourceColumn<T>; COLUMNS],
    is_weighted: bool,
    intermediate: &Intermediate<S>,
) {
    let group = axis.block_axis.group(axis.block_axis.first);
    let weights = axis.block_axis.weights_of(axis.block_axis.first, GROUP * size_of::<S>()).cast::<S>();
    let weights_at = |position: i32| weights.at((position - group[0]) as u32 as usize * GROUP);

    let mut sums = [[S::START; GROUP]; COLUMNS];
    let [low, end] = axis.readable(group);
    let mut position = group[0];
    while (position < end) & (low < end) {
        // The last batch may run past the group's rows. Those positions have zero weights, so they are clamped.
        let offset = |row: usize| {
            simt::opaque_wide(i64::from((position + row as i32).min(end - 1).max(low)) * axis.src_stride)
        };
        let read = |row: usize, is_weighted: bool| {
            let offset = offset(row);
            columns.map(|column| column.read::<S>(offset, is_weighted))
        };
        // The warp loads the batch's 64 weights together with its samples, so that it waits for memory once. The lanes
        // then share the weights through shared memory.
        let lane = simt::thread_index() as usize % WARP;
        let own: [S; 2] = from_fn(|i| weights_at(position).at(lane + i * WARP).read());
        let samples: [[S; COLUMNS]; BATCH] =
            if is_weighted { from_fn(|row| read(row, true)) } else { from_fn(|row| read(row, false)) };
        samples.iter().for_each(|row| row.iter().copied().for_each(simt::keep));
        simt::sync_warp();
        (0..2).for_each(|i| intermediate.weights().at((lane + i * WARP) as i32).write(own[i]));
        simt::sync_warp();
        for row in 0..BATCH {
            let vectors = intermediate.weights().at((row * GROUP) as i32).cast::<[u32; 4]>();
            let weights: [S; GROUP] = join(|vector| vectors.at(vector as i32).read());
            sums = from_fn(|i| from_fn(|output| sums[i][output].plus(weights[output], samples[row][i])));
        }
        position += BATCH as i32;
    }
    (0..COLUMNS).for_each(|i| intermediate.write(own_sample(i), sums[i].map(S::finish)));
    if sums.iter().all(|sums| sums[0].is_finite()) {
        return;
    }

    // A NaN or an infinity has spread to the whole group through zero weights. Recompute each value from its own window
    // alone.
    for output in 0..simt::opaque(GROUP as i32) {
        let [first, end] = axis.readable(axis.block_axis.window(axis.block_axis.first + output));
        let mut own = [S::START; COLUMNS];
        for position in first..end {
            let weight = weights_at(position).at(output as usize).read();
            own = from_fn(|i| {
                own[i].plus(weight, columns[i].read(i64::from(position) * axis.src_stride, is_weighted))
            });
        }
        (0..COLUMNS).for_each(|i| intermediate.one(own_sample(i), output as usize).write(own[i]));
    }
}

/// Assembles a group's 8 values from the 16-byte vectors that hold them.
#[inline(always)]
unsafe fn join<S: ResizeSum>(vector: impl Fn(usize) -> [u32; 4]) -> [S; GROUP] {
    transmute_copy(&from_fn::<[u32; 4], 4, _>(|index| vector(index % (size_of::<S>() / 2))))
}

/// The first pass's results in shared memory, as 16-byte vectors indexed by `[vector][column]`. Adjacent threads thus
/// access adjacent vectors, with no bank conflicts.
struct Intermediate<S>(Shared<S>);

impl<S: ResizeSum> Intermediate<S> {
    /// This warp's staging area for one batch of weights, which lies after the results.
    #[inline(always)]
    unsafe fn weights(&self) -> Shared<S> {
        self.0.at(((CHUNK + simt::thread_index() as usize / WARP * BATCH) * GROUP) as i32)
    }

    #[inline(always)]
    unsafe fn vector(&self, sample: u32, index: usize) -> Shared<[u32; 4]> {
        self.0.cast::<[u32; 4]>().at((index * CHUNK) as i32 + sample as i32)
    }

    #[inline(always)]
    unsafe fn one(&self, sample: u32, output: usize) -> Shared<S> {
        let in_vector = 16 / size_of::<S>();
        self.vector(sample, output / in_vector).cast::<S>().at((output % in_vector) as i32)
    }

    #[inline(always)]
    unsafe fn write(&self, sample: u32, values: [S; GROUP]) {
        for index in 0..size_of::<S>() / 2 {
            self.vector(sample, index).write(values.as_ptr().cast::<[u32; 4]>().add(index).read());
        }
    }

    #[inline(always)]
    unsafe fn read(&self, sample: u32) -> [S; GROUP] {
        join(|index| self.vector(sample, index).read())
    }
}
