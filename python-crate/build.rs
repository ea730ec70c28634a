//! Makes the extension a good guest beside torch, CuPy and JAX.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // On Windows, `host`'s `system` module sees to this.
    if std::env::var_os("CARGO_CFG_WINDOWS").is_some() {
        return;
    }
    // `host` defines `cuInit` and its kin. Were they exported, they could stand in for the driver's own in those
    // libraries, and the driver's could stand in for them.
    println!("cargo::rustc-cdylib-link-arg=-Wl,--exclude-libs=ALL");
}
