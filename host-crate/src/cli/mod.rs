//! The command line. `commands` has a file for each command, and the rest is what they share.

mod batch;
mod card;
mod chain;
mod chooser;
mod collisions;
mod commands;
mod cost;
mod folders;
mod inputs;
mod jobs;
mod lanes;
mod named;
mod opencv;
mod options;
mod race;
mod recipe;
mod reduction;
mod region;
mod results;
mod retype;
mod run;
mod step;
mod then;
mod usage;
mod wildcards;
mod workspace;

pub use run::run;
