//! The resize kernels.

use super::args::ResizeArgs;

kernel_table! {
    ResizeCall(table, dst; ResizeArgs) {
        /// `u8` on the tensor cores, by channels.
        PRODUCTS: usize = products, for "sm_80" {
            resize_c1(1) resize_c2(2) resize_c3(3) resize_c4(4)
        }
        /// By sample and sum.
        GENERAL: (DType, DType) = general, for "sm_75" {
            resize_u8_i32(U8, I32) resize_u16_f32(U16, F32) resize_i16_f32(I16, F32) resize_f32_f32(F32, F32)
            resize_u16_f64(U16, F64) resize_i16_f64(I16, F64) resize_f32_f64(F32, F64) resize_f64_f64(F64, F64)
        }
    }
}
