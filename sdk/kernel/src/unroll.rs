//! CUDA C's `#pragma unroll`.

/// Calls `body(0)`, `body(1)` and so on up to `N`, which is at most 64, with no loop.
///
/// A GPU keeps an array in registers only if every index into it is a constant. LLVM unrolls a `for` loop with a short
/// body by itself, but not one with a long body.
///
/// ```
/// let mut powers = [1.0_f32; 32];
/// ironwarp_kernel::unroll::<32>(|i| powers[i] = (i as f32).exp2());
/// assert_eq!(powers[10], 1024.0);
/// ```
#[inline(always)]
pub fn unroll<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(N <= 64, "at most 64 turns can be unrolled") };
    #[cfg(not(target_arch = "nvptx64"))]
    for turn in 0..N {
        body(turn);
    }
    #[cfg(target_arch = "nvptx64")]
    {
        use crate::drivers::vectors::unrolled;
        unrolled!(i < N, body(i));
        unrolled!(i < N.saturating_sub(16), body(16 + i));
        unrolled!(i < N.saturating_sub(32), body(32 + i));
        unrolled!(i < N.saturating_sub(48), body(48 + i));
    }
}
