//! Moves several items of any type in the widest accesses that their size allows.

use crate::{simt::Global, spec::custom::unit};
use bytemuck::Pod;
use core::mem::MaybeUninit;

/// Repeats `$body` with `$index` from 0 up to `$count`, a constant of at most 16. The compiler would not unroll a loop
/// around a long function of the user's, and the arrays that it indexes would then be in memory.
macro_rules! unrolled {
    ($index:ident < $count:expr, $body:expr) => {
        unrolled!(@ $index, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (@ $index:ident, $count:expr, $body:expr, $($step:literal)*) => {{$(
        if const { $step < $count } {
            let $index: usize = core::convert::identity($step);
            $body;
        }
    )*}};
}
pub(crate) use unrolled;

/// Evaluates `$body` with `$unit` as the type of the widest access that divides `$bytes`.
macro_rules! in_units {
    ($bytes:expr, $unit:ident => $body:expr) => {
        in_units!(@ $bytes, $unit, $body, 16: [u32; 4], 8: [u32; 2], 4: u32, 2: u16, 1: u8)
    };
    (@ $bytes:expr, $unit:ident, $body:expr, $($size:literal: $ty:ty),*) => {$(
        if const { unit($bytes) == $size } {
            type $unit = $ty;
            $body
        }
    )*};
}

/// Whether [`read`] and [`write`] can move a `V` at `address`.
#[inline(always)]
pub fn suits<V>(address: usize) -> bool {
    address.is_multiple_of(unit(size_of::<V>()))
}

/// As [`read`]. If it `streams`, the load has the evict-first cache policy.
#[inline(always)]
pub unsafe fn read_streaming<V: Copy>(from: *const V, streams: bool) -> V {
    if const { unit(size_of::<V>()) < 16 } {
        return read(from);
    }
    let mut value = MaybeUninit::<V>::uninit();
    for i in 0..size_of::<V>() / 16 {
        // The choice is between words. One between the items in them would take a register for each.
        let vector = Global::new(from.cast::<[u32; 4]>()).at(i);
        let words = if streams { vector.read_once() } else { vector.read_words() };
        value.as_mut_ptr().cast::<[u32; 4]>().add(i).write_unaligned(words);
    }
    value.assume_init()
}

#[inline(always)]
pub unsafe fn read<V: Copy>(from: *const V) -> V {
    let mut value = MaybeUninit::<V>::uninit();
    in_units!(size_of::<V>(), Unit => for i in 0..size_of::<V>() / size_of::<Unit>() {
        value.as_mut_ptr().cast::<Unit>().add(i).write_unaligned(Global::new(from.cast::<Unit>()).at(i).read());
    });
    value.assume_init()
}

#[inline(always)]
pub unsafe fn write<V: Copy>(to: *mut V, value: V) {
    in_units!(size_of::<V>(), Unit => for i in 0..size_of::<V>() / size_of::<Unit>() {
        Global::new(to.cast::<Unit>()).at(i).write((&raw const value).cast::<Unit>().add(i).read_unaligned());
    });
}

#[inline(always)]
pub fn zeros<T: Pod, const N: usize>() -> [T; N] {
    [T::zeroed(); N]
}

/// Copies a pixel channel by channel. Where a whole one lies across two words, the compiler would keep both in memory.
#[inline(always)]
pub fn put<T: Pod>(to: &mut T, from: &T) {
    let (to, from) = (core::ptr::from_mut(to), core::ptr::from_ref(from));
    // SAFETY: both are a whole number of units, in which any bits will do.
    unsafe {
        in_units!(align_of::<T>(), Unit => for i in 0..size_of::<T>() / size_of::<Unit>() {
            to.cast::<Unit>().add(i).write(from.cast::<Unit>().add(i).read());
        });
    }
}

/// The same, to a new value.
#[inline(always)]
pub fn get<T: Pod>(from: &T) -> T {
    let mut item = T::zeroed();
    put(&mut item, from);
    item
}
