//! The bytes that stand for a call in the cache of plans.
//!
//! Python's own equality is too loose for that: 3 and 3.0, or 0.0 and -0.0, can mean different things as arguments.

use crate::{number::PlanNumber, span::Span};
use ironwarp::pipeline::NumberKind;
use pyo3::{
    intern,
    prelude::*,
    sync::PyOnceLock,
    types::{PyBool, PyBytes, PyFloat, PyFunction, PyInt, PyList, PyString, PyTuple, PyType},
};

/// A call with a longer key, such as one with a large kernel or a long batch, is planned anew each time.
const MOST_BYTES: usize = 1 << 14;
/// Tuples and lists nest no deeper in a key. A list may hold itself.
const MOST_DEPTH: usize = 8;

pub struct Key(pub Vec<u8>);

/// What follows in a key.
#[repr(u8)]
enum Tag {
    Identity,
    Integer,
    Float,
    Text,
    Bytes,
    Sequence,
    Array,
    Operand,
    Number,
}

impl Key {
    pub fn new() -> Self {
        Self(Vec::with_capacity(256))
    }

    fn push(&mut self, tag: Tag, word: u64) {
        self.0.push(tag as u8);
        self.0.extend(word.to_ne_bytes());
    }

    /// An array that a plan reads, of which only the type and the shape count.
    pub fn add_operand(&mut self, span: &Span) {
        self.push(Tag::Operand, span.layout.shape.len() as u64);
        self.0.extend(bytemuck::cast_slice(&span.layout.shape));
        self.0.extend(span.layout.element.name().as_bytes());
    }

    /// A number that a plan reads, of which only the kind counts.
    pub fn add_number(&mut self, number: &Bound<PyAny>) -> PyResult<()> {
        match PlanNumber::of(number)?.kind() {
            NumberKind::Bool => self.push(Tag::Number, 0),
            NumberKind::Float => self.push(Tag::Number, 1),
            NumberKind::Integer { least, .. } => {
                self.push(Tag::Number, 2);
                self.0.extend(least.to_ne_bytes());
            }
        }
        Ok(())
    }

    /// Adds an argument by its value, and says whether it could.
    ///
    /// Types and functions count by their addresses, so the cache must keep the arguments alive.
    pub fn add(&mut self, value: &Bound<PyAny>) -> PyResult<bool> {
        Ok(self.add_within(value, MOST_DEPTH)? && self.0.len() <= MOST_BYTES)
    }

    fn add_within(&mut self, value: &Bound<PyAny>, depth: usize) -> PyResult<bool> {
        if value.is_none()
            || value.is_exact_instance_of::<PyBool>()
            || value.is_exact_instance_of::<PyFunction>()
        {
            self.push(Tag::Identity, value.as_ptr() as u64);
        } else if let Ok(number) = value.cast_exact::<PyFloat>() {
            self.push(Tag::Float, number.value().to_bits());
        } else if value.is_exact_instance_of::<PyInt>() {
            let Ok(number) = value.extract::<i64>() else { return Ok(false) };
            self.push(Tag::Integer, number as u64);
        } else if let Ok(text) = value.cast_exact::<PyString>() {
            let Ok(text) = text.to_str() else { return Ok(false) };
            self.push(Tag::Text, text.len() as u64);
            self.0.extend(text.as_bytes());
        } else if let Ok(bytes) = value.cast_exact::<PyBytes>() {
            let bytes = bytes.as_bytes();
            if bytes.len() > MOST_BYTES {
                return Ok(false);
            }
            self.push(Tag::Bytes, bytes.len() as u64);
            self.0.extend(bytes);
        } else if let Ok(items) = value.cast::<PyTuple>() {
            return self.add_items(value, items.iter(), depth);
        } else if let Ok(items) = value.cast_exact::<PyList>() {
            return self.add_items(value, items.iter(), depth);
        } else if is_element_type(value)? {
            self.push(Tag::Identity, value.as_ptr() as u64);
        } else {
            return self.add_array(value);
        }
        Ok(true)
    }

    fn add_items<'py>(
        &mut self,
        sequence: &Bound<PyAny>,
        items: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
        depth: usize,
    ) -> PyResult<bool> {
        self.push(Tag::Identity, sequence.get_type_ptr() as u64);
        self.push(Tag::Sequence, items.len() as u64);
        for item in items {
            if depth == 0 || self.0.len() > MOST_BYTES || !self.add_within(&item, depth - 1)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// One of NumPy's own arrays or scalars, of numbers.
    fn add_array(&mut self, value: &Bound<PyAny>) -> PyResult<bool> {
        static ARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        static SCALAR: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let py = value.py();
        if !value.is_exact_instance(ARRAY.import(py, "numpy", "ndarray")?)
            && !value.is_instance(SCALAR.import(py, "numpy", "generic")?)?
        {
            return Ok(false);
        }
        let dtype = value.getattr(intern!(py, "dtype"))?.getattr(intern!(py, "str"))?;
        let is_numeric = dtype.extract::<&str>()?.get(1..2).is_some_and(|kind| "biufc".contains(kind));
        if !is_numeric || value.getattr(intern!(py, "nbytes"))?.extract::<usize>()? > MOST_BYTES {
            return Ok(false);
        }
        self.push(Tag::Array, value.get_type_ptr() as u64);
        self.add_within(&dtype, 0)?;
        self.add_within(&value.getattr(intern!(py, "shape"))?, 1)?;
        self.0.extend(value.call_method0(intern!(py, "tobytes"))?.cast::<PyBytes>()?.as_bytes());
        Ok(true)
    }
}

/// Whether it is a class, such as `numpy.float32`, or a `dtype` of NumPy or torch.
fn is_element_type(value: &Bound<PyAny>) -> PyResult<bool> {
    static DTYPE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    Ok(value.is_instance_of::<PyType>()
        || value.is_instance(DTYPE.import(value.py(), "numpy", "dtype")?)?
        || value.get_type().fully_qualified_name()? == "torch.dtype")
}
