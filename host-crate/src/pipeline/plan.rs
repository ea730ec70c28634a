//! A finished pipeline.

use super::{
    call::PlannedCall,
    memory::{MemoryPlan, Storage},
    merge,
    record::Recordings,
};
use crate::{
    error::Result,
    ops::declare::{Cost, Dataflow, Node, Value, Work},
};
use std::{fmt, sync::Arc};

/// A [`Pipeline`](crate::Pipeline) that is ready to run, any number of times, on any device and from any thread.
///
/// Neighbouring formulas, with the views between them and a reduction after them, have been merged into one kernel.
/// Intermediate arrays share memory wherever their lifetimes allow.
#[derive(Clone)]
pub struct Plan {
    inputs: Vec<Value>,
    outputs: Vec<Value>,
    calls: Vec<PlannedCall>,
    /// How many values there are.
    pub(super) values: usize,
    /// The nodes that the outputs need.
    pub(super) nodes: Vec<Node>,
    /// The nodes that copy outputs which are views, inputs or repeats into memory of their own.
    pub(super) copies: Vec<Node>,
    pub(super) memory: MemoryPlan,
    pub(super) recordings: Option<Arc<Recordings>>,
}

impl Plan {
    pub(super) fn new(
        mut flow: Dataflow,
        inputs: Vec<Value>,
        outputs: Vec<Value>,
        calls: Vec<PlannedCall>,
    ) -> Result<Self> {
        let count = flow.values;
        let calls = needed(calls, count, &outputs, |call| [&call.inputs, &call.results]);
        let nodes =
            needed(std::mem::take(&mut flow.nodes), count, &outputs, |node| [&node.inputs, &node.outputs]);

        let mut is_writable = vec![false; count];
        for node in nodes.iter().filter(|node| !matches!(node.work, Work::View(_))) {
            node.outputs.iter().for_each(|output| is_writable[output.index] = true);
        }
        let own = |&output: &Value| {
            if std::mem::take(&mut is_writable[output.index]) { output } else { flow.copy(output) }
        };
        let stored: Vec<Value> = outputs.iter().map(own).collect();

        let all: Vec<&Node> = nodes.iter().chain(&flow.nodes).collect();
        let is_merged = merge::choose(&all, flow.values, &stored)?;
        let memory = MemoryPlan::new(&all, &inputs, &stored, &is_merged);
        Ok(Self {
            inputs,
            outputs,
            calls,
            values: flow.values,
            nodes,
            copies: flow.nodes,
            memory,
            recordings: None,
        })
    }

    /// The same plan, which records its first run on a GPU as a CUDA graph, and replays that graph from then on. A run
    /// then costs the host one launch, however many kernels it has. Its results are the same, bit for bit.
    ///
    /// Each run may have other operands. A further graph is recorded for other strides, alignments or
    /// [numbers](crate::Pipeline::number), and keeps its intermediate arrays for as long as the plan lives. Where no graph can
    /// serve, the plan runs as usual: on the CPU, with operands in host memory, or if an operation waits for the GPU.
    pub fn recorded(&self) -> Self {
        Self { recordings: Some(Arc::new(Recordings::new(false))), ..self.clone() }
    }

    /// The same plan. If it is one kernel launch, it keeps that launch once it has run a few times, and repeats it with new
    /// addresses, which skips the checks and the choice of a kernel. Unlike [`recorded`](Self::recorded), it keeps no
    /// intermediate arrays.
    pub fn with_cached_launch(self) -> Self {
        Self { recordings: (self.stages() == 1).then(|| Arc::new(Recordings::new(true))), ..self }
    }

    /// Whether an output may be the very elements of an input, because the plan is one element-wise kernel.
    pub fn works_in_place(&self) -> bool {
        let is_elementwise =
            |node: &Node| matches!(node.work, Work::Elementwise(_)) || node.conduct.works_in_place;
        self.stages() == 1 && self.all_nodes().all(is_elementwise)
    }

    /// Whether it can run on the CPU device. It cannot if it has a kernel that was loaded from PTX alone.
    pub fn runs_on_cpu(&self) -> bool {
        self.calls
            .iter()
            .filter_map(PlannedCall::kernel)
            .all(|(kernel, _)| kernel.instances()[0].runs_on_cpu())
    }

    /// Whether its output may be the very elements of its first input, whatever the other inputs overlap, because the plan is
    /// one scatter. Only the selected elements are then written.
    pub fn updates_in_place(&self) -> bool {
        matches!((&self.nodes[..], &self.copies[..]), ([node], []) if node.conduct.updates_first_input && node.inputs == self.inputs)
    }

    /// How many CUDA graphs a [`recorded`](Self::recorded) plan holds.
    pub fn graphs(&self) -> usize {
        self.recordings.as_ref().map_or(0, |recordings| recordings.count())
    }

    /// The type and shape of each input, in order.
    pub fn inputs(&self) -> &[Value] {
        &self.inputs
    }

    /// The type and shape of each output, in order. Where a length depends on the data, the shape is its capacity.
    pub fn outputs(&self) -> &[Value] {
        &self.outputs
    }

    /// The calls that the outputs need, in order.
    pub fn calls(&self) -> &[PlannedCall] {
        &self.calls
    }

    /// How many stages write memory. Each is one kernel or a few.
    pub fn stages(&self) -> usize {
        let writes = |output: &Value| {
            matches!(self.memory.storage[output.index], Storage::Output(_) | Storage::Slot(_))
        };
        self.all_nodes().filter(|node| node.outputs.iter().any(writes)).count()
    }

    /// An estimate of its time on data that lies on the device that computes.
    pub fn cost(&self) -> Cost {
        self.all_nodes().map(|node| node.cost).sum()
    }

    /// The same for inputs and outputs in host memory, which a GPU has to transfer.
    pub fn cost_from_host(&self) -> Cost {
        self.cost() + Cost::of_transfer(self.operand_bytes())
    }

    /// The bytes of its inputs and outputs.
    pub fn operand_bytes(&self) -> usize {
        self.inputs.iter().chain(&self.outputs).map(|value| value.form.bytes()).fold(0, usize::saturating_add)
    }

    /// About the most memory that a run takes beside its inputs and outputs, in bytes.
    pub fn temporary_bytes(&self) -> usize {
        let scratch = self.all_nodes().map(|node| node.scratch).max().unwrap_or(0);
        self.memory.slots.iter().copied().fold(scratch, usize::saturating_add)
    }

    pub(super) fn all_nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().chain(&self.copies)
    }
}

/// Those of the `steps` that the `outputs` need. `operands` gives a step's inputs and its results.
fn needed<T>(
    mut steps: Vec<T>,
    values: usize,
    outputs: &[Value],
    operands: fn(&T) -> [&Vec<Value>; 2],
) -> Vec<T> {
    let mut is_needed = vec![false; values];
    outputs.iter().for_each(|output| is_needed[output.index] = true);
    steps.reverse();
    steps.retain(|step| {
        let [inputs, results] = operands(step);
        let stays = results.iter().any(|result| is_needed[result.index]);
        inputs.iter().for_each(|input| is_needed[input.index] |= stays);
        stays
    });
    steps.reverse();
    steps
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Plan");
        fields
            .field("inputs", &self.inputs)
            .field("outputs", &self.outputs)
            .field("stages", &self.stages())
            .finish()
    }
}
