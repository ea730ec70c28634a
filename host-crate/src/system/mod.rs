//! All that differs between Linux and Windows. The two files have the same functions, which `unix.rs` describes.

#[cfg(all(windows, target_env = "gnu", target_arch = "x86_64"))]
mod mingw;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod this;

pub use this::*;
