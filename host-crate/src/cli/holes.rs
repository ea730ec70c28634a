//! Turns the NaN in a result's holes back into a no-data value or a mask.

use crate::formats::{Format, Holes, OnCollision, Series, Size, array::Elements};
use anyhow::Result;
use ironwarp::DType;

/// How a result of `dtype` declares its missing samples.
#[derive(Clone, Copy)]
pub struct ResultHoles {
    pub holes: Holes,
    pub dtype: DType,
    pub on_collision: OnCollision,
}

impl ResultHoles {
    /// Converts the samples of `series` to the result's type, and declares those that were NaN.
    pub fn declare(self, series: &mut Series) -> Result<()> {
        let marks = self.holes.declare(&mut series.array.elements, self.dtype, self.on_collision)?;
        series.declare(marks);
        Ok(())
    }
}

/// The same for a result that is written a few frames at a time, all of which must agree with its header.
pub struct StreamedHoles {
    holes: Option<ResultHoles>,
    channels: usize,
}

impl StreamedHoles {
    /// Declares them in the result's `header`.
    pub fn new(holes: Option<ResultHoles>, header: &mut Series, format: Format) -> Result<Self> {
        let holes = holes.map(|own| ResultHoles {
            holes: own.holes.for_frames(own.dtype, own.on_collision),
            on_collision: OnCollision::MoveResult,
            ..own
        });
        if let Some(own @ ResultHoles { holes, dtype, .. }) = holes {
            own.declare(header)?;
            // Integers with no holes need not become floats for the sake of NaN.
            if format == Format::Npy && !holes.occur && !holes.keeps_no_data && !dtype.is_float() {
                header.take_missing()?;
            }
        }
        Ok(Self { holes, channels: header.size().map_or(1, |size| size.channels.max(1)) })
    }

    /// The next frames, as a `FrameWriter` takes them.
    pub fn frames(&self, elements: Elements) -> Result<Series> {
        let mut frames =
            Series::images(Size::single(elements.len() / self.channels, 1, self.channels), elements);
        self.holes.map_or(Ok(()), |holes| holes.declare(&mut frames))?;
        Ok(frames)
    }
}
