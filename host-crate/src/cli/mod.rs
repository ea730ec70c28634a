//! The command line. `commands` has a file for each command, and the rest is what they share.

mod allocator;
mod batch;
mod blocks;
mod calculation;
mod card;
mod chain;
mod chooser;
mod collisions;
mod colours;
mod commands;
mod compressed;
mod evaluation;
mod folders;
mod formula_input;
mod holes;
mod image_step;
mod inputs;
mod jobs;
mod lanes;
mod named;
mod operations;
mod options;
mod race;
mod region;
mod results;
mod run;
mod samples;
mod series_plan;
mod stderr;
mod supply;
mod then;
mod usage;
mod weights;
mod wildcards;

pub use run::run;
