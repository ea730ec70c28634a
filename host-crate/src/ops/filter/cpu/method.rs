//! Chooses how the tiles of an image are filtered.

#[cfg(target_arch = "x86_64")]
use super::fixed::Pairs;
use super::{
    float::FloatFilter,
    lines::LineBuffer,
    narrow::{self, NarrowFilter},
    task::FilterTask,
};
use crate::{
    error::Result,
    ops::filter::{fit::FittedFilter, spec::tuning::TAP_SEGMENT},
    spec::number::DType,
};
use pulp::Arch;

pub enum CpuFilterMethod {
    #[cfg(target_arch = "x86_64")]
    FixedPoint(Pairs),
    /// Along the rows, with sums of this type.
    Floats(DType),
    /// Down the columns, with sums of this type.
    Narrow(DType),
}

impl CpuFilterMethod {
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    pub fn new(fitted: &FittedFilter, arch: Arch) -> Self {
        // A general kernel is summed column by column, however long that is.
        let sum = || fitted.sum_type(if fitted.is_separable() { TAP_SEGMENT } else { usize::MAX });
        if narrow::suits(fitted.shape) {
            return Self::Narrow(sum());
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(pairs) = Pairs::new(fitted, arch) {
            return Self::FixedPoint(pairs);
        }
        Self::Floats(sum())
    }

    /// `task` has the filter for which the method was chosen.
    pub fn run(&self, task: FilterTask, scratch: &mut LineBuffer) -> Result<()> {
        let arch = task.cpu.arch;
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::FixedPoint(pairs) => pairs.run(arch, task),
            Self::Floats(DType::F32) => arch.dispatch(FloatFilter::<f32>::new(task, scratch)),
            Self::Floats(_) => arch.dispatch(FloatFilter::<f64>::new(task, scratch)),
            Self::Narrow(DType::F32) => arch.dispatch(NarrowFilter::<f32>::new(task, scratch)),
            Self::Narrow(_) => arch.dispatch(NarrowFilter::<f64>::new(task, scratch)),
        }
    }
}
