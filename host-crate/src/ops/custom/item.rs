//! How a tensor holds the items that a user's function takes and gives.

use super::description::TypeRecord;
use crate::{
    error::{Result, ensure},
    spec::number::{AnyNumber, DType, Number, with_type},
    tensor::{Form, Shape, View},
};

/// The widest access of a GPU thread, to which all memory of ours is aligned.
pub(super) const MOST_ALIGNMENT: usize = 16;

/// An element, nested arrays of elements, or a `Pod` struct.
///
/// | Item | The tensor's type | Its last axes |
/// |---|---|---|
/// | `f32` | `f32` | |
/// | `[[f32; 4]; 3]` | `f32` | `[3, 4]` |
/// | A struct of 28 bytes, aligned to 4 | Any, and `u32` for a new result | One of 28 bytes: `[7]` for `u32` or `f32` |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemType {
    pub(crate) dtype: DType,
    /// The tensor's last axes, which one item fills.
    pub(crate) axes: Shape,
    pub(crate) align: usize,
    pub(crate) is_struct: bool,
}

impl ItemType {
    /// For a type as a description records it.
    pub fn new(record: &TypeRecord) -> Result<Self> {
        let TypeRecord { size, align, .. } = *record;
        let is_valid = size > 0 && align.is_power_of_two() && size.is_multiple_of(align);
        ensure!(is_valid, Unsupported, "a kernel cannot take or return {record}");
        let Some((element, lengths)) = record.elements() else {
            let dtype = [DType::U8, DType::U16, DType::U32, DType::U64][align.ilog2().min(3) as usize];
            return Ok(Self { dtype, axes: Shape::new(&[size / dtype.size()])?, align, is_struct: true });
        };
        let dtype = match element {
            "Bool" => DType::Bool,
            "usize" => DType::U64,
            "isize" => DType::I64,
            name => name.parse()?,
        };
        Ok(Self { dtype, axes: Shape::new(&lengths)?, align, is_struct: false })
    }

    /// For the host's type `T`.
    pub(crate) fn of<T>() -> Result<Self> {
        Self::new(&TypeRecord::new(size_of::<T>(), align_of::<T>(), std::any::type_name::<T>()))
    }

    /// The type of its elements. For a struct, that of a new result.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The last axes of a tensor of [`dtype`](Self::dtype) that one item fills.
    pub fn axes(&self) -> &[usize] {
        &self.axes
    }

    /// Whether it is neither an element nor an array of elements.
    pub fn is_struct(&self) -> bool {
        self.is_struct
    }

    /// The size of one item.
    pub fn bytes(&self) -> usize {
        self.elements() * self.dtype.size()
    }

    pub(crate) fn elements(&self) -> usize {
        self.axes.elements()
    }

    /// The axes of `form` that count its items. `what` is the operand's name for a user.
    pub(crate) fn places(&self, Form { dtype, shape }: Form, what: impl Fn() -> String) -> Result<Shape> {
        let (places, last) = shape.split_at(shape.len().saturating_sub(self.axes.len()));
        if self.is_struct {
            ensure!(
                last.first().is_some_and(|len| len * dtype.size() == self.bytes()),
                Mismatch,
                "{} holds structs, so it must have a last axis of {} bytes, but it is {dtype} of shape {shape:?}",
                what(),
                self.bytes()
            );
            return Shape::new(places);
        }
        ensure!(
            dtype == self.dtype,
            Mismatch,
            "{} must be {}, not {dtype}; convert it first",
            what(),
            self.dtype
        );
        let wanted = || match *self.axes {
            [len] => format!("a last axis of {len}"),
            _ => format!("the last axes {:?}", self.axes),
        };
        ensure!(
            *last == *self.axes,
            Mismatch,
            "{} must have {}, but its shape is {shape:?}",
            what(),
            wanted()
        );
        Shape::new(places)
    }

    /// A tensor with one item at each of `places`.
    pub(crate) fn form(&self, places: &[usize]) -> Result<Form> {
        Ok(Form { dtype: self.dtype, shape: Shape::new(&[places, &self.axes].concat())? })
    }

    /// The bytes of an item in which each element is the nearest to `value`.
    pub(crate) fn filled_with(&self, value: f64) -> Vec<u8> {
        let word = with_type!(self.dtype, T => T::from_value(AnyNumber::Double(value), true).to_word());
        word.to_le_bytes()[..self.dtype.size()].repeat(self.elements())
    }

    /// Whether each item of `view` is contiguous.
    pub(crate) fn is_whole_in(&self, view: &View) -> bool {
        let axes = view.shape().len();
        matches!(view.geometry.merged(axes - self.axes.len()..axes), Some((_, 1)))
    }

    /// Whether each item of `view` is aligned. Only a struct can need more alignment than the view's elements have.
    pub(crate) fn is_aligned_in(&self, view: &View) -> bool {
        let places = view.shape().iter().zip(view.strides()).take(view.shape().len() - self.axes.len());
        let steps =
            places.filter(|(len, _)| **len > 1).map(|(_, stride)| stride.unsigned_abs() * view.dtype.size());
        steps.fold(view.origin().addr(), |all, step| all | step).is_multiple_of(self.align)
    }
}
