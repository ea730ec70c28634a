//! Builds the table of weights that the kernels read. `spec/args.rs` has its layout.

use crate::{
    error::Result,
    ops::resize::{
        mapping::AxisWeights,
        spec::{
            args::{AxisTable, BATCH, GROUP, STEP, STEP_BYTES},
            sum::ResizeSum,
        },
    },
    runtime::{Cpu, fallible, zeroed},
};
use bytemuck::Pod;
use std::ops::Range;

/// The greatest magnitude that three signed limbs can hold: a weight of just under 2.
const MOST_IN_LIMBS: i32 = 127 * 0x01_0101;
/// The bytes that are copied between two checks of the interrupt.
const COPIED_AT_ONCE: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum PassDirection {
    Across,
    Down,
}

/// One axis that has been added to a table.
#[derive(Clone)]
pub struct TableEntry {
    /// Complete, except for its `tile`.
    pub weights: AxisTable,
    /// The source positions that each group reads.
    pub groups: Vec<Range<usize>>,
}

pub struct WeightTable<'a> {
    pub bytes: Vec<u8>,
    /// A long row's table takes seconds to build, so the loops check this CPU's interrupt.
    pub cpu: &'a Cpu,
}

impl WeightTable<'_> {
    /// Appends `values`, and returns their offset in units of 16 bytes.
    pub fn push<T: Pod>(&mut self, values: &[T]) -> Result<u32> {
        let offset = self.bytes.len() / 16;
        fallible::reserve(&mut self.bytes, size_of_val(values).next_multiple_of(16))?;
        for run in bytemuck::cast_slice::<T, u8>(values).chunks(COPIED_AT_ONCE) {
            self.cpu.check_interrupt()?;
            self.bytes.extend_from_slice(run);
        }
        self.bytes.resize(self.bytes.len().next_multiple_of(16), 0);
        Ok(offset as u32)
    }

    /// Appends `ranges`, padded with empty ones up to `count`.
    fn push_ranges(&mut self, ranges: &[Range<usize>], count: usize) -> Result<u32> {
        let mut pairs = zeroed::<[i32; 2]>(count)?;
        pairs.iter_mut().zip(ranges).for_each(|(pair, range)| *pair = [range.start as i32, range.end as i32]);
        self.push(&pairs)
    }

    /// Adds an axis in the FMA kernel's layout.
    pub fn add<S: ResizeSum + Pod>(&mut self, taps: &AxisWeights<S>) -> Result<TableEntry> {
        let groups = groups(taps, 1)?;
        let span = groups.iter().map(Range::len).max().unwrap_or(0).next_multiple_of(BATCH);
        let mut dense = zeroed::<S>(groups.len() * span * GROUP)?;
        for_each_tap(self.cpu, taps, &groups, |output, position, weight| {
            dense[(output / GROUP * span + position) * GROUP + output % GROUP] = weight
        })?;
        let weights = AxisTable {
            groups: self.push_ranges(&groups, groups.len())?,
            windows: self.push_ranges(&taps.windows, groups.len() * GROUP)?,
            weights: self.push(&dense)?,
            span: span as i32,
            outputs: taps.windows.len() as i32,
            tile: 0,
        };
        Ok(TableEntry { weights, groups })
    }

    /// Adds an axis in the MMA kernel's layout. Returns `None` if a weight does not fit in three limbs.
    pub fn add_limbs(
        &mut self,
        taps: &AxisWeights<i32>,
        direction: PassDirection,
    ) -> Result<Option<TableEntry>> {
        // The horizontal pass loads four pixels at a time.
        let groups = groups(taps, if direction == PassDirection::Across { 4 } else { 1 })?;
        let steps = groups.iter().map(Range::len).max().unwrap_or(0).div_ceil(STEP);
        let mut limbs = zeroed::<i8>(groups.len() * steps * STEP_BYTES)?;
        let mut fits = true;
        for_each_tap(self.cpu, taps, &groups, |output, position, mut weight| {
            fits &= weight.abs() <= MOST_IN_LIMBS;
            // In a B fragment, four lanes share each output, and each lane has four bytes of each half of a step. Those
            // four are adjacent pixels in the horizontal pass, and every fourth row in the vertical pass.
            let (half, four, one) = (position % STEP / 16, position / 4 % 4, position % 4);
            let (lane, byte) = if direction == PassDirection::Across { (four, one) } else { (one, four) };
            let step = (output / GROUP * steps + position / STEP) * STEP_BYTES;
            for limb in 0..3 {
                limbs[step + (32 * limb + 4 * (output % GROUP) + lane) * 8 + 4 * half + byte] = weight as i8;
                weight = (weight + 128) >> 8;
            }
        })?;
        if !fits {
            return Ok(None);
        }
        let weights = AxisTable {
            groups: self.push_ranges(&groups, groups.len())?,
            weights: self.push(&limbs)?,
            span: steps as i32,
            outputs: taps.windows.len() as i32,
            ..AxisTable::default()
        };
        Ok(Some(TableEntry { weights, groups }))
    }
}

/// The source positions that each group reads. Each range starts at a multiple of `alignment`, and is widened so that
/// neither end decreases from group to group.
fn groups<S: Copy>(taps: &AxisWeights<S>, alignment: usize) -> Result<Vec<Range<usize>>> {
    let outputs = taps.windows.len();
    let reach = |first: usize| taps.reach(first..outputs.min(first + GROUP));
    let mut groups: Vec<Range<usize>> = fallible::collect((0..outputs).step_by(GROUP).map(reach))?;
    let (mut start, mut end) = (usize::MAX, 0);
    for group in groups.iter_mut().rev() {
        start = start.min(group.start);
        group.start = start / alignment * alignment;
    }
    for group in &mut groups {
        end = end.max(group.end);
        group.end = end;
    }
    Ok(groups)
}

/// Calls `each` for every tap, with the output, the position relative to its group's first, and the weight.
fn for_each_tap<S: Copy>(
    cpu: &Cpu,
    taps: &AxisWeights<S>,
    groups: &[Range<usize>],
    mut each: impl FnMut(usize, usize, S),
) -> Result<()> {
    for (output, window) in taps.windows.iter().enumerate() {
        cpu.check_interrupt()?;
        let first = window.start - groups[output / GROUP].start;
        taps.of(output).iter().enumerate().for_each(|(tap, &weight)| each(output, first + tap, weight));
    }
    Ok(())
}
