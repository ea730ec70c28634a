//! A borrowed range of bytes, in any kind of memory.

use super::{memory::Allocation, users::Access};
use crate::error::Result;

/// The kind of memory that holds some bytes.
#[derive(Clone, Copy)]
pub enum Home<'a> {
    /// Pageable host memory.
    Host,
    /// In a buffer of the CPU device.
    Cpu,
    /// Page-locked host memory from the pool.
    Pinned(&'a Allocation),
    /// Device memory from the pool.
    Device(&'a Allocation),
    /// In memory that another library owns, on the GPU of this number.
    Foreign(usize),
    /// Nowhere. They stand for an operand of a graph that is being recorded for the GPU of this number.
    Placeholder(usize),
}

/// Stands for a borrow of some bytes. Whoever holds one knows whether it is shared or exclusive.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    /// For device memory this is a device address, which the host never dereferences.
    pub pointer: *mut u8,
    pub bytes: usize,
    pub home: Home<'a>,
}

// SAFETY: a region stands for a borrow of plain bytes.
unsafe impl Send for Region<'_> {}
// SAFETY: as above.
unsafe impl Sync for Region<'_> {}

impl<'a> Region<'a> {
    /// `len` elements at `pointer`.
    pub fn new<T>(pointer: *const T, len: usize, home: Home<'a>) -> Self {
        Self { pointer: pointer.cast_mut().cast(), bytes: len * size_of::<T>(), home }
    }

    pub fn address(&self) -> u64 {
        self.pointer as u64
    }

    pub fn is_on_gpu(&self) -> bool {
        matches!(self.home, Home::Device(_) | Home::Foreign(_) | Home::Placeholder(_))
    }

    /// The number of the GPU whose device memory holds the bytes.
    pub fn gpu_index(&self) -> Option<usize> {
        match self.home {
            Home::Device(allocation) => Some(allocation.gpu_index()),
            Home::Foreign(index) | Home::Placeholder(index) => Some(index),
            Home::Host | Home::Cpu | Home::Pinned(_) => None,
        }
    }

    pub fn is_foreign(&self) -> bool {
        matches!(self.home, Home::Foreign(_) | Home::Placeholder(_))
    }

    /// Whether it is pageable host memory, which a GPU cannot access.
    pub fn is_ordinary(&self) -> bool {
        matches!(self.home, Home::Host)
    }

    /// The `bytes` bytes that start `offset` bytes in.
    pub fn part(self, offset: usize, bytes: usize) -> Self {
        assert!(offset + bytes <= self.bytes, "a part lies within its region");
        Self { pointer: self.pointer.wrapping_add(offset), bytes, ..self }
    }

    /// Waits until the host may access a pinned region, and returns it as plain host memory. Other regions are unchanged.
    pub fn settled(self, access: Access) -> Result<Self> {
        match self.home {
            Home::Pinned(allocation) => allocation.settle(access).map(|()| Self { home: Home::Host, ..self }),
            _ => Ok(self),
        }
    }
}
