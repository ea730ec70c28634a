//! A resize, as the executor sees it.

use super::{cpu, description::Resizer, fit::FittedResize, gpu};
use crate::{
    error::Result,
    exec::{CpuPlan, GpuPlan, Job, Operation},
    ops::image::ImageShape,
    runtime::{Cpu, Launcher},
    tensor::{Form, View},
};

impl Operation<1> for Resizer {
    fn result(&self, [src]: &[View; 1]) -> Result<Form> {
        FittedResize::new(self, src.form())?.result(src.form())
    }

    fn axes_in_row(&self, axes: usize) -> Option<usize> {
        Some(ImageShape::axes_in_row(axes))
    }

    fn on_gpu(&self, gpu: Launcher, job: &Job<1>) -> Result<impl GpuPlan<1>> {
        gpu::ResizeGpuPlan::new(gpu, FittedResize::new(self, job.form)?, job.cpu)
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<1>) -> impl CpuPlan<1> {
        cpu::ResizeCpuPlan::new(
            FittedResize::new(self, job.form).expect("a job has been checked"),
            job.outputs[0].images,
            cpu,
        )
    }
}
