//! Turns inputs and `-o` into pairs of files.

use super::{collisions::Originals, folders::Search, options::OutputOptions, usage::usage};
use crate::formats::{FilePlace, Format, io};
use anyhow::Result;
use std::{
    ffi::OsString,
    path::{self, Path, PathBuf},
};

pub struct FileJob {
    pub input: PathBuf,
    pub output: PathBuf,
    /// `None` is the input's.
    pub format: Option<Format>,
    /// The folder to create for the output.
    pub folder: Option<PathBuf>,
    /// Whether it was found in a folder, and not named.
    pub is_found: bool,
}

/// `photo.jpg` as `photo.{tag}.jpg`, with the extension of `format` if one is given.
fn renamed(input: &Path, tag: Option<&str>, format: Option<Format>) -> OsString {
    let mut name = input.file_stem().unwrap_or_default().to_owned();
    let extension = format
        .map(|format| OsString::from(format.extension()))
        .or_else(|| input.extension().map(OsString::from));
    for part in tag.map(OsString::from).into_iter().chain(extension) {
        name.push(".");
        name.push(part);
    }
    name
}

/// `kernels` are further files that the command has read, and must not replace.
pub fn plan(
    inputs: &[PathBuf],
    kernels: &[PathBuf],
    writing: &OutputOptions,
    is_recursive: bool,
    tag: &str,
) -> Result<Vec<FileJob>> {
    let several = inputs.len() > 1 || inputs.iter().any(|input| input.is_dir());
    let ends_in_slash = |path: &Path| path.to_string_lossy().ends_with(path::is_separator);
    let folder = writing.output.clone().filter(|output| several || output.is_dir() || ends_in_slash(output));
    if (several || folder.is_some()) && inputs.iter().chain(&writing.output).any(|path| io::is_standard(path))
    {
        return Err(usage(
            "standard input and output go with one input and one output, not with several or a folder",
        ));
    }
    if let Some(folder) = folder.as_ref().filter(|folder| folder.exists() && !folder.is_dir()) {
        return Err(usage(format!(
            "with several inputs -o must be a folder, and {} is a file",
            folder.display()
        )));
    }
    // Only an output file that the user has named may be its own input.
    let is_named = folder.is_none() && writing.output.is_some();
    // `within` is the input's place under the folder that it was found in.
    let job = |input: PathBuf, within: Option<&Path>| -> Result<FileJob> {
        let folder =
            folder.as_ref().map(|folder| within.map_or(folder.clone(), |within| folder.join(within)));
        let output = match (&folder, &writing.output) {
            (Some(folder), _) => folder.join(renamed(&input, None, writing.format)),
            (None, Some(output)) => output.clone(),
            (None, None) if io::is_standard(&input) => input.clone(),
            (None, None) => input.with_file_name(renamed(&input, Some(tag), writing.format)),
        };
        let format = if is_named {
            writing.format_for(&output)?
        } else {
            writing.format.or(Format::of_extension(&output))
        };
        Ok(FileJob { input, output, format, folder, is_found: within.is_some() })
    };
    let results = folder.as_deref().map(FilePlace::of);
    let search = Search { is_recursive, results: results.as_ref(), tag };
    let mut jobs: Vec<FileJob> = Vec::new();
    for input in inputs {
        if !input.is_dir() {
            jobs.push(job(input.clone(), None)?);
            continue;
        }
        for path in search.list(input)? {
            jobs.push(job(path.clone(), path.parent().and_then(|parent| parent.strip_prefix(input).ok()))?);
        }
    }
    if !is_named && !inputs.iter().any(|input| io::is_standard(input)) {
        let files = jobs.iter().map(|job| &job.input).chain(kernels);
        // The search passes over an output folder inside an input folder, so its files are not among the jobs' inputs.
        let trees = inputs.iter().filter(|input| is_recursive && folder.is_some() && input.is_dir());
        Originals::new(files.map(PathBuf::as_path), trees.map(PathBuf::as_path))
            .check(jobs.iter().map(|job| [&*job.input, &*job.output]))?;
    }
    Ok(jobs)
}
