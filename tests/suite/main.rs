//! Tests of the library and the command, on every device present.

mod arrays;
mod command;
mod commands;
mod custom;
mod files;
mod filters;
mod interop;
mod known_answers;
mod memory;
mod oracle;
mod reductions;
mod support;
mod tensors;
#[path = "../test_ptx.rs"]
mod test_ptx;
