//! Schedules the encoding of a batch, and puts each file together.
//!
//! On a GPU a group of pictures shares two waits:
//!
//! ```text
//! count the bits of each ──wait──> write and download each stream ──wait──> CPU tasks: headers and byte stuffing
//! ```
//!
//! The CPU encodes any picture for which the GPU has no memory.

use super::{
    cpu,
    encoding::Encoding,
    gpu::{CountedPicture, PendingStream},
    markers::END,
    options::JpegOptions,
};
use crate::{
    error::{ErrorKind, Result},
    exec::{self, WholeArrayCall},
    runtime::{Device, fallible},
    tensor::View,
};
use parking_lot::Mutex;

/// The pictures that are on a GPU at once. More would save few waits, and each holds scratch memory.
const GROUP_LEN: usize = 32;

pub fn run(device: &Device, pictures: &[View], options: JpegOptions) -> Vec<Result<Vec<u8>>> {
    if let Err(why) = fallible::probe_batch(pictures.len()) {
        return vec![Err(why); pictures.len()];
    }
    pictures.chunks(GROUP_LEN).flat_map(|group| encode_group(device, group, options)).collect()
}

fn encode_group(device: &Device, pictures: &[View], options: JpegOptions) -> Vec<Result<Vec<u8>>> {
    let encodings: Vec<Result<Encoding>> =
        pictures.iter().map(|picture| Encoding::new(picture, options)).collect();
    let streams = if device.gpu_side().is_some() { on_gpu(device, pictures, &encodings) } else { Vec::new() };
    device.cpu_side().tasks(pictures.len(), true, &|index| {
        device.cpu_side().check_interrupt()?;
        let encoding = encodings[index].clone()?;
        let mut file = encoding.headers();
        match streams.get(index).map(Mutex::lock).as_deref_mut() {
            Some(Ok(stream)) => stream.append_to(&mut file)?,
            Some(Err(why)) if why.kind() != ErrorKind::OutOfMemory => return Err(why.clone()),
            _ => WholeArrayCall::new(device, &pictures[index..=index], &mut [])?.on_cpu(|operands| {
                cpu::encode(device.cpu_side(), &encoding, exec::host_slice(&operands.inputs[0])?, &mut file)
            })?,
        }
        fallible::reserve(&mut file, 2)?;
        file.extend([0xff, END]);
        Ok(file)
    })
}

/// The entropy-coded stream of each picture, in host memory, for one CPU task to take.
fn on_gpu(
    device: &Device,
    pictures: &[View],
    encodings: &[Result<Encoding>],
) -> Vec<Mutex<Result<PendingStream>>> {
    let count_bits = |(&picture, encoding): (&View, &Result<Encoding>)| {
        device.cpu_side().check_interrupt()?;
        device.on_gpu(|gpu| CountedPicture::enqueue(device, gpu, encoding.clone()?, picture))
    };
    let counted = awaited(device, pictures.iter().zip(encodings).map(count_bits).collect());
    let streams = counted.map(|counted| device.on_gpu(|gpu| counted?.write_stream(device, gpu)));
    awaited(device, streams.collect()).map(Mutex::new).collect()
}

/// Waits for the work that each of `enqueued` has on the GPU. If the wait fails, they all fail.
fn awaited<T>(device: &Device, enqueued: Vec<Result<T>>) -> impl Iterator<Item = Result<T>> {
    let outcome = device.on_gpu(|gpu| gpu.wait());
    enqueued.into_iter().map(move |one| one.and_then(|one| outcome.clone().map(|()| one)))
}
