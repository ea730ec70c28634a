//! Opens files, and the standard streams that the command calls `-`.

use crate::{error::Error, system::files::is_in_use};
use anyhow::{Context, Result, ensure};
use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// How messages name an input.
pub fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// The start of some text from a file, for a message.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 60;
    text.char_indices().nth(LONGEST).map_or(text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

/// Writes to standard output. A reader that has left is no error.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        Err(_) => {
            READER_HAS_LEFT.store(true, Relaxed);
            Ok(())
        }
        Ok(()) => Ok(()),
    }
}

static READER_HAS_LEFT: AtomicBool = AtomicBool::new(false);

/// Whether standard output has been found closed, so that there is no point in making more.
pub fn reader_has_left() -> bool {
    READER_HAS_LEFT.load(Relaxed)
}

/// `None` for standard input.
pub fn open(path: &Path) -> Result<Option<fs::File>> {
    if is_standard(path) {
        return Ok(None);
    }
    ensure!(!path.is_dir(), Error::io(ErrorKind::IsADirectory, "it is a folder; name a file".to_owned()));
    Ok(Some(fs::File::open(path).map_err(advise)?))
}

/// Adds the remedy to the errors that have one.
pub(super) fn advise(error: io::Error) -> anyhow::Error {
    let remedy = match error.kind() {
        _ if is_in_use(&error) => "close it there, and try again",
        ErrorKind::NotFound | ErrorKind::NotADirectory => "check the path",
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            "check the permissions, or choose another place"
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "free some space, or choose another place"
        }
        _ => return Error::io(error.kind(), error.to_string()).into(),
    };
    // Without the temporary file's name, which tempfile adds.
    let message = format!("{}; {remedy}", error.to_string().split(" at path ").next().unwrap_or_default());
    Error::io(error.kind(), message).into()
}
