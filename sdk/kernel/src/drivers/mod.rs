//! The loops around a user's function, for the GPU and for the CPU, which the attributes call.
//!
//! # Safety
//!
//! Each runs with arguments that ironwarp's host has planned, as `ops/custom/spec.rs` there describes.
#![allow(missing_docs, clippy::missing_safety_doc)]

mod along;
mod block;
mod counters;
mod cursor;
mod description;
mod fields;
mod items;
mod map;
mod operands;
mod reader;
mod reduce;
mod select;
mod stencil;
mod tile;
pub(crate) mod vectors;

pub use {
    crate::spec::custom::{
        FieldArgs, MapArgs, ReductionArgs, ReductionTask, SelectArgs, StencilArgs, column_vector, per_vector,
        resident_blocks, run_len,
    },
    crate::window::check_sides,
    alloc::{string::String, vec::Vec},
    block::{Invocation, Part, SharedParameter, blocks, blocks_on_cpu, checked_side, checked_threads},
    counters::{with_counters, with_counters_on_cpu},
    cursor::{Cursor, Field},
    description::{Piece, described, described_len, description},
    fields::{fields, fields_on_cpu},
    items::{Atomic, Flags, Index, Item},
    map::{map, map_bounds, map_on_cpu},
    operands::Strided,
    reader::Reader,
    reduce::{reduce, reduce_on_cpu},
    select::{select, select_on_cpu},
    stencil::{stencil, stencil_on_cpu},
};
