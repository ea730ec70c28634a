//! What the host and the kernels that copy between strides must agree on.

use crate::spec::walk::{Operand, Walk};

/// The rows of a thread's patch.
pub const ROWS: usize = 4;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RepackArgs {
    pub walk: Walk,
    pub from: Operand,
    pub to: Operand,
}

kernel_table! {
    /// Copies `args.from` to `args.to`. `memory` is address 0.
    RepackCall(memory; RepackArgs) {
        /// By an integer type as wide as the elements.
        REPACK: DType = repack, for "sm_75" {
            repack_u8(U8) repack_u16(U16) repack_u32(U32) repack_i64(I64)
        }
    }
}
