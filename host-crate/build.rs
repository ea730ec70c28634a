//! Compresses the committed PTX, and lets `cust` link without a CUDA toolkit.

use std::{env, fs, io, path::PathBuf};

/// Deflate's usual level. It leaves a fifth of the text.
const LEVEL: u8 = 6;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=generated");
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
