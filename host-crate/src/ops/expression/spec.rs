//! What the host and the kernels that store an expression must agree on.

use crate::spec::{
    program::BoundProgram,
    walk::{Operand, Walk},
};

/// The blocks that fit on a multiprocessor, by their registers.
pub const RESIDENT_BLOCKS: usize = 2;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EvaluateArgs {
    pub walk: Walk,
    pub tiles: u32,
    pub out: Operand,
    pub code: BoundProgram,
}

/// The rows of a thread's patch in a look-up.
pub const LOOKUP_ROWS: usize = 4;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LookupArgs {
    pub walk: Walk,
    pub bytes: Operand,
    /// Its element is the first of 256 that lie side by side.
    pub table: Operand,
    pub out: Operand,
}

kernel_table! {
    /// Writes the values of `args.code` to `args.out`. `memory` is address 0.
    EvaluateCall(memory; EvaluateArgs) {
        /// By the type in which it computes.
        EVALUATE: DType = evaluate, for "sm_75" {
            expression_interpret_f32(F32) expression_interpret_f64(F64)
        }
    }

    /// Writes the entry of `args.table` for each of `args.bytes`. `memory` is address 0.
    LookupCall(memory; LookupArgs) {
        /// By an integer type as wide as the entries.
        LOOKUP: DType = lookup, for "sm_75" {
            expression_lookup_u8(U8) expression_lookup_u16(U16)
            expression_lookup_u32(U32) expression_lookup_i64(I64)
        }
    }
}
