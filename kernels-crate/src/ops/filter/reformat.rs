//! `reformat`: copies images to another type, row alignment or channel layout (interleaved or planar), for a filter kernel
//! that cannot take them as they are.

use super::{
    place::image,
    spec::{
        args::{ReformatArgs, SampleLayout},
        tuning::{REFORMAT_ROWS, REFORMAT_THREADS},
    },
};
use crate::{
    float16::f16,
    simt::{self, Global},
    spec::{
        number::DType,
        sample::{Level, Real},
    },
};

/// Calls `$function` for the sample type `$dtype`. Only the kernel whose `$A` is `f64` is given `f64` samples.
macro_rules! by_type {
    ($dtype:expr, $function:ident::<$A:ty> $arguments:tt) => {
        match $dtype {
            DType::U8 => $function::<u8, $A> $arguments,
            DType::U16 => $function::<u16, $A> $arguments,
            DType::I16 => $function::<i16, $A> $arguments,
            DType::F16 => $function::<f16, $A> $arguments,
            DType::F64 if size_of::<$A>() == 8 => $function::<f64, $A> $arguments,
            _ => $function::<f32, $A> $arguments,
        }
    };
}

/// A thread copies one column of the thread block's rows, converting through the type `A`. All its loads precede its stores.
///
/// # Safety
///
/// Both images are as the arguments describe.
#[inline(always)]
pub unsafe fn run<A: Real>(src: Global<u8>, dst: Global<u8>, args: &ReformatArgs) {
    simt::launch_bounds::<REFORMAT_THREADS, 8>();
    let [column, band, _] = simt::block_index();
    let sample = column * REFORMAT_THREADS as u32 + simt::thread_index();
    if sample >= args.samples {
        return;
    }
    let top = band as i32 * REFORMAT_ROWS as i32;
    let first = |batch: Global<u8>, side: &SampleLayout| {
        let (pixel, channel) = (i64::from(sample / args.channels), i64::from(sample % args.channels));
        image(batch, side.strides.image)
            .skip(i64::from(top) * side.strides.row + pixel * side.pixel + channel * side.channel)
    };
    let rows = args.rows - top;
    let values = by_type!(args.src.dtype, read::<A>(first(src, &args.src), args.src.strides.row, rows));
    by_type!(args.dst.dtype, write::<A>(first(dst, &args.dst), args.dst.strides.row, rows, &values));
}

/// # Safety
///
/// The column at `from` has `rows` rows, and at least one.
#[inline(always)]
unsafe fn read<T: Level, A: Real>(from: Global<u8>, stride: i64, rows: i32) -> [A; REFORMAT_ROWS] {
    core::array::from_fn(|row| {
        from.skip(i64::from((rows - 1).min(row as i32)) * stride).cast::<T>().read().to_real()
    })
}

/// # Safety
///
/// The column at `to` has `rows` rows.
#[inline(always)]
unsafe fn write<T: Level, A: Real>(to: Global<u8>, stride: i64, rows: i32, values: &[A; REFORMAT_ROWS]) {
    for row in 0..REFORMAT_ROWS {
        if (row as i32) < rows {
            to.skip(row as i64 * stride).cast::<T>().write(T::from_real(values[row]));
        }
    }
}
