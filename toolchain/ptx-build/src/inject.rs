//! Gives a crate that depends on `cuda_std` the header that a GPU build needs.

use crate::{regex, stage, system::symlink, wrapper};
use anyhow::{Context, Result};
use regex::Captures;
use std::{
    fs,
    path::{Path, PathBuf},
};

/// Kernel entries, inline PTX, `core::arch::nvptx`, and the records of parameters' types.
const FEATURES: [&str; 4] = ["abi_ptx", "asm_experimental_arch", "stdarch_nvptx", "const_type_name"];

/// An attribute of the crate.
const ATTRIBUTE: &str = r"(?m)^\s*#!\[[^\]]*\]";

/// The root file to compile in place of `root`, which may lie under `staged`, and further arguments for rustc.
pub(crate) fn header(root: &Path, args: &[String], staged: &Path) -> Result<(PathBuf, Vec<String>)> {
    let text = fs::read_to_string(root).with_context(|| format!("cannot read {}", root.display()))?;
    let mut more: Vec<String> = missing(&text).map(|attribute| format!("-Zcrate-attr={attribute}")).collect();
    // cuda_std's macros test for a 32-bit target that Rust no longer has.
    more.push(r#"--check-cfg=cfg(target_arch, values("nvptx"))"#.to_owned());
    // A crate that is written for `std` has no line that brings in `alloc`.
    more.extend(wrapper::library(args, "alloc").map(|alloc| format!("--extern=alloc={}", alloc.display())));
    more.extend(wrapper::library(args, "cuda_std").and_then(|cuda_std| {
        let shim = cuda_std.file_stem()?.to_str()?.replace("cuda_std", "nvvm_shim") + ".rlib";
        Some(format!("--extern=noprelude:nvvm_shim={}", cuda_std.with_file_name(shim).display()))
    }));
    let current = without_register_attr(&text);
    if current == text {
        return Ok((root.to_owned(), more));
    }
    let original = root.canonicalize()?;
    let copy = mirror(&original, staged).with_context(|| format!("cannot write in {}", staged.display()))?;
    // The last line tells cargo to watch the original.
    stage::write(&copy, &format!("{current}\nconst _: &[u8] = include_bytes!({original:?});\n"))?;
    let [from, to] = [&copy, root].map(|file| file.parent().unwrap_or(file).display());
    more.push(format!("--remap-path-prefix={from}={to}"));
    Ok((copy, more))
}

/// The attributes that `source` does not state itself. Stating one twice is an error.
fn missing(source: &str) -> impl Iterator<Item = String> {
    let stated: String = regex(ATTRIBUTE).find_iter(source).map(|attribute| attribute.as_str()).collect();
    let stated = regex("//.*").replace_all(&stated, "").into_owned();
    let features = FEATURES.map(|name| (name, format!("feature({name})")));
    [("no_std", "no_std".to_owned())]
        .into_iter()
        .chain(features)
        .filter(move |(name, _)| !regex(&format!(r"\b{name}\b")).is_match(&stated))
        .map(|(_, attribute)| attribute)
}

/// Crates written for rust-cuda register `nvvm_internal` with a feature that Rust has since removed.
fn without_register_attr(source: &str) -> String {
    let (attribute, feature) = (regex(r"\bregister_attr *\([^)]*\)"), regex(r"\bregister_attr\b *,?"));
    let edit = |found: &Captures| {
        feature.replace_all(&attribute.replace_all(&found[0], "cfg(all())"), "").into_owned()
    };
    regex(ATTRIBUTE).replace_all(source, edit).into_owned()
}

/// Builds the folders on the way to `file` under `staged`, with links to all else in them, so that
/// every relative path from a copy of the file leads where it did. Returns the place for that copy.
fn mirror(file: &Path, staged: &Path) -> Result<PathBuf> {
    if staged.exists() {
        fs::remove_dir_all(staged)?;
    }
    let (mut real, mut copy) = (PathBuf::from("/"), staged.to_owned());
    for next in file.iter().skip(1) {
        fs::create_dir_all(&copy)?;
        // A folder far up may be closed to listing, and then nothing in it is missed.
        for entry in fs::read_dir(&real).into_iter().flatten().flatten() {
            if entry.file_name() != next {
                symlink(entry.path(), copy.join(entry.file_name()))?;
            }
        }
        real.push(next);
        copy.push(next);
    }
    Ok(copy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_crate_lacks_is_added() {
        let source = "// #![no_std]\n#![cfg_attr(\n  target_os = \"cuda\", // no_std\n  feature(abi_ptx, stdarch_nvptx)\n)]";
        assert_eq!(
            missing(source).collect::<Vec<_>>(),
            ["no_std", "feature(asm_experimental_arch)", "feature(const_type_name)"]
        );
        assert_eq!(missing("#![no_std]").count(), FEATURES.len());
    }

    #[test]
    fn the_header_of_rust_cuda_is_brought_up_to_date() {
        let old = "#![cfg_attr(c,\n feature(register_attr, asm),\n register_attr(nvvm_internal)\n)]\nfn register_attr() {}";
        let new = "#![cfg_attr(c,\n feature( asm),\n cfg(all())\n)]\nfn register_attr() {}";
        assert_eq!(without_register_attr(old), new);
    }

    #[test]
    fn a_mirrored_file_has_the_same_neighbours() {
        let (source, staged) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let folder = source.path().canonicalize().unwrap();
        stage::write(&folder.join("src/lib.rs"), "root").unwrap();
        stage::write(&folder.join("table"), "neighbour").unwrap();
        let copy = mirror(&folder.join("src/lib.rs"), staged.path()).unwrap();
        assert!(!copy.exists());
        assert_eq!(fs::read_to_string(copy.with_file_name("../table")).unwrap(), "neighbour");
    }
}
