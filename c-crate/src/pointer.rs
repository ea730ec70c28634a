//! Checked use of the caller's pointers. Each must be null, or valid for what is asked of it.

use crate::status::{Result, ensure, guard};
use std::{
    borrow::Cow,
    ffi::{CStr, c_char},
    ptr,
    ptr::NonNull,
    slice,
};

/// Checks what can be checked of a pointer to `len` elements. For none, any pointer will do.
pub fn checked<T>(pointer: *const T, len: usize, name: &str) -> Result<*mut T> {
    if len == 0 {
        return Ok(NonNull::dangling().as_ptr());
    }
    ensure!(!pointer.is_null(), IRONWARP_ERROR_INVALID_ARGUMENT, "`{name}` is null");
    ensure!(
        pointer.is_aligned(),
        IRONWARP_ERROR_INVALID_ARGUMENT,
        "`{name}` is not aligned to {} bytes",
        align_of::<T>()
    );
    let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= isize::MAX as usize);
    ensure!(
        bytes.and_then(|bytes| pointer.addr().checked_add(bytes)).is_some(),
        IRONWARP_ERROR_TOO_LARGE,
        "`{name}` has {len} elements, which no memory holds"
    );
    Ok(pointer.cast_mut())
}

pub unsafe fn borrow<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: it is not null, so the caller vouches for it.
    checked(pointer, 1, name).map(|pointer| unsafe { &*pointer })
}

pub unsafe fn borrow_mut<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    // SAFETY: as in `borrow`.
    checked(pointer, 1, name).map(|pointer| unsafe { &mut *pointer })
}

pub unsafe fn elements<'a, T>(pointer: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: as in `borrow`.
    checked(pointer, len, name).map(|pointer| unsafe { slice::from_raw_parts(pointer, len) })
}

/// A string that ends with a null byte.
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<Cow<'a, str>> {
    // SAFETY: as in `borrow`.
    checked(pointer, 1, name).map(|pointer| unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}

/// Sets `*out` to `value()`, or to `blank` if that fails.
pub unsafe fn put<T>(out: *mut T, blank: T, value: impl FnOnce() -> Result<T>) -> Result<()> {
    let out = checked(out, 1, "out")?;
    // SAFETY: as in `borrow`.
    unsafe { out.write(blank) };
    // SAFETY: as above.
    value().map(|value| unsafe { out.write(value) })
}

/// Sets `*out` to a new handle, or to null if `value` fails.
pub unsafe fn create<T>(out: *mut *mut T, value: impl FnOnce() -> Result<T>) -> Result<()> {
    // SAFETY: the caller vouches for `out`.
    unsafe { put(out, ptr::null_mut(), || value().map(|value| Box::into_raw(Box::new(value)))) }
}

/// Frees a handle from [`create`].
pub unsafe fn free<T>(handle: *mut T) {
    if !handle.is_null() {
        guard(|| {
            // SAFETY: the caller gives the handle up.
            drop(unsafe { Box::from_raw(handle) });
            Ok(())
        });
    }
}
