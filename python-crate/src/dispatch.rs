//! The cache of programs, and the way into the short path.

use crate::{
    device::Device,
    failure::Result,
    key::Key,
    program::Program,
    short_path::{ArrayLibrary, Few, ShortCall},
    span::Span,
};
use parking_lot::Mutex;
use pyo3::{
    prelude::*,
    types::{PyBool, PyBytes, PyTuple},
};
use std::{collections::HashMap, mem, sync::OnceLock};

/// The cache is emptied when it has this many programs.
const MOST_PROGRAMS: usize = 512;

struct Cached {
    program: Py<Program>,
    /// The objects whose addresses are in the key.
    _recipe: Py<PyTuple>,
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

    /// Lets the short path take a library's arrays.
    fn register(&self, library: ArrayLibrary) {
        let _ = if library.is_ours() { &self.ours } else { &self.torch }.set(library);
    }

    /// The bytes that stand for the items of `recipe`, or `None` if they cannot be compared with those of other calls.
    #[staticmethod]
    fn key<'py>(recipe: &Bound<'py, PyTuple>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        Ok(key_of(&[], recipe)?.map(|key| PyBytes::new(recipe.py(), &key.0)))
    }

    /// The program for `operands`, which are spans and numbers, and for a `recipe` of all else that it depends on. If the
    /// cache lacks it, `make` is called.
    fn cached(
        &self,
        operands: Vec<Bound<PyAny>>,
        recipe: Bound<PyTuple>,
        make: &Bound<PyAny>,
    ) -> PyResult<Py<Program>> {
        let key = key_of(&operands, &recipe)?;
        if let Some(program) = key.as_ref().and_then(|key| self.find(recipe.py(), key)) {
            return Ok(program);
        }
        let program = make.call0()?.cast_into::<Program>()?;
        if let Some(Key(key)) = key {
            if self.programs.lock().len() >= MOST_PROGRAMS {
                self.forget();
            }
            let cached = Cached { program: program.clone().unbind(), _recipe: recipe.unbind() };
            let _replaced = self.programs.lock().insert(key, cached);
        }
        Ok(program.unbind())
    }

    /// Empties the cache, and so frees the GPU memory that its programs hold.
    fn forget(&self) {
        // They are dropped after the lock, since that can run Python's code, which may come back here.
        let _programs = mem::take(&mut *self.programs.lock());
    }

    /// The first result of the cached call with this recipe, or `None` if the general path must make it.
    fn call<'py>(
        &self,
        objects: &Bound<'py, PyTuple>,
        build: &Bound<'py, PyAny>,
        takes_one: &Bound<'py, PyAny>,
        output: &Bound<'py, PyAny>,
        arguments: &Bound<'py, PyAny>,
    ) -> Result<Option<Bound<'py, PyAny>>> {
        let results = self.short_call(objects, [build, takes_one], output, arguments)?;
        Ok(results.and_then(|results| results.into_iter().next()))
    }

    /// The same with all the results, for a `build` that takes a list.
    fn call_for_all<'py>(
        &self,
        objects: &Bound<'py, PyTuple>,
        build: &Bound<'py, PyAny>,
        output: &Bound<'py, PyAny>,
        arguments: &Bound<'py, PyAny>,
    ) -> Result<Option<Vec<Bound<'py, PyAny>>>> {
        let takes_one = PyBool::new(objects.py(), false);
        Ok(self.short_call(objects, [build, takes_one.as_any()], output, arguments)?.map(Few::into_vec))
    }

    /// As `call`, for `build` on one array, with no arguments, whose result is one `int64`. It waits for the GPU, and
    /// also gives the stream.
    fn fetch_integer<'py>(
        &self,
        array: Bound<'py, PyAny>,
        build: &Bound<'py, PyAny>,
    ) -> Result<Option<(i64, Bound<'py, Device>)>> {
        let py = array.py();
        let Some(call) = ShortCall::of(self.libraries(), [array].into_iter())? else { return Ok(None) };
        let mut key = call.key()?;
        for item in (build, true, py.None(), ()).into_pyobject(py)? {
            key.add(&item)?;
        }
        self.find(py, &key).map_or(Ok(None), |program| call.fetch_integer(program.get()))
    }

    /// The results of `program`, or `None` if the general path must make them.
    fn run<'py>(
        &self,
        program: &Program,
        objects: Vec<Bound<'py, PyAny>>,
    ) -> Result<Option<Vec<Bound<'py, PyAny>>>> {
        let Some(call) = ShortCall::of(self.libraries(), objects.into_iter())? else { return Ok(None) };
        Ok(call.run(program)?.map(|results| results.into_vec()))
    }
}

impl Dispatcher {
    fn short_call<'py>(
        &self,
        objects: &Bound<'py, PyTuple>,
        [build, takes_one]: [&Bound<'py, PyAny>; 2],
        output: &Bound<'py, PyAny>,
        arguments: &Bound<'py, PyAny>,
    ) -> Result<Option<Few<Bound<'py, PyAny>>>> {
        let Some(mut call) = ShortCall::of(self.libraries(), objects.iter())? else { return Ok(None) };
        let (mut key, asked) = (call.key()?, call.take_output(output)?);
        for item in [build, takes_one, asked.as_ref().unwrap_or(output), arguments] {
            if !key.add(item)? {
                return Ok(None);
            }
        }
        self.find(objects.py(), &key).map_or(Ok(None), |program| call.run(program.get()))
    }

    fn libraries(&self) -> [Option<&ArrayLibrary>; 2] {
        [self.ours.get(), self.torch.get()]
    }

    fn find(&self, py: Python, key: &Key) -> Option<Py<Program>> {
        self.programs.lock().get(&key.0).map(|cached| cached.program.clone_ref(py))
    }
}

fn key_of(operands: &[Bound<PyAny>], recipe: &Bound<PyTuple>) -> PyResult<Option<Key>> {
    let mut key = Key::new();
    for operand in operands {
        match operand.cast::<Span>() {
            Ok(span) => key.add_operand(span.get()),
            Err(_) => key.add_number(operand)?,
        }
    }
    for item in recipe {
        if !key.add(&item)? {
            return Ok(None);
        }
    }
    Ok(Some(key))
}
