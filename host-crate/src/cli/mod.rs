//! The command line. `commands` has a file for each command, and the rest is what they share.

mod allocator;
mod arithmetic;
mod batch;
mod card;
mod chain;
mod chooser;
mod collisions;
mod colours;
mod commands;
mod cost;
mod folders;
mod inputs;
mod jobs;
mod lanes;
mod named;
mod operand;
mod options;
mod race;
mod recipe;
mod region;
mod results;
mod retype;
mod run;
mod samples;
mod stderr;
mod step;
mod then;
mod usage;
mod wildcards;
mod workspace;

pub use run::run;
