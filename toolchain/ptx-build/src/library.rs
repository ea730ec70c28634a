//! The workspace from which cargo compiles `core` and `alloc` for the GPU.
//!
//! In `rust-src`'s own workspace, cargo would first resolve the 40 registry packages of `std` and `test`. A GPU needs
//! none of them, and a project's vendored sources do not hold them.

use anyhow::Result;
use std::{
    fs,
    path::{Path, PathBuf},
};

/// The environment variable that names that workspace to `-Zbuild-std`. It is unstable, like that flag, but the
/// version of cargo is fixed.
pub(crate) const ROOT: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";

/// Writes the workspace in `work`, and returns its folder.
pub(crate) fn workspace(sysroot: &Path, work: &Path) -> Result<PathBuf> {
    let (library, root) = (sysroot.join("lib/rustlib/src/rust/library"), work.join("library"));
    // A string of JSON is one of TOML too.
    let [core, alloc] = ["core", "alloc"].map(|name| serde_json::json!(library.join(name).to_string_lossy()));
    let manifest = format!(
        "[package]\nname = 'sysroot'\nversion = '0.0.0'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]\n\
         [features]\npanic_immediate_abort = ['core/panic_immediate_abort']\n\
         [dependencies]\ncore.path = {core}\nalloc.path = {alloc}\n"
    );
    fs::create_dir_all(&root)?;
    fs::write(root.join("lib.rs"), "")?;
    // A parallel build must not find half a file.
    let file = tempfile::NamedTempFile::new_in(&root)?;
    fs::write(&file, manifest)?;
    file.persist(root.join("Cargo.toml"))?;
    Ok(root)
}
