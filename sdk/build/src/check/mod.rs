//! What a build script does for `cargo check`, which needs the bindings and the errors but no PTX.
//!
//! Cargo does not tell a script which command is running, and gives a build the output that a check has left. So the
//! script reads cargo's command line, and marks a check's output as out of date at once.

use crate::{files, tool::Diagnostics};
use anyhow::{Context, Result, ensure};
use std::{env, fs, path::Path, process::Command};

/// What a check leaves in place of the PTX.
pub const EMPTY_PTX: &str = "// `cargo check` compiles no kernels: see `CudaBuilder::compile_in_checks`.\n\
    .version 7.1\n.target sm_75\n.address_size 64\n";

/// The line of a file of bindings after which the errors are reported.
const ERRORS: &str = "// The kernels no longer compile.\n";

/// Whether this script's cargo is known to generate no code. `cargo clippy` and rust-analyzer run `cargo check`.
pub fn is_running() -> bool {
    #[cfg(target_os = "linux")]
    if let Ok(line) = fs::read(format!("/proc/{}/cmdline", std::os::unix::process::parent_id())) {
        return only_checks(String::from_utf8_lossy(&line).split('\0'));
    }
    false
}

/// An alias may stand for anything, even `c`, so it counts as a build.
fn only_checks<'a>(mut words: impl Iterator<Item = &'a str>) -> bool {
    if !words.next().is_some_and(|program| Path::new(program).ends_with("cargo")) {
        return false;
    }
    while let Some(word) = words.next() {
        if ["--color", "--config", "-C", "-Z"].contains(&word) {
            words.next();
        } else if !word.starts_with(['-', '+']) {
            return ["check", "doc", "fix", "rustdoc"].contains(&word);
        }
    }
    false
}

/// Makes cargo run the script again for its next command, by watching a file that never exists.
pub fn expire(out: &Path) {
    files::watch(&out.join("only-checked"));
}

/// Makes the crate that includes `bindings` fail with `diagnostics`.
///
/// A build script's failure reaches an editor as text with no location. What rustc writes to standard error reaches
/// it with spans and suggestions, so a procedural macro repeats the errors there. The last good bindings stay, for completion.
pub fn defer(diagnostics: &Diagnostics, bindings: &Path, out: &Path) -> Result<()> {
    let (folder, source) = (out.join("replay"), include_str!("replay.rs"));
    let library = folder.join("libironwarp_replay.so");
    fs::create_dir_all(&folder)?;
    // Another version of rustc has another `OUT_DIR`.
    if !library.is_file() {
        files::write_if_changed(&folder.join("replay.rs"), source)?;
        let mut rustc = Command::new(env::var_os("RUSTC").context("RUSTC is not set")?);
        rustc.args([
            "--crate-name=ironwarp_replay",
            "--crate-type=proc-macro",
            "--edition=2024",
            "--extern=proc_macro",
        ]);
        let status = rustc.arg(folder.join("replay.rs")).arg("-o").arg(&library).status()?;
        ensure!(status.success(), "cannot compile {}", library.display());
    }
    println!("cargo::rustc-link-search=crate={}", folder.display());
    let old = fs::read_to_string(bindings).unwrap_or_default();
    let good = old.split(ERRORS).next().unwrap_or_default();
    let lines: String = diagnostics.0.bytes().map(|byte| format!("{byte:02x}")).collect();
    let report = format!(
        "const _: () = {{\n    extern crate ironwarp_replay;\n    ironwarp_replay::errors!(\"{lines}\");\n}};\n"
    );
    files::write_if_changed(bindings, &format!("{good}{ERRORS}{report}"))
}

#[test]
fn only_what_is_sure_to_be_a_check_counts_as_one() {
    for (line, is_check) in [
        ("/bin/cargo check --workspace --message-format=json", true),
        ("cargo +stable -q --config a=1 --color=never doc", true),
        ("cargo build --example check", false),
        ("cargo test check", false),
        ("cargo -C check build", false),
        ("cargo c", false),
        ("make check", false),
        ("cargo", false),
    ] {
        assert_eq!(only_checks(line.split(' ')), is_check, "{line}");
    }
}
