//! `--then`: the further steps of a command.

use super::{image_step::ImageStep, operations, options::InputOptions, usage::usage};
use anyhow::{Context, Result};
use clap::{Command, error::ErrorKind};

/// `text` is split into words as a shell would.
pub fn step(text: &str, reading: &InputOptions) -> Result<ImageStep> {
    parse(text, reading).with_context(|| format!("--then \"{text}\""))
}

fn parse(text: &str, reading: &InputOptions) -> Result<ImageStep> {
    let words = shlex::split(text).ok_or_else(|| usage("a quote is not closed"))?;
    let name = words.first().map(String::as_str);
    let Some(declaration) = operations::on_images().find(|declaration| Some(declaration.name) == name) else {
        let names: Vec<&str> = operations::on_images().map(|declaration| declaration.name).collect();
        return Err(usage(format!("a step starts with one of {}", names.join(", "))));
    };
    let command =
        operations::with_options(Command::new(declaration.name).disable_help_flag(true), declaration);
    let matches = command.try_get_matches_from(words).map_err(|why| {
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
    })?;
    ImageStep::new(declaration, &matches, reading)
}
