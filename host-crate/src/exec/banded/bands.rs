//! Partitions a job into bands. A band is a range of rows of one image, or several whole images.
//!
//! ```text
//!   input                   output
//! ┌────────────┐          ┌────────────┐
//! │            │          │   band 0   │
//! │┄┄┄ halo ┄┄┄│ ┐        ├────────────┤
//! │            │ ├──────> │   band 1   │     Each input has its own range of source rows.
//! │┄┄┄ halo ┄┄┄│ ┘        ├────────────┤
//! │            │          │   band 2   │
//! └────────────┘          └────────────┘
//! ```

use super::pitched::PitchedArray;
use std::ops::Range;

/// The widest load or store of a GPU thread.
const VECTOR_BYTES: usize = 16;
/// Where rows are shorter than a vector, as single elements are, bands start at multiples of this many rows. Each band
/// then starts as well aligned as the whole array.
const ALIGNING_ROWS: usize = 1024;

/// A pointer to some rows of an operand, with its pitches, on the device that works on the rows. Strides are in bytes.
#[derive(Clone, Copy)]
pub struct PitchedRows {
    pointer: *mut u8,
    first_image: usize,
    /// The index in the whole image of the first row that is here. It is negative where a halo has wrapped round.
    pub first_row: i64,
    /// How many rows of each image are here. A kernel can take them for a whole image, and give the same output.
    pub height: usize,
    pub row_stride: usize,
    pub image_stride: usize,
}

// SAFETY: it is only an address, and whoever dereferences it says why that is safe.
unsafe impl Sync for PitchedRows {}

impl PitchedRows {
    /// All of `array`, where it lies. Every image index of a broadcast array leads to its one image.
    fn in_place(array: &PitchedArray, is_broadcast: bool) -> Self {
        let PitchedArray { height, row_stride, .. } = *array;
        let image_stride = if is_broadcast { 0 } else { array.image_stride };
        Self { pointer: array.region.pointer, first_image: 0, first_row: 0, height, row_stride, image_stride }
    }

    /// The staged copy of these rows of `array`: `rows` of each image from `first_image` on, without padding, at `address`.
    pub(super) fn staged(
        self,
        array: &PitchedArray,
        address: u64,
        first_image: usize,
        rows: &Range<i64>,
    ) -> Self {
        let height = (rows.end - rows.start) as usize;
        Self {
            pointer: address as *mut u8,
            first_image,
            first_row: rows.start,
            height,
            row_stride: array.row_bytes,
            image_stride: if self.image_stride == 0 { 0 } else { array.row_bytes * height },
        }
    }

    /// The address of [`first_row`](Self::first_row) of `image`, which is an index in the whole job.
    #[inline(always)]
    pub fn image(&self, image: usize) -> *mut u8 {
        self.pointer.wrapping_add((image - self.first_image) * self.image_stride)
    }

    /// The address of row `y` of `image`. Both are indices in the whole job.
    #[inline(always)]
    pub fn row(&self, image: usize, y: usize) -> *mut u8 {
        self.image(image).wrapping_add((y as i64 - self.first_row) as usize * self.row_stride)
    }
}

/// The part of a job that one task or launch does, and where its data lies.
pub struct Band<const N: usize, const M: usize = 1> {
    pub images: Range<usize>,
    /// Rows of the outputs or, if those are totals or summaries, of the first input.
    pub rows: Range<usize>,
    pub inputs: [PitchedRows; N],
    pub outputs: [PitchedRows; M],
    /// Its number in the partition.
    index: usize,
}

impl<const N: usize, const M: usize> Band<N, M> {
    /// The address of the band's first row in each input.
    pub fn input_starts(&self) -> [*mut u8; N] {
        self.inputs.map(|input| input.row(self.images.start, self.rows.start))
    }

    /// The same band with only output number `output`, for the methods below or for a plan of one output.
    pub fn for_output(&self, output: usize) -> Band<N> {
        let Self { inputs, index, .. } = *self;
        Band {
            images: self.images.clone(),
            rows: self.rows.clone(),
            inputs,
            outputs: [self.outputs[output]],
            index,
        }
    }
}

impl<const N: usize> Band<N> {
    /// The address of the band's first row in the output, for [`Writes::OwnRows`](super::Writes::OwnRows).
    pub fn output_start(&self) -> *mut u8 {
        self.outputs[0].row(self.images.start, self.rows.start)
    }

    /// The address of the whole output, for [`Writes::Totals`](super::Writes::Totals).
    pub fn totals(&self) -> *mut u8 {
        self.outputs[0].image(0)
    }

    /// The address of the band's partial result, for [`Writes::Summary`](super::Writes::Summary).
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

/// Some rows of some images, partitioned into bands. They are numbered image by image, from the top down.
pub struct Partition {
    pub images: Range<usize>,
    pub rows: Range<usize>,
    pub size: BandSize,
}

impl Partition {
    /// All of `array`.
    pub fn new(array: &PitchedArray, size: BandSize) -> Self {
        Self { images: 0..array.images, rows: 0..array.height, size }
    }

    /// All of `array`, in groups of whole images or in even bands, of about `rows` rows.
    pub fn evenly(array: &PitchedArray, rows: usize) -> Self {
        let even = array.height.div_ceil(array.height.div_ceil(rows));
        let granule = if array.row_bytes < VECTOR_BYTES { ALIGNING_ROWS } else { 1 };
        let images = (rows / array.height).clamp(1, array.images);
        Self::new(array, BandSize { images, rows: even.next_multiple_of(granule) })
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

    /// Whether `input` is one image that serves all the job's images.
    pub fn broadcasts(&self, input: &PitchedArray) -> bool {
        input.images == 1 && self.images.len() > 1
    }

    /// Band number `index`, with all operands where they lie.
    pub fn band<const N: usize, const M: usize>(
        &self,
        index: usize,
        inputs: &[PitchedArray; N],
        outputs: &[PitchedArray; M],
    ) -> Band<N, M> {
        Band {
            images: self.images_of(index),
            rows: self.rows_of(index),
            inputs: inputs.each_ref().map(|input| PitchedRows::in_place(input, self.broadcasts(input))),
            outputs: outputs.each_ref().map(|output| PitchedRows::in_place(output, false)),
            index,
        }
    }
}

/// The `index`th part of `whole`, in parts of `size`.
fn nth(whole: &Range<usize>, size: usize, index: usize) -> Range<usize> {
    let start = whole.start + index * size;
    start..whole.end.min(start.saturating_add(size))
}
