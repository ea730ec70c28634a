//! What a JPEG file says about its picture. The pixels are the library's work, and may be a GPU's.

mod read;
mod write;

pub use {
    read::{decode_strip, header, parse, read},
    write::{density, options, write},
};

const EXIF_PREFIX: &[u8] = b"Exif\0\0";
const XMP_PREFIX: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
