//! The two reasons to refuse a file: it holds less than it promises, or it uses something that we lack.

use crate::error::error;
use anyhow::{Result, anyhow, ensure};
use std::fmt::Display;

pub const TRUNCATED: &str = "the file is truncated or damaged";

pub fn check_size(needed: u64, held: u64) -> Result<()> {
    ensure!(
        needed <= held,
        "{TRUNCATED}: its header promises data that needs at least {needed} bytes, and there are {held}"
    );
    Ok(())
}

/// The error for a codec's complaint.
pub fn damaged(why: impl Display) -> anyhow::Error {
    anyhow!("{TRUNCATED}: {}", why.to_string().trim())
}

/// The error for a sound file that uses `what`.
pub fn unsupported(what: impl Display) -> anyhow::Error {
    error!(Unsupported, "it uses {what}, which ironwarp cannot read; save it in another way").into()
}
