//! Finds the image and the tile of outputs that a block of a resize computes.

use super::spec::args::{AxisTable, GROUP, ResizeArgs, ResizeImage};
use crate::simt::{self, Global};
use core::{array::from_fn, mem::transmute};

/// The range of a block's outputs along one axis, and that axis's part of the weight table.
#[derive(Clone, Copy)]
pub struct BlockAxis {
    table: Global<[u32; 4]>,
    pub weights: AxisTable,
    pub first: i32,
    pub end: i32,
}

impl BlockAxis {
    #[inline(always)]
    fn new(table: Global<u8>, weights: AxisTable, tile: i32) -> Self {
        let first = tile * weights.tile;
        Self { table: table.cast(), weights, first, end: (first + weights.tile).min(weights.outputs) }
    }

    /// The address in the table of the range that [`group`](Self::group) returns.
    #[inline(always)]
    pub fn group_at(&self, output: i32) -> Global<[i32; 2]> {
        self.table.at(self.weights.groups as usize).cast::<[i32; 2]>().at(output as u32 as usize / GROUP)
    }

    /// The range of source positions that the group of `output` reads.
    #[inline(always)]
    pub unsafe fn group(&self, output: i32) -> [i32; 2] {
        self.group_at(output).read()
    }

    /// The range of source positions that `output` itself reads.
    #[inline(always)]
    pub unsafe fn window(&self, output: i32) -> [i32; 2] {
        self.table.at(self.weights.windows as usize).cast::<[i32; 2]>().at(output as u32 as usize).read()
    }

    /// The range of source positions that the whole block reads.
    #[inline(always)]
    pub unsafe fn reach(&self) -> [i32; 2] {
        [self.group(self.first)[0], self.group(self.end - 1)[1]]
    }

    /// The address of the weights of the group of `output`. Each step of an MMA kernel, or each position of an FMA
    /// kernel, takes `bytes`.
    #[inline(always)]
    pub fn weights_of(&self, output: i32, bytes: usize) -> Global<u8> {
        let before = output as u32 as usize / GROUP * self.weights.span as u32 as usize;
        self.table.at(self.weights.weights as usize).cast::<u8>().at(before * bytes)
    }
}

pub struct ResizeBlock {
    pub item: ResizeImage,
    pub x: BlockAxis,
    pub y: BlockAxis,
    /// The address of row 0 of the source, and of the output. Row 0 itself need not be in memory.
    src: Global<u8>,
    pub dst: Global<u8>,
}

impl ResizeBlock {
    /// Returns `None` for a block past the last tile of its image. The images of a batch may differ in size.
    #[inline(always)]
    pub unsafe fn find(table: Global<u8>, dst: Global<u8>, args: &ResizeArgs) -> Option<Self> {
        let [across, down, image] = simt::block_index();
        let item = if args.items == 0 {
            ResizeImage {
                src: args.item.src.wrapping_add_signed(i64::from(image) * args.src_image),
                ..args.item
            }
        } else {
            const WORDS: usize = size_of::<ResizeImage>() / 8;
            let words = table.at(args.items as usize).cast::<u64>().at(image as usize * WORDS);
            transmute::<[u64; WORDS], ResizeImage>(from_fn(|i| words.at(i).read()))
        };
        let x = BlockAxis::new(table, item.x, across as i32);
        let y = BlockAxis::new(table, item.y, down as i32 + args.first_tile);
        // Deriving the address from a kernel parameter lets LLVM use global loads in place of generic ones.
        let src = table.skip(item.src.wrapping_sub(table.address() as u64) as i64);
        let dst = dst.skip(i64::from(image) * args.dst_image - i64::from(args.top) * args.dst_row);
        ((x.first < x.end) & (y.first < args.bottom)).then_some(Self { item, x, y, src, dst })
    }

    /// The address of row `y` of the source.
    #[inline(always)]
    pub fn source_row(&self, y: i32) -> Global<u8> {
        self.src.skip(i64::from(y) * self.item.src_row)
    }
}
