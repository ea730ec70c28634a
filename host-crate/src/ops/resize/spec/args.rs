//! The resize kernels' arguments, and the layout of the table of weights that they read.

/// The threads of a block.
pub const THREADS: usize = 128;
/// The adjacent outputs, along either axis, whose weights are stored together: a *group*.
pub const GROUP: usize = 8;

/// The source positions that one MMA sums, a *step*. Then the bytes of a group's weights for one step, which are B
/// fragments indexed as `[limb][lane][8 bytes]`, with the lowest limb first.
pub const STEP: usize = 32;
pub const STEP_BYTES: usize = 3 * 32 * 8;
/// The columns of bytes that one warp takes at once in the vertical MMA pass.
pub const RUN_BYTES: usize = 64;
/// In shared memory, a tile's weights start with each group's first source position. This is the room for those.
pub const STARTS_BYTES: usize = 4 * MOST_TILE_BYTES / GROUP;
/// The widest row of outputs in an MMA kernel's tile, in bytes.
pub const MOST_TILE_BYTES: usize = 512;

/// The columns of samples that the FMA kernel takes through its first pass at once.
pub const CHUNK: usize = 4 * THREADS;
/// The FMA kernel's shared memory, for sums of `size` bytes: one chunk's intermediate, and a batch of weights for each
/// warp.
#[cfg(host)]
pub const fn fma_shared_bytes(size: usize) -> usize {
    (CHUNK + THREADS / 32 * BATCH) * GROUP * size
}
/// The source positions that the FMA kernel loads at once. Each group's weights are padded to a multiple of this.
pub const BATCH: usize = 8;
/// The most samples in the FMA kernel's tile along the second pass's axis.
pub const TILE_SAMPLES: usize = 2 * THREADS;

/// Where the table has one axis's weights. The first three fields are offsets in units of 16 bytes.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct AxisTable {
    /// For each group, the start and the end of the source positions that it reads, as `i32`. Neither decreases from
    /// group to group.
    pub groups: u32,
    /// For the FMA kernel: the start and the end for each single output.
    pub windows: u32,
    /// For the MMA kernel, `span` steps for each group. For the FMA kernel, weights indexed as
    /// `[group][span][output in group]`.
    pub weights: u32,
    pub span: i32,
    pub outputs: i32,
    /// The outputs of one block along this axis.
    pub tile: i32,
}

/// The layout of an MMA kernel's shared memory, in bytes: the intermediate, the weights, and then the staged source.
/// The outputs later reuse the source's space.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct SharedLayout {
    /// The row strides of the staged source, the intermediate and the outputs.
    pub source_pitch: i32,
    pub intermediate_pitch: i32,
    pub output_pitch: i32,
    /// The offset of the staged source, and so of the outputs.
    pub source: i32,
    /// The offsets of the tile's weights along x and along y.
    pub weights: [i32; 2],
    /// The size of a staged chunk: in rows if the first pass is horizontal, and in bytes of a row if it is vertical.
    pub chunk: i32,
}

/// One source image, and how it is resized.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct ResizeImage {
    /// The address of row 0. Only the rows `first_row..end_row` are in memory.
    pub src: u64,
    pub src_row: i64,
    pub first_row: i32,
    pub end_row: i32,
    pub width: i32,
    /// 1 if the first pass is vertical.
    pub is_down_first: u32,
    /// 1 if the last channel is an alpha, by which the other channels are premultiplied.
    pub is_weighted: u32,
    pub x: AxisTable,
    pub y: AxisTable,
    pub buffers: SharedLayout,
}

/// A number of channels, up to 256, with its fixed-point reciprocal, so that kernels need no integer division.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Channels {
    pub count: u32,
    inverse: u32,
}

impl Channels {
    #[cfg(host)]
    pub fn new(count: usize) -> Self {
        Self { count: count as u32, inverse: (1_u32 << 18).div_ceil(count as u32) }
    }

    /// `sample / count`, for a `sample` of at most [`CHUNK`].
    #[cfg(not(host))]
    #[inline(always)]
    pub fn pixel_of(&self, sample: u32) -> u32 {
        (sample * self.inverse) >> 18
    }
}

/// The grid's x and y count tiles, and its z counts images.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ResizeArgs {
    /// The first image. The others are alike, and `src_image` bytes apart.
    pub item: ResizeImage,
    pub src_image: i64,
    /// If not 0, each image has its own [`ResizeImage`] instead, in an array at this byte offset in the table.
    pub items: u64,
    pub dst_row: i64,
    pub dst_image: i64,
    /// The launch writes the output rows `top..bottom` of those that the table has weights for. Row `top` goes to
    /// `dst`.
    pub top: i32,
    pub bottom: i32,
    pub channels: Channels,
    /// The index of the row of tiles that contains row `top`.
    pub first_tile: i32,
    /// 1 if the rows of the destination start and end at multiples of 8 bytes.
    pub is_aligned: u32,
}

impl ResizeArgs {
    /// Whether an MMA kernel's second pass stores straight to global memory, and so needs no shared memory for the
    /// outputs.
    #[inline(always)]
    pub fn writes_directly(&self, item: &ResizeImage) -> bool {
        (self.is_aligned != 0) & (item.is_down_first == 0) & (item.is_weighted == 0)
    }
}

const _: () = assert!(
    size_of::<ResizeImage>() == 16 + 5 * 4 + 2 * size_of::<AxisTable>() + size_of::<SharedLayout>(),
    "an item has no padding"
);
