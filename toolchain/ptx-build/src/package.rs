//! Finds a user's crate, and says what is wrong with it before the long build starts.

use crate::process;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

pub(crate) struct Package {
    pub folder: PathBuf,
    /// Its workspace's target folder.
    pub target: PathBuf,
    /// Its library's name in Rust.
    pub library: String,
    /// Its manifest, and its workspace's manifest and lock file. `ironwarp-build` expects them last in `--sources`.
    pub manifests: [PathBuf; 3],
}

impl Package {
    /// `path` is the crate's folder or its manifest.
    pub fn find(path: &Path) -> Result<Self> {
        let shown = path.display();
        ensure!(path.exists(), "{shown} does not exist");
        let manifest = if path.is_dir() { path.join("Cargo.toml") } else { path.to_owned() };
        ensure!(
            manifest.is_file() && manifest.ends_with("Cargo.toml"),
            "{shown} is not a crate: give a folder that has a Cargo.toml"
        );
        let folder = std::path::absolute(&manifest)?.with_file_name("").canonicalize()?;
        let manifest = folder.join("Cargo.toml");

        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"]).arg(&manifest);
        let metadata =
            process::read(&mut cargo).with_context(|| format!("cannot read the crate in {shown}"))?;
        let metadata: Value = serde_json::from_str(&metadata).context("cannot read cargo's metadata")?;
        let packages = list(&metadata["packages"]);
        let package = packages.iter().find(|package| package["manifest_path"].as_str() == manifest.to_str());
        let package = package.with_context(|| {
            let names: Vec<&str> = packages.iter().filter_map(|package| package["name"].as_str()).collect();
            format!("{shown} is a workspace; give the folder of one of its crates: {}", names.join(", "))
        })?;

        let name = package["name"].as_str().unwrap_or_default();
        let is_library = |kind: &Value| kind.as_str().is_some_and(|kind| kind.ends_with("lib"));
        let library =
            list(&package["targets"]).iter().find(|target| list(&target["kind"]).iter().any(is_library));
        let library = library
            .and_then(|library| library["name"].as_str())
            .with_context(|| format!("`{name}` has no library: kernels go in src/lib.rs"))?;
        ensure!(
            list(&package["dependencies"])
                .iter()
                .any(|entry| (entry["name"] == "cuda_std" || entry["name"] == "ironwarp-kernel")
                    && entry["kind"].is_null()),
            "`{name}` does not depend on cuda_std: run `cargo add cuda_std@0.2.2` in {shown}"
        );
        let target = metadata["target_directory"].as_str().context("cargo names no target folder")?.into();
        let root = Path::new(metadata["workspace_root"].as_str().context("cargo names no workspace")?);
        let manifests = [manifest, root.join("Cargo.toml"), root.join("Cargo.lock")];
        Ok(Self { folder, target, library: library.replace('-', "_"), manifests })
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
