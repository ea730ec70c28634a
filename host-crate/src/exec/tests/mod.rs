//! Tests of the executor, with operations whose "kernels" are plain copies.
//!
//! The ignored ones need the simulator, posing as one large card and one of 8 MiB.

mod banded;
mod support;
mod whole;
