//! The limit on a file's pixels.

use super::document::Size;
use anyhow::{Result, ensure};

/// Counts a file's pixels against `--max-pixels`, before memory is taken for them.
pub struct Budget<'a> {
    limit: u64,
    used: u64,
    announce: &'a dyn Fn(u64),
}

impl<'a> Budget<'a> {
    pub fn new(limit: u64) -> Self {
        Self { limit, used: 0, announce: &|_| {} }
    }

    /// Tells `announce` each new total.
    pub fn announcing(self, announce: &'a dyn Fn(u64)) -> Self {
        Self { announce, ..self }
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
        let others = [size.channels.div_ceil(4), size.frames].into_iter().filter(|&count| count != 1);
        self.spend(
            &[size.width, size.height]
                .into_iter()
                .chain(others)
                .map(|extent| extent as u64)
                .collect::<Vec<u64>>(),
        )
    }

    pub fn spend(&mut self, extents: &[u64]) -> Result<()> {
        self.used = extents
            .iter()
            .fold(1, |pixels: u64, &extent| pixels.saturating_mul(extent))
            .saturating_add(self.used);
        let shape: Vec<String> = extents.iter().map(u64::to_string).collect();
        ensure!(
            self.used <= self.limit.min(1 << 56),
            "{} is past the limit of {} pixels a file; raise it with --max-pixels",
            shape.join("x"),
            self.limit
        );
        (self.announce)(self.used);
        Ok(())
    }
}
