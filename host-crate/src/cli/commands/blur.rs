//! `ironwarp blur`.

use crate::cli::stderr::tell;
use crate::{
    cli::{
        chooser::Chooser,
        options::{AlphaMode, Files, Filtering, Pair, PerAxis},
        race::{compare, picture, race},
        recipe::{Purpose, Recipe},
        step::Step,
        usage::usage,
    },
    formats::{self, Document, Format, Series, Size, array::Elements, io},
};
use anyhow::Result;
use clap::{Args, ValueEnum};
use ironwarp::{Alpha, Filter, Gaussian, Image, ImageMut, Layout, Like, Sample};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct BlurOrRace {
    /// Files, folders, or - for standard input. With none, time each device on a test picture
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub settings: Blur,
    #[command(flatten)]
    pub files: Files,
    /// The test picture's size
    #[arg(long, value_name = "W,H", default_value = "3840,2160", conflicts_with = "inputs")]
    size: Pair<std::num::NonZeroU16>,
    /// Print the times as one JSON object a line
    #[arg(long, conflicts_with = "inputs")]
    json: bool,
}

#[derive(Args)]
pub struct Blur {
    /// The standard deviation in pixels; 0 leaves an axis alone, but not with --like opencv. A third blurs a stack as a volume [default: 2, or 0.5 like matlab]
    #[arg(long, value_name = "S|SX,SY|SX,SY,SZ", allow_hyphen_values = true)]
    sigma: Option<PerAxis<f64>>,
    /// Take this derivative of the blur, as SciPy does: 1,0 is the slope along the rows
    #[arg(long, value_name = "N|NX,NY[,NZ]", default_value = "0", allow_hyphen_values = true)]
    order: PerAxis<usize>,
    /// [default: ceil(3 sigma), or SciPy's for a derivative]
    #[arg(long, value_name = "R|RX,RY[,RZ]", allow_hyphen_values = true)]
    radius: Option<PerAxis<usize>>,
    /// Take the radius and border from another library
    #[arg(long)]
    like: Option<Peer>,
    #[command(flatten)]
    common: Filtering,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Peer {
    Matlab,
    Opencv,
    Scipy,
}

impl Blur {
    pub fn step(&self) -> Result<Box<dyn Step>> {
        Ok(self.common.region.confine(self.recipe()?))
    }

    fn recipe(&self) -> Result<Recipe> {
        use PerAxis::{All, Three, Two};
        let is_plain = matches!(self.order, All(0) | Two(0, 0) | Three(0, 0, 0));
        let purpose = if is_plain { Purpose::Blur } else { Purpose::Difference };
        if self.is_volume() && matches!(self.sigma, Some(Two(..))) {
            return Err(usage("a third --order or --radius needs one --sigma for all axes, or three"));
        }
        if self.is_volume() && self.like == Some(Peer::Opencv) {
            return Err(usage("of the libraries for --like, only matlab and scipy blur volumes"));
        }
        if purpose != Purpose::Blur && matches!(self.like, Some(Peer::Matlab | Peer::Opencv)) {
            return Err(usage("of the libraries for --like, only scipy has an --order"));
        }
        let recipe =
            Recipe::new(self.filter::<u8>().map_err(usage)?, self.filter::<f32>(), purpose, &self.common);
        Ok(if self.like.is_some() { recipe.with_plain_alpha() } else { recipe })
    }

    fn is_volume(&self) -> bool {
        self.sigma.is_some_and(PerAxis::names_depth)
            || self.order.names_depth()
            || self.radius.is_some_and(PerAxis::names_depth)
    }

    fn filter<T: Sample>(&self) -> ironwarp::Result<Filter> {
        let usual = if self.like == Some(Peer::Matlab) { 0.5 } else { 2.0 };
        let sigmas = self.sigma.unwrap_or(PerAxis::All(usual));
        let (Pair(x, y), orders) = (sigmas.in_plane(), self.order.in_plane());
        let mut gaussian = match sigmas.in_depth().filter(|_| self.is_volume()) {
            None => Gaussian::per_axis(x, y),
            Some(z) => {
                let volume = Gaussian::volume(x, y, z).with_depth_order(self.order.in_depth().unwrap_or(0));
                self.radius.and_then(PerAxis::in_depth).into_iter().fold(volume, Gaussian::with_depth_radius)
            }
        }
        .with_orders(orders.0, orders.1);
        if let Some(Pair(x, y)) = self.radius.map(PerAxis::in_plane) {
            gaussian = gaussian.with_radii(x, y);
        }
        match self.like {
            None => gaussian.build::<T>(),
            Some(Peer::Matlab) => gaussian.like(Like::Matlab).build::<T>(),
            Some(Peer::Opencv) => gaussian.like(Like::OpenCv).with_opencv_zeros().build::<T>(),
            Some(Peer::Scipy) => gaussian.like(Like::SciPy).build::<T>(),
        }
    }
}

impl BlurOrRace {
    pub fn time_devices(&self, devices: &Chooser) -> Result<()> {
        let (blur, writing) = (&self.settings, &self.files.writing);
        if blur.common.region.is_given() || self.files.result.is_given() || !self.files.then.is_empty() {
            return Err(usage("--region, --type and --then need an input"));
        }
        if blur.is_volume() {
            return Err(usage("a blur of volumes needs an input"));
        }
        let output = writing.output.as_deref().unwrap_or(Path::new("blurred.png"));
        if io::is_standard(output) {
            return Err(usage("with no input the times go to standard output, so -o must name a file"));
        }
        let format = writing.format_for(output)?.unwrap_or(Format::Png);
        let alpha =
            if blur.common.alpha == Some(AlphaMode::Weighted) { Alpha::Weighted } else { Alpha::Independent };
        let filter = blur.recipe()?.for_u8.with_alpha(alpha);
        let (width, height) = (self.size.0.get().into(), self.size.1.get().into());
        let layout = Layout::new(width, height, 4);
        let (taps_x, taps_y) = filter.size();

        let title = format!("blur of {width}x{height} RGBA8, {taps_x}x{taps_y} taps");
        let (mut results, report) = race(
            devices,
            &title,
            self.json,
            &picture(width, height)?,
            layout.samples(),
            |device, from, to| device.filter(Image::new(from, layout)?, ImageMut::new(to, layout)?, &filter),
        )?;
        compare(&results, |a, b| a.iter().zip(b).all(|(a, b)| a.abs_diff(*b) <= 1))?;

        let samples = results.pop().map(|(_, samples)| samples).unwrap_or_default();
        let document = Document::single(
            Format::Png,
            Series::images(Size::single(width, height, 4), Elements::U8(samples)),
        );
        let mut notes: Vec<String> = Vec::new();
        formats::write(output, document, writing.settings(format), &mut notes)?;
        notes.iter().for_each(|note| tell(format_args!("warning: {note}")));
        tell(format_args!("wrote {}", output.display()));
        io::print(report)
    }
}
