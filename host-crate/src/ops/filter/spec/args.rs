//! The argument structs of the filter kernels, and the layout of their weights. Strides are in bytes.

use crate::spec::{axis::Axis, number::DType};

/// One pass over some rows of a batch of images. `blockIdx.z` is the image.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct FilterArgs {
    /// The stride between rows. For the intermediate image of two launches, between groups of 16 rows.
    pub src_row: i64,
    pub dst_row: i64,
    /// The stride between images.
    pub src_image: i64,
    pub dst_image: i64,
    /// The value of the border, if `constant` is 1.
    pub fill: f64,
    /// The sum of the vertical taps, by which a horizontal pass that runs second scales a constant border.
    pub gain: f64,
    pub x: Axis,
    pub y: Axis,
    /// The output is `rows` rows, of which the first belongs to row `top` of the source.
    pub top: i32,
    pub rows: i32,
    pub channels: i32,
    /// 1 if the colours are premultiplied by the last channel, alpha, before filtering, and divided by it afterwards.
    pub weighted: u32,
    pub constant: u32,
    /// The bits of `fill` as a sample, for the MMA and `regtile` kernels.
    pub fill_bits: u32,
    /// What a thread block writes: pixels of a row in the column kernels, samples of a row in `regtile`, and rows in
    /// `separable_mma_block`.
    pub span: i32,
    /// How many rows ahead of its own a thread block of an FMA kernel prefetches into L2.
    pub ahead: i32,
    /// Added to `blockIdx.x`, so that the host can split a grid into several short launches. Only the column and two-pass
    /// kernels read it, since the others have few taps.
    pub first_block: u32,
    /// The power of two by which the host has divided the weights of floats, and by which each sum is multiplied again.
    pub headroom: f32,
    /// For `separable_mma_block`: the stride between the taps of two images, or 0 if all images share their weights.
    pub taps_image: u32,
    /// 1 if the samples are floats and some weight is zero. A sum that is NaN is then recomputed without the zero weights.
    pub has_zeros: u32,
    /// For `general_fma_column`, when it repairs the result of an FFT.
    pub marks: OutlierMarks,
}

/// One byte for each cell of a grey input, which is not 0 if the FFT replaced an outlier in that cell.
///
/// A cell is as large as a thread block's tile in `general_fma_column`. Cell 0 starts at the first tap of the first output.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct OutlierMarks {
    /// 0 if there are no marks.
    pub address: u64,
    /// The strides between images, and between rows of cells.
    pub image: i64,
    pub row: u32,
}

/// For the `regtile` kernels, whose weights are part of the launch's parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct RegtileArgs {
    pub taps: [f32; REGTILE_TAPS],
    pub filter: FilterArgs,
}

/// Enough for a general kernel of 17x17, and for any blur whose sums can be `f32`.
pub const REGTILE_TAPS: usize = 336;

/// The byte offset of the horizontal and then the vertical taps, in the weights of `separable_fma_vector`.
pub const BLUR_OFFSET: usize = 64;
/// The weights of the `vector` kernels are followed by this many bytes of the constant border, centred on this byte offset.
pub const FILL_OFFSET: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct ImageStrides {
    pub row: i64,
    pub image: i64,
}

/// How `f32` sums are stored.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct ResultFormat {
    /// Any type of sample but `f64`.
    pub dtype: DType,
    pub sample_bytes: u32,
    /// What each sum is multiplied by: a power of two.
    pub scale: f32,
    /// The widest store in bytes, up to 16, to which the start and the end of every row are aligned.
    pub store_width: u32,
}

#[cfg(host)]
impl ResultFormat {
    pub fn new(dtype: DType, scale: f64, store_width: usize) -> Self {
        Self {
            dtype,
            sample_bytes: dtype.size() as u32,
            scale: scale as f32,
            store_width: store_width as u32,
        }
    }
}

/// For `separable_mma_warp`. Columns count samples. The host's `gpu/mma/separable_warp/launch.rs` has the diagrams.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct WarpMmaArgs {
    pub src: ImageStrides,
    pub dst: ImageStrides,
    pub x: Axis,
    pub y: Axis,
    pub channels: i32,
    pub channels_divisor: SmallDivisor,
    /// The output is `rows` rows of `columns` samples, of which the first belongs to row `top` of the source.
    pub top: i32,
    pub rows: i32,
    pub columns: i32,
    /// The rows that a warp writes.
    pub span: i32,
    /// The numbers of strips, bands and images. There is one warp for each combination.
    pub warps: [u32; 3],
    pub stage: StageLayout,
    /// The blocks of the horizontal window. With 0, the `f32` kernels skip the horizontal pass.
    pub blocks: i32,
    /// The stride between the weights of two images, or 0 if all images share them.
    pub weights_image: u32,
    /// 1 if the border is constant. `fill` is then its sample, repeated to fill a word.
    pub constant: u32,
    pub fill: u32,
    /// 1 for `i16`.
    pub signed: u32,
    /// 1 if the source's rows are aligned to 16 bytes, and not just to 4.
    pub in_vectors: u32,
    pub results: ResultFormat,
}

/// Divides by multiplying. It is exact while the dividend's size times the divisor is under 2^20.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct SmallDivisor(i32);

impl SmallDivisor {
    #[cfg(host)]
    pub fn new(divisor: usize) -> Self {
        Self((1_usize << 20).div_ceil(divisor) as i32)
    }

    /// The quotient, rounded down.
    #[cfg(not(host))]
    #[inline(always)]
    pub fn floor(self, dividend: i32) -> i32 {
        let sign = dividend >> 31;
        ((dividend ^ sign).wrapping_mul(self.0) >> 20) ^ sign
    }
}

/// The layout of a stage: 16 rows of a warp's strip, and their horizontal halo, in shared memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct StageLayout {
    /// The samples in a row, and how many of them lie to the left of the strip's own first column.
    pub columns: i32,
    pub before: i32,
    /// The column at which the first output's window starts.
    pub window_start: i32,
    /// The stride between rows.
    pub pitch: i32,
}

/// For `general_mma`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct GeneralMmaArgs {
    pub filter: FilterArgs,
    /// The 4-byte words in a row of a thread block's tile, halo included.
    pub words: i32,
    pub results: ResultFormat,
}

/// For `volume_fma`. In `src` and `dst`, a row is a slice and an image is a volume.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct VolumeArgs {
    pub src: ImageStrides,
    pub dst: ImageStrides,
    /// Along x, y and z, as are the taps.
    pub axes: [Axis; 3],
    pub taps: [[f32; VOLUME_TAPS]; 3],
    /// The output is `slices` slices, of which the first belongs to slice `front` of the source.
    pub front: i32,
    pub slices: i32,
    /// The slices that a thread block writes.
    pub span: i32,
    /// How many tiles lie side by side.
    pub across: u32,
    pub results: ResultFormat,
}

/// The most taps along an axis that `volume_fma` takes.
pub const VOLUME_TAPS: usize = 9;

/// For the FFT kernels, on grey images. Two horizontally adjacent tiles are a *pair*, and share one complex spectrum.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct FftArgs {
    /// Of the source, or of the destination.
    pub strides: ImageStrides,
    pub x: Axis,
    pub y: Axis,
    /// The output is `rows` rows, of which the first belongs to row `top` of the source.
    pub top: i32,
    pub rows: i32,
    /// The pairs in a row of tiles, and in the whole image.
    pub across: u32,
    pub pairs: u32,
    /// 1 if the border is the constant `fill`.
    pub constant: u32,
    /// 1 if the image is the filter's weights, whose spectrum is wanted.
    pub is_filter: u32,
    pub fill: f64,
    pub marks: OutlierMarks,
}

/// For `reformat`, which copies `rows` rows of `samples` samples to another type or layout.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct ReformatArgs {
    pub src: SampleLayout,
    pub dst: SampleLayout,
    pub samples: u32,
    pub rows: i32,
    pub channels: u32,
}

/// The strides of a batch, interleaved or planar, and its type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct SampleLayout {
    pub strides: ImageStrides,
    pub pixel: i64,
    pub channel: i64,
    pub dtype: DType,
}
