//! Turns inputs and `-o` into pairs of files, and refuses any that would collide.

use super::{options::Writing, usage::usage};
use crate::formats::{Format, io};
use anyhow::{Context, Result, ensure};
use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    fs,
    io::Read,
    path::{self, Path, PathBuf},
};

pub struct Job {
    pub input: PathBuf,
    pub output: PathBuf,
    /// `None` is the input's.
    pub format: Option<Format>,
}

/// The images and arrays in `folder`, by name. Other things in it are reported.
fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|entries| {
        entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<PathBuf>>>()
    });
    let mut paths = paths.with_context(|| format!("cannot list {}", folder.display()))?;
    paths.sort();
    paths.retain(|path| {
        let has_signature = || {
            let mut start: Vec<u8> = Vec::new();
            fs::File::open(path).and_then(|file| file.take(32).read_to_end(&mut start)).is_ok()
                && Format::of_content(&start).is_some()
        };
        let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let wanted = !hidden
            && !path.is_dir()
            && (Format::of_extension(path).is_some() || path.is_file() && has_signature());
        if !wanted && !hidden {
            io::tell(format_args!("skipping {}: not an image or array", path.display()));
        }
        wanted
    });
    ensure!(!paths.is_empty(), "{} holds no images or arrays", folder.display());
    Ok(paths)
}

/// One spelling for each file, whether or not it exists yet.
fn identity(path: &Path) -> PathBuf {
    let absolute = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let by_folder = || Some(fs::canonicalize(absolute.parent()?).ok()?.join(absolute.file_name()?));
    fs::canonicalize(path).ok().or_else(by_folder).unwrap_or(absolute.clone())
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

/// The jobs, and the folder to create for them.
pub fn plan(inputs: &[PathBuf], writing: &Writing, tag: &str) -> Result<(Vec<Job>, Option<PathBuf>)> {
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
    let job = |input: PathBuf| -> Result<Job> {
        let output = match (&folder, &writing.output) {
            (Some(folder), _) => folder.join(renamed(&input, None, writing.format)),
            (None, Some(output)) => {
                return Ok(Job { input, output: output.clone(), format: writing.format_for(output)? });
            }
            (None, None) if io::is_standard(&input) => input.clone(),
            (None, None) => input.with_file_name(renamed(&input, Some(tag), writing.format)),
        };
        Ok(Job { format: writing.format.or(Format::of_extension(&output)), input, output })
    };
    let mut jobs: Vec<Job> = Vec::new();
    for input in inputs {
        let mut found: Vec<Job> = if input.is_dir() { list(input)? } else { vec![input.clone()] }
            .into_iter()
            .map(job)
            .collect::<Result<_>>()?;
        // What an earlier run left in a folder is not filtered again.
        let earlier: HashSet<PathBuf> = found
            .iter()
            .filter(|_| input.is_dir() && folder.is_none())
            .map(|job| job.output.clone())
            .collect();
        found.retain(|job| !earlier.contains(&job.input));
        jobs.append(&mut found);
    }
    if several || folder.is_some() {
        let sources: HashSet<PathBuf> = jobs.iter().map(|job| identity(&job.input)).collect();
        let mut taken: HashMap<PathBuf, &Path> = HashMap::new();
        for Job { input, output, .. } in &jobs {
            let (place, output) = (identity(output), output.display());
            if sources.contains(&place) {
                return Err(usage(format!(
                    "the output {output} would overwrite an input; give -o another folder"
                )));
            } else if let Some(other) = taken.insert(place, input) {
                return Err(usage(format!(
                    "{} and {} would both be written to {output}; run them apart",
                    other.display(),
                    input.display()
                )));
            }
        }
    }
    Ok((jobs, folder))
}
