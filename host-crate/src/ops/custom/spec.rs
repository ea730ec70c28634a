//! How each kind of safe kernel is launched. `ironwarp-kernel` compiles this file too.
//!
//! An *item* is what the user's function takes or gives at one place: an element, an array of elements, or a `Pod` struct.

use crate::spec::axis::Axis;

/// The revision of this file. The host refuses kernels that were built with another.
pub const REVISION: u32 = 3;

/// The largest power of two, up to 16, that divides `bytes`: the widest access by which they can move.
pub const fn unit(bytes: usize) -> usize {
    1 << (bytes | 16).trailing_zeros()
}

/// How many items of each of these `sizes` a thread moves at once: enough for whole vectors of the type that needs
/// fewest, unless they would take too many registers.
pub const fn per_vector(sizes: &[usize]) -> usize {
    let (mut count, mut index) = (16, 0);
    while index < sizes.len() {
        while count > 1 && (count * unit(sizes[index]) > 16 || count * sizes[index] > 64) {
            count /= 2;
        }
        index += 1;
    }
    count
}

/// A map's block has the shape of the built-in element-wise kernels'.
pub const MAP_THREADS: usize = 256;
pub const MAP_VECTORS: usize = 2;

/// The indices that one launch or CPU task visits: a box along z, y and x, whose indices are consecutive in row-major
/// order. It has at most 2^30 of them, so coordinates within it fit in 32 bits with room to step past its end.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Part {
    /// The row-major number of its first index in the whole call, and that index's coordinates.
    pub first: u64,
    pub origin: [u64; 3],
    pub extent: [u32; 3],
    /// The product of the extents.
    pub len: u32,
}

/// What follows a pointer and three strides for each operand and result of a map.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MapArgs {
    pub part: Part,
    /// A block's threads cover a tile of 2 to this power along x. The others go down y.
    pub threads_across_log2: u32,
    /// The items that each thread takes along x.
    pub repeats: u32,
    /// Whether the part is one contiguous row of every operand, and a tile is `MAP_VECTORS` vectors for each thread.
    pub is_flat: u32,
    /// Whether to count in private copies of the counters. On a GPU, the dynamic shared memory has room for them.
    pub has_private_counters: u32,
}

pub const SELECT_THREADS: usize = 256;
/// The indices that each thread of a selection visits. More would spread the cost of the look-back further, but take
/// more registers for the values that wait for it.
pub const SELECT_ROUNDS: usize = 8;
pub const SELECT_TILE: usize = SELECT_THREADS * SELECT_ROUNDS;

/// What follows a pointer and three strides for each operand and result of a selection. The results are contiguous.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SelectArgs {
    pub part: Part,
    /// The items that each result has room for.
    pub capacity: u64,
    /// The address of a `u64` that holds the number of values in earlier parts, to which this part's are added.
    pub count: u64,
    /// The address of zeroed words: the ticket counter, and then each tile's status.
    pub scratch: u64,
}

/// The most bytes of a reduction's partial result.
pub const PARTIAL_BYTES: usize = 32;
/// A reduction's scratch starts with the ticket counter. The blocks' slots follow at this offset, with two words
/// for each word of a partial result.
pub const SLOTS_OFFSET: usize = 16;

/// The items that a reduction's block takes in one turn.
#[cfg(host)]
pub const fn reduction_tile(item_bytes: usize) -> usize {
    use crate::spec::traversal::{THREADS, VECTORS};
    THREADS * VECTORS * per_vector(&[item_bytes])
}

/// How many results' items a thread loads as one vector. Their partial results are no larger than the largest single one.
pub const fn column_vector(item_bytes: usize, partial_bytes: usize) -> usize {
    let mut count = per_vector(&[item_bytes]);
    while count > 1 && count * partial_bytes > PARTIAL_BYTES {
        count /= 2;
    }
    count
}

/// The loads of `bytes` each that a thread of a reduction along axes issues before it merges any.
pub const fn loads_in_flight(bytes: usize) -> usize {
    match bytes {
        ..=8 => 8,
        9..=16 => 4,
        _ => 2,
    }
}

/// Enough for the quotient of any thread's index by `across` to be exact.
pub const RECIPROCAL_BITS: u32 = 20;

/// What a reduction's launch reads, and in which units.
#[derive(Clone, Copy)]
#[repr(u32)]
#[cfg_attr(not(host), allow(dead_code, reason = "the host chooses"))]
pub enum ReductionMethod {
    /// `len` items for one result, which the grid merges through `scratch`. The other arguments are unused.
    Whole,
    Items,
    /// The partial results of an earlier launch.
    Partials,
    /// Vectors of `per_vector` items along the reduced axis.
    VectorsAlong,
    /// Vectors of `column_vector` items along the inner axis.
    VectorsAcross,
}

/// What follows the pointers to the input and to the results. A pointer in here would give slower, generic accesses.
///
/// A launch reduces `[outer, len, inner]` units to `[outer, splits, inner]` partial results. A block's threads have the shape
/// `[rows, ranks, across]` along those axes. The grid's x axis counts blocks along `outer` and `inner`, and its y axis splits.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ReductionArgs {
    pub outer: u64,
    /// At least `splits` times the ranks.
    pub len: u64,
    pub inner: u64,
    pub scratch: u64,
    pub method: ReductionMethod,
    pub across: u32,
    /// 2 to the power of `RECIPROCAL_BITS`, divided by `across` and rounded up.
    pub across_reciprocal: u32,
    pub ranks_log2: u32,
    pub rows: u32,
    /// The blocks along `inner`.
    pub blocks_across: u32,
    pub splits: u32,
    pub padding: u32,
}

/// What follows the pointers of a reduction on the CPU, which reduces `[rows, len, columns]` to `[rows, columns]`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ReductionTask {
    pub rows: usize,
    /// At least 1.
    pub len: usize,
    pub columns: usize,
    /// The input's stride along the reduced axis, in items.
    pub pitch: usize,
    /// Of the input and of the output.
    pub row_strides: [usize; 2],
    /// Whether the input holds earlier partial results in place of items.
    pub of_partials: usize,
}

pub const STENCIL_THREADS: usize = 256;
/// The rows of output that a stencil's block makes.
pub const STENCIL_ROWS: usize = 16;
/// The most channels of an image whose samples a stencil takes one by one.
pub const STENCIL_CHANNELS: usize = 4;
/// The most bytes of an item that a stencil reads.
pub const STENCIL_ITEM_BYTES: usize = 32;
/// The longest side of a window.
pub const STENCIL_SIDE: usize = 15;

/// The shape of a stencil's tile in shared memory, in items.
///
/// ```text
/// |<- margin ->|<------------- width ------------->|<- margin ->|
/// |            |  thread 0  |  thread 1  |   ...   |            |   STENCIL_ROWS rows, and the window's others
///              |<-columns ->|
/// ```
#[derive(Clone, Copy)]
pub struct StencilTile {
    /// The outputs that a thread makes side by side, so that it reads and writes vectors.
    pub columns: usize,
    /// The threads along a row. The block's others take other rows.
    pub threads_across: usize,
    /// A multiple of 16, so that the tile's vectors are the image's.
    pub margin: usize,
    pub height: usize,
    pub item_bytes: usize,
}

impl StencilTile {
    /// For a window of `[width, height]`.
    pub const fn new([width, height]: [usize; 2], item_bytes: usize, result_bytes: usize) -> Self {
        /// Windows of more places would take too many registers side by side.
        const SMALL_WINDOW: usize = 25;
        /// Seven blocks of this size are resident on a card with 228 KiB.
        const USUAL_BYTES: usize = 31 << 10;
        let columns = match per_vector(&[item_bytes, result_bytes]) {
            _ if width * height * item_bytes / unit(item_bytes) > SMALL_WINDOW => 1,
            most @ ..4 => most,
            _ => 4,
        };
        let margin = (width / 2 * STENCIL_CHANNELS).next_multiple_of(16);
        let mut tile = Self {
            columns,
            threads_across: STENCIL_THREADS,
            margin,
            height: STENCIL_ROWS + height - 1,
            item_bytes,
        };
        while tile.bytes() > USUAL_BYTES && tile.width() > 32 && tile.rows_each() > 1 {
            tile.threads_across /= 2;
        }
        tile
    }

    pub const fn width(&self) -> usize {
        self.threads_across * self.columns
    }

    /// From one row to the next.
    pub const fn pitch(&self) -> usize {
        self.width() + 2 * self.margin
    }

    /// The rows of output that a thread makes.
    pub const fn rows_each(&self) -> usize {
        STENCIL_ROWS * self.threads_across / STENCIL_THREADS
    }

    pub const fn bytes(&self) -> usize {
        self.pitch() * self.height * self.item_bytes
    }
}

/// In bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct StencilStrides {
    pub row: u64,
    pub image: u64,
}

/// What follows the pointers to the first image of the source and of the output.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct StencilArgs {
    pub source: StencilStrides,
    pub output: StencilStrides,
    /// The bytes of the item that a constant border has.
    pub fill: [u64; STENCIL_ITEM_BYTES / 8],
    pub x: Axis,
    pub y: Axis,
    /// The items from one pixel to the next.
    pub step: i32,
    /// The source's row for the output's first, and how many rows that has.
    pub first_row: i32,
    pub rows: i32,
    pub is_constant: u32,
}

/// The threads in a block of a stencil of `Window`s.
pub const FIELD_THREADS: usize = 256;

/// The positions in a thread's run. The windows have this many `words` in a plane across the run.
#[cfg(not(host))]
pub const fn run_len(axes: usize, words: usize) -> usize {
    match words {
        // Adjacent threads have the adjacent positions of a line.
        _ if axes == 1 => 1,
        ..=9 => 16,
        10..=27 => 8,
        28..=100 => 4,
        _ => 2,
    }
}

/// The blocks that must fit a multiprocessor, for such windows. Small windows make a kernel latency-bound, so it gives up
/// registers for occupancy.
#[cfg(not(host))]
pub const fn resident_blocks(words: usize) -> usize {
    if words <= 27 { 4 } else { 1 }
}

/// The positions that stand for the nearest ones beyond one end of an axis. A table needs no division or loop, even where
/// the axis is shorter than the window.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Beyond {
    pub least: i32,
    /// Four bits for each position, from the nearest outwards: how far its source is past `least`.
    pub table: u32,
}

impl Beyond {
    #[cfg(host)]
    pub const LEN: usize = STENCIL_SIDE / 2;

    /// For the position at this `distance` from the nearest one. A distance outside the table gives any number.
    #[cfg(not(host))]
    #[inline(always)]
    pub fn source(self, distance: i32) -> i32 {
        self.least + (self.table.wrapping_shr((distance as u32).wrapping_mul(4)) & 15) as i32
    }
}

/// One axis of a stencil's fields, with its border rule.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Edges {
    pub len: i32,
    pub before: Beyond,
    pub after: Beyond,
    /// The start and the end of the positions at which no constant replaces the item.
    pub unfilled: [i32; 2],
}

/// What follows the fields of a stencil of `Window`s. Each window's field, operand and result is the address of the origin and
/// four strides, and a window's field also has the item of a constant border. The axes are the batch, z, y and x.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FieldArgs {
    /// The positions to compute.
    pub start: [i32; 4],
    pub end: [i32; 4],
    /// Along z, y and x.
    pub edges: [Edges; 3],
    /// A block has 2 to these powers of threads along each axis.
    pub threads_log2: [u32; 4],
    /// The positions that a thread takes along each axis. They are 1, except for a run along either z or y.
    pub each: [i32; 4],
    /// The blocks along z. The grid's z axis has as many for each block along the batch.
    pub blocks_deep: u32,
    /// Whether adjacent items along x are adjacent in memory, in every field.
    pub is_dense: u32,
}
