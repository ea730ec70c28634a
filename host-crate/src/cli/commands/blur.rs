//! `ironwarp blur` with no input, which times each device on a test picture.

use crate::{
    cli::{
        chooser::Chooser,
        image_step::ImageStep,
        options::FileOptions,
        race::{compare, picture, race},
        stderr::tell,
        usage::usage,
    },
    formats::{self, Document, Format, Series, Size, array::Elements, io},
};
use anyhow::Result;
use clap::Args;
use ironwarp::{DType, IntoView, IntoViewMut};
use std::{num::NonZeroU16, path::Path};

/// The command that has this form.
pub const NAME: &str = "blur";

#[derive(Args)]
pub struct BlurRace {
    /// The test picture's size
    #[arg(long, value_name = "W,H", default_value = "3840,2160", conflicts_with = "inputs", value_parser = sides)]
    size: [usize; 2],
    /// Print the times as one JSON object a line
    #[arg(long, conflicts_with = "inputs")]
    json: bool,
}

fn sides(text: &str) -> Result<[usize; 2], String> {
    let (width, height) = text.split_once(',').unwrap_or((text, text));
    let parse = |part: &str| match part.trim().parse::<NonZeroU16>() {
        Ok(side) => Ok(usize::from(side.get())),
        Err(why) => Err(format!("{why}; give one number, or two with a comma between")),
    };
    Ok([parse(width)?, parse(height)?])
}

impl BlurRace {
    pub fn run(&self, devices: &Chooser, blur: &ImageStep, files: &FileOptions) -> Result<()> {
        if blur.region.is_some() || blur.dtype().is_some() || !files.then.is_empty() {
            return Err(usage("--region, --type and --then need an input"));
        }
        if blur.effect.takes_volumes {
            return Err(usage("a blur of volumes needs an input"));
        }
        let output = files.writing.output.as_deref().unwrap_or(Path::new("blurred.png"));
        if io::is_standard(output) {
            return Err(usage("with no input the times go to standard output, so -o must name a file"));
        }
        let format = files.writing.format_for(output)?.unwrap_or(Format::Png);
        let [width, height] = self.size;
        let shape = [height, width, 4];
        let plan =
            blur.alone(&shape, DType::U8, &blur.arguments.clone().with("type", DType::U8))?.finish()?;
        let taps: Vec<usize> = plan.split_axes().iter().map(|split| 2 * split.halo + 1).collect();

        let title = format!("blur of {width}x{height} RGBA8, {}x{} taps", taps[1], taps[0]);
        let pixels = picture(width, height)?;
        let (mut results, report) =
            race(devices, &title, self.json, &pixels, pixels.len(), |device, from, to| {
                plan.run_into(device, &[(from, shape).into_view()?], &mut [(to, shape).into_view_mut()?])
            })?;
        compare(&results, |a, b| a.iter().zip(b).all(|(a, b)| a.abs_diff(*b) <= 1))?;

        let samples = results.pop().map(|(_, samples)| samples).unwrap_or_default();
        let document = Document::single(
            Format::Png,
            Series::images(Size::single(width, height, 4), Elements::U8(samples)),
        );
        let mut notes: Vec<String> = Vec::new();
        formats::write(output, document, files.writing.settings(format), &mut notes)?;
        notes.iter().for_each(|note| tell(format_args!("warning: {note}")));
        tell(format_args!("wrote {}", output.display()));
        io::print(report)
    }
}
