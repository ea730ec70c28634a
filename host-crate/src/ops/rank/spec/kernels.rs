//! The rank kernels. docs/architecture.md says which windows each family serves.

use super::args::{SelectArgs, SliceArgs, TileArgs};

kernel_table! {
    /// A whole filter from `src` to `dst`.
    TileCall(src, dst; TileArgs) {
        /// By the bytes of a sample, and the window's width.
        MEDIAN: (usize, usize) = median, for "sm_80" {
            median_b1_k3(1, 3) median_b1_k5(1, 5) median_b1_k7(1, 7)
            median_b2_k3(2, 3) median_b2_k5(2, 5) median_b2_k7(2, 7)
            median_b4_k3(4, 3) median_b4_k5(4, 5) median_b4_k7(4, 7)
            median_b8_k3(8, 3) median_b8_k5(8, 5) median_b8_k7(8, 7)
        }
        /// The greatest key under a small footprint, by the bytes of a sample.
        SHAPE: usize = shape, for "sm_80" {
            shape_b1(1) shape_b2(2) shape_b4(4)
        }
        /// The greatest key of a 3x3 square, by the same.
        SQUARE: usize = square, for "sm_80" {
            square_b1(1) square_b2(2) square_b4(4)
        }
        /// The greatest key in any box, by the bytes of a sample and the least height of the boxes that it serves.
        BOX: (usize, usize) = boxes, for "sm_80" {
            box_b1_h1(1, 1) box_b2_h1(2, 1) box_b4_h1(4, 1) box_b8_h1(8, 1)
            box_b1_h8(1, 8) box_b2_h8(2, 8) box_b4_h8(4, 8) box_b8_h8(8, 8)
            box_b1_h16(1, 16) box_b2_h16(2, 16) box_b4_h16(4, 16)
        }
    }

    /// The first of two launches that serve any window.
    SliceCall(src, planes, nans; SliceArgs) {
        /// By the bytes of a sample.
        SLICE: usize = slice, for "sm_75" {
            slice_b1(1) slice_b2(2) slice_b4(4) slice_b8(8)
        }
    }

    /// The second.
    SelectCall(planes, nans, table, dst; SelectArgs) {
        SELECT: () = select, for "sm_75" {
            select()
        }
    }
}
