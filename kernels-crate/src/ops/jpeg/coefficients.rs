//! Each thread's 64 coefficients in shared memory. They are indexed at run time, which registers cannot be.

use super::spec::{args::THREADS, dct::BLOCK};
use crate::simt::{self, Shared};
use core::array::from_fn;

const PAIRS: usize = BLOCK / 2;
/// The words of shared memory for a whole thread block.
pub const WORDS: usize = PAIRS * THREADS;

/// One thread's coefficients, in zigzag order. Its words are [`THREADS`] apart, so they are all in one bank, and no
/// index causes a conflict.
#[derive(Clone, Copy)]
pub struct SharedCoefficients(Shared<u32>);

impl SharedCoefficients {
    #[inline(always)]
    pub unsafe fn new(room: Shared<u32>) -> Self {
        Self(room.at(simt::thread_index() as i32))
    }

    #[inline(always)]
    pub unsafe fn at(self, place: u32) -> Shared<i16> {
        self.0.at((place / 2 * THREADS as u32) as i32).cast::<i16>().at((place % 2) as i32)
    }

    #[inline(always)]
    pub unsafe fn write_all(self, values: &[i32; BLOCK]) {
        for pair in 0..PAIRS {
            let word = simt::permute(values[2 * pair] as u32, values[2 * pair + 1] as u32, 0x5410);
            self.0.at((pair * THREADS) as i32).write(word);
        }
    }

    #[inline(always)]
    pub unsafe fn read_all(self) -> [i32; BLOCK] {
        from_fn(|place| self.at(place as u32).read().into())
    }
}
