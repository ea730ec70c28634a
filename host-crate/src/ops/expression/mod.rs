//! Expressions: many element-wise operations in one pass over memory.
//!
//! ```text
//! operators ──> Expr: inputs and a graph ──compile──> a program ──> a machine, on either device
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
