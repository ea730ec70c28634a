//! All that a call of a safe kernel takes besides arrays.

use crate::{
    ops::{border::Border, declare::Value, reduce::Axes},
    spec::{boolean::Bool, number::DType},
};
use bytemuck::Pod;
use half::{bf16, f16};
use std::any;

/// The values of one call. They own their data, so a pipeline can keep them.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// One for each `#[uniform]` parameter, in order.
    pub uniforms: Vec<Uniform>,
    /// The shape over which an `#[index]` runs. The element-wise operands broadcast with it, and may stand in for it.
    pub shape: Option<Vec<usize>>,
    /// The element types of generic parameters, by name, where the operands and uniforms leave those open.
    pub types: Vec<(String, DType)>,
    /// The place of an instance among the kernel's, for a caller that makes the choice itself.
    pub instance: Option<usize>,
    /// For a stencil.
    pub border: Option<Border>,
    /// For a reduction: the axes of items that it merges. `None` is all of them.
    pub axes: Option<Axes>,
    /// For a selection that must not wait for the GPU: the length of its results. One further result, an `i64`, then
    /// counts the values, even those that had no room. The items past that count hold anything.
    pub capacity: Option<usize>,
}

/// A field of [`Settings`] that only some kernels take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// [`Settings::shape`].
    Shape,
    /// [`Settings::border`].
    Border,
    /// [`Settings::axes`].
    Axes,
    /// [`Settings::capacity`].
    Capacity,
}

/// The value of a `#[uniform]` parameter.
#[derive(Clone, Debug)]
pub struct Uniform {
    /// None if it is [supplied](Self::supplied), since no type of a parameter is empty.
    pub(super) bytes: Vec<u8>,
    /// If it is known, it must be the parameter's type, and so helps to choose an instance.
    pub(super) type_name: Option<&'static str>,
}

impl Uniform {
    /// The value with these bytes. A `bool` is one byte.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { bytes, type_name: None }
    }

    /// Stands for a number that each run of a pipeline supplies.
    pub fn supplied() -> Self {
        Self::from_bytes(Vec::new())
    }

    /// Its bytes. One that is [supplied](Self::supplied) has none.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// For a parameter that has one type in all instances.
    pub fn new<T: Pod>(value: T) -> Self {
        Self::from_bytes(bytemuck::bytes_of(&value).to_vec())
    }

    /// For a parameter of a generic type.
    pub fn generic<T: Pod>(value: T) -> Self {
        Self { type_name: Some(any::type_name::<T>()), ..Self::new(value) }
    }
}

/// What a step of a pipeline takes for a `#[uniform]` number of the type `T`: a `T`, which is a constant of the plan, or a
/// [`Pipeline::number`](crate::Pipeline::number), which each run supplies.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither `{T}` nor a number of a pipeline")]
pub trait IntoUniform<T> {
    /// A number of the pipeline is appended to the step's `inputs`.
    #[doc(hidden)]
    fn into_uniform(self, inputs: &mut Vec<Value>) -> Uniform;
}

impl<T> IntoUniform<T> for Value {
    fn into_uniform(self, inputs: &mut Vec<Value>) -> Uniform {
        inputs.push(self);
        Uniform::supplied()
    }
}

impl IntoUniform<bool> for bool {
    fn into_uniform(self, _: &mut Vec<Value>) -> Uniform {
        Uniform::new(Bool::new(self))
    }
}

macro_rules! constants {
    ($($ty:ty),*) => {$(
        impl IntoUniform<$ty> for $ty {
            fn into_uniform(self, _: &mut Vec<Value>) -> Uniform {
                Uniform::new(self)
            }
        }
    )*};
}
constants!(Bool, u8, i8, u16, i16, u32, i32, u64, i64, usize, isize, f16, bf16, f32, f64);
