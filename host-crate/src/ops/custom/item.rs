//! The types that a user's function takes and gives.

use crate::{
    error::{Result, ensure},
    spec::number::DType,
    tensor::{Element, Form, Shape, View},
};
use bytemuck::Pod;

/// An element, or an array of them that stands for a tensor's last axis.
#[diagnostic::on_unimplemented(
    message = "a tensor cannot hold `{Self}`",
    note = "a safe kernel takes and gives u8, u16, i16, i32, u32, i64, f16, f32 or f64, or an array of one of them"
)]
pub trait Item: Pod + Send + Sync {
    const TYPE: ItemType;
}

impl<T: Element> Item for T {
    const TYPE: ItemType = ItemType { dtype: <T as crate::spec::number::Number>::TYPE, channels: None };
}

impl<T: Element, const N: usize> Item for [T; N] {
    const TYPE: ItemType = {
        assert!(N > 0, "a pixel needs a channel");
        ItemType { channels: Some(N), ..<T as Item>::TYPE }
    };
}

#[derive(Clone, Copy)]
pub struct ItemType {
    pub(super) dtype: DType,
    /// The length of an array.
    pub(super) channels: Option<usize>,
}

impl ItemType {
    pub(super) fn elements(self) -> usize {
        self.channels.unwrap_or(1)
    }

    pub(super) fn bytes(self) -> usize {
        self.elements() * self.dtype.size()
    }

    /// The axes of `view` that count its items. `what` is the operand's name for a user.
    pub(super) fn places(self, view: &View, what: impl Fn() -> String) -> Result<Shape> {
        let (dtype, shape) = (view.dtype(), view.shape());
        ensure!(
            dtype == self.dtype,
            Mismatch,
            "{} must be {}, not {dtype}; convert it first",
            what(),
            self.dtype
        );
        let Some(channels) = self.channels else { return Shape::new(shape) };
        ensure!(
            shape.last() == Some(&channels),
            Mismatch,
            "{} must have a last axis of {channels}, but its shape is {shape:?}",
            what()
        );
        Shape::new(&shape[..shape.len() - 1])
    }

    /// A tensor with one of these at each of `places`.
    pub(super) fn form(self, places: &[usize]) -> Result<Form> {
        Ok(Form { dtype: self.dtype, shape: Shape::new(&[places, self.channels.as_slice()].concat())? })
    }
}

/// The operands of a map, as nested pairs: `(a, (b, ()))`.
pub trait Items {
    fn types() -> Vec<ItemType>;

    /// # Safety
    ///
    /// `starts` has an array of each type, with an item at `index`.
    unsafe fn read(starts: &[*mut u8], index: usize) -> Self;
}

impl Items for () {
    fn types() -> Vec<ItemType> {
        Vec::new()
    }

    #[inline(always)]
    unsafe fn read(_: &[*mut u8], _: usize) {}
}

impl<T: Item, Rest: Items> Items for (T, Rest) {
    fn types() -> Vec<ItemType> {
        [vec![T::TYPE], Rest::types()].concat()
    }

    #[inline(always)]
    unsafe fn read(starts: &[*mut u8], index: usize) -> Self {
        // SAFETY: as the caller says.
        unsafe { (starts[0].cast::<T>().add(index).read(), Rest::read(&starts[1..], index)) }
    }
}
