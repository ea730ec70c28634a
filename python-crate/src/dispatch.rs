//! The cache of plans, and the short path of a repeated call on a GPU.
//!
//! Planning a call takes far longer than a small launch, and so does each of Python's steps around it. A call whose plan
//! is cached, whose arrays are all `iw.Array`s or all torch's tensors on one GPU, and whose results are new, is therefore
//! done here. Every other call goes to the general path in `_calls/run.py`, which gives the same results.

use crate::{
    device::Device,
    dlpack::borrow_current,
    element::Element,
    failure::Result,
    key::Key,
    pipeline::{Plan, PlanInput},
    span::Span,
};
use parking_lot::Mutex;
use pyo3::{
    intern,
    prelude::*,
    types::{PyBytes, PyFloat, PyInt, PyTuple},
};
use std::{collections::HashMap, sync::OnceLock};

/// The cache is emptied when it has this many plans.
const MOST_PLANS: usize = 512;

/// A plan, with the type and shape of each result as Python sees it. A complex result is two of the plan's outputs.
#[pyclass(frozen, module = "ironwarp._native")]
pub struct Program {
    #[pyo3(get)]
    plan: Py<Plan>,
    /// Python's own description of the results.
    #[pyo3(get)]
    results: Py<PyTuple>,
    forms: Vec<(Element, Vec<usize>)>,
}

#[pymethods]
impl Program {
    /// Each of the `results` starts with a type's name and a shape.
    #[new]
    fn new(plan: Py<Plan>, results: Bound<PyTuple>) -> Result<Self> {
        let form = |result: Bound<PyAny>| {
            Ok((Element::named(result.get_item(0)?.extract()?)?, result.get_item(1)?.extract()?))
        };
        Ok(Self { plan, forms: results.iter().map(form).collect::<Result<_>>()?, results: results.unbind() })
    }

    fn __getnewargs__(&self) -> (&Py<Plan>, &Py<PyTuple>) {
        (&self.plan, &self.results)
    }
}

/// What the short path needs of the package for one array library. `_calls/short_path.py` describes each field.
#[derive(FromPyObject)]
struct ArrayLibrary {
    array_type: Py<PyAny>,
    stream: Py<PyAny>,
    finish: Py<PyAny>,
    empty: Option<Py<PyAny>>,
}

/// The operands of a call that the short path can take.
struct Operands<'a, 'py> {
    library: &'a ArrayLibrary,
    objects: &'a [Bound<'py, PyAny>],
    /// `None` for a number.
    spans: Vec<Option<Span>>,
    /// The GPU, and the handle of the library's current stream if the arrays came with it.
    place: (usize, Option<usize>),
}

struct Cached {
    program: Py<Program>,
    /// The objects whose addresses are in the key.
    _arguments: Py<PyAny>,
}

#[pyclass(frozen, module = "ironwarp._native")]
#[derive(Default)]
pub struct Dispatcher {
    programs: Mutex<HashMap<Vec<u8>, Cached>>,
    ours: OnceLock<ArrayLibrary>,
    torch: OnceLock<ArrayLibrary>,
}

#[pymethods]
impl Dispatcher {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Lets the short path take a library's arrays. One that has no `empty` is ironwarp's own.
    fn register(&self, library: ArrayLibrary) {
        let _ = if library.empty.is_none() { &self.ours } else { &self.torch }.set(library);
    }

    /// That of a call on `operands`, which are spans and numbers, or `None` if its `arguments` cannot be compared.
    #[staticmethod]
    fn key<'py>(
        operands: Vec<Bound<'py, PyAny>>,
        arguments: &Bound<'py, PyAny>,
    ) -> PyResult<Option<Bound<'py, PyBytes>>> {
        let spans = operands.iter().map(|operand| operand.cast::<Span>().ok().map(Bound::get));
        Ok(key_of(&operands, spans, arguments)?.map(|key| PyBytes::new(arguments.py(), &key)))
    }

    fn find(&self, py: Python, key: &[u8]) -> Option<Py<Program>> {
        self.programs.lock().get(key).map(|cached| cached.program.clone_ref(py))
    }

    fn remember(&self, key: &[u8], program: Py<Program>, arguments: Py<PyAny>) {
        let mut programs = self.programs.lock();
        let evicted = (programs.len() >= MOST_PLANS).then(|| std::mem::take(&mut *programs));
        let replaced = programs.insert(key.to_vec(), Cached { program, _arguments: arguments });
        // Dropping an object can run Python's code, which may come back here.
        drop(programs);
        drop((evicted, replaced));
    }

    /// The result of the cached call with these `arguments`, or `None` if the general path must make it.
    fn call<'py>(
        &self,
        objects: &Bound<'py, PyTuple>,
        arguments: &Bound<'py, PyAny>,
    ) -> Result<Option<Bound<'py, PyAny>>> {
        let (py, objects) = (objects.py(), objects.iter().collect::<Vec<_>>());
        let Some(operands) = self.operands(&objects)? else { return Ok(None) };
        let key = key_of(&objects, operands.spans.iter().map(Option::as_ref), arguments)?;
        let Some(program) = key.and_then(|key| self.find(py, &key)) else { return Ok(None) };
        Ok(operands.run(py, program.get())?.and_then(|mut results| results.pop()))
    }

    /// The results of `program`, or `None` if the general path must make them.
    fn run<'py>(
        &self,
        py: Python<'py>,
        program: &Program,
        objects: Vec<Bound<'py, PyAny>>,
    ) -> Result<Option<Vec<Bound<'py, PyAny>>>> {
        self.operands(&objects)?.map_or(Ok(None), |operands| operands.run(py, program))
    }
}

fn key_of<'a>(
    objects: &[Bound<PyAny>],
    spans: impl Iterator<Item = Option<&'a Span>>,
    arguments: &Bound<PyAny>,
) -> PyResult<Option<Vec<u8>>> {
    let mut key = Key::new();
    for (object, span) in objects.iter().zip(spans) {
        match span {
            Some(span) => key.add_operand(span),
            None => key.add_number(object),
        }
    }
    Ok(key.add(arguments)?.then_some(key.0))
}

impl Dispatcher {
    fn operands<'a, 'py>(&'a self, objects: &'a [Bound<'py, PyAny>]) -> Result<Option<Operands<'a, 'py>>> {
        let is_number = |object: &Bound<PyAny>| {
            object.is_exact_instance_of::<PyFloat>() || object.is_exact_instance_of::<PyInt>()
        };
        let arrays = || objects.iter().filter(|object| !is_number(object));
        let has_all = |library: &&ArrayLibrary| {
            arrays().all(|array| array.get_type_ptr().cast() == library.array_type.as_ptr())
        };
        let Some(library) = self.ours.get().into_iter().chain(self.torch.get()).find(has_all) else {
            return Ok(None);
        };

        let (mut spans, mut place) = (Vec::with_capacity(objects.len()), None);
        for object in objects {
            if is_number(object) {
                spans.push(None);
                continue;
            }
            let py = object.py();
            let (span, stream) = if library.empty.is_none() {
                (object.getattr(intern!(py, "_span"))?.extract::<Span>().map_err(PyErr::from)?, None)
            } else if !object.getattr(intern!(py, "is_cuda"))?.is_truthy()?
                || object.getattr(intern!(py, "requires_grad"))?.is_truthy()?
                || object.call_method0(intern!(py, "is_neg"))?.is_truthy()?
            {
                return Ok(None);
            } else {
                let Ok(borrowed) = borrow_current(object) else { return Ok(None) };
                borrowed
            };
            let Some(gpu) = span.memory.gpu.filter(|_| span.layout.element.carrier().is_ok()) else {
                return Ok(None);
            };
            if *place.get_or_insert((gpu, stream)) != (gpu, stream) {
                return Ok(None);
            }
            spans.push(Some(span));
        }
        Ok(place.map(|place| Operands { library, objects, spans, place }))
    }
}

impl<'py> Operands<'_, 'py> {
    fn run(&self, py: Python<'py>, program: &Program) -> Result<Option<Vec<Bound<'py, PyAny>>>> {
        if program.forms.iter().any(|(element, _)| element.carrier().is_err()) {
            return Ok(None);
        }
        let library = self.library;
        let stream = library.stream.bind(py).call1(self.place)?;
        let (device, token) = stream.extract::<(Bound<Device>, Bound<PyAny>)>()?;
        let inputs = self.objects.iter().zip(&self.spans).map(|(object, span)| match span {
            Some(span) => Ok(PlanInput::Array(span)),
            None => object.extract().map(PlanInput::Number),
        });
        let inputs: Vec<PlanInput> = inputs.collect::<PyResult<_>>()?;
        let plan = program.plan.get();

        let (outcome, mut results) = match &library.empty {
            None => {
                let claimed: Vec<&Span> = inputs.iter().filter_map(PlanInput::span).collect();
                let outputs = device.get().run(py, &claimed, |device| {
                    let empty = |(element, shape): &(Element, Vec<usize>)| {
                        Span::empty(device, *element, shape.clone())
                    };
                    let outputs: Vec<Span> = program.forms.iter().map(empty).collect::<Result<_>>()?;
                    plan.run_claimed(device, &inputs, &outputs).map(|()| outputs)
                });
                (outputs, Vec::new())
            }
            Some(empty) => {
                let (first, like) = self.arrays().next().expect("a call has an array");
                let allocate = |(element, shape): &(Element, Vec<usize>)| {
                    let dtype = (*element != like.layout.element).then(|| element.name());
                    empty.bind(py).call1((first, dtype, (*shape != like.layout.shape).then_some(shape)))
                };
                let results: Vec<Bound<PyAny>> =
                    program.forms.iter().map(allocate).collect::<PyResult<_>>()?;
                let outputs: Vec<Span> =
                    results.iter().map(|result| Ok(borrow_current(result)?.0)).collect::<Result<_>>()?;
                // Memory that was borrowed for this call alone has no earlier user to follow.
                (
                    device
                        .get()
                        .run(py, &[], |device| plan.run_claimed(device, &inputs, &outputs))
                        .map(|()| Vec::new()),
                    results,
                )
            }
        };
        for (array, _) in self.arrays().filter(|(_, span)| span.memory.is_borrowed_from_gpu()) {
            library.finish.bind(py).call1((array, &device, &token))?;
        }
        for span in outcome? {
            results.push(library.array_type.bind(py).call1((span,))?);
        }
        Ok(Some(results))
    }

    fn arrays(&self) -> impl Iterator<Item = (&Bound<'py, PyAny>, &Span)> {
        self.objects.iter().zip(&self.spans).filter_map(|(object, span)| Some((object, span.as_ref()?)))
    }
}
