//! What the host and the kernels that store an expression's values share.

use crate::spec::{
    program::BoundProgram,
    walk::{Operand, Walk},
};

/// The resident blocks on each multiprocessor, as the interpreter's registers allow.
pub const RESIDENT_BLOCKS: usize = 2;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EvaluateArgs {
    pub walk: Walk,
    pub tiles: u32,
    pub out: Operand,
    pub code: BoundProgram,
}

/// The rows of a thread's patch in the lookup kernel.
pub const LOOKUP_ROWS: usize = 4;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LookupArgs {
    pub walk: Walk,
    pub bytes: Operand,
    /// Each of this operand's elements is the first entry of a contiguous table of 256.
    pub table: Operand,
    pub out: Operand,
}

kernel_table! {
    /// Writes the values of `args.code` to `args.out`. `memory` is address 0.
    EvaluateCall(memory; EvaluateArgs) {
        /// The key is the type in which the program computes.
        EVALUATE: DType = evaluate, for "sm_75" {
            expression_interpret_f32(F32) expression_interpret_f64(F64)
        }
    }

    /// Writes the entry of `args.table` for each of `args.bytes`. `memory` is address 0.
    LookupCall(memory; LookupArgs) {
        /// The key is an integer type as wide as the table's entries.
        LOOKUP: DType = lookup, for "sm_75" {
            expression_lookup_u8(U8) expression_lookup_u16(U16)
            expression_lookup_u32(U32) expression_lookup_i64(I64)
        }
    }
}
