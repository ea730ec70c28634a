//! The `ironwarp` command. It uses the library as any other program would.

mod cli;
mod formats;

use std::process::ExitCode;

fn main() -> ExitCode {
    // glibc would come to keep large images in its heap, whose gaps make memory grow with the number of files. It keeps
    // compressed files there, since faulting their pages in anew takes longer than a GPU does to decode them.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: they set thresholds, before any other thread exists.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
    }
    cli::run()
}
