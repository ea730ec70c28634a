//! The filter that `blur` or `convolve` asks for, and its use on a document.

use super::{
    chooser::{Backlog, Chooser},
    cost::Cost,
    options::{AlphaMode, Filtering},
};
use crate::formats::{
    self, Document, Size,
    array::{Elements, Stored, zeroed},
};
use anyhow::Result;
use ironwarp::{Alpha, Filter, Image, ImageMut, Layout, Sample};

pub struct Recipe {
    /// OpenCV's radius depends on the type, and may be within the limit only for `u8`.
    pub for_u8: Filter,
    for_others: ironwarp::Result<Filter>,
    alpha: Option<AlphaMode>,
    /// For an image with alpha, where the user names no mode.
    usual_alpha: AlphaMode,
}

impl Recipe {
    pub fn new(
        for_u8: Filter,
        for_others: ironwarp::Result<Filter>,
        usual_alpha: AlphaMode,
        common: &Filtering,
    ) -> Self {
        let bordered = |filter: Filter| common.border.into_iter().fold(filter, Filter::with_border);
        Self {
            for_u8: bordered(for_u8),
            for_others: for_others.map(bordered),
            alpha: common.alpha,
            usual_alpha,
        }
    }

    /// The likely cost of a file of which only the number of pixels is known: a square photograph.
    pub fn guess_cost(&self, pixels: u64) -> Cost {
        let side = pixels.isqrt() as usize;
        Cost::of_filter(&self.for_u8, Layout::new(side, side, 3), size_of::<u8>())
    }

    /// Filters each frame of each series.
    pub fn apply(&self, devices: &Chooser, files: Backlog, document: &mut Document) -> Result<()> {
        let is_image = document.format.is_image();
        let frames = document.series.iter().map(|series| Ok(series.size()?.frames)).sum::<Result<usize>>()?;
        let mut work = Work { devices, backlog: Backlog { in_all: files.in_all * frames, ..files } };
        for series in &mut document.series {
            let (size, elements) = (series.size()?, &mut series.array.elements);
            elements.widen_i16()?;
            let alpha = self.alpha_mode(if is_image { series.alpha } else { formats::Alpha::Not });
            let filter =
                if let Elements::U8(_) = elements { self.for_u8.clone() } else { self.for_others.clone()? };
            let filter = &filter.with_alpha(if alpha == AlphaMode::Weighted {
                Alpha::Weighted
            } else {
                Alpha::Independent
            });
            let keeps_alpha = alpha == AlphaMode::Keep && matches!(size.channels, 2 | 4);
            *elements = match &*elements {
                Elements::U8(samples) => work.series(samples, size, filter, keeps_alpha)?,
                Elements::U16(samples) => work.series(samples, size, filter, keeps_alpha)?,
                Elements::F32(samples) => work.series(samples, size, filter, keeps_alpha)?,
                Elements::F64(samples) => work.series(samples, size, filter, keeps_alpha)?,
                other => work.series(&other.to::<f64>()?, size, filter, keeps_alpha)?.to_type_of(other)?,
            };
        }
        Ok(())
    }

    fn alpha_mode(&self, last_channel: formats::Alpha) -> AlphaMode {
        self.alpha.unwrap_or(match (last_channel, self.usual_alpha) {
            (formats::Alpha::Not, _) | (formats::Alpha::Premultiplied, AlphaMode::Weighted) => {
                AlphaMode::Independent
            }
            (_, usual) => usual,
        })
    }
}

/// Frames on their way through the devices.
struct Work<'a> {
    devices: &'a Chooser,
    backlog: Backlog,
}

impl Work<'_> {
    fn series<T: Sample + Stored>(
        &mut self,
        samples: &[T],
        size: Size,
        filter: &Filter,
        keeps_alpha: bool,
    ) -> Result<Elements> {
        let (mut out, len) = (zeroed::<T>(samples.len())?, size.frame_len().max(1));
        for (from, to) in samples.chunks(len).zip(out.chunks_mut(len)) {
            if size.channels <= 4 {
                self.image(from, to, Layout::new(size.width, size.height, size.channels), filter)?;
            } else {
                self.bands(from, to, size, filter)?;
            }
            self.backlog.in_all -= 1;
        }
        if keeps_alpha {
            let pixels = out.chunks_exact_mut(size.channels).zip(samples.chunks_exact(size.channels));
            pixels.for_each(|(to, from)| to[size.channels - 1] = from[size.channels - 1]);
        }
        Ok(T::wrap(out))
    }

    fn image<T: Sample>(&self, from: &[T], to: &mut [T], layout: Layout, filter: &Filter) -> Result<()> {
        self.devices.run(Cost::of_filter(filter, layout, size_of::<T>()), self.backlog, |device| {
            device.filter(Image::new(from, layout)?, ImageMut::new(&mut *to, layout)?, filter)
        })
    }

    /// The kernels take up to four channels, so more go one at a time.
    fn bands<T: Sample>(&self, from: &[T], to: &mut [T], size: Size, filter: &Filter) -> Result<()> {
        let (mut plane, mut filtered) =
            (zeroed::<T>(size.width * size.height)?, zeroed::<T>(size.width * size.height)?);
        for band in 0..size.channels {
            plane
                .iter_mut()
                .zip(from.chunks_exact(size.channels))
                .for_each(|(value, pixel)| *value = pixel[band]);
            self.image(&plane, &mut filtered, Layout::new(size.width, size.height, 1), filter)?;
            to.chunks_exact_mut(size.channels).zip(&filtered).for_each(|(pixel, value)| pixel[band] = *value);
        }
        Ok(())
    }
}
