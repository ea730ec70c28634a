//! Where a path leads, whether or not a file is there yet.

use crate::system::files::fold_name;
use file_id::{FileId, get_file_id};
use std::{
    fs,
    path::{self, Component, Path, PathBuf},
};

/// The most symbolic links that Linux follows in one path. Past that, the path cannot be opened.
const MOST_LINKS: u32 = 40;

/// One way to identify a file or folder. Two paths that share one lead to the same place.
#[derive(PartialEq, Eq, Hash)]
pub enum FileIdentity {
    /// The resolved path. Some file systems have no stable file IDs.
    Path(PathBuf),
    /// The nearest ancestor that exists, and the path below it. It sees through hard links, bind mounts and file systems
    /// that ignore letter case.
    File(FileId, PathBuf),
}

/// An absolute path without `..` or links. It is where the given path leads once its missing folders have been created.
pub struct FilePlace(PathBuf);

impl FilePlace {
    pub fn of(path: &Path) -> Self {
        let mut resolved = PathBuf::new();
        follow(&mut resolved, &path::absolute(path).unwrap_or_else(|_| path.to_owned()), &mut 0);
        Self(resolved)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn identities(&self) -> impl Iterator<Item = FileIdentity> + use<> {
        let by_file = self.0.ancestors().find_map(|ancestor| {
            let below = self.0.strip_prefix(ancestor).ok()?.to_owned();
            Some(FileIdentity::File(get_file_id(ancestor).ok()?, fold_name(below)))
        });
        by_file.into_iter().chain([FileIdentity::Path(fold_name(self.0.clone()))])
    }

    pub fn is(&self, other: &Self) -> bool {
        self.identities().any(|own| other.identities().any(|identity| identity == own))
    }

    /// This place, and each folder above it.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.0.ancestors().map(|path| Self(path.to_owned()))
    }
}

/// Walks `path` from `resolved`. `fs::canonicalize` would fail at a missing folder or a dangling link.
fn follow(resolved: &mut PathBuf, path: &Path, links: &mut u32) {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            Component::Prefix(_) | Component::RootDir => resolved.push(part),
            Component::Normal(name) => match fs::read_link(resolved.join(name)) {
                Ok(target) if *links < MOST_LINKS => {
                    *links += 1;
                    follow(resolved, &target, links);
                }
                _ => resolved.push(name),
            },
        }
    }
}
