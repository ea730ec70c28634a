//! The compressions that we read, and the names of those that we do not.

use super::tags;
use crate::formats::{
    metadata::ifd::Directory,
    promises::{TRUNCATED, unsupported},
};
use anyhow::{Result, ensure};
use hayro_ccitt::EncodingMode;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TiffCompression {
    None,
    PackBits,
    Lzw,
    Deflate,
    Zstd,
    Jpeg,
    Fax(Fax),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fax {
    /// Group 3's codes, with rows that start on bytes and have no end marks.
    Runs,
    Group3(EncodingMode),
    Group4,
}

impl TiffCompression {
    pub fn of(directory: &Directory) -> Result<Self> {
        let is_2d = directory.number(tags::T4_OPTIONS).is_some_and(|options| options & 1 != 0);
        let name = match directory.number(tags::COMPRESSION).unwrap_or(1) {
            1 => return Ok(Self::None),
            2 => return Ok(Self::Fax(Fax::Runs)),
            3 if is_2d => return Ok(Self::Fax(Fax::Group3(EncodingMode::Group3_2D))),
            3 => return Ok(Self::Fax(Fax::Group3(EncodingMode::Group3_1D))),
            4 => return Ok(Self::Fax(Fax::Group4)),
            5 => return Ok(Self::Lzw),
            7 => return Ok(Self::Jpeg),
            8 | 32946 => return Ok(Self::Deflate),
            32773 => return Ok(Self::PackBits),
            34926 | 50000 => return Ok(Self::Zstd),
            6 => "old-style JPEG",
            9 | 10 | 34661 => "JBIG",
            32809 => "ThunderScan",
            32909 => "PixarLog",
            33003..=33005 | 34712 => "JPEG 2000",
            34676 | 34677 => "LogLuv",
            34887 => "LERC",
            34925 => "LZMA",
            34927 | 50001 => "WebP",
            34933 => "PNG",
            22610 | 34934 => "JPEG XR",
            50002 | 52546 => "JPEG XL",
            code => &format!("number {code}"),
        };
        Err(unsupported(format_args!("the TIFF compression {name}")))
    }

    pub fn check_samples(self, bits: usize, interleaved: usize) -> Result<()> {
        ensure!(self != Self::Jpeg || bits == 8, unsupported(format_args!("{bits}-bit JPEG")));
        ensure!(
            !matches!(self, Self::Fax(_)) || bits * interleaved == 1,
            "{TRUNCATED}: it has fax compression, but not one bit a pixel"
        );
        Ok(())
    }

    /// The most bytes that one can decode to.
    pub fn best_ratio(self) -> u64 {
        match self {
            Self::None => 1,
            Self::PackBits => 64,
            Self::Lzw | Self::Deflate | Self::Jpeg => 4096,
            Self::Zstd | Self::Fax(_) => u64::MAX,
        }
    }
}
