//! A filter, as the executor sees it.

use super::{cpu, description::Filter, fit::Fitted, gpu};
use crate::{
    error::{Result, ensure},
    exec::{CpuPlan, GpuPlan, Job, Operation},
    ops::image::ImageShape,
    runtime::{Cpu, Launcher},
    spec::number::DType,
    tensor::{Form, View},
};

impl Operation<1> for Filter {
    fn result(&self, [src]: &[View; 1]) -> Result<Form> {
        let dtype = src.dtype();
        ensure!(
            matches!(dtype, DType::U8 | DType::U16 | DType::F32 | DType::F64),
            Unsupported,
            "a filter takes u8, u16, f32 or f64, not {dtype}; convert the tensor first"
        );
        ImageShape::checked(src.form(), 4)?;
        self.border().check_finite()?;
        Ok(src.form())
    }

    fn axes_in_row(&self, axes: usize) -> Option<usize> {
        Some(ImageShape::axes_in_row(axes))
    }

    fn works_in_place(&self) -> bool {
        self.size() == (1, 1)
    }

    fn on_gpu(&self, gpu: Launcher, job: &Job<1>) -> Result<impl GpuPlan<1>> {
        gpu::plan(gpu, self, ImageShape::of_job(job.form), job)
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<1>) -> impl CpuPlan<1> {
        cpu::Plan::new(Fitted::new(self, ImageShape::of_job(job.form)), job.output.images, cpu)
    }
}
