//! The resize kernels.

use super::args::ResizeArgs;

kernel_table! {
    ResizeCall(table, dst; ResizeArgs) {
        /// `u8` on the integer tensor cores. The key is the number of channels.
        MMA: usize = mma, for "sm_80" {
            resize_mma_c1(1) resize_mma_c2(2) resize_mma_c3(3) resize_mma_c4(4)
        }
        /// Multiply-adds. The key is the type of the samples and the type of the sums.
        FMA: (DType, DType) = fma, for "sm_75" {
            resize_fma_u8_i32(U8, I32) resize_fma_u16_f32(U16, F32)
            resize_fma_i16_f32(I16, F32) resize_fma_f32_f32(F32, F32)
            resize_fma_u16_f64(U16, F64) resize_fma_i16_f64(I16, F64)
            resize_fma_f32_f64(F32, F64) resize_fma_f64_f64(F64, F64)
        }
    }
}
