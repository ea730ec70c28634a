//! The bilateral kernels, and their arguments.
//!
//! Except in the packed kernels, each neighbour's weight multiplies its *difference* from the centre. Flat areas then stay
//! exact, and a large offset costs no accuracy.

use crate::spec::axis::Axis;

/// The side of a block's square tile of outputs, and the number of its rows that one thread computes.
pub const TILE: usize = 32;
pub const THREAD_ROWS: usize = 4;
pub const THREADS: usize = TILE * TILE / THREAD_ROWS;

/// The arguments for some rows of a batch. The grid's z is the image.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BilateralArgs {
    /// Row strides in bytes.
    pub src_row: i64,
    pub dst_row: i64,
    /// Image strides in bytes.
    pub src_image: i64,
    pub dst_image: i64,
    /// The bits of the border's sample, if `constant` is 1.
    pub fill: u64,
    /// A neighbour's weight is 2 to the power `space * distance^2 - (range * difference)^2`.
    pub space: f64,
    pub range: f64,
    /// The `lead` of each is the radius.
    pub x: Axis,
    pub y: Axis,
    /// The output has `rows` rows, and its first row is centred on row `top` of the source.
    pub top: i32,
    pub rows: i32,
    pub channels: i32,
    pub constant: u32,
    pub dtype: crate::spec::number::DType,
}

kernel_table! {
    BilateralCall(src, dst; BilateralArgs) {
        /// From planes of `f32` in shared memory. The key is the channels and the radius; a radius of 0 serves any.
        TILED: (usize, usize) = tiled, for "sm_75" {
            bilateral_tiled_c1(1, 0) bilateral_tiled_c2(2, 0)
            bilateral_tiled_c3(3, 0) bilateral_tiled_c4(4, 0)
            bilateral_tiled_c1_r1(1, 1) bilateral_tiled_c1_r2(1, 2)
            bilateral_tiled_c1_r3(1, 3) bilateral_tiled_c1_r4(1, 4)
        }
        /// From packed `u8` pixels in shared memory, with the same key.
        PACKED: (usize, usize) = packed, for "sm_75" {
            bilateral_packed_c3(3, 0) bilateral_packed_c4(4, 0) bilateral_packed_c3_r1(3, 1)
            bilateral_packed_c3_r2(3, 2) bilateral_packed_c3_r3(3, 3) bilateral_packed_c3_r4(3, 4)
        }
        /// Straight from global memory, with one pixel to a thread. The key is the type of the sums.
        DIRECT: DType = direct, for "sm_75" {
            bilateral_direct_f32(F32) bilateral_direct_f64(F64)
        }
    }
}
