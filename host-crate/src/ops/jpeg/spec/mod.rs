//! What the host and the JPEG kernels share. The arithmetic is libjpeg's, and both devices take it from here.

pub mod args;
pub mod coding;
pub mod colour;
pub mod dct;
pub mod kernels;
pub mod layout;
pub mod symbol;
