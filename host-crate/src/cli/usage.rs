//! The error that gives exit status 2.

use std::fmt;

/// A fault in the command line, as opposed to a failure of the work.
#[derive(Debug)]
pub struct Usage(String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

pub fn usage(message: impl ToString) -> anyhow::Error {
    Usage(message.to_string()).into()
}
