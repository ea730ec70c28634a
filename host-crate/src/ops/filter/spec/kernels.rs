//! The filter kernels. docs/internals/linear-filters.md says which filters each family serves.
//!
//! A variant is here only if it is the fastest candidate for some job by 10%, a figure in the manual needs it, or
//! some job has no other kernel.

use super::args::{FftArgs, FilterArgs, GeneralMmaArgs, ReformatArgs, RegtileArgs, VolumeArgs, WarpMmaArgs};

kernel_table! {
    /// One pass from `src` to `dst`, either of which may be the intermediate image of a filter in two launches.
    FilterCall(src, weights, dst; FilterArgs) {
        /// By sample type, channels, and taps on a side.
        GENERAL_FMA_VECTOR: (DType, usize, usize) = general_fma_vector, for "sm_75" {
            general_fma_vector_u8_c1_k3(U8, 1, 3) general_fma_vector_u8_c1_k5(U8, 1, 5)
            general_fma_vector_u8_c3_k3(U8, 3, 3) general_fma_vector_u8_c3_k5(U8, 3, 5)
            general_fma_vector_u8_c4_k3(U8, 4, 3) general_fma_vector_u16_c1_k3(U16, 1, 3)
            general_fma_vector_u16_c1_k5(U16, 1, 5) general_fma_vector_u16_c3_k3(U16, 3, 3)
            general_fma_vector_u16_c3_k5(U16, 3, 5) general_fma_vector_u16_c4_k3(U16, 4, 3)
            general_fma_vector_u16_c4_k5(U16, 4, 5) general_fma_vector_f32_c1_k3(F32, 1, 3)
            general_fma_vector_f32_c1_k5(F32, 1, 5) general_fma_vector_f32_c3_k3(F32, 3, 3)
            general_fma_vector_f32_c3_k5(F32, 3, 5) general_fma_vector_f32_c4_k3(F32, 4, 3)
            general_fma_vector_f32_c4_k5(F32, 4, 5) general_fma_vector_f64_c1_k3(F64, 1, 3)
            general_fma_vector_f64_c1_k5(F64, 1, 5)
        }
        /// 3x3 blurs of `u8`, by channels.
        SEPARABLE_FMA_VECTOR: usize = separable_fma_vector, for "sm_75" {
            separable_fma_vector_c1(1) separable_fma_vector_c3(3)
        }
        /// By the types of samples and sums, as are the next three families.
        SEPARABLE_FMA_COLUMN: (DType, DType) = separable_fma_column, for "sm_75" {
            separable_fma_column_u8_f32(U8, F32) separable_fma_column_u16_f32(U16, F32)
            separable_fma_column_f32_f32(F32, F32) separable_fma_column_f64_f64(F64, F64)
        }
        /// The first of two launches.
        TWO_PASS_FMA_VERTICAL: (DType, DType) = two_pass_fma_vertical, for "sm_75" {
            two_pass_fma_vertical_u8_f32(U8, F32) two_pass_fma_vertical_u16_f32(U16, F32)
            two_pass_fma_vertical_f32_f32(F32, F32) two_pass_fma_vertical_u8_f64(U8, F64)
            two_pass_fma_vertical_u16_f64(U16, F64) two_pass_fma_vertical_f32_f64(F32, F64)
            two_pass_fma_vertical_f64_f64(F64, F64)
        }
        /// The second.
        TWO_PASS_FMA_HORIZONTAL: (DType, DType) = two_pass_fma_horizontal, for "sm_75" {
            two_pass_fma_horizontal_u8_f32(U8, F32) two_pass_fma_horizontal_u16_f32(U16, F32)
            two_pass_fma_horizontal_f32_f32(F32, F32) two_pass_fma_horizontal_u8_f64(U8, F64)
            two_pass_fma_horizontal_u16_f64(U16, F64) two_pass_fma_horizontal_f32_f64(F32, F64)
            two_pass_fma_horizontal_f64_f64(F64, F64)
        }
        GENERAL_FMA_COLUMN: (DType, DType) = general_fma_column, for "sm_75" {
            general_fma_column_u8_f32(U8, F32) general_fma_column_u16_f32(U16, F32)
            general_fma_column_f32_f32(F32, F32) general_fma_column_u8_f64(U8, F64)
            general_fma_column_u16_f64(U16, F64) general_fma_column_f32_f64(F32, F64)
            general_fma_column_f64_f64(F64, F64)
        }
        /// By channels, weighted alpha, and the blocks of the window. Within each format the windows ascend.
        SEPARABLE_MMA_BLOCK: (usize, bool, usize) = separable_mma_block, for "sm_80" {
            separable_mma_block_c1_k2(1, false, 2) separable_mma_block_c1_k3(1, false, 3)
            separable_mma_block_c1_k4(1, false, 4) separable_mma_block_c1_k5(1, false, 5)
            separable_mma_block_c1_k6(1, false, 6) separable_mma_block_c1_k7(1, false, 7)
            separable_mma_block_c1_k8(1, false, 8) separable_mma_block_c2_k2(2, false, 2)
            separable_mma_block_c2_k3(2, false, 3) separable_mma_block_c2_k4(2, false, 4)
            separable_mma_block_c2_k5(2, false, 5) separable_mma_block_c2_k6(2, false, 6)
            separable_mma_block_c2_k7(2, false, 7) separable_mma_block_c2_k8(2, false, 8)
            separable_mma_block_c3_k2(3, false, 2) separable_mma_block_c3_k3(3, false, 3)
            separable_mma_block_c3_k4(3, false, 4) separable_mma_block_c3_k5(3, false, 5)
            separable_mma_block_c3_k6(3, false, 6) separable_mma_block_c3_k7(3, false, 7)
            separable_mma_block_c3_k8(3, false, 8) separable_mma_block_c4_k2(4, false, 2)
            separable_mma_block_c4_k3(4, false, 3) separable_mma_block_c4_k4(4, false, 4)
            separable_mma_block_c4_k5(4, false, 5) separable_mma_block_c4_k6(4, false, 6)
            separable_mma_block_c4_k7(4, false, 7) separable_mma_block_c4_k8(4, false, 8)
            separable_mma_block_c4_k9(4, false, 9) separable_mma_block_c4_k10(4, false, 10)
            separable_mma_block_c2w_k2(2, true, 2) separable_mma_block_c2w_k3(2, true, 3)
            separable_mma_block_c2w_k4(2, true, 4)
            separable_mma_block_c2w_k6(2, true, 6) separable_mma_block_c2w_k7(2, true, 7)
            separable_mma_block_c4w_k2(4, true, 2) separable_mma_block_c4w_k3(4, true, 3)
            separable_mma_block_c4w_k4(4, true, 4) separable_mma_block_c4w_k5(4, true, 5)
            separable_mma_block_c4w_k7(4, true, 7) separable_mma_block_c4w_k8(4, true, 8)
            separable_mma_block_c4w_k10(4, true, 10)
        }
        /// By the same key, in the shape `ALIGNED_BLOCK_MMA`.
        SEPARABLE_MMA_BLOCK_ALIGNED: (usize, bool, usize) = separable_mma_block_aligned, for "sm_80" {
            separable_mma_block_c4_k2_aligned(4, false, 2)
        }
        /// The first of two launches, by channels and weighted alpha.
        TWO_PASS_MMA_HORIZONTAL: (usize, bool) = two_pass_mma_horizontal, for "sm_80" {
            two_pass_mma_horizontal_c1(1, false) two_pass_mma_horizontal_c2(2, false)
            two_pass_mma_horizontal_c3(3, false) two_pass_mma_horizontal_c4(4, false)
            two_pass_mma_horizontal_c2w(2, true) two_pass_mma_horizontal_c4w(4, true)
        }
        /// The second.
        TWO_PASS_MMA_VERTICAL: (usize, bool) = two_pass_mma_vertical, for "sm_80" {
            two_pass_mma_vertical_c1(1, false) two_pass_mma_vertical_c2(2, false)
            two_pass_mma_vertical_c3(3, false) two_pass_mma_vertical_c4(4, false)
            two_pass_mma_vertical_c2w(2, true) two_pass_mma_vertical_c4w(4, true)
        }
    }

    /// A whole filter from `src` to `dst`, with the weights among the arguments. Both families go by sample type.
    RegtileCall(src, dst; RegtileArgs) {
        SEPARABLE_FMA_REGTILE: DType = separable_fma_regtile, for "sm_75" {
            separable_fma_regtile_u8(U8) separable_fma_regtile_u16(U16) separable_fma_regtile_f32(F32)
        }
        GENERAL_FMA_REGTILE: DType = general_fma_regtile, for "sm_75" {
            general_fma_regtile_u8(U8) general_fma_regtile_u16(U16) general_fma_regtile_f32(F32)
        }
    }

    WarpMmaCall(src, weights, dst; WarpMmaArgs) {
        /// By sample type and the blocks of the vertical window. The `u16` kernels take `i16` too. With a window of 1, a
        /// kernel does only the horizontal pass, and stores its result transposed.
        SEPARABLE_MMA_WARP: (DType, usize) = separable_mma_warp, for "sm_80" {
            separable_mma_warp_u8_k2(U8, 2) separable_mma_warp_u8_k3(U8, 3)
            separable_mma_warp_u16_k1(U16, 1) separable_mma_warp_u16_k2(U16, 2)
            separable_mma_warp_u16_k3(U16, 3) separable_mma_warp_u16_k4(U16, 4)
            separable_mma_warp_u16_k5(U16, 5) separable_mma_warp_f16_k1(F16, 1)
            separable_mma_warp_f16_k2(F16, 2) separable_mma_warp_f16_k3(F16, 3)
            separable_mma_warp_f16_k4(F16, 4) separable_mma_warp_f32_k1(F32, 1)
            separable_mma_warp_f32_k2(F32, 2) separable_mma_warp_f32_k3(F32, 3)
            separable_mma_warp_f32_k4(F32, 4) separable_mma_warp_f32_k5(F32, 5)
        }
    }

    GeneralMmaCall(src, weights, dst; GeneralMmaArgs) {
        /// By the blocks of the vertical window, ascending.
        GENERAL_MMA: usize = general_mma, for "sm_80" {
            general_mma_k2(2) general_mma_k3(3) general_mma_k4(4)
        }
    }

    VolumeCall(src, dst; VolumeArgs) {
        /// By sample type. They need sm_80 only for the instructions that pack their results.
        VOLUME_FMA: DType = volume_fma, for "sm_80" {
            volume_fma_u8(U8) volume_fma_u16(U16) volume_fma_i16(I16) volume_fma_f16(F16)
            volume_fma_f32(F32)
        }
        /// The same for floats under filters with zero weights.
        VOLUME_FMA_SPARSE: DType = volume_fma_sparse, for "sm_80" {
            volume_fma_f16_sparse(F16) volume_fma_f32_sparse(F32)
        }
    }

    /// The three launches of an FFT convolution, by the type of both samples and sums. `other` is the source, the filter's
    /// spectrum, and the destination in turn. `roots` is the twiddle factors.
    FftCall(other, roots, spectra; FftArgs) {
        FFT_FORWARD_ROWS: DType = fft_forward_rows, for "sm_75" {
            fft_forward_rows_f32(F32) fft_forward_rows_f64(F64)
        }
        FFT_MULTIPLY_COLUMNS: DType = fft_multiply_columns, for "sm_75" {
            fft_multiply_columns_f32(F32) fft_multiply_columns_f64(F64)
        }
        FFT_INVERSE_ROWS: DType = fft_inverse_rows, for "sm_75" {
            fft_inverse_rows_f32(F32) fft_inverse_rows_f64(F64)
        }
    }

    ReformatCall(src, dst; ReformatArgs) {
        /// By the type through which samples are converted.
        REFORMAT: DType = reformat, for "sm_75" {
            reformat_f32(F32) reformat_f64(F64)
        }
    }
}
