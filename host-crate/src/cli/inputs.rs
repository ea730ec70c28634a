//! Reads the single files that some commands take.

use super::{options::InputOptions, stderr::tell};
use crate::formats::{Document, Pictures, io};
use anyhow::{Context, Result, bail};
use ironwarp::Device;
use std::path::Path;

/// Opens a file, and prints its warnings. The samples of a TIFF or `.npy` file are not read yet.
fn open(path: &Path, reading: &InputOptions) -> Result<Document> {
    let mut notes: Vec<String> = Vec::new();
    reading.files_read.lock().push(path.to_owned());
    let document = Pictures::open(path, reading.settings())?.lazily(&mut notes).and_then(|mut document| {
        document.series.iter_mut().try_for_each(|series| series.decode(&Device::cpu(), &mut notes))?;
        Ok(document)
    });
    notes.iter().for_each(|note| tell(format_args!("warning: {}: {note}", io::name(path))));
    document
}

/// Reads all of a file, and prints its warnings.
pub fn read(path: &Path, reading: &InputOptions) -> Result<Document> {
    let mut document = open(path, reading)?;
    document.load(reading.settings(), None).map(|()| document)
}

/// Opens files whose elements will be paired. The pages or frames of each must make one array, and rasters that say where
/// they lie must lie in one place.
pub fn open_aligned(paths: &[impl AsRef<Path>], reading: &InputOptions) -> Result<Vec<Document>> {
    let open_single = |path: &Path| {
        open(path, reading)
            .and_then(|document| document.check_single().map(|()| document))
            .with_context(|| io::name(path))
    };
    let documents: Vec<Document> =
        paths.iter().map(|path| open_single(path.as_ref())).collect::<Result<_>>()?;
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
