//! The kernels' arguments, and what they keep in memory between launches. `kernels.rs` says how they work together.
//!
//! A launch has one allocation for all but the pixels, and a place in it is an offset in bytes.

use super::layout::Layout;

/// The threads of a block, and of the one that makes a picture's running sums.
pub const THREADS: usize = 128;
pub const SUM_THREADS: usize = 512;
/// The pixels of a row that a thread converts.
pub const PIXELS: usize = 8;
/// The zeros after a stream, since threads read ahead.
#[cfg(host)]
pub const STREAM_PADDING: usize = 16;

/// One picture of a batch that is decoded.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Picture {
    pub layout: Layout,
    /// The address of the result.
    pub pixels: u64,
    /// Its [`Verdict`].
    pub verdict: u64,

    // What the host uploads.
    /// A DC and an AC code for each of three components, as `symbol.rs` has them.
    pub lookup: u64,
    /// 64 `u32` for each component, in the file's order.
    pub quantisers: u64,
    /// The Huffman stream, without stuffing or markers.
    pub stream: u64,
    /// A [`Run`] for each, and one more where the stream ends.
    pub runs: u64,
    /// For each piece, its run, as a `u32`.
    pub pieces: u64,

    // What the kernels work out.
    /// For each run, the [`State`] in which its pieces are entered, under that in which they are left.
    pub states: u64,
    /// For each run, the blocks that end in it, and later those before it. One more `u64` has the total.
    pub counts: u64,
    /// The same for each piece's differences of DC, as [`DC_LANES`].
    pub dc_sums: u64,
    /// A [`Record`] for each block.
    pub records: u64,
    pub planes: u64,

    pub run_count: u32,
    pub piece_count: u32,
    /// The blocks between restart markers, or all of them.
    pub interval: u32,
    /// The blocks after which the codes repeat: an MCU's, or 1 if all components have the same.
    pub period: u32,
}

/// A piece of the stream, or several that follow one another and are alike.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Run {
    /// In bytes.
    pub start: u32,
    /// Its first piece, and perhaps [`RESTARTS`](Self::RESTARTS).
    pub piece: u32,
}

impl Run {
    /// Marks a run that starts an interval, and so has a known state.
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

/// Where a block is in the stream.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Record {
    /// The bit after its DC difference.
    pub position: u32,
    pub piece: u32,
    /// The sum of its component's differences, from the start of the piece to its own.
    pub dc: u32,
    pub unused: u32,
}

/// Why a picture has no pixels. Both start as 0, and any thread may set one.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Verdict {
    /// Some piece is not entered as the one before it is left, and more launches might mend that.
    pub is_unsettled: u32,
    /// The stream is damaged, or has more than its blocks.
    pub is_irregular: u32,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DecodeArgs {
    /// Where the [`Picture`]s are. The grid's z counts them.
    pub pictures: u64,
    /// How often this kernel has run on them before.
    pub turn: u64,
}

/// One picture that is encoded.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EncodeArgs {
    pub layout: Layout,
    /// Where the memory, which starts with the planes, has a `u32` for each block: the bits of its AC, over its DC.
    pub measures: u64,
    /// A `u32` for each block, with the bits before it in its group of [`THREADS`].
    pub offsets: u64,
    /// A `u64` for each group, with its bits and later those before it, and one for the total.
    pub groups: u64,
}
