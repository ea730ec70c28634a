//! Schedules the decoding of a batch.
//!
//! ```text
//! files that suit the GPU ──> groups, with few sync launches ──> unsynchronised files: groups again, with many
//!                               │ irregular, or out of memory       │ still unsynchronised, or irregular
//!                               v                                   v
//! other files ──────────────> the CPU's decoder, a task for each file
//! ```

use super::{
    cpu,
    file::Jpeg,
    gpu::{self, DecodeGroup, DecodeStatus},
    orientation,
};
use crate::{
    error::{ErrorKind, Result},
    exec::{self, OutputLength, WholeArrayCall},
    runtime::{Access, Device, fallible},
    tensor::{Tensor, ViewMut},
};
use parking_lot::Mutex;
use std::{cmp::Reverse, slice};

pub fn produce(device: &Device, files: &[&[u8]]) -> Vec<Result<Tensor>> {
    if let Err(why) = fallible::probe_batch(files.len()) {
        return vec![Err(why); files.len()];
    }
    let allocate =
        |jpeg: &Result<Jpeg>| Tensor::unfilled(device, jpeg.as_ref().map_err(Clone::clone)?.form());
    let jpegs: Vec<Result<Jpeg>> = files.iter().map(|file| Jpeg::new(file)).collect();
    let mut tensors: Vec<Result<Tensor>> = jpegs.iter().map(allocate).collect();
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
    if let Err(why) = fallible::probe_batch(pairs.len()) {
        return vec![Err(why); pairs.len()];
    }
    let mut tasks: Vec<Result<DecodeTask>> =
        pairs.into_iter().map(|(jpeg, out)| DecodeTask::new(device, jpeg, out)).collect();
    for sync_launches in [gpu::USUAL_SYNC_LAUNCHES, gpu::MOST_SYNC_LAUNCHES] {
        let mut waiting: Vec<&mut DecodeTask> =
            tasks.iter_mut().flatten().filter(|task| matches!(task.state, TaskState::ForGpu)).collect();
        waiting.sort_by_key(|task| Reverse(task.jpeg.form().bytes()));
        let mut rest = &mut waiting[..];
        while !rest.is_empty() {
            let (group, later) = rest.split_at_mut(gpu::group_len(rest.iter().map(|task| task.jpeg)));
            on_gpu(device, group, sync_launches);
            rest = later;
        }
    }

    let left = tasks.iter_mut().flatten().filter(|task| !matches!(task.state, TaskState::Done(_)));
    let left: Vec<Mutex<&mut DecodeTask>> = left.map(Mutex::new).collect();
    device.cpu_side().tasks(left.len(), true, &|index| {
        let mut task = left[index].lock();
        task.state = TaskState::Done(task.on_cpu(device));
    });
    let outcome = |task: DecodeTask| match task.state {
        TaskState::Done(outcome) => outcome,
        TaskState::ForGpu | TaskState::ForCpu => unreachable!("the CPU ends every task"),
    };
    tasks.into_iter().map(|task| task.and_then(outcome)).collect()
}

struct DecodeTask<'a> {
    jpeg: &'a Jpeg<'a>,
    /// The output, flipped and transposed to the orientation in which the file stores the picture.
    out: ViewMut<'a>,
    state: TaskState,
}

enum TaskState {
    ForGpu,
    ForCpu,
    Done(Result<()>),
}

impl<'a> DecodeTask<'a> {
    /// Checks the output here, so that a wrong one fails alone and not with its whole group.
    fn new(device: &Device, jpeg: &'a Jpeg, out: ViewMut<'a>) -> Result<Self> {
        jpeg.form().check_output(out.form())?;
        device.admit(out.region, Access::Write)?;
        let state = if device.gpu_side().is_some() && jpeg.suits_gpu() {
            TaskState::ForGpu
        } else {
            TaskState::ForCpu
        };
        Ok(Self { jpeg, out: orientation::as_stored(jpeg.orientation(), out)?, state })
    }

    fn on_cpu(&mut self, device: &Device) -> Result<()> {
        WholeArrayCall::new(device, &[], slice::from_mut(&mut self.out))?.on_cpu(|operands| {
            cpu::decode(device.cpu_side(), self.jpeg, exec::host_slice_mut(&mut operands.outputs[0])?)
        })
    }
}

/// Where memory is short, it halves the group, and leaves to the CPU a picture that does not fit alone.
fn on_gpu(device: &Device, tasks: &mut [&mut DecodeTask], sync_launches: usize) {
    match decode_group(device, tasks, sync_launches) {
        Ok(statuses) => {
            for (task, status) in tasks.iter_mut().zip(statuses) {
                task.state = match status {
                    DecodeStatus::Decoded => TaskState::Done(Ok(())),
                    DecodeStatus::Unsynchronised => TaskState::ForGpu,
                    DecodeStatus::Irregular => TaskState::ForCpu,
                };
            }
        }
        Err(why) if why.kind() != ErrorKind::OutOfMemory => {
            tasks.iter_mut().for_each(|task| task.state = TaskState::Done(Err(why.clone())))
        }
        Err(_) if tasks.len() == 1 => tasks[0].state = TaskState::ForCpu,
        Err(_) => {
            tasks.chunks_mut(tasks.len().div_ceil(2)).for_each(|half| on_gpu(device, half, sync_launches))
        }
    }
}

/// One whole-array call, with an output for each picture.
fn decode_group(
    device: &Device,
    tasks: &mut [&mut DecodeTask],
    sync_launches: usize,
) -> Result<Vec<DecodeStatus>> {
    device.cpu_side().check_interrupt()?;
    let group = DecodeGroup::new(tasks.iter().map(|task| task.jpeg))?;
    let mut outputs: Vec<ViewMut> = tasks.iter_mut().map(|task| task.out.reborrow()).collect();
    WholeArrayCall::new(device, &[], &mut outputs)?.on_gpu(group.scratch_bytes(), |gpu, mut operands| {
        // SAFETY: each output has its file's shape, and the call has made it resident. The scratch is as asked for.
        let statuses = unsafe { group.decode(gpu, device.cpu_side(), &operands, sync_launches)? };
        for (output, _) in statuses.iter().enumerate().filter(|(_, status)| **status != DecodeStatus::Decoded)
        {
            operands.set_length(output, OutputLength::Known(0));
        }
        operands.scratch.release_idle();
        Ok(statuses)
    })
}
