//! One pass of the radix selection, as a banded operation: histograms of one digit of the keys.

use super::{
    cpu, gpu,
    spec::{COUNTS, RadixPass},
};
use crate::{
    error::Result,
    exec::{CpuPlan, GpuPlan, Job, Operation, Split, Writes},
    runtime::{Cpu, Launcher},
    spec::number::DType,
    tensor::{Form, Shape, View},
};

pub struct RadixHistogram(pub RadixPass);

impl Operation<1> for RadixHistogram {
    fn result(&self, _: &[View; 1]) -> Result<Form> {
        Ok(Form { dtype: DType::I64, shape: Shape::line(COUNTS) })
    }

    fn writes(&self) -> Writes<'_> {
        Writes::Totals
    }

    fn on_gpu(&self, _: Launcher, job: &Job<1>) -> Result<impl GpuPlan<1>> {
        Ok(gpu::QuantileGpuPlan { dtype: job.form.dtype, pass: self.0 })
    }

    fn on_cpu(&self, _: &Cpu, job: &Job<1>) -> impl CpuPlan<1> {
        cpu::QuantileCpuPlan {
            dtype: job.form.dtype,
            pass: self.0,
            split: Split::of_elements(&job.inputs[0]),
        }
    }
}
