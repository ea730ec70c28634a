//! Each kernel here could race, diverge or read unwritten memory, and must fail to compile.
//!
//! `toolchain/cargo-ptx/tests/block_rules.rs` builds each module once. A line that ends in `//~ WORDS` must cause an error
//! with those words, and there must be no other error.
#![cfg(target_arch = "nvptx64")]
#![forbid(unsafe_code)]
#![allow(unused)]

#[cfg(feature = "constants")]
pub mod constants;
#[cfg(feature = "fragments")]
pub mod fragments;
#[cfg(feature = "linked")]
pub mod linked;
#[cfg(feature = "types")]
pub mod types;
#[cfg(feature = "warps")]
pub mod warps;
