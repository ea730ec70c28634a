//! Moves tiles of sixteen rows between an image of bytes and shared memory, at any alignment, for any window and border.
//!
//! Each row of a tile is the work of `LANES` adjacent threads, which lie in one warp:
//!
//! ```text
//!            lane 0    lane 1    ...   lane LANES-1    lane 0    lane 1   ...
//! row 0    [  unit  ][  unit  ]  ...   [   unit   ]  [  unit  ][  unit  ] ...
//! row 1    [  unit  ][  unit  ]  ...
//! ...      |<------------------ one run ---------->|
//! row 15
//! ```
//!
//! A unit is 16 bytes where rows start at multiples of 16, and else 4. Loads are of aligned units that hold at least
//! one byte of the row, so they stay in the image's memory pages and, since the host rounds sizes up, in its
//! allocation. Stores touch the row's own bytes alone.

mod reader;
mod sides;
mod source;
mod units;
mod writer;

pub use {
    reader::Reader,
    source::{Footprint, Source, shift},
    units::{next_runs, own_lane, own_row},
    writer::{straddle, write_row},
};
