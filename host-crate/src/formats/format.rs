//! The formats, and how each is recognised.

use clap::ValueEnum;
use image::ImageFormat;
use std::path::Path;

pub const NPY_MAGIC: &[u8] = b"\x93NUMPY";
/// A `.npz` file is a ZIP archive, and is read as its one array.
pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Png,
    #[value(name = "jpg", aliases = ["jpeg", "jfif"])]
    Jpeg,
    #[value(name = "tif", alias = "tiff")]
    Tiff,
    Webp,
    Bmp,
    Gif,
    Pgm,
    Ppm,
    /// PGM, PPM or PAM, as the channels need
    #[value(alias = "pbm")]
    Pnm,
    Pam,
    Npy,
    Csv,
    Tsv,
    /// Numbers with spaces between
    #[value(alias = "dat")]
    Txt,
}

impl Format {
    pub const IMAGE_EXTENSIONS: [&str; 14] = [
        "png", "jpg", "jpeg", "jfif", "tif", "tiff", "webp", "bmp", "gif", "pbm", "pgm", "ppm", "pnm", "pam",
    ];
    /// The bytes at the start of a file that hold any signature. NIfTI's comes last.
    pub const SIGNATURE: u64 = 352;

    pub fn of_extension(path: &Path) -> Option<Self> {
        Self::from_str(path.extension()?.to_str()?, true).ok()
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

    pub fn extension(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub fn is_pnm(self) -> bool {
        matches!(self, Self::Pgm | Self::Ppm | Self::Pnm | Self::Pam)
    }

    /// Whether pictures of this format can follow one another in a pipe.
    pub fn streams(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg | Self::Bmp) || self.is_pnm()
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv | Self::Txt)
    }

    pub fn is_image(self) -> bool {
        self != Self::Npy && !self.is_text()
    }
}
