//! The shape of a kernel that reads a whole array and writes little, such as a reduction or a histogram.
//!
//! The figures are from an H100 80GB HBM3.

/// Threads in a block.
pub const THREADS: usize = 512;
/// 16-byte vectors that each thread has in flight.
pub const VECTORS: usize = 4;
/// What a block reads in one turn.
#[cfg(host)]
pub const TILE_BYTES: usize = 16 * THREADS * VECTORS;
/// From this many bytes on, the input cannot stay in the cache, and is read so that it leaves first. A sum of
/// 64 MiB then takes 24.1 us, against 24.5; one of 4 MiB would take 3.8, against 3.2.
#[cfg(not(host))]
pub const STREAMING_BYTES: usize = 48 << 20;

/// A number of blocks, about `most` or fewer, that share the tiles of `bytes` bytes evenly.
#[cfg(host)]
pub const fn blocks(bytes: usize, most: usize) -> usize {
    let tiles = bytes.div_ceil(TILE_BYTES);
    tiles.div_ceil(tiles.div_ceil(most))
}
