//! The reduction kernels and their arguments.

use super::{axes::ExtremeOrder, finish::Finalizer, reduction::ResultKind};
use crate::spec::{
    number,
    program::BoundProgram,
    walk::{Digit, Operand, TILE_AXES, Walk},
};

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
    pub kind: ResultKind,
}

/// The rows of a thread's patch, where the elements have `size` bytes and no program gives them.
pub const fn rows(size: usize) -> usize {
    if size <= 2 { 8 } else { 4 }
}

/// The blocks of a reduction along axes that fit on a multiprocessor, by the registers of its shares and its patch.
/// Parts are to make up that many, and no more: with a third more, a variance down 8192 columns takes a sixth longer.
pub const fn resident_blocks(has_runs: bool, accumulator_words: usize, size: usize) -> usize {
    match (has_runs, size <= 2) {
        (true, false) => 4,
        (true, true) => 3,
        (false, false) if accumulator_words < 4 => 3,
        (false, _) => 2,
    }
}

/// The same where a program gives the elements.
pub const FUSED_BLOCKS: usize = 2;

/// A reduction along axes.
///
/// The rows of a patch run along an axis that is reduced. The tiles that have the same results are a *group*, and
/// their numbers are consecutive and count along that axis first. Block `(group, part)` takes every `parts`th of them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AxesArgs {
    pub walk: Walk,
    /// Unused where a program gives the elements.
    pub input: Operand,
    /// Its address is an element's index among those of its result.
    pub index: Operand,
    /// The results or, if [`Finalizer::kind`] is for states, the first part's.
    pub out: Operand,
    /// The bytes from one part's states to the next's.
    pub part_stride: i64,
    pub order: ExtremeOrder,
    pub finish: Finalizer,
    /// As in [`ReduceArgs`].
    pub overflow: u64,
    pub tiles_in_group: u32,
    pub parts: u32,
    /// Whether the columns of a patch are of one result.
    pub joins_columns: u32,
    /// Along the rows' axis, the indices from one of a part's tiles to the next; and the same for `input` and `index`.
    pub tile_advance: u32,
    pub input_advance: i64,
    pub index_advance: u64,
    /// The dynamic shared memory that a program's slots take. The shares' words come after it.
    pub slot_bytes: u32,
    /// The threads that have the same results are a team. How many each has, and how many there are.
    pub segment_len: u32,
    pub segments: u32,
    /// Times a thread's ranks, they give `member * segments + team`.
    pub slot_steps: [u32; TILE_AXES],
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FusedArgs {
    pub along: AxesArgs,
    pub code: BoundProgram,
}

/// Threads in a block that merges parts.
pub const MERGE_THREADS: usize = 512;
/// The states that each has in flight.
pub const MERGE_BATCH: usize = 4;

/// One axis of the results. The strides are in bytes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ResultAxis {
    /// The digit of a result's number that is its index.
    pub index: Digit,
    pub out_stride: i64,
    pub carry_stride: i64,
}

/// Merges states that lie as `[outer][part][inner]`. A result's number is that of `[outer][inner]`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MergeArgs {
    pub axes: [ResultAxis; 8],
    pub finish: Finalizer,
    /// As in [`ReduceArgs`].
    pub overflow: u64,
    /// The indices of part `p` lack `p % folds` times this.
    pub fold_step: u64,
    /// A power of two.
    pub folds: u32,
    pub results: u32,
    pub parts: u32,
    pub inner: u32,
    /// A block has 2 to this power results.
    pub segments_log2: u32,
    /// Whether `carries` has states of earlier elements.
    pub has_carries: u32,
    /// Of the elements, and of the results.
    pub from: number::DType,
    pub to: number::DType,
}

kernel_table! {
    /// Reduces `a`, or for a dot product `a` and `b`, and writes what is asked to `out`.
    ReduceCall(a, b, out; ReduceArgs) {
        /// Sums and means.
        SUM: DType = sum, for "sm_75" {
            reduce_sum_u8(U8) reduce_sum_u16(U16) reduce_sum_i16(I16)
            reduce_sum_i32(I32) reduce_sum_u32(U32) reduce_sum_i64(I64)
            reduce_sum_f16(F16) reduce_sum_f32(F32) reduce_sum_f64(F64)
        }
        /// Dot products.
        DOT: DType = dot, for "sm_75" {
            reduce_dot_u8(U8) reduce_dot_u16(U16) reduce_dot_i16(I16)
            reduce_dot_i32(I32) reduce_dot_u32(U32) reduce_dot_i64(I64)
            reduce_dot_f16(F16) reduce_dot_f32(F32) reduce_dot_f64(F64)
        }
        /// Variances.
        VAR: DType = var, for "sm_75" {
            reduce_var_u8(U8) reduce_var_u16(U16) reduce_var_i16(I16)
            reduce_var_i32(I32) reduce_var_u32(U32) reduce_var_i64(I64)
            reduce_var_f16(F16) reduce_var_f32(F32) reduce_var_f64(F64)
        }
        /// The least element, and its index.
        MIN: DType = min, for "sm_75" {
            reduce_min_u8(U8) reduce_min_u16(U16) reduce_min_i16(I16)
            reduce_min_i32(I32) reduce_min_u32(U32) reduce_min_i64(I64)
            reduce_min_f16(F16) reduce_min_f32(F32) reduce_min_f64(F64)
        }
        /// The greatest element, and its index.
        MAX: DType = max, for "sm_75" {
            reduce_max_u8(U8) reduce_max_u16(U16) reduce_max_i16(I16)
            reduce_max_i32(I32) reduce_max_u32(U32) reduce_max_i64(I64)
            reduce_max_f16(F16) reduce_max_f32(F32) reduce_max_f64(F64)
        }
    }

    /// Reduces `args.input` along axes. `memory` is address 0. Those that go along are for a walk that has runs.
    AxesCall(memory; AxesArgs) {
        /// Sums and means.
        ROWS_SUM: DType = rows_sum, for "sm_75" {
            reduce_rows_sum_u8(U8) reduce_rows_sum_u16(U16) reduce_rows_sum_i16(I16)
            reduce_rows_sum_i32(I32) reduce_rows_sum_u32(U32) reduce_rows_sum_i64(I64)
            reduce_rows_sum_f16(F16) reduce_rows_sum_f32(F32) reduce_rows_sum_f64(F64)
        }
        COLUMNS_SUM: DType = columns_sum, for "sm_75" {
            reduce_columns_sum_u8(U8) reduce_columns_sum_u16(U16) reduce_columns_sum_i16(I16)
            reduce_columns_sum_i32(I32) reduce_columns_sum_u32(U32) reduce_columns_sum_i64(I64)
            reduce_columns_sum_f16(F16) reduce_columns_sum_f32(F32) reduce_columns_sum_f64(F64)
        }
        /// Variances.
        ROWS_VAR: DType = rows_var, for "sm_75" {
            reduce_rows_var_u8(U8) reduce_rows_var_u16(U16) reduce_rows_var_i16(I16)
            reduce_rows_var_i32(I32) reduce_rows_var_u32(U32) reduce_rows_var_i64(I64)
            reduce_rows_var_f16(F16) reduce_rows_var_f32(F32) reduce_rows_var_f64(F64)
        }
        COLUMNS_VAR: DType = columns_var, for "sm_75" {
            reduce_columns_var_u8(U8) reduce_columns_var_u16(U16) reduce_columns_var_i16(I16)
            reduce_columns_var_i32(I32) reduce_columns_var_u32(U32) reduce_columns_var_i64(I64)
            reduce_columns_var_f16(F16) reduce_columns_var_f32(F32) reduce_columns_var_f64(F64)
        }
        /// The least or the greatest elements, and their indices.
        ROWS_EXTREME: DType = rows_extreme, for "sm_75" {
            reduce_rows_extreme_u8(U8) reduce_rows_extreme_u16(U16) reduce_rows_extreme_i16(I16)
            reduce_rows_extreme_i32(I32) reduce_rows_extreme_u32(U32) reduce_rows_extreme_i64(I64)
            reduce_rows_extreme_f16(F16) reduce_rows_extreme_f32(F32) reduce_rows_extreme_f64(F64)
        }
        COLUMNS_EXTREME: DType = columns_extreme, for "sm_75" {
            reduce_columns_extreme_u8(U8) reduce_columns_extreme_u16(U16) reduce_columns_extreme_i16(I16)
            reduce_columns_extreme_i32(I32) reduce_columns_extreme_u32(U32) reduce_columns_extreme_i64(I64)
            reduce_columns_extreme_f16(F16) reduce_columns_extreme_f32(F32) reduce_columns_extreme_f64(F64)
        }
    }

    /// The same for the values of a program.
    FusedCall(memory; FusedArgs) {
        /// By the type in which it computes, as are the next two.
        FUSED_SUM: DType = fused_sum, for "sm_75" { reduce_fused_sum_f32(F32) reduce_fused_sum_f64(F64) }
        FUSED_VAR: DType = fused_var, for "sm_75" { reduce_fused_var_f32(F32) reduce_fused_var_f64(F64) }
        FUSED_EXTREME: DType = fused_extreme, for "sm_75" {
            reduce_fused_extreme_f32(F32) reduce_fused_extreme_f64(F64)
        }
    }

    /// Merges the parts' `states`, and writes the results to `out` or, if states are asked for, to `carries`.
    MergeCall(states, carries, out; MergeArgs) {
        MERGE_SUM: () = merge_sum, for "sm_75" { reduce_merge_sum() }
        MERGE_VAR: () = merge_var, for "sm_75" { reduce_merge_var() }
        MERGE_EXTREME: () = merge_extreme, for "sm_75" { reduce_merge_extreme() }
    }
}
