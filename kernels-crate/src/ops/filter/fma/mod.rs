//! Filters by fused multiply-adds (FMA), for any sample type and any weights. All but `volume` run on sm_75.
//!
//! Every kernel uses register blocking: a thread sums several adjacent outputs at once, so each input that it loads feeds
//! many FMAs. Every source coordinate passes through `Axis::source`, or a test that it is inside the image.
//!
//! | Kernels | A thread's outputs | Inner loop |
//! |---|---|---|
//! | `vector` | 4 rows of one 16-byte vector | Its own, fully unrolled |
//! | `separable_column`, `two_pass`, `general_column` | 16 rows of one column | `column_loop` |
//! | `regtile` | 8 rows of 4 columns | `regtile_loop` |
//! | `volume` | 2 rows of 4 columns, in every slice | Its own |

mod column_loop;
pub mod float;
pub mod general_column;
pub mod regtile;
mod regtile_loop;
mod samples;
pub mod separable_column;
mod shared_tile;
pub mod two_pass;
pub mod vector;
pub mod volume;
mod zeros;

/// The thread blocks of `two_pass` and `general_column` on a multiprocessor, when a sum takes `bytes` bytes.
pub const fn column_resident(bytes: usize) -> usize {
    if bytes == 4 { 4 } else { 2 }
}
