//! JPEG, both ways. A GPU and the CPU share their arithmetic, in `spec`, and so give the same pixels and the same files.
//!
//! A GPU decodes only well-formed sequential files. Any other file goes to the CPU's decoder, which reads it or says what is
//! wrong with it, so errors are the same on every device too.

mod cpu;
mod declaration;
mod decode;
mod encode;
mod encoding;
mod file;
mod frame;
mod gpu;
mod headers;
mod huffman;
pub mod markers;
mod methods;
mod options;
mod orientation;
mod spec;
mod standard;
mod stuffing;

pub use {
    file::Jpeg,
    options::{JpegOptions, Subsampling},
};

pub(super) use declaration::{DECODE_JPEG, ENCODE_JPEG};
