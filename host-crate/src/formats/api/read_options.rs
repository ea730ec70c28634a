//! How files are read.

use crate::{
    formats::{read::ReadSettings, text::Decimal},
    ops::missing::Missing,
};

/// How to read files and to decode bytes.
///
/// By default a picture is upright, a palette gives its colours, and [missing samples](Self::with_missing) are NaN. Other
/// values are as the file stores them.
#[derive(Clone)]
pub struct ReadOptions {
    pub(super) settings: ReadSettings<'static>,
    pub(super) is_rgb: bool,
    pub(super) white: Option<f64>,
    pub(super) keeps_indices: bool,
    /// `None` leaves it to the file.
    pub(super) missing: Option<Option<Missing>>,
    pub(super) axes: Option<String>,
    pub(super) series: Option<usize>,
    pub(super) frame: Option<usize>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl ReadOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self {
            settings: ReadSettings::default(),
            is_rgb: false,
            white: None,
            keeps_indices: false,
            missing: None,
            axes: None,
            series: None,
            frame: None,
        }
    }

    /// Whether every picture becomes `u8` RGB, `[height, width, 3]`, as a viewer would show it. Grey is repeated, deeper
    /// samples are scaled, and transparent or missing pixels are laid over white.
    pub fn with_rgb(self, is_rgb: bool) -> Self {
        Self { is_rgb, ..self }
    }

    /// The value that is white, in place of what the file or its type says. [RGB](Self::with_rgb) maps it to 255.
    pub fn with_white(self, white: f64) -> Self {
        Self { white: Some(white), ..self }
    }

    /// Whether pictures are turned upright as their EXIF or TIFF orientation says, which is the default.
    pub fn with_orientation(mut self, orients: bool) -> Self {
        self.settings.orients = orients;
        self
    }

    /// Whether a picture with a palette gives its indices. A georeferenced TIFF does so anyway, since its indices are classes.
    pub fn with_indices(self, keeps_indices: bool) -> Self {
        Self { keeps_indices, ..self }
    }

    /// The no-data value, in place of the file's own value or mask. `None` reads the stored values.
    ///
    /// Missing samples become NaN, so integers become floats in any file that has a no-data value or a mask.
    pub fn with_missing(self, missing: impl Into<Option<Missing>>) -> Self {
        Self { missing: Some(missing.into()), ..self }
    }

    /// Names the axes of a file that does not: any of `n`, `p`, `t`, `z` and `c`, then `yx`, then `c` if channels come last.
    pub fn with_axes(self, axes: &str) -> Self {
        Self { axes: Some(axes.to_owned()), ..self }
    }

    /// Picks one series of a TIFF file whose pages differ in size or type. Such a file is otherwise refused.
    pub fn with_series(self, index: usize) -> Self {
        Self { series: Some(index), ..self }
    }

    /// Reads only this frame of a stack or an animation.
    pub fn with_frame(self, index: usize) -> Self {
        Self { frame: Some(index), ..self }
    }

    /// The most pixels, or array elements, that one call reads from a file. The default is 2^30. A file with more is refused,
    /// with [`TooLarge`](crate::ErrorKind::TooLarge), before memory is taken for them.
    pub fn with_max_pixels(mut self, max_pixels: u64) -> Self {
        self.settings.max_pixels = max_pixels;
        self
    }

    /// The decimal mark of a text file, where the file does not settle it.
    pub fn with_decimal(mut self, decimal: Decimal) -> Self {
        self.settings.table.decimal = Some(decimal);
        self
    }

    /// Whether a text file's first row names the columns, where the row is all numbers.
    pub fn with_header(mut self, has_header: bool) -> Self {
        self.settings.table.has_header = Some(has_header);
        self
    }

    /// Whether a text file's last row holds totals, and is skipped.
    pub fn with_totals(mut self, has_totals: bool) -> Self {
        self.settings.table.has_totals = Some(has_totals);
        self
    }
}
