//! Brings each picture of a batch to the GPU or to the CPU, and puts its file together.

use super::{
    cpu,
    encoding::Encoding,
    gpu::{Emitted, Measured},
    markers::END,
    options::JpegOptions,
};
use crate::{
    error::{ErrorKind, Result},
    exec::{self, Temporary},
    runtime::{Access, Device, fallible},
    tensor::View,
};
use parking_lot::Mutex;
use std::slice;

/// The pictures that are on a GPU at once, and share their waits.
const ROUND: usize = 32;

pub fn run(device: &Device, pictures: &[View], options: JpegOptions) -> Vec<Result<Vec<u8>>> {
    let checked = |picture: &View<'_>| {
        device.admit(picture.region, Access::Read).and_then(|_| Encoding::new(picture, options))
    };
    let in_round = |round: &[View]| {
        let encodings: Vec<Result<Encoding>> = round.iter().map(checked).collect();
        let streams: Vec<Mutex<_>> = on_gpu(device, round, &encodings).into_iter().map(Mutex::new).collect();
        device.cpu_side().tasks(round.len(), true, &|index| {
            device.cpu_side().check_interrupt()?;
            let encoding = encodings[index].clone()?;
            let mut file = encoding.headers();
            match streams[index].lock().take() {
                Some(Ok(stream)) => stream.append_to(&mut file)?,
                Some(Err(why)) if why.kind() != ErrorKind::OutOfMemory => return Err(why),
                _ => on_cpu(device, &encoding, round[index], &mut file)?,
            }
            fallible::reserve(&mut file, 2)?;
            file.extend([0xff, END]);
            Ok(file)
        })
    };
    pictures.chunks(ROUND).flat_map(in_round).collect()
}

/// The stream of each picture, if the device is a GPU.
fn on_gpu(
    device: &Device,
    pictures: &[View],
    encodings: &[Result<Encoding>],
) -> Vec<Option<Result<Emitted>>> {
    if device.gpu_side().is_none() {
        return pictures.iter().map(|_| None).collect();
    }
    let measure = |(&picture, encoding): (&View, &Result<Encoding>)| {
        device.cpu_side().check_interrupt()?;
        let encoding = encoding.clone()?;
        if picture.is_contiguous() && picture.region.is_on_gpu() {
            return device.on_gpu(|gpu| Measured::enqueue(gpu, encoding, picture));
        }
        let mut packed = Temporary::on_gpu(device, picture.form())?;
        exec::copy(device, picture, packed.view_mut())?;
        device.on_gpu(|gpu| Measured::enqueue(gpu, encoding, packed.view()))
    };
    let measured = awaited(device, pictures.iter().zip(encodings).map(measure).collect());
    let emitted = measured.map(|measured| device.on_gpu(|gpu| measured?.emit(gpu)));
    awaited(device, emitted.collect()).map(Some).collect()
}

/// Waits for `stages`. If that fails, they all have.
fn awaited<T>(device: &Device, stages: Vec<Result<T>>) -> impl Iterator<Item = Result<T>> {
    let outcome = device.on_gpu(|gpu| gpu.wait());
    stages.into_iter().map(move |stage| stage.and_then(|stage| outcome.clone().map(|()| stage)))
}

fn on_cpu(device: &Device, encoding: &Encoding, picture: View, file: &mut Vec<u8>) -> Result<()> {
    if picture.region.is_on_gpu() || !picture.is_contiguous() {
        let mut packed = Temporary::on_host(picture.form())?;
        exec::copy(device, picture, packed.view_mut())?;
        return on_cpu(device, encoding, packed.view(), file);
    }
    let region = picture.span().settled(Access::Read)?;
    // SAFETY: it is idle host memory, which the view borrows.
    cpu::encode(
        device.cpu_side(),
        encoding,
        unsafe { slice::from_raw_parts(region.pointer, region.bytes) },
        file,
    )
}
