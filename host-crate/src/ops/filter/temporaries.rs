//! The memory between the passes of a filter that takes several.

use super::request::Request;
use crate::{
    error::{ErrorKind, Result},
    exec::{self, Temporary},
    runtime::Device,
    spec::number::DType,
    tensor::{Form, Shape, View, ViewMut},
};

/// The relative error of one rounding to `f32`.
pub const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

pub struct Temporaries<'a> {
    device: &'a Device,
    are_on_gpu: bool,
}

impl Temporaries<'_> {
    /// Runs `work` with its temporaries on the device. If they do not fit there they are on the host, and each pass streams.
    pub fn with(device: &Device, mut work: impl FnMut(&Temporaries) -> Result<()>) -> Result<()> {
        let are_on_gpu = device.gpu_side().is_some();
        match work(&Temporaries { device, are_on_gpu }) {
            Err(why) if are_on_gpu && why.kind() == ErrorKind::OutOfMemory => {
                work(&Temporaries { device, are_on_gpu: false })
            }
            outcome => outcome,
        }
    }

    /// Goes between passes from one temporary to another, in a call on host data. They would otherwise all be enqueued
    /// at once, where an interrupt cannot take them back.
    pub fn check_interrupt(&self) -> Result<()> {
        let cpu = self.device.cpu_side();
        if self.are_on_gpu && cpu.is_interruptible() {
            self.device.on_gpu(|gpu| gpu.wait())?;
        }
        cpu.check_interrupt()
    }

    pub fn take(&self, shape: &[usize], dtype: DType) -> Result<Temporary> {
        let form = Form { dtype, shape: Shape::new(shape)? };
        if self.are_on_gpu { Temporary::on_gpu(self.device, form) } else { Temporary::on_host(form) }
    }
}

/// Runs `request` on `src` and `dst` as if they had this `shape`. One whose strides cannot give it is packed.
pub fn run_reshaped(
    device: &Device,
    request: &Request,
    shape: &[usize],
    src: View,
    dst: ViewMut,
) -> Result<()> {
    let Some(from) = src.geometry.try_reshape(shape)? else {
        let mut packed = Temporary::beside(device, &src)?;
        exec::copy(device, src, packed.view_mut())?;
        return run_reshaped(device, request, shape, packed.view(), dst);
    };
    let Some(to) = dst.geometry.try_reshape(shape)? else {
        let mut packed = Temporary::beside(device, &dst.alias())?;
        run_reshaped(device, request, shape, src, packed.view_mut())?;
        return exec::copy(device, packed.view(), dst);
    };
    exec::run(device, request, [View { geometry: from, ..src }], ViewMut { geometry: to, ..dst })
}
