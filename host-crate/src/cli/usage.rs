//! The error that gives exit status 2.

use std::fmt;

/// A fault in the command line, as opposed to a failure of the work.
#[derive(Debug)]
pub struct Usage {
    message: String,
    /// The lines below the message, which show the place of the fault.
    pub excerpt: Vec<String>,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Usage {}

pub fn usage(message: impl ToString) -> anyhow::Error {
    Usage { message: message.to_string(), excerpt: Vec::new() }.into()
}

/// For an error of several lines, such as a formula's. In any other message a line break is part of a name, and is escaped.
pub fn usage_with_excerpt(error: impl ToString) -> anyhow::Error {
    let text = error.to_string();
    let mut lines = text.lines().map(str::to_owned);
    Usage { message: lines.next().unwrap_or_default(), excerpt: lines.collect() }.into()
}
