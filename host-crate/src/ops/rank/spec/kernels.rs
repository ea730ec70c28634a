//! The rank kernels. docs/internals/rank-filters.md says which windows each family serves.

use super::args::{BitPlanesArgs, RadixSelectArgs, RankTileArgs};

kernel_table! {
    /// A whole filter from `src` to `dst`, in one launch.
    RankTileCall(src, dst; RankTileArgs) {
        /// The median of a square. The key is the bytes of a sample and the window's width.
        MEDIAN_NETWORK: (usize, usize) = median_network, for "sm_80" {
            rank_median_network_b1_k3(1, 3) rank_median_network_b1_k5(1, 5) rank_median_network_b1_k7(1, 7)
            rank_median_network_b2_k3(2, 3) rank_median_network_b2_k5(2, 5) rank_median_network_b2_k7(2, 7)
            rank_median_network_b4_k3(4, 3) rank_median_network_b4_k5(4, 5) rank_median_network_b4_k7(4, 7)
            rank_median_network_b8_k3(8, 3) rank_median_network_b8_k5(8, 5) rank_median_network_b8_k7(8, 7)
        }
        /// The maximum under any footprint within 7x7. The key is the bytes of a sample.
        MAX_FOOTPRINT: usize = max_footprint, for "sm_80" {
            rank_max_footprint_b1(1) rank_max_footprint_b2(2) rank_max_footprint_b4(4)
        }
        /// The maximum of a 3x3 square. The key is the bytes of a sample.
        MAX_3X3: usize = max_3x3, for "sm_80" {
            rank_max_3x3_b1(1) rank_max_3x3_b2(2) rank_max_3x3_b4(4)
        }
        /// The maximum of any rectangle. The key is the bytes of a sample and the least height that the kernel serves.
        MAX_VAN_HERK: (usize, usize) = van_herk, for "sm_80" {
            rank_max_van_herk_b1_h1(1, 1)
            rank_max_van_herk_b2_h1(2, 1)
            rank_max_van_herk_b4_h1(4, 1)
            rank_max_van_herk_b8_h1(8, 1)
            rank_max_van_herk_b1_h8(1, 8)
            rank_max_van_herk_b2_h8(2, 8)
            rank_max_van_herk_b4_h8(4, 8)
            rank_max_van_herk_b8_h8(8, 8)
            rank_max_van_herk_b1_h16(1, 16)
            rank_max_van_herk_b2_h16(2, 16)
            rank_max_van_herk_b4_h16(4, 16)
        }
    }

    /// The first of two launches that serve any rank and window: it transposes `src` into bit planes.
    BitPlanesCall(src, planes, nans; BitPlanesArgs) {
        /// The key is the bytes of a sample.
        BIT_PLANES: usize = bit_planes, for "sm_75" {
            rank_bit_planes_b1(1) rank_bit_planes_b2(2) rank_bit_planes_b4(4) rank_bit_planes_b8(8)
        }
    }

    /// The second launch: it selects each output's sample from the bit planes.
    RadixSelectCall(planes, nans, table, dst; RadixSelectArgs) {
        RADIX_SELECT: () = radix_select, for "sm_75" {
            rank_radix_select()
        }
    }
}
