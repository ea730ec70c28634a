//! The last parameter of the filter kernels, and the layout of their weights.

use crate::spec::axis::Axis;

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
