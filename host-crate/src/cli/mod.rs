//! The command line. `commands` has a file for each command, and the rest is what they share.

mod batch;
mod chooser;
mod commands;
mod cost;
mod folders;
mod inputs;
mod jobs;
mod opencv;
mod options;
mod race;
mod recipe;
mod reduction;
mod results;
mod run;
mod step;
mod usage;

pub use run::run;
