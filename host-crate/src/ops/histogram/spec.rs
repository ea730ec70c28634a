//! What the host and the histogram kernels share.

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct HistogramArgs {
    pub len: u64,
}

kernel_table! {
    /// Adds to `counts`, which has a `u64` for each value, how often that value occurs in `x`.
    HistogramCall(x, counts; HistogramArgs) {
        /// For `u8`. Each block counts in shared memory first.
        BYTES: () = bytes, for "sm_75" { histogram_u8() }
        /// For `u16`, by global atomics.
        WORDS: () = words, for "sm_75" { histogram_u16() }
    }
}
