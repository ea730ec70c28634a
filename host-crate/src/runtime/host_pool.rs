//! Host memory for results on the CPU, with a small pool of freed buffers.
//!
//! Safe code may read a buffer that nothing has filled, so a new one must be zeroed. When the allocator reuses memory,
//! that is a `memset`, which takes almost as long as a simple element-wise operation. When the allocator maps fresh pages,
//! their faults take longer still. A freed buffer is initialised already, and the next request for its size takes it as it is.

use super::memory::zeroed;
use crate::error::Result;
use bytemuck::Pod;
use parking_lot::Mutex;
use std::{
    alloc::{self, Layout},
    mem::{self, ManuallyDrop},
    ops::{Deref, DerefMut, RangeInclusive},
};

/// A smaller buffer is zeroed in about a microsecond.
const POOLED_BYTES: RangeInclusive<usize> = 64 << 10..=MOST_IDLE_BYTES;
/// Room for two `f32` results of a 4K RGB image.
const MOST_IDLE_BYTES: usize = 256 << 20;
/// As much as glibc itself keeps at the top of its heap. The pool keeps no more than this beside a new buffer, so a
/// program's peak memory hardly grows.
const MOST_BYTES_BESIDE_NEW: usize = 64 << 20;
/// Enough for the temporaries of a loop's body.
const MOST_IDLE: usize = 8;

/// The oldest comes first. Nothing waits for the lock, which a forked process may find held for ever.
static IDLE: Mutex<Vec<IdleBuffer>> = Mutex::new(Vec::new());

/// An allocation whose bytes are all initialised.
struct IdleBuffer {
    first: *mut u8,
    layout: Layout,
}

// SAFETY: it owns its memory.
unsafe impl Send for IdleBuffer {}

impl Drop for IdleBuffer {
    fn drop(&mut self) {
        // SAFETY: the global allocator gave this memory for this layout.
        unsafe { alloc::dealloc(self.first, self.layout) }
    }
}

/// Like `Box<[T]>`, where `T` is `Pod`.
pub struct HostMemory<T>(Box<[T]>);

impl<T: Pod> HostMemory<T> {
    /// `len` zeros.
    pub fn zeroed(len: usize) -> Result<Self> {
        if len.saturating_mul(size_of::<T>()) >= *POOLED_BYTES.start()
            && let Some(mut idle) = IDLE.try_lock()
        {
            free_oldest(&mut idle, MOST_BYTES_BESIDE_NEW);
        }
        let elements = zeroed(len).or_else(|error| if trim() { zeroed(len) } else { Err(error) })?;
        Ok(Self(elements.into_boxed_slice()))
    }

    /// `len` elements that hold anything.
    pub fn unfilled(len: usize) -> Result<Self> {
        let Some(buffer) = Layout::array::<T>(len).ok().and_then(take_idle) else { return Self::zeroed(len) };
        let elements = std::ptr::slice_from_raw_parts_mut(ManuallyDrop::new(buffer).first.cast::<T>(), len);
        // SAFETY: the buffer has the layout of these elements, and any initialised bytes are a `T`.
        Ok(Self(unsafe { Box::from_raw(elements) }))
    }
}

fn take_idle(layout: Layout) -> Option<IdleBuffer> {
    let mut idle = POOLED_BYTES.contains(&layout.size()).then(|| IDLE.try_lock())??;
    // The newest is the likeliest to be in the cache.
    idle.iter().rposition(|buffer| buffer.layout == layout).map(|index| idle.remove(index))
}

/// Frees idle buffers until they have at most `most_bytes`, and are not too many.
fn free_oldest(idle: &mut Vec<IdleBuffer>, most_bytes: usize) {
    while idle.len() > MOST_IDLE || idle.iter().map(|buffer| buffer.layout.size()).sum::<usize>() > most_bytes
    {
        idle.remove(0);
    }
}

/// Frees the idle buffers. Returns whether there were any.
pub fn trim() -> bool {
    IDLE.try_lock().is_some_and(|mut idle| !mem::take(&mut *idle).is_empty())
}

impl<T> Drop for HostMemory<T> {
    fn drop(&mut self) {
        let layout = Layout::for_value(&*self.0);
        let Some(mut idle) = POOLED_BYTES.contains(&layout.size()).then(|| IDLE.try_lock()).flatten() else {
            return;
        };
        idle.push(IdleBuffer { first: Box::into_raw(mem::take(&mut self.0)).cast(), layout });
        free_oldest(&mut idle, MOST_IDLE_BYTES);
    }
}

impl<T> Deref for HostMemory<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for HostMemory<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}
