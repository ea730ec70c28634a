//! A `libcuda.so.1` for tests. `cargo ptx sim` puts it on the library path; docs/simulator.md has its settings.
//!
//! A failure that a real driver could report comes back as its error code. A misuse, by a kernel or
//! by the host, ends the process with a message, since a destructor could swallow an error code.

mod api;
mod capture;
mod card;
mod controls;
mod descriptors;
mod driver;
mod failure;
mod graph;
mod graph_calls;
mod module;
mod stream;
