//! Where a block of a resize works.

use super::spec::args::{GROUP, Item, ResizeArgs, Weights};
use crate::simt::{self, Global};
use core::{array::from_fn, mem::transmute};

/// A block's outputs along one axis, and their weights.
#[derive(Clone, Copy)]
pub struct Side {
    table: Global<[u32; 4]>,
    pub weights: Weights,
    pub first: i32,
    pub end: i32,
}

impl Side {
    #[inline(always)]
    fn new(table: Global<u8>, weights: Weights, tile: i32) -> Self {
        let first = tile * weights.tile;
        Self { table: table.cast(), weights, first, end: (first + weights.tile).min(weights.outputs) }
    }

    /// The first position that the group of `output` reads, and the end.
    #[inline(always)]
    pub unsafe fn group(&self, output: i32) -> [i32; 2] {
        self.table
            .at(self.weights.groups as usize)
            .cast::<[i32; 2]>()
            .at(output as u32 as usize / GROUP)
            .read()
    }

    /// The same of `output` alone.
    #[inline(always)]
    pub unsafe fn window(&self, output: i32) -> [i32; 2] {
        self.table.at(self.weights.windows as usize).cast::<[i32; 2]>().at(output as u32 as usize).read()
    }

    /// The same of all the block's groups.
    #[inline(always)]
    pub unsafe fn reach(&self) -> [i32; 2] {
        [self.group(self.first)[0], self.group(self.end - 1)[1]]
    }

    /// The weights of the group of `output`, where each step or position has `bytes` bytes.
    #[inline(always)]
    pub fn weights_of(&self, output: i32, bytes: usize) -> Global<u8> {
        let before = output as u32 as usize / GROUP * self.weights.span as u32 as usize;
        self.table.at(self.weights.weights as usize).cast::<u8>().at(before * bytes)
    }
}

pub struct Place {
    pub item: Item,
    pub x: Side,
    pub y: Side,
    /// Where row 0 of the output is, or would be.
    pub dst: Global<u8>,
}

impl Place {
    /// `None` for a block past the last tile of its image.
    #[inline(always)]
    pub unsafe fn find(table: Global<u8>, dst: Global<u8>, args: &ResizeArgs) -> Option<Self> {
        let [tile, _, image] = simt::block_index();
        let item = if args.items == 0 {
            Item { src: args.item.src.wrapping_add_signed(i64::from(image) * args.src_image), ..args.item }
        } else {
            const WORDS: usize = size_of::<Item>() / 8;
            let words = table.at(args.items as usize).cast::<u64>().at(image as usize * WORDS);
            transmute::<[u64; WORDS], Item>(from_fn(|i| words.at(i).read()))
        };
        let across = (item.x.outputs as u32).div_ceil(item.x.tile as u32);
        let x = Side::new(table, item.x, (tile % across) as i32);
        let y = Side::new(table, item.y, (tile / across + args.top as u32 / item.y.tile as u32) as i32);
        let dst = dst.skip(i64::from(image) * args.dst_image - i64::from(args.top) * args.dst_row);
        (y.first < args.bottom).then_some(Self { item, x, y, dst })
    }

    /// Where row `y` of the source starts.
    #[inline(always)]
    pub fn source_row(&self, y: i32) -> Global<u8> {
        Global::new(self.item.src as *const u8).skip(i64::from(y) * self.item.src_row)
    }
}
