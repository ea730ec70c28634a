//! A bilateral blur, as the executor sees it.

use super::{cpu, description::Bilateral, gpu};
use crate::{
    error::Result,
    exec::{CpuPlan, GpuPlan, Job, Operation},
    ops::image::{ImageShape, check_sample},
    runtime::{Cpu, Launcher},
    tensor::{Form, View},
};

impl Operation<1> for Bilateral {
    fn result(&self, [src]: &[View; 1]) -> Result<Form> {
        check_sample("a bilateral blur", src.dtype())?;
        ImageShape::checked(src.form(), 4)?;
        self.border.check_finite().map(|()| src.form())
    }

    fn axes_in_row(&self, axes: usize) -> Option<usize> {
        Some(ImageShape::axes_in_row(axes))
    }

    fn on_gpu(&self, gpu: Launcher, job: &Job<1>) -> Result<impl GpuPlan<1>> {
        Ok(gpu::BilateralGpuPlan { blur: *self, shape: ImageShape::of_job(job.form), facts: *gpu.facts() })
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<1>) -> impl CpuPlan<1> {
        cpu::BilateralCpuPlan::new(*self, ImageShape::of_job(job.form), job.outputs[0].images, cpu)
    }
}
