//! The neighbourhood of one item of a field.

use crate::{
    drivers::{Cursor, Field},
    spec::custom::STENCIL_SIDE,
};
use core::marker::PhantomData;

/// Fails to compile for a side that no window has:
///
/// ```compile_fail,E0080
/// #[ironwarp_kernel::stencil]
/// pub fn f(u: ironwarp_kernel::Window<u8, 3, 0>) -> u8 { u.centre() }
/// ```
pub const fn check_sides(mut sides: &[usize]) {
    while let [side, others @ ..] = sides {
        assert!(*side >= 1 && *side <= STENCIL_SIDE, "a window's sides are from 1 to 15");
        sides = others;
    }
}

/// The items around one position of a field: `Window<f32, 5>`, `Window<f32, 3, 3>` or `Window<f32, 3, 3, 3>`.
///
/// The numbers are its sides, from the outermost axis in. Each is from 1 to 15. An even side has one more item before
/// the centre than after it. Only the items that the function asks for are loaded.
///
/// ```
/// use ironwarp_kernel::{Window, stencil};
///
/// #[stencil]
/// pub fn slopes(height: Window<f32, 3, 3>) -> (f32, f32) {
///     (height.at([1, 0]) - height.centre(), height.at([0, 1]) - height.centre())
/// }
/// assert_eq!(slopes(Window::new(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0])), (3.0, 1.0));
/// ```
///
/// A window borrows its field, so no function can keep it:
///
/// ```compile_fail,E0521
/// #[ironwarp_kernel::stencil]
/// pub fn f(u: ironwarp_kernel::Window<'static, u8, 3>) -> u8 { u.centre() }
/// ```
#[derive(Clone, Copy)]
pub struct Window<'a, T, const A: usize, const B: usize = 0, const C: usize = 0> {
    field: Field<T>,
    /// The item of a constant border.
    fill: T,
    cursor: Cursor,
    items: PhantomData<&'a T>,
}

impl<'a, T: Copy, const A: usize, const B: usize, const C: usize> Window<'a, T, A, B, C> {
    const SIDES: [usize; 3] = [A, B, C];
    const AXES: usize = {
        let axes = if C > 0 {
            3
        } else if B > 0 {
            2
        } else {
            1
        };
        check_sides(Self::SIDES.split_at(axes).0);
        axes
    };

    /// The window with these `items` in row-major order, as for a call of a kernel's function from a test.
    ///
    /// # Panics
    ///
    /// If the window has another number of items.
    pub fn new(items: &'a [T]) -> Self {
        let (mut strides, mut centre, mut len) = ([0; 4], 0, 1);
        for (stride, side) in strides.iter_mut().rev().zip(Self::SIDES[..Self::AXES].iter().rev()) {
            (*stride, centre, len) = ((len * size_of::<T>()) as i64, centre + side / 2 * len, len * side);
        }
        assert!(items.len() == len, "the slice must have as many items as the window");
        let field = Field(items.as_ptr().wrapping_add(centre).cast_mut(), strides);
        Self { field, fill: items[0], cursor: Cursor::without_border(), items: PhantomData }
    }

    /// # Safety
    ///
    /// `field` has an item wherever `cursor` leads for an offset within the window.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn from_parts(field: Field<T>, fill: T, cursor: &'a Cursor) -> Self {
        Self { field, fill, cursor: *cursor, items: PhantomData }
    }

    /// The item at the position that is being computed.
    #[inline(always)]
    pub fn centre(&self) -> T {
        // SAFETY: the centre is within the window.
        unsafe { self.field.read(&self.cursor) }
    }

    /// The item at this offset from the centre, along each axis. Beyond the field's edges, the border gives the item.
    ///
    /// # Panics
    ///
    /// If the offset is outside the window. A constant offset is checked at no cost.
    #[inline(always)]
    #[track_caller]
    pub fn at<const N: usize>(&self, offset: [i32; N]) -> T {
        const { assert!(N == Self::AXES, "give one offset for each side of the window") };
        let mut is_inside = true;
        for axis in 0..N {
            let side = Self::SIDES[axis] as u32;
            is_inside &= (offset[axis] as u32).wrapping_add(side / 2) < side;
        }
        assert!(is_inside, "the offset is outside the window");
        // SAFETY: the offset is within the window.
        let (item, is_filled) = unsafe { self.field.neighbour(&self.cursor, offset) };
        if is_filled { self.fill } else { item }
    }
}
