//! `--then`: the further steps of a command.

use super::{
    commands::{
        bilateral::Smooth,
        blur::Blur,
        convolve::Convolve,
        rank::{Pick, Rank},
        resize::Resizing,
        sharpen::Sharpen,
    },
    options::Reading,
    retype::ResultType,
    step::Step,
    usage::usage,
};
use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand, error::ErrorKind};

/// The commands on images, with the options that are about the step and not about files.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, disable_help_subcommand = true)]
struct Then {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    result: ResultType,
}

#[derive(Subcommand)]
enum Command {
    Blur(Blur),
    Convolve(Convolve),
    Sharpen(Sharpen),
    Resize(Resizing),
    Median(Rank),
    Dilate(Rank),
    Erode(Rank),
    Open(Rank),
    Close(Rank),
    Bilateral(Smooth),
}

/// `text` is split into words as a shell would.
pub fn step(text: &str, reading: &Reading) -> Result<Box<dyn Step>> {
    let step = || {
        let Then { command, result } = parse(text)?;
        let step = match command {
            Command::Blur(blur) => blur.step(),
            Command::Convolve(convolve) => convolve.step(reading),
            Command::Sharpen(sharpen) => sharpen.step(),
            Command::Resize(resize) => resize.step(),
            Command::Median(rank) => rank.step(Pick::Median),
            Command::Dilate(rank) => rank.step(Pick::Dilate),
            Command::Erode(rank) => rank.step(Pick::Erode),
            Command::Open(rank) => rank.step(Pick::Open),
            Command::Close(rank) => rank.step(Pick::Close),
            Command::Bilateral(smooth) => smooth.step(),
        };
        step.map(|step| result.impose(step))
    };
    step().with_context(|| format!("--then \"{text}\""))
}

fn parse(text: &str) -> Result<Then> {
    let words = shlex::split(text).ok_or_else(|| usage("a quote is not closed"))?;
    let steps = Then::command();
    if words.first().is_none_or(|name| steps.find_subcommand(name).is_none()) {
        let names: Vec<&str> = steps.get_subcommands().map(clap::Command::get_name).collect();
        return Err(usage(format!("a step starts with one of {}", names.join(", "))));
    }
    Then::try_parse_from(words).map_err(|why| {
        // Its first paragraph, since the rest is about a command that does not exist.
        let message = why.to_string();
        let words: Vec<&str> =
            message.split("\n\n").take(1).flat_map(str::split_whitespace).skip(1).collect();
        let advice = match why.kind() {
            ErrorKind::UnknownArgument => {
                "; files, and options about them or the device, go outside the quotes"
            }
            _ => "",
        };
        usage(words.join(" ") + advice)
    })
}
