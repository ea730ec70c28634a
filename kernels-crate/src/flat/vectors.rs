//! Reads an array in aligned vectors, whatever its own alignment.

use crate::{simt::Global, spec::number::Number};
use core::mem::transmute_copy;

/// An array split into a scalar head, aligned vectors of `N` elements, and a scalar tail.
#[derive(Clone, Copy)]
pub struct VectorSplit {
    /// The number of elements before the first vector.
    pub head: usize,
    pub vectors: usize,
    /// The index of the first element after the last vector.
    pub tail: usize,
}

impl VectorSplit {
    #[inline(always)]
    pub fn new<T: Copy, const N: usize>(array: Global<T>, len: usize) -> Self {
        let head = ((array.address() / size_of::<T>()).wrapping_neg() % N).min(len);
        let vectors = (len - head) / N;
        Self { head, vectors, tail: head + vectors * N }
    }

    /// A split with no head, whose vectors may therefore be unaligned.
    #[inline(always)]
    pub fn from_start<const N: usize>(len: usize) -> Self {
        Self { head: 0, vectors: len / N, tail: len / N * N }
    }

    /// Whether the vectors of `array`, split at the same indices, are aligned too.
    #[inline(always)]
    pub fn is_aligned_in<T: Copy, const N: usize>(&self, array: Global<T>) -> bool {
        array.at(self.head).address().is_multiple_of(N * size_of::<T>())
    }

    /// Loads vector `index` of `array`: in one access if it is `aligned`, and otherwise element by element.
    ///
    /// # Safety
    ///
    /// `index` is below `self.vectors`, and `array` is as long as the one that was split. If `aligned`,
    /// [`is_aligned_in`](Self::is_aligned_in) holds for `array`.
    #[inline(always)]
    pub unsafe fn read<T: Number, const N: usize>(
        &self,
        array: Global<T>,
        index: usize,
        aligned: bool,
    ) -> [T; N] {
        let first = array.at(self.head + index * N);
        if aligned {
            return first.cast::<[T; N]>().read();
        }
        let mut vector = [T::ZERO; N];
        for i in 0..N {
            vector[i] = first.at(i).read();
        }
        vector
    }

    /// As [`read`](Self::read), for 16 bytes. The vector load is inline PTX, so LLVM cannot merge the two branches into
    /// the scalar one.
    ///
    /// # Safety
    ///
    /// As for [`read`](Self::read).
    #[inline(always)]
    pub unsafe fn read_vector<T: Number, const N: usize>(
        &self,
        array: Global<T>,
        index: usize,
        aligned: bool,
    ) -> [T; N] {
        if aligned {
            transmute_copy(&array.at(self.head + index * N).cast::<[T; N]>().read_words())
        } else {
            self.read(array, index, false)
        }
    }
}
