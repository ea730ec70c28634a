//! A histogram, as the executor sees it.

use super::{cpu, gpu};
use crate::{
    error::{Result, ensure},
    exec::{CpuPlan, GpuPlan, Job, Operation, Writes},
    runtime::{Cpu, Launcher},
    spec::number::DType,
    tensor::{Form, Shape, View},
};

pub struct Histogram;

impl Operation<1> for Histogram {
    fn result(&self, [x]: &[View; 1]) -> Result<Form> {
        let dtype = x.dtype();
        ensure!(
            matches!(dtype, DType::U8 | DType::U16),
            Unsupported,
            "a histogram is of u8 or u16, not of {dtype}"
        );
        Ok(Form { dtype: DType::I64, shape: Shape::line(1 << (8 * dtype.size())) })
    }

    fn writes(&self) -> Writes<'_> {
        Writes::Totals
    }

    fn on_gpu(&self, gpu: Launcher, job: &Job<1>) -> Result<impl GpuPlan<1>> {
        Ok(gpu::HistogramGpuPlan { dtype: job.form.dtype, facts: *gpu.facts() })
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<1>) -> impl CpuPlan<1> {
        cpu::HistogramCpuPlan::new(job.form, cpu)
    }
}
