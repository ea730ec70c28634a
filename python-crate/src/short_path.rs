//! A repeated call on a GPU, without Python's steps around it, each of which takes as long as a part of the launch.
//!
//! It takes arrays that are all `iw.Array`s, or all torch's tensors, on one GPU. Every other call, and every mistake, goes to
//! the general path in `_calls/run.py`, which gives the same results.

use crate::{
    device::Device, dlpack::view_of, element::Element, failure::Result, key::Key, number::PlanNumber,
    pipeline::PlanInput, program::Program, span::Span,
};
use pyo3::{
    intern,
    prelude::*,
    types::{PyBool, PyFloat, PyInt, PyString},
};
use smallvec::SmallVec;

/// Room on the stack for the operands of most calls.
pub type Few<T> = SmallVec<[T; 3]>;

/// What the short path needs of the package for one array library. `_calls/short_path.py` describes each field.
#[derive(FromPyObject)]
pub struct ArrayLibrary {
    array_type: Py<PyAny>,
    stream: Py<PyAny>,
    keep: Py<PyAny>,
    torch: Option<TorchFunctions>,
}

#[derive(FromPyObject)]
struct TorchFunctions {
    empty_like: Py<PyAny>,
    empty: Py<PyAny>,
    mark_written: Py<PyAny>,
}

/// An array of a call. Torch's is valid for as long as the call holds its object.
enum HeldSpan<'py> {
    Ours(Bound<'py, Span>),
    Torchs(Span),
}

/// An array's GPU, and for torch the handle of its current stream there.
type Place = (usize, Option<usize>);

struct ShortOperand<'py> {
    object: Bound<'py, PyAny>,
    /// `None` for a number.
    span: Option<HeldSpan<'py>>,
}

pub struct ShortCall<'a, 'py> {
    library: &'a ArrayLibrary,
    inputs: Few<ShortOperand<'py>>,
    /// The caller's array for the result.
    output: Option<ShortOperand<'py>>,
    place: Place,
}

impl ArrayLibrary {
    pub fn is_ours(&self) -> bool {
        self.torch.is_none()
    }

    fn owns(&self, object: &Bound<PyAny>) -> bool {
        object.get_type_ptr().cast() == self.array_type.as_ptr()
    }

    /// `None` unless `array` is one that the short path can take.
    fn borrow<'py>(&self, array: &Bound<'py, PyAny>) -> Result<Option<(HeldSpan<'py>, Place)>> {
        let py = array.py();
        let (span, stream) = if !self.owns(array) {
            return Ok(None);
        } else if self.is_ours() {
            (HeldSpan::Ours(array.getattr(intern!(py, "_span"))?.cast_into().map_err(PyErr::from)?), None)
        } else if array.getattr(intern!(py, "requires_grad"))?.is_truthy()?
            || array.call_method0(intern!(py, "is_neg"))?.is_truthy()?
        {
            return Ok(None);
        } else {
            let Ok((span, stream)) = view_of(array) else { return Ok(None) };
            (HeldSpan::Torchs(span), Some(stream))
        };
        let gpu = span.get().memory.gpu.filter(|_| !matches!(span.get().layout.element, Element::Complex(_)));
        Ok(gpu.map(|gpu| (span, (gpu, stream))))
    }
}

impl HeldSpan<'_> {
    fn get(&self) -> &Span {
        match self {
            Self::Ours(span) => span.get(),
            Self::Torchs(span) => span,
        }
    }
}

impl ShortOperand<'_> {
    fn span(&self) -> Option<&Span> {
        self.span.as_ref().map(HeldSpan::get)
    }
}

impl<'a, 'py> ShortCall<'a, 'py> {
    /// `None` unless the `objects` are numbers and one library's arrays on one GPU.
    pub fn of(
        libraries: [Option<&'a ArrayLibrary>; 2],
        objects: impl Iterator<Item = Bound<'py, PyAny>>,
    ) -> Result<Option<Self>> {
        let (mut inputs, mut first) = (Few::new(), None::<(&ArrayLibrary, Place)>);
        for object in objects {
            if object.is_exact_instance_of::<PyFloat>()
                || object.is_exact_instance_of::<PyInt>()
                || object.is_exact_instance_of::<PyBool>()
            {
                inputs.push(ShortOperand { object, span: None });
                continue;
            }
            let owner = || libraries.into_iter().flatten().find(|library| library.owns(&object));
            let Some(library) = first.map(|(library, _)| library).or_else(owner) else { return Ok(None) };
            match library.borrow(&object)? {
                Some((span, place)) if first.get_or_insert((library, place)).1 == place => {
                    inputs.push(ShortOperand { object, span: Some(span) })
                }
                _ => return Ok(None),
            }
        }
        Ok(first.map(|(library, place)| Self { library, inputs, output: None, place }))
    }

    /// The start of its key: the types and shapes of its inputs.
    pub fn key(&self) -> PyResult<Key> {
        let mut key = Key::new();
        for input in &self.inputs {
            match input.span() {
                Some(span) => key.add_operand(span),
                None => key.add_number(&input.object)?,
            }
        }
        Ok(key)
    }

    /// If `output` is an array that it can write, it does so, and gives the name of that array's type.
    pub fn take_output(&mut self, output: &Bound<'py, PyAny>) -> Result<Option<Bound<'py, PyAny>>> {
        let Some((span, _)) = self.library.borrow(output)?.filter(|(_, place)| *place == self.place) else {
            return Ok(None);
        };
        let name = PyString::new(output.py(), span.get().layout.element.name());
        self.output = Some(ShortOperand { object: output.clone(), span: Some(span) });
        Ok(Some(name.into_any()))
    }

    /// `None` if the general path must run it after all.
    pub fn run(&self, program: &Program) -> Result<Option<Few<Bound<'py, PyAny>>>> {
        if !self.suits(program)? {
            return Ok(None);
        }
        let (py, library) = (self.inputs[0].object.py(), self.library);
        let (device, token) = self.stream()?;
        let results = self.launch(py, device.get(), program);
        // Even a call that failed may have enqueued work.
        for operand in self.inputs.iter().chain(&self.output) {
            match (&operand.span, &token) {
                (Some(HeldSpan::Torchs(_)), Some(torchs_own)) => {
                    operand.object.call_method1(intern!(py, "record_stream"), (torchs_own,))?
                }
                (Some(HeldSpan::Ours(span)), _) if !span.get().memory.is_borrowed_from_gpu() => continue,
                (Some(_), _) => library.keep.bind(py).call1((&operand.object, &device))?,
                (None, _) => continue,
            };
        }
        results.map(Some)
    }

    /// The one `i64` that `program` makes of its one array, and the stream. It waits for that, so the array needs no keeping.
    pub fn fetch_integer(&self, program: &Program) -> Result<Option<(i64, Bound<'py, Device>)>> {
        let Some(span) = self.inputs[0].span() else { return Ok(None) };
        let (device, plan) = (self.stream()?.0, program.plan.get());
        let claimed = if self.library.is_ours() { &[span][..] } else { &[] };
        let integer = device.get().run(device.py(), claimed, |device| plan.fetch_claimed(device, span))?;
        Ok(Some((integer, device)))
    }

    /// The stream to work on, and for torch the one for `record_stream`, if that can be used.
    fn stream(&self) -> Result<(Bound<'py, Device>, Option<Bound<'py, PyAny>>)> {
        let stream = self.library.stream.bind(self.inputs[0].object.py());
        Ok(match self.place {
            (gpu, None) => (stream.call1((gpu,))?.cast_into().map_err(PyErr::from)?, None),
            place => stream.call1(place)?.extract()?,
        })
    }

    fn suits(&self, program: &Program) -> Result<bool> {
        let Some(output) = self.output.as_ref().and_then(ShortOperand::span) else {
            return Ok(!program.forms.iter().any(|(element, _)| matches!(element, Element::Complex(_))));
        };
        let mut is_apart = !output.is_read_only && program.forms[0].1 == output.layout.shape;
        for input in self.inputs.iter().filter_map(ShortOperand::span) {
            is_apart &= !program.plan.get().conflicts(input, output)?;
        }
        Ok(is_apart)
    }

    fn launch(&self, py: Python<'py>, device: &Device, program: &Program) -> Result<Few<Bound<'py, PyAny>>> {
        let inputs = self.inputs.iter().map(|input| match input.span() {
            Some(span) => Ok(PlanInput::Array(span)),
            None => PlanNumber::of(&input.object).map(PlanInput::Number),
        });
        let (inputs, plan): (Few<PlanInput>, _) = (inputs.collect::<PyResult<_>>()?, program.plan.get());
        // A tensor is ready on torch's current stream, so only our own arrays have earlier users to follow.
        let all = self.inputs.iter().chain(&self.output).filter_map(ShortOperand::span);
        let claimed: Few<&Span> = all.filter(|_| self.library.is_ours()).collect();
        let fill =
            |outputs: &[Span]| device.run(py, &claimed, |device| plan.run_claimed(device, &inputs, outputs));

        if let Some(ShortOperand { object, span: Some(span) }) = &self.output {
            self.library
                .torch
                .iter()
                .try_for_each(|torch| torch.mark_written.call1(py, (object,)).map(drop))?;
            fill(std::slice::from_ref(span.get()))?;
            return Ok(Few::from_iter([object.clone()]));
        }
        if let Some(torch) = &self.library.torch {
            let results: Few<Bound<PyAny>> =
                program.forms.iter().map(|form| self.new_tensor(torch, form)).collect::<PyResult<_>>()?;
            let outputs: Few<Span> =
                results.iter().map(|result| Ok(view_of(result)?.0)).collect::<Result<_>>()?;
            return fill(&outputs).map(|()| results);
        }
        let outputs = device.run(py, &claimed, |device| {
            let empty = |(element, shape): &(Element, Vec<usize>)| match claimed.first() {
                Some(first) if program.keeps_order && first.layout.shape == *shape => {
                    first.empty_like(device, *element)
                }
                _ => Span::empty(device, *element, shape.clone()),
            };
            let outputs: Few<Span> = program.forms.iter().map(empty).collect::<Result<_>>()?;
            plan.run_claimed(device, &inputs, &outputs).map(|()| outputs)
        })?;
        Ok(outputs
            .into_iter()
            .map(|span| self.library.array_type.bind(py).call1((span,)))
            .collect::<PyResult<_>>()?)
    }

    fn new_tensor(
        &self,
        torch: &TorchFunctions,
        (element, shape): &(Element, Vec<usize>),
    ) -> PyResult<Bound<'py, PyAny>> {
        let first = self.inputs.iter().find_map(|input| Some((&input.object, &input.span()?.layout)));
        let (like, layout) = first.expect("a call has an array");
        match (
            (*element != layout.element).then(|| element.name()),
            (*shape != layout.shape).then_some(shape),
        ) {
            (None, None) => torch.empty_like.bind(like.py()).call1((like,)),
            (dtype, shape) => torch.empty.bind(like.py()).call1((like, dtype, shape)),
        }
    }
}
