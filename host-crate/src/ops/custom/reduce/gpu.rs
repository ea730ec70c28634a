//! A pass on a GPU: one launch. `ReductionArgs` has the layout of a block's threads.

use super::pass::{Pass, Reduction};
use crate::{
    error::Result,
    ops::custom::{
        launch::{Args, Grid},
        spec::{
            PARTIAL_BYTES, RECIPROCAL_BITS, ReductionArgs, ReductionMethod, SLOTS_OFFSET, column_vector,
            loads_in_flight, per_vector, reduction_tile, unit,
        },
    },
    runtime::{Access, Facts},
    spec::traversal::THREADS,
    tensor::View,
};

/// Blocks for each multiprocessor, as for the built-in sum.
const BLOCKS: usize = 8;
/// A block takes all of an inner axis of up to this many units, and so reads one contiguous range.
const WHOLE_INNER: usize = 128;
/// The units that a block takes of a longer inner axis: whole warps, and few enough to leave threads for the reduced axis.
const ACROSS: usize = 64;
/// Adjacent threads read at least this many contiguous bytes, which are two cache lines, if the reduced axis has them.
const COALESCED_BYTES: usize = 256;
/// A thread then takes up to this many batches of loads, to pay for its part in the block's tree of merges.
const BATCHES: usize = 4;

pub struct GpuPass<'a> {
    reduction: Reduction<'a>,
    args: ReductionArgs,
    /// Along the grid's x axis.
    blocks: usize,
    shared_bytes: usize,
}

impl<'a> GpuPass<'a> {
    pub fn new(reduction: Reduction<'a>, pass: Pass, input: View, facts: &Facts) -> Self {
        let (source, partial) = (reduction.source().bytes(), reduction.partial.bytes());
        let wanted_blocks = BLOCKS * facts.multiprocessors;
        let (method, Pass { outer, len, inner }) = method(reduction, pass, input);
        let mut args = ReductionArgs {
            outer: outer as u64,
            len: len as u64,
            inner: inner as u64,
            scratch: 0,
            method,
            across: 1,
            across_reciprocal: 0,
            ranks_log2: 0,
            rows: 1,
            blocks_across: 1,
            splits: 1,
            padding: 0,
        };
        if let ReductionMethod::Whole = method {
            let tiles = len.div_ceil(reduction_tile(source));
            let blocks = tiles.div_ceil(tiles.div_ceil(wanted_blocks));
            return Self { reduction, args, blocks, shared_bytes: 0 };
        }

        let unit_bytes = source * (pass.len / len) * (pass.inner / inner);
        let mut across = if inner <= WHOLE_INNER { inner } else { ACROSS };
        let batch = loads_in_flight(unit_bytes);
        let coalescing = COALESCED_BYTES.div_ceil(across * unit_bytes).min(len.div_ceil(batch));
        let wanted = coalescing.max(len.div_ceil(BATCHES * batch)).next_power_of_two();
        let ranks_log2 = wanted.min(len).min(THREADS / across).ilog2();
        // The threads that the outer axis cannot use take more columns.
        let spare = (THREADS >> ranks_log2) / outer;
        across = across.max(if inner <= spare { inner } else { spare - spare % ACROSS });
        let (rows, blocks_across) = ((THREADS / across) >> ranks_log2, inner.div_ceil(across));
        let blocks = outer.div_ceil(rows) * blocks_across;
        let splits = (wanted_blocks / blocks).min((len >> ranks_log2) / (2 * batch)).max(1);
        args.across_reciprocal = (1_u32 << RECIPROCAL_BITS).div_ceil(across as u32);
        [args.across, args.rows, args.blocks_across, args.splits] =
            [across, rows, blocks_across, splits].map(|count| count as u32);
        args.ranks_log2 = ranks_log2;
        let shared_bytes = THREADS * (partial * (pass.inner / inner)).next_multiple_of(size_of::<u64>());
        Self { reduction, args, blocks, shared_bytes }
    }

    pub fn splits(&self) -> usize {
        self.args.splits as usize
    }

    /// # Safety
    ///
    /// `input` and `output` are aligned device or pinned memory with the pass's shapes, and `output` is borrowed exclusively.
    pub unsafe fn run(&self, input: View, output: View) -> Result<()> {
        let Self { reduction: Reduction { kernel, .. }, mut args, blocks, shared_bytes } = *self;
        let grid = Grid::new([blocks, self.splits(), 1], [THREADS, 1, 1]).with_shared_bytes(shared_bytes);
        kernel.device.on_gpu(|gpu| {
            gpu.claim(&input.span(), Access::Read)?;
            gpu.claim(&output.span(), Access::Write)?;
            if let ReductionMethod::Whole = args.method {
                args.scratch = gpu.scratch(SLOTS_OFFSET + blocks * 2 * PARTIAL_BYTES)?;
            }
            let pointers = Args::new().value(input.origin() as u64).value(output.origin() as u64);
            // SAFETY: the operands are claimed, and the grid covers the pass.
            unsafe { kernel.enqueue(gpu, grid, pointers.plain(&args)) }
        })
    }
}

/// How the kernel reads `input`, and the pass in the units that it then reads.
fn method(reduction: Reduction, pass: Pass, input: View) -> (ReductionMethod, Pass) {
    let (Pass { outer, len, inner }, item) = (pass, reduction.item.bytes());
    let (along, across) = (per_vector(&[item]), column_vector(item, reduction.partial.bytes()));
    let has_vectors = |vector: usize, len: usize| {
        vector > 1 && len.is_multiple_of(vector) && input.origin().addr().is_multiple_of(unit(vector * item))
    };
    match (outer, inner) {
        _ if reduction.of_partials => (ReductionMethod::Partials, pass),
        (1, 1) => (ReductionMethod::Whole, pass),
        (_, 1) if has_vectors(along, len) => {
            (ReductionMethod::VectorsAlong, Pass { len: len / along, ..pass })
        }
        _ if has_vectors(across, inner) => {
            (ReductionMethod::VectorsAcross, Pass { inner: inner / across, ..pass })
        }
        _ => (ReductionMethod::Items, pass),
    }
}
