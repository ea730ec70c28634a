//! Chooses each stage's kernels, and the size of a launch.

use super::{radix_select::RadixSelectPlan, tiled::TiledPlan};
use crate::{
    error::Result,
    exec::{self, Band, BandSize, GpuPlan, Job, Prepared},
    ops::{
        border::Border,
        rank::{description::RankStage, stages::FittedRank},
    },
    runtime::{GRID_LIMIT, Launcher},
};
use std::{ops::Range, sync::Arc};

/// The target size of the temporaries between two launches. A band of very few layers may exceed it.
const TEMPORARY_BYTES: usize = 64 << 20;

enum GpuRankMethod {
    Tiled(TiledPlan),
    RadixSelect(RadixSelectPlan),
}

pub struct PlannedStages {
    fitted: FittedRank,
    /// One for each stage.
    methods: Vec<GpuRankMethod>,
    /// The most layers in one launch, summed over its images.
    most_layers: usize,
}

/// The key of a cached plan: the filter; the bits of a constant border, since -0 equals 0 as a float; and whether the
/// row strides fit in 32 bits.
type RankPlanKey = (FittedRank, Option<u64>, bool);

pub struct RankGpuPlan(Arc<Prepared<RankPlanKey, PlannedStages>>);

pub fn plan(gpu: Launcher, fitted: FittedRank, job: &Job<1>) -> Result<RankGpuPlan> {
    let has_short_strides = u32::try_from(job.inputs[0].row_stride.max(job.outputs[0].row_stride)).is_ok();
    let key = (fitted.clone(), fitted.fill(), has_short_strides);
    let make = || {
        let mut constants: Vec<u8> = Vec::new();
        let method = |stage: &RankStage| match TiledPlan::choose(&fitted, stage, gpu.facts())
            .filter(|_| has_short_strides)
        {
            Some(tiles) => GpuRankMethod::Tiled(tiles),
            None => GpuRankMethod::RadixSelect(RadixSelectPlan::new(stage, &mut constants)),
        };
        let methods: Vec<GpuRankMethod> = fitted.filter.stages().map(method).collect();
        let by_memory = TEMPORARY_BYTES / fitted.layer_bytes();
        let limit = |method: &GpuRankMethod| match method {
            GpuRankMethod::Tiled(_) if methods.len() == 1 && !fitted.is_volume() => usize::MAX,
            GpuRankMethod::Tiled(_) => by_memory,
            GpuRankMethod::RadixSelect(planes) => planes.most_layers(&fitted, gpu.facts(), TEMPORARY_BYTES),
        };
        let most_layers = methods.iter().map(limit).fold(usize::MAX, usize::min);
        Ok((PlannedStages { fitted, methods, most_layers }, constants))
    };
    exec::prepare(gpu, key, make).map(RankGpuPlan)
}

impl GpuPlan<1> for RankGpuPlan {
    fn source_rows(&self, _input: usize, rows: Range<usize>) -> Range<i64> {
        let fitted = &self.0.plan.fitted;
        let radius = fitted.radius(fitted.banded()) as i64;
        rows.start as i64 - radius..rows.end as i64 + radius
    }

    fn wraps(&self) -> bool {
        self.0.plan.fitted.filter.border() == Border::Wrap
    }

    fn largest_launch(&self, layers: usize) -> BandSize {
        let PlannedStages { fitted, most_layers, .. } = &self.0.plan;
        // A block covers at least 4 rows of an image, or one slice of a volume. The first of two stages, and the bit
        // planes, also cover the band's halo, for which a volume's grid leaves room.
        let (granule, grid) = if fitted.is_volume() { (1, GRID_LIMIT / 2) } else { (4, 4 * GRID_LIMIT) };
        let rows = (most_layers / granule * granule).clamp(granule, grid).min(layers);
        let worked = rows.next_multiple_of(granule) + 2 * fitted.radius(fitted.banded());
        BandSize { images: (most_layers / worked).clamp(1, GRID_LIMIT), rows }
    }

    fn temporary_bytes(&self, size: BandSize) -> usize {
        let PlannedStages { fitted, methods, .. } = &self.0.plan;
        let layers = size.rows + 2 * fitted.radius(fitted.banded());
        let copy = size.images * layers * fitted.layer_bytes();
        let of_stage = |method: &GpuRankMethod| match method {
            GpuRankMethod::Tiled(_) if fitted.is_volume() => copy,
            GpuRankMethod::Tiled(_) => 0,
            GpuRankMethod::RadixSelect(planes) => planes.temporary_bytes(fitted, size.images, layers),
        };
        (methods.len() - 1) * copy + methods.iter().map(of_stage).sum::<usize>()
    }

    unsafe fn launch(&self, gpu: Launcher, band: &Band<1>) -> Result<()> {
        let PlannedStages { fitted, methods, .. } = &self.0.plan;
        let constants = self.0.constants(gpu)?;
        let between = fitted.bytes_between(band).map(|bytes| gpu.temporary(bytes)).transpose()?;
        let address = between.as_ref().map_or(0, |between| between.address());
        // SAFETY: the caller vouches for the band, and the temporary between the stages is claimed.
        fitted.parts(band, address as *mut u8).zip(methods).try_for_each(|((stage, part), method)| unsafe {
            match method {
                GpuRankMethod::Tiled(tiles) => tiles.launch(gpu, fitted, stage, &part),
                GpuRankMethod::RadixSelect(planes) => planes.launch(gpu, constants, fitted, stage, &part),
            }
        })
    }
}
