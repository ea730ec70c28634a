//! The JPEG kernels, in the order in which they run.
//!
//! A Huffman stream can only be read from its start, but a decoder that starts anywhere soon falls into step with the
//! right one (Weissenberger and Schmidt, arXiv 2111.09219). So the host cuts the stream into *pieces* of about 128 bytes,
//! and a thread reads each from a guess, and again whenever the piece before it turns out to end otherwise.
//!
//! ```text
//! decode: stream ─settle─> state at each piece ─sum─> blocks before it ─index─> place of each block
//!                ─sum─> DC before each piece ─blocks─> planes ─pixels─> picture
//! encode: picture ─planes─> planes ─measure─> bits of each block ─place, total─> its place ─emit─> stream
//! ```
//!
//! No coefficient is ever stored: the thread that transforms a block also reads or writes its bits.

use super::args::{DecodeArgs, EncodeArgs};

kernel_table! {
    DecodeCall(memory; DecodeArgs) {
        /// A thread for each run. A block's threads settle among themselves, and each further launch carries their last
        /// state to the next block.
        SETTLE: () = settle, for "sm_75" { jpeg_huffman_sync() }
        /// One block. It sums the counts of blocks in its first turn, and DC in its second.
        SUM: () = sum, for "sm_75" { jpeg_decode_prefix_sum() }
        /// A thread for each piece. It checks the whole stream, and the kernels after it leave a bad picture alone.
        INDEX: () = index, for "sm_75" { jpeg_index_blocks() }
        /// A thread for each block of the component that the grid's y gives.
        BLOCKS: () = blocks, for "sm_75" { jpeg_idct() }
        /// A thread for each `PIXELS` pixels.
        PIXELS: () = pixels, for "sm_75" { jpeg_to_rgb() }
    }
    /// `tables` has the `Tables` of luma and of chroma.
    EncodeCall(memory, tables, data; EncodeArgs) {
        /// `data` is the picture. A thread has `PIXELS` columns of the rows that share their chroma.
        PLANES: () = planes, for "sm_75" { jpeg_to_ycbcr() }
        /// A thread for each block of the component that the grid's y gives.
        MEASURE: () = measure, for "sm_75" { jpeg_count_bits() }
        /// A thread for each block, in the file's order.
        PLACE: () = place, for "sm_75" { jpeg_bit_offsets() }
        /// One block. `data` is a `u64` that gets the stream's bits.
        TOTAL: () = total, for "sm_75" { jpeg_encode_prefix_sum() }
        /// As `MEASURE`. `data` is the stream, which starts as zeros, in whole `u64`s.
        EMIT: () = emit, for "sm_75" { jpeg_write_bits() }
    }
}
