//! The bilateral blur straight from global memory, for `f64` and for windows whose tile would not fit in shared memory.

use super::{
    mean::{GpuWeight, Mean},
    pixels::{self, with_sample},
    spec::{BilateralArgs, THREADS, TILE},
};
use crate::simt::{self, Global};

#[inline(always)]
pub unsafe fn run<R: GpuWeight>(src: Global<u8>, dst: Global<u8>, args: &BilateralArgs) {
    simt::launch_bounds::<THREADS, 2>();
    let ([across, down, _], thread) = (simt::block_index(), simt::thread_index());
    let x = (across * TILE as u32 + thread % TILE as u32) as i32;
    let y = (down * (THREADS / TILE) as u32 + thread / TILE as u32) as i32;
    if (y >= args.rows) | (x >= args.x.len) {
        return;
    }
    let (radius, channels) = (args.x.lead, args.channels as usize);
    let pixel = |row: i32, column: i32| -> [R; 4] {
        with_sample!(args.dtype, R, T => pixels::read::<T, 4>(src, args, [args.top + y + row, x + column], channels).map(R::of_sample))
    };
    let mut mean = Mean::new(pixel(0, 0));
    for row in -radius..radius + 1 {
        let mut part = mean.part();
        for column in -radius..radius + 1 {
            let distance = row * row + column * column;
            if (distance > 0) & (distance <= radius * radius) {
                part.add(pixel(row, column), R::of(args.space) * R::of(distance.into()), R::of(args.range));
            }
        }
        mean.add_part(part);
    }
    with_sample!(args.dtype, R, T => pixels::write(dst, args, [y, x], channels, [mean.finish().map(R::to_sample::<T>)]));
}
