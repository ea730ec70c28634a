//! Loads and stores the pixels of the image that the grid's z selects.

use super::spec::BilateralArgs;
use crate::{
    simt::{self, Global},
    spec::number::Number,
};
use core::array::from_fn;

/// Evaluates `$body` with `$T` as the type of the samples, which are `f64` only if the sums `$R` are.
macro_rules! with_sample {
    ($dtype:expr, $R:ty, $T:ident => $body:expr) => {{
        use $crate::spec::number::DType;
        match $dtype {
            _ if size_of::<$R>() == 8 => with_sample!(@ f64, $T, $body),
            DType::U8 => with_sample!(@ u8, $T, $body),
            DType::U16 => with_sample!(@ u16, $T, $body),
            DType::I16 => with_sample!(@ i16, $T, $body),
            _ => with_sample!(@ f32, $T, $body),
        }
    }};
    (@ $ty:ty, $T:ident, $body:expr) => {{
        type $T = $ty;
        $body
    }};
}
pub(super) use with_sample;

/// The address of the pixel in row `y` and column `x`, which is inside the image.
#[inline(always)]
pub fn find<T: Number>(
    src: Global<u8>,
    args: &BilateralArgs,
    [y, x]: [i32; 2],
    channels: usize,
) -> Global<T> {
    let row = i64::from(simt::block_index()[2]) * args.src_image + i64::from(y) * args.src_row;
    src.skip(row).cast::<T>().at(x as u32 as usize * channels)
}

/// Loads a pixel. Entries past `channels` are 0.
#[inline(always)]
pub unsafe fn read_at<T: Number, const C: usize>(pixel: Global<T>, channels: usize) -> [T; C] {
    from_fn(|channel| if channel < channels { pixel.at(channel).read() } else { T::ZERO })
}

/// Loads the pixel in row `y` and column `x`, by the border rule if that is outside the image.
#[inline(always)]
pub unsafe fn read<T: Number, const C: usize>(
    src: Global<u8>,
    args: &BilateralArgs,
    [y, x]: [i32; 2],
    channels: usize,
) -> [T; C] {
    let mut place = [y, x];
    if !(args.y.contains(y) & args.x.contains(x)) {
        if args.constant != 0 {
            return from_fn(|channel| if channel < channels { T::from_word(args.fill) } else { T::ZERO });
        }
        place = [args.y.far_source(y), args.x.far_source(x)];
    }
    read_at(find(src, args, place, channels), channels)
}

/// Stores `N` pixels from row `y` downwards in column `x`, leaving out any that are outside the output.
#[inline(always)]
pub unsafe fn write<T: Number, const C: usize, const N: usize>(
    dst: Global<u8>,
    args: &BilateralArgs,
    [y, x]: [i32; 2],
    channels: usize,
    pixels: [[T; C]; N],
) {
    let row = i64::from(simt::block_index()[2]) * args.dst_image + i64::from(y) * args.dst_row;
    let mut to = dst.skip(row).cast::<T>().at(x as u32 as usize * channels);
    let rows = if x < args.x.len { args.rows - y } else { 0 };
    for row in 0..N {
        for channel in 0..C {
            if ((row as i32) < rows) & (channel < channels) {
                to.at(channel).write(pixels[row][channel]);
            }
        }
        to = to.skip(args.dst_row);
    }
}
