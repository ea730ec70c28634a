//! Reads the single files that some commands take.

use super::options::Reading;
use super::stderr::tell;
use crate::formats::{self, Document, io};
use anyhow::{Context, Result, bail};
use std::path::Path;

/// Reads a file, and prints its warnings.
pub fn read(path: &Path, reading: &Reading) -> Result<Document> {
    let mut notes: Vec<String> = Vec::new();
    reading.files_read.lock().push(path.to_owned());
    let document = formats::read(path, reading.settings(), &mut notes);
    notes.iter().for_each(|note| tell(format_args!("warning: {}: {note}", io::name(path))));
    document
}

/// Reads a file whose pages or frames make one array.
pub fn read_single(path: &Path, reading: &Reading) -> Result<Document> {
    read(path, reading)
        .and_then(|document| document.check_single().map(|()| document))
        .with_context(|| io::name(path))
}

/// Reads files whose elements will be paired. Rasters that say where they lie must lie in one place.
pub fn read_aligned(paths: &[impl AsRef<Path>], reading: &Reading) -> Result<Vec<Document>> {
    let documents: Vec<Document> =
        paths.iter().map(|path| read_single(path.as_ref(), reading)).collect::<Result<_>>()?;
    let pairs = (0..paths.len()).flat_map(|later| (0..later).map(move |earlier| [earlier, later]));
    for pair in pairs.filter(|_| !reading.ignore_position) {
        if let Some(why) = documents[pair[0]].series[0].misalignment(&documents[pair[1]].series[0]) {
            let [first, second] = pair.map(|index| io::name(paths[index].as_ref()));
            bail!(
                "{first} and {second} lie in different places: {why}; put them on one grid, or add --ignore-position to pair their pixels as they are"
            );
        }
    }
    Ok(documents)
}
