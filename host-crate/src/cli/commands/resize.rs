//! `ironwarp resize`.

use crate::{
    cli::{
        cost::Cost,
        options::Pair,
        step::{Origin, Pass, Step, Subject, likely_size},
    },
    formats::Size,
};
use anyhow::{Result, ensure};
use clap::{ArgGroup, Args, ValueEnum};
use ironwarp::{Alpha, Resize, Resizer};
use std::str::FromStr;

#[derive(Args, Clone)]
#[command(group(ArgGroup::new("target").required(true)))]
pub struct Resizing {
    /// Exactly this width and height
    #[arg(long, value_name = "W,H", group = "target", allow_hyphen_values = true)]
    size: Option<Pair<Side>>,
    /// As large as fits within this, with the same aspect, but never larger than it was
    #[arg(long, value_name = "W,H", group = "target", allow_hyphen_values = true)]
    fit: Option<Pair<Side>>,
    /// This many times as wide and as high
    #[arg(long, value_name = "F", group = "target", allow_hyphen_values = true, value_parser = factor)]
    scale: Option<f64>,
    /// nearest, box, bilinear, bicubic or lanczos
    #[arg(long, default_value = "lanczos")]
    method: Resize,
    /// [default: weighted for images, and independent for arrays]
    #[arg(long)]
    alpha: Option<Weighing>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Weighing {
    /// An invisible pixel lends no colour to its neighbours
    Weighted,
    /// Alpha is one more channel
    Independent,
}

/// A width or a height.
#[derive(Clone, Copy)]
struct Side(usize);

impl FromStr for Side {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse()
            .ok()
            .filter(|&pixels| pixels > 0)
            .map(Self)
            .ok_or("a size is a whole number of at least 1")
    }
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|factor: &f64| *factor > 0.0 && factor.is_finite())
        .ok_or("use a number above 0, such as 0.5")
}

impl Resizing {
    pub fn step(&self) -> Result<Box<dyn Step>> {
        Ok(Box::new(self.clone()))
    }

    fn target(&self, from: Size) -> Size {
        let scaled = |factor: f64| {
            [from.width, from.height].map(|len| ((len as f64 * factor).round() as usize).max(1))
        };
        let [width, height] = match (self.size, self.fit) {
            (Some(Pair(width, height)), _) => [width.0, height.0],
            (_, Some(Pair(width, height))) => scaled(
                (width.0 as f64 / from.width as f64).min(height.0 as f64 / from.height as f64).min(1.0),
            ),
            _ => scaled(self.scale.unwrap_or(1.0)),
        };
        Size { width, height, ..from }
    }
}

impl Step for Resizing {
    fn guess_cost(&self, pixels: u64) -> Cost {
        Cost::of_resize([likely_size(pixels); 2], size_of::<u8>())
    }

    fn plan(&self, subject: &mut Subject) -> Result<Pass<'_>> {
        let from = subject.series.size()?;
        let to = self.target(from);
        ensure!(
            to.width as f64 * to.height as f64 * to.frames as f64 <= subject.max_pixels as f64,
            "the result of {}x{} would have more than {} pixels; raise --max-pixels if that is meant",
            to.width,
            to.height,
            subject.max_pixels
        );
        let is_weighted =
            self.alpha.map_or(subject.has_straight_alpha(), |alpha| alpha == Weighing::Weighted);
        let alpha = if is_weighted { Alpha::Weighted } else { Alpha::Independent };
        let resizer = Resizer::new([to.height, to.width], self.method)?.with_alpha(alpha);
        subject.series.resize([from, to], subject.notes);
        let cost = Cost::of_resize([from, to], subject.sample_type().size());
        let missing = subject.missing;
        Ok(Pass::new(subject, cost, move |space, from, to| {
            Ok(space.device.resize_valid(from, to, &resizer, missing)?)
        }))
    }

    fn origin(&self) -> Origin {
        if self.method == Resize::Nearest { Origin::Moved } else { Origin::Rounded }
    }
}
