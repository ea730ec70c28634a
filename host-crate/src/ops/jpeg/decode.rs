//! Gives each picture of a batch to the GPU or to the CPU, and brings its pixels to where they are wanted.

use super::{
    cpu,
    file::Jpeg,
    gpu::{self, Ending},
    orientation,
};
use crate::{
    error::{ErrorKind, Result},
    exec::{self, Temporary},
    runtime::{Access, Device},
    tensor::{IntoViewMut, Tensor, ViewMut},
};
use parking_lot::Mutex;
use std::{cmp::Reverse, slice};

pub fn produce(device: &Device, files: &[&[u8]]) -> Vec<Result<Tensor>> {
    let with_room = |jpeg: Jpeg<'_>| Tensor::unfilled(device, jpeg.form());
    let jpegs: Vec<Result<Jpeg>> = files.iter().map(|file| Jpeg::new(file)).collect();
    let mut tensors: Vec<Result<Tensor>> =
        jpegs.iter().map(|jpeg| jpeg.clone().and_then(with_room)).collect();
    let pairs = jpegs.iter().zip(&mut tensors).filter_map(|(jpeg, tensor)| {
        Some((jpeg.as_ref().ok()?, tensor.as_mut().ok()?.view_mut().expect("the tensor is new")))
    });
    let outcomes = run(device, pairs.collect());
    for (tensor, outcome) in tensors.iter_mut().filter(|tensor| tensor.is_ok()).zip(outcomes) {
        if let Err(why) = outcome {
            *tensor = Err(why);
        }
    }
    tensors
}

pub fn run(device: &Device, pairs: Vec<(&Jpeg, ViewMut)>) -> Vec<Result<()>> {
    let mut tasks: Vec<Result<Task>> =
        pairs.into_iter().map(|(jpeg, out)| Task::new(device, jpeg, out)).collect();
    for turns in [gpu::USUAL_TURNS, gpu::MOST_TURNS] {
        let mut waiting: Vec<&mut Task> =
            tasks.iter_mut().flatten().filter(|task| matches!(task.next, Next::Gpu)).collect();
        waiting.sort_by_key(|task| Reverse(task.jpeg.form().bytes()));
        let mut rest = &mut waiting[..];
        while !rest.is_empty() {
            let (round, later) = rest.split_at_mut(gpu::round_len(rest.iter().map(|task| task.jpeg)));
            on_gpu(device, round, turns);
            rest = later;
        }
    }

    let left = tasks.iter_mut().flatten().filter(|task| !matches!(task.next, Next::Report(_)));
    let left: Vec<Mutex<&mut Task>> = left.map(Mutex::new).collect();
    device.cpu_side().tasks(left.len(), true, &|index| {
        let mut task = left[index].lock();
        task.next = Next::Report(task.on_cpu(device));
    });
    let outcome = |task: Task| match task.next {
        Next::Report(outcome) => outcome,
        Next::Gpu | Next::Cpu => unreachable!("the CPU ends every task"),
    };
    tasks.into_iter().map(|task| task.and_then(outcome)).collect()
}

struct Task<'a> {
    jpeg: &'a Jpeg<'a>,
    /// It is seen in the order in which the picture is stored.
    out: ViewMut<'a>,
    next: Next,
}

enum Next {
    Gpu,
    Cpu,
    Report(Result<()>),
}

impl<'a> Task<'a> {
    fn new(device: &Device, jpeg: &'a Jpeg, mut out: ViewMut<'a>) -> Result<Self> {
        jpeg.form().check_output(out.form())?;
        out.region = device.admit(out.region, Access::Write)?;
        let next = if device.gpu_side().is_some() && jpeg.suits_gpu() { Next::Gpu } else { Next::Cpu };
        Ok(Self { jpeg, out: orientation::as_stored(jpeg.orientation(), out)?, next })
    }

    fn on_cpu(&mut self, device: &Device) -> Result<()> {
        device.cpu_side().check_interrupt()?;
        let decode = |out: &mut ViewMut| {
            let region = out.alias().span().settled(Access::Write)?;
            // SAFETY: it is idle host memory, which is contiguous and borrowed exclusively.
            cpu::decode(device.cpu_side(), self.jpeg, unsafe {
                slice::from_raw_parts_mut(region.pointer, region.bytes)
            })
        };
        if self.out.is_contiguous() && !self.out.region.is_on_gpu() {
            return decode(&mut self.out);
        }
        let mut pixels = Temporary::on_host(self.out.form())?;
        decode(&mut pixels.view_mut())?;
        exec::copy(device, pixels.view(), (&mut self.out).into_view_mut()?)
    }
}

/// Where memory is short, it tries fewer at a time, and leaves to the CPU a picture that does not fit alone.
fn on_gpu(device: &Device, tasks: &mut [&mut Task], turns: usize) {
    match attempt(device, tasks, turns) {
        Ok(()) => {}
        Err(why) if why.kind() != ErrorKind::OutOfMemory => {
            tasks.iter_mut().for_each(|task| task.next = Next::Report(Err(why.clone())))
        }
        Err(_) if tasks.len() == 1 => tasks[0].next = Next::Cpu,
        Err(_) => tasks.chunks_mut(tasks.len().div_ceil(2)).for_each(|half| on_gpu(device, half, turns)),
    }
}

/// Tasks that stay for the GPU have not settled in so many `turns`.
fn attempt(device: &Device, tasks: &mut [&mut Task], turns: usize) -> Result<()> {
    device.cpu_side().check_interrupt()?;
    let room = |out: &ViewMut| {
        let is_direct = out.is_contiguous() && out.region.is_on_gpu();
        (!is_direct).then(|| Temporary::on_gpu(device, out.form())).transpose()
    };
    let mut rooms: Vec<Option<Temporary>> =
        tasks.iter().map(|task| room(&task.out)).collect::<Result<_>>()?;
    let pictures = tasks.iter_mut().zip(&mut rooms).map(|(task, room)| match room {
        Some(room) => Ok((task.jpeg, room.view_mut())),
        None => Ok((task.jpeg, (&mut task.out).into_view_mut()?)),
    });
    let pictures: Vec<(&Jpeg, ViewMut)> = pictures.collect::<Result<_>>()?;
    let endings = device.on_gpu(|gpu| gpu::decode(gpu, device.cpu_side(), &pictures, turns))?;

    for ((task, room), ending) in tasks.iter_mut().zip(rooms).zip(endings) {
        let deliver = |room: Temporary| exec::copy(device, room.view(), (&mut task.out).into_view_mut()?);
        task.next = match ending {
            Ending::Decoded => Next::Report(room.map_or(Ok(()), deliver)),
            Ending::Unsettled => Next::Gpu,
            Ending::Irregular => Next::Cpu,
        };
    }
    Ok(())
}
