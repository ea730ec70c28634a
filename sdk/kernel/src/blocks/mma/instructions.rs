//! The PTX instructions that [`simt`](crate::simt) lacks.

use crate::simt::{asm, define_mma, sm_80};

/// Whether the GPU is of sm_80 or later. It is a constant to the driver's compiler, which removes the other branch.
#[inline(always)]
pub fn has_sm_80() -> bool {
    if cfg!(any(target_feature = "sm_80", not(target_arch = "nvptx64"))) {
        return cfg!(target_arch = "nvptx64");
    }
    let mut flag = 0_u32;
    // SAFETY: it sets a register.
    unsafe { asm!(sm_80!("mov.b32 {}, 1;"), inout(reg32) flag, options(pure, nomem, nostack)) };
    flag != 0
}

define_mma! {
    /// `a * b + c` on a warp's 16x16 and 16x8 matrices of `bf16` and 16x8 matrix of `f32`.
    mma_bf16, f32, "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
}

/// `a * b + c` on a warp's 16x8 and 8x8 matrices of `f16` and 16x8 matrix of `f32`: the largest product of sm_75.
#[inline(always)]
pub unsafe fn mma_k8(a: [u32; 2], b: u32, mut c: [f32; 4]) -> [f32; 4] {
    asm!(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {{{0},{1},{2},{3}}}, {{{4},{5}}}, {{{6}}}, {{{0},{1},{2},{3}}};",
        inout(reg32) c[0], inout(reg32) c[1], inout(reg32) c[2], inout(reg32) c[3],
        in(reg32) a[0], in(reg32) a[1], in(reg32) b,
        options(nomem, nostack),
    );
    c
}

/// `ldmatrix` of four 8x8 matrices. Lane `8 * m + r` gives the shared `address` of row `r` of matrix `m`. Lane `4 * r + p`
/// gets pair `p` of row `r` of each matrix, or of column `r` if it `transposes`.
#[inline(always)]
pub unsafe fn load_matrices(address: u32, transposes: bool) -> [u32; 4] {
    let mut pairs = [0_u32; 4];
    macro_rules! load {
        ($form:literal) => {
            asm!(
                concat!("ldmatrix.sync.aligned.m8n8.", $form, ".shared.b16 {{{}, {}, {}, {}}}, [{}];"),
                out(reg32) pairs[0], out(reg32) pairs[1], out(reg32) pairs[2], out(reg32) pairs[3], in(reg32) address,
                options(readonly, nostack),
            )
        };
    }
    if transposes {
        load!("x4.trans")
    } else {
        load!("x4")
    }
    pairs
}

/// Starts a `cp.async` of 16 bytes to the shared `address`, if the `condition` holds. A branch in place of the predicate
/// would keep ptxas from interleaving the copies with the products.
#[inline(always)]
pub unsafe fn copy_async_if<T>(condition: bool, address: u32, from: *const T) {
    asm!(
        sm_80!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p cp.async.cg.shared.global [{}], [{}], 16; }}"),
        in(reg32) u32::from(condition), in(reg32) address, in(reg64) from,
        options(nostack),
    )
}
