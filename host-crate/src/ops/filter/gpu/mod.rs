//! Filters on a GPU. `method` chooses the kernels and lays out their weights, `passes` shapes their launches, and
//! `plan` is what the executor calls.

mod cards;
mod matrices;
mod method;
mod panel;
mod passes;
mod plan;
mod small;

pub use plan::plan;
