//! Files that take their name only once they are whole.

use super::io::{advise, is_standard, print};
use anyhow::{Context, Result};
use parking_lot::Mutex;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM},
    iterator::Signals,
    low_level::emulate_default_handler,
};
use std::{
    fs::{self, File, Metadata, OpenOptions, Permissions},
    io::{self, ErrorKind, Write},
    os::{
        fd::{BorrowedFd, RawFd},
        unix::fs::{MetadataExt, PermissionsExt, fchown},
    },
    path::{self, Path, PathBuf},
    sync::Once,
    thread,
};

/// The temporary files that are being written.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Writes `parts` to a file beside `path` and renames it, so that a failure or a kill leaves an earlier file intact.
pub fn save(path: &Path, parts: &[&[u8]]) -> Result<()> {
    if is_standard(path) {
        return parts.iter().try_for_each(print);
    }
    let write = || match stream_at(path)? {
        Some(mut stream) => match parts.iter().try_for_each(|part| stream.write_all(part)) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome,
        },
        None => replace(path, parts),
    };
    write().map_err(advise).with_context(|| format!("cannot write {}", path.display()))
}

/// What `path` names, open for writing, if that cannot be replaced: a device, a pipe, or a descriptor of ours.
fn stream_at(path: &Path) -> io::Result<Option<File>> {
    if !path.exists() {
        return Ok(None);
    }
    if let Some(descriptor) = descriptor(path) {
        // SAFETY: the path exists, so the descriptor is open, and nothing here closes one that it did not open.
        return unsafe { BorrowedFd::borrow_raw(descriptor) }
            .try_clone_to_owned()
            .map(|own| Some(own.into()));
    }
    // It also finds a file that is not ours to overwrite.
    let file = OpenOptions::new().write(true).open(path)?;
    Ok((!file.metadata()?.is_file()).then_some(file))
}

/// The descriptor that a path such as `/dev/stdout` leads to. Opened anew, it would lose its place in a log.
fn descriptor(path: &Path) -> Option<RawFd> {
    let (own, mut link) = (fs::canonicalize("/dev/fd").ok()?, path::absolute(path).ok()?);
    loop {
        let folder = fs::canonicalize(link.parent()?).ok()?;
        if folder == own {
            return link.file_name()?.to_str()?.parse().ok();
        }
        link = folder.join(fs::read_link(&link).ok()?);
    }
}

fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    clean_up_on_signals();
    // A link stays a link.
    let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
    let mut unfinished = UNFINISHED.lock();
    let mut builder = tempfile::Builder::new();
    let mut file = builder
        .permissions(Permissions::from_mode(0o666))
        .prefix(".ironwarp-")
        .tempfile_in(path.parent().unwrap_or(&path))?;
    let temporary = file.path().to_owned();
    unfinished.push(temporary.clone());
    drop(unfinished);

    let fill_and_rename = || {
        let earlier = fs::metadata(&path).ok();
        // First, so that the contents are never more public than they were.
        earlier.iter().try_for_each(|earlier| {
            file.as_file().set_permissions(Permissions::from_mode(earlier.mode() & 0o777))
        })?;
        parts.iter().try_for_each(|part| file.as_file_mut().write_all(part))?;
        earlier.iter().try_for_each(|earlier| take_over(file.as_file(), earlier))?;
        // A power cut must not take an earlier file. A new one is left to the system, since waiting for the disk takes
        // several times as long as a GPU takes for a photograph.
        if earlier.is_some() {
            file.as_file().sync_data()?;
        }
        file.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    let outcome = fill_and_rename();
    UNFINISHED.lock().retain(|other| *other != temporary);
    outcome
}

/// Gives `file` the owner, group and mode of the one that it replaces. Where the owner cannot be kept, the setuid and
/// setgid bits go, since they would lend our rights and not theirs.
fn take_over(file: &File, earlier: &Metadata) -> io::Result<()> {
    let is_kept = fchown(file, Some(earlier.uid()), Some(earlier.gid())).is_ok();
    if !is_kept {
        let _ = fchown(file, None, Some(earlier.gid()));
    }
    file.set_permissions(Permissions::from_mode(earlier.mode() & if is_kept { 0o7777 } else { 0o777 }))
}

/// From now on, a signal that ends the program first removes its temporary files. A file-size limit makes a write fail.
fn clean_up_on_signals() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // SAFETY: ignoring a signal installs no code.
        unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
        // SAFETY: it only asks. `nohup` and shells have some signals ignored, and they stay so.
        let is_heeded = |&signal: &i32| unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction != libc::SIG_IGN
        };
        let heeded: Vec<i32> = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(is_heeded).collect();
        let (ready, is_ready) = std::sync::mpsc::channel::<()>();
        // Without this thread the signals keep their usual effect, and only the cleaning is lost.
        let _ = thread::Builder::new().spawn(move || {
            let signals = Signals::new(heeded);
            drop(ready);
            if let Some(signal) = signals.ok().and_then(|mut signals| signals.forever().next()) {
                // Held to the end, so that no other is begun.
                let unfinished = UNFINISHED.lock();
                unfinished.iter().for_each(|path| drop(fs::remove_file(path)));
                let _ = emulate_default_handler(signal);
            }
        });
        let _ = is_ready.recv();
    });
}
