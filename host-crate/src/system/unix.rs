//! Linux.

/// Asks for huge pages under `bytes`, which are not yet touched. Faulting in small ones would take a fifth of the time
/// of a JPEG file, and reading down a column of them misses the TLB at every row.
pub fn prefer_huge_pages(bytes: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let aligned = bytes.get_mut(bytes.as_ptr().align_offset(HUGE_PAGE)..).unwrap_or_default();
    #[cfg(target_os = "linux")]
    if aligned.len() >= HUGE_PAGE {
        let len = aligned.len() / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range is ours, and the advice changes no contents. A refusal costs only speed.
        unsafe { libc::madvise(aligned.as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE) };
    }
}

/// Keeps the library that holds this code loaded, since the worker threads never end. Here the linker sees to that.
pub fn stay_loaded() {}

#[cfg(feature = "cuda")]
pub mod driver {
    use libloading::{Error, Library};

    pub fn open() -> Result<Library, Error> {
        // SAFETY: the driver's initialisers have no preconditions.
        unsafe { Library::new("libcuda.so.1") }
    }

    /// Defines a function for `cust` to link to. A shared library must not export it, which here is the linker's job.
    macro_rules! define {
        ($name:ident, $function:item) => {
            #[unsafe(no_mangle)]
            $function
        };
    }
    pub(crate) use define;
}

#[cfg(feature = "cli")]
pub mod command {
    use signal_hook::{
        consts::{SIGHUP, SIGINT, SIGTERM},
        iterator::Signals,
        low_level::emulate_default_handler,
    };
    use std::{path::Path, sync::mpsc, thread};

    /// Whether `*` and `?` reach the program, and can be no part of a file's name.
    pub const HAS_WILDCARDS: bool = false;

    /// Is called before any other thread exists.
    pub fn start() {
        // glibc would come to keep large images in its heap, whose gaps make memory grow with the number of files. It keeps
        // compressed files there, since faulting their pages in anew takes longer than a GPU does to decode them.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        // SAFETY: they set thresholds.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
        }
    }

    /// Ends the process with no waiting, no allocation and no library's exit handlers.
    pub fn exit_now(status: u8) -> ! {
        // SAFETY: it has no precondition.
        unsafe { libc::_exit(status.into()) }
    }

    /// From now on, `clean_up` runs before the user's interrupt ends the program. A file-size limit makes a write fail.
    pub fn on_interrupt(clean_up: fn()) {
        // SAFETY: ignoring a signal installs no code.
        unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
        // SAFETY: it only asks. `nohup` and shells have some signals ignored, and they stay so.
        let is_heeded = |&signal: &i32| unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction != libc::SIG_IGN
        };
        let heeded: Vec<i32> = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(is_heeded).collect();
        let (ready, is_ready) = mpsc::channel::<()>();
        // Without this thread the signals keep their usual effect, and only the cleaning is lost.
        let _ = thread::Builder::new().spawn(move || {
            let signals = Signals::new(heeded);
            drop(ready);
            if let Some(signal) = signals.ok().and_then(|mut signals| signals.forever().next()) {
                clean_up();
                let _ = emulate_default_handler(signal);
            }
        });
        let _ = is_ready.recv();
    }

    /// Whether the system hides it, for a reason other than its name.
    pub fn is_hidden(_: &Path) -> bool {
        false
    }
}

#[cfg(feature = "formats")]
pub mod files {
    use std::{
        fs::{self, File, Metadata, OpenOptions, Permissions},
        io,
        os::{
            fd::{BorrowedFd, RawFd},
            unix::fs::{FileExt, MetadataExt, PermissionsExt, fchown},
        },
        path::{self, Path, PathBuf},
    };

    /// One form for all the spellings that the system takes as the same name.
    pub fn fold_name(path: PathBuf) -> PathBuf {
        path
    }

    /// Fills `out` from `offset` on. Threads may read one file at once, and its cursor may move.
    pub fn read_exact_at(file: &File, out: &mut [u8], offset: u64) -> io::Result<()> {
        file.read_exact_at(out, offset)
    }

    /// Whether the error is that another program has the file open.
    pub fn is_in_use(_: &io::Error) -> bool {
        false
    }

    /// What `path` names, open for writing, if that cannot be replaced: a device, a pipe, or a descriptor of ours.
    pub fn stream_at(path: &Path) -> io::Result<Option<File>> {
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

    /// Readies the empty `file` to replace one, so that its contents are never more public than that one's.
    pub fn prepare_replacement(file: &File, earlier: &Metadata) -> io::Result<()> {
        file.set_permissions(Permissions::from_mode(earlier.mode() & 0o777))
    }

    /// Gives `file`, which is whole and lies at `from`, the name and the rights of the one at `to`.
    ///
    /// Where the owner cannot be kept, the setuid and setgid bits go, since they would lend our rights and not theirs.
    pub fn replace(file: File, from: &Path, to: &Path, earlier: &Metadata) -> io::Result<()> {
        let is_kept = fchown(&file, Some(earlier.uid()), Some(earlier.gid())).is_ok();
        if !is_kept {
            let _ = fchown(&file, None, Some(earlier.gid()));
        }
        file.set_permissions(Permissions::from_mode(earlier.mode() & if is_kept { 0o7777 } else { 0o777 }))?;
        fs::rename(from, to)
    }
}
