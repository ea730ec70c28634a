//! Batches of files in memory. Each member has a result of its own.

use crate::{
    device::Device,
    element::Element,
    failure::Result,
    file_options::{ReadArguments, WriteArguments, is_fault_of_file, refuse_capture},
    memory::Memory,
    span::{Layout, Span},
};
use ironwarp::{
    Jpeg, fallible,
    formats::{
        Encoded, Format,
        internal::{PendingFile, decode_into, unpack_all},
    },
};
use pyo3::{IntoPyObjectExt, prelude::*, pybacked::PyBackedBytes, types::PyBytes};
use std::sync::Arc;

/// Where each picture of a batch starts, as it would in memory of its own.
const ALIGNMENT: usize = 256;

/// A member's result and its warnings, or what is wrong with the member.
pub enum Outcome<T> {
    Done(T, Vec<String>),
    Fault(String),
}

impl<'py, T: IntoPyObject<'py>> IntoPyObject<'py> for Outcome<T> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        match self {
            Self::Done(result, warnings) => (result, warnings).into_bound_py_any(py),
            Self::Fault(message) => message.into_bound_py_any(py),
        }
    }
}

/// A failure that is not the member's own ends the whole call.
fn fault<T>(why: &ironwarp::Error) -> Result<Outcome<T>> {
    if is_fault_of_file(why) { Ok(Outcome::Fault(why.to_string())) } else { Err(why.clone().into()) }
}

/// Room for each file's array. On a GPU they share one allocation, since the pool seldom has a fit for each of many sizes.
fn rooms(device: &ironwarp::Device, files: &[&PendingFile]) -> Result<Vec<Span>> {
    let forms = || files.iter().map(|file| file.form());
    if device.gpu_info().is_none() {
        return forms()
            .map(|(shape, dtype)| Span::empty(device, Element::Plain(dtype), shape.to_vec()))
            .collect();
    }
    let bytes =
        |shape: &[usize], size: usize| (shape.iter().product::<usize>() * size).next_multiple_of(ALIGNMENT);
    let total: usize = forms().map(|(shape, dtype)| bytes(shape, dtype.size())).sum();
    // Batches of about one size then fit each other's memory.
    let grain = total.next_power_of_two().div_ceil(8);
    let memory = Arc::new(Memory::new(device, total.next_multiple_of(grain))?);
    let (mut rooms, mut offset) = (Vec::with_capacity(files.len()), 0);
    for (shape, dtype) in forms() {
        rooms.push(Span::within(&memory, offset, Layout::contiguous(Element::Plain(dtype), shape.to_vec())));
        offset += bytes(shape, dtype.size()) as u64;
    }
    Ok(rooms)
}

/// About how long a file may keep the caller waiting, in nanoseconds. A small file can hold a large picture.
fn nanoseconds(device: &ironwarp::Device, jpeg: &Jpeg, bytes: usize) -> f64 {
    let (for_byte, for_sample) = match (jpeg.suits_gpu(), device.gpu_info()) {
        (true, Some(_)) => (0.1, 0.03),
        (true, None) => (30.0, 1.5),
        // The CPU decodes it on any device, and each of a progressive file's scans is a pass over the picture.
        (false, _) => (30.0, 10.0),
    };
    const FOR_FILE: f64 = 3000.0;
    FOR_FILE + for_byte * bytes as f64 + for_sample * jpeg.shape().iter().product::<usize>() as f64
}

/// `None`, with nothing decoded, unless the headers show that it takes at most `most_seconds`. Only JPEG's can show that.
#[pyfunction]
pub fn decode_files(
    py: Python,
    device: &Device,
    files: Vec<PyBackedBytes>,
    arguments: ReadArguments,
    only_jpeg: bool,
    most_seconds: f64,
) -> Result<Option<Vec<Outcome<Span>>>> {
    fallible::probe_batch(files.len())?;
    let options = arguments.options()?;
    device.run(py, &[], |device| {
        refuse_capture(device)?;
        let (mut all, mut seconds) = (Vec::new(), 0.0);
        for file in &files {
            let other_format =
                (only_jpeg && Format::of_content(file) != Some(Format::Jpeg)).then(|| Jpeg::new(file).err());
            let pending = other_format.flatten().map_or_else(|| PendingFile::new(file, &options), Err);
            seconds += pending.as_ref().map_or(0.0, |pending| {
                pending.jpeg().map_or(f64::INFINITY, |jpeg| nanoseconds(device, jpeg, file.len()) * 1e-9)
            });
            if seconds > most_seconds {
                return Ok(None);
            }
            all.push(pending);
        }
        unpack_all(device, &mut all);
        let sound: Vec<&PendingFile> = all.iter().flatten().collect();
        let rooms = rooms(device, &sound)?;
        let views: Vec<_> = rooms.iter().map(|room| room.writable(device)).collect::<Result<_>>()?;
        let outcomes = decode_into(device, sound.into_iter().zip(views).collect());

        let mut arrays = rooms.into_iter().zip(outcomes);
        let outcome = |pending: &ironwarp::Result<PendingFile>| match pending {
            Err(why) => fault(why),
            Ok(file) => match arrays.next().expect("each sound file has an outcome") {
                (array, Ok(())) => Ok(Outcome::Done(array, file.warnings())),
                (_, Err(why)) => fault(&why),
            },
        };
        all.iter().map(outcome).collect::<Result<_>>().map(Some)
    })
}

#[pyfunction]
pub fn encode_files(
    py: Python,
    device: &Device,
    arrays: Vec<Py<Span>>,
    arguments: WriteArguments,
) -> Result<Vec<Outcome<Py<PyBytes>>>> {
    fallible::probe_batch(arrays.len())?;
    let (format, options) = (arguments.format()?, arguments.options()?);
    let arrays: Vec<&Span> = arrays.iter().map(Py::get).collect();
    let files = device.run(py, &arrays, |device| {
        refuse_capture(device)?;
        let views: Vec<_> = arrays.iter().map(|array| array.readable(device)).collect::<Result<_>>()?;
        Ok(options.encode_batch(device, &views, format))
    })?;
    let outcome = |file: ironwarp::Result<Encoded>| match file {
        Err(why) => fault(&why),
        Ok(Encoded { bytes, warnings, .. }) => {
            // pyo3's own conversion panics if Python has no memory for the bytes.
            let fill = |room: &mut [u8]| {
                room.copy_from_slice(&bytes);
                Ok(())
            };
            Ok(Outcome::Done(PyBytes::new_with(py, bytes.len(), fill)?.unbind(), warnings))
        }
    };
    files.into_iter().map(outcome).collect()
}
