//! The limit on a file's pixels.

use anyhow::{Result, ensure};

/// Counts a file's pixels against `--max-pixels`, before memory is taken for them.
pub struct Budget<'a> {
    limit: u64,
    pub used: u64,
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
