//! Reads the single files that some commands take.

use super::options::Reading;
use crate::formats::{self, Document, io};
use anyhow::{Context, Result};
use std::path::Path;

/// Reads a file, and prints its warnings.
pub fn read(path: &Path, reading: &Reading) -> Result<Document> {
    let mut notes: Vec<String> = Vec::new();
    reading.files_read.lock().push(path.to_owned());
    let document = formats::read(path, reading.settings(), &mut notes);
    notes.iter().for_each(|note| io::tell(format_args!("warning: {}: {note}", io::name(path))));
    document
}

/// Reads a file whose pages or frames make one array.
pub fn read_single(path: &Path, reading: &Reading) -> Result<Document> {
    read(path, reading)
        .and_then(|document| document.check_single().map(|()| document))
        .with_context(|| io::name(path))
}
