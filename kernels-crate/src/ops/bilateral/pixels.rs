//! Pixels as floats, and the sums of one output.

use super::spec::BilateralArgs;
use crate::{
    simt::{self, Global},
    spec::{
        number::{Number, Value},
        real::Real,
    },
};
use core::{array::from_fn, f64::consts::LN_2};

/// The type of the sums.
pub trait Weight: Real {
    /// `self * b + c`.
    fn fma(self, b: Self, c: Self) -> Self;
    fn exp2(self) -> Self;
    /// `1 / self`, for a total of weights.
    fn inverse(self) -> Self;

    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::from_value(Value::Double(value), false)
    }
}

impl Weight for f32 {
    #[inline(always)]
    fn fma(self, b: Self, c: Self) -> Self {
        simt::fma_f32(self, b, c)
    }

    #[inline(always)]
    fn exp2(self) -> Self {
        simt::exp2(self)
    }

    #[inline(always)]
    fn inverse(self) -> Self {
        simt::reciprocal(self)
    }
}

impl Weight for f64 {
    #[inline(always)]
    fn fma(self, b: Self, c: Self) -> Self {
        simt::fma_f64(self, b, c)
    }

    #[inline(always)]
    fn exp2(self) -> Self {
        Real::exp(self * LN_2)
    }

    #[inline(always)]
    fn inverse(self) -> Self {
        1.0 / self
    }
}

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

/// The pixel of this block's image that stands for row `y` and column `x`. Channels past `channels` are 0.
#[inline(always)]
pub unsafe fn read<T: Number, R: Weight, const C: usize>(
    src: Global<u8>,
    args: &BilateralArgs,
    [y, x]: [i32; 2],
    channels: usize,
) -> [R; C] {
    let image = src.skip(i64::from(simt::block_index()[2]) * args.src_image);
    let (mut row, mut column) = (y, x);
    if !(args.y.contains(y) & args.x.contains(x)) {
        if args.constant != 0 {
            return from_fn(|channel| if channel < channels { R::of(args.fill) } else { R::ZERO });
        }
        (row, column) = (args.y.far_source(y), args.x.far_source(x));
    }
    read_inside(
        image.skip(i64::from(row) * args.src_row).cast::<T>().at(column as u32 as usize * channels),
        channels,
    )
}

#[inline(always)]
pub unsafe fn read_inside<T: Number, R: Weight, const C: usize>(pixel: Global<T>, channels: usize) -> [R; C] {
    from_fn(|channel| {
        if channel < channels { R::from_value(pixel.at(channel).read().to_value(), false) } else { R::ZERO }
    })
}

/// Writes the output's pixel in row `y` and column `x`, if it has one.
#[inline(always)]
pub unsafe fn write<T: Number, R: Weight, const C: usize>(
    dst: Global<u8>,
    args: &BilateralArgs,
    [y, x]: [i32; 2],
    channels: usize,
    pixel: [R; C],
) {
    if (y < args.rows) & (x < args.x.len) {
        let row = dst.skip(i64::from(simt::block_index()[2]) * args.dst_image + i64::from(y) * args.dst_row);
        let to = row.cast::<T>().at(x as u32 as usize * channels);
        for channel in 0..C {
            if channel < channels {
                to.at(channel).write(T::from_value(pixel[channel].to_value(), true));
            }
        }
    }
}

/// The sums of one output.
#[derive(Clone, Copy)]
pub struct Mean<R, const C: usize> {
    centre: [R; C],
    differences: [R; C],
    total: R,
}

impl<R: Weight, const C: usize> Mean<R, C> {
    #[inline(always)]
    pub fn new(centre: [R; C]) -> Self {
        Self { centre, differences: [R::ZERO; C], total: R::ONE }
    }

    /// `by_distance` is the logarithm of the weight that the neighbour would have if it were like the centre.
    #[inline(always)]
    pub fn add(&mut self, neighbour: [R; C], by_distance: R, range: R) {
        let differences: [R; C] = from_fn(|channel| neighbour[channel] - self.centre[channel]);
        let apart =
            (1..C).fold(differences[0].abs(), |apart, channel| apart + differences[channel].abs()) * range;
        let weight = (-apart).fma(apart, by_distance).exp2();
        self.total = self.total + weight;
        self.differences = from_fn(|channel| weight.fma(differences[channel], self.differences[channel]));
    }

    #[inline(always)]
    pub fn finish(self) -> [R; C] {
        // An infinite difference, which had no weight, has made NaN of only its own channel so far.
        let scale =
            (0..C).fold(self.total.inverse(), |scale, channel| self.differences[channel].fma(R::ZERO, scale));
        from_fn(|channel| self.differences[channel].fma(scale, self.centre[channel]))
    }
}
