//! The filter that `blur` or `convolve` asks for, and its use on a series.

use super::{
    cost::Cost,
    options::{AlphaMode, Filtering},
    step::{Step, Work, keep_alpha, likely_size},
};
use crate::formats::{
    self, Series, Size,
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

    fn alpha_mode(&self, last_channel: formats::Alpha) -> AlphaMode {
        self.alpha.unwrap_or(match (last_channel, self.usual_alpha) {
            (formats::Alpha::Not, _) | (formats::Alpha::Premultiplied, AlphaMode::Weighted) => {
                AlphaMode::Independent
            }
            (_, usual) => usual,
        })
    }
}

impl Step for Recipe {
    fn guess_cost(&self, pixels: u64) -> Cost {
        let Size { width, height, channels, .. } = likely_size(pixels);
        Cost::of_filter(&self.for_u8, Layout::new(width, height, channels), size_of::<u8>())
    }

    fn apply(&self, work: &mut Work, series: &mut Series) -> Result<()> {
        let (size, elements) = (series.size()?, &mut series.array.elements);
        elements.widen_i16()?;
        let alpha = self.alpha_mode(if work.is_image { series.alpha } else { formats::Alpha::Not });
        let filter =
            if let Elements::U8(_) = elements { self.for_u8.clone() } else { self.for_others.clone()? };
        let filter = &filter.with_alpha(if alpha == AlphaMode::Weighted {
            Alpha::Weighted
        } else {
            Alpha::Independent
        });
        let mut filtered = match &*elements {
            Elements::U8(samples) => frames(work, samples, size, filter)?,
            Elements::U16(samples) => frames(work, samples, size, filter)?,
            Elements::F32(samples) => frames(work, samples, size, filter)?,
            Elements::F64(samples) => frames(work, samples, size, filter)?,
            other => frames(work, &other.to::<f64>()?, size, filter)?.to_type_of(other)?,
        };
        if alpha == AlphaMode::Keep {
            keep_alpha(elements, &mut filtered, size.channels);
        }
        *elements = filtered;
        Ok(())
    }
}

fn frames<T: Sample + Stored>(
    work: &mut Work,
    samples: &[T],
    size: Size,
    filter: &Filter,
) -> Result<Elements> {
    let (mut out, len) = (zeroed::<T>(samples.len())?, size.frame_len().max(1));
    for (from, to) in samples.chunks(len).zip(out.chunks_mut(len)) {
        if size.channels <= 4 {
            image(work, from, to, Layout::new(size.width, size.height, size.channels), filter)?;
        } else {
            bands(work, from, to, size, filter)?;
        }
        work.count_done(1);
    }
    Ok(T::wrap(out))
}

fn image<T: Sample>(work: &Work, from: &[T], to: &mut [T], layout: Layout, filter: &Filter) -> Result<()> {
    work.run(Cost::of_filter(filter, layout, size_of::<T>()), |device| {
        device.filter(Image::new(from, layout)?, ImageMut::new(&mut *to, layout)?, filter)
    })
}

/// The kernels take up to four channels, so more go one at a time.
fn bands<T: Sample>(work: &Work, from: &[T], to: &mut [T], size: Size, filter: &Filter) -> Result<()> {
    let (mut plane, mut filtered) =
        (zeroed::<T>(size.width * size.height)?, zeroed::<T>(size.width * size.height)?);
    for band in 0..size.channels {
        plane
            .iter_mut()
            .zip(from.chunks_exact(size.channels))
            .for_each(|(value, pixel)| *value = pixel[band]);
        image(work, &plane, &mut filtered, Layout::new(size.width, size.height, 1), filter)?;
        to.chunks_exact_mut(size.channels).zip(&filtered).for_each(|(pixel, value)| pixel[band] = *value);
    }
    Ok(())
}
