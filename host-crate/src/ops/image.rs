//! What the operations on images share: how a tensor's axes make images, and the treatment of alpha.

use crate::{
    error::{Result, ensure, error},
    spec::number::{AnyNumber, DType, Number, with_type},
    tensor::{Form, Layout},
};

/// How a filter or a resize treats the last channel of an image with 2 or 4 channels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Alpha {
    /// As one more channel. This is right for arrays and for premultiplied colour.
    #[default]
    Independent,
    /// As opacity that weighs the colour, so that an invisible pixel lends none to its neighbours.
    /// Where the whole window is invisible, the colour is 0.
    Weighted,
}

/// The images that an operation is planned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    pub sample: DType,
}

impl ImageShape {
    /// One axis is a row, and two are a grey image. With more, the last three are rows, columns and channels.
    pub fn of(form: Form) -> Option<Self> {
        let (height, width, channels) = match *form.shape {
            [] => return None,
            [width] => (1, width, 1),
            [height, width] => (height, width, 1),
            [.., height, width, channels] => (height, width, channels),
        };
        Some(Self { width, height, channels, sample: form.dtype })
    }

    /// The same, or why `form` has no images of 1 to `most_channels` channels that a kernel can index.
    pub fn checked(form: Form, most_channels: usize) -> Result<Self> {
        let shape = &*form.shape;
        let image = Self::of(form).filter(|image| (1..=most_channels).contains(&image.channels)).ok_or_else(|| {
            error!(
                InvalidArgument,
                "the shape {shape:?} is no image; that needs rows, columns and 1 to {most_channels} channels"
            )
        })?;
        ensure!(
            form.shape.elements() == 0 || image.row_len().max(image.height) <= Layout::MAX_EXTENT,
            TooLarge,
            "the shape {shape:?} is past the limit of 2^30 rows, or samples in a row"
        );
        Ok(image)
    }

    /// Of a job, which has passed its operation's checks.
    pub fn of_job(form: Form) -> Self {
        Self::of(form).expect("a job has been checked")
    }

    /// How many of a tensor's last axes make a row.
    pub fn axes_in_row(axes: usize) -> usize {
        if axes < 3 { 1 } else { 2 }
    }

    /// The bits of the sample that is nearest to `value`.
    pub fn nearest_sample(&self, value: f64) -> u64 {
        with_type!(self.sample, T => T::from_value(AnyNumber::Double(value), true).to_word())
    }

    pub fn row_len(&self) -> usize {
        self.width * self.channels
    }

    pub fn row_bytes(&self) -> usize {
        self.row_len() * self.sample.size()
    }
}

/// Refuses a type that `operation` does not take, such as "a resize".
pub fn check_sample(operation: &str, dtype: DType) -> Result<()> {
    ensure!(
        matches!(dtype, DType::U8 | DType::U16 | DType::I16 | DType::F32 | DType::F64),
        Unsupported,
        "{operation} takes u8, u16, i16, f32 or f64, not {dtype}; convert the tensor first"
    );
    Ok(())
}
