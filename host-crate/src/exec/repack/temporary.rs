//! A contiguous array that lasts for part of a call.

use crate::{
    error::Result,
    runtime::{Allocation, Device, Home, Region, Space, zeroed},
    tensor::{Form, Slice, SliceMut, View, ViewMut},
};

/// A contiguous array in host or device memory. Device memory comes from the pool, and starts uninitialised.
pub struct Temporary {
    form: Form,
    memory: TemporaryMemory,
}

enum TemporaryMemory {
    Host(Vec<u64>),
    Device(Allocation),
}

impl Temporary {
    /// For a packed copy of `view`: in device memory if `view` is, and else in host memory.
    pub fn beside(device: &Device, view: &View) -> Result<Self> {
        if view.region.is_on_gpu() { Self::on_gpu(device, view.form()) } else { Self::on_host(view.form()) }
    }

    pub fn on_host(form: Form) -> Result<Self> {
        Ok(Self { form, memory: TemporaryMemory::Host(zeroed(form.bytes().div_ceil(size_of::<u64>()))?) })
    }

    pub fn on_gpu(device: &Device, form: Form) -> Result<Self> {
        Ok(Self { form, memory: TemporaryMemory::Device(device.allocate(Space::Device, form.bytes())?) })
    }

    pub fn view(&self) -> View<'_> {
        let region = match &self.memory {
            TemporaryMemory::Host(words) => Slice::from(words).region,
            TemporaryMemory::Device(allocation) => on_device(allocation, self.form),
        };
        View::contiguous(region, self.form)
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        let region = match &mut self.memory {
            TemporaryMemory::Host(words) => SliceMut::from(words).region,
            TemporaryMemory::Device(allocation) => on_device(allocation, self.form),
        };
        ViewMut::contiguous(region, self.form)
    }
}

fn on_device(allocation: &Allocation, form: Form) -> Region<'_> {
    Region::new(allocation.address() as *const u8, form.bytes(), Home::Device(allocation))
}
