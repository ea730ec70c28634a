//! The kernels in which each thread adds up one strided sequence of elements, by scalar loads.

use super::{axes::ElementRules, finish::Finalizer};
use crate::spec::{
    number,
    walk::{Digit, Divisor},
};

/// The most threads in a block, and the threads that are resident on a multiprocessor.
pub const MOST_THREADS: usize = 512;
pub const RESIDENT_THREADS: usize = 1024;
/// The most axes that are not reduced.
pub const KEPT_AXES: usize = 3;

/// The loads that a thread has in flight, for elements of `size` bytes.
pub const fn batch(size: usize) -> usize {
    if size == 8 { 8 } else { 16 }
}

/// Strides are in bytes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KeptAxis {
    /// Extracts the index along this axis from a result's linear index.
    pub index: Digit,
    pub stride: i64,
    pub out_stride: i64,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ReducedAxis {
    pub len: u32,
    /// Extracts a thread's first index along this axis from its index in the block.
    pub rank: Digit,
    /// The threads of a block that share one result along this axis.
    pub ranks: u32,
    /// In bytes, and in the indices that an extreme reports.
    pub stride: i64,
    pub index_stride: u64,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct StridedArgs {
    pub rules: ElementRules,
    pub finish: Finalizer,
    /// The address of a `u32` that is set to 1 if an integer result overflows.
    pub overflow: u64,
    pub kept: [KeptAxis; KEPT_AXES],
    /// The axis along which a thread loads its batches, and the axis of the loop around that.
    pub inner: ReducedAxis,
    pub outer: ReducedAxis,
    /// The index that an extreme reports for the first element.
    pub first_index: u64,
    /// The stride between the parts' states, in bytes.
    pub part_stride: i64,
    /// The indices from one of a thread's elements to its next along `inner`, and the bytes.
    pub step: u32,
    pub step_bytes: u32,
    pub by_step: Divisor,
    pub results: u32,
    /// A block has `layers * width` results. `column` and `layer` extract a thread's from its index in the block.
    pub block_results: u32,
    pub width: u32,
    pub column: Digit,
    pub layer: Digit,
    /// The type of the results.
    pub to: number::DType,
}

kernel_table! {
    /// Reduces `x` to the results at `out`, or to states. The keys are those of the other reductions along axes.
    StridedCall(x, out; StridedArgs) {
        /// Sums and means.
        SUM: DType = strided_sum, for "sm_75" {
            reduce_strided_sum_bool(Bool) reduce_strided_sum_u8(U8) reduce_strided_sum_i8(I8)
            reduce_strided_sum_u16(U16) reduce_strided_sum_i16(I16) reduce_strided_sum_i32(I32)
            reduce_strided_sum_u32(U32) reduce_strided_sum_i64(I64) reduce_strided_sum_u64(U64)
            reduce_strided_sum_f16(F16) reduce_strided_sum_bf16(BF16) reduce_strided_sum_f32(F32)
            reduce_strided_sum_f64(F64)
        }
        /// Variances.
        VAR: DType = strided_var, for "sm_75" {
            reduce_strided_var_u8(U8) reduce_strided_var_u16(U16) reduce_strided_var_i16(I16)
            reduce_strided_var_i32(I32) reduce_strided_var_i64(I64) reduce_strided_var_f16(F16)
            reduce_strided_var_bf16(BF16) reduce_strided_var_f32(F32) reduce_strided_var_f64(F64)
        }
        /// The least or the greatest elements, and their indices.
        EXTREME: DType = strided_extreme, for "sm_75" {
            reduce_strided_extreme_u8(U8) reduce_strided_extreme_u16(U16) reduce_strided_extreme_i32(I32)
            reduce_strided_extreme_i64(I64) reduce_strided_extreme_f16(F16) reduce_strided_extreme_bf16(BF16)
            reduce_strided_extreme_f32(F32) reduce_strided_extreme_f64(F64)
        }
    }
}
