//! A reduction, as the executor sees it.

use super::{
    cpu,
    fold::{Fold, with_reduction},
    gpu,
    spec::{Ask, Reduction},
};
use crate::{
    error::{Result, ensure},
    exec::{self, CpuPlan, GpuPlan, Job, Merge, Operation, Split, Summary, Writes},
    ops::checks::common_form,
    runtime::{Cpu, Device, Launcher, overflow},
    spec::number::DType,
    tensor::{Form, Shape, View, ViewMut, with_type},
};

/// What a caller can ask for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Statistic {
    Sum,
    Dot,
    Mean,
    Var,
    Min,
    Max,
    ArgMin,
    ArgMax,
}

/// A statistic of all the elements. Only a dot product reads the second input; the others are given the first twice.
#[derive(Clone, Copy)]
pub struct Reduce {
    statistic: Statistic,
    dtype: DType,
}

impl Reduce {
    pub fn new(statistic: Statistic, dtype: DType) -> Self {
        Self { statistic, dtype }
    }

    /// The reduction that gives the statistic, and what to take from its state.
    fn recipe(&self) -> (Fold, Ask) {
        match self.statistic {
            Statistic::Sum => (Fold::Sum, Ask::Result),
            Statistic::Dot => (Fold::Dot, Ask::Result),
            Statistic::Mean => (Fold::Sum, Ask::Mean),
            Statistic::Var => (Fold::Var, Ask::Result),
            Statistic::Min => (Fold::Min, Ask::Element),
            Statistic::Max => (Fold::Max, Ask::Element),
            Statistic::ArgMin => (Fold::Min, Ask::Result),
            Statistic::ArgMax => (Fold::Max, Ask::Result),
        }
    }

    /// The form of the result. A total of unsigned elements has the bits of a `u64`.
    pub fn answer(&self) -> Form {
        let dtype = match self.statistic {
            Statistic::Min | Statistic::Max => self.dtype,
            Statistic::Mean | Statistic::Var => DType::F64,
            Statistic::Sum | Statistic::Dot if self.dtype.is_float() => DType::F64,
            Statistic::Sum | Statistic::Dot | Statistic::ArgMin | Statistic::ArgMax => DType::I64,
        };
        Form { dtype, shape: Shape::SCALAR }
    }

    /// Not generic, so that the executor is compiled here and not in every crate that calls it.
    pub fn run(&self, device: &Device, inputs: [View; 2], out: ViewMut) -> Result<()> {
        exec::run(device, self, inputs, out)
    }
}

impl Operation<2> for Reduce {
    fn result(&self, inputs: &[View; 2]) -> Result<Form> {
        let has_elements = common_form(inputs)?.shape.elements() > 0;
        let is_total = matches!(self.statistic, Statistic::Sum | Statistic::Dot);
        ensure!(has_elements || is_total, Empty, "the input has no elements");
        Ok(self.answer())
    }

    fn writes(&self) -> Writes<'_> {
        Writes::Summary(self)
    }

    fn on_gpu(&self, _: Launcher, job: &Job<2>) -> Result<impl GpuPlan<2>> {
        let (fold, ask) = self.recipe();
        Ok(gpu::Plan { fold, dtype: self.dtype, ask: if job.is_on_gpu() { ask } else { Ask::State } })
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<2>) -> impl CpuPlan<2> {
        cpu::Plan {
            arch: cpu.arch,
            split: Split::of_elements(&job.inputs[0]),
            fold: self.recipe().0,
            dtype: self.dtype,
        }
    }
}

impl Merge for Reduce {
    fn merge(&self, summaries: &[Summary], elements: usize) -> Result<u64> {
        let (fold, ask) = self.recipe();
        let answer = with_reduction!(fold, self.dtype, T, R => {
            let state = summaries.iter().copied().reduce(<R as Reduction<T>>::merge);
            <R as Reduction<T>>::answer(state.unwrap_or(<R as Reduction<T>>::EMPTY), ask, elements as u64)
        });
        answer.ok_or_else(overflow)
    }
}
