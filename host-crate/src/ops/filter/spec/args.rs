//! The last parameter of the filter kernels, and the layout of their weights.

use crate::spec::{axis::Axis, number::DType};

/// One pass over some rows of a batch. The grid's z is the image of the batch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct FilterArgs {
    /// Bytes from row to row.
    pub src_row: i64,
    pub dst_row: i64,
    /// Bytes from image to image.
    pub src_image: i64,
    pub dst_image: i64,
    /// The value outside the image, if `constant` is 1.
    pub fill: f64,
    /// The sum of the vertical taps.
    pub gain: f64,
    pub x: Axis,
    pub y: Axis,
    /// The output is `rows` rows, of which the first belongs to row `top` of the source.
    pub top: i32,
    pub rows: i32,
    pub channels: i32,
    /// 1 if the last channel weighs the others.
    pub weighted: u32,
    pub constant: u32,
    /// The bits of `fill` as a sample, for the tensor-core and the panel kernels.
    pub fill_bits: u32,
    /// What a block writes: pixels of a row for a tile kernel, samples for a panel kernel, rows for a strip kernel.
    pub span: i32,
    /// How many rows ahead of its own a multiply-add block asks the cache to fetch.
    pub ahead: i32,
    /// Added to each block's x, so that a row of blocks can be shared out among several short launches.
    /// The small, strip and panel kernels, which have few taps, ignore it.
    pub first_block: u32,
    /// What sums of floats are multiplied by: a power of two.
    pub headroom: f32,
    /// For the strip kernels: the bytes from one image's taps to the next, or 0 if all have the same weights.
    pub taps_image: u32,
    /// 1 if the samples are floats and some weight is zero. Sums that are NaN are then made again without those taps.
    pub has_zeros: u32,
    /// For the dense kernels of floats.
    pub marks: Marks,
}

/// A byte for each cell of a grey input, which is not 0 where an FFT left out a sample.
///
/// Cells are as large as a dense kernel's blocks. They count from the first tap of the first output.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Marks {
    /// 0 if there are none.
    pub address: u64,
    /// Bytes from image to image, and from one row of cells to the next.
    pub image: i64,
    pub row: u32,
}

/// For the panel kernels, whose weights travel with the launch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct PanelArgs {
    pub taps: [f32; PANEL_TAPS],
    pub filter: FilterArgs,
}

/// Enough for a general kernel of 17x17, and for any blur whose sums can be `f32`.
pub const PANEL_TAPS: usize = 336;

/// Where the horizontal and then the vertical taps lie in the weights of a small blur.
pub const BLUR_OFFSET: usize = 64;
/// The small kernels' weights are followed by the constant border. It is this long, and this is its middle.
pub const FILL_OFFSET: usize = 512;

/// Where the images of a launch lie. Strides are in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Strides {
    pub row: i64,
    pub image: i64,
}

/// How `f32` sums are stored.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Results {
    /// Any type of sample but `f64`.
    pub dtype: DType,
    pub sample_bytes: u32,
    /// What each sum is multiplied by: a power of two.
    pub scale: f32,
    /// The greatest power of two, up to 16, at whose multiples all rows start and end.
    pub unit: u32,
}

impl Results {
    pub fn new(dtype: DType, scale: f64, unit: usize) -> Self {
        Self { dtype, sample_bytes: dtype.size() as u32, scale: scale as f32, unit: unit as u32 }
    }
}

/// For the ribbon kernels. Columns count samples.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct RibbonArgs {
    pub src: Strides,
    pub dst: Strides,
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
    /// How many warps lie side by side, how many one above the other, and how many images there are.
    pub warps: [u32; 3],
    pub stage: Stage,
    /// The blocks of the horizontal window. With 0, rows of `f32` are taken as they are.
    pub blocks: i32,
    /// Bytes from one image's weights to the next, or 0 if all have the same.
    pub weights_image: u32,
    /// 1 if the word `fill` lies beyond the edges.
    pub constant: u32,
    pub fill: u32,
    /// 1 for `i16`.
    pub signed: u32,
    /// 1 if the source's rows start at multiples of 16 bytes, and not just of 4.
    pub in_vectors: u32,
    pub results: Results,
}

/// Divides by multiplying. It is exact while the dividend's size times the divisor is under 2^20.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct SmallDivisor(i32);

impl SmallDivisor {
    pub fn new(divisor: usize) -> Self {
        Self((1_usize << 20).div_ceil(divisor) as i32)
    }

    /// The quotient, rounded down.
    #[inline(always)]
    pub fn floor(self, dividend: i32) -> i32 {
        let sign = dividend >> 31;
        ((dividend ^ sign).wrapping_mul(self.0) >> 20) ^ sign
    }
}

/// Sixteen rows of a ribbon in shared memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Stage {
    /// The samples of a row, and how many of them precede the first output's own.
    pub columns: i32,
    pub before: i32,
    /// The sample at which the first output's window starts.
    pub window: i32,
    /// Bytes from row to row.
    pub pitch: i32,
}

/// For the kernel that runs general filters of `u8` on the tensor cores.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct GeneralArgs {
    pub filter: FilterArgs,
    /// The words of a row that a block stages.
    pub words: i32,
    pub results: Results,
}

/// For the kernels that filter small windows of grey volumes in one launch. `src` and `dst` go by slice and volume.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct PlanesArgs {
    pub src: Strides,
    pub dst: Strides,
    /// Along x, y and z, as are the taps.
    pub axes: [Axis; 3],
    pub taps: [[f32; PLANES_TAPS]; 3],
    /// The output is `slices` slices, of which the first belongs to slice `front` of the source.
    pub front: i32,
    pub slices: i32,
    /// The slices that a block writes.
    pub span: i32,
    /// How many tiles lie side by side.
    pub across: u32,
    pub results: Results,
}

/// The most taps along an axis that those kernels take.
pub const PLANES_TAPS: usize = 9;

/// For the FFT kernels, on grey images. Tiles count within their image, and those that lie side by side go in pairs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct FftArgs {
    /// Of the source, or of the destination.
    pub strides: Strides,
    pub x: Axis,
    pub y: Axis,
    /// The output is `rows` rows, of which the first belongs to row `top` of the source.
    pub top: i32,
    pub rows: i32,
    /// How many pairs lie side by side, and how many there are in all.
    pub across: u32,
    pub pairs: u32,
    /// 1 if `fill` lies beyond the edges.
    pub constant: u32,
    /// 1 if the image is the filter's weights, whose spectrum is wanted.
    pub is_filter: u32,
    pub fill: f64,
    pub marks: Marks,
}

/// Copies images to another type or arrangement.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct RecastArgs {
    pub src: Arrangement,
    pub dst: Arrangement,
    pub samples: u32,
    pub rows: i32,
    pub channels: u32,
}

/// Strides are in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Arrangement {
    pub strides: Strides,
    pub pixel: i64,
    pub channel: i64,
    pub dtype: DType,
}
