//! The JPEG kernels' arguments, and the data that one launch leaves for the next. `kernels.rs` shows how they fit
//! together.
//!
//! One allocation holds everything but the pixels, and the fields here that point into it are byte offsets.

use super::layout::McuLayout;

/// The threads in a block of most kernels, and of the kernels that compute prefix sums.
pub const THREADS: usize = 128;
pub const SUM_THREADS: usize = 512;
/// The adjacent pixels that one thread converts between RGB and YCbCr.
pub const PIXELS: usize = 8;
/// The zero bytes after a stream, which the kernels' read-ahead needs.
#[cfg(host)]
pub const STREAM_PADDING: usize = 16;

/// One picture of a batch that is being decoded.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Picture {
    pub layout: McuLayout,
    /// The address of the result.
    pub pixels: u64,
    /// Its [`Verdict`].
    pub verdict: u64,

    // What the host uploads.
    /// A DC and an AC Huffman table for each of three components, laid out as `symbol.rs` describes.
    pub lookup: u64,
    /// 64 `u32` for each component, in zigzag order.
    pub quantisers: u64,
    /// The entropy-coded data, with byte stuffing and restart markers removed.
    pub stream: u64,
    /// An array of [`PieceRun`], with one more entry that marks the end of the stream.
    pub runs: u64,
    /// For each piece, the index of its run, as a `u32`.
    pub pieces: u64,

    // What the kernels compute.
    /// For each run, a `u64`: the decoder's entry state in the low half, and its exit state in the high half.
    pub states: u64,
    /// For each run, a `u64`: the number of blocks that end in it, and after the prefix sum, the number before it. The
    /// total follows.
    pub counts: u64,
    /// The same for each piece's sums of DC differences, with the three components packed in one `u64`.
    pub dc_sums: u64,
    /// A [`BlockRecord`] for each block.
    pub records: u64,
    pub planes: u64,

    pub run_count: u32,
    pub piece_count: u32,
    /// The number of blocks in a restart interval, or in the picture if it has no restart markers.
    pub interval: u32,
    /// The number of blocks after which the Huffman tables repeat: those of an MCU, or 1 if all components share their
    /// tables.
    pub period: u32,
}

/// One piece of the stream, or several consecutive pieces that are identical.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PieceRun {
    /// Its offset in the stream, in bytes.
    pub start: u32,
    /// The index of its first piece, ORed with [`RESTARTS`](Self::RESTARTS) if that applies.
    pub piece: u32,
}

impl PieceRun {
    /// Marks a run that starts a restart interval, and so has a known entry state.
    pub const RESTARTS: u32 = 1 << 31;

    #[cfg(any(not(host), test))]
    #[inline(always)]
    pub fn restarts(self) -> bool {
        self.piece & Self::RESTARTS != 0
    }

    #[inline(always)]
    pub fn first_piece(self) -> u32 {
        self.piece & !Self::RESTARTS
    }
}

/// Where an 8x8 block is in the stream.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BlockRecord {
    /// The bit position after its DC difference.
    pub position: u32,
    pub piece: u32,
    /// The sum of its component's DC differences, from the start of the piece up to and including its own.
    pub dc: u32,
    pub unused: u32,
}

/// Why a picture was not decoded. Both flags start as 0, and any thread may set either.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Verdict {
    /// Some piece's entry state is not its predecessor's exit state. More synchronising launches might mend that.
    pub is_unsynchronised: u32,
    /// The stream is damaged, or has data beyond its blocks.
    pub is_irregular: u32,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DecodeArgs {
    /// The offset of the array of [`Picture`]s, which the grid's z indexes.
    pub pictures: u64,
    /// How many times this kernel has already run on these pictures.
    pub turn: u64,
}

/// The picture that is being encoded. The allocation starts with its planes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EncodeArgs {
    pub layout: McuLayout,
    /// A `u32` for each block: its count of AC bits in the high half, and its DC coefficient in the low half.
    pub measures: u64,
    /// A `u32` for each block: its bit offset within its group of [`THREADS`] blocks.
    pub offsets: u64,
    /// A `u64` for each group: its count of bits, and after the prefix sum, its bit offset. The total follows.
    pub groups: u64,
}
