//! One parameter of an operation, and the checks of its argument.

use super::argument::Argument;
use crate::{
    error::{Error, Result, ensure, error},
    ops::border::Border,
    spec::number::DType,
};

/// One setting of an operation.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// The argument's name. The command's option is the same, with hyphens for underscores.
    pub name: &'static str,
    /// What it takes.
    pub kind: Kind,
    /// One line of help. Here and in errors, a name in backticks is a parameter, which the command spells as its option.
    pub help: &'static str,
    /// The default, as text. With none, `help` says what leaving the argument out means.
    pub default: Option<&'static str>,
    /// Whether a call must give it.
    pub is_required: bool,
    /// What stands for its value in the command's help. With none, it is no option of the command.
    pub option: Option<&'static str>,
}

/// What a [`Parameter`] takes. Every kind but `Bytes` may also be given as text, with commas between numbers.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// Yes or no. It is no unless it is given.
    Flag,
    /// One number.
    Number(Domain),
    /// A list of numbers.
    Numbers(Domain),
    /// One number for all the axes that the operation filters, or one for each, in the array's order: z, y, x. The
    /// command takes them the other way round.
    PerAxis(Domain),
    /// A number for each index of the input's first axis.
    PerImage(Domain),
    /// An array of any numbers. As text, it has semicolons between its rows.
    Array,
    /// One of these words, each of which has its line of help.
    Choice(&'static [(&'static str, &'static str)]),
    /// An element type, such as `f32`.
    Type,
    /// A [`Border`].
    Border,
    /// Any text.
    Text,
    /// The contents of a file.
    Bytes,
}

/// The numbers that a [`Parameter`] allows.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Domain {
    /// Every `f64`, NaN and the infinities too.
    Any,
    /// Finite numbers.
    Finite,
    /// Finite numbers of 0 or more.
    NonNegative,
    /// Finite numbers above 0.
    Positive,
    /// Whole numbers from `least` to `most`.
    Whole {
        /// The lower limit.
        least: i64,
        /// The upper limit.
        most: i64,
    },
}

impl Domain {
    /// Up to here, an `f64` holds every whole number.
    pub(crate) const LARGEST: i64 = 1 << f64::MANTISSA_DIGITS;
    pub(crate) const INTEGER: Self = Self::Whole { least: -Self::LARGEST, most: Self::LARGEST };
    pub(crate) const INDEX: Self = Self::Whole { least: 0, most: Self::LARGEST };
    pub(crate) const LENGTH: Self = Self::Whole { least: 1, most: Self::LARGEST };

    pub(crate) const fn whole(least: usize, most: usize) -> Self {
        Self::Whole { least: least as i64, most: most as i64 }
    }

    fn check(self, name: &str, number: f64) -> Result<()> {
        let (holds, wanted) = match self {
            Self::Any => return Ok(()),
            Self::Finite => (number.is_finite(), "a finite number"),
            Self::NonNegative => (number.is_finite() && number >= 0.0, "a finite number of 0 or more"),
            Self::Positive => (number.is_finite() && number > 0.0, "a number above 0"),
            Self::Whole { least, most } => {
                ensure!(
                    number.fract() == 0.0,
                    InvalidArgument,
                    "{name} must be a whole number, not {number}"
                );
                ensure!(
                    number >= least as f64,
                    InvalidArgument,
                    "{name} must be at least {least}, not {number}"
                );
                ensure!(number <= most as f64, TooLarge, "a {name} of {number} is past the limit of {most}");
                return Ok(());
            }
        };
        ensure!(holds, InvalidArgument, "{name} must be {wanted}, not {number}");
        Ok(())
    }
}

impl Parameter {
    pub(crate) const fn new(name: &'static str, kind: Kind, help: &'static str) -> Self {
        Self { name, kind, help, default: None, is_required: false, option: None }
    }

    pub(crate) const fn default(self, text: &'static str) -> Self {
        Self { default: Some(text), ..self }
    }

    pub(crate) const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub(crate) const fn option(self, value_name: &'static str) -> Self {
        Self { option: Some(value_name), ..self }
    }

    pub(crate) const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    pub(crate) const fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// The argument in its own form, parsed if it was text, or why this parameter refuses it.
    pub fn check(&self, argument: &Argument) -> Result<Argument> {
        let name = self.name;
        let argument = match (self.kind, argument) {
            (Kind::Choice(_) | Kind::Type | Kind::Border | Kind::Text | Kind::Bytes, _) => argument.clone(),
            (Kind::Flag, Argument::Text(text)) => Argument::Flag(self.parse_flag(text)?),
            (_, Argument::Text(text)) => self.parse_numbers(text)?,
            _ => argument.clone(),
        };
        match (self.kind, &argument) {
            (Kind::Flag, Argument::Flag(_))
            | (Kind::Array, Argument::Numbers { .. })
            | (Kind::Text, Argument::Text(_))
            | (Kind::Bytes, Argument::Bytes(_)) => {}
            (Kind::Number(domain), Argument::Numbers { values, .. }) if values.len() == 1 => {
                domain.check(name, values[0])?
            }
            (
                Kind::Numbers(domain) | Kind::PerAxis(domain) | Kind::PerImage(domain),
                Argument::Numbers { shape, values },
            ) if shape.len() <= 1 => values.iter().try_for_each(|&number| domain.check(name, number))?,
            (Kind::Choice(choices), Argument::Text(text)) => {
                let words: Vec<&str> = choices.iter().map(|&(word, _)| word).collect();
                ensure!(
                    words.contains(&text.as_str()),
                    InvalidArgument,
                    "`{text}` is no {name}: use {}",
                    words.join(", ")
                );
            }
            (Kind::Type, Argument::Text(text)) => drop(text.parse::<DType>()?),
            (Kind::Border, Argument::Text(text)) => drop(text.parse::<Border>()?),
            _ => return Err(self.wrong_kind()),
        }
        Ok(argument)
    }

    fn wrong_kind(&self) -> Error {
        let wanted = match self.kind {
            Kind::Flag => "true or false",
            Kind::Number(_) => "one number",
            Kind::Numbers(_) | Kind::PerAxis(_) | Kind::PerImage(_) => "a number, or a list of numbers",
            Kind::Array => "an array of numbers",
            Kind::Choice(_) | Kind::Type | Kind::Border => "a name",
            Kind::Text => "text",
            Kind::Bytes => "the bytes of a file",
        };
        error!(InvalidArgument, "{} takes {wanted}", self.name)
    }

    fn parse_flag(&self, text: &str) -> Result<bool> {
        match text.trim() {
            "true" | "yes" | "1" => Ok(true),
            "false" | "no" | "0" => Ok(false),
            _ => Err(self.wrong_kind()),
        }
    }

    /// Commas part the numbers of a list. An array's rows end at semicolons, and spaces part its numbers too.
    fn parse_numbers(&self, text: &str) -> Result<Argument> {
        let name = self.name;
        let number = |word: &str| {
            let word = word.trim();
            word.parse::<f64>().map_err(|_| error!(InvalidArgument, "`{word}` in {name} is no number"))
        };
        if !matches!(self.kind, Kind::Array) {
            return Ok(text.split(',').map(number).collect::<Result<Vec<f64>>>()?[..].into());
        }
        let row = |row: &str| row.split([',', ' ']).filter(|word| !word.is_empty()).map(number).collect();
        let rows: Vec<Vec<f64>> = text.split(';').map(row).collect::<Result<_>>()?;
        ensure!(
            rows.iter().all(|row| row.len() == rows[0].len()),
            InvalidArgument,
            "the rows of {name} differ in length"
        );
        let shape = [rows.len(), rows[0].len()];
        Argument::array(&shape[usize::from(rows.len() == 1)..], rows.concat())
    }
}
