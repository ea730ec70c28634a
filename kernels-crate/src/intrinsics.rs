//! What `spec` needs of the machine, and `core` lacks. The host has a module of the same name.

pub use crate::simt::{multiply_high, sqrt_f32, sqrt_f64};
