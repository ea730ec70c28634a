//! Compresses the committed PTX, sets `cfg(host)`, and sets what the linker needs.

use std::{env, fs, io, path::PathBuf};

/// Deflate's usual level. It leaves a fifth of the text.
const LEVEL: u8 = 6;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=generated");
    // The kernel crates compile the `spec` modules too. `cfg(host)` gates the items there that only one side uses.
    println!("cargo::rustc-check-cfg=cfg(host)");
    println!("cargo::rustc-cfg=host");
    // The command's main thread gets the stack that it has on Linux, and not an eighth of it.
    match (env::var("CARGO_CFG_TARGET_OS").as_deref(), env::var("CARGO_CFG_TARGET_ENV").as_deref()) {
        (Ok("windows"), Ok("msvc")) => println!("cargo::rustc-link-arg-bins=/STACK:8388608"),
        (Ok("windows"), _) => println!("cargo::rustc-link-arg-bins=-Wl,--stack,8388608"),
        _ => {}
    }
    if env::var_os("CARGO_FEATURE_CUDA").is_none() {
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));

    // Each module by itself, so that a program inflates only the kernels that it runs.
    for entry in fs::read_dir("generated")? {
        let module = entry?.path();
        if module.extension().is_some_and(|extension| extension == "ptx") {
            let deflated = miniz_oxide::deflate::compress_to_vec(&fs::read(&module)?, LEVEL);
            fs::write(out.join(module.with_extension("deflated").file_name().unwrap_or_default()), deflated)?;
        }
    }

    // Outside this workspace cust asks for `-lcuda`. This crate defines those symbols, so an empty linker script serves.
    fs::write(out.join("libcuda.so"), "/* no symbols */\n")?;
    println!("cargo::rustc-link-search=native={}", out.display());
    Ok(())
}
