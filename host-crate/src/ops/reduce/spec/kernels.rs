//! The reduction kernels and their arguments.

use super::reduction::Ask;

/// From the start of the scratch to its slots for the blocks' states, in bytes.
pub const STATES_OFFSET: usize = 32;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ReduceArgs {
    pub len: u64,
    /// The index of the first element in the array of which the input is a part.
    pub first: u64,
    /// The address of a counter and, [`STATES_OFFSET`] bytes on, two words for each word of each block's state.
    /// All are 0 between launches.
    pub scratch: u64,
    /// The address of a `u32` that is set to 1 if an integer answer does not fit.
    pub overflow: u64,
    pub ask: Ask,
}

kernel_table! {
    /// Reduces `a`, or for a dot product `a` and `b`, and writes what is asked to `out`.
    ReduceCall(a, b, out; ReduceArgs) {
        /// Sums and means.
        SUM: DType = sum, for "sm_75", barriers 3 {
            sum_u8(U8) sum_u16(U16) sum_i32(I32) sum_u32(U32) sum_i64(I64) sum_f16(F16) sum_f32(F32)
            sum_f64(F64)
        }
        /// Dot products.
        DOT: DType = dot, for "sm_75", barriers 3 {
            dot_u8(U8) dot_u16(U16) dot_i32(I32) dot_u32(U32) dot_i64(I64) dot_f16(F16) dot_f32(F32)
            dot_f64(F64)
        }
        /// Variances.
        VAR: DType = var, for "sm_75", barriers 3 {
            var_u8(U8) var_u16(U16) var_i32(I32) var_u32(U32) var_i64(I64) var_f16(F16) var_f32(F32)
            var_f64(F64)
        }
        /// The least element, and its index.
        MIN: DType = min, for "sm_75", barriers 3 {
            min_u8(U8) min_u16(U16) min_i32(I32) min_u32(U32) min_i64(I64) min_f16(F16) min_f32(F32)
            min_f64(F64)
        }
        /// The greatest element, and its index.
        MAX: DType = max, for "sm_75", barriers 3 {
            max_u8(U8) max_u16(U16) max_i32(I32) max_u32(U32) max_i64(I64) max_f16(F16) max_f32(F32)
            max_f64(F64)
        }
    }
}
