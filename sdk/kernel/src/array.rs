//! A whole array with its shape.

use core::ops::Index;

/// A read-only array of `N` axes, in row-major order. Every index is checked against the shape.
///
/// An index is an array of any [`Coordinate`] type. A negative coordinate is out of bounds, so a neighbour needs no test:
///
/// ```
/// use ironwarp_kernel::{Array, map};
///
/// #[map]
/// pub fn slope(#[index] [y, x]: [i32; 2], height: Array<f32, 2>) -> f32 {
///     height[[y, x]] - height.get_or([y, x - 1], 0.0)
/// }
/// assert_eq!(slope([1, 0], Array::new(&[1.0, 2.0, 3.0, 4.0], [2, 2])), 3.0);
/// ```
#[derive(Debug)]
pub struct Array<'a, T, const N: usize> {
    /// As many as the shape has.
    items: &'a [T],
    shape: [usize; N],
}

impl<T, const N: usize> Clone for Array<'_, T, N> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for Array<'_, T, N> {}

impl<'a, T, const N: usize> Array<'a, T, N> {
    /// Views `items` in this `shape`, as for a call of a kernel's function from a test.
    ///
    /// # Panics
    ///
    /// If the shape has another number of items.
    pub fn new(items: &'a [T], shape: [usize; N]) -> Self {
        let len = shape.iter().fold(1, |len: usize, &axis| len.saturating_mul(axis));
        assert!(
            len == items.len() && len <= isize::MAX as usize,
            "the shape must have as many items as the slice"
        );
        Self { items, shape }
    }

    /// # Safety
    ///
    /// The shape has as many items as the slice.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn from_parts(items: &'a [T], shape: [usize; N]) -> Self {
        Self { items, shape }
    }

    /// The length of each axis.
    #[inline(always)]
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// All the items, in row-major order.
    #[inline(always)]
    pub fn as_slice(&self) -> &'a [T] {
        self.items
    }

    /// The position of `index` among the items, and whether each coordinate is within its axis.
    #[inline(always)]
    fn locate<I: Coordinate>(&self, index: [I; N]) -> (usize, bool) {
        let (mut offset, mut is_inside) = (0_usize, true);
        for axis in 0..N {
            let coordinate = index[axis].to_usize();
            is_inside &= coordinate < self.shape[axis];
            offset = offset.wrapping_mul(self.shape[axis]).wrapping_add(coordinate);
        }
        (offset, is_inside)
    }

    /// The item at `index`, or `None` if any coordinate is outside its axis.
    #[inline(always)]
    pub fn get<I: Coordinate>(&self, index: [I; N]) -> Option<&'a T> {
        let (offset, is_inside) = self.locate(index);
        // SAFETY: each coordinate is within its axis, and there are as many items as the shape has.
        if is_inside { Some(unsafe { self.items.get_unchecked(offset) }) } else { None }
    }

    /// The item at `index`, or `default` if any coordinate is outside its axis.
    #[inline(always)]
    pub fn get_or<I: Coordinate>(&self, index: [I; N], default: T) -> T
    where
        T: Copy,
    {
        // An `Option` of a reference would cost a GPU a test for null.
        let (offset, is_inside) = self.locate(index);
        // SAFETY: as in `get`.
        if is_inside { unsafe { *self.items.get_unchecked(offset) } } else { default }
    }
}

impl<'a, T> Array<'a, T, 2> {
    /// Row `y`. It panics if there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, y: usize) -> &'a [T] {
        let [height, width] = self.shape;
        assert!(y < height, "the row is out of bounds for the array's shape");
        // SAFETY: there are as many items as the shape has.
        unsafe { self.items.get_unchecked(y * width..(y + 1) * width) }
    }
}

impl<T, I: Coordinate, const N: usize> Index<[I; N]> for Array<'_, T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [I; N]) -> &T {
        self.get(index).expect("the index is out of bounds for the array's shape")
    }
}

/// An integer that is a position along an axis.
pub trait Coordinate: Copy {
    /// The position. A negative value becomes larger than any length.
    fn to_usize(self) -> usize;
}

macro_rules! coordinates {
    ($($ty:ty),*) => {$(
        impl Coordinate for $ty {
            #[inline(always)]
            fn to_usize(self) -> usize {
                self as usize
            }
        }
    )*};
}
coordinates!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
