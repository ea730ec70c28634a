//! Copies between two views, in any direction.

use super::strided;
use crate::{
    error::Result,
    runtime::{Access, Allocation, Device, Home, Region, Space, zeroed},
    tensor::{Form, Slice, SliceMut, View, ViewMut},
};

/// Copies `from` to `to`, which must have the same form. Only contiguous elements cross the bus, so others are packed first.
pub fn copy(device: &Device, mut from: View, mut to: ViewMut) -> Result<()> {
    from.form().check_output(to.form())?;
    if from.is_contiguous() && to.is_contiguous() {
        // SAFETY: they have one size, and a `ViewMut` is an exclusive borrow.
        return unsafe { device.copy_bytes(from.span(), to.alias().span()) };
    }
    from.region = device.admit(from.region, Access::Read)?;
    to.region = device.admit(to.region, Access::Write)?;
    match (from.region.is_on_gpu(), to.region.is_on_gpu()) {
        (true, true) => device.on_gpu(|gpu| strided::on_gpu(gpu, from, to)),
        (false, false) => strided::on_cpu(device.cpu_side(), from, to),
        _ => {
            let scattered = if from.is_contiguous() { to.alias() } else { from };
            let mut packed = Temporary::beside(device, &scattered)?;
            copy(device, from, packed.view_mut())?;
            copy(device, packed.view(), to)
        }
    }
}

/// Room for a contiguous copy of a view.
pub struct Temporary {
    form: Form,
    memory: Memory,
}

enum Memory {
    Host(Vec<u64>),
    Device(Allocation),
}

impl Temporary {
    /// Room for `view`'s elements, on the same side of the bus as they are.
    pub fn beside(device: &Device, view: &View) -> Result<Self> {
        if view.region.is_on_gpu() { Self::on_gpu(device, view.form()) } else { Self::on_host(view.form()) }
    }

    pub fn on_host(form: Form) -> Result<Self> {
        Ok(Self { form, memory: Memory::Host(zeroed(form.bytes().div_ceil(size_of::<u64>()))?) })
    }

    pub fn on_gpu(device: &Device, form: Form) -> Result<Self> {
        Ok(Self { form, memory: Memory::Device(device.needs_gpu()?.pool.take(Space::Device, form.bytes())?) })
    }

    pub fn view(&self) -> View<'_> {
        let region = match &self.memory {
            Memory::Host(words) => Slice::from(words).region,
            Memory::Device(allocation) => on_device(allocation, self.form),
        };
        View::contiguous(region, self.form)
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        let region = match &mut self.memory {
            Memory::Host(words) => SliceMut::from(words).region,
            Memory::Device(allocation) => on_device(allocation, self.form),
        };
        ViewMut::contiguous(region, self.form)
    }
}

fn on_device(allocation: &Allocation, form: Form) -> Region<'_> {
    Region::new(allocation.address() as *const u8, form.bytes(), Home::Device(allocation))
}
