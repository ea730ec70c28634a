//! Refuses a batch, before any work, if one of its outputs would replace an original or another output.

use super::usage::usage;
use crate::formats::{FileIdentity, FilePlace};
use anyhow::Result;
use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

/// What a batch must leave as it is.
pub struct Originals {
    files: HashSet<FileIdentity>,
    /// Folders in which every file is an original, at any depth.
    trees: HashSet<FileIdentity>,
}

impl Originals {
    pub fn new<'a>(files: impl Iterator<Item = &'a Path>, trees: impl Iterator<Item = &'a Path>) -> Self {
        let identities = |path: &Path| FilePlace::of(path).identities();
        Self { files: files.flat_map(identities).collect(), trees: trees.flat_map(identities).collect() }
    }

    /// Checks each pair of an input and its output.
    pub fn check<'a>(&self, jobs: impl Iterator<Item = [&'a Path; 2]>) -> Result<()> {
        let mut taken: HashMap<FileIdentity, &Path> = HashMap::new();
        for [input, output] in jobs {
            let (place, name) = (FilePlace::of(output), output.display());
            for identity in place.identities() {
                if self.files.contains(&identity) {
                    return Err(usage(format!(
                        "the output {name} would overwrite an input; give -o another folder"
                    )));
                } else if let Some(other) = taken.insert(identity, input) {
                    return Err(usage(format!(
                        "{} and {} would both be written to {name}; run them apart",
                        other.display(),
                        input.display()
                    )));
                }
            }
            // The output may be a link that leads into a tree, or a link in a tree that leads out of it.
            let folder = || FilePlace::of(output.parent().unwrap_or(output));
            if !self.trees.is_empty()
                && place.path().exists()
                && (self.is_in_tree(&place) || self.is_in_tree(&folder()))
            {
                return Err(usage(format!(
                    "the output {name} would replace a file in the input folder, which may be an original; choose another folder for -o"
                )));
            }
        }
        Ok(())
    }

    fn is_in_tree(&self, place: &FilePlace) -> bool {
        place
            .ancestors()
            .flat_map(|folder| folder.identities())
            .any(|identity| self.trees.contains(&identity))
    }
}
