//! Batches of JPEG files. Each member has a result of its own.

use crate::{
    device::Device,
    element::Element,
    failure::{Failure, Result, failure},
    memory::Memory,
    span::{Layout, Span},
};
use ironwarp::{DType, ErrorKind, Jpeg, JpegOptions, Subsampling, fallible};
use pyo3::{prelude::*, pybacked::PyBackedBytes, types::PyBytes};
use std::sync::Arc;

/// Where each picture of a batch starts, as it would in memory of its own.
const ALIGNMENT: usize = 256;

/// A picture, or what is wrong with its file.
#[derive(IntoPyObject)]
pub enum Decoded {
    /// With any sign of damage that did not stop its decoding.
    Picture(Span, Option<String>),
    Fault(String),
}

/// A failure that is not the file's ends the whole call.
fn fault_of_file(why: ironwarp::Error) -> Result<String> {
    match why.kind() {
        ErrorKind::InvalidData | ErrorKind::Unsupported | ErrorKind::TooLarge => Ok(why.to_string()),
        _ => Err(why.into()),
    }
}

fn headers(file: &[u8], max_pixels: usize) -> Result<std::result::Result<Jpeg<'_>, String>> {
    let jpeg = match Jpeg::new(file) {
        Ok(jpeg) => jpeg,
        Err(why) => return fault_of_file(why).map(Err),
    };
    let (height, width) = (jpeg.shape()[0], jpeg.shape()[1]);
    let too_large = || format!("the picture is {width}x{height}, which is past max_pixels={max_pixels}");
    Ok(if height * width <= max_pixels { Ok(jpeg) } else { Err(too_large()) })
}

/// Room for each picture. On a GPU they share one allocation, since the pool seldom has a fit for each of many sizes.
fn rooms(device: &ironwarp::Device, jpegs: &[&Jpeg]) -> Result<Vec<Span>> {
    let byte = Element::Plain(DType::U8);
    if device.gpu_info().is_none() {
        return jpegs.iter().map(|jpeg| Span::empty(device, byte, jpeg.shape().to_vec())).collect();
    }
    let bytes = |jpeg: &Jpeg| jpeg.shape().iter().product::<usize>().next_multiple_of(ALIGNMENT);
    let total: usize = jpegs.iter().map(|jpeg| bytes(jpeg)).sum();
    // Batches of about one size then fit each other's memory.
    let grain = total.next_power_of_two().div_ceil(8);
    let memory = Arc::new(Memory::new(device, total.next_multiple_of(grain))?);
    let mut offset = 0;
    let room = |jpeg: &&Jpeg| {
        let room = Span::within(&memory, offset, Layout::contiguous(byte, jpeg.shape().to_vec()));
        offset += bytes(jpeg) as u64;
        room
    };
    Ok(jpegs.iter().map(room).collect())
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

/// `None`, with nothing decoded, if the headers suggest more than `most_seconds` of work.
#[pyfunction]
pub fn decode_jpeg(
    py: Python,
    device: &Device,
    files: Vec<PyBackedBytes>,
    max_pixels: usize,
    most_seconds: f64,
) -> Result<Option<Vec<Decoded>>> {
    fallible::probe_batch(files.len())?;
    device.run(py, &[], |device| {
        let (mut all, mut seconds) = (Vec::new(), 0.0);
        for file in &files {
            let read = headers(file, max_pixels)?;
            seconds += read.as_ref().map_or(0.0, |jpeg| nanoseconds(device, jpeg, file.len()) * 1e-9);
            if seconds > most_seconds {
                return Ok(None);
            }
            all.push(read);
        }
        let jpegs: Vec<&Jpeg> = all.iter().flatten().collect();
        let rooms = rooms(device, &jpegs)?;
        let views: Vec<_> = rooms.iter().map(|room| room.writable(device)).collect::<Result<_>>()?;
        let outcomes = device.decode_jpeg_batch_into(jpegs.into_iter().zip(views));

        let mut pictures = rooms.into_iter().zip(outcomes);
        let decoded = |headers: &std::result::Result<Jpeg, String>| match headers {
            Err(fault) => Ok(Decoded::Fault(fault.clone())),
            Ok(jpeg) => match pictures.next().expect("each file with headers has an outcome") {
                (picture, Ok(())) => Ok(Decoded::Picture(picture, jpeg.warning())),
                (_, Err(why)) => fault_of_file(why).map(Decoded::Fault),
            },
        };
        all.iter().map(decoded).collect::<Result<_>>().map(Some)
    })
}

#[pyfunction]
pub fn encode_jpeg(
    py: Python,
    device: &Device,
    pictures: Vec<Py<Span>>,
    quality: u8,
    subsampling: &str,
) -> Result<Vec<Py<PyBytes>>> {
    fallible::probe_batch(pictures.len())?;
    let options = JpegOptions::new(quality)?.with_subsampling(match subsampling {
        "4:4:4" => Subsampling::Yuv444,
        "4:2:2" => Subsampling::Yuv422,
        "4:2:0" => Subsampling::Yuv420,
        other => {
            return Err(failure!(PyValueError, "subsampling is '4:4:4', '4:2:2' or '4:2:0', not '{other}'"));
        }
    });
    let pictures: Vec<&Span> = pictures.iter().map(Py::get).collect();
    let files: Vec<Vec<u8>> = device.run(py, &pictures, |device| {
        let views: Vec<_> = pictures.iter().map(|picture| picture.readable(device)).collect::<Result<_>>()?;
        let named = |(index, file): (usize, ironwarp::Result<Vec<u8>>)| {
            file.map_err(|why| Failure::of_kind(why.kind(), format!("image {index}: {why}")))
        };
        device.encode_jpeg_batch(&views, options).into_iter().enumerate().map(named).collect()
    })?;
    // pyo3's own conversion panics if Python has no memory for the bytes.
    let to_python = |file: Vec<u8>| {
        let fill = |bytes: &mut [u8]| {
            bytes.copy_from_slice(&file);
            Ok(())
        };
        Ok(PyBytes::new_with(py, file.len(), fill)?.unbind())
    };
    files.into_iter().map(to_python).collect()
}
