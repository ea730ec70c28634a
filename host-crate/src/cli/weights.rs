//! An option whose value is an array, such as `--kernel`: rows of numbers, a file, or a name.

use super::{inputs, named, operations::long_name, options::InputOptions, usage::usage};
use crate::formats::{self, Series, array::Array, io};
use anyhow::{Error, Result};
use ironwarp::pipeline::{Argument, Parameter};
use std::path::Path;

pub struct Weights {
    pub array: Argument,
    source: WeightSource,
    /// How an error names the option's value.
    subject: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WeightSource {
    Rows,
    Name,
    File,
}

impl Weights {
    /// A file comes before a kernel of the same name.
    pub fn read(parameter: &Parameter, path: &Path, reading: &InputOptions) -> Result<Self> {
        let (text, is_file) = (path.to_string_lossy(), io::is_standard(path) || path.exists());
        let looks_like_a_name = !text.contains([' ', ';', ','])
            && text.parse::<f64>().is_err()
            && text.contains(char::is_alphabetic);
        let mut subject = format!("--{} `{text}`", long_name(parameter));
        let (source, array) = match named::kernel(&text).filter(|_| !is_file) {
            Some(array) => (WeightSource::Name, array),
            None if is_file || looks_like_a_name => {
                let advice = if is_file { String::new() } else { format!(", which is not {}", named::NAMES) };
                subject = format!("the {} {}{advice}", parameter.name, io::name(path));
                (WeightSource::File, read_file(path, reading))
            }
            None => (WeightSource::Rows, formats::parse_matrix(&text, reading.decimal)),
        };
        match array.and_then(|array| Ok(Argument::array(array.shape, array.elements.to()?)?)) {
            Ok(array) => Ok(Self { array, source, subject }),
            Err(why) => Err(refusal(source, subject, why)),
        }
    }

    /// Whether it is a named kernel, whose weights are in the order of a correlation.
    pub fn is_named(&self) -> bool {
        self.source == WeightSource::Name
    }

    /// The error for an operation that refuses these weights.
    pub fn refusal(self, why: Error) -> Error {
        refusal(self.source, self.subject, why)
    }
}

/// A fault in a file is no fault in the command line.
fn refusal(source: WeightSource, subject: String, why: Error) -> Error {
    if source == WeightSource::File { why.context(subject) } else { usage(format!("{subject}: {why:#}")) }
}

fn read_file(path: &Path, reading: &InputOptions) -> Result<Array> {
    let mut document = inputs::read(path, reading)?;
    document.series.iter_mut().try_for_each(Series::apply_palette)?;
    document.into_array()
}
