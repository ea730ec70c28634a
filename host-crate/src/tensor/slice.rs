//! Borrowed elements, wherever they lie.

use super::shape::within;
use crate::{
    error::{Result, ensure},
    runtime::{Device, Home, Region},
};
use bytemuck::Pod;
use std::{fmt, marker::PhantomData, ops::RangeBounds};

/// Like `&[T]`, but the elements may be in host memory or on a device.
///
/// Operations take `impl Into<Slice>`, so pass `&vec`, `&array`, `&slice[..]`, `&buffer` or `&pinned`.
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    pub(crate) region: Region<'a>,
    borrow: PhantomData<&'a [T]>,
}

/// Like `&mut [T]`, but the elements may be in host memory or on a device.
///
/// Operations take `impl Into<SliceMut>`, so pass `&mut vec`, `&mut buffer` and so on.
pub struct SliceMut<'a, T> {
    pub(crate) region: Region<'a>,
    borrow: PhantomData<&'a mut [T]>,
}

macro_rules! common {
    ($name:ident) => {
        impl<'a, T: Pod> $name<'a, T> {
            /// The caller holds the matching borrow of `len` elements at `pointer`.
            pub(crate) fn new(pointer: *const T, len: usize, home: Home<'a>) -> Self {
                const { assert!(size_of::<T>() > 0, "elements must have a size") };
                Self { region: Region::new(pointer, len, home), borrow: PhantomData }
            }

            /// Borrows `len` elements of device memory that another library, such as cudarc, cust or candle, owns.
            ///
            /// # Safety
            ///
            /// - They are initialised, and lie in the primary context of `device`'s GPU.
            /// - Until the work that uses them is done they stay allocated, and other work on them is ordered with
            ///   it: share a stream through [`Device::stream_from_raw`], or synchronise.
            /// - Their allocation also holds the rest of the aligned 16 bytes around the first and around the last.
            ///   The `u8` filters read whole such units, and ignore what is not theirs. Memory from `cuMemAlloc` does.
            /// - No element that a call writes is also one of its inputs, unless the call is element-wise and the two
            ///   are the same elements. A call refuses an overlap that it can see, but cannot see one between strided images.
            pub unsafe fn from_device_ptr(device: &'a Device, address: u64, len: usize) -> Result<Self> {
                let gpu = device.needs_gpu()?;
                let valid = (address != 0 || len == 0) && address % align_of::<T>() as u64 == 0;
                ensure!(
                    valid,
                    InvalidArgument,
                    "the device pointer {address:#x} is null or not aligned for its elements"
                );
                ensure!(
                    len <= isize::MAX as usize / size_of::<T>(),
                    TooLarge,
                    "no memory holds {len} elements"
                );
                Ok(Self::new(address as *const T, len, Home::Foreign(gpu.info.index())))
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.region.bytes / size_of::<T>()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.region.bytes == 0
            }

            /// The elements in `range`, which may start anywhere.
            pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
                let range = within(range, self.len())?;
                let region = self.region.part(range.start * size_of::<T>(), range.len() * size_of::<T>());
                Ok(Self { region, borrow: PhantomData })
            }
        }

        impl<T: Pod> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name))
                    .field("len", &self.len())
                    .field("on_gpu", &self.region.is_on_gpu())
                    .finish()
            }
        }
    };
}
common!(Slice);
common!(SliceMut);

impl<'a, T> SliceMut<'a, T> {
    /// The same elements, for a call that reads them in place. It must not reach a user.
    pub(crate) fn alias(&self) -> Slice<'a, T> {
        Slice { region: self.region, borrow: PhantomData }
    }
}

macro_rules! from_host {
    ($([$($generics:tt)*] $owner:ty;)*) => {$(
        impl<'a, T: Pod, $($generics)*> From<&'a $owner> for Slice<'a, T> {
            fn from(elements: &'a $owner) -> Self {
                Self::new(elements.as_ptr(), elements.len(), Home::Host)
            }
        }

        impl<'a, T: Pod, $($generics)*> From<&'a mut $owner> for SliceMut<'a, T> {
            fn from(elements: &'a mut $owner) -> Self {
                let len = elements.len();
                Self::new(elements.as_mut_ptr(), len, Home::Host)
            }
        }
    )*};
}

from_host! {
    [] [T];
    [] Vec<T>;
    [] Box<[T]>;
    [const N: usize] [T; N];
}

impl<'a, T: Pod> From<&'a SliceMut<'_, T>> for Slice<'a, T> {
    fn from(slice: &'a SliceMut<'_, T>) -> Self {
        Self { region: slice.region, borrow: PhantomData }
    }
}

impl<'a, T: Pod> From<&'a mut SliceMut<'_, T>> for SliceMut<'a, T> {
    fn from(slice: &'a mut SliceMut<'_, T>) -> Self {
        Self { region: slice.region, borrow: PhantomData }
    }
}
