//! Runs a command with the simulator as its CUDA driver: `cargo ptx sim` and `cargo xtask sim`.

mod install;

use anyhow::{Context, Result};
use ptx_build::system;
use std::{env, ffi::OsString, process::Command};

pub use install::install;

/// A user's request to run one command on the simulator.
#[derive(clap::Args)]
pub struct Simulate {
    /// The cards to pose as, such as `sm_75`, `sm_90,sm_90`, `sm_90:16` (MiB of memory) or `none`
    #[arg(long, default_value = "sm_90")]
    cards: String,
    /// Make this driver call fail, counted from 1
    #[arg(long, value_name = "N")]
    fail: Option<u64>,
    /// The command and its arguments, such as `cargo test`
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<OsString>,
}

impl Simulate {
    /// Becomes the command, so that its exit status is ours.
    pub fn run(self) -> Result<()> {
        let (program, args) = self.command.split_first().context("no command was given")?;
        let mut command = Command::new(program);
        command.args(args).envs(self.fail.map(|nth| ("IRONWARP_SIM_FAIL", nth.to_string())));
        Err(system::exec(simulate(&mut command, &self.cards)?))
            .with_context(|| format!("cannot start `{}`", program.display()))
    }
}

/// Gives `command` the simulator, posing as `cards`.
pub fn simulate<'a>(command: &'a mut Command, cards: &str) -> Result<&'a mut Command> {
    system::require_linux("the simulator")?;
    let inherited = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let inherited = env::split_paths(&inherited).filter(|path| !path.as_os_str().is_empty());
    let path = env::join_paths([install()?].into_iter().chain(inherited))?;
    Ok(command.env("LD_LIBRARY_PATH", path).env("IRONWARP_SIM_CARDS", cards))
}
