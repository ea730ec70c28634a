//! What the host and the probe kernels must agree on.

/// One warp runs a probe.
pub const THREADS: usize = 32;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ProbeArgs {
    /// Two `f16` subnormals and two ones. They come from the host so that no compiler can work out the answer.
    pub subnormals: u32,
    pub ones: u32,
}

kernel_table! {
    /// Sets the `u32` at `answer` to 1 if the tensor cores keep `f16` subnormals, and else to 0.
    ProbeCall(answer; ProbeArgs) {
        /// For a GPU on whose tensor cores no kernel relies. It says 0.
        PLAIN: () = plain, for "sm_75" { probe_plain() }
        /// For the others.
        MMA: () = mma, for "sm_80" { probe_mma() }
    }
}
