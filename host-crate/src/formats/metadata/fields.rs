//! The metadata that is carried from a file to its result.

use super::{ifd::Directory, orientation::Orientation};
use crate::ops::icc::CmykProfile;
use std::path::PathBuf;

/// GDAL's TIFF tag for the no-data value.
pub const NO_DATA: u16 = 42113;

#[derive(Clone, Default)]
pub struct SeriesMetadata {
    /// ICC.
    pub profile: Option<Vec<u8>>,
    /// The other chunks by which a PNG file defines its colours, such as `gAMA`.
    pub colour_chunks: Vec<([u8; 4], Vec<u8>)>,
    pub resolution: Option<Resolution>,
    pub shown: Shown,
    /// The level of white, where a PNM file puts it below its type's greatest.
    pub white: Option<u16>,
    /// The value that is white, where the samples' type does not say: that of the integers from which they were made.
    pub recorded_white: Option<f64>,
    /// If the samples are indices.
    pub palette: Option<Palette>,
    /// For each pixel of each frame, 0 if it is missing and 1 if not. A no-data value is among the TIFF tags.
    pub mask: Option<Vec<u8>>,
    /// Whether the user chose the no-data value or the type, so that a format without that tag gets the value itself.
    pub keeps_no_data: bool,
    pub timing: Option<Timing>,
    /// The TIFF tags that give the samples their meaning: geography, colour, and a stack's description.
    pub tiff: Directory,
    /// Whether those came from a big-endian file. Some hold bytes that only that order makes sense of.
    pub is_big_endian: bool,
    pub exif: Directory,
    pub xmp: Option<Vec<u8>>,
    /// How the file stored the picture, which is now upright.
    pub orientation: Orientation,
    pub sidecars: Sidecars,
    /// Whether plain pages are known to mix channels, times or positions, in an order that is not known.
    pub has_mixed_pages: bool,
}

/// The files beside a picture that place it in the world. The position itself is among the TIFF tags.
#[derive(Clone, Default)]
pub struct Sidecars {
    /// The picture that they were found beside.
    pub picture: PathBuf,
    pub world_file: Option<PathBuf>,
    /// The contents of the `.prj` file, which names the coordinate system.
    pub projection: Option<Vec<u8>>,
    /// The contents of GDAL's `.aux.xml` file.
    pub auxiliary: Option<String>,
}

impl SeriesMetadata {
    /// Whether it is true of a `later` page as well, which need not repeat what the first has said.
    pub fn covers(&self, later: &Self) -> bool {
        (self.white, &self.shown) == (later.white, &later.shown)
            && (later.recorded_white.is_none() || later.recorded_white == self.recorded_white)
            && (later.profile.is_none() || later.profile == self.profile)
            && later.tiff.tags.iter().all(|(tag, value)| self.tiff.tags.get(tag) == Some(value))
    }

    /// Only what says what the samples' values mean, which is cheap to copy for each run of frames. A mask is left empty.
    pub fn of_values(&self) -> Self {
        Self {
            shown: self.shown.clone(),
            white: self.white,
            recorded_white: self.recorded_white,
            palette: self.palette.clone(),
            mask: self.mask.as_ref().map(|_| Vec::new()),
            keeps_no_data: self.keeps_no_data,
            tiff: self.tiff.only(&[NO_DATA]),
            orientation: self.orientation,
            ..Self::default()
        }
    }

    /// Removes the profile of a CMYK picture that becomes RGB, and returns it if it can do that conversion.
    pub fn take_cmyk_profile(&mut self, notes: &mut Vec<String>) -> Option<CmykProfile> {
        let profile = self.profile.take().and_then(|bytes| CmykProfile::new(&bytes));
        if profile.is_none() {
            notes.push(
                "it has no CMYK profile, so its inks were converted to RGB without colour management"
                    .to_owned(),
            );
        }
        profile
    }

    /// Drops what is true only of the levels of the samples' old type.
    pub fn forget_levels(&mut self, notes: &mut Vec<String>) {
        self.white = None;
        if let Shown::Through(_) = self.shown {
            self.shown = Shown::Directly;
            notes.push("the display table was left out, since the type has changed".to_owned());
        }
    }
}

/// Pixels in a unit of length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resolution {
    pub x: f64,
    pub y: f64,
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// None, or one that a stack's description names.
    Unknown,
    Inch,
    Centimetre,
}

impl Resolution {
    /// `None` for what files hold when they have nothing to say.
    pub fn new(x: f64, y: f64, unit: Unit) -> Option<Self> {
        let is_blank = unit == Unit::Unknown && x == 1.0 && y == 1.0;
        (x > 0.0 && y > 0.0 && (x * y).is_finite() && !is_blank).then_some(Self { x, y, unit })
    }

    pub fn of_metres(x: u32, y: u32) -> Option<Self> {
        Self::new(f64::from(x) / 100.0, f64::from(y) / 100.0, Unit::Centimetre)
    }

    /// Whole pixels in a metre, if the unit is known and they fit in 31 bits.
    pub fn per_metre(&self) -> Option<[u32; 2]> {
        let units = match self.unit {
            Unit::Unknown => return None,
            Unit::Inch => 1.0 / 0.0254,
            Unit::Centimetre => 100.0,
        };
        let pixels = [self.x, self.y].map(|pixels| (pixels * units).round());
        pixels
            .iter()
            .all(|pixels| (1.0..=f64::from(i32::MAX)).contains(pixels))
            .then(|| pixels.map(|pixels| pixels as u32))
    }
}

/// How stored values become the colours that a viewer shows. Filters and reductions work on the stored ones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Shown {
    #[default]
    Directly,
    /// Zero is white.
    Inverted,
    /// Through a display table of 16-bit levels: all the reds, then the greens, then the blues.
    Through(Vec<u16>),
}

/// The colours for which a picture's samples stand. Unlike a display table's, the samples need not be measurements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Palette {
    /// Red, green, blue and alpha, in 16 bits.
    pub colours: Vec<[u16; 4]>,
    /// Whether its colours are read with their alpha.
    pub has_alpha: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timing {
    /// One for each frame.
    pub delays_ms: Vec<u32>,
    /// How often the animation plays, or 0 for ever.
    pub plays: u32,
}

impl Timing {
    /// `timing`, or for a stack that has none, ten frames a second for ever.
    pub fn or_usual(timing: Option<&Self>, frames: usize) -> Self {
        let own = timing.filter(|timing| timing.delays_ms.len() == frames);
        own.cloned().unwrap_or_else(|| Self { delays_ms: vec![100; frames], plays: 0 })
    }
}
