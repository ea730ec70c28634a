//! Expressions: many element-wise operations, fused into one pass over memory.
//!
//! ```text
//! operators ──> Expr: inputs and a graph ──compile──> a program ──> an interpreter, on either device
//! ```

mod compile;
mod cpu;
mod evaluate;
mod expr;
mod functions;
mod gpu;
mod graph;
mod operators;
mod spec;
mod table;

pub use expr::Expr;
pub(super) use {cpu::CpuInterpreter, expr::CompiledExpr, gpu::ProgramResources};
