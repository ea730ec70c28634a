//! The GPU planner for linear filters. docs/internals/linear-filters.md describes the kernel families.
//!
//! ```text
//! plan ──> choose ──> fma/*, mma/*, fft      each kernel family lists its candidates for the job
//!  │         │        reformat               wraps a candidate in copies to another type or layout
//!  │         │        per_image, volume      compose the cheapest candidates of smaller jobs
//!  │         └──────> cost, cards            estimate each candidate's time
//!  └─> builds the cheapest candidate that keeps the error bound, or the one that `inspect` forces
//! ```
//!
//! A `candidate` is only an estimate and a recipe. Building it rounds and lays out the weights, and yields a `method`,
//! which enqueues the launches for any `part` of the job.

mod arguments;
mod candidate;
mod cards;
mod choose;
mod cost;
mod fft;
mod fma;
mod job;
mod launch;
mod method;
mod mma;
mod part;
mod per_image;
mod plan;
mod reformat;
mod volume;
mod waves;

pub use plan::plan;
