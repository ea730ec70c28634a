//! The memory between the passes of an operation that takes several.

use crate::{
    error::{ErrorKind, Result},
    exec::Temporary,
    runtime::Device,
    spec::number::DType,
    tensor::{Form, Shape},
};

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
