//! The options that say what a file's samples are: `--missing` and `--indices`.

use crate::formats::{Document, Format, GivenMissing};
use anyhow::{Result, ensure};
use clap::Args;

#[derive(Args, Clone, Copy)]
pub struct SampleOptions {
    /// The no-data value of the inputs, or none to read the stored values [default: each file's own value or mask]
    #[arg(long, global = true, value_name = "none|nan|V", allow_hyphen_values = true)]
    missing: Option<GivenMissing>,
    /// Work on a palette's indices, and not on its colours
    #[arg(long, global = true)]
    pub indices: bool,
}

impl SampleOptions {
    pub fn apply(self, document: &mut Document) -> Result<()> {
        for metadata in document.series.iter_mut().map(|series| &mut series.metadata) {
            self.missing.into_iter().for_each(|given| metadata.override_missing(given));
            let is_composited = metadata.timing.is_some() || document.format == Format::Gif;
            ensure!(
                !self.indices || metadata.palette.is_some() || !is_composited,
                "its frames are read as colours, since they are drawn over one another; leave out --indices"
            );
        }
        Ok(())
    }
}
