//! What the host and the kernels that store an expression must agree on.

use crate::spec::{
    program::Code,
    walk::{Operand, Walk},
};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct EvaluateArgs {
    pub walk: Walk,
    pub out: Operand,
    pub code: Code,
}

kernel_table! {
    /// Writes the values of `args.code` to `args.out`. `memory` is address 0.
    EvaluateCall(memory; EvaluateArgs) {
        /// By the type in which it computes.
        EVALUATE: DType = evaluate, for "sm_75", barriers 0 { evaluate_f32(F32) evaluate_f64(F64) }
    }
}
