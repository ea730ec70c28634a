//! Finds the images and arrays in a folder.

use super::stderr::tell;
use crate::formats::{FilePlace, ForeignFormat, Format, is_sidecar};
use anyhow::{Context, Result, ensure};
use ironwarp::system::command as system;
use std::{
    collections::HashSet,
    ffi::OsStr,
    fs,
    io::Read,
    path::{Path, PathBuf},
};

pub struct Search<'a> {
    pub is_recursive: bool,
    /// The folder that results go to. Without one they lie beside their inputs, with `tag` in their names.
    pub results: Option<&'a FilePlace>,
    pub tag: &'a str,
}

impl Search<'_> {
    /// The files, by name. Other things are reported, but for hidden ones, sidecars and an earlier run's results.
    pub fn list(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut found: Vec<PathBuf> = Vec::new();
        self.walk(folder, &mut found)?;
        ensure!(!found.is_empty(), "{} holds no images or arrays", folder.display());
        Ok(found)
    }

    fn walk(&self, folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
        let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = paths.with_context(|| format!("cannot list {}", folder.display()))?;
        paths.sort();
        paths.retain(|path| !is_hidden(path) && (path.is_dir() || !is_sidecar(path)));
        let stems: HashSet<&OsStr> = paths.iter().filter_map(|path| path.file_stem()).collect();
        for path in paths.iter().filter(|path| !self.is_result(path, &stems)) {
            match self.reason_to_skip(path) {
                Some(reason) => tell(format_args!("skipping {}: {reason}", path.display())),
                None if path.is_dir() => self.walk(path, found)?,
                None => found.push(path.clone()),
            }
        }
        Ok(())
    }

    fn reason_to_skip(&self, path: &Path) -> Option<&'static str> {
        if path.is_dir() && !self.is_recursive {
            Some("it is a folder; --recursive takes those too")
        } else if self.results.is_some_and(|results| is_folder(path, results)) {
            Some("it is the output folder")
        } else if path.is_dir() {
            path.is_symlink().then_some("it is a link to a folder")
        } else if path.exists() && !path.is_file() {
            Some("it is a pipe or a device")
        } else {
            (Format::of_extension(path).is_none() && !is_image_or_array(path))
                .then_some("not an image or array")
        }
    }

    /// `stems` are those of the names in its folder. `door.open.jpg` is a result only beside a `door` that it could be made from.
    fn is_result(&self, path: &Path, stems: &HashSet<&OsStr>) -> bool {
        let is_tagged = |name: &Path| {
            name.extension().is_some_and(|part| part == self.tag)
                && name.file_stem().is_some_and(|source| stems.contains(source))
        };
        match self.results {
            Some(results) => !self.is_recursive && is_folder(path, results),
            None => !path.is_dir() && (is_tagged(path) || is_tagged(&path.with_extension(""))),
        }
    }
}

fn is_folder(path: &Path, folder: &FilePlace) -> bool {
    path.is_dir() && FilePlace::of(path).is(folder)
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) || system::is_hidden(path)
}

/// By its content. One in a format that ironwarp lacks counts, so that it fails by name and is not quietly left behind.
fn is_image_or_array(path: &Path) -> bool {
    let mut start: Vec<u8> = Vec::new();
    fs::File::open(path).and_then(|file| file.take(Format::SIGNATURE).read_to_end(&mut start)).is_ok()
        && (Format::of_content(&start).is_some()
            || ForeignFormat::of(&start).is_some_and(|it| it.holds_samples))
}
