//! The two element-wise operations, as the executor sees them.

use super::{cpu, gpu, spec::op::Op};
use crate::{
    error::{Result, ensure},
    exec::{self, CpuPlan, GpuPlan, Job, Operation},
    ops::checks::common_form,
    runtime::{Cpu, Device, Launcher},
    spec::number::DType,
    tensor::{Element, Form, View, ViewMut},
};

/// `op(a[i], b[i])`, on elements of one type.
pub struct Map {
    op: Op,
    /// The type and bits of the factor, if the operation has one.
    factor: Option<(DType, u64)>,
}

impl Map {
    pub fn new(op: Op) -> Self {
        Self { op, factor: None }
    }

    pub fn with_factor<T: Element>(op: Op, factor: T) -> Self {
        Self { op, factor: Some((T::TYPE, factor.to_word())) }
    }

    fn factor_bits(&self) -> u64 {
        self.factor.map_or(0, |(_, bits)| bits)
    }

    /// Not generic, so that the executor is compiled here and not in every crate that calls it.
    pub fn run(&self, device: &Device, inputs: [View; 2], out: ViewMut) -> Result<()> {
        exec::run(device, self, inputs, out)
    }
}

impl Operation<2> for Map {
    fn result(&self, inputs: &[View; 2]) -> Result<Form> {
        let form = common_form(inputs)?;
        if let Some((dtype, _)) = self.factor {
            ensure!(
                dtype == form.dtype,
                Mismatch,
                "the factor is {dtype}, but the elements are {}",
                form.dtype
            );
        }
        Ok(form)
    }

    fn works_in_place(&self) -> bool {
        true
    }

    fn on_gpu(&self, _: Launcher, job: &Job<2>) -> Result<impl GpuPlan<2>> {
        Ok(gpu::MapGpuPlan { dtype: job.form.dtype, op: self.op, factor: self.factor_bits() })
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<2>) -> impl CpuPlan<2> {
        let common = cpu::Loop::new(cpu.arch, &job.outputs[0]);
        cpu::MapCpuPlan { common, dtype: job.form.dtype, op: self.op, factor: self.factor_bits() }
    }
}

/// Each element as another type.
pub struct Convert {
    pub to: DType,
    pub saturate: bool,
}

impl Convert {
    /// As [`Map::run`].
    pub fn run(&self, device: &Device, x: View, out: ViewMut) -> Result<()> {
        exec::run(device, self, [x], out)
    }
}

impl Operation<1> for Convert {
    fn result(&self, [x]: &[View; 1]) -> Result<Form> {
        Ok(Form { dtype: self.to, ..x.form() })
    }

    fn works_in_place(&self) -> bool {
        true
    }

    fn on_gpu(&self, _: Launcher, job: &Job<1>) -> Result<impl GpuPlan<1>> {
        Ok(gpu::ConvertGpuPlan { from: job.form.dtype, to: self.to, saturate: self.saturate })
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<1>) -> impl CpuPlan<1> {
        let common = cpu::Loop::new(cpu.arch, &job.outputs[0]);
        cpu::ConvertCpuPlan { common, from: job.form.dtype, to: self.to, saturate: self.saturate }
    }
}
