//! What the library asks of the CUDA driver.

use super::info::Facts;
use crate::error::Result;
use std::{
    any::Any,
    ffi::c_void,
    sync::{Arc, atomic::AtomicBool},
};

/// A launch configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dims {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory.
    pub shared: u32,
}

impl Dims {
    /// Blocks of `threads` threads along x.
    pub fn new(grid: [usize; 3], threads: usize) -> Self {
        Self { grid: grid.map(|blocks| blocks as u32), block: [threads as u32, 1, 1], shared: 0 }
    }

    pub fn with_shared(self, bytes: usize) -> Self {
        Self { shared: bytes as u32, ..self }
    }
}

/// A kind of memory that the driver allocates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Device,
    /// Page-locked host memory, which kernels reach at the same address.
    Pinned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
    Within,
}

/// Whether a stream is being captured into a CUDA graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "only a driver reports a capture"))]
pub enum CaptureStatus {
    None,
    /// `id` is unique in the process, and `graph` is the `CUgraph` that the capture is building.
    Active {
        id: u64,
        graph: usize,
    },
    /// The stream's capture has been invalidated. Or this is the legacy default stream, and using it would invalidate
    /// the capture of a blocking stream.
    Unusable,
}

/// Whether a thread that has no context is left without one. GPU 0's stays all the same, since the CUDA runtime takes
/// that GPU as current on such a thread anyway.
pub static PRESERVES_CURRENT_GPU: AtomicBool = AtomicBool::new(false);

/// One GPU's primary context. Each method makes it current on the calling thread, and afterwards puts back any
/// other that was. None but `synchronize_all` disturbs the capture of a stream that it is not given.
///
/// Streams and events are the driver's raw handles, which `RawStream` and `RawEvent` own. The unsafe methods need
/// addresses that stay valid, and free of other use, until the stream has done the work.
pub trait Driver: Send + Sync {
    fn free_memory(&self) -> Result<usize>;
    fn allocate(&self, space: Space, bytes: usize) -> Result<u64>;
    unsafe fn free(&self, space: Space, address: u64);
    /// Tells the simulator, if that is the driver, how much of an allocation its present user has asked for.
    fn declare_length(&self, address: u64, bytes: usize);
    unsafe fn copy(
        &self,
        stream: usize,
        direction: Direction,
        from: u64,
        to: u64,
        bytes: usize,
    ) -> Result<()>;
    unsafe fn clear(&self, stream: usize, address: u64, bytes: usize) -> Result<()>;

    fn create_stream(&self) -> Result<usize>;
    fn destroy_stream(&self, stream: usize);
    fn capture_status(&self, stream: usize) -> Result<CaptureStatus>;
    fn synchronize(&self, stream: usize) -> Result<()>;
    fn synchronize_all(&self) -> Result<()>;
    fn wait(&self, stream: usize, event: usize) -> Result<()>;

    fn create_event(&self, timed: bool) -> Result<usize>;
    fn destroy_event(&self, event: usize);
    fn record(&self, event: usize, stream: usize) -> Result<()>;
    fn await_event(&self, event: usize) -> Result<()>;
    fn has_passed(&self, event: usize) -> Result<bool>;
    fn milliseconds(&self, start: usize, end: usize) -> Result<f32>;

    /// JIT-compiles PTX, and loads the module.
    fn load(self: Arc<Self>, ptx: &str) -> Result<Arc<dyn LoadedModule>>;
}

/// A compiled module.
pub trait LoadedModule: Send + Sync {
    /// The kernel `name`, opted in to the most dynamic shared memory that the GPU allows a block.
    fn function(self: Arc<Self>, name: &str, facts: &Facts) -> Result<Arc<dyn LoadedKernel>>;
}

/// A kernel of a [`LoadedModule`].
pub trait LoadedKernel: Any + Send + Sync {
    /// `args` points to each argument's bytes.
    unsafe fn launch(&self, stream: usize, dims: &Dims, args: &[*mut c_void]) -> Result<()>;
    /// The `CUfunction`.
    fn handle(&self) -> usize;
    /// The most threads in a block, and the most bytes of dynamic shared memory.
    fn limits(&self) -> Result<(usize, usize)>;
    /// The block size with the highest occupancy.
    fn best_block(&self, shared: usize) -> Result<u32>;
}
