//! A resize of any type, scale and number of channels, by multiply-adds.
//!
//! A block has one group of eight outputs along its first axis, and a thread for each sample along the second.
//!
//! ```text
//!   a chunk of the source           shared memory             registers
//! ┌───────────────────────┐   ┌───────────────────────┐   ┌─────────────┐
//! │ a thread takes two    │   │ 8 sums for each       │   │ 8 sums for  │   More chunks add to the same sums,
//! │ columns, and reads    │ → │ sample of the chunk   │ → │ each sample │   so no scale is too great.
//! │ each row once         │   └───────────────────────┘   └─────────────┘
//! └───────────────────────┘
//! ```
//!
//! The first axis is y, unless Pillow's order for `u8` says otherwise. The picture is then turned, and reads are slow.

use super::{
    place::{Place, Side},
    spec::{
        args::{BATCH, CHUNK, GROUP, ResizeArgs, THREADS},
        sum::Sum,
    },
};
use crate::{
    simt::{self, Global, Shared},
    spec::number::Number,
};
use core::{array::from_fn, mem::transmute_copy};

/// The samples of a chunk that a thread has.
const COLUMNS: usize = CHUNK / THREADS;

/// One axis of the source and of the output.
#[derive(Clone, Copy)]
struct Axis {
    side: Side,
    /// The first and last position that can be read.
    limits: [i32; 2],
    /// The outputs that are to be written.
    wanted: [i32; 2],
    /// Bytes from position to position.
    src_stride: i64,
    dst_stride: i64,
}

impl Axis {
    /// Where `position` is. Outputs that weigh one that is not there are not wanted.
    #[inline(always)]
    fn offset(&self, position: i32) -> i64 {
        i64::from(position.max(self.limits[0]).min(self.limits[1])) * self.src_stride
    }

    #[inline(always)]
    fn wants(&self, output: i32) -> bool {
        (output >= self.wanted[0]) & (output < self.wanted[1].min(self.side.end))
    }
}

/// A sample of a pixel: where it is, and how many samples further on its alpha is, if that weighs it.
#[derive(Clone, Copy)]
struct Column<T> {
    start: Global<T>,
    to_alpha: usize,
}

#[inline(always)]
pub unsafe fn run<T: Number, S: Sum, const RESIDENT: usize>(
    table: Global<u8>,
    dst: Global<u8>,
    args: &ResizeArgs,
) {
    simt::launch_bounds::<THREADS, RESIDENT>();
    let Some(place) = Place::find(table, dst, args) else { return };
    let [first, second] = axes::<T>(&place, args);
    let (thread, channels) = (simt::thread_index(), args.channels as u32);
    let is_weighted = place.item.is_weighted != 0;

    let (output, channel) = (second.side.first + (thread / channels) as i32, thread % channels);
    let own = output.min(second.side.end - 1);
    let (window, origin) = (second.side.window(own), second.side.group(own)[0]);
    let weights = second.side.weights_of(own, GROUP * size_of::<S>()).cast::<S>().at(own as usize % GROUP);
    let between = Between::<S>(simt::dynamic_shared().cast());

    let mut sums = [S::START; GROUP];
    let [mut start, end] = second.side.reach();
    while start < end {
        let pixels = (CHUNK as u32 / channels).min((end - start) as u32);
        if thread < pixels * channels {
            let columns: [Column<T>; COLUMNS] = from_fn(|i| {
                let sample = (thread + (i * THREADS) as u32).min(pixels * channels - 1);
                let (pixel, channel) = (sample / channels, sample % channels);
                let start = place
                    .source_row(0)
                    .skip(second.offset(start + pixel as i32))
                    .cast::<T>()
                    .at(channel as usize);
                Column { start, to_alpha: if is_weighted { (channels - 1 - channel) as usize } else { 0 } }
            });
            let results = first_pass::<T, S>(&first, columns, is_weighted);
            (0..COLUMNS)
                .for_each(|i| between.write(thread + (i * THREADS) as u32, results[i].map(S::settle)));
        }
        simt::sync_block();
        if output < second.side.end {
            for position in window[0].max(start)..window[1].min(start + pixels as i32) {
                let weight = weights.at((position - origin) as u32 as usize * GROUP).read();
                let samples = between.read((position - start) as u32 * channels + channel);
                sums = from_fn(|i| sums[i].plus(weight, samples[i]));
            }
        }
        simt::sync_block();
        start += pixels as i32;
    }

    let mut results = sums.map(S::settle);
    if is_weighted {
        let alphas = results
            .map(|result| S::from_word(simt::shuffle_u64(result.to_word(), thread % 32 | (channels - 1))));
        results = from_fn(|i| {
            if channel == channels - 1 { results[i] } else { results[i].unweigh(alphas[i], T::TYPE) }
        });
    }
    let to = place
        .dst
        .skip(i64::from(output) * second.dst_stride + i64::from(first.side.first) * first.dst_stride);
    for i in 0..GROUP {
        if second.wants(output) & first.wants(first.side.first + i as i32) {
            to.skip(i as i64 * first.dst_stride).cast::<T>().at(channel as usize).write(results[i].to());
        }
    }
}

/// In the order of the passes.
#[inline(always)]
fn axes<T: Number>(place: &Place, args: &ResizeArgs) -> [Axis; 2] {
    let (item, pixel) = (&place.item, i64::from(args.channels) * size_of::<T>() as i64);
    let x = Axis {
        side: place.x,
        limits: [0, item.width - 1],
        wanted: [0, item.x.outputs],
        src_stride: pixel,
        dst_stride: pixel,
    };
    let y = Axis {
        side: place.y,
        limits: [item.first_row, item.end_row - 1],
        wanted: [args.top, args.bottom],
        src_stride: item.src_row,
        dst_stride: args.dst_row,
    };
    if size_of::<T>() > 1 || item.is_down_first != 0 { [y, x] } else { [x, y] }
}

/// The group's eight sums for each of `columns`.
#[inline(always)]
unsafe fn first_pass<T: Number, S: Sum>(
    axis: &Axis,
    columns: [Column<T>; COLUMNS],
    is_weighted: bool,
) -> [[S; GROUP]; COLUMNS] {
    let [first, end] = axis.side.group(axis.side.first);
    let weights = axis.side.weights_of(axis.side.first, GROUP * size_of::<S>()).cast::<S>();
    let weights_at = |position: i32| weights.at((position - first) as u32 as usize * GROUP);
    let read = |column: Column<T>, position: i32, on: usize| {
        S::of(column.start.skip(axis.offset(position)).at(on).read())
    };
    let weigh = |sample: S, column: Column<T>, position: i32| {
        if column.to_alpha == 0 { sample } else { sample.weigh(read(column, position, column.to_alpha)) }
    };

    let mut sums = [[S::START; GROUP]; COLUMNS];
    let mut position = first;
    while position < end {
        let mut samples: [[S; COLUMNS]; BATCH] =
            from_fn(|row| columns.map(|column| read(column, position + row as i32, 0)));
        if is_weighted {
            samples = from_fn(|row| from_fn(|i| weigh(samples[row][i], columns[i], position + row as i32)));
        }
        for row in 0..BATCH {
            let vectors = weights_at(position + row as i32).cast::<[u32; 4]>();
            let weights: [S; GROUP] = join(|vector| vectors.at(vector).read());
            sums = from_fn(|i| from_fn(|output| sums[i][output].plus(weights[output], samples[row][i])));
        }
        position += BATCH as i32;
    }

    // A weight of zero has spread a NaN or an infinity to the whole group. Each sum is made again from its own window.
    if !sums.iter().all(|sums| sums[0].is_finite()) {
        for output in 0..GROUP {
            let [first, end] = axis.side.window(axis.side.first + output as i32);
            let mut own = [S::START; COLUMNS];
            for position in first..end {
                let weight = weights_at(position).at(output).read();
                own = from_fn(|i| {
                    own[i].plus(weight, weigh(read(columns[i], position, 0), columns[i], position))
                });
            }
            (0..COLUMNS).for_each(|i| sums[i][output] = own[i]);
        }
    }
    sums
}

/// A group's values, from as many vectors as they fill.
#[inline(always)]
unsafe fn join<S: Sum>(vector: impl Fn(usize) -> [u32; 4]) -> [S; GROUP] {
    transmute_copy(&from_fn::<[u32; 4], 4, _>(|index| vector(index % (size_of::<S>() / 2))))
}

/// What lies between the passes. The vectors of a sample are a chunk apart, so that a warp's are adjacent.
struct Between<S>(Shared<S>);

impl<S: Sum> Between<S> {
    #[inline(always)]
    unsafe fn vector(&self, sample: u32, index: usize) -> Shared<[u32; 4]> {
        self.0.cast::<[u32; 4]>().at((index * CHUNK) as i32 + sample as i32)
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
