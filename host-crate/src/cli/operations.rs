//! The commands on images and their options, which follow from the library's declarations.

use super::region::Rectangle;
use anyhow::{Result, ensure};
use clap::{
    Arg, ArgAction, Command,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
    value_parser,
};
use ironwarp::pipeline::{self, Argument, Declaration, Kind, Parameter};
use std::path::PathBuf;

/// The operations that are commands on images, and steps of `--then`.
pub fn on_images() -> impl Iterator<Item = &'static Declaration> {
    pipeline::operations().iter().copied().filter(|declaration| declaration.command.is_some())
}

/// The parameters that are options.
pub fn options(declaration: &Declaration) -> impl Iterator<Item = &'static Parameter> + use<> {
    declaration.parameters.iter().filter(|parameter| parameter.option.is_some())
}

/// Whether it is a window, which `--region` can confine.
pub fn takes_region(declaration: &Declaration) -> bool {
    declaration.parameters.iter().any(|parameter| matches!(parameter.kind, Kind::Border))
}

/// `command`, with the options that are about the operation and not about files.
pub fn with_options(command: Command, declaration: &'static Declaration) -> Command {
    let region = Arg::new("region")
        .long("region")
        .value_name("X,Y,W,H")
        .allow_hyphen_values(true)
        .value_parser(value_parser!(Rectangle))
        .help("Filter only this rectangle, from its real neighbours, and keep the rest. X and Y count from the top left");
    command
        .args(options(declaration).map(|parameter| option(declaration, parameter)))
        .args(takes_region(declaration).then_some(region))
}

/// The examples of its help, if it has any.
pub fn examples(declaration: &Declaration) -> Option<String> {
    let lines: Vec<&str> = declaration.command?.lines().collect();
    let title = if lines.len() > 1 { "Examples" } else { "Example" };
    (!lines.is_empty()).then(|| format!("{title}:\n  {}", lines.join("\n  ")))
}

/// A text of the library's, with each parameter that it names in backticks spelled as an option.
pub fn spelled(declaration: &Declaration, text: &str) -> String {
    options(declaration).fold(text.to_owned(), |text, parameter| {
        text.replace(&format!("`{}`", parameter.name), &format!("--{}", long_name(parameter)))
    })
}

pub fn long_name(parameter: &Parameter) -> String {
    parameter.name.replace('_', "-")
}

/// Its value is a `bool` for a flag, a `PathBuf` for an array, and otherwise a checked [`Argument`].
fn option(declaration: &Declaration, parameter: &'static Parameter) -> Arg {
    let help = if parameter.help.contains('`') {
        spelled(declaration, parameter.help)
    } else {
        parameter.help.to_owned()
    };
    let option = Arg::new(parameter.name).long(&*long_name(parameter).leak()).help(help);
    if let Kind::Flag = parameter.kind {
        return option.action(ArgAction::SetTrue);
    }
    let option =
        option.value_name(parameter.option).default_value(parameter.default).required(parameter.is_required);
    match parameter.kind {
        Kind::Array => option.allow_hyphen_values(true).value_parser(value_parser!(PathBuf)),
        Kind::Choice(choices) => {
            let words = choices.iter().map(|&(word, help)| PossibleValue::new(word).help(help));
            option.value_parser(PossibleValuesParser::new(words).map(Argument::Text))
        }
        kind => option
            .allow_hyphen_values(!matches!(kind, Kind::Type | Kind::Border))
            .value_parser(move |text: &str| parse(parameter, text)),
    }
}

/// The command lists axes as x, y, z, and the library in the order of an array's.
fn parse(parameter: &Parameter, text: &str) -> Result<Argument> {
    let Kind::PerAxis(_) = parameter.kind else { return Ok(parameter.check(&text.into())?) };
    let numbers: Vec<&str> = text.rsplit(',').collect();
    ensure!(numbers.len() <= 3, "give one number, or two or three with commas between");
    Ok(parameter.check(&numbers.join(",").into())?)
}
