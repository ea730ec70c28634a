//! All that a call of a safe kernel takes besides arrays.

use crate::{
    ops::{border::Border, reduce::Axes},
    spec::number::DType,
};
use bytemuck::Pod;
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
    /// For a stencil.
    pub border: Option<Border>,
    /// For a reduction: the axes of items that it merges. `None` is all of them.
    pub axes: Option<Axes>,
    /// For a selection that must not wait for the GPU: the length of its results. One further result, an `i64`, then
    /// counts the values, even those that had no room. The items past that count hold anything.
    pub capacity: Option<usize>,
}

/// The value of a `#[uniform]` parameter.
#[derive(Clone, Debug)]
pub struct Uniform {
    pub(super) bytes: Vec<u8>,
    /// If it is known, it must be the parameter's type, and so helps to choose an instance.
    pub(super) type_name: Option<&'static str>,
}

impl Uniform {
    /// The value with these bytes. A `bool` is one byte.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { bytes, type_name: None }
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
