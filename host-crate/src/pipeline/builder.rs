//! Builds a pipeline, call by call.

use super::{
    call::{Callee, PlannedCall, operation, operations},
    plan::Plan,
};
use crate::{
    error::{Result, ensure},
    ops::{
        custom::{self, SafeKernel, Settings},
        declare::{Argument, Arguments, Cost, Dataflow, Declaration, Effect, Kind, Node, Outcome, Value},
        expression::NumberKind,
    },
    runtime::Device,
    spec::number::DType,
    tensor::{Form, Shape, View, ViewMut},
};
use std::{fmt, ops::Range, sync::Arc};

/// A graph of operations that is being built. [`finish`](Self::finish) makes a [`Plan`] of it, which runs.
///
/// Each call is checked as it is added, against the types and shapes of its inputs, and gives [`Value`]s that later calls
/// can take. A call that fails leaves the pipeline usable. [The module](crate::pipeline) has an example.
#[derive(Clone)]
pub struct Pipeline {
    flow: Dataflow,
    inputs: Vec<Value>,
    calls: Vec<PlannedCall>,
}

impl Default for Pipeline {
    fn default() -> Self {
        Self::new()
    }
}

impl Pipeline {
    /// A pipeline with no inputs and no calls.
    pub fn new() -> Self {
        Self { flow: Dataflow::new(), inputs: Vec::new(), calls: Vec::new() }
    }

    /// The next input. Each run gives an array of this shape and type for it, with any strides and in any memory.
    pub fn input(&mut self, shape: impl AsRef<[usize]>, dtype: DType) -> Result<Value> {
        let value = self.flow.value(Form { dtype, shape: Shape::new(shape.as_ref())? });
        self.inputs.push(value);
        Ok(value)
    }

    /// The next input, as a number for `calc`, `ufunc` or a kernel's uniform. Each run gives one `f64` in host memory for it, which costs no memory access.
    pub fn number(&mut self) -> Value {
        self.number_of(NumberKind::Float)
    }

    /// The same for any kind of number. An integer is exact: each run gives one `i64`, `u64` or whole `f64` for it.
    pub fn number_of(&mut self, kind: NumberKind) -> Value {
        let value = self.flow.value(Form { dtype: DType::F64, shape: Shape::SCALAR }).into_number(kind);
        self.inputs.push(value);
        value
    }

    /// Calls one of the [`operations`](super::operations), and gives its result, or the first of several.
    pub fn apply(&mut self, name: &str, inputs: &[Value], arguments: &Arguments) -> Result<Value> {
        self.call(name, inputs, arguments).map(|(results, _)| results[0])
    }

    /// As [`apply`](Self::apply), with all the results, and what the call does to the meaning of the samples.
    pub fn call(
        &mut self,
        name: &str,
        inputs: &[Value],
        arguments: &Arguments,
    ) -> Result<(Vec<Value>, Effect)> {
        let declaration = operation(name)?;
        self.invoke(declaration, inputs, Arc::new(declaration.check(arguments)?))
    }

    /// A [`Formula`](crate::Formula) of the `inputs`, in a type that holds its values. Neighbouring formulas share a kernel.
    pub fn calc(&mut self, formula: &str, inputs: &[Value]) -> Result<Value> {
        self.apply("calc", inputs, &Arguments::new().with("formula", formula))
    }

    /// Any work of the caller's, such as typed methods or a raw kernel. `run` is given the `inputs`, and must fill
    /// an array of each of the shapes and types in `results`.
    pub fn custom(
        &mut self,
        inputs: &[Value],
        results: &[(&[usize], DType)],
        run: impl Fn(&Device, &[View], &mut [ViewMut]) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Vec<Value>> {
        self.check_operands(inputs, false)?;
        let form = |&(shape, dtype): &(&[usize], DType)| Ok(Form { dtype, shape: Shape::new(shape)? });
        let forms: Vec<Form> = results.iter().map(form).collect::<Result<_>>()?;
        let cost = Cost::of_passes(1, inputs.iter().map(Value::elements).sum());
        let outcome = Outcome::of_whole(self.flow.work(inputs, &forms, cost, run), inputs);
        let node = self.flow.nodes.last().expect("a node has just been added").clone();
        Ok(self.note(Callee::Custom(node), inputs, outcome))
    }

    /// A safe kernel, for the generated functions in `steps`. `inputs` has the kernel's inputs, its tables of atomics, and a
    /// number for each of the uniforms that [each run supplies](crate::generated::Uniform::supplied).
    ///
    /// It gives the kernel's results, and then the updated tables.
    #[doc(hidden)]
    pub fn kernel(
        &mut self,
        kernel: &'static SafeKernel,
        inputs: &[Value],
        settings: Settings,
    ) -> Result<Vec<Value>> {
        self.check_operands(inputs, true)?;
        let settings = Arc::new(settings);
        let outcome = custom::expand(&mut self.flow, kernel, inputs, &settings)?;
        Ok(self.note(Callee::Kernel(kernel, settings), inputs, outcome))
    }

    /// All the calls of `plan`, on these `inputs`, which have the types and shapes of its own. It gives the plan's outputs.
    pub fn include(&mut self, plan: &Plan, inputs: &[Value]) -> Result<Vec<Value>> {
        self.check_operands(inputs, true)?;
        let describe =
            |values: &[Value]| values.iter().map(|value| (value.form, value.number)).collect::<Vec<_>>();
        ensure!(
            describe(plan.inputs()) == describe(inputs),
            Mismatch,
            "the plan takes {:?}, not {inputs:?}",
            plan.inputs()
        );
        let mut renamed = Renamed::new(plan, inputs);
        for node in &plan.nodes {
            let node = renamed.node(&mut self.flow, node);
            self.flow.nodes.push(node);
        }
        for call in plan.calls() {
            let (inputs, results) = (renamed.all(&call.inputs), renamed.all(&call.results));
            self.calls.push(PlannedCall { inputs, results, ..call.clone() });
        }
        Ok(renamed.all(plan.outputs()))
    }

    /// Plans the calls that `outputs` need, and leaves out the rest.
    pub fn finish(self, outputs: &[Value]) -> Result<Plan> {
        for &output in outputs {
            ensure!(self.flow.owns(output), InvalidArgument, "{output:?} belongs to another pipeline");
            ensure!(!output.is_number(), InvalidArgument, "a number cannot be an output");
            ensure!(
                output.length.is_none_or(|length| outputs.iter().any(|other| other.index == length)),
                InvalidArgument,
                "the length of {output:?} depends on the data, so that length must be an output too"
            );
        }
        Plan::new(self.flow, self.inputs, outputs.to_vec(), self.calls)
    }

    fn invoke(
        &mut self,
        declaration: &'static Declaration,
        inputs: &[Value],
        arguments: Arc<Arguments>,
    ) -> Result<(Vec<Value>, Effect)> {
        self.check_operands(inputs, declaration.takes_numbers)?;
        let outcome = declaration.invoke(&mut self.flow, inputs, &arguments)?;
        let effect = outcome.effect;
        Ok((self.note(Callee::Declared(declaration, arguments), inputs, outcome), effect))
    }

    fn note(&mut self, callee: Callee, inputs: &[Value], outcome: Outcome) -> Vec<Value> {
        let Outcome { results, dependences, .. } = outcome;
        // A call that changes nothing gives its input back.
        if !results.iter().all(|result| inputs.contains(result)) {
            let (inputs, dependences) = (inputs.to_vec(), Arc::new(dependences));
            self.calls.push(PlannedCall { callee, inputs, results: results.clone(), dependences });
        }
        results
    }

    fn check_operands(&self, inputs: &[Value], takes_numbers: bool) -> Result<()> {
        let takers =
            || operations().iter().filter(|own| own.takes_numbers).map(|own| own.name).collect::<Vec<_>>();
        for &input in inputs {
            ensure!(self.flow.owns(input), InvalidArgument, "{input:?} belongs to another pipeline");
            ensure!(
                takes_numbers || !input.is_number(),
                InvalidArgument,
                "the operations that take a number as an input are {}",
                takers().join(", ")
            );
            ensure!(
                input.length.is_none(),
                Unsupported,
                "the length of {input:?} depends on the data, so it can only be an output"
            );
        }
        Ok(())
    }
}

impl Plan {
    /// The same calls, planned for a part of each input. `parts` has a range of each axis of each input, and may
    /// narrow only the [`split_axes`](Self::split_axes), each equally in all inputs.
    ///
    /// Along such an axis the outputs are those of the whole plan, except within the halo of an end that was cut.
    pub fn for_part(&self, parts: &[Vec<Range<usize>>]) -> Result<Self> {
        let (mut pipeline, ranges) = (Pipeline::new(), self.first_axis_ranges(parts)?);
        let input = |(whole, part): (&Value, &Vec<Range<usize>>)| match whole.number {
            Some(kind) => Ok(pipeline.number_of(kind)),
            None => pipeline.input(part.iter().map(Range::len).collect::<Vec<usize>>(), whole.dtype()),
        };
        let inputs: Vec<Value> = self.inputs().iter().zip(parts).map(input).collect::<Result<_>>()?;
        let mut renamed = Renamed::new(self, &inputs);
        for call in self.calls() {
            let inputs = renamed.all(&call.inputs);
            let results = match &call.callee {
                Callee::Declared(declaration, arguments) => {
                    let images = call.inputs.first().and_then(|first| ranges[first.index].clone());
                    pipeline.invoke(declaration, &inputs, for_images(declaration, arguments, images))?.0
                }
                Callee::Kernel(kernel, settings) => pipeline.kernel(kernel, &inputs, (**settings).clone())?,
                Callee::Custom(node) => {
                    let node =
                        Node { inputs: call.inputs.clone(), outputs: call.results.clone(), ..node.clone() };
                    let node = renamed.node(&mut pipeline.flow, &node);
                    pipeline.flow.nodes.push(node.clone());
                    pipeline.note(
                        Callee::Custom(node.clone()),
                        &inputs,
                        Outcome::of_whole(node.outputs, &inputs),
                    )
                }
            };
            call.results.iter().zip(results).for_each(|(old, new)| renamed.0[old.index] = Some(new));
        }
        pipeline.finish(&renamed.all(self.outputs()))
    }
}

/// The `arguments` of a call on those `images` of its input's first axis.
fn for_images(
    declaration: &Declaration,
    arguments: &Arc<Arguments>,
    images: Option<Range<usize>>,
) -> Arc<Arguments> {
    let mut narrowed = arguments.clone();
    for parameter in
        declaration.parameters.iter().filter(|parameter| matches!(parameter.kind, Kind::PerImage(_)))
    {
        if let (Some(Argument::Numbers { values, .. }), Some(images)) =
            (arguments.get(parameter.name), &images)
        {
            let own = values.get(images.clone()).unwrap_or_default();
            narrowed = Arc::new((*narrowed).clone().with(parameter.name, own));
        }
    }
    narrowed
}

/// For each value of a plan, the value that stands for it in another pipeline.
struct Renamed(Vec<Option<Value>>);

impl Renamed {
    fn new(plan: &Plan, inputs: &[Value]) -> Self {
        let mut values = vec![None; plan.values];
        plan.inputs().iter().zip(inputs).for_each(|(old, new)| values[old.index] = Some(*new));
        Self(values)
    }

    fn all(&self, values: &[Value]) -> Vec<Value> {
        let one = |old: &Value| {
            let new = |index: usize| self.0[index].expect("a value is computed before it is used");
            new(old.index).with_length(old.length.map(|length| new(length).index))
        };
        values.iter().map(one).collect()
    }

    /// A copy of `node`, with new values of `flow` for its results.
    fn node(&mut self, flow: &mut Dataflow, node: &Node) -> Node {
        node.outputs.iter().for_each(|old| self.0[old.index] = Some(flow.value(old.form)));
        Node { inputs: self.all(&node.inputs), outputs: self.all(&node.outputs), ..node.clone() }
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").field("inputs", &self.inputs).field("calls", &self.calls.len()).finish()
    }
}
