//! `ironwarp median`, `dilate`, `erode`, `open` and `close`.

use crate::cli::{
    cost::Cost,
    options::PlainAlpha,
    region::Region,
    step::{Origin, Pass, Step, Subject, likely_size},
    usage::usage,
};
use anyhow::Result;
use clap::{Args, ValueEnum};
use ironwarp::{Border, Footprint, RankFilter};
use std::str::FromStr;

#[derive(Args)]
pub struct Rank {
    /// The window's width and height, up to 101. With a depth it filters a stack as a volume, and each is up to 15
    #[arg(long, value_name = "K|KX,KY|KX,KY,KZ", allow_hyphen_values = true)]
    size: Sizes,
    #[arg(long, default_value = "box")]
    shape: Shape,
    /// replicate, symmetric, reflect101, wrap, constant or constant=V
    #[arg(long, value_name = "MODE", default_value = "replicate")]
    border: Border,
    /// [default: independent, but the invisible pixels of an image count as black]
    #[arg(long)]
    alpha: Option<PlainAlpha>,
    #[command(flatten)]
    region: Region,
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
    pub fn step(&self, pick: Pick) -> Result<Box<dyn Step>> {
        let is_box = self.shape == Shape::Box;
        let footprint =
            if is_box { Footprint::full } else { Footprint::disk }(&self.size.0).map_err(usage)?;
        let filter = match pick {
            Pick::Median => RankFilter::median,
            Pick::Dilate => RankFilter::dilation,
            Pick::Erode => RankFilter::erosion,
            Pick::Open => RankFilter::opening,
            Pick::Close => RankFilter::closing,
        }(footprint.clone());
        Ok(self.region.confine(Picking {
            filter: filter.with_border(self.border),
            footprint,
            is_box,
            pick,
            alpha: self.alpha,
        }))
    }
}

struct Picking {
    filter: RankFilter,
    footprint: Footprint,
    is_box: bool,
    pick: Pick,
    alpha: Option<PlainAlpha>,
}

impl Step for Picking {
    fn guess_cost(&self, pixels: u64) -> Cost {
        self.cost(likely_size(pixels).frame_len())
    }

    fn plan(&self, subject: &mut Subject) -> Result<Pass<'_>> {
        let window = self.footprint.size();
        let depth_axis = (window.len() == 3).then(|| subject.series.find_depth()).transpose()?;
        let cost = self.cost(subject.series.size()?.frame_len() * subject.sample_type().size());
        let missing = subject.missing;
        let pass = Pass::new(subject, cost, move |space, from, to| {
            Ok(space.device.rank_filter_valid(from, to, &self.filter, missing)?)
        });
        // An opening or a closing reaches half a window twice.
        let reach = [1, 2].map(|from_last| window[window.len() - from_last]);
        Ok(Pass {
            keeps_alpha: self.alpha == Some(PlainAlpha::Keep),
            hides_invisible: self.alpha.is_none() && subject.has_straight_alpha(),
            depth_axis,
            reach,
            ..pass
        })
    }

    fn origin(&self) -> Origin {
        Origin::Selected
    }
}

impl Picking {
    fn cost(&self, bytes: usize) -> Cost {
        let count = self.footprint.count();
        match self.pick {
            Pick::Median => Cost::of_median(count, self.is_box, bytes),
            Pick::Dilate | Pick::Erode => Cost::of_extreme(count, self.is_box, bytes),
            Pick::Open | Pick::Close => Cost::of_extreme(count, self.is_box, 2 * bytes),
        }
    }
}
