//! The launch shape of a kernel that reads a whole contiguous array and writes little, such as a reduction or a
//! histogram.
//!
//! The figures are from an H100 80GB HBM3.

/// Threads in a block.
pub const THREADS: usize = 512;
/// The 16-byte loads that each thread has in flight.
pub const VECTORS: usize = 4;
/// The bytes that a block reads in one iteration of its grid-stride loop.
#[cfg(host)]
pub const TILE_BYTES: usize = 16 * THREADS * VECTORS;
/// From this size on, the input cannot stay in L2, so it is loaded with the evict-first policy (`ld.global.cs`). A sum
/// of 64 MiB then takes 24.1 us, against 24.5. A sum of 4 MiB would take 3.8 us, against 3.2.
#[cfg(not(host))]
pub const STREAMING_BYTES: usize = 48 << 20;

/// A grid size of at most about `most` blocks, among which the tiles of `bytes` bytes divide evenly.
#[cfg(host)]
pub const fn blocks(bytes: usize, most: usize) -> usize {
    let tiles = bytes.div_ceil(TILE_BYTES);
    tiles.div_ceil(tiles.div_ceil(most))
}
