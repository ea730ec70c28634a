//! An operation's one declaration.

use super::{
    argument::{Argument, Arguments},
    dataflow::{Dataflow, Value},
    invocation::Invocation,
    outcome::Outcome,
    parameter::Parameter,
};
use crate::error::{Result, ensure, error};
use std::ops::RangeInclusive;

/// All that the command, the C interface, Python and a [`Pipeline`](crate::Pipeline) know of an operation.
#[derive(Debug)]
#[non_exhaustive]
pub struct Declaration {
    /// By which it is called.
    pub name: &'static str,
    /// One line of help.
    pub summary: &'static str,
    /// How many arrays it takes.
    pub inputs: RangeInclusive<usize>,
    /// Whether an input may be a [number](crate::Pipeline::number).
    pub takes_numbers: bool,
    /// Its settings.
    pub parameters: &'static [Parameter],
    /// Examples for the command's help, if it is a command on images and a step of `--then`.
    ///
    /// Such an operation makes one array of another, whose axes are images or slices, rows, columns and channels. It may
    /// change the rows and columns. If it has a border, it is a window that `--region` can confine.
    pub command: Option<&'static str>,
    /// Adds the work of one call to a dataflow.
    pub(crate) expand: fn(&mut Invocation) -> Result<Outcome>,
}

impl Declaration {
    /// The parameter of that name.
    pub fn parameter(&self, name: &str) -> Result<&'static Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name).ok_or_else(|| {
            let names: Vec<&str> = self.parameters.iter().map(|parameter| parameter.name).collect();
            let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            error!(InvalidArgument, "{} has no parameter `{name}`; it has {known}", self.name)
        })
    }

    /// The arguments, parsed and with the defaults added, or why they are refused whatever the inputs are.
    pub fn check(&self, arguments: &Arguments) -> Result<Arguments> {
        let mut checked = Arguments::new();
        for (name, argument) in arguments.iter() {
            checked = checked.with(name, self.parameter(name)?.check(argument)?);
        }
        for parameter in self.parameters.iter().filter(|parameter| arguments.get(parameter.name).is_none()) {
            ensure!(!parameter.is_required, InvalidArgument, "{} needs a {}", self.name, parameter.name);
            if let Some(text) = parameter.default {
                checked = checked.with(parameter.name, parameter.check(&Argument::from(text))?);
            }
        }
        Ok(checked)
    }

    /// `arguments` have been checked.
    pub(crate) fn invoke(
        &self,
        flow: &mut Dataflow,
        inputs: &[Value],
        arguments: &Arguments,
    ) -> Result<Outcome> {
        let (least, most, given) = (*self.inputs.start(), *self.inputs.end(), inputs.len());
        if !self.inputs.contains(&given) {
            let wanted = match most {
                usize::MAX => format!("at least {least}"),
                _ if most == least => least.to_string(),
                _ => format!("{least} to {most}"),
            };
            return Err(error!(Mismatch, "the inputs of {} number {wanted}, not {given}", self.name));
        }
        (self.expand)(&mut Invocation { flow, inputs, arguments })
    }
}
