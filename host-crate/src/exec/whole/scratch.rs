//! A call's temporary device memory. As in CUB, its size is asked for first, and it is one allocation.

use crate::{
    error::Result,
    runtime::{Allocation, Launcher},
};

/// Each array of a layout starts at a multiple of this: the widest vector that a GPU thread loads.
const ALIGNMENT: usize = 16;
/// The bounds on the step between two size classes. Below the first, rounding wastes nothing that matters, and above the
/// second it would.
const SIZE_CLASS_STEPS: [usize; 2] = [64 << 10, 64 << 20];

/// Uninitialised device memory. When it is dropped, the pool keeps it from reuse until the stream has finished with it.
pub struct ScratchBuffer(Option<Allocation>);

impl ScratchBuffer {
    pub(super) const EMPTY: Self = Self(None);

    /// Claimed for writing by `gpu`'s stream.
    pub(super) fn new(gpu: Launcher, bytes: usize) -> Result<Self> {
        (bytes > 0).then(|| gpu.temporary(bytes)).transpose().map(Self)
    }

    /// It is 0 if there are no bytes.
    pub fn address(&self) -> u64 {
        self.0.as_ref().map_or(0, Allocation::address)
    }

    /// Frees memory whose stream the caller has just waited for, so that its next user need not wait again.
    pub fn release_idle(mut self) {
        self.0.iter_mut().for_each(Allocation::mark_idle)
    }
}

/// Lays out several arrays in one allocation, one after another.
#[derive(Default)]
pub struct ScratchLayout {
    bytes: usize,
}

impl ScratchLayout {
    /// Adds an array of `len` `T`s, and returns its offset in bytes.
    pub fn add<T>(&mut self, len: usize) -> u64 {
        let offset = self.bytes;
        self.bytes = (offset + len * size_of::<T>()).next_multiple_of(ALIGNMENT);
        offset as u64
    }

    /// The size of all the arrays so far.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

/// Rounds up a size that depends on the data, such as a file's length, to one of two classes for each power of two. The
/// pool reuses only memory of about the size that is asked for, and exact sizes would seldom recur.
pub fn size_class(bytes: usize) -> usize {
    bytes.next_multiple_of((bytes.next_power_of_two() / 4).clamp(SIZE_CLASS_STEPS[0], SIZE_CLASS_STEPS[1]))
}
