//! The reduction kernels and their arguments.

use super::{finish::Finish, partial::Order, reduction::Ask};
use crate::spec::{
    number,
    program::Code,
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
    pub ask: Ask,
}

/// The rows of a thread's patch, where the elements have `size` bytes and no program gives them.
pub const fn rows(size: usize) -> usize {
    if size <= 2 { 8 } else { 4 }
}

/// The blocks of a reduction along axes that fit on a multiprocessor, by the registers of its shares and its patch.
/// Parts are to make up that many, and no more: with a third more, a variance down 8192 columns takes a sixth longer.
pub const fn resident_blocks(has_runs: bool, share_words: usize, size: usize) -> usize {
    match (has_runs, size <= 2) {
        (true, false) => 4,
        (true, true) => 3,
        (false, false) if share_words < 4 => 3,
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
pub struct AlongArgs {
    pub walk: Walk,
    /// Unused where a program gives the elements.
    pub input: Operand,
    /// Its address is an element's index among those of its result.
    pub index: Operand,
    /// The results or, if [`Finish::ask`] is for states, the first part's.
    pub out: Operand,
    /// The bytes from one part's states to the next's.
    pub part_stride: i64,
    pub order: Order,
    pub finish: Finish,
    /// As in [`ReduceArgs`].
    pub overflow: u64,
    pub tiles_in_group: u32,
    pub parts: u32,
    /// Whether the columns of a patch are of one result.
    pub joins_columns: u32,
    /// Along the rows' axis, the indices from one of a part's tiles to the next; and the same for `input` and `index`.
    pub leap: u32,
    pub leap_stride: i64,
    pub leap_index: u64,
    /// The dynamic shared memory that a program's slots take. The shares' words come after it.
    pub slot_bytes: u32,
    /// The threads that have the same results are a team. How many each has, and how many there are.
    pub members: u32,
    pub teams: u32,
    /// Times a thread's ranks, they give `member * teams + team`.
    pub slot_steps: [u32; TILE_AXES],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FusedArgs {
    pub along: AlongArgs,
    pub code: Code,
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
    pub finish: Finish,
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
    pub teams_log2: u32,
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
            sum_u8(U8) sum_u16(U16) sum_i16(I16) sum_i32(I32) sum_u32(U32)
            sum_i64(I64) sum_f16(F16) sum_f32(F32) sum_f64(F64)
        }
        /// Dot products.
        DOT: DType = dot, for "sm_75" {
            dot_u8(U8) dot_u16(U16) dot_i16(I16) dot_i32(I32) dot_u32(U32)
            dot_i64(I64) dot_f16(F16) dot_f32(F32) dot_f64(F64)
        }
        /// Variances.
        VAR: DType = var, for "sm_75" {
            var_u8(U8) var_u16(U16) var_i16(I16) var_i32(I32) var_u32(U32)
            var_i64(I64) var_f16(F16) var_f32(F32) var_f64(F64)
        }
        /// The least element, and its index.
        MIN: DType = min, for "sm_75" {
            min_u8(U8) min_u16(U16) min_i16(I16) min_i32(I32) min_u32(U32)
            min_i64(I64) min_f16(F16) min_f32(F32) min_f64(F64)
        }
        /// The greatest element, and its index.
        MAX: DType = max, for "sm_75" {
            max_u8(U8) max_u16(U16) max_i16(I16) max_i32(I32) max_u32(U32)
            max_i64(I64) max_f16(F16) max_f32(F32) max_f64(F64)
        }
    }

    /// Reduces `args.input` along axes. `memory` is address 0. Those that go along are for a walk that has runs.
    AlongCall(memory; AlongArgs) {
        /// Sums and means.
        SUMS_ALONG: DType = sums_along, for "sm_75" {
            sums_along_u8(U8) sums_along_u16(U16) sums_along_i16(I16)
            sums_along_i32(I32) sums_along_u32(U32) sums_along_i64(I64)
            sums_along_f16(F16) sums_along_f32(F32) sums_along_f64(F64)
        }
        SUMS_DOWN: DType = sums_down, for "sm_75" {
            sums_down_u8(U8) sums_down_u16(U16) sums_down_i16(I16)
            sums_down_i32(I32) sums_down_u32(U32) sums_down_i64(I64)
            sums_down_f16(F16) sums_down_f32(F32) sums_down_f64(F64)
        }
        /// Variances.
        VARS_ALONG: DType = vars_along, for "sm_75" {
            vars_along_u8(U8) vars_along_u16(U16) vars_along_i16(I16)
            vars_along_i32(I32) vars_along_u32(U32) vars_along_i64(I64)
            vars_along_f16(F16) vars_along_f32(F32) vars_along_f64(F64)
        }
        VARS_DOWN: DType = vars_down, for "sm_75" {
            vars_down_u8(U8) vars_down_u16(U16) vars_down_i16(I16)
            vars_down_i32(I32) vars_down_u32(U32) vars_down_i64(I64)
            vars_down_f16(F16) vars_down_f32(F32) vars_down_f64(F64)
        }
        /// The least or the greatest elements, and their indices.
        EXTREMES_ALONG: DType = extremes_along, for "sm_75" {
            extremes_along_u8(U8) extremes_along_u16(U16) extremes_along_i16(I16)
            extremes_along_i32(I32) extremes_along_u32(U32) extremes_along_i64(I64)
            extremes_along_f16(F16) extremes_along_f32(F32) extremes_along_f64(F64)
        }
        EXTREMES_DOWN: DType = extremes_down, for "sm_75" {
            extremes_down_u8(U8) extremes_down_u16(U16) extremes_down_i16(I16)
            extremes_down_i32(I32) extremes_down_u32(U32) extremes_down_i64(I64)
            extremes_down_f16(F16) extremes_down_f32(F32) extremes_down_f64(F64)
        }
    }

    /// The same for the values of a program.
    FusedCall(memory; FusedArgs) {
        /// By the type in which it computes, as are the next two.
        FUSED_SUMS: DType = fused_sums, for "sm_75" { fused_sums_f32(F32) fused_sums_f64(F64) }
        FUSED_VARS: DType = fused_vars, for "sm_75" { fused_vars_f32(F32) fused_vars_f64(F64) }
        FUSED_EXTREMES: DType = fused_extremes, for "sm_75" {
            fused_extremes_f32(F32) fused_extremes_f64(F64)
        }
    }

    /// Merges the parts' `states`, and writes the results to `out` or, if states are asked for, to `carries`.
    MergeCall(states, carries, out; MergeArgs) {
        MERGE_SUMS: () = merge_sums, for "sm_75" { merge_sums() }
        MERGE_VARS: () = merge_vars, for "sm_75" { merge_vars() }
        MERGE_EXTREMES: () = merge_extremes, for "sm_75" { merge_extremes() }
    }
}
