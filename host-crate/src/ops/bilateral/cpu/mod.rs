//! A bilateral blur on the CPU. A thread copies a tile into a plane of floats for each channel, and then takes runs of
//! pixels, whose sums stay in registers, through all their neighbours.

mod plan;
mod runs;

pub use plan::Plan;
