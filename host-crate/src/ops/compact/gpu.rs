//! Compaction on a GPU: chooses the kernels, and cuts a long mask into launches.

use super::{
    description::Compaction,
    spec::{
        BATCH, COUNT, CompactIndicesArgs, CompactIndicesCall, CompactRowsArgs, CompactRowsCall, CountArgs,
        CountCall, EXPAND, GATHER, GatherRowsArgs, GatherRowsCall, INDICES, MASK_ALIGNMENT, MaskAxis,
        MaskScanArgs, ROWS, THREADS, TILE,
    },
};
use crate::{
    error::Result,
    exec::{ScratchLayout, StagedOperands},
    ops::{gather::spec::WideDivisor, scan::LookBackTree},
    runtime::{Dims, Family, Launcher},
    spec::{number::DType, walk::Divisor},
    tensor::View,
};
use std::{array, ops::Range};

/// The bytes of the mask in one launch. Indices within a launch then have 32 bits.
const MOST_MASK_BYTES: usize = 1 << 30;
/// A block copies all the kept rows of its tile, so wider rows would leave a short mask with too few blocks. Those rows
/// are gathered by a second launch, and their 8-byte indices then cost little beside them.
pub const MOST_NARROW_BYTES: usize = 64;
/// The blocks for each multiprocessor in a grid-stride loop.
const BLOCKS: usize = 8;

/// Offsets within the scratch memory.
pub struct CompactionScratch {
    tree: u64,
    /// The running count after each launch. A compaction's last goes to its output instead.
    counts: u64,
    /// For wide rows, the flat index of each kept row.
    indices: u64,
    pub bytes: usize,
}

impl CompactionScratch {
    pub fn of(compaction: Compaction, inputs: &[View]) -> Self {
        let len = inputs[0].len();
        match compaction {
            Compaction::Count => Self { tree: 0, counts: 0, indices: 0, bytes: 0 },
            Compaction::Rows { capacity } if row_bytes(inputs) > MOST_NARROW_BYTES => {
                Self::new(len, capacity.min(len))
            }
            _ => Self::new(len, 0),
        }
    }

    /// For a mask of `len` bytes, with room for so many `indices`.
    pub fn new(len: usize, indices: usize) -> Self {
        let mut layout = ScratchLayout::default();
        let most_tiles = (len.min(MOST_MASK_BYTES) + MASK_ALIGNMENT).div_ceil(TILE);
        Self {
            tree: layout.add::<u8>(LookBackTree::new(most_tiles).bytes),
            counts: layout.add::<u64>(len.div_ceil(MOST_MASK_BYTES)),
            indices: layout.add::<u64>(indices),
            bytes: layout.bytes(),
        }
    }
}

/// Of the inputs `[mask, x]`.
fn row_bytes(inputs: &[View]) -> usize {
    inputs[1].form().bytes().checked_div(inputs[0].len()).unwrap_or(0)
}

/// # Safety
///
/// The operands are those of `compaction`. They are resident and claimed, and so is their [`CompactionScratch`].
pub unsafe fn compact(gpu: Launcher, compaction: Compaction, operands: &StagedOperands) -> Result<()> {
    let (inputs, out) = (operands.inputs, operands.outputs[0].alias());
    let (offsets, scratch) = (CompactionScratch::of(compaction, inputs), operands.scratch.address());
    let count = operands.outputs[operands.outputs.len() - 1].alias().origin() as u64;
    let launches = MaskLaunches { count, ..MaskLaunches::new(gpu, operands, &offsets) };
    let has_rows = !out.is_empty() && launches.len > 0;
    // SAFETY: as the caller says.
    unsafe {
        match compaction {
            Compaction::Indices { capacity } if has_rows => {
                launches.indices(inputs[0].shape(), capacity, out.origin() as u64)
            }
            Compaction::FlatIndices { capacity } if has_rows => {
                launches.indices(&[launches.len], capacity, out.origin() as u64)
            }
            Compaction::Rows { capacity } if has_rows => {
                let addresses = [inputs[1], out].map(|view| view.origin() as u64);
                launches.rows(addresses, row_bytes(inputs), capacity, scratch + offsets.indices)
            }
            _ => launches.count(),
        }
    }
}

/// Writes the number of the `mask`'s bytes that are not 0 to the `u64` at `count`.
///
/// # Safety
///
/// Both are claimed, and the mask is resident.
pub unsafe fn count(gpu: Launcher, mask: &View, count: u64) -> Result<()> {
    // SAFETY: as the caller says.
    unsafe {
        MaskLaunches { gpu, mask: mask.origin() as u64, len: mask.len(), count, tree: 0, counts: 0 }.count()
    }
}

/// Copies the rows of the second input to the rows of the output that the first input keeps.
///
/// # Safety
///
/// The operands are resident and claimed, and so is a [`CompactionScratch`] for the mask. The rows are narrow, and not empty.
pub unsafe fn expand(gpu: Launcher, operands: &StagedOperands) -> Result<()> {
    let (mask, rows, out) = (operands.inputs[0], operands.inputs[1], operands.outputs[0].alias());
    let launches = MaskLaunches::new(gpu, operands, &CompactionScratch::new(mask.len(), 0));
    let addresses = [out, rows].map(|view| view.origin() as u64);
    // SAFETY: as the caller says.
    unsafe { launches.narrow_rows(&EXPAND, addresses, out.form().bytes() / mask.len(), rows.shape()[0]) }
}

/// The widest integer to which the rows of both arrays are aligned.
fn unit_of([x, out]: [u64; 2], row_bytes: usize) -> DType {
    DType::integer_of(1 << (x | out | row_bytes as u64 | 8).trailing_zeros())
}

/// A mask, and the addresses that every kind of compaction needs.
struct MaskLaunches<'a> {
    gpu: Launcher<'a>,
    mask: u64,
    len: usize,
    count: u64,
    tree: u64,
    counts: u64,
}

/// # Safety
///
/// Each method needs claimed memory, of the sizes that the mask and its own arguments imply.
impl<'a> MaskLaunches<'a> {
    /// The mask is the first input. The count goes to the scratch memory.
    fn new(gpu: Launcher<'a>, operands: &StagedOperands, offsets: &CompactionScratch) -> Self {
        let (mask, scratch) = (operands.inputs[0], operands.scratch.address());
        let (len, tree, counts) = (mask.len(), scratch + offsets.tree, scratch + offsets.counts);
        let count = counts + (len.saturating_sub(1) / MOST_MASK_BYTES * size_of::<u64>()) as u64;
        Self { gpu, mask: mask.origin() as u64, len, count, tree, counts }
    }

    /// Each launch's range of the mask, and its number of tiles. Even an empty mask has one, which writes its count.
    fn parts(&self) -> impl Iterator<Item = (Range<usize>, usize)> {
        (0..self.len.max(1)).step_by(MOST_MASK_BYTES).map(|start| {
            let part = start..self.len.min(start + MOST_MASK_BYTES);
            let tiles = (self.mask as usize % MASK_ALIGNMENT + part.len()).div_ceil(TILE);
            (part, tiles.max(1))
        })
    }

    fn grid_stride(&self, blocks: usize) -> Dims {
        Dims::new([blocks.min(BLOCKS * self.gpu.facts().multiprocessors), 1, 1], THREADS)
    }

    unsafe fn count(&self) -> Result<()> {
        let tally = self.gpu.scratch(size_of::<u64>())?;
        let blocks = self.parts().map(|(_, tiles)| self.grid_stride(tiles).grid[0]).sum();
        self.parts().try_for_each(|(part, tiles)| {
            let args = CountArgs { len: part.len() as u32, blocks };
            let call = CountCall { mask: self.mask + part.start as u64, tally, count: self.count, args };
            // SAFETY: as the caller says, and the kernel leaves the stream's scratch zeroed.
            unsafe { self.gpu.launch(COUNT.get(()), self.grid_stride(tiles), &call) }
        })
    }

    /// Calls `launch` for each part of the mask, with the index of the part's first byte.
    unsafe fn scan(
        &self,
        capacity: usize,
        launch: impl Fn(u64, Dims, MaskScanArgs) -> Result<()>,
    ) -> Result<()> {
        let mut count_before = 0;
        for (index, (part, tiles)) in self.parts().enumerate() {
            let LookBackTree { bytes, level_starts } = LookBackTree::new(tiles);
            let is_last = part.end == self.len;
            let count_after =
                if is_last { self.count } else { self.counts + (index * size_of::<u64>()) as u64 };
            let (capacity, len) = (capacity as u64, part.len() as u32);
            // SAFETY: the scratch has the tree of the longest part.
            unsafe { self.gpu.clear(self.tree, bytes)? };
            let args = MaskScanArgs { count_before, count_after, capacity, len, level_starts };
            launch(part.start as u64, Dims::new([tiles, 1, 1], THREADS), args)?;
            count_before = count_after;
        }
        Ok(())
    }

    unsafe fn indices(&self, shape: &[usize], capacity: usize, out: u64) -> Result<()> {
        let axes = array::from_fn(|axis| MaskAxis {
            place: WideDivisor::new(shape.iter().skip(axis + 1).product()),
            len: WideDivisor::new(shape.get(axis).map_or(1, |&len| len)),
        });
        // SAFETY: as the caller says.
        unsafe {
            self.scan(capacity, |start, dims, scan| {
                let args = CompactIndicesArgs { scan, start, axes, axis_count: shape.len() as u32 };
                let call = CompactIndicesCall { mask: self.mask + start, tree: self.tree, out, args };
                self.gpu.launch(INDICES.get(()), dims, &call)
            })
        }
    }

    /// `indices` is scratch memory, which only wide rows use.
    unsafe fn rows(&self, [x, out]: [u64; 2], row_bytes: usize, capacity: usize, indices: u64) -> Result<()> {
        let (unit, capacity) = (unit_of([x, out], row_bytes), capacity.min(self.len));
        // SAFETY: as the caller says, and both arrays are aligned to the unit.
        unsafe {
            if row_bytes <= MOST_NARROW_BYTES {
                return self.narrow_rows(&ROWS, [x, out], row_bytes, capacity);
            }
            self.indices(&[self.len], capacity, indices)?;
            let width = row_bytes / unit.size();
            let args = GatherRowsArgs { capacity: capacity as u64, width: width as u64 };
            let dims = self.grid_stride((capacity * width).div_ceil(THREADS * BATCH));
            self.gpu.launch(
                GATHER.get(unit),
                dims,
                &GatherRowsCall { indices, count: self.count, x, out, args },
            )
        }
    }

    /// `x` has a row for each byte of the mask, and `out` has `capacity` rows.
    unsafe fn narrow_rows(
        &self,
        kernels: &Family<DType, CompactRowsCall>,
        [x, out]: [u64; 2],
        row_bytes: usize,
        capacity: usize,
    ) -> Result<()> {
        let unit = unit_of([x, out], row_bytes);
        let width = (row_bytes / unit.size()) as u32;
        // SAFETY: as the caller says, and both arrays are aligned to the unit.
        unsafe {
            self.scan(capacity, |start, dims, scan| {
                let args = CompactRowsArgs { scan, width, by_width: Divisor::new(width) };
                let (mask, x) = (self.mask + start, x + start * row_bytes as u64);
                self.gpu.launch(
                    kernels.get(unit),
                    dims,
                    &CompactRowsCall { mask, tree: self.tree, x, out, args },
                )
            })
        }
    }
}
