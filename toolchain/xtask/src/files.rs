//! Finds and copies files, with errors that name them.

use anyhow::{Context, Result};
use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// Where the shell would find a program. Windows lists the endings that it tries in `PATHEXT`.
pub fn program(name: impl AsRef<Path>) -> Option<PathBuf> {
    let endings = env::var("PATHEXT").unwrap_or_default();
    let names: Vec<String> =
        endings.split(';').chain([""]).map(|ending| format!("{}{ending}", name.as_ref().display())).collect();
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH")?).collect();
    folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).find(|path| path.is_file())
}

/// What lies in `folder`, in a fixed order.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.with_context(|| format!("cannot read {}", folder.display()))?;
    entries.sort();
    Ok(entries)
}

/// Every file under `folder`, in a fixed order.
pub fn under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found: Vec<PathBuf> = Vec::new();
    for path in entries(folder)? {
        found.extend(if path.is_dir() { under(&path)? } else { vec![path] });
    }
    Ok(found)
}

pub fn with_extension(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    Ok(under(folder)?.into_iter().filter(|path| path.extension().is_some_and(|e| e == extension)).collect())
}

/// Replaces `to` with a copy of a file or folder. A program that has the old file loaded keeps it.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let _ = fs::remove_file(to).or_else(|_| fs::remove_dir_all(to));
    if from.is_dir() {
        return entries(from)?.iter().try_for_each(|entry| copy(entry, &to.join(entry.strip_prefix(from)?)));
    }
    let copied = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(from, to));
    copied.map(drop).with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}
