//! Files that take their name only once they are whole.

use super::io::{advise, is_standard, print};
use crate::system::files as system;
use anyhow::{Context, Result};
use parking_lot::{Mutex, RwLock};
use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    mem,
    path::{self, Path, PathBuf},
};

/// The temporary files that are being written.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
/// Shared by those who are replacing a file, which on Windows is more than one step. An interrupt waits for them.
static REPLACING: RwLock<()> = RwLock::new(());

/// Writes `parts` to a file beside `path` and renames it, so that a failure or a kill leaves an earlier file intact.
pub fn save(path: &Path, parts: &[&[u8]]) -> Result<()> {
    if is_standard(path) {
        return parts.iter().try_for_each(print);
    }
    let write = || match system::stream_at(path)? {
        Some(mut stream) => match parts.iter().try_for_each(|part| stream.write_all(part)) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome,
        },
        None => replace(path, parts),
    };
    write().map_err(advise).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    // A link stays a link.
    let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
    let mut unfinished = UNFINISHED.lock();
    // It is made as any other file is, since it will be the user's.
    let made = tempfile::Builder::new()
        .prefix(".ironwarp-")
        .make_in(path.parent().unwrap_or(&path), |at| File::create_new(at));
    let (file, mut temporary) = made?.into_parts();
    unfinished.push(temporary.to_path_buf());
    drop(unfinished);

    let outcome = fill_and_rename(file, &temporary, &path, parts);
    temporary.disable_cleanup(outcome.is_ok());
    UNFINISHED.lock().retain(|other| *other != *temporary);
    outcome
}

fn fill_and_rename(mut file: File, temporary: &Path, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let earlier = fs::metadata(path).ok();
    earlier.iter().try_for_each(|earlier| system::prepare_replacement(&file, earlier))?;
    parts.iter().try_for_each(|part| file.write_all(part))?;
    // A power cut must not take an earlier file. A new one is left to the system, since waiting for the disk takes
    // several times as long as a GPU takes for a photograph.
    let Some(earlier) = earlier else { return fs::rename(temporary, path) };
    file.sync_data()?;
    let _replacing = REPLACING.read();
    system::replace(file, temporary, path, &earlier)
}

/// Deletes the temporary files, for a signal handler that then ends the process. The locks are never released, so that no
/// other file is begun.
pub fn remove_unfinished() {
    mem::forget(REPLACING.write());
    let unfinished = UNFINISHED.lock();
    unfinished.iter().for_each(|path| drop(fs::remove_file(path)));
    mem::forget(unfinished);
}
