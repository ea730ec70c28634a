//! What `spec` needs of the machine, and `core` lacks. The `kernels` crate has a module of the same name.

#[inline(always)]
pub fn sqrt_f32(value: f32) -> f32 {
    value.sqrt()
}

#[inline(always)]
pub fn sqrt_f64(value: f64) -> f64 {
    value.sqrt()
}

#[inline(always)]
pub fn round_f32(value: f32) -> f32 {
    value.round_ties_even()
}

#[inline(always)]
pub fn round_f64(value: f64) -> f64 {
    value.round_ties_even()
}

#[inline(always)]
pub fn floor_f32(value: f32) -> f32 {
    value.floor()
}

#[inline(always)]
pub fn floor_f64(value: f64) -> f64 {
    value.floor()
}

/// `value`. On a GPU it is hidden from LLVM.
#[inline(always)]
pub fn opaque_wide(value: i64) -> i64 {
    value
}

/// `a * b + c`, rounded once. A CPU without the instruction calls a slow function.
#[inline(always)]
pub fn fma_f32(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

/// As [`fma_f32`].
#[inline(always)]
pub fn fma_f64(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}

/// `a * b + c`. A GPU fuses it, but a CPU without the instruction would call a slow function to do so.
#[inline(always)]
pub fn multiply_add_f32(a: f32, b: f32, c: f32) -> f32 {
    a * b + c
}

/// As [`multiply_add_f32`].
#[inline(always)]
pub fn multiply_add_f64(a: f64, b: f64, c: f64) -> f64 {
    a * b + c
}

/// `value`, rounded towards zero and brought within 0 to `most`, which is below 2^31. NaN becomes one of those two.
#[inline(always)]
pub fn truncate_f64(value: f64, most: u32) -> u32 {
    let positive = if value > 0.0 { value } else { 0.0 };
    let within = if positive < most.into() { positive } else { most.into() };
    // SAFETY: it is in range. Unlike `as`, this vectorises.
    unsafe { within.to_int_unchecked::<i32>() as u32 }
}
