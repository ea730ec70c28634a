//! Compaction as a whole-array operation.

use super::{cpu, description::Compaction, gpu};
use crate::{
    error::Result,
    exec::{StagedOperands, WholeArrayOperation},
    runtime::{Device, Facts, Launcher},
    tensor::{Form, View},
};

impl WholeArrayOperation for Compaction {
    fn results(&self, inputs: &[View]) -> Result<impl IntoIterator<Item = Form>> {
        self.forms(&inputs.iter().map(View::form).collect::<Vec<Form>>())
    }

    fn count_of(&self, output: usize) -> Option<usize> {
        (output == 0 && !matches!(self, Self::Count)).then_some(1)
    }

    fn scratch_bytes(&self, _: &Facts, inputs: &[View]) -> usize {
        gpu::CompactionScratch::of(*self, inputs).bytes
    }

    unsafe fn on_gpu(&mut self, _: &Device, gpu: Launcher, operands: StagedOperands) -> Result<()> {
        // SAFETY: as the caller says.
        unsafe { gpu::compact(gpu, *self, &operands) }
    }

    fn on_cpu(&mut self, cpu: &Device, operands: StagedOperands) -> Result<()> {
        cpu::compact(cpu.cpu_side(), *self, operands)
    }
}
