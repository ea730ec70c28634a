//! Reads and writes image and array files: TIFF, PNG, JPEG, WebP, GIF, BMP, PNM, `.npy` and text. It needs the feature `formats`.
//!
//! A file's format is told by its content. The library prints nothing: what the user should know is returned as warnings.
//!
//! ```
//! use ironwarp::{Device, formats::{self, Format, ReadOptions, WriteOptions}};
//! # let folder = tempfile::tempdir().unwrap();
//! # let (input, output) = (folder.path().join("in.png"), folder.path().join("out.tif"));
//! let device = Device::auto()?;
//! formats::write(&input, &device.tensor((&[0_u8, 100, 0], [1, 3]))?)?;
//!
//! let photo = formats::read(&device, &input)?;
//! let blurred = photo.tensor.blur(0.5)?;
//! let warnings = WriteOptions::new().with_metadata(&photo.metadata).write(&output, &blurred)?;
//! assert!(warnings.is_empty());
//!
//! let png = formats::encode(&blurred, Format::Png)?.bytes;
//! let rgb = ReadOptions::new().with_rgb(true).decode(&device, &png)?.tensor;
//! assert_eq!(rgb.shape(), [1, 3, 3]);
//! # Ok::<(), ironwarp::Error>(())
//! ```
//!
//! [`FileReader`] and [`FileWriter`] take a stack a few frames at a time, so that a TIFF or `.npy` file may be larger than memory:
//!
//! ```
//! use ironwarp::{DType, Device, Tensor, formats::{self, FileReader, FileWriter}};
//! # let folder = tempfile::tempdir().unwrap();
//! # let (input, output) = (folder.path().join("in.tif"), folder.path().join("out.npy"));
//! let device = Device::auto()?;
//! # formats::write(&input, &Tensor::zeros(&device, [6, 5, 7], DType::U16)?)?;
//! let reader = FileReader::open(&input)?;
//! let mut writer = FileWriter::create(&output, reader.shape(), DType::F32)?;
//! for frames in reader.chunks(64 << 20) {
//!     writer.write(&reader.read_frames(&device, frames)?.convert(DType::F32)?)?;
//! }
//! writer.finish()?;
//! # Ok::<(), ironwarp::Error>(())
//! ```

// Every decoder gives a `Document`: arrays with named axes, and their metadata. `fit` reduces one to what a format can hold
// and says what that loses, so that each encoder meets only what it can write. `api` wraps both for tensors.
#![allow(missing_docs, reason = "it reports the items that only `internal` exports")]

mod api;
mod array;
mod bmp;
mod budget;
mod canvas;
mod derived;
mod document;
mod encoder;
mod file_bytes;
mod fit;
mod foreign;
mod format;
mod frame_reader;
mod frame_writer;
mod gif;
mod guard;
#[doc(hidden)]
pub mod internal;
mod io;
mod jpeg;
mod losses;
mod metadata;
mod missing;
mod missing_sidecars;
mod npy;
mod palette;
mod place;
mod png;
mod pnm;
mod promises;
mod read;
mod save;
mod sidecars;
mod split;
mod text;
mod threads;
mod tiff;
mod transparency;
mod webp;
mod white;
mod write;

pub use {
    api::{
        Decoded, Encoded, FileReader, FileWriter, Metadata, ReadOptions, WriteOptions, decode, encode, read,
        write,
    },
    format::Format,
    text::Decimal,
};
