//! Copies tiles of 16 rows between a `u8` image and shared memory, at any alignment, with any halo and border mode.
//!
//! Each row of a tile is the work of `LANES` adjacent threads of one warp. A thread copies one *chunk* at a time, and the `LANES`
//! adjacent chunks of one coalesced access are a *run*:
//!
//! ```text
//!            lane 0    lane 1    ...   lane LANES-1    lane 0    lane 1   ...
//! row 0    [ chunk  ][ chunk  ]  ...   [  chunk   ]  [ chunk  ][ chunk  ] ...
//! row 1    [ chunk  ][ chunk  ]  ...
//! ...      |<------------------ one run ---------->|
//! row 15
//! ```
//!
//! A chunk is 16 bytes if the rows are aligned to 16, and otherwise 4. Loads are of aligned chunks that hold at least one byte of
//! the row, so they stay within the image's memory pages and, since the host rounds sizes up, within its allocation. Stores never
//! touch the padding between rows.

mod border;
mod chunks;
mod reader;
mod source;
mod writer;

pub use {
    chunks::{Chunk16, next_runs, own_lane, own_row},
    reader::TileReader,
    source::{ByteImage, TileFootprint, shift},
    writer::{straddle, write_row},
};
