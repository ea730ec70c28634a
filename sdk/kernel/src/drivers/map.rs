//! A function of the items at one index of several arrays.
//!
//! Each index is read and then written by one thread, so the output may be one of the inputs.

use super::vectors::{self, get, put, unrolled, zeros};
use crate::{
    simt,
    spec::custom::{MAP_THREADS, MAP_VECTORS},
};
use bytemuck::Pod;

/// Arrays of any types, as nested pairs: `(a, (b, ()))`. A vector has `N` items.
pub trait Arrays<const N: usize>: Copy {
    type Items;
    type Vectors: Copy;

    fn are_aligned(self) -> bool;
    unsafe fn items(self, index: usize) -> Self::Items;
    unsafe fn vectors(self, index: usize) -> Self::Vectors;
    fn pick(vectors: &Self::Vectors, index: usize) -> Self::Items;
}

impl<const N: usize> Arrays<N> for () {
    type Items = ();
    type Vectors = ();

    #[inline(always)]
    fn are_aligned(self) -> bool {
        true
    }
    #[inline(always)]
    unsafe fn items(self, _: usize) {}
    #[inline(always)]
    unsafe fn vectors(self, _: usize) {}
    #[inline(always)]
    fn pick(_: &(), _: usize) {}
}

impl<T: Pod, Rest: Arrays<N>, const N: usize> Arrays<N> for (*const T, Rest) {
    type Items = (T, Rest::Items);
    type Vectors = ([T; N], Rest::Vectors);

    #[inline(always)]
    fn are_aligned(self) -> bool {
        vectors::suits::<[T; N]>(self.0 as usize) & self.1.are_aligned()
    }
    #[inline(always)]
    unsafe fn items(self, index: usize) -> Self::Items {
        (self.0.add(index).read(), self.1.items(index))
    }
    #[inline(always)]
    unsafe fn vectors(self, index: usize) -> Self::Vectors {
        (vectors::read(self.0.cast::<[T; N]>().add(index)), self.1.vectors(index))
    }
    #[inline(always)]
    fn pick(vectors: &Self::Vectors, index: usize) -> Self::Items {
        (get(&vectors.0[index]), Rest::pick(&vectors.1, index))
    }
}

/// A block takes `MAP_THREADS * MAP_VECTORS` vectors.
#[inline(always)]
pub unsafe fn map<const N: usize, A: Arrays<N>, U: Pod>(
    inputs: A,
    output: *mut U,
    len: usize,
    function: impl Fn(A::Items) -> U,
) {
    const TILE: usize = MAP_THREADS * MAP_VECTORS;
    simt::launch_bounds::<MAP_THREADS, 1>();
    let (thread, first) = (simt::thread_index() as usize, simt::block_index()[0] as usize * TILE);
    if inputs.are_aligned() & vectors::suits::<[U; N]>(output as usize) && first + TILE <= len / N {
        let index = |v: usize| first + v * MAP_THREADS + thread;
        let loaded: [A::Vectors; MAP_VECTORS] = core::array::from_fn(|v| inputs.vectors(index(v)));
        unrolled!(v < MAP_VECTORS, {
            let mut results = zeros::<U, N>();
            unrolled!(i < N, put(&mut results[i], &function(A::pick(&loaded[v], i))));
            vectors::write(output.cast::<[U; N]>().add(index(v)), results);
        });
    } else {
        // The last block, or arrays whose alignments differ: scalar accesses, which are still coalesced.
        for index in (first * N + thread..len.min((first + TILE) * N)).step_by(MAP_THREADS) {
            output.add(index).write(function(inputs.items(index)));
        }
    }
}
