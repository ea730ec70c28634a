//! Runs a plan's nodes in order.

use super::{memory::Storage, numbers::number_in, plan::Plan};
use crate::{
    error::{Error, Result, ensure, error},
    exec::{self, Temporary},
    ops::{
        declare::{Node, Value, Work},
        expression::{Expr, NumberKind},
        temporaries::Temporaries,
    },
    runtime::Device,
    spec::number::DType,
    tensor::{Tensor, View, ViewMut},
};

/// A value that no memory of its own holds.
enum Derived<'a> {
    View(View<'a>),
    Expr(Expr<'a>),
}

impl Plan {
    /// Runs it on `device`, with a new tensor there for each output. On a GPU it only enqueues, unless an operation says
    /// that it waits, or an input is in host memory.
    pub fn run(&self, device: &Device, inputs: &[View]) -> Result<Vec<Tensor>> {
        let unfilled = |output: &Value| Tensor::unfilled(device, output.form);
        let mut results: Vec<Tensor> = self.outputs().iter().map(unfilled).collect::<Result<_>>()?;
        self.run_into(
            device,
            inputs,
            &mut results.iter_mut().map(Tensor::view_mut).collect::<Result<Vec<_>>>()?,
        )?;
        for (place, output) in self.outputs().iter().enumerate() {
            if let Some(count) = self.outputs().iter().position(|other| Some(other.index) == output.length) {
                // A user's selection also counts the values that had no room.
                let len = output.shape()[0].min(results[count].scalar::<i64>()? as usize);
                results[place] = results[place].slice(0, ..len)?;
            }
        }
        Ok(results)
    }

    /// Runs it into the caller's `outputs`. Any operand may be in host memory, and be larger than the GPU's.
    ///
    /// The intermediate arrays lie on the GPU, or on the host if the GPU has no room for them.
    pub fn run_into(&self, device: &Device, inputs: &[View], outputs: &mut [ViewMut]) -> Result<()> {
        self.check_operands(inputs, outputs)?;
        let run = |device: &Device, inputs: &[View], outputs: &mut [ViewMut]| {
            self.run_stages(device, inputs, outputs)
        };
        match &self.recordings {
            Some(recordings) if recordings.replay(device, self.inputs(), inputs, outputs, run)? => Ok(()),
            _ => run(device, inputs, outputs),
        }
    }

    fn run_stages(&self, device: &Device, inputs: &[View], outputs: &mut [ViewMut]) -> Result<()> {
        if let ([node], []) = (&self.nodes[..], &self.copies[..])
            && let Work::Memory(run) = &node.work
            && node.inputs == self.inputs()
            && node.outputs == self.outputs()
        {
            // An eager call, which must stay cheap.
            return if is_empty(node) { Ok(()) } else { run(device, inputs, outputs) };
        }
        if self.stages() > 1 {
            for output in &*outputs {
                inputs.iter().try_for_each(|input| exec::check_apart(input, &output.alias(), false))?;
            }
        }
        if self.memory.slots.is_empty() {
            return self.run_nodes(device, inputs, outputs, &mut [], &|| device.cpu_side().check_interrupt());
        }
        Temporaries::with(device, |temporaries| {
            let take = |&bytes: &usize| temporaries.take(&[bytes], DType::U8);
            let mut slots: Vec<Temporary> = self.memory.slots.iter().map(take).collect::<Result<_>>()?;
            self.run_nodes(device, inputs, outputs, &mut slots, &|| temporaries.check_interrupt())
        })
    }

    fn check_operands(&self, inputs: &[View], outputs: &[ViewMut]) -> Result<()> {
        let (needed, given) = ([self.inputs().len(), self.outputs().len()], [inputs.len(), outputs.len()]);
        ensure!(needed == given, Mismatch, "the plan's inputs and outputs number {needed:?}, not {given:?}");
        for (place, (own, input)) in self.inputs().iter().zip(inputs).enumerate() {
            if let Some(kind) = own.number.filter(|&kind| number_in(input, kind).is_none()) {
                let needed = match kind {
                    NumberKind::Float => "one f64".to_owned(),
                    NumberKind::Bool => "0 or 1, as one i64".to_owned(),
                    NumberKind::Integer { least, greatest } => {
                        format!("one i64 or u64 from {least} to {greatest}")
                    }
                };
                return Err(error!(Mismatch, "input {place} is a number, which is {needed} in host memory"));
            }
            ensure!(
                own.is_number() || own.form == input.form(),
                Mismatch,
                "input {place} is {} {:?}, but the plan is for {} {:?}",
                input.dtype(),
                input.shape(),
                own.dtype(),
                own.shape()
            );
        }
        self.outputs().iter().zip(outputs).enumerate().try_for_each(|(place, (own, output))| {
            own.form
                .check_output(output.form())
                .map_err(|why| Error::new(why.kind(), format!("output {place}: {why}")))
        })
    }

    fn run_nodes(
        &self,
        device: &Device,
        inputs: &[View],
        outputs: &mut [ViewMut],
        slots: &mut [Temporary],
        between_stages: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let slots: Vec<ViewMut> = slots.iter_mut().map(Temporary::view_mut).collect();
        let mut state =
            RunState { device, storage: &self.memory.storage, inputs, outputs, slots, derived: Vec::new() };
        for node in self.all_nodes() {
            let is_stored = self.memory.storage[node.outputs[0].index] != Storage::Derived;
            if !is_stored {
                state.derive(node, self.values)?;
            } else if !is_empty(node) {
                state.store(node)?;
                between_stages()?;
            }
        }
        Ok(())
    }
}

fn is_empty(node: &Node) -> bool {
    node.outputs.iter().all(|output| output.elements() == 0) && !node.conduct.checks_inputs
}

struct RunState<'a, 'b> {
    device: &'a Device,
    storage: &'a [Storage],
    inputs: &'a [View<'a>],
    outputs: &'a [ViewMut<'b>],
    slots: Vec<ViewMut<'a>>,
    /// By the index of the value. It stays empty in a plan that has no such values.
    derived: Vec<Option<Derived<'a>>>,
}

impl<'a, 'b: 'a> RunState<'a, 'b> {
    /// `None` for a value that is merged into its readers.
    fn view(&self, value: &Value) -> Option<View<'a>> {
        match self.storage[value.index] {
            Storage::Input(place) => Some(self.inputs[place]),
            Storage::Output(place) => Some(self.outputs[place].alias()),
            Storage::Slot(slot) => Some(View::contiguous(self.slots[slot].region, value.form)),
            Storage::Derived => match self.derived[value.index] {
                Some(Derived::View(view)) => Some(view),
                _ => None,
            },
        }
    }

    fn expr(&self, value: &Value) -> Expr<'a> {
        match (self.view(value), self.derived.get(value.index)) {
            (Some(view), _) => {
                let number = value.number.and_then(|kind| number_in(&view, kind));
                number.map_or_else(|| self.device.expr(view), Expr::number)
            }
            (None, Some(Some(Derived::Expr(expr)))) => expr.clone(),
            (None, _) => unreachable!("a value is computed before it is read"),
        }
    }

    fn exprs(&self, node: &Node) -> Vec<Expr<'a>> {
        node.inputs.iter().map(|input| self.expr(input)).collect()
    }

    /// Notes what the result of `node` stands for. The plan has so many `values`.
    fn derive(&mut self, node: &Node, values: usize) -> Result<()> {
        self.derived.resize_with(values, || None);
        let derived = match (&node.work, self.view(&node.inputs[0])) {
            (Work::View(rearrange), Some(view)) => {
                Derived::View(View { geometry: rearrange(&view.geometry)?, ..view })
            }
            (Work::View(rearrange), None) => {
                Derived::Expr(self.expr(&node.inputs[0]).rearranged(&**rearrange))
            }
            (Work::Elementwise(compute), _) => {
                Derived::Expr(compute(&self.exprs(node))?.stored_as(node.outputs[0].dtype()))
            }
            _ => unreachable!("only views and element-wise results go without memory"),
        };
        self.derived[node.outputs[0].index] = Some(derived);
        Ok(())
    }

    fn store(&self, node: &Node) -> Result<()> {
        let stored =
            |value: &Value| self.view(value).expect("the plan stores what this node reads and writes");
        // SAFETY: the outputs and the slots are borrowed exclusively, each value is written by one node, and no value that
        // the node reads shares its slot.
        let writable = |value: &Value| unsafe { stored(value).assume_exclusive() };
        match &node.work {
            Work::Elementwise(compute) => compute(&self.exprs(node))?.eval_into(writable(&node.outputs[0])?),
            Work::Sink(consume) => consume(&self.expr(&node.inputs[0]), writable(&node.outputs[0])?),
            Work::Memory(run) => {
                let mut outputs: Vec<ViewMut> = node.outputs.iter().map(writable).collect::<Result<_>>()?;
                run(self.device, &node.inputs.iter().map(stored).collect::<Vec<View>>(), &mut outputs)
            }
            Work::View(_) => unreachable!("a view has no memory of its own"),
        }
    }
}
