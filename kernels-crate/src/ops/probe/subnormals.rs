//! Checks whether the tensor cores keep `f16` subnormals, which the PTX ISA does not promise.
//!
//! The tensor-core filters pass every integer sample, and small weights, as subnormals.

use super::spec::{ProbeArgs, THREADS};
use crate::simt::{self, Global};

/// # Safety
///
/// `answer` is a `u32`.
#[inline(always)]
pub unsafe fn plain(answer: Global<u8>, _: &ProbeArgs) {
    simt::launch_bounds::<THREADS, 1>();
    if simt::thread_index() == 0 {
        answer.cast::<u32>().write(0);
    }
}

/// Multiplies a matrix of ones by one of subnormals, and the other way round. Each sum has sixteen equal terms.
///
/// # Safety
///
/// `answer` is a `u32`, and the launch is one warp.
#[inline(always)]
pub unsafe fn on_tensor_cores(answer: Global<u8>, args: &ProbeArgs) {
    simt::launch_bounds::<THREADS, 1>();
    let exact = 16.0 * simt::f16_to_f32(args.subnormals as u16);
    let as_samples = simt::mma([args.ones; 4], [args.subnormals; 2], [0.0; 4]);
    let as_weights = simt::mma([args.subnormals; 4], [args.ones; 2], [0.0; 4]);
    if simt::thread_index() == 0 {
        answer.cast::<u32>().write(u32::from((as_samples[0] == exact) & (as_weights[0] == exact)));
    }
}
