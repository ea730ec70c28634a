//! Collective primitives: what the threads of a warp, a block or a grid compute together.
//!
//! ironwarp's kernels and users' kernels, through `ironwarp-kernel`, compile this same source.
//!
//! | Scope | Type | Primitives | Closest in CUB |
//! |---|---|---|---|
//! | Warp | [`Warp`] | Shuffles, votes, scans, segmented scans and reductions | `WarpScan`, `WarpReduce` |
//! | Block | [`Block`] | Scans, reductions, votes and tile tickets | `BlockScan`, `BlockReduce` |
//! | Block | [`Segments`] | Many independent scans or reductions in one block | |
//! | Grid | [`GridReduction`] | A deterministic reduction in one launch | `DeviceReduce` |
//! | Grid | [`FlaggedWord`] | Passes a value between blocks, as decoupled look-back needs | `ScanTileState` |
//! | Any | [`atomic`] | Relaxed atomics in a known address space | |
//!
//! # Safety
//!
//! Every thread of the primitive's scope makes the same call, with no thread left out by a branch. Any further
//! requirement stands under the function's own heading.
#![allow(clippy::missing_safety_doc, reason = "the module's rule covers most functions")]

pub mod atomic;
mod block;
mod flagged;
mod grid;
mod payload;
mod segments;
mod warp;

pub use {
    block::Block, flagged::FlaggedWord, grid::GridReduction, payload::Payload, segments::Segments, warp::Warp,
};
