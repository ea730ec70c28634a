//! Opens a GPU, and runs one tiny kernel on it before anything relies on it.

mod open;
mod spec;

pub use open::open;
