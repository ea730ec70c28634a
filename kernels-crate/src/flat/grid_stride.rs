//! A vectorised grid-stride loop. In each iteration, a block takes one tile of 16-byte vectors.

use super::vectors::VectorSplit;
use crate::{
    simt::{self, Global},
    spec::{
        number::Number,
        traversal::{STREAMING_BYTES, THREADS, VECTORS},
    },
};

/// Visits this thread's elements of `a`, and of `b` if there is one, in rising order of index. `vector` gets `N`
/// elements at a time and the first one's index. `single` gets the elements before the first vector and after the last.
///
/// # Safety
///
/// Blocks have [`THREADS`] threads, both arrays hold `len` elements, and `N` elements fill 16 bytes.
#[inline(always)]
pub unsafe fn for_each_element<T: Number, S, const N: usize>(
    (a, b): (Global<T>, Option<Global<T>>),
    len: usize,
    state: &mut S,
    vector: impl Fn(&mut S, &[T; N], &[T; N], usize),
    single: impl Fn(&mut S, T, T, usize),
) {
    const TILE: usize = THREADS * VECTORS;
    let (thread, block) = (simt::thread_index() as usize, simt::block_index()[0] as usize);
    // Rounding depends on which thread gets which float, so that must not depend on where the array starts.
    let is_float = T::TYPE.is_float();
    let split = if is_float { VectorSplit::from_start::<N>(len) } else { VectorSplit::new::<T, N>(a, len) };
    let one =
        |state: &mut S, i: usize| single(state, a.at(i).read(), b.map_or(T::ZERO, |b| b.at(i).read()), i);
    let read = |i: usize, aligned: bool| {
        (
            split.read_vector(a, i, aligned || !is_float),
            b.map_or([T::ZERO; N], |b| split.read_vector(b, i, aligned)),
        )
    };
    if block == 0 && thread < split.head {
        one(state, thread);
    }
    let aligned =
        (!is_float || split.is_aligned_in::<T, N>(a)) && b.is_none_or(|b| split.is_aligned_in::<T, N>(b));
    // A tile that is read element by element takes a register for each, which is too many of the narrow types.
    let reads_tiles = aligned || is_float && N <= 4;
    let mut tile = block * TILE;
    while tile < split.vectors {
        if reads_tiles && tile + TILE <= split.vectors {
            let index = |v: usize| tile + v * THREADS + thread;
            let mut loaded = [([T::ZERO; N], [T::ZERO; N]); VECTORS];
            if !aligned {
                (0..VECTORS).for_each(|v| loaded[v] = read(index(v), false));
            } else if b.is_none() && split.vectors >= STREAMING_BYTES / 16 {
                (0..VECTORS)
                    .for_each(|v| loaded[v].0 = a.at(split.head).cast::<[T; N]>().at(index(v)).read_once());
            } else {
                (0..VECTORS).for_each(|v| loaded[v] = read(index(v), true));
            }
            for v in 0..VECTORS {
                vector(state, &loaded[v].0, &loaded[v].1, split.head + index(v) * N);
            }
        } else {
            let mut i = tile + thread;
            while i < split.vectors.min(tile + TILE) {
                let (a, b) = read(i, aligned);
                vector(state, &a, &b, split.head + i * N);
                i += THREADS;
            }
        }
        tile += simt::grid_size() as usize * TILE;
    }
    if block == 0 && split.tail + thread < len {
        one(state, split.tail + thread);
    }
}
