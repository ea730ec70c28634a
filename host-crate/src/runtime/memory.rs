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
    stream::{RawStream, under_capture},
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
/// With this many readers, an allocation looks for ones that it can forget.
const MOST_READERS: usize = 32;

/// A write is the greater: it conflicts with all that a read does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

/// The streams whose work on some memory may not be done. Each reader follows the writer.
#[derive(Default)]
struct Users {
    writer: Option<Arc<RawStream>>,
    readers: Vec<Arc<RawStream>>,
}

impl Users {
    fn conflicting(&self, access: Access) -> impl Iterator<Item = &Arc<RawStream>> {
        self.writer.iter().chain(self.readers.iter().filter(move |_| access == Access::Write))
    }

    /// Waits for the users that conflict with `access`, and forgets them. Those that a capture puts out of reach stay.
    fn forget_finished(&mut self, access: Access) -> Result<()> {
        if self.writer.as_ref().map_or(Ok(false), |writer| writer.try_synchronize())? {
            self.writer = None;
        }
        if access == Access::Write {
            for index in (0..self.readers.len()).rev() {
                if self.readers[index].try_synchronize()? {
                    self.readers.swap_remove(index);
                }
            }
        }
        Ok(())
    }
}

/// What the driver has allocated.
struct Memory {
    driver: Arc<dyn Driver>,
    space: Space,
    address: u64,
    bytes: usize,
    users: Mutex<Users>,
    /// The number of [`Allocation`]s that refer to it. The last one returns it to the pool.
    holders: AtomicUsize,
}

impl Memory {
    fn settle(&self, access: Access) -> Result<()> {
        let mut users = self.users.lock();
        users.writer.iter().try_for_each(|stream| stream.synchronize())?;
        users.writer = None;
        if access == Access::Write {
            users.readers.iter().try_for_each(|stream| stream.synchronize())?;
            users.readers.clear();
        }
        Ok(())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // A stream that cannot be awaited has failed, and runs nothing more.
        let _ = self.settle(Access::Write);
        // SAFETY: nothing else refers to the memory.
        unsafe { self.driver.free(self.space, self.address) }
    }
}

/// Memory on loan from a [`Pool`].
pub struct Allocation {
    /// `None` only while it is dropped.
    memory: Option<Arc<Memory>>,
    pool: Arc<Pool>,
}

impl Allocation {
    fn memory(&self) -> &Memory {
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

    /// Orders `stream`'s later work after conflicting work on this allocation.
    pub fn claim(&self, stream: &Arc<RawStream>, access: Access) -> Result<()> {
        let mut users = self.memory().users.lock();
        let known = users.readers.iter().any(|user| Arc::ptr_eq(user, stream));
        if access == Access::Read && known {
            return Ok(());
        }
        users.writer.iter().try_for_each(|writer| stream.follow(writer))?;
        if access == Access::Read {
            if users.readers.len() >= MOST_READERS {
                // Only retired streams are sure to get no more work.
                let idle = |reader: &Arc<RawStream>| reader.is_retired() && reader.synchronize().is_ok();
                users.readers.retain(|reader| !idle(reader));
            }
            users.readers.push(stream.clone());
        } else {
            users.readers.iter().try_for_each(|reader| stream.follow(reader))?;
            users.readers.clear();
            if !users.writer.as_ref().is_some_and(|writer| Arc::ptr_eq(writer, stream)) {
                users.writer = Some(stream.clone());
            }
        }
        Ok(())
    }

    /// As [`claim`](Self::claim), for a `stream` that another library's capture `id` is recording.
    ///
    /// A captured stream cannot wait for work outside its capture, so the host waits for that work. Earlier work on the
    /// captured streams themselves cannot be awaited at all. By CUDA's rules, whoever replays the graph orders that.
    pub(super) fn claim_under_capture(&self, stream: &Arc<RawStream>, id: u64, access: Access) -> Result<()> {
        let mut users = self.memory().users.lock();
        users.forget_finished(access)?;
        for user in users.conflicting(access) {
            if user.handle != stream.handle && !user.is_in_capture(id)? {
                return Err(under_capture());
            }
        }
        // Replays on the captured stream then precede later users of the memory.
        match access {
            Access::Write => _ = users.writer.get_or_insert_with(|| stream.clone()),
            Access::Read if users.readers.iter().any(|reader| Arc::ptr_eq(reader, stream)) => {}
            Access::Read => users.readers.push(stream.clone()),
        }
        Ok(())
    }

    /// Waits until the host may use the allocation.
    pub fn settle(&self, access: Access) -> Result<()> {
        self.memory().settle(access)
    }

    /// Forgets the streams, which the caller has seen finish with the allocation.
    pub fn mark_idle(&mut self) {
        let mut users = self.memory().users.lock();
        users.writer = None;
        users.readers.clear();
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let last = self.memory.take().filter(|memory| memory.holders.fetch_sub(1, Ordering::AcqRel) == 1);
        last.into_iter().for_each(|memory| self.pool.put(memory));
    }
}

/// One GPU's idle memory, oldest first.
pub struct Pool {
    driver: Arc<dyn Driver>,
    gpu_index: usize,
    /// The most idle bytes, of device and of pinned memory.
    limits: [usize; 2],
    idle: Mutex<Vec<Arc<Memory>>>,
}

impl Pool {
    pub fn new(driver: Arc<dyn Driver>, gpu_index: usize, device_memory: usize) -> Self {
        Self {
            driver,
            gpu_index,
            limits: [device_memory / 4, 512 << 20],
            idle: Mutex::new(Vec::with_capacity(MOST_IDLE + 1)),
        }
    }

    pub fn gpu_index(&self) -> usize {
        self.gpu_index
    }

    pub fn driver(&self) -> &Arc<dyn Driver> {
        &self.driver
    }

    /// An allocation of at least `len` bytes, which hold anything.
    pub fn take(self: &Arc<Self>, space: Space, len: usize) -> Result<Allocation> {
        let bytes = len.max(1).next_multiple_of(GRAIN);
        let reused = {
            let mut idle = self.idle.lock();
            let fits = |found: &Arc<Memory>| {
                found.space == space && (bytes..=bytes + bytes / 4).contains(&found.bytes)
            };
            idle.iter().rposition(fits).map(|index| idle.remove(index))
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
                let (driver, users, holders) = (self.driver.clone(), Mutex::default(), AtomicUsize::new(0));
                Arc::new(Memory { driver, space, address, bytes, users, holders })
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
            let mut users = allocation.memory().users.lock();
            users.forget_finished(Access::Write)?;
            let is_idle = users.conflicting(Access::Write).next().is_none();
            drop(users);
            if is_idle {
                return Ok(allocation);
            }
            passed_over.push(allocation);
        }
    }

    fn put(&self, memory: Arc<Memory>) {
        let space = memory.space;
        if memory.bytes > self.limits[space as usize] {
            return;
        }
        // Freed after the lock is released, since freeing waits.
        let mut evicted: Vec<Arc<Memory>> = Vec::new();
        let mut idle = self.idle.lock();
        idle.push(memory);
        let mut held: usize = idle.iter().filter(|found| found.space == space).map(|found| found.bytes).sum();
        while held > self.limits[space as usize] {
            let oldest = idle.iter().position(|found| found.space == space).expect("something is held");
            held -= idle[oldest].bytes;
            evicted.push(idle.remove(oldest));
        }
        if idle.len() > MOST_IDLE {
            evicted.push(idle.remove(0));
        }
        drop(idle);
    }

    /// Frees all idle memory, and says whether there was any.
    pub fn trim(&self) -> bool {
        let idle = mem::take(&mut *self.idle.lock());
        !idle.is_empty()
    }
}

/// `len` zeros in ordinary memory, or an error where a plain `Vec` would end the program.
pub fn zeroed<T: Pod>(len: usize) -> Result<Vec<T>> {
    let mut values: Vec<T> = bytemuck::try_zeroed_vec(len)
        .map_err(|()| error!(OutOfMemory, "the host has no memory for {len} elements"))?;
    crate::system::prefer_huge_pages(bytemuck::cast_slice_mut(&mut values));
    Ok(values)
}

/// The first `len` of `buffer`, which grows if it must. They hold anything.
pub fn room<T: Pod>(buffer: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    if buffer.len() < len {
        *buffer = zeroed(len)?;
    }
    Ok(&mut buffer[..len])
}
