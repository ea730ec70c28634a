//! Lets clippy and editors check the kernels for a CPU, where they never run. These have the types of what only a GPU has.
#![allow(non_camel_case_types)]

pub type u32x2 = [u32; 2];
pub type u32x4 = [u32; 4];

macro_rules! no_asm {
    ($($instruction:tt)*) => {
        unreachable!()
    };
}
pub(crate) use no_asm as asm;

macro_rules! shared_array {
    ($ty:ty; $len:expr) => {
        core::ptr::null_mut::<[$ty; $len]>().cast::<$ty>()
    };
}
pub(crate) use shared_array;

pub use {fma as fmaf32, fma as fmaf64, sqrt as sqrtf64};

pub fn fma<T>(_: T, _: T, _: T) -> T {
    unreachable!()
}

pub fn sqrt<T>(_: T) -> T {
    unreachable!()
}
