//! Devices: the driver, memory, streams, transfers and the CPU's threads. Nothing here knows an operation.
//!
//! Ownership runs one way: a [`Device`] holds its GPU, which holds a pool, whose memory holds the streams that
//! last used it, which hold the driver's context.

#[macro_use]
mod kernel;

mod capture;
mod chunks;
mod cpu;
mod device;
mod driver;
mod event;
pub mod fallible;
mod gpu;
mod graph;
mod launcher;
mod memory;
mod modules;
mod overflow;
mod probe;
mod queue;
mod recording;
mod region;
mod relocation;
mod stream;
mod transfer;
mod users;

pub(crate) use {
    chunks::{ByteRange, JobOutcome, Port, chunk_bytes, shrinking},
    cpu::{Cpu, PARALLEL_BYTES, prefetch},
    driver::{Dims, Direction, Facts, Function, LoadedModule, Space},
    gpu::Gpu,
    graph::Binding,
    kernel::{BuiltinKernel, Call, Family, parameter},
    launcher::{GRID_LIMIT, Launcher},
    memory::{Allocation, GRAIN, room, zeroed},
    overflow::overflow,
    region::{Home, Region},
    users::Access,
};
pub use {
    cpu::InstructionSet,
    device::{Device, Stream},
    driver::GpuInfo,
    event::Event,
    graph::Graph,
};
