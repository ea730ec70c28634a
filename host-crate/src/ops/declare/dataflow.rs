//! The graph that calls expand to: values, which have a type and a shape but no memory, and the nodes that compute them.

use super::cost::Cost;
use crate::{
    error::Result,
    exec,
    ops::expression::{Expr, NumberKind},
    runtime::Device,
    spec::number::DType,
    tensor::{Form, Geometry, IntoViewMut, Shape, View, ViewMut},
};
use std::{
    fmt,
    hash::{Hash, Hasher},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

/// An array within a [`Pipeline`](crate::Pipeline). It has a type and a shape, but no elements until the pipeline runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value {
    /// The identity of its dataflow.
    owner: u64,
    pub(crate) index: usize,
    pub(crate) form: Form,
    /// Whether it is a number on the host, which an expression takes as a constant, and if so what kind.
    pub(crate) number: Option<NumberKind>,
    /// The index of the value that says how many of its elements count, if that depends on the data.
    pub(crate) length: Option<usize>,
}

impl Value {
    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.form.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.form.shape
    }

    /// Whether it came from [`Pipeline::number`](crate::Pipeline::number).
    pub fn is_number(&self) -> bool {
        self.number.is_some()
    }

    /// What kind of number it is, if it is one.
    pub fn number_kind(&self) -> Option<NumberKind> {
        self.number
    }

    pub(crate) fn into_number(self, kind: NumberKind) -> Self {
        Self { number: Some(kind), ..self }
    }

    pub(crate) fn with_length(self, length: Option<usize>) -> Self {
        Self { length, ..self }
    }

    pub(crate) fn elements(&self) -> usize {
        self.form.shape.elements()
    }
}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.index.hash(state)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value({} {:?})", self.dtype(), self.shape())
    }
}

pub type Compute = dyn for<'a> Fn(&[Expr<'a>]) -> Result<Expr<'a>> + Send + Sync;
type Rearrange = dyn Fn(&Geometry) -> Result<Geometry> + Send + Sync;
type Consume = dyn Fn(&Expr, ViewMut) -> Result<()> + Send + Sync;
type Run = dyn Fn(&Device, &[View], &mut [ViewMut]) -> Result<()> + Send + Sync;

/// What a node does. The first three kinds can merge into one kernel.
#[derive(Clone)]
pub enum Work {
    /// Its result is the nearest values of its type to those of an expression.
    Elementwise(Arc<Compute>),
    /// Its result is its one input, with other strides.
    View(Arc<Rearrange>),
    /// It takes its one input as an expression, as a reduction does.
    Sink(Arc<Consume>),
    /// It reads and writes memory.
    Memory(Arc<Run>),
}

#[derive(Clone)]
pub struct Node {
    pub inputs: Vec<Value>,
    pub outputs: Vec<Value>,
    pub work: Work,
    pub cost: Cost,
    /// About the most temporary memory that the work takes for itself, in bytes.
    pub scratch: usize,
    pub conduct: Conduct,
}

/// What a node that reads and writes memory does besides filling its results.
#[derive(Clone, Copy, Default)]
pub struct Conduct {
    /// Whether it may refuse its inputs' values, and so runs even if its results are empty.
    pub checks_inputs: bool,
    /// Whether its result may be the very elements of its first input, whatever the other inputs overlap.
    pub updates_first_input: bool,
    /// Whether a result may be the very elements of any input, as that of an element-wise kernel may.
    pub works_in_place: bool,
}

/// Each node comes after the nodes whose results it reads.
#[derive(Clone)]
pub struct Dataflow {
    identity: u64,
    /// How many values there are.
    pub values: usize,
    pub nodes: Vec<Node>,
}

impl Dataflow {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { identity: NEXT.fetch_add(1, Ordering::Relaxed), values: 0, nodes: Vec::new() }
    }

    pub fn owns(&self, value: Value) -> bool {
        value.owner == self.identity
    }

    /// A value that no node computes yet.
    pub fn value(&mut self, form: Form) -> Value {
        self.values += 1;
        Value { owner: self.identity, index: self.values - 1, form, number: None, length: None }
    }

    /// Adds a node with one result.
    fn add(&mut self, inputs: &[Value], form: Form, work: Work, cost: Cost) -> Value {
        let output = self.value(form);
        self.nodes.push(Node {
            inputs: inputs.to_vec(),
            outputs: vec![output],
            work,
            cost,
            scratch: 0,
            conduct: Conduct::default(),
        });
        output
    }

    /// Sets the scratch memory of the latest node.
    pub fn declare_scratch(&mut self, bytes: usize) {
        self.nodes.last_mut().into_iter().for_each(|node| node.scratch = bytes);
    }

    /// Sets the conduct of the latest node.
    pub fn declare_conduct(&mut self, conduct: Conduct) {
        self.nodes.last_mut().into_iter().for_each(|node| node.conduct = conduct);
    }

    /// A node that reads and writes memory, with any number of results.
    pub fn work(
        &mut self,
        inputs: &[Value],
        forms: &[Form],
        cost: Cost,
        run: impl Fn(&Device, &[View], &mut [ViewMut]) -> Result<()> + Send + Sync + 'static,
    ) -> Vec<Value> {
        let outputs: Vec<Value> = forms.iter().map(|&form| self.value(form)).collect();
        let (inputs, work) = (inputs.to_vec(), Work::Memory(Arc::new(run)));
        self.nodes.push(Node {
            inputs,
            outputs: outputs.clone(),
            work,
            cost,
            scratch: 0,
            conduct: Conduct::default(),
        });
        outputs
    }

    /// The same with one result.
    pub fn pass(
        &mut self,
        inputs: &[Value],
        form: Form,
        cost: Cost,
        run: impl Fn(&Device, &[View], ViewMut) -> Result<()> + Send + Sync + 'static,
    ) -> Value {
        let run = move |device: &Device, inputs: &[View], outputs: &mut [ViewMut]| {
            run(device, inputs, (&mut outputs[0]).into_view_mut()?)
        };
        self.work(inputs, &[form], cost, run)[0]
    }

    /// `inputs` are broadcast together. `steps` counts the arithmetic, for the cost.
    pub fn elementwise(
        &mut self,
        inputs: &[Value],
        dtype: DType,
        steps: usize,
        compute: impl for<'a> Fn(&[Expr<'a>]) -> Result<Expr<'a>> + Send + Sync + 'static,
    ) -> Result<Value> {
        let shape =
            inputs.iter().try_fold(Shape::SCALAR, |shape, input| shape.broadcast(&input.form.shape))?;
        Ok(self.elementwise_as(inputs, Form { dtype, shape }, steps, compute))
    }

    /// The same where `compute` gives its expression a shape of its own.
    pub fn elementwise_as(
        &mut self,
        inputs: &[Value],
        form: Form,
        steps: usize,
        compute: impl for<'a> Fn(&[Expr<'a>]) -> Result<Expr<'a>> + Send + Sync + 'static,
    ) -> Value {
        let cost = Cost::of_passes(inputs.len() + steps, form.shape.elements());
        self.add(inputs, form, Work::Elementwise(Arc::new(compute)), cost)
    }

    /// The nearest values of that type.
    pub fn converted(&mut self, input: Value, dtype: DType) -> Result<Value> {
        if input.dtype() == dtype {
            return Ok(input);
        }
        self.elementwise(&[input], dtype, 1, |inputs| Ok(inputs[0].clone()))
    }

    /// `rearrange` gives the result's geometry for any geometry of the input's shape.
    pub fn view(
        &mut self,
        input: Value,
        rearrange: impl Fn(&Geometry) -> Result<Geometry> + Send + Sync + 'static,
    ) -> Result<Value> {
        let shape = rearrange(&Geometry::contiguous(input.form.shape))?.shape;
        Ok(self.add(&[input], Form { shape, ..input.form }, Work::View(Arc::new(rearrange)), Cost::default()))
    }

    /// A node that can take its input as an expression.
    pub fn sink(
        &mut self,
        input: Value,
        form: Form,
        cost: Cost,
        consume: impl Fn(&Expr, ViewMut) -> Result<()> + Send + Sync + 'static,
    ) -> Value {
        self.add(&[input], form, Work::Sink(Arc::new(consume)), cost)
    }

    /// The same elements in memory of their own.
    pub fn copy(&mut self, input: Value) -> Value {
        self.sink(input, input.form, Cost::of_passes(1, input.elements()), |values, out| {
            match values.as_view() {
                Some(view) => exec::copy(values.device()?, view, out),
                None => values.eval_into(out),
            }
        })
    }
}
