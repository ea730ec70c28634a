//! Files to arrays and back. Nothing here knows a command.
//!
//! Every reader gives a [`Document`]: arrays with named axes, and their metadata. `fit` reduces one to what a format
//! can hold and says what that loses, so that each writer meets only what it can write.

#![allow(missing_docs, reason = "it reports the items that only `internal` exports")]

mod array;
mod bmp;
mod budget;
mod canvas;
mod derived;
mod document;
mod fit;
mod foreign;
mod format;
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
mod tiff;
mod transparency;
mod webp;
mod white;
mod write;
