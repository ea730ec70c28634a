//! The commands on images: one for each operation that the library declares as such.

use super::blur::{self, BlurRace};
use crate::cli::{
    batch,
    chain::StepChain,
    chooser::Chooser,
    image_step::ImageStep,
    operations,
    options::{FileOptions, InputOptions},
    then, wildcards,
};
use anyhow::Result;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, value_parser};
use ironwarp::pipeline::{self, Declaration};
use std::{iter, path::PathBuf};

/// Its arguments are added only if it is the command that runs, which keeps the program's start short.
pub fn command(declaration: &Declaration) -> Command {
    Command::new(declaration.name).about(declaration.summary).defer(with_arguments)
}

fn with_arguments(command: Command) -> Command {
    let declaration =
        pipeline::operation(command.get_name()).expect("the command is named after its operation");
    let has_race = declaration.name == blur::NAME;
    let inputs = Arg::new("inputs").value_name("INPUT").num_args(1..).action(clap::ArgAction::Append);
    let inputs = inputs.value_parser(value_parser!(PathBuf)).required(!has_race).help(if has_race {
        "Files, folders, or - for standard input. With none, time each device on a test picture"
    } else {
        "Files, folders, or - for standard input"
    });
    let command = operations::with_options(command.arg(inputs), declaration);
    let command = FileOptions::augment_args(command);
    let command = if has_race { BlurRace::augment_args(command) } else { command };
    operations::examples(declaration)
        .into_iter()
        .fold(command.about(declaration.summary), Command::after_help)
}

pub fn run(
    declaration: &'static Declaration,
    matches: &ArgMatches,
    devices: &Chooser,
    reading: &InputOptions,
) -> Result<()> {
    let mut inputs: Vec<PathBuf> = matches.get_many("inputs").into_iter().flatten().cloned().collect();
    wildcards::expand(&mut inputs)?;
    let (files, first) =
        (FileOptions::from_arg_matches(matches)?, ImageStep::new(declaration, matches, reading));
    if inputs.is_empty() {
        return BlurRace::from_arg_matches(matches)?.run(devices, &first?, &files);
    }
    let steps = iter::once(first).chain(files.then.iter().map(|text| then::step(text, reading)));
    let chain = StepChain {
        steps: steps.collect::<Result<_>>()?,
        max_pixels: reading.max_pixels,
        samples: reading.samples,
    };
    batch::run(devices, &inputs, reading, &files, declaration.name, &chain)
}
