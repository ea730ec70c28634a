//! A filter's window and border rule along one axis of an image.

/// One axis of a filter on an image. Output `i` reads the inputs `i - lead..i - lead + taps`.
///
/// The host folds a linear filter that is longer than the image until no tap is more than one reflection or one period
/// outside it. Applying the border rule then needs no division.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Axis {
    /// The image's extent, at least 1.
    pub len: i32,
    pub taps: i32,
    /// How many taps lie before the anchor.
    pub lead: i32,
    /// The border rule. A position `i` before the image maps to `before + slope * i`, and one after it to
    /// `after + slope * i`. The slope is 0 for clamping, -1 for reflection and 1 for wrapping.
    pub before: i32,
    pub after: i32,
    pub slope: i32,
}

impl Axis {
    /// How many taps lie after the anchor.
    #[inline(always)]
    pub fn trail(&self) -> i32 {
        self.taps - 1 - self.lead
    }

    #[inline(always)]
    pub fn contains(&self, position: i32) -> bool {
        (position as u32) < self.len as u32
    }

    /// Maps `position` into the image by the border rule. The result is clamped, because kernels load whole tiles, and
    /// so also ask for positions that no tap reaches.
    #[inline(always)]
    pub fn source(&self, position: i32) -> i32 {
        let outside = self.folded_once(position);
        if self.contains(position) { position } else { outside.min(self.len - 1).max(0) }
    }

    /// As [`source`](Self::source), for a position that may be many reflections or periods outside the image.
    #[inline(always)]
    pub fn far_source(&self, mut position: i32) -> i32 {
        while !self.contains(position) {
            position = if self.len == 1 { 0 } else { self.folded_once(position) };
        }
        position
    }

    /// Applies one reflection or one period to a position outside the image.
    #[inline(always)]
    fn folded_once(&self, position: i32) -> i32 {
        if position < 0 { self.before } else { self.after }.wrapping_add(self.slope * position)
    }
}
