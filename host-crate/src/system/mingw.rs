//! Replaces MinGW's `fma` and `fmaf`, which round more than once.
//!
//! `mul_add` calls those wherever it is not compiled to the instruction, and the elementary functions need it to be exact.

extern "C" fn fma(a: f64, b: f64, c: f64) -> f64 {
    libm::fma(a, b, c)
}

extern "C" fn fmaf(a: f32, b: f32, c: f32) -> f32 {
    libm::fmaf(a, b, c)
}

// In assembly, since a DLL would export functions that were marked `no_mangle`.
std::arch::global_asm!(".globl fma", "fma: jmp {}", ".globl fmaf", "fmaf: jmp {}", sym fma, sym fmaf);
