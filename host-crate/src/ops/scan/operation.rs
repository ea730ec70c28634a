//! A running sum, as the executor sees it.

use super::{cpu, gpu, lines::Lines, spec::Carries};
use crate::{
    error::Result,
    exec::{self, AxisSet, Piece, Temporary, Walked},
    runtime::{Allocation, Device},
    tensor::View,
};

pub struct Scan {
    axis: usize,
    /// The address of a `u32` that a kernel sets if a sum wraps, or 0.
    overflow: u64,
    /// Each line's sum up to the end of the last box.
    carries: Option<Allocation>,
}

impl Scan {
    pub fn new(axis: usize, overflow: u64) -> Self {
        Self { axis, overflow, carries: None }
    }
}

/// Gives `work` the operands of `piece`, by way of temporaries where they have gaps.
fn without_gaps(device: &Device, piece: &Piece, work: impl FnOnce(&Piece) -> Result<()>) -> Result<()> {
    let room = |view: &View| (!view.is_contiguous()).then(|| Temporary::beside(device, view)).transpose();
    let (mut packed_input, mut packed_output) = (room(&piece.inputs[0])?, room(&piece.output)?);
    if let Some(packed) = &mut packed_input {
        exec::copy(device, piece.inputs[0], packed.view_mut())?;
    }
    work(&Piece {
        inputs: &[packed_input.as_ref().map_or(piece.inputs[0], Temporary::view)],
        output: packed_output.as_mut().map_or(piece.output, |packed| packed.view_mut().alias()),
        corner: piece.corner,
    })?;
    packed_output.map_or(Ok(()), |packed| {
        // SAFETY: a piece's output is borrowed exclusively.
        exec::copy(device, packed.view(), unsafe { piece.output.assume_exclusive()? })
    })
}

impl Walked for Scan {
    fn ordered_axes(&self) -> AxisSet {
        AxisSet::NONE.with(self.axis)
    }

    fn cost(&self) -> usize {
        32
    }

    unsafe fn on_gpu(&mut self, device: &Device, piece: &Piece) -> Result<()> {
        without_gaps(device, piece, |piece| {
            device.on_gpu(|gpu| {
                piece.claim(gpu)?;
                let lines = Lines::new(&piece.inputs[0], &piece.output, self.axis);
                let before = self.carries.take().filter(|_| !piece.corner.is_first);
                self.carries = (!piece.corner.is_last)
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

    unsafe fn on_cpu(&self, device: &Device, piece: &Piece) -> Result<()> {
        without_gaps(device, piece, |piece| {
            // SAFETY: as the caller says, and a temporary is idle host memory too.
            unsafe { cpu::scan(device.cpu_side(), Lines::new(&piece.inputs[0], &piece.output, self.axis)) }
        })
    }
}
