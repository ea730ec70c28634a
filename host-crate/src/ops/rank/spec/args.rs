//! The last parameters of the rank kernels, and the shapes of their tiles.

use crate::spec::axis::Axis;

/// A block of a median or shape kernel has a thread for each of this many samples of a row.
pub const TILE_COLUMNS: usize = 256;
/// The rows of its tile, or of each of its two halves where the samples are bytes.
pub const TILE_ROWS: usize = 16;
/// The furthest that its window may reach, in pixels, and their most channels.
pub const TILE_RADIUS: usize = 3;
pub const TILE_CHANNELS: usize = 4;

/// The most threads of a block of a box kernel. Each has four samples of a row.
pub const VAN_HERK_THREADS: usize = 256;

/// The rows of a block of the box kernel for boxes of at least this height.
pub const fn van_herk_rows(least_height: usize) -> usize {
    if least_height == 16 { 16 } else { 8 }
}

/// For the median, shape and box kernels: some rows of a batch. The grid's z is the image.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RankTileArgs {
    /// Bytes from row to row. Steps of 32 bits take a quarter of the instructions.
    pub src_row: u32,
    pub dst_row: u32,
    /// Bytes from image to image.
    pub src_image: i64,
    pub dst_image: i64,
    /// The bits of the sample outside the image, if `constant` is 1. If not, of the sample with the least key.
    pub fill: u64,
    pub flip: u64,
    /// For a shape kernel: bit `8 * y + x` says whether the window has that place of the 7x7 square around the output.
    pub footprint_bits: u64,
    pub x: Axis,
    pub y: Axis,
    /// The output is `rows` rows, of which the first belongs to row `top` of the source.
    pub top: i32,
    pub rows: i32,
    pub channels: i32,
    pub constant: u32,
    /// For a box kernel: the samples of a row that a block writes, a multiple of 4.
    pub block_samples: i32,
    /// For a box kernel: 1 if an output keeps what it holds, where that has the greater key.
    pub accumulates: u32,
}

/// A *patch* is 4 rows of 8 pixels of one channel. One bit of each of its keys makes a word, row by row.
pub const PATCH_WIDTH: usize = 8;
pub const PATCH_HEIGHT: usize = 4;
/// The patches that a warp slices.
pub const PATCHES_PER_WARP: usize = 4;
/// The warps of a block of the slicing kernel, and of the selecting one where each works alone.
pub const PLANE_WARPS: usize = 4;
/// The most words of a window that one warp has.
pub const WARP_WORDS: usize = 16;

/// How many patches each channel of each image has been sliced into, borders included.
///
/// They lie by image, channel, slice, row and column. Each is a word for each bit, the highest first. For floats,
/// another array has a word for each patch that marks its NaNs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Patches {
    pub across: u32,
    pub down: u32,
    pub deep: u32,
    pub channels: u32,
}

impl Patches {
    #[inline(always)]
    pub fn index(&self, image: u32, channel: u32, [z, y, x]: [u32; 3]) -> usize {
        let volume = image as usize * self.channels as usize + channel as usize;
        let row = (volume * self.deep as usize + z as usize) * self.down as usize + y as usize;
        row * self.across as usize + x as usize
    }
}

/// Slices samples into bit planes. The grid's y is the slice, and its z the image.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BitPlanesArgs {
    /// Bytes from row to row, from slice to slice and from image to image.
    pub src_row: i64,
    pub src_slice: i64,
    pub src_image: i64,
    pub fill: u64,
    pub flip: u64,
    pub x: Axis,
    pub y: Axis,
    pub z: Axis,
    /// The row and the slice of the source to which the first output belongs.
    pub top: i32,
    pub front: i32,
    pub constant: u32,
    pub patches: Patches,
}

/// Selects from bit planes, with the same grid's y and z.
///
/// The table has first the place of each word of the window, as the bytes `x, y, z, 0`, and then for each word the bits
/// of it that are in the window of each of a patch's 32 outputs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RadixSelectArgs {
    pub dst_row: i64,
    pub dst_slice: i64,
    pub dst_image: i64,
    pub flip: u64,
    pub patches: Patches,
    /// The pixels and rows of a slice of the output.
    pub width: u32,
    pub rows: u32,
    /// The bytes of a sample.
    pub size: u32,
    /// How many samples of the window come after the one that is sought.
    pub above: u32,
    /// How many warps share a patch of outputs, and the words that each has, a multiple of 4.
    pub window_warps: u32,
    pub words: u32,
}

impl RadixSelectArgs {
    /// The warps of a block.
    #[inline(always)]
    pub fn warps(&self) -> u32 {
        if self.window_warps == 1 { PLANE_WARPS as u32 } else { self.window_warps }
    }

    /// The words of shared memory in which warps keep eight planes each.
    #[inline(always)]
    pub fn staged_words(&self) -> u32 {
        self.warps() * 8 * WARP_WORDS as u32
    }

    /// The words after those, in which a team adds up its counts: one for each output in each round.
    #[inline(always)]
    pub fn counter_words(&self) -> u32 {
        if self.window_warps == 1 { 0 } else { 32 * (8 * self.size + 1) }
    }
}
