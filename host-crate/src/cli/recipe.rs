//! The filter that `blur` or `convolve` asks for, and its use on an array.

use super::{
    chooser::{Backlog, Chooser},
    cost::Cost,
    options::{AlphaMode, Filtering},
};
use crate::formats::array::{Array, Elements, Stored, zeroed};
use anyhow::Result;
use ironwarp::{Alpha, Filter, Image, ImageMut, Layout, Sample};

pub struct Recipe {
    /// OpenCV's radius depends on the type, and may be within the limit only for `u8`.
    pub for_u8: Filter,
    for_others: ironwarp::Result<Filter>,
    alpha: Option<AlphaMode>,
}

impl Recipe {
    pub fn new(for_u8: Filter, for_others: ironwarp::Result<Filter>, common: &Filtering) -> Self {
        let bordered = |filter: Filter| common.border.into_iter().fold(filter, Filter::with_border);
        Self { for_u8: bordered(for_u8), for_others: for_others.map(bordered), alpha: common.alpha }
    }

    /// The likely cost of a file of which only the number of pixels is known: a square photograph.
    pub fn guess_cost(&self, pixels: u64) -> Cost {
        let side = pixels.isqrt() as usize;
        Cost::of_filter(&self.for_u8, Layout::new(side, side, 3), size_of::<u8>())
    }

    /// `has_alpha` says whether the last of 2 or 4 channels is an image's straight alpha.
    pub fn apply(
        &self,
        devices: &Chooser,
        backlog: Backlog,
        array: &mut Array,
        has_alpha: bool,
    ) -> Result<()> {
        fn run<T: Sample + Stored>(
            devices: &Chooser,
            backlog: Backlog,
            samples: &[T],
            layout: Layout,
            filter: &Filter,
        ) -> Result<Elements> {
            let mut out = zeroed::<T>(samples.len())?;
            devices.run(Cost::of_filter(filter, layout, size_of::<T>()), backlog, |device| {
                device.filter(Image::new(samples, layout)?, ImageMut::new(&mut out, layout)?, filter)
            })?;
            Ok(T::wrap(out))
        }
        let [width, height, channels] = array.extent()?;
        let layout = Layout::new(width, height, channels);
        let weighted = self.alpha.map_or(has_alpha, |mode| mode == AlphaMode::Weighted);
        let filter = if let Elements::U8(_) = array.elements {
            self.for_u8.clone()
        } else {
            self.for_others.clone()?
        };
        let filter = &filter.with_alpha(if weighted { Alpha::Weighted } else { Alpha::Independent });
        array.elements = match &array.elements {
            Elements::U8(samples) => run(devices, backlog, samples, layout, filter)?,
            Elements::U16(samples) => run(devices, backlog, samples, layout, filter)?,
            Elements::F32(samples) => run(devices, backlog, samples, layout, filter)?,
            Elements::F64(samples) => run(devices, backlog, samples, layout, filter)?,
            other => run(devices, backlog, &other.to::<f64>()?, layout, filter)?.to_type_of(other)?,
        };
        Ok(())
    }
}
