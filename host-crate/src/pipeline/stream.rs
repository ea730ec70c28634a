//! Runs a plan on arrays that are never whole in memory, such as stacks in files.

use super::{plan::Plan, split::SplitAxis};
use crate::{
    error::Error,
    exec::Temporary,
    ops::declare::Value,
    runtime::Device,
    tensor::{View, ViewMut},
};
use std::ops::Range;

impl Plan {
    /// Runs it in parts along the first axis of its outputs, each of which takes about `bytes` of memory.
    ///
    /// `read` is given an input's number, a range of that input's first axis, and host memory to fill with that range.
    /// Neighbouring ranges overlap by the halo. `write` is given each output's next part, in order.
    ///
    /// Where the plan needs the whole first axis, as a reduction along it or a border that wraps does, there is one part.
    pub fn stream<E: From<Error>>(
        &self,
        device: &Device,
        bytes: usize,
        mut read: impl FnMut(usize, Range<usize>, ViewMut) -> Result<(), E>,
        mut write: impl FnMut(&[View]) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_first = |split: &SplitAxis| {
            split.outputs.iter().chain(split.inputs.iter().flatten()).all(|&axis| axis == 0) && !split.wraps
        };
        let split = self.split_axes().into_iter().find(is_first);
        let (len, halo) = split.as_ref().map_or((1, 0), |split| (self.outputs()[0].shape()[0], split.halo));
        let bytes_for_index =
            self.operand_bytes().saturating_add(self.temporary_bytes()).div_ceil(len.max(1));
        // A part is at least as long as its halo, so that no index is computed more than three times.
        let step = (bytes / bytes_for_index.max(1)).saturating_sub(2 * halo).max(halo).max(1);

        for start in (0..len.max(1)).step_by(step) {
            let end = (start + step).min(len);
            let outer = start.saturating_sub(halo)..(end + halo).min(len);
            let part_of = |(place, input): (usize, &Value)| {
                let is_split = split.as_ref().is_some_and(|split| split.inputs[place].is_some());
                let range = |(axis, &len): (usize, &usize)| {
                    if is_split && axis == 0 { outer.clone() } else { 0..len }
                };
                input.shape().iter().enumerate().map(range).collect()
            };
            let parts: Vec<Vec<Range<usize>>> = self.inputs().iter().enumerate().map(part_of).collect();
            let plan = self.for_part(&parts)?;
            let memory = |values: &[Value]| {
                values.iter().map(|value| Temporary::on_host(value.form)).collect::<Result<Vec<_>, _>>()
            };
            let (mut inputs, mut outputs) = (memory(plan.inputs())?, memory(plan.outputs())?);
            for (place, (input, part)) in inputs.iter_mut().zip(&parts).enumerate() {
                read(place, part.first().cloned().unwrap_or(0..1), input.view_mut())?;
            }
            plan.run_into(
                device,
                &inputs.iter().map(Temporary::view).collect::<Vec<View>>(),
                &mut outputs.iter_mut().map(Temporary::view_mut).collect::<Vec<ViewMut>>(),
            )?;
            let inner = start - outer.start..end - outer.start;
            let trimmed = outputs.iter().map(Temporary::view).map(|whole| match split {
                Some(_) => whole.slice(0, inner.clone()),
                None => Ok(whole),
            });
            write(&trimmed.collect::<Result<Vec<View>, Error>>()?)?;
        }
        Ok(())
    }
}
