//! Expands `*` and `?` in the names of inputs, on a system whose shells do not. Brackets are plain characters.

use super::{folders::is_hidden, usage::usage};
use anyhow::{Context, Result, ensure};
use ironwarp::system::command::HAS_WILDCARDS;
use std::{
    ffi::OsString,
    fs,
    path::{Component, Path, PathBuf},
};
use wildmatch::WildMatch;

/// Each pattern's files take its place, by name.
pub fn expand(inputs: &mut Vec<PathBuf>) -> Result<()> {
    *inputs = inputs.iter().map(|input| matches(input)).collect::<Result<Vec<_>>>()?.concat();
    Ok(())
}

pub fn expand_to_one(input: &mut PathBuf) -> Result<()> {
    match &matches(input)?[..] {
        [only] => input.clone_from(only),
        many => {
            return Err(usage(format!(
                "{} matches {} files, and this command takes one",
                input.display(),
                many.len()
            )));
        }
    }
    Ok(())
}

fn matches(pattern: &Path) -> Result<Vec<PathBuf>> {
    let wild = |part: &Component| match part {
        Component::Normal(name) if HAS_WILDCARDS => {
            name.to_str().filter(|name| name.contains(['*', '?'])).map(WildMatch::new_case_insensitive)
        }
        _ => None,
    };
    if pattern.components().all(|part| wild(&part).is_none()) {
        return Ok(vec![pattern.to_owned()]);
    }
    let mut found = vec![PathBuf::new()];
    for part in pattern.components() {
        found = match wild(&part) {
            Some(names) => {
                found.iter().map(|folder| entries(folder, &names)).collect::<Result<Vec<_>>>()?.concat()
            }
            None => found.into_iter().map(|path| path.join(part)).collect(),
        };
    }
    found.retain(|path| path.exists());
    ensure!(!found.is_empty(), "no file matches {}", pattern.display());
    Ok(found)
}

/// What lies in `folder` and has one of `names`, but for what is hidden.
fn entries(folder: &Path, names: &WildMatch) -> Result<Vec<PathBuf>> {
    let listed = folder.join(".");
    if !listed.is_dir() {
        return Ok(Vec::new());
    }
    let all = fs::read_dir(&listed).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut all: Vec<OsString> = all.with_context(|| format!("cannot list {}", folder.display()))?;
    all.retain(|name| names.matches(&name.to_string_lossy()));
    all.sort_by_key(|name| name.to_ascii_lowercase());
    Ok(all.into_iter().map(|name| folder.join(name)).filter(|path| !is_hidden(path)).collect())
}
