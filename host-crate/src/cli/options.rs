//! The options that several commands share.

use super::{samples::SampleOptions, usage::usage};
use crate::formats::{self, AxisNames, Background, Decimal, Format, TableHints};
use anyhow::Result;
use clap::{Args, ValueEnum, builder::BoolishValueParser, value_parser};
use parking_lot::Mutex;
use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct GlobalOptions {
    /// auto, cpu, gpu or gpu:N. auto takes whichever will finish first, and only it falls back to the CPU
    #[arg(long, global = true, default_value = "auto")]
    pub device: DeviceChoice,
    /// The most threads to use [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    #[command(flatten)]
    pub reading: InputOptions,
}

#[derive(Args)]
pub struct InputOptions {
    /// The most pixels, or array elements, of one file to hold at once
    #[arg(long, global = true, value_name = "N", default_value_t = 1 << 30)]
    pub max_pixels: u64,
    /// The decimal mark of text files [default: found from the file]
    #[arg(long, global = true, value_name = "MARK")]
    pub decimal: Option<Decimal>,
    /// Whether a text file's first row names the columns, where it is all numbers [default: found from the file]
    #[arg(long, global = true, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,
    /// Whether a text file's last row holds totals, and is skipped [default: found from the file]
    #[arg(long, global = true, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    totals: Option<bool>,
    /// Let add and calc pair the pixels of rasters that lie in different places
    #[arg(long, global = true)]
    pub ignore_position: bool,
    #[command(flatten)]
    pub samples: SampleOptions,
    /// The files that have been read before a batch starts, such as kernels.
    #[arg(skip)]
    pub files_read: Mutex<Vec<PathBuf>>,
}

impl InputOptions {
    pub fn settings(&self) -> formats::ReadSettings<'static> {
        let table = TableHints { decimal: self.decimal, has_header: self.header, has_totals: self.totals };
        formats::ReadSettings { max_pixels: self.max_pixels, table, ..Default::default() }
    }
}

#[derive(Args)]
pub struct OutputOptions {
    /// The output: a file, a folder for several inputs, or - for standard output
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// The output's format [default: that of its extension, or else of the input]
    #[arg(long)]
    pub format: Option<Format>,
    /// JPEG quality [default: 90]
    #[arg(long, value_parser = value_parser!(u8).range(1..=100))]
    quality: Option<u8>,
    /// TIFF compression
    #[arg(long, default_value = "none")]
    compression: CompressionChoice,
    /// What to copy from the input, where the output can hold it
    #[arg(long, default_value = "essential")]
    metadata: MetadataChoice,
    /// The value that is white in a picture [default: that of the integers from which the values came, or else 1 for floats]
    #[arg(long, value_name = "V", value_parser = white)]
    white: Option<f64>,
    /// What shows through where the output has no alpha: a name, #RRGGBB, or one or three levels from 0 to 255
    #[arg(long, value_name = "COLOUR", default_value = "white")]
    background: Background,
}

fn white(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|white: &f64| white.is_normal() && *white > 0.0)
        .ok_or("use a number above 0")
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum CompressionChoice {
    None,
    Deflate,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum MetadataChoice {
    /// What gives the samples their meaning: colour, resolution, axes and geography
    Essential,
    /// EXIF and XMP too, but never the thumbnail
    All,
}

impl OutputOptions {
    pub fn settings(&self, format: Format) -> formats::WriteSettings {
        formats::WriteSettings {
            format,
            quality: self.quality,
            subsampling: None,
            deflates: self.compression == CompressionChoice::Deflate,
            keeps_descriptions: self.metadata == MetadataChoice::All,
            white: self.white,
            background: self.background,
        }
    }

    /// The format for an output that the user named. `None` leaves it to the input.
    pub fn format_for(&self, path: &Path) -> Result<Option<Format>> {
        let format = self.format.or(Format::of_extension(path));
        if format.is_none() && path.extension().is_some() {
            let known: Vec<&str> = Format::value_variants().iter().map(|format| format.extension()).collect();
            return Err(usage(format!(
                "the extension of {} names no format; use one of {}, or --format",
                path.display(),
                known.join(", ")
            )));
        }
        Ok(format)
    }
}

// What every command on images takes.
#[derive(Args)]
pub struct FileOptions {
    /// A further step, such as "sharpen --amount 2", any number of times. The data stays on the device between them
    #[arg(long, value_name = "COMMAND OPTIONS")]
    pub then: Vec<String>,
    /// What an array's axes are, from n, p, t, z, y, x and c: zyx, nyxc or ncyx [default: what the file says]
    #[arg(long, value_name = "LETTERS")]
    pub axes: Option<AxisNames>,
    /// Take subfolders too, and mirror them under -o
    #[arg(long)]
    pub recursive: bool,
    #[command(flatten)]
    pub writing: OutputOptions,
}

#[derive(Args)]
pub struct ArrayDemo {
    /// The test array's length
    #[arg(long, value_name = "N", default_value_t = 1 << 25, value_parser = value_parser!(u32).range(1..=1 << 30), conflicts_with = "given")]
    pub len: u32,
    /// Print the times as one JSON object a line
    #[arg(long, conflicts_with = "given")]
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DeviceChoice {
    Auto,
    Cpu,
    /// With no number, the first that works, and the others too for several files.
    Gpu(Option<usize>),
}

impl FromStr for DeviceChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu(None)),
            _ => text
                .strip_prefix("gpu:")
                .and_then(|index| index.parse().ok())
                .map(|index| Self::Gpu(Some(index)))
                .ok_or("use auto, cpu, gpu or gpu:N"),
        }
    }
}
