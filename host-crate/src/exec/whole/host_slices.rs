//! Staged operands as Rust slices, so that an operation's CPU code needs no `unsafe`.

use crate::{
    error::Result,
    runtime::{Access, Region},
    spec::number::{DType, Number, with_type},
    tensor::{Element, View, ViewMut},
};
use std::slice;

/// The elements of `view`, which is contiguous host memory of type `T`.
pub fn host_slice<'a, T: Element>(view: &View<'a>) -> Result<&'a [T]> {
    let region = idle_elements::<T>(view, Access::Read)?;
    if view.is_empty() {
        return Ok(&[]);
    }
    // SAFETY: the view borrows these elements, and no transfer is writing them.
    Ok(unsafe { slice::from_raw_parts(region.pointer.cast(), view.len()) })
}

/// The same for writing.
pub fn host_slice_mut<'a, T: Element>(view: &'a mut ViewMut) -> Result<&'a mut [T]> {
    let region = idle_elements::<T>(&view.alias(), Access::Write)?;
    if view.is_empty() {
        return Ok(&mut []);
    }
    // SAFETY: the view borrows these elements exclusively, and no transfer is using them.
    Ok(unsafe { slice::from_raw_parts_mut(region.pointer.cast(), view.len()) })
}

fn idle_elements<'a, T: Element>(view: &View<'a>, access: Access) -> Result<Region<'a>> {
    assert!(
        view.dtype == T::TYPE && view.is_contiguous() && !view.region.is_on_gpu(),
        "the operand has been staged"
    );
    view.span().settled(access)
}

/// If `view` is one element in ordinary host memory, the bits of the nearest value of `dtype`, to pass in a kernel's arguments.
pub fn host_word(view: &View, dtype: DType) -> Result<Option<u64>> {
    if view.len() != 1 || !view.region.is_ordinary() {
        return Ok(None);
    }
    // A value of that type keeps its bits, even as a signalling NaN.
    if view.dtype == dtype {
        return Ok(Some(with_type!(dtype, T => host_slice::<T>(view)?[0].to_word())));
    }
    let given = with_type!(view.dtype, T => host_slice::<T>(view)?[0].to_value());
    Ok(Some(with_type!(dtype, T => T::from_value(given, true).to_word())))
}
