//! The C interface. The doc comments of public items become those of `include/ironwarp.h`.
//!
//! Every exported function has the one contract that opens the header: a pointer is null, or valid for what the
//! call says of it. Everything else is checked. Choices arrive as plain integers, since C can put any value in
//! an enum, and every body that could panic runs inside [`status::guard`].
#![allow(non_camel_case_types, reason = "the names are those of the header")]
#![allow(clippy::missing_safety_doc, reason = "all functions share the contract above")]
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

pub mod argument;
pub mod buffer;
pub mod device;
pub mod element;
pub mod filter;
pub mod image;
pub mod jpeg;
pub mod linear;
pub mod map;
pub mod missing;
pub mod operation;
pub mod pipeline;
mod pointer;
pub mod reduce;
pub mod resize;
pub mod sharing;
pub mod slice;
pub mod status;
pub mod tensor;
pub mod tensor_ops;
pub mod window;

use std::ffi::c_char;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn ironwarp_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
