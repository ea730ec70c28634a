//! Markers for the link step, which follows every call from a block kernel and refuses what could differ between threads.
//!
//! Each function only calls its closure. It stays a function in the unoptimised IR, where `ptx-build`'s `safe_kernels.rs`
//! finds it by name, and applies other rules to all that it calls.

macro_rules! scope {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[cfg_attr(target_arch = "nvptx64", rustc_no_mir_inline)]
        #[inline(always)]
        pub(crate) fn $name<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
    };
}

scope! {
    /// Nothing is refused. `work` must reach the user's code only through one of the other scopes, and that includes the
    /// user's implementation of a trait such as `Coordinate` or `Zeroable`.
    privileged
}
scope! {
    /// The rules of the kernel's own body: given the same values, `work` returns the same value in every thread.
    uniform
}
scope! {
    /// The rules of a closure that sees a thread, which may also allocate and print.
    per_thread
}
