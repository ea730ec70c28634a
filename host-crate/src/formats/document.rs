//! What a file holds, whatever its format.

use super::{array::Array, format::Format};
use anyhow::{Result, ensure};
use image::ExtendedColorType;

/// What the last of 2 or 4 channels is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alpha {
    Straight,
    /// The colours have been multiplied by it.
    Premultiplied,
    /// Some other measurement.
    Not,
}

/// A page, or a frame of an animation.
pub struct Page {
    pub array: Array,
    pub alpha: Alpha,
    pub profile: Option<Vec<u8>>,
    pub delay_ms: u32,
}

impl Page {
    pub(super) fn new(array: Array) -> Self {
        Self { array, alpha: Alpha::Straight, profile: None, delay_ms: 100 }
    }
}

/// All that a file holds. It has at least one page.
pub struct Document {
    pub format: Format,
    pub pages: Vec<Page>,
    /// How often an animation plays, or 0 for ever.
    pub plays: u32,
}

impl Document {
    pub fn single(format: Format, array: Array) -> Self {
        Self { format, pages: vec![Page::new(array)], plays: 0 }
    }

    pub fn into_single(mut self) -> Result<Array> {
        ensure!(
            self.pages.len() == 1,
            "it has {} frames or pages, and only one can be used",
            self.pages.len()
        );
        Ok(self.pages.remove(0).array)
    }
}

/// Width, height and the kind of pixel of an 8-bit page.
pub fn describe(page: &Page) -> Result<(u32, u32, ExtendedColorType)> {
    use ExtendedColorType::{L8, La8, Rgb8, Rgba8};
    let [width, height, channels] = page.array.extent()?;
    Ok((width as u32, height as u32, [L8, La8, Rgb8, Rgba8][channels - 1]))
}
