//! The kernels of each example. They run on a GPU and on the CPU.
#![forbid(unsafe_code)]

pub mod hash_search;
pub mod heat_3d;
pub mod matrix_product;
pub mod n_body;
pub mod ray_tracer;
pub mod softmax;
