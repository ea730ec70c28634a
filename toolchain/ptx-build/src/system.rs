//! Kernels are compiled on Linux alone. Elsewhere this crate still builds, for the commands that share its other parts.

use anyhow::{Result, ensure};

/// Refuses to do `what` on another system.
pub fn require_linux(what: &str) -> Result<()> {
    ensure!(cfg!(unix), "{what} needs Linux; on Windows, do it in WSL");
    Ok(())
}

#[cfg(unix)]
pub use std::os::unix::fs::symlink;
#[cfg(windows)]
pub use std::os::windows::fs::symlink_file as symlink;

/// Becomes `command`, and returns only why it could not.
pub fn exec(command: &mut std::process::Command) -> std::io::Error {
    #[cfg(unix)]
    return std::os::unix::process::CommandExt::exec(command);
    #[cfg(windows)]
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}
