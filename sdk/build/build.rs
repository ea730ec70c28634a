//! Sets `cfg(vendored)` where this package has been copied out of its repository. `ironwarp-kernel`'s script has the reasons.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(vendored)");
    if !std::path::Path::new("../../host-crate/src").is_dir() {
        println!("cargo::rustc-cfg=vendored");
    }
}
