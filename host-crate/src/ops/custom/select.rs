//! `#[select]`: the `Some` values of a user's function, in index order.
//!
//! How many there are is known only afterwards, and the indices may be far more than any memory holds. So a first pass
//! stores as many values as a buffer of fixed size takes, and counts them all. If they fitted, they are copied to a
//! result of the exact length. Otherwise a second pass writes that result.

use super::{
    bound::Bound,
    call::{Call, Kind, Output, allocate, common_places, forms_of, shape_setting},
    description::Role,
    instance::Instance,
    launch::{Args, Grid},
    settings::{Setting, Settings},
    spec::{SELECT_THREADS, SELECT_TILE, SelectArgs},
    traversal::{Traversal, cpu_task, largest_launch, traverse},
};
use crate::{
    error::{Result, ensure, error},
    exec::{OutputLength, StagedOperands, Temporary, WholeArrayCall, copy},
    runtime::{Access, Allocation, Device, Home, Launcher, Region, zeroed},
    spec::number::DType,
    tensor::{Form, IntoViewMut, Shape, View, ViewMut},
};
use std::ptr;

/// The size of the first pass's buffer, which the pool keeps for the next call.
const FIRST_PASS_BYTES: usize = 32 << 20;
/// The most bytes of each host operand that are on the GPU at once.
const STAGED_BYTES: usize = 32 << 20;
/// The most indices of a CPU task, which has room for a value from each.
const LARGEST_TASK: usize = 1 << 16;
const COUNT: Form = Form { dtype: DType::I64, shape: Shape::SCALAR };

pub struct Select;

impl Kind for Select {
    fn results(&self, call: &Call, inputs: &[Form]) -> Result<Vec<Form>> {
        common_places(call.instance, call.settings, inputs)?;
        let name = &call.instance.description().name;
        let capacity = call.settings.capacity.ok_or_else(|| {
            error!(
                InvalidArgument,
                "the length of `{name}`'s result depends on the data, so this call needs a capacity"
            )
        })?;
        Ok([call.results_at(&[capacity])?, vec![COUNT]].concat())
    }

    fn settings(&self, instance: &Instance) -> Vec<Setting> {
        [shape_setting(instance), vec![Setting::Capacity]].concat()
    }

    unsafe fn run(&self, kernel: &Bound, inputs: &[View], outputs: &mut [ViewMut]) -> Result<()> {
        let (device, capacity, count) =
            (kernel.device, kernel.settings.capacity.unwrap_or(0), outputs.len() - 1);
        let select = |gpu: Option<Launcher>, mut staged: StagedOperands| {
            (0..count).for_each(|output| staged.set_length(output, OutputLength::CountedBy(count)));
            let results = kernel.instance.with_role(Role::Result).zip(staged.outputs.iter());
            for (result, output) in
                results.filter(|(_, output)| output.region.is_on_gpu() && !output.is_empty())
            {
                ensure!(
                    result.item.is_aligned_in(&output.alias()),
                    InvalidArgument,
                    "{} is not aligned",
                    result.label
                );
            }
            let addresses: Vec<u64> =
                staged.outputs.iter().map(|own| own.alias().origin().expose_provenance() as u64).collect();
            let selection =
                Selection { kernel, values: &addresses[..count], count: addresses[count], capacity };
            // SAFETY: the outputs are contiguous, are on the device, and have been claimed or are idle.
            unsafe {
                device.clear_bytes(staged.outputs[count].alias().span())?;
                traverse(kernel, inputs, &mut [], &mut |traversal| match gpu {
                    Some(gpu) => selection.on_gpu(gpu, traversal),
                    None => selection.on_cpu(traversal),
                })
            }
        };
        let mut call = WholeArrayCall::new(device, &[], outputs)?;
        match device.gpu_side() {
            Some(_) => call.on_gpu(0, |gpu, staged| select(Some(gpu), staged)),
            None => call.on_cpu(|staged| select(None, staged)),
        }
    }

    fn produce(
        &self,
        call: &Call,
        device: &Device,
        (inputs, _): (&[View], &mut [ViewMut]),
        results: &mut [&mut dyn Output],
    ) -> Result<()> {
        if call.settings.capacity.is_some() {
            let forms = call.results(&forms_of(inputs))?;
            return call.run(device, inputs, &mut [], &mut allocate(device, &forms, results)?);
        }
        device.refuse_capture("waits for the length of its result")?;
        let pass = |capacity: usize, values: Vec<ViewMut>| {
            let (settings, mut count) =
                (Settings { capacity: Some(capacity), ..call.settings.clone() }, [0_i64]);
            let mut outputs: Vec<ViewMut> = values;
            outputs.push((&mut count, COUNT.shape.to_vec()).into_view_mut()?);
            Call { settings: &settings, ..*call }.run(device, inputs, &mut [], &mut outputs)?;
            drop(outputs);
            Ok(count[0] as usize)
        };

        let len = common_places(call.instance, call.settings, &forms_of(inputs))?.elements();
        let item_bytes: usize = call.instance.with_role(Role::Result).map(|result| result.item.bytes()).sum();
        let capacity = len.min(FIRST_PASS_BYTES / item_bytes.max(1));
        let buffer = |form| {
            if device.gpu_side().is_some() {
                Temporary::on_gpu(device, form)
            } else {
                Temporary::on_host(form)
            }
        };
        let mut buffers =
            call.results_at(&[capacity])?.into_iter().map(buffer).collect::<Result<Vec<_>>>()?;
        let count = pass(capacity, buffers.iter_mut().map(Temporary::view_mut).collect())?;

        let outputs = allocate(device, &call.results_at(&[count])?, results)?;
        if count <= capacity {
            return buffers
                .iter()
                .zip(outputs)
                .try_for_each(|(from, to)| copy(device, from.view().slice(0, ..count)?, to));
        }
        drop(buffers);
        let (name, again) = (&call.instance.description().name, pass(count, outputs)?);
        ensure!(
            again == count,
            Mismatch,
            "`{name}` kept {count} values and then {again}; it must depend on its arguments alone"
        );
        Ok(())
    }
}

/// The addresses of the outputs, which are contiguous memory of the device that has been claimed or is idle.
struct Selection<'a> {
    kernel: &'a Bound<'a>,
    values: &'a [u64],
    /// Of a zero.
    count: u64,
    capacity: usize,
}

impl Selection<'_> {
    fn item_sizes(&self) -> impl Iterator<Item = usize> {
        self.kernel.instance.with_role(Role::Result).map(|result| result.item.bytes())
    }

    /// The launches follow each other on one stream, since each starts at the count that the last one has left.
    unsafe fn on_gpu(&self, gpu: Launcher, traversal: &Traversal) -> Result<()> {
        let (kernel, operands) = (self.kernel, traversal.operands);
        let on_host = operands.iter().filter(|operand| !operand.region().is_on_gpu());
        let fitting = on_host.map(|operand| STAGED_BYTES / operand.item.bytes());
        let parts =
            traversal.parts(fitting.fold(largest_launch(kernel, gpu.facts()), usize::min), usize::MAX >> 16);
        let tiles = |len: u32| (len as usize).div_ceil(SELECT_TILE);
        let scratch_bytes = (1 + tiles(parts.get(0).len)) * size_of::<u64>();
        let scratch = gpu.temporary(scratch_bytes)?;
        let staged = operands.iter().map(|operand| match operand.region().is_on_gpu() {
            true => gpu.claim(&operand.region(), Access::Read).map(|()| None),
            false => gpu.temporary(operand.bytes_of(&parts.get(0)).bytes).map(Some),
        });
        let staged: Vec<Option<Allocation>> = staged.collect::<Result<_>>()?;
        kernel.claim(gpu)?;

        for part in (0..parts.count()).map(|number| parts.get(number)) {
            kernel.device.cpu_side().check_interrupt()?;
            for (operand, buffer) in
                operands.iter().zip(&staged).filter_map(|(own, buffer)| Some((own, buffer.as_ref()?)))
            {
                let range = operand.bytes_of(&part);
                let to = Region::new(buffer.address() as *const u8, range.bytes, Home::Device(buffer));
                // SAFETY: the buffer is ours, and is sized for the largest part.
                unsafe { kernel.device.copy_bytes(operand.region().part(range.offset, range.bytes), to)? };
            }
            let args = traversal.args(&part, |number| staged[number].as_ref().map(Allocation::address));
            let own = SelectArgs {
                part,
                capacity: self.capacity as u64,
                count: self.count,
                scratch: scratch.address(),
            };
            let grid = Grid::new([tiles(part.len), 1, 1], [SELECT_THREADS, 1, 1]);
            // SAFETY: all the memory has been claimed, and the scratch has a status for each tile.
            unsafe {
                gpu.clear(scratch.address(), scratch_bytes)?;
                kernel.enqueue(gpu, grid, with_outputs(args, self.values.iter().copied()).plain(&own))?;
            }
        }
        Ok(())
    }

    /// Tasks run in batches, so that the values which wait for their place take bounded memory.
    unsafe fn on_cpu(&self, traversal: &Traversal) -> Result<()> {
        const TASKS_IN_BATCH: usize = 256;
        let (items, is_parallel) = cpu_task(self.kernel, traversal.len());
        let (parts, mut total) = (traversal.parts(items.min(LARGEST_TASK), 1), 0_usize);
        let task = |number: usize| {
            let (part, mut count) = (parts.get(number), 0_u64);
            let mut buffers = self
                .item_sizes()
                .map(|size| zeroed(size * part.len as usize))
                .collect::<Result<Vec<Vec<u8>>>>()?;
            let addresses = buffers.iter_mut().map(|buffer| buffer.as_mut_ptr().expose_provenance() as u64);
            let address_of_count = ptr::from_mut(&mut count).expose_provenance() as u64;
            let own = SelectArgs { part, capacity: part.len.into(), count: address_of_count, scratch: 0 };
            // SAFETY: the arguments describe one part of the operands, and buffers of this task's own.
            unsafe {
                self.kernel
                    .call_on_cpu(with_outputs(traversal.args(&part, |_| None), addresses).plain(&own))?
            };
            for (buffer, size) in buffers.iter_mut().zip(self.item_sizes()) {
                buffer.truncate(count as usize * size);
                buffer.shrink_to_fit();
            }
            Ok((count as usize, buffers))
        };
        for first in (0..parts.count()).step_by(TASKS_IN_BATCH) {
            let tasks = TASKS_IN_BATCH.min(parts.count() - first);
            for (count, buffers) in
                self.kernel.device.cpu_side().try_tasks(tasks, is_parallel, &|own| task(first + own))?
            {
                let stored = count.min(self.capacity.saturating_sub(total));
                for ((buffer, size), &to) in
                    buffers.iter().zip(self.item_sizes()).zip(self.values).filter(|_| stored > 0)
                {
                    // SAFETY: the output has room for `capacity` items.
                    unsafe {
                        ptr::copy_nonoverlapping(
                            buffer.as_ptr(),
                            (to as *mut u8).add(total * size),
                            stored * size,
                        )
                    };
                }
                total += count;
            }
        }
        // SAFETY: the count is an `i64`.
        unsafe { (self.count as *mut i64).write(total as i64) };
        Ok(())
    }
}

/// The outputs are contiguous, so their strides are not read.
fn with_outputs<'a>(args: Args<'a>, addresses: impl Iterator<Item = u64>) -> Args<'a> {
    addresses.fold(args, |args, address| args.value(address).value([0_i64; 3]))
}
