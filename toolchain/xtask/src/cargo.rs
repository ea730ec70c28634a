//! Runs cargo, and finds what it has built.

use crate::workspace::root;
use anyhow::{Context, Result};
use ptx_build::process;
use serde_json::Value;
use std::{
    env,
    path::PathBuf,
    process::{Command, Stdio},
};

pub fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // What `cargo run` told this program about its own package would make build scripts run again.
    for (name, _) in env::vars_os().filter(|(name, _)| {
        ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|p| name.to_string_lossy().starts_with(p))
    }) {
        command.env_remove(name);
    }
    command.args(args).current_dir(root());
    command
}

/// A program or shared library that cargo has built.
pub struct Artifact {
    pub name: String,
    /// Such as `bin`, `test`, `bench`, `example` or `cdylib`.
    pub kind: String,
    /// Whether it is the target's unit tests.
    pub is_harness: bool,
    pub path: PathBuf,
}

/// Builds with `args`.
pub fn build(args: &[&str]) -> Result<Vec<Artifact>> {
    artifacts(&mut command(args))
}

/// Runs a command of cargo's that builds.
pub fn artifacts(cargo: &mut Command) -> Result<Vec<Artifact>> {
    let messages =
        process::read(cargo.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit()))?;
    let artifact = |line: &str| {
        let message: Value = serde_json::from_str(line).ok()?;
        let library = message["filenames"]
            .as_array()?
            .iter()
            .filter_map(Value::as_str)
            .find(|file| file.ends_with(".so") || file.ends_with(".dll"));
        Some(Artifact {
            name: message["target"]["name"].as_str()?.to_owned(),
            kind: message["target"]["kind"][0].as_str()?.to_owned(),
            is_harness: message["profile"]["test"].as_bool()?,
            path: message["executable"].as_str().or(library)?.into(),
        })
    };
    Ok(messages.lines().filter_map(artifact).collect())
}

/// Builds the C library or the Python extension. The tests need both, which together share one build of `host`.
pub fn build_interface(package: &str, profile: &str) -> Result<Vec<Artifact>> {
    let packages = if profile == "dev" { &["ironwarp-c", "ironwarp-python"][..] } else { &[package] };
    let options = packages.iter().flat_map(|&package| ["--package", package]);
    build(&["build", "--profile", profile].into_iter().chain(options).collect::<Vec<&str>>())
}

pub fn find<'a>(artifacts: &'a [Artifact], kind: &str, name: &str) -> Result<&'a PathBuf> {
    let matches = |artifact: &&Artifact| {
        artifact.kind == kind
            && artifact.name == name
            && artifact.is_harness == ["test", "bench"].contains(&kind)
    };
    artifacts
        .iter()
        .find(matches)
        .map(|artifact| &artifact.path)
        .with_context(|| format!("cargo built no {kind} `{name}`"))
}
