//! The filter kernels. docs/architecture.md says which filters each family serves.

use super::args::{FftArgs, FilterArgs, GeneralArgs, PanelArgs, PlanesArgs, RecastArgs, RibbonArgs};

kernel_table! {
    /// One pass from `src` to `dst`, either of which may be the intermediate of a filter in two launches.
    Pass(src, weights, dst; FilterArgs) {
        /// By sample, channels and size.
        SMALL: (DType, usize, usize) = small, for "sm_75" {
            small_u8_c1_k3(U8, 1, 3) small_u8_c1_k5(U8, 1, 5) small_u8_c3_k3(U8, 3, 3)
            small_u8_c3_k5(U8, 3, 5) small_u8_c4_k3(U8, 4, 3) small_u8_c4_k5(U8, 4, 5)
            small_u16_c1_k3(U16, 1, 3) small_u16_c1_k5(U16, 1, 5) small_u16_c3_k3(U16, 3, 3)
            small_u16_c3_k5(U16, 3, 5) small_u16_c4_k3(U16, 4, 3) small_u16_c4_k5(U16, 4, 5)
            small_f32_c1_k3(F32, 1, 3) small_f32_c1_k5(F32, 1, 5) small_f32_c3_k3(F32, 3, 3)
            small_f32_c3_k5(F32, 3, 5) small_f32_c4_k3(F32, 4, 3) small_f32_c4_k5(F32, 4, 5)
            small_f64_c1_k3(F64, 1, 3) small_f64_c1_k5(F64, 1, 5)
        }
        /// By channels.
        BLUR: usize = blur, for "sm_75" {
            blur_c1(1) blur_c3(3) blur_c4(4)
        }
        /// By sample and sum, as are the next three.
        TILE: (DType, DType) = tile, for "sm_75" {
            tile_u8_f32(U8, F32) tile_u16_f32(U16, F32) tile_f32_f32(F32, F32) tile_f64_f64(F64, F64)
        }
        /// The first of two launches.
        DOWN: (DType, DType) = down, for "sm_75" {
            down_u8_f32(U8, F32) down_u16_f32(U16, F32) down_f32_f32(F32, F32) down_u8_f64(U8, F64)
            down_u16_f64(U16, F64) down_f32_f64(F32, F64) down_f64_f64(F64, F64)
        }
        /// The second.
        ACROSS: (DType, DType) = across, for "sm_75" {
            across_u8_f32(U8, F32) across_u16_f32(U16, F32) across_f32_f32(F32, F32) across_u8_f64(U8, F64)
            across_u16_f64(U16, F64) across_f32_f64(F32, F64) across_f64_f64(F64, F64)
        }
        /// General kernels of any size.
        DENSE: (DType, DType) = dense, for "sm_75" {
            dense_u8_f32(U8, F32) dense_u16_f32(U16, F32) dense_f32_f32(F32, F32) dense_u8_f64(U8, F64)
            dense_u16_f64(U16, F64) dense_f32_f64(F32, F64) dense_f64_f64(F64, F64)
        }
        /// By channels, weighted alpha and window. With fewer than four channels, two launches are about as fast
        /// as a window of 9 or 10 would be.
        STRIP: (usize, bool, usize) = strip, for "sm_80" {
            strip_c1_k2(1, false, 2) strip_c1_k3(1, false, 3) strip_c1_k4(1, false, 4)
            strip_c1_k5(1, false, 5) strip_c1_k6(1, false, 6) strip_c1_k7(1, false, 7)
            strip_c1_k8(1, false, 8) strip_c2_k2(2, false, 2) strip_c2_k3(2, false, 3)
            strip_c2_k4(2, false, 4) strip_c2_k5(2, false, 5) strip_c2_k6(2, false, 6)
            strip_c2_k7(2, false, 7) strip_c2_k8(2, false, 8) strip_c3_k2(3, false, 2)
            strip_c3_k3(3, false, 3) strip_c3_k4(3, false, 4) strip_c3_k5(3, false, 5)
            strip_c3_k6(3, false, 6) strip_c3_k7(3, false, 7) strip_c3_k8(3, false, 8)
            strip_c4_k2(4, false, 2) strip_c4_k3(4, false, 3) strip_c4_k4(4, false, 4)
            strip_c4_k5(4, false, 5) strip_c4_k6(4, false, 6) strip_c4_k7(4, false, 7)
            strip_c4_k8(4, false, 8) strip_c4_k9(4, false, 9) strip_c4_k10(4, false, 10)
            strip_c2w_k2(2, true, 2) strip_c2w_k3(2, true, 3) strip_c2w_k4(2, true, 4)
            strip_c2w_k5(2, true, 5) strip_c2w_k6(2, true, 6) strip_c2w_k7(2, true, 7)
            strip_c2w_k8(2, true, 8) strip_c4w_k2(4, true, 2) strip_c4w_k3(4, true, 3)
            strip_c4w_k4(4, true, 4) strip_c4w_k5(4, true, 5) strip_c4w_k6(4, true, 6)
            strip_c4w_k7(4, true, 7) strip_c4w_k8(4, true, 8) strip_c4w_k9(4, true, 9)
            strip_c4w_k10(4, true, 10)
        }
        /// By channels, weighted alpha and window too, in the shape `ALIGNED_STRIP`.
        ALIGNED: (usize, bool, usize) = aligned_strip, for "sm_80" {
            strip_c4_k2_aligned(4, false, 2)
        }
        /// The first of two launches, by channels and weighted alpha.
        WIDE_ACROSS: (usize, bool) = wide_across, for "sm_80" {
            wide_across_c1(1, false) wide_across_c2(2, false) wide_across_c3(3, false)
            wide_across_c4(4, false) wide_across_c2w(2, true) wide_across_c4w(4, true)
        }
        /// The second.
        WIDE_DOWN: (usize, bool) = wide_down, for "sm_80" {
            wide_down_c1(1, false) wide_down_c2(2, false) wide_down_c3(3, false) wide_down_c4(4, false)
            wide_down_c2w(2, true) wide_down_c4w(4, true)
        }
    }

    /// A whole filter from `src` to `dst`, with the weights among the arguments.
    PanelPass(src, dst; PanelArgs) {
        /// Separable filters, by sample.
        PANEL: DType = panel, for "sm_75" {
            panel_u8(U8) panel_u16(U16) panel_f32(F32)
        }
        /// The same for floats under filters with zero weights.
        SPARSE_PANEL: DType = sparse_panel, for "sm_75" {
            panel_f32_sparse(F32)
        }
        /// General kernels, by sample.
        GRID: DType = grid, for "sm_75" {
            grid_u8(U8) grid_u16(U16) grid_f32(F32)
        }
    }

    RibbonPass(src, weights, dst; RibbonArgs) {
        /// By sample and vertical window. Those of `u16` take `i16` too. With a window of 1 a kernel filters the rows
        /// alone, and writes them as columns.
        RIBBON: (DType, usize) = ribbon, for "sm_80" {
            ribbon_u8_k2(U8, 2) ribbon_u8_k3(U8, 3)
            ribbon_u16_k1(U16, 1) ribbon_u16_k2(U16, 2) ribbon_u16_k3(U16, 3) ribbon_u16_k4(U16, 4)
            ribbon_u16_k5(U16, 5)
            ribbon_f16_k1(F16, 1) ribbon_f16_k2(F16, 2) ribbon_f16_k3(F16, 3) ribbon_f16_k4(F16, 4)
            ribbon_f32_k1(F32, 1) ribbon_f32_k2(F32, 2) ribbon_f32_k3(F32, 3) ribbon_f32_k4(F32, 4)
            ribbon_f32_k5(F32, 5)
        }
    }

    GeneralPass(src, weights, dst; GeneralArgs) {
        /// By vertical window.
        GENERAL: usize = general, for "sm_80" {
            general_k2(2) general_k3(3) general_k4(4)
        }
    }

    PlanesPass(src, dst; PlanesArgs) {
        /// By sample. They need sm_80 only to pack their results.
        PLANES: DType = planes, for "sm_80" {
            planes_u8(U8) planes_u16(U16) planes_i16(I16) planes_f16(F16) planes_f32(F32)
        }
        /// The same for floats under filters with zero weights.
        SPARSE_PLANES: DType = sparse_planes, for "sm_80" {
            planes_f16_sparse(F16) planes_f32_sparse(F32)
        }
    }

    /// One of a filter's three launches, by the type of both samples and sums. `other` is the source, the filter's
    /// spectrum, and the destination in turn.
    FftPass(other, roots, spectra; FftArgs) {
        FFT_ROWS: DType = fft_rows, for "sm_75" { fft_rows_f32(F32) fft_rows_f64(F64) }
        FFT_COLUMNS: DType = fft_columns, for "sm_75" { fft_columns_f32(F32) fft_columns_f64(F64) }
        FFT_BACK: DType = fft_back, for "sm_75" { fft_back_f32(F32) fft_back_f64(F64) }
    }

    RecastPass(src, dst; RecastArgs) {
        /// By the type through which samples pass.
        RECAST: DType = recast, for "sm_75" { recast_f32(F32) recast_f64(F64) }
    }
}
