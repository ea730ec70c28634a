//! Reads, writes and watches files, with errors that name them.

use anyhow::{Context, Result};
use std::{
    fs,
    path::{Component, Path, PathBuf},
};

/// Makes cargo run the build script again when the file or folder `path` changes, and for as long as it is missing.
pub fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// The text of a file, whichever line endings git has given it.
pub fn read(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.replace("\r\n", "\n"))
}

/// What embeds the file is not compiled again for nothing.
pub fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

/// The absolute `path` without any `..`.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(part);
        }
    }
    normal
}

/// The way from the folder `from` to `to`, both absolute, with `/` on every system.
pub fn relative(from: &Path, to: &Path) -> String {
    let (from, to) = (normal(from), normal(to));
    let common = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let up = from.iter().skip(common).map(|_| "..".into());
    let parts: Vec<_> = up.chain(to.iter().skip(common).map(|part| part.to_string_lossy())).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

#[test]
fn a_relative_path_goes_up_and_then_down() {
    let way = |from: &str, to: &str| relative(Path::new(from), Path::new(to));
    assert_eq!(
        [way("/a/b", "/a/b/c/../d"), way("/a/b", "/a/bc/d"), way("/a/./b", "/a/b")],
        ["d", "../bc/d", "."]
    );
}
