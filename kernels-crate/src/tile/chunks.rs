//! How the threads of a row share its chunks.

use crate::simt::{self, Global, Shared};

/// The widest load, store or `cp.async`: 16 bytes.
pub type Chunk16 = [u32; 4];

/// This thread's row of a tile.
#[inline(always)]
pub fn own_row<const LANES: usize>() -> i32 {
    (simt::thread_index() / LANES as u32) as i32
}

/// This thread's index among the `LANES` threads of its row.
#[inline(always)]
pub fn own_lane<const LANES: usize>() -> i32 {
    (simt::thread_index() % LANES as u32) as i32
}

/// Calls `each` with this thread's chunk, of type `U`, in each of the next `runs` runs, if the chunk starts within `bytes` bytes.
/// `staged` and `image` are the addresses of its first chunk. A constant `runs` is fully unrolled.
///
/// # Safety
///
/// Those chunks lie within the tile.
#[inline(always)]
pub unsafe fn next_runs<U: Copy, const LANES: usize>(
    staged: Shared<u8>,
    image: Global<u8>,
    bytes: i32,
    runs: i32,
    each: impl Fn(Shared<U>, Global<U>),
) {
    for run in 0..runs {
        if bytes > run * (LANES * size_of::<U>()) as i32 {
            each(staged.cast::<U>().at(run * LANES as i32), image.cast::<U>().at(run as usize * LANES));
        }
    }
}

/// Repeats [`next_runs`] until all the bytes are covered.
///
/// # Safety
///
/// As for [`next_runs`].
#[inline(always)]
pub unsafe fn all_runs<U: Copy, const LANES: usize>(
    mut staged: Shared<u8>,
    mut image: Global<u8>,
    mut bytes: i32,
    runs: i32,
    each: impl Fn(Shared<U>, Global<U>),
) {
    let step = runs * (LANES * size_of::<U>()) as i32;
    while bytes > 0 {
        next_runs::<U, LANES>(staged, image, bytes, runs, &each);
        staged = staged.at(step);
        image = image.skip(step.into());
        bytes -= step;
    }
}
