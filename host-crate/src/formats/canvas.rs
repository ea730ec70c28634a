//! Builds the whole frames of an animation from the patches that GIF and APNG store.

use super::{array::zeroed, document::Size, promises::TRUNCATED};
use anyhow::{Result, ensure};
use bytemuck::Pod;

/// What becomes of a patch's rectangle before the next is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disposal {
    Keep,
    Clear,
    Restore,
}

pub struct FramePatch<'a, T> {
    pub left: usize,
    pub top: usize,
    pub width: usize,
    /// Its rows, with the canvas's channels. What reaches past the canvas is cut off.
    pub samples: &'a [T],
    /// Whether it is laid over what is there by its alpha, and does not replace it.
    pub blends: bool,
    pub disposal: Disposal,
}

/// All the frames. Each is begun as soon as the one before it is known, so nothing else need be kept.
pub struct Canvas<T> {
    size: Size,
    frames: Vec<T>,
    drawn: usize,
}

/// `u8` or `u16`.
pub trait CanvasSample: Pod + Into<u64> + TryFrom<u64> {}
impl CanvasSample for u8 {}
impl CanvasSample for u16 {}

impl<T: CanvasSample> Canvas<T> {
    pub fn new(size: Size) -> Result<Self> {
        ensure!(!size.is_empty(), "{TRUNCATED}: it has no frames, or no pixels");
        Ok(Self { size, frames: zeroed(size.len())?, drawn: 0 })
    }

    pub fn draw(&mut self, patch: FramePatch<T>) -> Result<()> {
        let Size { frames, width, height, channels } = self.size;
        ensure!(self.drawn < frames, "{TRUNCATED}: it has more frames than it says");
        let (frame, later) =
            self.frames[self.drawn * self.size.frame_len()..].split_at_mut(self.size.frame_len());
        let mut next = later.get_mut(..frame.len());
        self.drawn += 1;
        if let Some(next) = &mut next {
            next.copy_from_slice(frame);
        }
        let visible = patch.width.min(width.saturating_sub(patch.left)) * channels;
        if visible == 0 {
            return Ok(());
        }
        for (y, row) in (patch.top..height).zip(patch.samples.chunks_exact(patch.width * channels)) {
            let start = (y * width + patch.left) * channels;
            let target = &mut frame[start..start + visible];
            if patch.blends && channels % 2 == 0 {
                target
                    .chunks_exact_mut(channels)
                    .zip(row.chunks_exact(channels))
                    .for_each(|(below, above)| blend(below, above));
            } else {
                target.copy_from_slice(&row[..visible]);
            }
            match (&mut next, patch.disposal) {
                (Some(next), Disposal::Keep) => next[start..start + visible].copy_from_slice(target),
                (Some(next), Disposal::Clear) => next[start..start + visible].fill(T::zeroed()),
                (None, _) | (_, Disposal::Restore) => {}
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<T>> {
        ensure!(
            self.drawn == self.size.frames,
            "{TRUNCATED}: it has {} of its {} frames",
            self.drawn,
            self.size.frames
        );
        Ok(self.frames)
    }
}

/// Lays one pixel over another, in whole numbers, so that anything over an opaque pixel is opaque.
fn blend<T: CanvasSample>(below: &mut [T], above: &[T]) {
    let (top, last) = ((1_u64 << (8 * size_of::<T>())) - 1, above.len() - 1);
    let alpha: u64 = above[last].into();
    if alpha == top {
        below.copy_from_slice(above);
    } else if alpha > 0 {
        let (upper, lower) = (alpha * top, below[last].into() * (top - alpha));
        let level = |sum: u64, total: u64| T::try_from((sum + total / 2) / total).unwrap_or(T::zeroed());
        for channel in 0..last {
            below[channel] =
                level(above[channel].into() * upper + below[channel].into() * lower, upper + lower);
        }
        below[last] = level(upper + lower, top);
    }
}
