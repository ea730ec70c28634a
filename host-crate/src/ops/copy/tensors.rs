//! The copies that need no other crate.

use crate::{
    error::{Result, ensure},
    exec,
    runtime::{Device, GpuInfo, Home, Region, zeroed},
    tensor::{Element, IntoView, IntoViewMut, Tensor, View, ViewMut},
};

/// # Tensors
impl Device {
    /// A tensor on this device that holds a copy of `data`. [`IntoView`] lists what that can be.
    ///
    /// ```
    /// let device = ironwarp::Device::auto()?;
    /// let matrix = device.tensor((&[1, 2, 3, 4, 5, 6], [2, 3]))?;
    /// assert_eq!(matrix.permute([1, 0])?.to_vec::<i32>()?, [1, 4, 2, 5, 3, 6]);
    /// # Ok::<(), ironwarp::Error>(())
    /// ```
    pub fn tensor<'a>(&self, data: impl IntoView<'a>) -> Result<Tensor> {
        let data = data.into_view()?;
        let mut tensor = Tensor::unfilled(self, data.form())?;
        exec::copy(self, data, tensor.view_mut()?)?;
        Ok(tensor)
    }

    /// Copies between any two views of one type and shape, in any direction.
    pub fn copy_view<'a, 'b>(&self, from: impl IntoView<'a>, to: impl IntoViewMut<'b>) -> Result<()> {
        exec::copy(self, from.into_view()?, to.into_view_mut()?)
    }
}

/// # Copies
impl Tensor {
    /// Copies the elements to `out`, which has the same type and shape.
    pub fn copy_into<'a>(&self, out: impl IntoViewMut<'a>) -> Result<()> {
        self.device().copy_view(self, out)
    }

    /// Waits for the elements, and returns them row by row. `T` must be their type.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let (own, wanted) = (self.dtype(), T::TYPE);
        ensure!(own == wanted, Mismatch, "the tensor holds {own}, not {wanted}; convert it first");
        let mut elements = zeroed(self.len())?;
        self.copy_into((&mut elements, self.shape()))?;
        Ok(elements)
    }

    /// Waits for the one element of a tensor such as a sum, and returns it. `T` must be its type.
    pub fn scalar<T: Element>(&self) -> Result<T> {
        ensure!(self.len() == 1, Mismatch, "a tensor of shape {:?} is not one element", self.shape());
        Ok(self.to_vec()?[0])
    }

    /// The same elements, row by row with no gaps. They are copied only if they do not lie so already.
    pub fn contiguous(&self) -> Result<Self> {
        if self.is_contiguous() { Ok(self.clone()) } else { self.device().tensor(self) }
    }

    /// The same elements in the same order, in another shape. They are copied only if no strides can give that.
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        match self.geometry.try_reshape(shape.as_ref())? {
            Some(geometry) => Ok(self.with_geometry(geometry)),
            None => self.contiguous()?.reshape(shape),
        }
    }

    /// The tensor on `device`, whose stream its operations then use. It is copied only to another GPU, or between a
    /// GPU and the CPU.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        let (from, to) =
            (self.device().gpu_info().map(GpuInfo::index), device.gpu_info().map(GpuInfo::index));
        if from == to {
            return Ok(self.with_device(device));
        }
        if from.is_none() {
            let view = self.view();
            return device.tensor(View { region: as_host(view.region), ..view });
        }
        let mut on_cpu = Self::unfilled(&Device::cpu(), self.view().form())?;
        let out = on_cpu.view_mut()?;
        self.copy_into(ViewMut { region: as_host(out.region), ..out })?;
        on_cpu.to_device(device)
    }
}

/// The memory of a tensor on the CPU, as the ordinary memory that it is, which any device may use.
fn as_host(region: Region) -> Region {
    Region { home: Home::Host, ..region }
}
