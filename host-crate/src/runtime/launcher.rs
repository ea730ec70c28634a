//! Puts work on one stream of a GPU.

use super::{
    cpu::Cpu,
    driver::{Dims, Direction, Facts, Space},
    gpu::Gpu,
    kernel::{Call, Kernel},
    memory::{Access, Allocation},
    queue::{Queue, flag},
    region::{Home, Region},
};
use crate::error::Result;
use std::{
    ptr,
    sync::{OnceLock, atomic::Ordering},
};

/// The most blocks along a grid's y or z.
pub const GRID_LIMIT: usize = 65535;
/// The bytes of [`Launcher::scratch`] for each multiprocessor.
const SCRATCH_BYTES: usize = 1024;
/// The launches that a paced stream may have in flight. Most operations need no more for a chunk, and so never wait.
const MOST_UNAWAITED: u32 = 2;

#[derive(Clone, Copy)]
pub struct Launcher<'a> {
    pub gpu: &'a Gpu,
    pub(super) queue: &'a Queue,
    /// Set for an interruptible call on host data. A launch cannot be cancelled, so such a call keeps few in flight.
    pub(super) paced_by: Option<&'a Cpu>,
}

impl Launcher<'_> {
    pub fn facts(&self) -> &Facts {
        &self.gpu.info.facts
    }

    /// Orders what this stream is given next after conflicting work on `region`.
    pub fn claim(&self, region: &Region, access: Access) -> Result<()> {
        match region.home {
            Home::Device(allocation) | Home::Pinned(allocation) => self.claim_allocation(allocation, access),
            Home::Host | Home::Cpu | Home::Foreign(_) => Ok(()),
        }
    }

    pub fn claim_allocation(&self, allocation: &Allocation, access: Access) -> Result<()> {
        self.queue.stream.note_use_of_memory()?;
        allocation.claim(&self.queue.stream, access)
    }

    /// Device memory, claimed for writing.
    pub fn temporary(&self, bytes: usize) -> Result<Allocation> {
        let allocation = self.gpu.pool.take(Space::Device, bytes)?;
        self.claim_allocation(&allocation, Access::Write).map(|()| allocation)
    }

    /// Pinned memory that both the host and this stream may use at once.
    pub fn staging(&self, bytes: usize) -> Result<Allocation> {
        let allocation = self.gpu.pool.take(Space::Pinned, bytes)?;
        allocation.settle(Access::Write)?;
        self.claim_allocation(&allocation, Access::Write).map(|()| allocation)
    }

    /// Device memory that will hold `bytes`. It does not wait for the copy.
    pub fn constants(&self, bytes: &[u8]) -> Result<Allocation> {
        let (staging, constants) = (self.staging(bytes.len())?, self.temporary(bytes.len())?);
        // SAFETY: both are ours, are claimed, and have room for the bytes.
        unsafe {
            ptr::copy_nonoverlapping(bytes.as_ptr(), staging.address() as *mut u8, bytes.len());
            self.copy(Direction::Up, staging.address(), constants.address(), bytes.len())?;
        }
        Ok(constants)
    }

    /// The address of at least `bytes` bytes that are zero, and that a kernel on this stream may use if it zeroes them again.
    pub fn scratch(&self, bytes: usize) -> Result<u64> {
        let all = SCRATCH_BYTES * self.facts().multiprocessors;
        assert!(bytes <= all, "a kernel's scratch fits in its stream's");
        self.queue.stream.note_use_of_memory()?;
        address_of(&self.queue.scratch, || {
            let scratch = self.temporary(all)?;
            // SAFETY: it has these bytes, and is claimed.
            unsafe { self.clear(scratch.address(), all) }.map(|()| scratch)
        })
    }

    /// The address of a `u32` that a kernel sets to make the stream's next `synchronize` report an overflow.
    pub fn overflow_flag(&self) -> Result<u64> {
        self.queue.stream.note_use_of_memory()?;
        address_of(&self.queue.overflow, || {
            let word = self.staging(size_of::<u32>())?;
            flag(&word).store(0, Ordering::Relaxed);
            Ok(word)
        })
    }

    /// Waits for the work on this stream.
    pub fn wait(&self) -> Result<()> {
        self.queue.unawaited.store(0, Ordering::Relaxed);
        self.queue.stream.synchronize()
    }

    /// # Safety
    ///
    /// The bytes are device memory that this stream has claimed.
    pub unsafe fn clear(&self, address: u64, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: as the caller says.
        unsafe { self.gpu.driver.clear(self.queue.stream.handle, address, bytes) }
    }

    /// # Safety
    ///
    /// Both are device or pinned memory that stays free of conflicting use until this stream has done the copy.
    pub unsafe fn copy(&self, direction: Direction, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: as the caller says.
        unsafe { self.gpu.driver.copy(self.queue.stream.handle, direction, from, to, bytes) }
    }

    /// # Safety
    ///
    /// The pointers lead to memory that this stream has claimed, and that holds all that `dims` and the arguments describe.
    pub unsafe fn launch<C: Call>(&self, kernel: &'static Kernel<C>, dims: Dims, call: &C) -> Result<()> {
        let function = self.gpu.modules.function(kernel, &self.gpu.driver, self.facts())?;
        if let Some(cpu) = self.paced_by
            && self.queue.unawaited.fetch_add(1, Ordering::Relaxed) >= MOST_UNAWAITED
        {
            self.wait().and_then(|()| cpu.check_interrupt())?;
            self.queue.unawaited.store(1, Ordering::Relaxed);
        }
        // SAFETY: the table ties the kernel to these parameters, and the caller vouches for their values.
        unsafe { function.launch(self.stream_handle(), &dims, call.parameters().as_ref()) }
    }

    /// The driver's handle of the stream on which work is put.
    pub fn stream_handle(&self) -> usize {
        self.queue.stream.handle
    }
}

/// The address of the memory in `cell`, which `make` fills on first use.
fn address_of(cell: &OnceLock<Allocation>, make: impl FnOnce() -> Result<Allocation>) -> Result<u64> {
    match cell.get() {
        Some(allocation) => Ok(allocation.address()),
        None => make().map(|allocation| cell.get_or_init(|| allocation).address()),
    }
}
