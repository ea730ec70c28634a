//! The arguments of an operation, between Python's objects and the library's.

use crate::failure::{Failure, Result};
use ironwarp::{
    fallible,
    pipeline::{Argument, Arguments},
};
use pyo3::{
    prelude::*,
    types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyString},
};

/// One that is `None` is left out.
pub fn arguments_of(keywords: &Bound<PyDict>) -> Result<Arguments> {
    let mut arguments = Arguments::new();
    for (name, value) in keywords.iter().filter(|(_, value)| !value.is_none()) {
        arguments = arguments.with(&name.extract::<String>()?, argument_of(&value)?);
    }
    Ok(arguments)
}

fn argument_of(value: &Bound<PyAny>) -> Result<Argument> {
    Ok(if value.is_instance_of::<PyBool>() {
        value.extract::<bool>()?.into()
    } else if value.is_instance_of::<PyFloat>() || value.is_instance_of::<PyInt>() {
        value.extract::<f64>()?.into()
    } else if value.is_instance_of::<PyString>() {
        value.extract::<String>()?.into()
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        fallible::collect(bytes.as_bytes().iter().copied())?.into()
    } else if let Some(shape) = value.getattr_opt("shape")? {
        // A NumPy array, whose bytes come in row-major order.
        let bytes = value.call_method1("astype", ("=f8",))?.call_method0("tobytes")?;
        let (numbers, _) = bytes.cast::<PyBytes>().map_err(PyErr::from)?.as_bytes().as_chunks();
        let values = fallible::collect(numbers.iter().map(|&number| f64::from_ne_bytes(number)))?;
        Argument::array(shape.extract::<Vec<usize>>()?, values)?
    } else {
        // pyo3's own conversion to a `Vec` aborts if the numbers do not fit in memory.
        let mut values: Vec<f64> = fallible::with_capacity(value.len()?)?;
        for number in value.try_iter()? {
            values.push(number?.extract()?);
        }
        Argument::array([values.len()], values)?
    })
}

/// What [`arguments_of`] turns back into these `arguments`.
pub fn keywords_of<'py>(py: Python<'py>, arguments: &Arguments) -> Result<Bound<'py, PyDict>> {
    let keywords = PyDict::new(py);
    for (name, argument) in arguments.iter() {
        match argument {
            Argument::Flag(flag) => keywords.set_item(name, flag),
            Argument::Text(text) => keywords.set_item(name, text),
            Argument::Bytes(bytes) => keywords.set_item(name, PyBytes::new(py, bytes)),
            Argument::Numbers { shape, values } => {
                let bytes = PyBytes::new(py, bytemuck::cast_slice(values));
                let numbers = py.import("numpy")?.call_method1("frombuffer", (bytes,))?;
                keywords.set_item(name, numbers.call_method1("reshape", (shape,))?)
            }
            _ => {
                return Err(Failure::of_kind(
                    ironwarp::ErrorKind::Unsupported,
                    format!("{name} cannot be pickled"),
                ));
            }
        }?;
    }
    Ok(keywords)
}
