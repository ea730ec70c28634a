//! The tensor that owns its memory.

use super::{
    buffer::Buffer,
    element::Element,
    geometry::Geometry,
    shape::{Form, Shape},
    slice::{Slice, SliceMut},
    view::{IntoView, IntoViewMut, View, ViewMut},
};
use crate::{
    error::{Result, error},
    runtime::{Device, Region},
    spec::number::DType,
};
use bytemuck::Pod;
use std::{fmt, sync::Arc};

/// A [`Buffer`] without its type.
trait UntypedBuffer: Send + Sync {
    fn region(&self) -> Region<'_>;
    fn region_mut(&mut self) -> Region<'_>;
}

impl<T: Pod + Send + Sync> UntypedBuffer for Buffer<T> {
    fn region(&self) -> Region<'_> {
        Slice::from(self).region
    }

    fn region_mut(&mut self) -> Region<'_> {
        SliceMut::from(self).region
    }
}

/// An array of up to 8 axes that knows its shape, its element type and its device.
///
/// Operations are methods that chain. Each takes its result's memory from the device's pool, and has an `_into` form
/// that writes a given output. On a GPU they only enqueue, so the data stays there until it is asked for.
///
/// ```
/// let device = ironwarp::Device::auto()?;
/// let grey = device.tensor((&[0_u8, 100, 0, 0, 100, 0], [2, 3]))?;
/// let blurred = grey.blur(0.5)?;
/// assert_eq!(blurred.select(0, 1)?.to_vec::<u8>()?, [11, 79, 11]);
/// assert_eq!(blurred.max(..)?.scalar::<u8>()?, 79);
/// # Ok::<(), ironwarp::Error>(())
/// ```
///
/// Like an `Arc`, it is cheap to clone. Clones, slices and the like share its memory, which can be written only while
/// one tensor has it.
#[derive(Clone)]
pub struct Tensor {
    memory: Arc<dyn UntypedBuffer>,
    dtype: DType,
    pub(crate) geometry: Geometry,
    device: Device,
}

/// # Shapes and views
impl Tensor {
    /// A tensor of zeros.
    pub fn zeros(device: &Device, shape: impl AsRef<[usize]>, dtype: DType) -> Result<Self> {
        let form = Form { dtype, shape: Shape::new(shape.as_ref())? };
        device.zeros::<u64>(words(form)).map(|buffer| Self::new(buffer, form))
    }

    /// A tensor that the caller fills before anything reads it.
    pub(crate) fn unfilled(device: &Device, form: Form) -> Result<Self> {
        device.unfilled::<u64>(words(form)).map(|buffer| Self::new(buffer, form))
    }

    fn new<T: Pod + Send + Sync>(buffer: Buffer<T>, Form { dtype, shape }: Form) -> Self {
        let device = buffer.device().clone();
        Self { memory: Arc::new(buffer), dtype, geometry: Geometry::contiguous(shape), device }
    }

    /// The device, and the stream, on which its operations run.
    pub fn device(&self) -> &Device {
        &self.device
    }

    axis_methods!(&Self);

    /// Repeated to fill `shape`, by NumPy's rules. Nothing is copied.
    pub fn broadcast(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        self.geometry.broadcast(shape.as_ref()).map(|geometry| self.with_geometry(geometry))
    }

    /// Borrows the elements.
    pub fn view(&self) -> View<'_> {
        View { region: self.memory.region(), dtype: self.dtype, geometry: self.geometry }
    }

    /// Borrows the elements for writing. To write a part of a tensor, slice this view.
    ///
    /// # Errors
    ///
    /// Another tensor shares the memory, or this one is broadcast.
    pub fn view_mut(&mut self) -> Result<ViewMut<'_>> {
        let memory = Arc::get_mut(&mut self.memory).ok_or_else(|| {
            error!(InvalidArgument, "a tensor cannot be written while a clone or a slice shares its memory")
        })?;
        let view = View { region: memory.region_mut(), dtype: self.dtype, geometry: self.geometry };
        // SAFETY: no other tensor has the memory, and this one is borrowed exclusively.
        unsafe { view.assume_exclusive() }
    }

    pub(crate) fn with_geometry(&self, geometry: Geometry) -> Self {
        Self { geometry, ..self.clone() }
    }

    /// The same memory, for `device`, which can use it.
    pub(crate) fn with_device(&self, device: &Device) -> Self {
        Self { device: device.clone(), ..self.clone() }
    }
}

/// Memory comes in words, which are aligned for every element type.
fn words(form: Form) -> usize {
    form.bytes().div_ceil(size_of::<u64>())
}

/// A tensor of one axis. Nothing is copied.
impl<T: Element> From<Buffer<T>> for Tensor {
    fn from(buffer: Buffer<T>) -> Self {
        let shape = Shape::line(buffer.len());
        Self::new(buffer, Form { dtype: T::TYPE, shape })
    }
}

impl<'a> IntoView<'a> for &'a Tensor {
    fn into_view(self) -> Result<View<'a>> {
        Ok(self.view())
    }
}

impl<'a> IntoViewMut<'a> for &'a mut Tensor {
    fn into_view_mut(self) -> Result<ViewMut<'a>> {
        self.view_mut()
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe(&format!("Tensor on {}", self.device), f)
    }
}
