//! Finds the picture that a thread block decodes, and each thread's part of it.

use super::spec::{
    args::{DecodeArgs, Picture, PieceRun, THREADS, Verdict},
    layout::McuLayout,
};
use crate::simt::{self, Global};
use core::{array::from_fn, mem::transmute};

/// The thread's index along the grid's x.
#[inline(always)]
pub fn thread_number() -> u32 {
    simt::block_index()[0] * THREADS as u32 + simt::thread_index()
}

/// The component, which is the grid's y, and the `[x, y]` of this thread's 8x8 block in it. `None` past the last block.
#[inline(always)]
pub fn own_block(layout: &McuLayout) -> Option<(u32, [u32; 2])> {
    let component = simt::block_index()[1];
    let [across, down] = layout.blocks(component);
    let (x, y) = (thread_number() % across.max(1), thread_number() / across.max(1));
    (y < down).then_some((component, [x, y]))
}

/// The picture that the grid's z selects, and the allocation that its offsets refer to.
pub struct DecodeContext {
    memory: Global<u8>,
    pub picture: Picture,
}

impl DecodeContext {
    #[inline(always)]
    pub unsafe fn find(memory: Global<u8>, args: &DecodeArgs) -> Self {
        const WORDS: usize = size_of::<Picture>() / 8;
        let words =
            memory.at(args.pictures as usize).cast::<u64>().at(simt::block_index()[2] as usize * WORDS);
        Self { memory, picture: transmute::<[u64; WORDS], Picture>(from_fn(|i| words.at(i).read())) }
    }

    /// Element `index` of the array at `offset`.
    #[inline(always)]
    pub fn at<T: Copy>(&self, offset: u64, index: u32) -> Global<T> {
        self.memory.at(offset as usize).cast::<T>().at(index as usize)
    }

    #[inline(always)]
    pub fn pixels(&self) -> Global<u8> {
        // Deriving the address from a kernel parameter lets LLVM use global stores in place of generic ones.
        self.memory.skip(self.picture.pixels.wrapping_sub(self.memory.address() as u64) as i64)
    }

    /// Whether an earlier launch has found the stream unsynchronised or invalid.
    #[inline(always)]
    pub unsafe fn has_failed(&self) -> bool {
        let verdict = self.at::<Verdict>(self.picture.verdict, 0).read();
        verdict.is_unsynchronised | verdict.is_irregular != 0
    }

    /// The run of pieces with this `index`.
    #[inline(always)]
    pub unsafe fn span(&self, index: u32) -> RunBounds {
        let runs = self.at::<PieceRun>(self.picture.runs, index);
        RunBounds { run: runs.read(), next: runs.at(1).read() }
    }
}

/// A run of identical pieces, and the next run, which marks its end.
#[derive(Clone, Copy)]
pub struct RunBounds {
    pub run: PieceRun,
    pub next: PieceRun,
}

impl RunBounds {
    #[inline(always)]
    pub fn pieces(self) -> u32 {
        self.next.first_piece() - self.run.first_piece()
    }

    /// The start and the end of the run's `nth` piece, as bit positions in the stream.
    #[inline(always)]
    pub fn bits(self, nth: u32) -> [u32; 2] {
        let len = (self.next.start - self.run.start) / self.pieces().max(1);
        let start = self.run.start + nth * len;
        [8 * start, 8 * (start + len)]
    }
}
