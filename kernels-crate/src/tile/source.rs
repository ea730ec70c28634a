//! The image that a tile comes from, and the layout of one of its rows in shared memory.
//!
//! ```text
//! pixel       origin      first                  end
//!               |           |                     |
//! staged  [ s  | . . . . . | the pixels wanted   | . . . . . | selector ]
//!         |<------------------------- pitch --------------------------->|
//! ```
//!
//! `cp.async` needs both addresses aligned. A row whose global address is `s` bytes past a multiple of 4 is therefore staged `s`
//! bytes further right. The last word of the staged row holds the byte-permute (`prmt`) selector that undoes this *shift*. Rows of
//! four channels are always aligned to 4 bytes.

use crate::{
    simt::{Global, Shared},
    spec::axis::Axis,
};

/// An image of bytes, and what lies beyond its edges.
#[derive(Clone, Copy)]
pub struct ByteImage<'a> {
    pub image: Global<u8>,
    /// Bytes from row to row.
    pub row_stride: i64,
    pub x: &'a Axis,
    pub y: &'a Axis,
    /// Whether the border is the constant `fill`, and not the mapping that the axes describe.
    pub is_constant: bool,
    pub fill: u32,
}

impl ByteImage<'_> {
    /// Where row `y` starts, or would start if the image went on.
    #[inline(always)]
    pub fn row(&self, y: i32) -> Global<u8> {
        self.image.skip(i64::from(y) * self.row_stride)
    }

    /// The row of the image that the border mode maps row `y` to.
    #[inline(always)]
    pub fn row_for(&self, y: i32) -> Global<u8> {
        self.row(self.y.source(y))
    }

    /// Whether rows start at multiples of 16.
    #[inline(always)]
    pub fn is_aligned(&self) -> bool {
        (self.image.address() as i64 | self.row_stride) % 16 == 0
    }

    /// Four samples of the constant border.
    #[inline(always)]
    pub fn fill_word(&self) -> u32 {
        self.fill * 0x0101_0101
    }
}

/// The pixels `first..end` that a tile holds of each row. They have `C` channels, and may reach past the image.
#[derive(Clone, Copy)]
pub struct TileFootprint<const C: usize> {
    /// The pixel with which a staged row starts: a multiple of 16.
    pub origin: i32,
    pub first: i32,
    pub end: i32,
    /// Bytes from one staged row to the next.
    pub pitch: i32,
    /// A compile-time bound on the halo, in pixels on each side, or `usize::MAX` if there is none.
    pub reach: usize,
}

impl<const C: usize> TileFootprint<C> {
    /// Where pixel `x` lies in a staged row, not counting the row's shift.
    #[inline(always)]
    pub fn offset(&self, x: i32) -> i32 {
        (x - self.origin) * C as i32
    }
}

/// The `permute` selector that takes four adjacent bytes from `bytes` bytes in. Its low two bits are `bytes`.
#[inline(always)]
pub fn selector(bytes: u32) -> u32 {
    0x3210 + 0x1111 * bytes
}

/// The selector that undoes the shift of the staged `row`.
///
/// # Safety
///
/// The row has been requested, and a barrier has passed since.
#[inline(always)]
pub unsafe fn shift<const C: usize>(row: Shared<u8>, pitch: i32) -> u32 {
    if C == 4 { selector(0) } else { row.at(pitch - 4).cast::<u32>().read() }
}
