//! Reads the single files that some commands take.

use super::options::Reading;
use crate::formats::{self, Document, io};
use anyhow::{Context, Result, ensure};
use std::path::Path;

/// Reads a file, and prints its warnings.
pub fn read(path: &Path, reading: &Reading) -> Result<Document> {
    let mut notes: Vec<String> = Vec::new();
    let document = formats::read(path, reading.settings(), &mut notes);
    notes.iter().for_each(|note| io::tell(format_args!("warning: {}: {note}", io::name(path))));
    document
}

/// Reads a file of one page.
pub fn read_page(path: &Path, reading: &Reading) -> Result<Document> {
    let check = |document: Document| {
        let pages = document.pages.len();
        ensure!(pages == 1, "it has {pages} frames or pages, and this command takes one");
        Ok(document)
    };
    read(path, reading).and_then(check).with_context(|| io::name(path))
}
