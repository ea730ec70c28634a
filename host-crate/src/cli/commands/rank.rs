//! `ironwarp median`, `dilate`, `erode`, `open` and `close`.

use crate::{
    cli::{
        batch,
        chooser::Chooser,
        cost::Cost,
        options::{Files, PlainAlpha, Reading},
        step::{Step, Work, as_samples, keep_alpha, likely_size},
        usage::usage,
    },
    formats::{
        Series, Size,
        array::{Array, Elements},
    },
};
use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use ironwarp::{Border, Footprint, RankFilter};
use std::{path::PathBuf, str::FromStr};

#[derive(Args)]
pub struct Rank {
    /// Files, folders, or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The window's width and height, up to 101. With a depth it filters a stack as a volume, and each is up to 15
    #[arg(long, value_name = "K|KX,KY|KX,KY,KZ", allow_hyphen_values = true)]
    size: Sizes,
    #[arg(long, default_value = "box")]
    shape: Shape,
    /// replicate, symmetric, reflect101, wrap, constant or constant=V
    #[arg(long, value_name = "MODE", default_value = "replicate")]
    border: Border,
    #[arg(long, default_value = "independent")]
    alpha: PlainAlpha,
    #[command(flatten)]
    files: Files,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pick {
    Median,
    Dilate,
    Erode,
    Open,
    Close,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Shape {
    /// The whole window
    Box,
    /// The disk, ellipse or ball within it. Its sizes are odd
    Disk,
}

/// In the library's order, which ends with x.
#[derive(Clone)]
struct Sizes(Vec<usize>);

impl FromStr for Sizes {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let sizes: Option<Vec<usize>> = text.rsplit(',').map(|part| part.trim().parse().ok()).collect();
        match sizes.as_deref() {
            Some(&[both]) => Ok(Self(vec![both; 2])),
            Some(sizes @ ([_, _] | [_, _, _])) => Ok(Self(sizes.to_vec())),
            _ => Err("give one, two or three whole numbers, with commas between"),
        }
    }
}

impl Rank {
    pub fn run(&self, pick: Pick, devices: &Chooser, reading: &Reading) -> Result<()> {
        let footprint =
            if self.shape == Shape::Box { Footprint::full } else { Footprint::disk }(&self.size.0)
                .map_err(usage)?;
        let (tag, filter): (&str, fn(Footprint) -> RankFilter) = match pick {
            Pick::Median => ("median", RankFilter::median),
            Pick::Dilate => ("dilate", RankFilter::dilation),
            Pick::Erode => ("erode", RankFilter::erosion),
            Pick::Open => ("open", RankFilter::opening),
            Pick::Close => ("close", RankFilter::closing),
        };
        let step = Picking {
            options: self,
            pick,
            count: footprint.count(),
            filter: filter(footprint).with_border(self.border),
        };
        batch::run(devices, &self.inputs, reading, &self.files, tag, &step)
    }
}

struct Picking<'a> {
    options: &'a Rank,
    pick: Pick,
    /// The places of the window.
    count: usize,
    filter: RankFilter,
}

impl Step for Picking<'_> {
    fn guess_cost(&self, pixels: u64) -> Cost {
        self.cost(likely_size(pixels).frame_len(), size_of::<u8>())
    }

    fn apply(&self, work: &mut Work, series: &mut Series) -> Result<()> {
        let depth_axis = (self.options.size.0.len() == 3).then(|| series.find_depth()).transpose()?;
        let (size, Array { shape, elements }) = (series.size()?, &series.array);
        if let Elements::I64(values) = elements {
            let inexact = values.iter().find(|value| value.unsigned_abs() > 1 << f64::MANTISSA_DIGITS);
            ensure!(inexact.is_none(), "it holds whole numbers past 2^53, which this filter would round");
        }
        let mut result = as_samples(elements, |samples| match depth_axis {
            Some(axis) => self.volumes(work, samples, size, [shape[..axis].iter().product(), shape[axis]]),
            None => work.frames(
                samples,
                [size; 2],
                self.cost(size.frame_len(), samples.size()),
                |device, from, to| device.rank_filter(from, to, &self.filter),
            ),
        })?;
        if self.options.alpha == PlainAlpha::Keep {
            keep_alpha(elements, &mut result, size.channels);
        }
        series.array.elements = result;
        Ok(())
    }
}

impl Picking<'_> {
    fn cost(&self, samples: usize, sample_bytes: usize) -> Cost {
        let is_box = self.options.shape == Shape::Box;
        match self.pick {
            Pick::Median => Cost::of_median(self.count, is_box, samples, sample_bytes),
            Pick::Dilate | Pick::Erode => Cost::of_extreme(self.count, is_box, samples, sample_bytes),
            Pick::Open | Pick::Close => Cost::of_extreme(self.count, is_box, 2 * samples, sample_bytes),
        }
    }

    /// Filters each volume of frames that lie along `before` indices of other axes, then `depth` of z, and then any others.
    fn volumes(
        &self,
        work: &mut Work,
        samples: &Elements,
        size: Size,
        [before, depth]: [usize; 2],
    ) -> Result<Elements> {
        let after = size.frames / (before * depth).max(1);
        let shape = [before, depth, after, size.height, size.width, size.channels];
        let mut out =
            Array { shape: shape.into(), elements: Elements::zeros(samples.dtype(), samples.len())? };
        let cost = self.cost(depth * size.frame_len(), samples.size());
        for [outer, inner] in (0..before * after).map(|volume| [volume / after, volume % after]) {
            let source = samples.view()?.reshape(shape)?.select(0, outer)?.select(1, inner)?;
            work.run_whole(cost, depth, |device| {
                device.rank_filter(source, out.view_mut()?.select(0, outer)?.select(1, inner)?, &self.filter)
            })?;
        }
        Ok(out.elements)
    }
}
