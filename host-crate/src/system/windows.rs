//! Windows, on x86-64.

use std::{ptr, sync::Once};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};

/// Large pages need a privilege here.
pub fn prefer_huge_pages(_: &mut [u8]) {}

pub fn stay_loaded() {
    static ONCE: Once = Once::new();
    let flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
    ONCE.call_once(|| {
        // SAFETY: it takes any address in a module, and writes one handle.
        unsafe { GetModuleHandleExW(flags, (&raw const ONCE).cast(), &mut ptr::null_mut()) };
    });
}

#[cfg(feature = "cuda")]
pub mod driver {
    use libloading::{
        Error,
        os::windows::{LOAD_LIBRARY_SEARCH_SYSTEM32, Library},
    };

    /// From the system folder alone. A file of that name beside the program, or among the user's images, could be anyone's.
    pub fn open() -> Result<libloading::Library, Error> {
        // SAFETY: the driver's initialisers have no preconditions.
        unsafe { Library::load_with_flags("nvcuda.dll", LOAD_LIBRARY_SEARCH_SYSTEM32) }.map(Into::into)
    }

    /// rustc has a DLL export every `no_mangle` function, and does not see a name in assembly.
    macro_rules! define {
        ($name:ident, $function:item) => {
            $function
            std::arch::global_asm!(concat!(".globl ", stringify!($name)), concat!(stringify!($name), ": jmp {}"), sym $name);
        };
    }
    pub(crate) use define;
}

#[cfg(feature = "cli")]
pub mod command {
    use std::{os::windows::fs::MetadataExt, path::Path, process, sync::OnceLock};
    use windows_sys::Win32::{
        Foundation::STATUS_CONTROL_C_EXIT,
        Storage::FileSystem::FILE_ATTRIBUTE_HIDDEN,
        System::{
            Console::SetConsoleCtrlHandler,
            Threading::{GetCurrentProcess, TerminateProcess},
        },
    };

    pub const HAS_WILDCARDS: bool = true;

    pub fn start() {}

    pub fn exit_now(status: u8) -> ! {
        terminate(status.into())
    }

    fn terminate(status: u32) -> ! {
        // SAFETY: it has no precondition.
        unsafe { TerminateProcess(GetCurrentProcess(), status) };
        process::abort()
    }

    /// For Ctrl-C, Ctrl-Break and the closing of the console.
    pub fn on_interrupt(clean_up: fn()) {
        static CLEAN_UP: OnceLock<fn()> = OnceLock::new();
        extern "system" fn handle(_event: u32) -> i32 {
            CLEAN_UP.get().into_iter().for_each(|clean_up| clean_up());
            // With the system's own status. Its handler would run exit handlers under threads that are stopped anywhere.
            terminate(STATUS_CONTROL_C_EXIT.cast_unsigned())
        }
        CLEAN_UP.get_or_init(|| clean_up);
        // SAFETY: the handler has the right signature. If this fails, only the cleaning is lost.
        unsafe { SetConsoleCtrlHandler(Some(handle), 1) };
    }

    pub fn is_hidden(path: &Path) -> bool {
        path.symlink_metadata().is_ok_and(|file| file.file_attributes() & FILE_ATTRIBUTE_HIDDEN != 0)
    }
}

#[cfg(feature = "formats")]
pub mod files {
    use std::{
        fs::{self, File, Metadata, OpenOptions},
        io::{self, ErrorKind},
        os::windows::{
            ffi::OsStrExt,
            fs::{FileExt, OpenOptionsExt},
            io::AsRawHandle,
        },
        path::{self, Component, Path, PathBuf, Prefix},
        ptr, thread,
        time::Duration,
    };
    use windows_sys::Win32::{
        Foundation::{ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION, FALSE},
        Storage::FileSystem::{
            DELETE, FILE_TYPE_DISK, GetFileType, REPLACEFILE_IGNORE_MERGE_ERRORS, ReplaceFileW,
        },
    };

    pub fn fold_name(path: PathBuf) -> PathBuf {
        path.to_str().map_or(path.clone(), |text| text.to_uppercase().into())
    }

    pub fn read_exact_at(file: &File, out: &mut [u8], offset: u64) -> io::Result<()> {
        let mut done = 0;
        while done < out.len() {
            match file.seek_read(&mut out[done..], offset + done as u64)? {
                0 => return Err(ErrorKind::UnexpectedEof.into()),
                count => done += count,
            }
        }
        Ok(())
    }

    pub fn is_in_use(error: &io::Error) -> bool {
        matches!(
            error.raw_os_error().map(i32::cast_unsigned),
            Some(ERROR_SHARING_VIOLATION | ERROR_LOCK_VIOLATION)
        )
    }

    pub fn stream_at(path: &Path) -> io::Result<Option<File>> {
        // Before Windows 11, `nul.png` and `aux.tif` are devices too, and a result would vanish in them.
        let absolute = path::absolute(path)?;
        let is_device = matches!(absolute.components().next(), Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::DeviceNS(_)));
        if is_device && path.extension() != absolute.extension() {
            return Err(io::Error::other("Windows keeps that name for a device; choose another"));
        }
        let file = match OpenOptions::new().write(true).open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        // SAFETY: the handle is open.
        Ok((unsafe { GetFileType(file.as_raw_handle()) } != FILE_TYPE_DISK).then_some(file))
    }

    /// Until it replaces the other, the file has the rights of its folder.
    pub fn prepare_replacement(_: &File, _: &Metadata) -> io::Result<()> {
        Ok(())
    }

    /// The earlier file's access rules, time of creation and named streams stay.
    pub fn replace(file: File, from: &Path, to: &Path, _: &Metadata) -> io::Result<()> {
        drop(file);
        let [new, old] =
            [from, to].map(|path| path.as_os_str().encode_wide().chain([0]).collect::<Vec<u16>>());
        let attempt = || {
            // This finds a file in use before anything has been moved.
            if let Some(error) = OpenOptions::new().access_mode(DELETE).open(to).err().filter(is_in_use) {
                return Err(error);
            }
            // SAFETY: both names end in a zero.
            let done = unsafe {
                ReplaceFileW(
                    old.as_ptr(),
                    new.as_ptr(),
                    ptr::null(),
                    REPLACEFILE_IGNORE_MERGE_ERRORS,
                    ptr::null(),
                    ptr::null(),
                )
            };
            match io::Error::last_os_error() {
                _ if done != FALSE => Ok(()),
                error if is_in_use(&error) => Err(error),
                // Some file systems lack the call, and it can fail with the earlier file already gone.
                _ => fs::rename(from, to),
            }
        };
        // Virus scanners and indexers open a new file for a moment.
        for pause in [10, 50, 200, 700] {
            match attempt() {
                Err(error) if is_in_use(&error) => thread::sleep(Duration::from_millis(pause)),
                outcome => return outcome,
            }
        }
        attempt()
    }
}
