//! Turns pictures upright. It is the one thing here that touches samples.

use crate::{formats::array::Elements, ops::jpeg::Jpeg};
use anyhow::Result;

/// One of the eight ways in which EXIF and TIFF say that a picture is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Orientation(u64);

impl Default for Orientation {
    fn default() -> Self {
        Self(1)
    }
}

impl Orientation {
    /// A code that means nothing is taken for upright, as viewers do.
    pub fn new(code: Option<u64>) -> Self {
        Self(code.filter(|code| (1..=8).contains(code)).unwrap_or(1))
    }

    /// `jpeg`, set to be decoded as its series describes it: as it is stored, if the series was not turned.
    pub fn of_jpeg(self, jpeg: Jpeg<'_>) -> Jpeg<'_> {
        if self == Self::default() { jpeg.without_orientation() } else { jpeg }
    }

    pub fn swaps_sides(self) -> bool {
        self.0 >= 5
    }

    /// Whether the stored columns, and the stored rows, are reversed.
    pub fn flips(self) -> [bool; 2] {
        [matches!(self.0, 2 | 3 | 7 | 8), matches!(self.0, 3 | 4 | 6 | 7)]
    }

    /// Frames that are stored `width` by `height` by `channels`, turned.
    pub fn apply(self, elements: Elements, [width, height, channels]: [usize; 3]) -> Result<Elements> {
        if self.0 == 1 {
            return Ok(elements);
        }
        let [flips_x, flips_y] = self.flips();
        let upright_width = if self.swaps_sides() { height } else { width };
        elements.gather(elements.len(), |i| {
            let (frame, pixel) = (i / channels / (width * height), i / channels % (width * height));
            let (x, y) = (pixel % upright_width, pixel / upright_width);
            let (x, y) = if self.swaps_sides() { (y, x) } else { (x, y) };
            let x = if flips_x { width - 1 - x } else { x };
            let y = if flips_y { height - 1 - y } else { y };
            ((frame * height + y) * width + x) * channels + i % channels
        })
    }
}
