//! A prefix sum, as the executor sees it.

use super::{cpu, gpu, lines::Lines, spec::Carries};
use crate::{
    error::Result,
    exec::{self, AxisSet, Chunk, StridedOperation, Temporary},
    runtime::{Allocation, Device},
    tensor::View,
};

pub struct RunningSum {
    axis: usize,
    /// The address of a `u32` that a kernel sets if a sum wraps, or 0.
    overflow: u64,
    /// Each line's sum up to the end of the previous chunk.
    carries: Option<Allocation>,
}

impl RunningSum {
    pub fn new(axis: usize, overflow: u64) -> Self {
        Self { axis, overflow, carries: None }
    }
}

/// Calls `work` with contiguous operands, copying through temporaries where those of `chunk` are not contiguous.
fn without_gaps(device: &Device, chunk: &Chunk, work: impl FnOnce(&Chunk) -> Result<()>) -> Result<()> {
    let room = |view: &View| (!view.is_contiguous()).then(|| Temporary::beside(device, view)).transpose();
    let (mut packed_input, mut packed_output) = (room(&chunk.inputs[0])?, room(&chunk.output)?);
    if let Some(packed) = &mut packed_input {
        exec::copy(device, chunk.inputs[0], packed.view_mut())?;
    }
    work(&Chunk {
        inputs: &[packed_input.as_ref().map_or(chunk.inputs[0], Temporary::view)],
        output: packed_output.as_mut().map_or(chunk.output, |packed| packed.view_mut().alias()),
        position: chunk.position,
    })?;
    packed_output.map_or(Ok(()), |packed| {
        // SAFETY: a chunk's output is borrowed exclusively.
        exec::copy(device, packed.view(), unsafe { chunk.output.assume_exclusive()? })
    })
}

impl StridedOperation for RunningSum {
    fn ordered_axes(&self) -> AxisSet {
        AxisSet::NONE.with(self.axis)
    }

    fn cost(&self) -> usize {
        32
    }

    unsafe fn on_gpu(&mut self, device: &Device, chunk: &Chunk) -> Result<()> {
        without_gaps(device, chunk, |chunk| {
            device.on_gpu(|gpu| {
                chunk.claim(gpu)?;
                let lines = Lines::new(&chunk.inputs[0], &chunk.output, self.axis);
                let before = self.carries.take().filter(|_| !chunk.position.is_first);
                self.carries = (!chunk.position.is_last)
                    .then(|| gpu.temporary(lines.count() * size_of::<u64>()))
                    .transpose()?;
                let address = |sums: &Option<Allocation>| sums.as_ref().map_or(0, Allocation::address);
                let carries = Carries {
                    before: address(&before),
                    after: address(&self.carries),
                    overflow: self.overflow,
                };
                // SAFETY: the operands and the carries are claimed.
                unsafe { gpu::scan(gpu, lines, carries) }
            })
        })
    }

    unsafe fn on_cpu(&self, device: &Device, chunk: &Chunk) -> Result<()> {
        without_gaps(device, chunk, |chunk| {
            // SAFETY: as the caller says, and a temporary is idle host memory too.
            unsafe { cpu::scan(device.cpu_side(), Lines::new(&chunk.inputs[0], &chunk.output, self.axis)) }
        })
    }
}
