//! The formats, and how each is recognised.

use crate::error::{Error, error};
use image::ImageFormat;
use std::{path::Path, str::FromStr};

pub const NPY_MAGIC: &[u8] = b"\x93NUMPY";
/// A `.npz` file is a ZIP archive, and is read as its one array.
pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// A file format. Each can be read and written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// PNG, and animated PNG.
    Png,
    /// JPEG.
    Jpeg,
    /// TIFF and BigTIFF, with ImageJ's and OME's stacks and GeoTIFF.
    Tiff,
    /// WebP. It is written without loss.
    Webp,
    /// Windows bitmaps.
    Bmp,
    /// GIF.
    Gif,
    /// Netpbm's greyscale format.
    Pgm,
    /// Netpbm's RGB format.
    Ppm,
    /// PGM, PPM or PAM, as the channels need. Every Netpbm file that is read has this format.
    Pnm,
    /// Netpbm's format for any number of channels.
    Pam,
    /// NumPy's `.npy`. A `.npz` archive of one array is read too.
    Npy,
    /// Comma-separated numbers.
    Csv,
    /// Tab-separated numbers.
    Tsv,
    /// Space-separated numbers.
    Txt,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = {
        use Format::*;
        &[Png, Jpeg, Tiff, Webp, Bmp, Gif, Pgm, Ppm, Pnm, Pam, Npy, Csv, Tsv, Txt]
    };
    pub(super) const IMAGE_EXTENSIONS: [&str; 14] = [
        "png", "jpg", "jpeg", "jfif", "tif", "tiff", "webp", "bmp", "gif", "pbm", "pgm", "ppm", "pnm", "pam",
    ];
    /// The bytes at the start of a file that hold any signature. NIfTI's comes last.
    #[doc(hidden)]
    pub const SIGNATURE: u64 = 352;

    /// The format that the extension of `path` names, in either case.
    pub fn of_extension(path: &Path) -> Option<Self> {
        Self::of_name(path.extension()?.to_str()?)
    }

    fn of_name(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|format| format.extensions().iter().any(|own| own.eq_ignore_ascii_case(name)))
    }

    /// The usual extensions of all the formats, for a message.
    pub(super) fn names() -> String {
        Self::ALL.iter().map(|format| format.extension()).collect::<Vec<&str>>().join(", ")
    }

    /// The format that has the signature at the start of `bytes`. Text has none.
    pub fn of_content(bytes: &[u8]) -> Option<Self> {
        match image::guess_format(bytes) {
            _ if bytes.starts_with(NPY_MAGIC) || bytes.starts_with(ZIP_MAGIC) => Some(Self::Npy),
            _ if bytes.starts_with(b"II+\0") || bytes.starts_with(b"MM\0+") => Some(Self::Tiff),
            Ok(ImageFormat::Png) => Some(Self::Png),
            Ok(ImageFormat::Jpeg) => Some(Self::Jpeg),
            Ok(ImageFormat::Tiff) => Some(Self::Tiff),
            Ok(ImageFormat::WebP) => Some(Self::Webp),
            Ok(ImageFormat::Gif) => Some(Self::Gif),
            // A table's header may begin with "BMI" or "P1".
            Ok(ImageFormat::Bmp) if bytes.iter().take(18).any(|&byte| byte == 0) => Some(Self::Bmp),
            Ok(ImageFormat::Pnm) if bytes.get(2).is_some_and(u8::is_ascii_whitespace) => {
                let next = bytes[2..].iter().find(|byte| !byte.is_ascii_whitespace());
                (bytes[1] == b'7' || next.is_some_and(|&byte| byte == b'#' || byte.is_ascii_digit()))
                    .then_some(Self::Pnm)
            }
            _ => None,
        }
    }

    /// The usual extension, without its dot.
    pub fn extension(self) -> &'static str {
        self.extensions()[0]
    }

    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Png => &["png"],
            Self::Jpeg => &["jpg", "jpeg", "jfif"],
            Self::Tiff => &["tif", "tiff"],
            Self::Webp => &["webp"],
            Self::Bmp => &["bmp"],
            Self::Gif => &["gif"],
            Self::Pgm => &["pgm"],
            Self::Ppm => &["ppm"],
            Self::Pnm => &["pnm", "pbm"],
            Self::Pam => &["pam"],
            Self::Npy => &["npy"],
            Self::Csv => &["csv"],
            Self::Tsv => &["tsv"],
            Self::Txt => &["txt", "dat"],
        }
    }

    pub(super) fn is_pnm(self) -> bool {
        matches!(self, Self::Pgm | Self::Ppm | Self::Pnm | Self::Pam)
    }

    /// Whether pictures of this format can follow one another in a pipe.
    #[doc(hidden)]
    pub fn streams(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg | Self::Bmp) || self.is_pnm()
    }

    /// Whether a file of this format is written as its frames arrive, so that it may be larger than memory.
    pub fn is_written_by_frames(self) -> bool {
        matches!(self, Self::Tiff | Self::Npy)
    }

    /// Whether it is a table of numbers.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv | Self::Txt)
    }

    /// Whether it holds pictures, and not bare arrays.
    pub fn is_image(self) -> bool {
        self != Self::Npy && !self.is_text()
    }
}

/// From an extension, such as `png`, `jpeg` or `.tif`.
impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::of_name(name.strip_prefix('.').unwrap_or(name)).ok_or_else(|| {
            error!(InvalidArgument, "there is no format `{name}`; use one of {}", Self::names())
        })
    }
}

#[cfg(feature = "cli")]
impl clap::ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        let value = clap::builder::PossibleValue::new(self.extension()).aliases(&self.extensions()[1..]);
        Some(match self {
            Self::Pnm => value.help("PGM, PPM or PAM, as the channels need"),
            Self::Txt => value.help("Numbers with spaces between"),
            _ => value,
        })
    }
}
