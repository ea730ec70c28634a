//! The rows of a task's band, as slices.

use crate::{exec::Band, ops::filter::fit::Fitted};
use std::{marker::PhantomData, ops::Range, slice};

/// The bytes of the lines that a strip of a band reads again and again: about half of a core's second-level cache.
pub const CACHE_BYTES: usize = 256 << 10;

/// Some rows of one image of a batch, which one task writes.
pub struct Task<'a, T> {
    pub fitted: &'a Fitted,
    pub rows: Range<usize>,
    band: &'a Band<1>,
    sample: PhantomData<T>,
}

impl<'a, T> Task<'a, T> {
    /// # Safety
    ///
    /// The band is idle host memory of `fitted`'s shape, with samples of type `T`, and its output is this task's alone.
    pub unsafe fn new(fitted: &'a Fitted, band: &'a Band<1>) -> Self {
        Self { fitted, rows: band.rows.clone(), band, sample: PhantomData }
    }

    /// The row that stands for row `y`, or `None` if a constant border does.
    #[inline(always)]
    pub fn source(&self, y: i32) -> Option<&'a [T]> {
        let shape = &self.fitted.shape;
        let axis = self.fitted.y_axis(shape.height);
        let start = self.band.inputs[0].row(self.band.images.start, axis.source(y) as usize);
        // SAFETY: the axis gives a row of the image.
        let row = unsafe { slice::from_raw_parts(start.cast(), shape.row_len()) };
        (self.fitted.fill().is_none() || axis.contains(y)).then_some(row)
    }

    /// # Safety
    ///
    /// No other reference to row `y` of the output is alive.
    #[inline(always)]
    pub unsafe fn output(&self, y: usize) -> &'a mut [T] {
        assert!(self.rows.contains(&y));
        let start = self.band.output.row(self.band.images.start, y);
        // SAFETY: the row is this task's alone.
        unsafe { slice::from_raw_parts_mut(start.cast(), self.fitted.shape.row_len()) }
    }
}
