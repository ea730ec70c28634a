//! Makes the shared library a good guest in another program's process.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // On Windows, `host`'s `system` module sees to this.
    if std::env::var_os("CARGO_CFG_WINDOWS").is_some() {
        return;
    }
    for flag in [
        // `host` defines `cuInit` and its kin. Were they exported, they could stand in for the driver's own in a
        // program that uses CUDA itself, and the driver's could stand in for them.
        "--exclude-libs=ALL",
        // The worker threads never end, so their code must outlive `dlclose`.
        "-znodelete",
        "-soname=libironwarp.so",
    ] {
        println!("cargo::rustc-cdylib-link-arg=-Wl,{flag}");
    }
}
