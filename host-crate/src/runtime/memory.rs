//! Pooled memory that remembers which streams use it.
//!
//! Before work on an allocation is enqueued, it is claimed for the stream, which then waits for any
//! conflicting work on other streams. The record travels with the memory through the pool, so neither
//! a new owner, nor the host, nor the driver gets it while a stream still needs it. None of this
//! depends on a destructor running: memory that is forgotten is merely never reused.
//!
//! A CUDA graph [shares](Allocation::share) each allocation that it uses, which keeps the memory out of the pool.

use super::{
    driver::{Driver, Space},
    users::{Access, Users},
};
use crate::error::{ErrorKind, Result, error};
use bytemuck::Pod;
use parking_lot::Mutex;
use std::{
    mem,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

/// Addresses and sizes are multiples of this, so that an aligned vector that holds one byte of an array is inside its allocation.
pub const GRAIN: usize = 256;
/// The pool keeps no more idle allocations than this.
const MOST_IDLE: usize = 256;
/// The most idle pinned memory. Pinning is slow, but pinned pages are lost to the rest of the system.
const MOST_IDLE_PINNED_BYTES: usize = 512 << 20;

/// What the driver has allocated.
struct RawAllocation {
    driver: Arc<dyn Driver>,
    space: Space,
    address: u64,
    bytes: usize,
    users: Users,
    /// The number of [`Allocation`]s that refer to it. The last one returns it to the pool.
    holders: AtomicUsize,
}

impl Drop for RawAllocation {
    fn drop(&mut self) {
        // A stream that cannot be awaited has failed, and runs nothing more.
        let _ = self.users.synchronize(Access::Write);
        // SAFETY: nothing else refers to the memory.
        unsafe { self.driver.free(self.space, self.address) }
    }
}

/// Memory on loan from a [`Pool`].
pub struct Allocation {
    /// `None` only while it is dropped.
    memory: Option<Arc<RawAllocation>>,
    pool: Arc<Pool>,
}

impl Allocation {
    fn memory(&self) -> &RawAllocation {
        self.memory.as_ref().expect("the allocation holds its memory")
    }

    pub fn address(&self) -> u64 {
        self.memory().address
    }

    pub fn gpu_index(&self) -> usize {
        self.pool.gpu_index
    }

    pub fn addresses(&self) -> Range<u64> {
        self.address()..self.address() + self.capacity() as u64
    }

    /// The bytes that it has, which may be more than were asked for.
    pub fn capacity(&self) -> usize {
        self.memory().bytes
    }

    /// Tells the simulator how many bytes kernels may use.
    pub(super) fn declare_length(&self, bytes: usize) {
        self.memory().driver.declare_length(self.address(), bytes)
    }

    /// A further handle to the same memory.
    pub(super) fn share(&self) -> Self {
        self.memory().holders.fetch_add(1, Ordering::Relaxed);
        Self { memory: self.memory.clone(), pool: self.pool.clone() }
    }

    pub(super) fn is_unshared(&self) -> bool {
        self.memory().holders.load(Ordering::Acquire) == 1
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.address() == other.address()
    }

    pub(super) fn users(&self) -> &Users {
        &self.memory().users
    }

    /// Waits until the host may use the allocation.
    pub fn settle(&self, access: Access) -> Result<()> {
        self.users().synchronize(access)
    }

    /// Forgets the streams, which the caller has seen finish with the allocation.
    pub fn mark_idle(&mut self) {
        self.users().clear()
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let last = self.memory.take().filter(|memory| memory.holders.fetch_sub(1, Ordering::AcqRel) == 1);
        last.into_iter().for_each(|memory| self.pool.put(memory));
    }
}

/// A caching allocator for one GPU, since the driver's own allocations and frees are slow and synchronise.
pub struct Pool {
    driver: Arc<dyn Driver>,
    gpu_index: usize,
    /// The most idle bytes, of device and of pinned memory.
    limits: [usize; 2],
    idle: Mutex<Idle>,
}

#[derive(Default)]
struct Idle {
    /// The oldest first.
    memory: Vec<Arc<RawAllocation>>,
    /// The sums of their sizes, for device and for pinned memory.
    bytes: [usize; 2],
}

impl Idle {
    fn remove(&mut self, index: usize) -> Arc<RawAllocation> {
        let memory = self.memory.remove(index);
        self.bytes[memory.space as usize] -= memory.bytes;
        memory
    }
}

impl Pool {
    pub fn new(driver: Arc<dyn Driver>, gpu_index: usize, device_memory: usize) -> Self {
        Self {
            driver,
            gpu_index,
            limits: [device_memory / 4, MOST_IDLE_PINNED_BYTES],
            idle: Mutex::new(Idle { memory: Vec::with_capacity(MOST_IDLE + 1), bytes: [0; 2] }),
        }
    }

    pub fn gpu_index(&self) -> usize {
        self.gpu_index
    }

    pub fn driver(&self) -> &Arc<dyn Driver> {
        &self.driver
    }

    /// An allocation of at least `len` bytes, which are uninitialised. A cached one may be up to a quarter larger.
    pub fn take(self: &Arc<Self>, space: Space, len: usize) -> Result<Allocation> {
        let bytes = len.max(1).next_multiple_of(GRAIN);
        let reused = {
            let mut idle = self.idle.lock();
            let fits = |found: &Arc<RawAllocation>| {
                found.space == space && (bytes..=bytes + bytes / 4).contains(&found.bytes)
            };
            idle.memory.iter().rposition(fits).map(|index| idle.remove(index))
        };
        let memory = match reused {
            Some(memory) => memory,
            None => {
                let address = self.driver.allocate(space, bytes).or_else(|error| {
                    if error.kind() == ErrorKind::OutOfMemory && self.trim() {
                        self.driver.allocate(space, bytes)
                    } else {
                        Err(error)
                    }
                })?;
                let (driver, users, holders) = (self.driver.clone(), Users::default(), AtomicUsize::new(0));
                Arc::new(RawAllocation { driver, space, address, bytes, users, holders })
            }
        };
        memory.holders.store(1, Ordering::Relaxed);
        self.driver.declare_length(memory.address, len);
        Ok(Allocation { memory: Some(memory), pool: self.clone() })
    }

    /// As [`take`](Self::take), but no stream is using the memory any more. It passes over memory whose last stream is
    /// being captured, and so cannot be awaited.
    pub fn take_idle(self: &Arc<Self>, space: Space, len: usize) -> Result<Allocation> {
        let mut passed_over = Vec::new();
        loop {
            let allocation = self.take(space, len)?;
            if allocation.users().try_synchronize()? {
                return Ok(allocation);
            }
            passed_over.push(allocation);
        }
    }

    fn put(&self, memory: Arc<RawAllocation>) {
        let space = memory.space;
        if memory.bytes > self.limits[space as usize] {
            return;
        }
        // Freed after the lock is released, since a free synchronises.
        let mut evicted: Vec<Arc<RawAllocation>> = Vec::new();
        let mut idle = self.idle.lock();
        idle.bytes[space as usize] += memory.bytes;
        idle.memory.push(memory);
        while idle.bytes[space as usize] > self.limits[space as usize] {
            let oldest =
                idle.memory.iter().position(|found| found.space == space).expect("something is held");
            evicted.push(idle.remove(oldest));
        }
        if idle.memory.len() > MOST_IDLE {
            evicted.push(idle.remove(0));
        }
        drop(idle);
    }

    /// Frees all idle memory, and says whether there was any.
    pub fn trim(&self) -> bool {
        let idle = mem::take(&mut *self.idle.lock());
        !idle.memory.is_empty()
    }
}

/// `len` zeros in ordinary memory, or an error where a plain `Vec` would end the program.
pub fn zeroed<T: Pod>(len: usize) -> Result<Vec<T>> {
    let mut values: Vec<T> = bytemuck::try_zeroed_vec(len)
        .map_err(|()| error!(OutOfMemory, "the host has no memory for {len} elements"))?;
    crate::system::prefer_huge_pages(bytemuck::cast_slice_mut(&mut values));
    Ok(values)
}

/// The first `len` of `buffer`, which grows if it must. Their values are unspecified.
pub fn room<T: Pod>(buffer: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    if buffer.len() < len {
        *buffer = zeroed(len)?;
    }
    Ok(&mut buffer[..len])
}
