//! The executor: the one piece of code that runs an operation, on either device and on data that lies anywhere.
//!
//! ```text
//! views ──check──> repack what has ──> stacks of rows ──cut──> bands ──┬──> CPU: a band to each task
//!                  awkward strides                                     ├──> GPU, data there: launches
//!                                                                      └──> GPU, host data: upload, launch and
//!                                                                           download, several bands at once
//! ```
//!
//! [`Operation`] is what it needs to be told.

mod bands;
mod on_cpu;
mod on_gpu;
mod operation;
mod plans;
mod repack;
mod run;
mod stack;

pub use {
    bands::{Band, BandSize},
    operation::{CpuPlan, GpuPlan, Merge, Operation, Split, Summary, Writes},
    plans::{Prepared, prepare},
    repack::copy,
    run::{produce, run},
    stack::{Job, Stack},
};
