//! Where a filter's taps fall along one axis of an image, borders included.

/// One axis of a filter on an image. Output `i` is the weighted sum of inputs `i - lead ..`.
///
/// The host folds a longer linear filter until no tap is more than one reflection or one period away,
/// so finding a sample takes no division.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Axis {
    /// The image's extent, at least 1.
    pub len: i32,
    pub taps: i32,
    /// How many taps lie before the anchor.
    pub lead: i32,
    /// Outside the image, position `i` stands for `before + slope * i` or `after + slope * i`.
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

    /// The position in the image that stands for `position`. It is inside the image even where no
    /// tap reaches, since whole tiles are read.
    #[inline(always)]
    pub fn source(&self, position: i32) -> i32 {
        let outside = self.folded_once(position);
        if self.contains(position) { position } else { outside.min(self.len - 1).max(0) }
    }

    /// The same for a position that may be many reflections or periods away.
    #[inline(always)]
    pub fn far_source(&self, mut position: i32) -> i32 {
        while !self.contains(position) {
            position = if self.len == 1 { 0 } else { self.folded_once(position) };
        }
        position
    }

    /// A position outside the image, one reflection or period nearer.
    #[inline(always)]
    fn folded_once(&self, position: i32) -> i32 {
        if position < 0 { self.before } else { self.after }.wrapping_add(self.slope * position)
    }
}
