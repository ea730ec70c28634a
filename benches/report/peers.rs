//! Runs the script that times the peers which are reached through Python.

use anyhow::{Context, Result, ensure};
use std::{collections::HashMap, process::Command};

/// Microseconds, by the names that `peers.py` prints for `args`.
#[derive(Default)]
pub struct Peers(HashMap<String, f64>);

impl Peers {
    pub fn measure(args: &[&str]) -> Result<Self> {
        let output = Command::new("python3")
            .args(["-c", include_str!("../peers.py")])
            .args(args)
            .output()
            .context("cannot start python3")?;
        ensure!(output.status.success(), "peers.py failed:\n{}", String::from_utf8_lossy(&output.stderr));
        let entry = |line: &str| {
            line.split_once('\t').and_then(|(name, time)| Some((name.to_owned(), time.parse().ok()?)))
        };
        Ok(Self(String::from_utf8_lossy(&output.stdout).lines().filter_map(entry).collect()))
    }

    /// Where a peer may lack the case.
    pub fn find(&self, name: &str) -> Option<f64> {
        self.0.get(name).copied()
    }

    pub fn time(&self, name: &str) -> Result<f64> {
        self.0.get(name).copied().with_context(|| format!("peers.py did not time `{name}`"))
    }
}
