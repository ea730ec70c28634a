//! The limit on a file's pixels.

use super::document::{Series, Size};
use crate::error::error;
use anyhow::{Result, bail};

/// No file may have more pixels, so that their bytes can be counted without overflow.
const MOST_PIXELS: u64 = 1 << 56;

/// Counts a file's pixels against `--max-pixels`, before memory is taken for them.
pub struct Budget<'a> {
    limit: u64,
    used: u64,
    /// Whether the limit is on each frame, and not on all together.
    is_per_frame: bool,
    announce: &'a dyn Fn(u64),
}

impl<'a> Budget<'a> {
    pub fn new(limit: u64) -> Self {
        Self { limit, used: 0, is_per_frame: false, announce: &|_| {} }
    }

    /// Tells `announce` each new total.
    pub fn announcing(self, announce: &'a dyn Fn(u64)) -> Self {
        Self { announce, ..self }
    }

    /// For a file whose frames will not all be in memory at once.
    pub fn per_frame(limit: u64) -> Self {
        Self { is_per_frame: true, ..Self::new(limit) }
    }

    pub fn is_untouched(&self) -> bool {
        self.used == 0
    }

    /// The pixels that may yet come.
    pub fn left(&self) -> u64 {
        self.limit.saturating_sub(self.used)
    }

    /// Every four channels count as a pixel.
    pub fn spend_on(&mut self, size: Size) -> Result<()> {
        let extents = |frames: usize| {
            let others = [size.channels.div_ceil(4), frames].into_iter().filter(|&count| count != 1);
            [size.width, size.height]
                .into_iter()
                .chain(others)
                .map(|extent| extent as u64)
                .collect::<Vec<u64>>()
        };
        if self.is_per_frame {
            Self::new(self.limit).spend(&extents(1))?;
            return self.spend_within(MOST_PIXELS, &extents(size.frames));
        }
        self.spend(&extents(size.frames))
    }

    /// For an array, in which a last axis of up to four is taken for channels.
    pub fn spend_on_shape(&mut self, shape: &[usize]) -> Result<()> {
        let pixels = if let [pixels @ .., 2..=4] = shape
            && shape.len() > 2
        {
            pixels
        } else {
            shape
        };
        self.spend(&pixels.iter().map(|&extent| extent as u64).collect::<Vec<u64>>())
    }

    pub fn spend_on_series(&mut self, series: &Series) -> Result<()> {
        match series.size() {
            Ok(size) => self.spend_on(size),
            Err(_) => self.spend_on_shape(&series.array.shape),
        }
    }

    pub fn spend(&mut self, extents: &[u64]) -> Result<()> {
        self.spend_within(self.limit, extents)
    }

    fn spend_within(&mut self, limit: u64, extents: &[u64]) -> Result<()> {
        self.used = extents
            .iter()
            .fold(1, |pixels: u64, &extent| pixels.saturating_mul(extent))
            .saturating_add(self.used);
        if self.used > limit.min(MOST_PIXELS) {
            let shape = extents.iter().map(u64::to_string).collect::<Vec<String>>().join("x");
            bail!(error!(
                TooLarge,
                "{shape} is past the limit of {limit} pixels a file; raise it with --max-pixels"
            ));
        }
        (self.announce)(self.used);
        Ok(())
    }
}
