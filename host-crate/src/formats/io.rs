//! Standard streams, and files that appear whole or not at all.

use anyhow::{Context, Result, ensure};
use std::{
    fmt::Display,
    fs::{self, OpenOptions},
    io::{self, ErrorKind, Read, Write},
    path::Path,
};

pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// How messages name an input.
pub fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// One line on standard error. There is nowhere to report that this failed.
pub fn tell(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Writes to standard output. A reader that has left is no error.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    if is_standard(path) {
        return Ok(Box::new(io::stdin()));
    }
    ensure!(!path.is_dir(), "it is a folder; name a file");
    Ok(Box::new(fs::File::open(path).map_err(advise)?))
}

/// Adds the remedy to the errors that have one.
fn advise(error: io::Error) -> anyhow::Error {
    let remedy = match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => "check the path",
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            "check the permissions, or choose another place"
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "free some space, or choose another place"
        }
        _ => return error.into(),
    };
    // Without the temporary file's name, which tempfile adds.
    anyhow::anyhow!("{}; {remedy}", error.to_string().split(" at path ").next().unwrap_or_default())
}

/// Writes a file beside `path` and renames it, so that a failure or a kill leaves an earlier file intact.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_standard(path) {
        return print(bytes);
    }
    let replace = || -> io::Result<()> {
        let existing = fs::metadata(path).ok();
        if existing.is_some() {
            let mut file = OpenOptions::new().write(true).open(path)?;
            // A device or a pipe cannot be replaced.
            if !file.metadata()?.is_file() {
                return file.write_all(bytes).or_else(|error| {
                    if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
                });
            }
        }
        // A link stays a link.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.prefix(".ironwarp-").tempfile_in(path.parent().unwrap_or(&path))?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.as_file_mut().write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    replace().map_err(advise).with_context(|| format!("cannot write {}", path.display()))
}
