//! The last parameter of the resize kernels, and the layout of their table.

/// The threads of a block.
pub const THREADS: usize = 128;
/// The outputs along an axis whose weights lie together.
pub const GROUP: usize = 8;

/// The positions that a tensor-core product sums at once, and the bytes of a group's weights for them: for each of the
/// three digits, from the lowest, 8 bytes for each lane.
pub const STEP: usize = 32;
pub const STEP_BYTES: usize = 3 * 32 * 8;
/// The bytes of a row that a warp takes down the columns at once.
pub const RUN_BYTES: usize = 64;
/// A tile's weights in shared memory start with the first position of each of its groups, in this many bytes.
pub const STARTS_BYTES: usize = 4 * MOST_TILE_BYTES / GROUP;
/// The most bytes in a row of a tensor-core kernel's tile of outputs.
pub const MOST_TILE_BYTES: usize = 512;

/// The samples that the general kernel takes through its first pass at once.
pub const CHUNK: usize = 4 * THREADS;
/// The bytes of shared memory that it needs, for sums of `size` bytes: for a chunk, and for each warp's batch of weights.
#[cfg(host)]
pub const fn fma_shared_bytes(size: usize) -> usize {
    (CHUNK + THREADS / 32 * BATCH) * GROUP * size
}
/// It reads this many positions at once, so a group's are padded to a multiple of it.
pub const BATCH: usize = 8;
/// The most samples of its tile along the second axis.
pub const TILE_SAMPLES: usize = 2 * THREADS;

/// The weights of one axis. The first three are offsets in the table, in units of 16 bytes.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct AxisTable {
    /// For each group, the first position that it reads and the end, as `i32`. Neither ever decreases.
    pub groups: u32,
    /// For the general kernel, the same of each output alone.
    pub windows: u32,
    /// For each group, `span` steps. For the general kernel, `span` positions instead, each with a weight for each output.
    pub weights: u32,
    pub span: i32,
    pub outputs: i32,
    /// The outputs of a block.
    pub tile: i32,
}

/// Where a tensor-core kernel keeps a tile in shared memory. All are in bytes.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct SharedLayout {
    /// From row to row: of the source, of what lies between the passes, and of the outputs.
    pub source_pitch: i32,
    pub intermediate_pitch: i32,
    pub output_pitch: i32,
    /// Where the first of those starts, and later the last. The second is at the very start.
    pub source: i32,
    /// Where the tile's weights start, along x and along y.
    pub weights: [i32; 2],
    /// How much of the source is staged at once: rows, or bytes of a row where the first pass is down the columns.
    pub chunk: i32,
}

/// One source, and how it is resized.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct ResizeImage {
    /// Where row 0 is, or would be. Only the rows `first_row..end_row` are there.
    pub src: u64,
    pub src_row: i64,
    pub first_row: i32,
    pub end_row: i32,
    pub width: i32,
    /// 1 if the first pass is down the columns.
    pub is_down_first: u32,
    /// 1 if the last channel weighs the others.
    pub is_weighted: u32,
    pub x: AxisTable,
    pub y: AxisTable,
    pub buffers: SharedLayout,
}

/// A number of channels, up to 256, by which a kernel can divide without a division.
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

    /// The pixel that has `sample`, which is at most [`CHUNK`].
    #[cfg(not(host))]
    #[inline(always)]
    pub fn pixel_of(&self, sample: u32) -> u32 {
        (sample * self.inverse) >> 18
    }
}

/// The grid's x and y count tiles, and its z images.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ResizeArgs {
    /// That of the first image, of which the others are `src_image` bytes apart.
    pub item: ResizeImage,
    pub src_image: i64,
    /// Unless 0, each image has an item of its own instead, from this many bytes into the table on.
    pub items: u64,
    pub dst_row: i64,
    pub dst_image: i64,
    /// Of the rows that have weights, those from `top` to `bottom` are written. The first goes to `dst`.
    pub top: i32,
    pub bottom: i32,
    pub channels: Channels,
    /// The row of tiles that has row `top`.
    pub first_tile: i32,
    /// 1 if the rows of the destination start and end at multiples of 8 bytes.
    pub is_aligned: u32,
}

impl ResizeArgs {
    /// Whether a tensor-core block needs no shared memory for its outputs.
    #[inline(always)]
    pub fn writes_directly(&self, item: &ResizeImage) -> bool {
        (self.is_aligned != 0) & (item.is_down_first == 0) & (item.is_weighted == 0)
    }
}

const _: () = assert!(
    size_of::<ResizeImage>() == 16 + 5 * 4 + 2 * size_of::<AxisTable>() + size_of::<SharedLayout>(),
    "an item has no padding"
);
