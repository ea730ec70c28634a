//! Sets `cfg(vendored)` where this package has been copied out of its repository.
//!
//! The crate compiles source files of other packages. `linked` has a symbolic link to each, which `cargo vendor` turns
//! into a copy. In a checkout the crate names the originals, because git on Windows usually makes no symbolic links.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(vendored)");
    if !Path::new("../../host-crate/src").is_dir() {
        println!("cargo::rustc-cfg=vendored");
        // Such a git writes a link as a file of one line, which is the link's target.
        if std::fs::read("linked/host-crate/src/ops/custom/spec.rs").is_ok_and(|text| !text.contains(&b'\n'))
        {
            println!(
                "cargo::error=ironwarp was vendored without its symbolic links: run `cargo vendor` on Linux or in WSL"
            );
        }
    }
}
