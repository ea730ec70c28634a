//! Runs a GPU kernel's Rust source on the CPU, one fiber a thread, and checks all that it does.
//!
//! Blocks run one after another, and a block's warps take turns at its barriers. The checks do not
//! depend on that order: a race is two accesses with no barrier between them, whichever came first.

pub mod device;
mod machine;
mod memory;
mod shared;
mod warp;

pub use {machine::run, memory::Memory};

/// A kernel of the product.
pub struct Entry {
    pub name: &'static str,
    /// How many pointers come before its last parameter.
    pub pointers: usize,
    /// The bytes of its last parameter.
    pub args_size: usize,
    /// The barriers in its source, with every function inlined.
    pub barriers: usize,
    /// Runs one thread, given the pointers and the last parameter.
    pub run: unsafe fn(&[u64], *const u8),
}

/// The shape of a launch, and the GPU that it is on.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub grid: [u32; 3],
    pub threads: u32,
    pub dynamic_shared: usize,
    /// The compute capability, as in `sm_90`.
    pub sm: u32,
    /// The most shared memory that a block may have.
    pub shared_limit: usize,
    /// Whether its tensor cores take `f16` subnormals as zero, which the PTX ISA allows.
    pub flushes_subnormals: bool,
}

/// What memory holds before it is written. As any kind of float it is NaN or huge.
const JUNK: u8 = 0xfd;
