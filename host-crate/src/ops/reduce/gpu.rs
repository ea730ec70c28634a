//! Reductions of a whole array on a GPU: one launch for each band.

use super::{
    fold::Fold,
    spec::{
        ResultKind, State,
        kernels::{DOT, MAX, MIN, ReduceArgs, ReduceCall, STATES_OFFSET, SUM, VAR},
    },
};
use crate::{
    error::Result,
    exec::{Band, GpuPlan},
    runtime::{Dims, Facts, Launcher},
    spec::{
        number::DType,
        traversal::{self, THREADS, TILE_BYTES},
    },
};

/// The parameters that are tuned for each card.
struct ReduceTuning {
    /// The most blocks for each multiprocessor. The stream's scratch has room for 15.
    blocks: usize,
    /// The same for the kernels that have three resident blocks, and not two. A partial last wave costs them up to 5%.
    lean_blocks: usize,
    /// A variance's block has a costly epilogue, so it gets at least this many tiles, unless that leaves fewer than two
    /// blocks for each multiprocessor.
    variance_tiles: usize,
}

/// Each row has the oldest architecture that it is for. The first row also serves older ones.
const CARDS: [(u32, ReduceTuning); 1] = [
    // H100 80GB HBM3. An f32 sum of 1 GiB takes 344.8 us with 2 blocks, 343.4 with 4 and 342.3 with 8. With 16
    // tiles, a variance of 2^24 elements takes 27.8 us, against 32.8 with no such rule.
    (90, ReduceTuning { blocks: 8, lean_blocks: 6, variance_tiles: 16 }),
];

pub struct ReduceGpuPlan {
    pub fold: Fold,
    pub dtype: DType,
    pub kind: ResultKind,
}

impl ReduceGpuPlan {
    fn blocks(&self, facts: &Facts, bytes: usize) -> usize {
        let card = facts.tuning(&CARDS);
        let each = match self.fold {
            Fold::Var => {
                (bytes / (TILE_BYTES * card.variance_tiles * facts.multiprocessors)).clamp(2, card.blocks)
            }
            Fold::Dot => card.blocks,
            _ if matches!(self.dtype, DType::F32 | DType::F64) => card.blocks,
            _ => card.lean_blocks,
        };
        traversal::blocks(bytes, each * facts.multiprocessors)
    }
}

impl GpuPlan<2> for ReduceGpuPlan {
    unsafe fn launch(&self, gpu: Launcher, band: &Band<2>) -> Result<()> {
        let family = match self.fold {
            Fold::Sum => &SUM,
            Fold::Dot => &DOT,
            Fold::Var => &VAR,
            Fold::Min => &MIN,
            Fold::Max => &MAX,
        };
        let (len, [a, b]) = (band.rows.len(), band.input_starts());
        let blocks = self.blocks(gpu.facts(), len * self.dtype.size());
        let args = ReduceArgs {
            len: len as u64,
            first: band.rows.start as u64,
            scratch: gpu.scratch(STATES_OFFSET + blocks * 2 * size_of::<State>())?,
            overflow: if self.kind == ResultKind::State { 0 } else { gpu.overflow_flag()? },
            kind: self.kind,
        };
        let call = ReduceCall { a: a as u64, b: b as u64, out: band.summary() as u64, args };
        // SAFETY: the band's rows are `len` elements of this type, and its summary has room for the result.
        unsafe { gpu.launch(family.get(self.dtype), Dims::new([blocks, 1, 1], THREADS), &call) }
    }
}
