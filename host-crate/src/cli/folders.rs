//! Finds the images and arrays in a folder.

use crate::formats::{Format, io};
use anyhow::{Context, Result, ensure};
use ironwarp::system::command as system;
use std::{
    fs,
    io::Read,
    path::{self, Path, PathBuf},
};

pub struct Search<'a> {
    pub is_recursive: bool,
    /// The [`identity`] of the folder that results go to. Without one they lie beside their inputs, with `tag` in their names.
    pub results: Option<&'a Path>,
    pub tag: &'a str,
}

impl Search<'_> {
    /// The files, by name. Other things are reported, but for hidden ones and an earlier run's results.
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
        for path in paths.into_iter().filter(|path| !is_hidden(path) && !self.is_result(path)) {
            match self.reason_to_skip(&path) {
                Some(reason) => io::tell(format_args!("skipping {}: {reason}", path.display())),
                None if path.is_dir() => self.walk(&path, found)?,
                None => found.push(path),
            }
        }
        Ok(())
    }

    fn reason_to_skip(&self, path: &Path) -> Option<&'static str> {
        if path.is_dir() && !self.is_recursive {
            Some("it is a folder; --recursive takes those too")
        } else if path.is_dir() {
            path.is_symlink().then_some("it is a link to a folder")
        } else if path.exists() && !path.is_file() {
            Some("it is a pipe or a device")
        } else {
            (Format::of_extension(path).is_none() && !has_signature(path)).then_some("not an image or array")
        }
    }

    fn is_result(&self, path: &Path) -> bool {
        let is_tagged = |name: &Path| name.extension().is_some_and(|part| part == self.tag);
        match self.results {
            Some(results) => path.is_dir() && identity(path) == results,
            None => !path.is_dir() && (is_tagged(path) || is_tagged(&path.with_extension(""))),
        }
    }
}

/// One spelling for each file, whether or not it exists yet.
pub fn identity(path: &Path) -> PathBuf {
    let absolute = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let by_folder = || Some(fs::canonicalize(absolute.parent()?).ok()?.join(absolute.file_name()?));
    system::fold_name(fs::canonicalize(path).ok().or_else(by_folder).unwrap_or(absolute.clone()))
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) || system::is_hidden(path)
}

fn has_signature(path: &Path) -> bool {
    let mut start: Vec<u8> = Vec::new();
    fs::File::open(path).and_then(|file| file.take(32).read_to_end(&mut start)).is_ok()
        && Format::of_content(&start).is_some()
}
