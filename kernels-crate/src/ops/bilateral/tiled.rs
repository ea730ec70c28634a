//! The bilateral blur from a tile in shared memory that has one plane of `f32` for each channel.

use super::{
    mean::{GpuWeight, Mean},
    pixels::{self, with_sample},
    spec::{BilateralArgs, THREAD_ROWS, THREADS},
    tile::PixelTile,
};
use crate::simt::{self, Global};
use core::array::from_fn;

#[inline(always)]
pub unsafe fn run<const C: usize, const RADIUS: i32>(src: Global<u8>, dst: Global<u8>, args: &BilateralArgs) {
    if C > 2 {
        simt::launch_bounds::<THREADS, 2>()
    } else {
        simt::launch_bounds::<THREADS, 3>()
    }
    let tile = PixelTile::new(RADIUS, args);
    let plane =
        |channel: usize| simt::dynamic_shared().cast::<f32>().at(channel as i32 * tile.side * tile.side);
    with_sample!(args.dtype, f32, T => tile.stage::<T, C>(src, args, |index, pixel| {
        (0..C).for_each(|channel| plane(channel).at(index).write(f32::of_sample(pixel[channel])))
    }));
    simt::sync_block();

    let pixel = |index: i32| from_fn(|channel| plane(channel).at(tile.centre()).at(index).read());
    let (space, range) = (args.space as f32, args.range as f32);
    let mut means: [Mean<f32, C>; THREAD_ROWS] =
        from_fn(|output| Mean::new(pixel(output as i32 * tile.side)));
    if RADIUS == 0 {
        for column in -tile.radius..tile.radius + 1 {
            let mut parts = means.map(Mean::part);
            tile.for_each_in_column(column, &mut |output, index, distance| {
                parts[output].add(pixel(index), space * distance, range)
            });
            (0..THREAD_ROWS).for_each(|output| means[output].add_part(parts[output]));
        }
    } else {
        tile.for_each_neighbour(|output, index, distance| {
            means[output].add(pixel(index), space * distance, range)
        });
    }
    let results = means.map(Mean::finish);
    with_sample!(args.dtype, f32, T => pixels::write(dst, args, tile.output(), C, results.map(|pixel| pixel.map(f32::to_sample::<T>))));
}
