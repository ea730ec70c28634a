//! A pass on the CPU. The number of threads has no part in its tasks, so that the rounding does not depend on that.

use super::pass::{Pass, Reduction};
use crate::{
    error::Result,
    ops::custom::{launch::Args, spec::ReductionTask},
    tensor::View,
};

/// Enough tasks to balance the load on a large machine.
const TASKS: usize = 256;
/// The fewest items of a task, beside which the cost of starting it is small, and the most, since the interrupt is checked
/// between tasks.
const TASK_ITEMS: [usize; 2] = [1 << 13, 1 << 20];
/// The partial results of this many columns stay in the L1 cache.
const COLUMNS: usize = 1024;
/// A split merges at least this many items into each partial result, so that those take little memory.
const SHORTEST_SPLIT: usize = 64;

pub struct CpuPass<'a> {
    reduction: Reduction<'a>,
    pass: Pass,
    /// What a task takes of the outer, the reduced and the inner axis.
    extent: [usize; 3],
    pub splits: usize,
}

impl<'a> CpuPass<'a> {
    pub fn new(reduction: Reduction<'a>, pass: Pass) -> Self {
        let Pass { outer, len, inner } = pass;
        let items = (outer * len * inner / TASKS).next_power_of_two().clamp(TASK_ITEMS[0], TASK_ITEMS[1]);
        let columns = inner.min(COLUMNS);
        let split = (items / columns).max(SHORTEST_SPLIT).min(len);
        let extent = [(items / columns / split).max(1), split, columns];
        Self { reduction, pass, extent, splits: len.div_ceil(split) }
    }

    /// # Safety
    ///
    /// `input` and `output` are idle host memory with the pass's shapes, and `output` is borrowed exclusively.
    pub unsafe fn run(&self, input: View, output: View) -> Result<()> {
        let Self { reduction, pass: Pass { outer, len, inner }, extent: [rows, split, columns], splits } =
            *self;
        let (across, [input, output]) =
            (inner.div_ceil(columns), [input, output].map(|view| view.origin().expose_provenance()));
        let task = |number: usize| {
            let (row, nth_split, column) =
                (number / across / splits * rows, number / across % splits, number % across * columns);
            let task = ReductionTask {
                rows: rows.min(outer - row),
                len: split.min(len - nth_split * split),
                columns: columns.min(inner - column),
                pitch: inner,
                row_strides: [len * inner, splits * inner],
                of_partials: reduction.of_partials.into(),
            };
            let from =
                input + ((row * len + nth_split * split) * inner + column) * reduction.source().bytes();
            let to = output + ((row * splits + nth_split) * inner + column) * reduction.partial.bytes();
            // SAFETY: the task lies within the operands, and has its results to itself.
            unsafe { reduction.kernel.call_on_cpu(Args::new().value(from).value(to).plain(&task)) }
        };
        let tasks = outer.div_ceil(rows) * splits * across;
        reduction.kernel.device.cpu_side().try_tasks(tasks, tasks >= 4, &task).map(drop)
    }
}
