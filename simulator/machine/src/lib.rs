//! Executes PTX on the CPU, and checks all that it does.
//!
//! ```text
//! text ── syntax ──> statements ── program, instructions ──> steps ── run ──> memory
//! ```
//!
//! A register is a row of 32 values, one for each lane of a warp, and an instruction becomes a closure that works on
//! whole rows. Blocks run one after another, and a block's warps take turns at its barriers. The checks do not depend
//! on that order: a race is two accesses with no barrier between them, whichever came first.

mod context;
mod fault;
mod instructions;
mod lanes;
mod launch;
mod memory;
mod program;
mod run;
mod step;
mod syntax;

pub use {
    fault::{Fault, FaultKind},
    launch::Launch,
    memory::{BufferLengths, Memory},
    program::{Function, Program},
    run::run,
};
