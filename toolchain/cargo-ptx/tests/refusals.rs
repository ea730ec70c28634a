//! What the command refuses before it compiles anything. `.ci/kernels` tests the builds.

use std::{fs, process::Command};

const PACKAGE: &str = "[package]\nname = \"mine\"\nedition = \"2024\"\n";

/// The error of `cargo ptx` with `args`, in a folder that holds `files`.
#[track_caller]
fn refusal(files: &[(&str, &str)], args: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-ptx"));
    let output = command.arg("ptx").args(args.split(' ')).current_dir(&folder).output().unwrap();
    assert!(!output.status.success() && !folder.path().join("k.ptx").exists());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn bad_arguments_are_named() {
    for (args, words) in [
        (".", "--output"),
        ("-o k.ptx", "<PATH>"),
        (". -o k.ptx --arch sm_61", "sm_75, sm_80"),
        (". -o k.ptx --stack 0", "--stack"),
        ("gone -o k.ptx", "gone does not exist"),
        (". -o k.ptx", ". is not a crate"),
        ("src/lib.rs -o k.ptx", "src/lib.rs is not a crate"),
        ("sim -o k.ptx -- --locked", "sim does not exist"),
        ("sim", "<COMMAND>"),
        (". -o src", "src is a folder"),
        (". -o gone/k.ptx", "gone/k.ptx does not exist"),
    ] {
        let error = refusal(&[("src/lib.rs", "")], args);
        assert!(error.contains(words), "{args}: {error}");
    }
}

#[test]
fn what_a_crate_lacks_is_named() {
    let workspace =
        [("Cargo.toml", "[workspace]\nmembers = [\"k\"]"), ("k/Cargo.toml", PACKAGE), ("k/src/lib.rs", "")];
    for (files, words) in [
        (&[("Cargo.toml", "[package")][..], "cannot read the crate"),
        (&[("Cargo.toml", PACKAGE), ("src/main.rs", "")], "`mine` has no library"),
        (&[("Cargo.toml", PACKAGE), ("src/lib.rs", "")], "`mine` does not depend on cuda_std"),
        (&workspace, "one of its crates: mine"),
    ] {
        for path in [".", "Cargo.toml"] {
            let error = refusal(files, &format!("{path} -o k.ptx"));
            assert!(error.contains(words), "{error}");
        }
    }
}
