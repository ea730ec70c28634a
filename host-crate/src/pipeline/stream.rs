//! Runs a plan on arrays that are never whole in memory, such as stacks in files.
//!
//! ```text
//! first axis   0 ─────────────────────────────── len
//! part 0       [ kept     | halo ]
//! part 1           [ halo | kept     | halo ]
//! part 2                      [ halo | kept      ]
//! ```

use super::{plan::Plan, split::SplitAxis};
use crate::{
    error::{Error, Result},
    exec::Temporary,
    ops::declare::Value,
    runtime::Device,
    tensor::{View, ViewMut},
};
use std::{borrow::Cow, ops::Range};

/// A part keeps at least this many times the length of its halo, so that at most half of the work is repeated.
const LEAST_HALOS_KEPT: usize = 2;

/// One of the [`parts`](Plan::parts) of a plan.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlanPart<'a> {
    /// The same calls, planned for the part and its halo.
    pub plan: Cow<'a, Plan>,
    /// For each input, the range of its first axis that `plan` takes. An input with no axes has `0..1`.
    pub inputs: Vec<Range<usize>>,
    /// The range of the first axis of `plan`'s outputs that is not halo, or `None` if there is no halo to drop.
    pub kept: Option<Range<usize>>,
}

impl Plan {
    /// Cuts it along the first axis of its outputs, into parts that each take about `bytes` of memory. A halo can make
    /// a part larger than that.
    ///
    /// Where the plan needs the whole first axis, as a border that wraps or a reduction along it does, there is one part.
    /// A [`RunningReduction`](crate::RunningReduction) can reduce the outputs of the parts instead.
    pub fn parts(&self, bytes: usize) -> impl ExactSizeIterator<Item = Result<PlanPart<'_>>> {
        let is_first = |split: &SplitAxis| {
            split.outputs.iter().chain(split.inputs.iter().flatten()).all(|&axis| axis == 0) && !split.wraps
        };
        let total = self.operand_bytes().saturating_add(self.temporary_bytes());
        let split = (total > bytes).then(|| self.split_axes().into_iter().find(is_first)).flatten();
        let (len, halo) = split.as_ref().map_or((1, 0), |split| (self.outputs()[0].shape()[0], split.halo));
        let fitting = bytes / total.div_ceil(len.max(1)).max(1);
        let step = fitting.saturating_sub(2 * halo).max(LEAST_HALOS_KEPT * halo).max(1);

        (0..len.max(1)).step_by(step).map(move |start| {
            let end = start.saturating_add(step).min(len);
            let outer = start.saturating_sub(halo)..(end + halo).min(len);
            let part_of = |(place, input): (usize, &Value)| {
                let is_split = split.as_ref().is_some_and(|split| split.inputs[place].is_some());
                let range = |(axis, &len): (usize, &usize)| {
                    if is_split && axis == 0 { outer.clone() } else { 0..len }
                };
                input.shape().iter().enumerate().map(range).collect()
            };
            let parts: Vec<Vec<Range<usize>>> = self.inputs().iter().enumerate().map(part_of).collect();
            Ok(PlanPart {
                plan: if outer == (0..len) {
                    Cow::Borrowed(self)
                } else {
                    Cow::Owned(self.for_part(&parts)?)
                },
                inputs: parts.iter().map(|part| part.first().cloned().unwrap_or(0..1)).collect(),
                kept: (outer != (start..end)).then(|| start - outer.start..end - outer.start),
            })
        })
    }

    /// Runs its [`parts`](Self::parts) in order, each of which takes about `bytes` of memory.
    ///
    /// `read` is given an input's number, a range of that input's first axis, and host memory to fill with that range.
    /// Neighbouring ranges overlap by the halo. `write` is given each output's next part.
    pub fn stream<E: From<Error>>(
        &self,
        device: &Device,
        bytes: usize,
        mut read: impl FnMut(usize, Range<usize>, ViewMut) -> Result<(), E>,
        mut write: impl FnMut(&[View]) -> Result<(), E>,
    ) -> Result<(), E> {
        let memory = |values: &[Value]| {
            values.iter().map(|value| Temporary::on_host(value.form)).collect::<Result<Vec<Temporary>>>()
        };
        for part in self.parts(bytes) {
            let PlanPart { plan, inputs: ranges, kept } = part?;
            let (mut inputs, mut outputs) = (memory(plan.inputs())?, memory(plan.outputs())?);
            for (place, (input, range)) in inputs.iter_mut().zip(ranges).enumerate() {
                read(place, range, input.view_mut())?;
            }
            plan.run_into(
                device,
                &inputs.iter().map(Temporary::view).collect::<Vec<View>>(),
                &mut outputs.iter_mut().map(Temporary::view_mut).collect::<Vec<ViewMut>>(),
            )?;
            let trimmed = outputs.iter().map(Temporary::view).map(|whole| match &kept {
                Some(kept) => whole.slice(0, kept.clone()),
                None => Ok(whole),
            });
            write(&trimmed.collect::<Result<Vec<View>>>()?)?;
        }
        Ok(())
    }
}
