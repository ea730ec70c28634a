//! The JPEG kernels, in the order in which they run.
//!
//! A Huffman stream can be decoded correctly only from its start, but it *self-synchronises*: a decoder that starts
//! anywhere soon falls into step with the right one (Weissenberger and Schmidt, arXiv 2111.09219). So the host cuts the
//! stream into *pieces* of about 128 bytes. One thread decodes each from a guessed state, and again whenever the
//! previous piece turns out to end in another state.
//!
//! ```text
//! decoding                                     encoding
//!   huffman_sync   each piece's entry state      to_ycbcr      the planes
//!   prefix_sum     the blocks before each piece  count_bits    the bits of each block
//!   index_blocks   each block's bit position     bit_offsets   its offset within its group
//!   prefix_sum     the DC before each piece      prefix_sum    each group's offset
//!   idct           the planes                    write_bits    the stream
//!   to_rgb         the picture
//! ```
//!
//! No coefficient is stored in global memory: the thread that transforms an 8x8 block also reads or writes its bits.

use super::args::{DecodeArgs, EncodeArgs};

kernel_table! {
    DecodeCall(memory; DecodeArgs) {
        /// One thread for each run of pieces. The threads of a block synchronise among themselves, and each further
        /// launch carries their last state over to the next block.
        HUFFMAN_SYNC: () = huffman_sync, for "sm_75" { jpeg_huffman_sync() }
        /// One thread block. It sums the counts of 8x8 blocks in turn 0, and the DC differences in turn 1.
        DECODE_PREFIX_SUM: () = decode_prefix_sum, for "sm_75" { jpeg_decode_prefix_sum() }
        /// One thread for each piece. It validates the whole stream, and the later kernels skip a picture that fails.
        INDEX_BLOCKS: () = index_blocks, for "sm_75" { jpeg_index_blocks() }
        /// One thread for each 8x8 block. The grid's y is the component.
        IDCT: () = idct, for "sm_75" { jpeg_idct() }
        /// One thread for each `PIXELS` pixels.
        TO_RGB: () = to_rgb, for "sm_75" { jpeg_to_rgb() }
    }
    /// `tables` has the `EncodeTables` of luma and of chroma.
    EncodeCall(memory, tables, data; EncodeArgs) {
        /// `data` is the picture. One thread has `PIXELS` columns of the rows that share their chroma samples.
        TO_YCBCR: () = to_ycbcr, for "sm_75" { jpeg_to_ycbcr() }
        /// One thread for each 8x8 block. The grid's y is the component.
        COUNT_BITS: () = count_bits, for "sm_75" { jpeg_count_bits() }
        /// One thread for each 8x8 block, in the file's order.
        BIT_OFFSETS: () = bit_offsets, for "sm_75" { jpeg_bit_offsets() }
        /// One thread block. `data` is a `u64` that receives the stream's length in bits.
        ENCODE_PREFIX_SUM: () = encode_prefix_sum, for "sm_75" { jpeg_encode_prefix_sum() }
        /// One thread for each 8x8 block, with the component in the grid's y. `data` is the stream: zeroed, and a whole
        /// number of `u64`.
        WRITE_BITS: () = write_bits, for "sm_75" { jpeg_write_bits() }
    }
}
