//! The `ironwarp` command. It uses the library as any other program would.

mod cli;
mod formats;

use std::process::ExitCode;

fn main() -> ExitCode {
    // glibc would come to keep images in its heap, whose gaps make memory grow with the number of files.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it sets a threshold, before any other thread exists.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20)
    };
    cli::run()
}
