//! Cargo does not know which files `include_dir!` reads.

fn main() {
    for path in ["../driver/Cargo.toml", "../driver/src", "../machine/Cargo.toml", "../machine/src"] {
        println!("cargo::rerun-if-changed={path}");
    }
}
