//! What both devices need to know of a stencil's call.

use crate::{
    ops::{
        border::Border,
        custom::{item::ItemType, spec::STENCIL_ITEM_BYTES},
        image::ImageShape,
    },
    spec::axis::Axis,
};

/// The window, and the images that it moves over.
#[derive(Clone, Copy)]
pub struct Sweep {
    /// The window's width and height.
    pub sides: [usize; 2],
    pub item: ItemType,
    pub border: Border,
    pub image: ImageShape,
}

impl Sweep {
    /// The items from one pixel to the next.
    pub fn step(&self) -> usize {
        self.image.channels / self.item.elements()
    }

    /// The items in a row.
    pub fn row_len(&self) -> usize {
        self.image.width * self.step()
    }

    /// The axes of an image with this `height`. A window of even size has one more place before its pixel than after.
    pub fn axes(&self, height: usize) -> [Axis; 2] {
        [(self.image.width, self.sides[0]), (height, self.sides[1])]
            .map(|(len, side)| self.border.axis(len, side, side / 2))
    }

    /// The item of a constant border, and then zeros.
    pub fn fill(&self) -> Option<[u64; STENCIL_ITEM_BYTES / 8]> {
        let (item, mut fill) = (self.item.filled_with(self.border.fill()?), [0; STENCIL_ITEM_BYTES / 8]);
        bytemuck::bytes_of_mut(&mut fill)[..item.len()].copy_from_slice(&item);
        Some(fill)
    }
}
