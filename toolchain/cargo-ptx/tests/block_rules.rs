//! Each rule that keeps a `#[block]` kernel sound refuses a kernel in `tests/own/refused`, with the expected error.

use std::{fs, path::Path, process::Command};

/// Builds `module`, and pairs its `//~` marks with the errors. An error is `placed` if it must name the mark's line.
fn check(module: &str, is_placed: bool) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/own/refused");
    let ptx = Path::new(env!("CARGO_TARGET_TMPDIR")).join("refused.ptx");
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-ptx"));
    command.arg("ptx").arg(&folder).arg("-o").arg(ptx).args(["--panic-messages", "--features", module]);
    let output = command.env("CARGO_TERM_COLOR", "never").output().unwrap();
    let report = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success(), "{report}");

    // The link step has one line for each kernel.
    let errors: Vec<&str> = match module {
        "linked" => report.lines().filter(|line| line.contains("the safe kernel")).collect(),
        _ => report.split("\nerror").skip(1).filter(|error| error.contains(" --> ")).collect(),
    };
    let source = fs::read_to_string(folder.join(format!("src/{module}.rs"))).unwrap();
    let marks: Vec<(String, &str)> = (source.lines().zip(1..))
        .filter_map(|(line, number)| Some((format!("{module}.rs:{number}:"), line.split_once("//~ ")?.1)))
        .collect();
    let fits = |error: &str, (place, words): &(String, &str)| {
        error.contains(words) && (!is_placed || error.contains(place))
    };
    for mark in &marks {
        assert!(errors.iter().any(|error| fits(error, mark)), "no error for {mark:?} in:\n{report}");
    }
    for error in &errors {
        assert!(marks.iter().any(|mark| fits(error, mark)), "an error that no line expects:\n{error}");
    }
    assert!(errors.len() >= marks.len(), "{report}");
}

/// One test, since the builds share a folder.
#[test]
fn a_kernel_that_breaks_a_rule_does_not_compile() {
    check("types", true);
    check("constants", false);
    check("linked", false);
    check("warps", true);
    check("fragments", false);
}
