//! The library's pipelines. Every operation that it declares can be called through them, by name.

use crate::{
    argument::{arguments_of, keywords_of},
    device::Device,
    element::Element,
    failure::{Result, failure, guard},
    fork::ProcessBound,
    kernels::{Kernel, KernelSettings},
    number::{PlanNumber, kind_named, name_of},
    span::Span,
};
use ironwarp::{IntoViewMut, Taps, View, ViewMut, pipeline};
use pyo3::{
    prelude::*,
    types::{PyDict, PyTuple},
};
use smallvec::SmallVec;
use std::{collections::HashMap, mem, ops::Range};

#[pyclass(frozen, from_py_object, module = "ironwarp._native")]
#[derive(Clone, Copy)]
pub struct Value(pipeline::Value);

#[pymethods]
impl Value {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.shape())
    }

    /// The library's name for its type.
    #[getter]
    fn dtype(&self) -> String {
        self.0.dtype().to_string()
    }
}

fn unwrapped(values: &[Value]) -> Vec<pipeline::Value> {
    values.iter().map(|value| value.0).collect()
}

fn wrapped(values: Vec<pipeline::Value>) -> Vec<Value> {
    values.into_iter().map(Value).collect()
}

#[pyclass(module = "ironwarp._native")]
#[derive(Default)]
pub struct Pipeline(ironwarp::Pipeline);

#[pymethods]
impl Pipeline {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn input(&mut self, shape: Vec<usize>, dtype: &str) -> Result<Value> {
        Ok(Value(self.0.input(shape, Element::named(dtype)?.dtype()?)?))
    }

    /// `kind` is what `number_kind` gives.
    fn number(&mut self, kind: &str) -> Result<Value> {
        Ok(Value(self.0.number_of(kind_named(kind)?)))
    }

    fn call(&mut self, name: &str, inputs: Vec<Value>, arguments: &Bound<PyDict>) -> Result<Vec<Value>> {
        let arguments = arguments_of(arguments)?;
        guard(|| Ok(wrapped(self.0.call(name, &unwrapped(&inputs), &arguments)?.0)))
    }

    /// `inputs` and the results are as for the library's `Pipeline::kernel`.
    fn kernel(&mut self, kernel: Kernel, inputs: Vec<Value>, settings: KernelSettings) -> Result<Vec<Value>> {
        guard(|| Ok(wrapped(self.0.kernel(kernel.0, &unwrapped(&inputs), settings.into_settings()?)?)))
    }

    /// The places of the instances of `kernel` whose types agree with the `inputs`.
    #[staticmethod]
    fn instances_for(kernel: Kernel, inputs: Vec<Value>) -> Vec<usize> {
        kernel.0.instances_for(&unwrapped(&inputs))
    }

    fn include(&mut self, plan: &Plan, inputs: Vec<Value>) -> Result<Vec<Value>> {
        Ok(wrapped(self.0.include(plan.get(), &unwrapped(&inputs))?))
    }

    /// It leaves the pipeline empty.
    fn finish(&mut self, outputs: Vec<Value>) -> Result<Plan> {
        guard(|| Ok(Plan::of(mem::take(&mut self.0).finish(&unwrapped(&outputs))?.with_cached_launch())))
    }
}

/// An input of a run.
pub enum PlanInput<'a> {
    Array(&'a Span),
    Number(PlanNumber),
}

/// An input's shape and type, or for a number `None` and its kind.
type InputForm = (Option<Vec<usize>>, String);
/// An operation's name or a user's kernel, the numbers of the values that it reads, and its arguments. The plan's inputs are numbered first,
/// and then each call's results.
type PickledCall<'py> = (Callee, Vec<usize>, Bound<'py, PyDict>);
type Pickled<'py> = (Vec<InputForm>, Vec<PickledCall<'py>>, Vec<usize>);
/// The fields of the library's `SplitAxis`.
type Split = (Vec<Option<usize>>, Vec<usize>, usize, bool);

#[derive(FromPyObject, IntoPyObject)]
enum Callee {
    Operation(String),
    Kernel(Kernel),
}

#[pyclass(frozen, module = "ironwarp._native")]
pub struct Plan(ProcessBound<pipeline::Plan>);

impl Plan {
    fn of(plan: pipeline::Plan) -> Self {
        Self(ProcessBound::new(plan))
    }

    fn get(&self) -> &pipeline::Plan {
        self.0.get_anywhere()
    }

    /// `device` has claimed the memory of the operands.
    pub fn run_claimed(
        &self,
        device: &ironwarp::Device,
        inputs: &[PlanInput],
        outputs: &[Span],
    ) -> Result<()> {
        let inputs: SmallVec<[View; 3]> =
            inputs.iter().map(|input| input.view(device)).collect::<Result<_>>()?;
        let mut outputs: SmallVec<[ViewMut; 1]> =
            outputs.iter().map(|span| span.writable(device)).collect::<Result<_>>()?;
        Ok(self.get().run_into(device, &inputs, &mut outputs)?)
    }

    /// The same for one input, and one `i64` that comes to the host.
    pub fn fetch_claimed(&self, device: &ironwarp::Device, input: &Span) -> Result<i64> {
        let mut result = [0_i64];
        self.get().run_into(device, &[input.readable(device)?], &mut [(&mut result, []).into_view_mut()?])?;
        Ok(result[0])
    }
}

impl PlanInput<'_> {
    fn view<'a>(&'a self, device: &'a ironwarp::Device) -> Result<View<'a>> {
        match self {
            Self::Array(span) => span.readable(device),
            Self::Number(number) => Ok(number.view()?),
        }
    }
}

#[pymethods]
impl Plan {
    /// What `__getnewargs__` gave, made again.
    #[new]
    fn new(inputs: Vec<InputForm>, calls: Vec<PickledCall>, outputs: Vec<usize>) -> Result<Self> {
        let mut pipeline = ironwarp::Pipeline::new();
        let input = |form: InputForm| match form {
            (Some(shape), dtype) => Ok(pipeline.input(shape, dtype.parse()?)?),
            (None, kind) => Ok(pipeline.number_of(kind_named(&kind)?)),
        };
        let mut values: Vec<pipeline::Value> = inputs.into_iter().map(input).collect::<Result<_>>()?;
        let numbered = |values: &[pipeline::Value], numbers: Vec<usize>| {
            let found: Option<Vec<pipeline::Value>> =
                numbers.into_iter().map(|number| values.get(number).copied()).collect();
            found.ok_or_else(|| failure!(PyValueError, "a pickled plan reads a value that it never computes"))
        };
        for (callee, inputs, arguments) in calls {
            let inputs = numbered(&values, inputs)?;
            values.extend(match callee {
                Callee::Operation(name) => pipeline.call(&name, &inputs, &arguments_of(&arguments)?)?.0,
                Callee::Kernel(kernel) => pipeline.kernel(
                    kernel.0,
                    &inputs,
                    arguments.extract::<KernelSettings>()?.into_settings()?,
                )?,
            });
        }
        Ok(Self::of(pipeline.finish(&numbered(&values, outputs)?)?))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> Result<Pickled<'py>> {
        let computed = self.get().calls().iter().flat_map(|call| call.results());
        let numbers: HashMap<&pipeline::Value, usize> =
            self.get().inputs().iter().chain(computed).zip(0..).collect();
        let numbered = |values: &[pipeline::Value]| values.iter().map(|value| numbers[value]).collect();
        let form = |input: &pipeline::Value| match input.number_kind() {
            Some(kind) => (None, name_of(kind)),
            None => (Some(input.shape().to_vec()), input.dtype().to_string()),
        };
        let pickle = |call: &pipeline::PlannedCall| {
            let inputs = numbered(call.inputs());
            if let Some((kernel, settings)) = call.kernel() {
                return Ok((
                    Callee::Kernel(Kernel(kernel)),
                    inputs,
                    KernelSettings::of(settings).into_pyobject(py)?,
                ));
            }
            let (operation, arguments) = call.operation().expect("Python adds no closure to a pipeline");
            Ok((Callee::Operation(operation.name.to_owned()), inputs, keywords_of(py, arguments)?))
        };
        let calls = self.get().calls().iter().map(pickle).collect::<Result<_>>()?;
        Ok((self.get().inputs().iter().map(form).collect(), calls, numbered(self.get().outputs())))
    }

    /// Each input is a `Span` or a number, and a complex span stands for two of the plan's arrays. No output
    /// [conflicts](Self::conflicts) with an input.
    fn run(&self, py: Python, device: &Device, inputs: Vec<Bound<PyAny>>, outputs: Vec<Span>) -> Result<()> {
        let parts: Vec<Option<Vec<Span>>> =
            inputs.iter().map(|input| Some(input.cast::<Span>().ok()?.get().parts())).collect();
        let mut plan_inputs: Vec<PlanInput> = Vec::new();
        for (input, parts) in inputs.iter().zip(&parts) {
            match parts {
                Some(parts) => plan_inputs.extend(parts.iter().map(PlanInput::Array)),
                None => plan_inputs.push(PlanInput::Number(PlanNumber::of(input)?)),
            }
        }
        let outputs: Vec<Span> = outputs.iter().flat_map(Span::parts).collect();
        let operands: Vec<&Span> = parts.iter().flatten().flatten().chain(&outputs).collect();
        device.run(py, &operands, |device| self.run_claimed(device, &plan_inputs, &outputs))
    }

    /// Whether it cannot write `output` while it reads `input`. A scatter, whose output is its first input, always can.
    pub fn conflicts(&self, input: &Span, output: &Span) -> Result<bool> {
        Ok(!self.get().updates_in_place()
            && input.overlaps(output)?
            && !(input.layout == output.layout && self.get().works_in_place()))
    }

    fn recorded(&self) -> Self {
        Self::of(self.get().recorded())
    }

    #[getter]
    fn stages(&self) -> usize {
        self.get().stages()
    }

    #[getter]
    fn graphs(&self) -> usize {
        self.get().graphs()
    }

    #[getter]
    fn runs_on_cpu(&self) -> bool {
        self.get().runs_on_cpu()
    }

    /// For operands on the host.
    #[getter]
    fn cost(&self) -> Cost {
        Cost(self.get().cost_from_host())
    }

    #[getter]
    fn output_shapes(&self) -> Vec<Vec<usize>> {
        self.get().outputs().iter().map(|output| output.shape().to_vec()).collect()
    }

    /// Whether some call has an argument for each image, so that a part of the plan depends on where that part lies.
    #[getter]
    fn has_per_image_arguments(&self) -> bool {
        let mut parameters =
            self.get().calls().iter().filter_map(|call| call.operation()).flat_map(|(own, _)| own.parameters);
        parameters.any(|parameter| matches!(parameter.kind, pipeline::Kind::PerImage(_)))
    }

    fn split_axes(&self) -> Vec<Split> {
        self.get()
            .split_axes()
            .into_iter()
            .map(|axis| (axis.inputs, axis.outputs, axis.halo, axis.wraps))
            .collect()
    }

    fn corresponding_axes(&self) -> Vec<Vec<Vec<(usize, usize)>>> {
        self.get().corresponding_axes()
    }

    /// `parts` has a start and a stop for each axis of each input.
    fn for_part(&self, parts: Vec<Vec<(usize, usize)>>) -> Result<Self> {
        let ranges = |part: Vec<(usize, usize)>| part.into_iter().map(|(start, stop)| start..stop).collect();
        let parts: Vec<Vec<Range<usize>>> = parts.into_iter().map(ranges).collect();
        guard(|| Ok(Self::of(self.get().for_part(&parts)?)))
    }
}

/// The library's estimate of some work on host data.
#[pyclass(frozen, module = "ironwarp._native")]
pub struct Cost(pipeline::Cost);

#[pymethods]
impl Cost {
    /// Of encoding so many samples as JPEG, with their upload.
    #[staticmethod]
    fn of_encoding(samples: usize) -> Self {
        Self(pipeline::Cost::of_encoding(samples) + pipeline::Cost::of_transfer(samples))
    }

    /// The seconds of one CPU thread.
    #[getter]
    fn seconds(&self) -> f64 {
        self.0.cpu_seconds(1, 1)
    }

    fn favours_gpu(&self, threads: usize) -> bool {
        self.0.favours_gpu(threads)
    }
}

#[pyfunction]
pub fn gaussian_weights(sigma: f64, order: usize, radius: usize) -> Result<Vec<f64>> {
    guard(|| Ok(Taps::gaussian_derivative(sigma, order, radius)?.weights().to_vec()))
}
