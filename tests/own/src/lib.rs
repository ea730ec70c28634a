//! The functions that are generated for `kernels`.

use own_kernels::{
    mismatched::{Gain, Real},
    raw::Particle,
    safe::Peak,
};

ironwarp::include_kernels!("own_kernels");
