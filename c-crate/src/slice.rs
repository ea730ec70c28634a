//! Operands: the caller's description of some elements, checked and then borrowed.
//!
//! An output is borrowed exclusively, so [`Operand::write`] takes the call's inputs and refuses any overlap.

use crate::{
    buffer::{Memory, ironwarp_buffer},
    element::{Stored, ironwarp_type, known},
    pointer::{borrow, checked},
    status::{Result, ensure},
};
use ironwarp::{Slice, SliceMut};
use parking_lot::{MappedRwLockReadGuard, MappedRwLockWriteGuard};
use std::{ffi::c_void, ops::Range, ptr, slice};

/// An input or output: elements in ordinary host memory or in a buffer. It owns nothing.
/// `ironwarp_host`, `ironwarp_whole` and `ironwarp_part` make one, and the call that takes it checks it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ironwarp_slice {
    /// The host memory, or null.
    pub host: *const c_void,
    /// The buffer, or null.
    pub buffer: *const ironwarp_buffer,
    /// How many elements of either come before the first.
    pub offset: usize,
    /// The number of elements.
    pub len: usize,
    /// Their type.
    pub element: ironwarp_type,
    /// 0 or `IRONWARP_SLICE_READ_ONLY`.
    pub flags: u32,
}

/// The slice is refused as an output.
pub const IRONWARP_SLICE_READ_ONLY: u32 = 1;

/// `len` elements of ordinary memory.
#[unsafe(no_mangle)]
pub extern "C" fn ironwarp_host(data: *mut c_void, element: ironwarp_type, len: usize) -> ironwarp_slice {
    ironwarp_slice { host: data, buffer: ptr::null(), offset: 0, len, element, flags: 0 }
}

/// `len` elements of ordinary memory that can only be an input.
#[unsafe(no_mangle)]
pub extern "C" fn ironwarp_host_const(
    data: *const c_void,
    element: ironwarp_type,
    len: usize,
) -> ironwarp_slice {
    ironwarp_slice { flags: IRONWARP_SLICE_READ_ONLY, ..ironwarp_host(data.cast_mut(), element, len) }
}

/// All of a buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_whole(buffer: *const ironwarp_buffer) -> ironwarp_slice {
    // SAFETY: the header's contract.
    let (len, element) =
        unsafe { borrow(buffer, "buffer") }.map_or((0, 0), |found| (found.len, found.element));
    ironwarp_slice { host: ptr::null(), buffer, offset: 0, len, element, flags: 0 }
}

/// `len` elements of `slice`, from element `offset` on. If they are not within it, every call refuses the result.
#[unsafe(no_mangle)]
pub extern "C" fn ironwarp_part(slice: ironwarp_slice, offset: usize, len: usize) -> ironwarp_slice {
    let within = offset <= slice.len && len <= slice.len - offset;
    ironwarp_slice {
        offset: if within { slice.offset.saturating_add(offset) } else { OUTSIDE },
        len,
        ..slice
    }
}

/// The offset of a part that is not within its slice.
const OUTSIDE: usize = usize::MAX;

/// A checked slice.
pub(crate) struct Operand<'a> {
    pub element: ironwarp_type,
    pub name: &'static str,
    buffer: Option<&'a ironwarp_buffer>,
    host: *const c_void,
    read_only: bool,
    range: Range<usize>,
    /// The addresses that it has in host memory, ordinary or pinned.
    addresses: Range<usize>,
}

impl ironwarp_slice {
    /// Its pointers must be null, or valid for as long as the result is used.
    pub(crate) unsafe fn operand<'a>(self, name: &'static str) -> Result<Operand<'a>> {
        let Self { host, offset, len, element, flags, .. } = self;
        ensure!(
            flags & !IRONWARP_SLICE_READ_ONLY == 0,
            IRONWARP_ERROR_INVALID_ARGUMENT,
            "`{name}` has the unknown flags {flags:#x}"
        );
        let (found, size) = known(element, name)?;
        ensure!(
            offset != OUTSIDE,
            IRONWARP_ERROR_INVALID_ARGUMENT,
            "`{name}` is a part that is not within its slice"
        );
        // SAFETY: the caller vouches for it.
        let buffer = (!self.buffer.is_null()).then(|| unsafe { borrow(self.buffer, name) }).transpose()?;
        let range = offset..offset.saturating_add(len);
        if let Some(buffer) = buffer {
            ensure!(
                host.is_null(),
                IRONWARP_ERROR_INVALID_ARGUMENT,
                "`{name}` has both host memory and a buffer"
            );
            let (own, _) = known(buffer.element, name)?;
            ensure!(own == found, IRONWARP_ERROR_MISMATCH, "`{name}` is {found}, but its buffer is {own}");
            ensure!(
                range.end <= buffer.len,
                IRONWARP_ERROR_INVALID_ARGUMENT,
                "`{name}` is elements {range:?} of a buffer that has {}",
                buffer.len
            );
        } else {
            let bytes = if len == 0 { 0 } else { range.end.saturating_mul(size) };
            ensure!(
                bytes <= isize::MAX as usize,
                IRONWARP_ERROR_TOO_LARGE,
                "`{name}` reaches over {} elements, which no memory holds",
                range.end
            );
            checked(host.cast::<u8>(), bytes, name)?;
        }
        let base = buffer.map_or(Some(host.addr()), |buffer| buffer.host_address).filter(|_| len > 0);
        let addresses = base.map_or(0..0, |base| base + range.start * size..base + range.end * size);
        Ok(Operand { element, name, buffer, host, read_only: flags != 0, range, addresses })
    }
}

impl<'a> Operand<'a> {
    /// Whether both are the very same elements.
    pub fn is(&self, other: &Operand) -> bool {
        let place = |operand: &Operand| match operand.buffer {
            Some(buffer) => (ptr::from_ref(buffer), operand.range.clone()),
            None => (ptr::null(), operand.addresses.clone()),
        };
        self.element == other.element && place(self) == place(other)
    }

    /// Checks the type. For host memory, returns the first element.
    fn first<T: Stored>(&self) -> Result<*mut T> {
        let (name, found, wanted) =
            (self.name, known(self.element, self.name)?.0, known(T::TYPE, self.name)?.0);
        ensure!(found == wanted, IRONWARP_ERROR_MISMATCH, "`{name}` is {found}, but must be {wanted}");
        let len = if self.buffer.is_some() { 0 } else { self.range.len() };
        checked(self.host.cast::<T>().wrapping_add(self.range.start), len, name)
    }

    pub fn read<T: Stored>(&self) -> Result<Input<'a, T>> {
        let first = self.first::<T>()?;
        Ok(match self.buffer {
            Some(buffer) => Input::Buffer(buffer.read(self.name)?, self.range.clone()),
            // SAFETY: the maker of the operand vouches for the memory, and no output overlaps it.
            None => Input::Host(unsafe { slice::from_raw_parts(first, self.range.len()) }),
        })
    }

    /// `inputs` are all the operands that are read while the result lives.
    pub fn write<T: Stored>(&self, inputs: &[&Operand]) -> Result<Output<'a, T>> {
        let first = self.first::<T>()?;
        ensure!(!self.read_only, IRONWARP_ERROR_INVALID_ARGUMENT, "`{}` is read-only", self.name);
        for input in inputs {
            let (name, other, own, theirs) = (self.name, input.name, &self.addresses, &input.addresses);
            ensure!(
                !self.buffer.zip(input.buffer).is_some_and(|(a, b)| ptr::eq(a, b)),
                IRONWARP_ERROR_INVALID_ARGUMENT,
                "`{name}` is in the same buffer as `{other}`"
            );
            ensure!(
                own.end <= theirs.start || theirs.end <= own.start,
                IRONWARP_ERROR_INVALID_ARGUMENT,
                "`{name}` overlaps `{other}`"
            );
        }
        Ok(match self.buffer {
            Some(buffer) => Output::Buffer(buffer.write(self.name)?, self.range.clone()),
            // SAFETY: the maker of the operand vouches for the memory, and no input overlaps it.
            None => Output::Host(unsafe { slice::from_raw_parts_mut(first, self.range.len()) }),
        })
    }
}

pub(crate) enum Input<'a, T> {
    Host(&'a [T]),
    Buffer(MappedRwLockReadGuard<'a, Memory<T>>, Range<usize>),
}

impl<T: Stored> Input<'_, T> {
    pub fn get(&self) -> Result<Slice<'_, T>> {
        Ok(match self {
            Self::Host(elements) => (*elements).into(),
            Self::Buffer(memory, range) => match &**memory {
                Memory::Device(buffer) => buffer.slice(range.clone())?,
                Memory::Pinned(pinned) => pinned.slice(range.clone())?,
                Memory::Foreign(memory) => {
                    // SAFETY: the caller of `ironwarp_buffer_wrap` has promised what this needs.
                    unsafe { Slice::from_device_ptr(&memory.device, memory.address, memory.len)? }
                        .slice(range.clone())?
                }
            },
        })
    }
}

pub(crate) enum Output<'a, T> {
    Host(&'a mut [T]),
    Buffer(MappedRwLockWriteGuard<'a, Memory<T>>, Range<usize>),
}

impl<T: Stored> Output<'_, T> {
    pub fn get(&mut self) -> Result<SliceMut<'_, T>> {
        Ok(match self {
            Self::Host(elements) => (&mut **elements).into(),
            Self::Buffer(memory, range) => match &mut **memory {
                Memory::Device(buffer) => buffer.slice_mut(range.clone())?,
                Memory::Pinned(pinned) => pinned.slice_mut(range.clone())?,
                Memory::Foreign(memory) => {
                    // SAFETY: as for an input.
                    unsafe { SliceMut::from_device_ptr(&memory.device, memory.address, memory.len)? }
                        .slice(range.clone())?
                }
            },
        })
    }
}
