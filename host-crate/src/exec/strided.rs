//! Runs strided operations: those whose kernels take operands of any strides, without packing.
//!
//! On a GPU the work goes chunk by chunk. A host operand's part of each chunk is staged in device memory. Chunks shrink
//! until one fits the free memory, so host data may be larger than the GPU's memory.

use super::{
    overlap::check_apart,
    repack::{Temporary, copy},
    tiling::{AxisSet, ChunkPosition, Chunking},
};
use crate::{
    error::{ErrorKind, Result},
    runtime::{Access, Device, Facts, JobOutcome, Launcher, shrinking},
    spec::walk::MOST_ELEMENTS,
    tensor::{MAX_AXES, View, ViewMut},
};

/// The most bytes of host operands in a chunk. Each transfer is then long enough to be pipelined over several streams.
const STAGED_BYTES: usize = 128 << 20;

/// The operands of a call, or the same N-dimensional slice of each. They are not empty.
pub struct Chunk<'a> {
    /// At least one. All have one shape.
    pub inputs: &'a [View<'a>],
    /// It has that shape too, but with length 1 along reduced axes. It is borrowed exclusively.
    pub output: View<'a>,
    pub position: ChunkPosition,
}

impl Chunk<'_> {
    /// Makes `gpu`'s stream wait for conflicting work on the operands on other streams.
    pub fn claim(&self, gpu: Launcher) -> Result<()> {
        self.inputs.iter().try_for_each(|input| gpu.claim(&input.region, Access::Read))?;
        gpu.claim(&self.output.region, Access::Write)
    }
}

/// An operation on operands of one shape and any strides.
pub trait StridedOperation {
    /// The axes along which a chunk needs state from the chunk before it: those that are reduced or scanned.
    fn ordered_axes(&self) -> AxisSet {
        AxisSet::NONE
    }

    /// Roughly, the instructions that an element takes.
    fn cost(&self) -> usize;

    /// Enqueues the work of `chunk`. An output that several chunks add to is written by the last of them.
    ///
    /// # Safety
    ///
    /// The operands are memory of the device's GPU, and have at most `MOST_ELEMENTS`.
    unsafe fn on_gpu(&mut self, device: &Device, chunk: &Chunk) -> Result<()>;

    /// Does the whole call, as one chunk.
    ///
    /// # Safety
    ///
    /// The operands are idle host memory.
    unsafe fn on_cpu(&self, device: &Device, chunk: &Chunk) -> Result<()>;
}

/// Runs `operation` on operands whose shapes are as [`Chunk`] says. An input may be the output, element for element.
pub fn run_strided(
    device: &Device,
    operation: &mut dyn StridedOperation,
    inputs: &[View],
    output: ViewMut,
) -> Result<()> {
    let output = output.alias();
    for input in in_memory(inputs) {
        device.admit(input.region, Access::Read)?;
        let layout = |view: &View| (view.dtype.size(), view.geometry.shape);
        check_apart(input, &output, layout(input) == layout(&output) && input.strides() == output.strides())?;
    }
    device.admit(output.region, Access::Write)?;
    if inputs[0].is_empty() {
        return Ok(());
    }
    let whole = Chunk {
        inputs,
        output,
        position: ChunkPosition { indices: [0; MAX_AXES], is_first: true, is_last: true },
    };
    let Some(gpu) = device.gpu_side() else {
        // SAFETY: the CPU has admitted the operands, and a `ViewMut` is an exclusive borrow.
        return unsafe { operation.on_cpu(device, &whole) };
    };

    let most = largest_launch(&gpu.info.facts, operation.cost());
    let on_host = in_memory(inputs).chain([&output]).filter(|view| !view.region.is_on_gpu());
    match on_host.map(|view| view.dtype.size()).sum::<usize>() {
        // SAFETY: all operands are on the GPU, and are few enough.
        0 if inputs[0].len() <= most => unsafe { operation.on_gpu(device, &whole) },
        staged => shrinking(STAGED_BYTES, |bytes| {
            run_chunks(
                device,
                operation,
                &whole,
                bytes.checked_div(staged).map_or(most, |fitting| fitting.min(most)),
            )
        }),
    }
}

/// The inputs that are not an expression's indices.
fn in_memory<'a, 'b>(inputs: &'a [View<'b>]) -> impl DoubleEndedIterator<Item = &'a View<'b>> {
    inputs.iter().filter(|input| !input.is_index())
}

/// The most elements of `cost` instructions each that a GPU finishes long before a display's watchdog would end it.
pub fn largest_launch(facts: &Facts, cost: usize) -> usize {
    /// The fewest that a multiprocessor of any supported GPU issues, counting each lane.
    const INSTRUCTIONS_A_CLOCK: usize = 64;
    (facts.clocks_a_launch() * facts.multiprocessors * INSTRUCTIONS_A_CLOCK / cost).min(MOST_ELEMENTS)
}

fn run_chunks(
    device: &Device,
    operation: &mut dyn StridedOperation,
    whole: &Chunk,
    most: usize,
) -> Result<JobOutcome> {
    let largest =
        in_memory(whole.inputs).rev().max_by_key(|input| input.span().bytes).unwrap_or(&whole.inputs[0]);
    let chunking = Chunking::new(largest, operation.ordered_axes(), most);
    for (number, position) in chunking.positions().enumerate() {
        match run_chunk(device, operation, whole, &chunking, position) {
            Err(error) if number == 0 && error.kind() == ErrorKind::OutOfMemory => {
                return Ok(JobOutcome::OutOfMemory(error));
            }
            outcome => outcome?,
        }
    }
    Ok(JobOutcome::Done)
}

fn run_chunk(
    device: &Device,
    operation: &mut dyn StridedOperation,
    whole: &Chunk,
    chunking: &Chunking,
    position: ChunkPosition,
) -> Result<()> {
    let stage = |part: &View| {
        (!part.region.is_on_gpu() && !part.is_index()).then(|| StagedOperand::new(device, part)).transpose()
    };
    let output = chunking.part(whole.output, &position);
    let mut staged_output = stage(&output)?;
    let mut inputs = vec![output; whole.inputs.len()];
    let mut staged_inputs: Vec<Option<StagedOperand>> = inputs.iter().map(|_| None).collect();
    for ((input, staged), &original) in inputs.iter_mut().zip(&mut staged_inputs).zip(whole.inputs) {
        *input = chunking.part(original, &position);
        *staged = stage(input)?;
        if let Some(staged) = staged {
            copy(device, staged.in_buffer_order(*input)?, staged.buffer.view_mut())?;
            *input = staged.in_place_of(input)?;
        }
    }

    let target = staged_output.as_mut().map_or(Ok(output), |staged| staged.in_place_of(&output))?;
    // SAFETY: each operand lies on the GPU or has been staged there, and the chunk is small enough.
    unsafe { operation.on_gpu(device, &Chunk { inputs: &inputs, output: target, position })? };

    let is_written = position.is_last || whole.output.shape() == whole.inputs[0].shape();
    match staged_output.filter(|_| is_written) {
        Some(staged) => {
            // SAFETY: this is a part of the output, which is borrowed exclusively.
            copy(device, staged.buffer.view(), unsafe { staged.in_buffer_order(output)?.assume_exclusive()? })
        }
        None => Ok(()),
    }
}

/// Device memory for a host operand. It keeps the operand's axis order in memory, and stores broadcast elements once.
struct StagedOperand {
    buffer: Temporary,
    /// The operand's axes, from the greatest stride down.
    order: [usize; MAX_AXES],
}

impl StagedOperand {
    fn new(device: &Device, view: &View) -> Result<Self> {
        let order = view.geometry.memory_order();
        Ok(Self { buffer: Temporary::on_gpu(device, in_memory_order(*view, &order)?.form())?, order })
    }

    /// `view`, with the buffer's shape.
    fn in_buffer_order<'a>(&self, view: View<'a>) -> Result<View<'a>> {
        in_memory_order(view, &self.order)
    }

    /// The buffer, with the shape of `view`.
    fn in_place_of(&self, view: &View) -> Result<View<'_>> {
        let mut places = [0; MAX_AXES];
        self.order.iter().enumerate().for_each(|(place, &axis)| places[axis] = place);
        self.buffer.view().permute(&places[..view.shape().len()])?.broadcast(view.shape())
    }
}

/// `view` without its broadcast repeats, and with its axes in `order`.
fn in_memory_order<'a>(view: View<'a>, order: &[usize; MAX_AXES]) -> Result<View<'a>> {
    let axes = view.shape().len();
    let mut repeated = (0..axes).filter(|&axis| view.strides()[axis] == 0);
    repeated.try_fold(view, |view, axis| view.slice(axis, ..1))?.permute(&order[..axes])
}
