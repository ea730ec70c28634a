//! Cuts a job into bands: some rows of some of its images.

use super::pitched::PitchedArray;
use std::ops::Range;

/// Where some rows of an operand lie, on the device that works on them. Strides are in bytes.
#[derive(Clone, Copy)]
pub struct PitchedRows {
    pointer: *mut u8,
    first_image: usize,
    /// The row of the whole image that lies first. It is negative where rows have wrapped round.
    pub first_row: i64,
    /// How many rows of each image are here. To a kernel they are a small image that gives the same output.
    pub height: usize,
    pub row_stride: usize,
    pub image_stride: usize,
}

// SAFETY: it is only an address, and those who follow it say why they may.
unsafe impl Sync for PitchedRows {}

impl PitchedRows {
    /// All of `stack`, where it lies.
    pub(super) fn in_place(stack: &PitchedArray) -> Self {
        let PitchedArray { height, row_stride, image_stride, .. } = *stack;
        Self { pointer: stack.region.pointer, first_image: 0, first_row: 0, height, row_stride, image_stride }
    }

    /// `rows` of the images of `stack` from `first_image` on, packed at `address`.
    pub(super) fn packed(stack: &PitchedArray, address: u64, first_image: usize, rows: &Range<i64>) -> Self {
        let height = (rows.end - rows.start) as usize;
        Self {
            pointer: address as *mut u8,
            first_image,
            first_row: rows.start,
            height,
            row_stride: stack.row_bytes,
            image_stride: stack.row_bytes * height,
        }
    }

    /// Where the first row of `image` that is here starts. Images count as in the whole job.
    #[inline(always)]
    pub fn image(&self, image: usize) -> *mut u8 {
        self.pointer.wrapping_add((image - self.first_image) * self.image_stride)
    }

    /// Where row `y` of `image` starts. Both count as in the whole job.
    #[inline(always)]
    pub fn row(&self, image: usize, y: usize) -> *mut u8 {
        self.image(image).wrapping_add((y as i64 - self.first_row) as usize * self.row_stride)
    }
}

/// The part of a job that one task or launch does, and where its data lies.
pub struct Band<const N: usize> {
    pub images: Range<usize>,
    /// Of the output or, if that is not cut, of the inputs.
    pub rows: Range<usize>,
    pub inputs: [PitchedRows; N],
    pub outputs: [PitchedRows; 1],
    pub(super) index: usize,
}

impl<const N: usize> Band<N> {
    /// The band's first row in each input.
    pub fn input_starts(&self) -> [*mut u8; N] {
        self.inputs.map(|input| input.row(self.images.start, self.rows.start))
    }

    /// The band's first row in an output of which it writes its own rows.
    pub fn output_start(&self) -> *mut u8 {
        self.outputs[0].row(self.images.start, self.rows.start)
    }

    /// The start of an output that all bands share.
    pub fn totals(&self) -> *mut u8 {
        self.outputs[0].image(0)
    }

    /// Where the band's summary goes.
    pub fn summary(&self) -> *mut u8 {
        self.outputs[0].row(0, self.index)
    }
}

/// The most images, and rows of each, in a band.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BandSize {
    pub images: usize,
    pub rows: usize,
}

impl BandSize {
    pub const ANY: Self = Self { images: usize::MAX, rows: usize::MAX };
}

/// Some rows of some images, cut into bands image by image from the top down.
pub struct Partition {
    pub images: Range<usize>,
    pub rows: Range<usize>,
    pub size: BandSize,
}

impl Partition {
    /// All of `stack`.
    pub fn new(stack: &PitchedArray, size: BandSize) -> Self {
        Self { images: 0..stack.images, rows: 0..stack.height, size }
    }

    /// All of `stack`, in groups of whole images or in even bands, of about `rows` rows.
    pub fn evenly(stack: &PitchedArray, rows: usize) -> Self {
        let even = stack.height.div_ceil(stack.height.div_ceil(rows));
        // Bands of short rows, such as single elements, still start at well-aligned addresses.
        let granule = if stack.row_bytes < 16 { 1024 } else { 1 };
        let images = (rows / stack.height).clamp(1, stack.images);
        Self::new(stack, BandSize { images, rows: even.next_multiple_of(granule) })
    }

    pub fn bands_per_image(&self) -> usize {
        self.rows.len().div_ceil(self.size.rows)
    }

    pub fn count(&self) -> usize {
        self.images.len().div_ceil(self.size.images) * self.bands_per_image()
    }

    pub fn images_of(&self, band: usize) -> Range<usize> {
        nth(&self.images, self.size.images, band / self.bands_per_image())
    }

    pub fn rows_of(&self, band: usize) -> Range<usize> {
        nth(&self.rows, self.size.rows, band % self.bands_per_image())
    }

    pub fn band<const N: usize>(
        &self,
        index: usize,
        inputs: [PitchedRows; N],
        output: PitchedRows,
    ) -> Band<N> {
        Band { images: self.images_of(index), rows: self.rows_of(index), inputs, outputs: [output], index }
    }
}

/// The `index`th part of `whole`, in parts of `size`.
fn nth(whole: &Range<usize>, size: usize, index: usize) -> Range<usize> {
    let start = whole.start + index * size;
    start..whole.end.min(start.saturating_add(size))
}
