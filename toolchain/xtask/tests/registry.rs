//! The package `host` on crates.io is someone else's, so nothing in the repository may lead a user's cargo to it.

use std::{fs, path::Path, process::Command};

/// How `line` could, if it could.
fn hazard(line: &str) -> Option<&'static str> {
    let is_name = |word: &str| word.trim_matches(['"', '\'', '.', ',']).split('@').next() == Some("host");
    for command in line.split("cargo ").skip(1) {
        let words: Vec<&str> = command.split(['`', '#', ';', '&']).next()?.split_whitespace().collect();
        let has_source = words.iter().any(|word| word.starts_with("--git") || word.starts_with("--path"));
        match words.split_first() {
            Some((&"add", rest)) if rest.iter().any(|word| is_name(word) || word.ends_with("host-crate")) => {
                return Some(
                    "`cargo add` writes a version even with --git, and `cargo publish` keeps only the version",
                );
            }
            Some((&("install" | "binstall" | "info"), rest))
                if rest.iter().any(|word| is_name(word)) && !has_source =>
            {
                return Some("the command needs --git or --path");
            }
            _ => {}
        }
    }
    let tight = line.replace('\'', "\"").replace(" =", "=").replace("= ", "=");
    let is_key = |before: &str| {
        !before.ends_with(|c: char| c.is_alphanumeric() || c == '_') && !before.contains("let ")
    };
    let mut values = tight.match_indices("host=").filter(|(at, _)| is_key(&tight[..*at]));
    let is_version = |value: &str| {
        let text = value.strip_prefix('"').and_then(|rest| rest.split('"').next()).unwrap_or_default();
        text.starts_with(|c: char| c.is_ascii_digit() || "*^~=>".contains(c)) && text.matches('.').count() < 3
    };
    let is_bad = |value: &str| is_version(value) || value.starts_with('{') && value.contains("version=");
    if values.any(|(at, key)| is_bad(&tight[at + key.len()..]))
        || tight.contains("package=\"host\"") && tight.contains("version=")
        || tight.contains("dependencies.host]")
        || tight.starts_with("host.version=")
    {
        return Some("write the dependency on one line, with `git` or `path` and no version");
    }
    ["docs.rs/host", "crates/host"]
        .iter()
        .any(|link| line.contains(link))
        .then_some("the link is to the other crate")
}

#[test]
fn each_way_to_the_registry_is_recognised() {
    for line in [
        r#"cargo add --package first --git "$URL" host --features cuda"#,
        "run `cargo add host@0.1`",
        "cargo add --path ../ironwarp/host-crate",
        "cargo install --locked host  # --git",
        r#"host = "0.1""#,
        r#"echo "host = { git = 'URL', version = '0.1' }""#,
        r#"//! host = { version = "0", features = ["cuda"] }"#,
        r#"ironwarp = { package = "host", version = "0.1" }"#,
        "[dependencies.host]",
        "https://docs.rs/host",
    ] {
        assert!(hazard(line).is_some(), "{line}");
    }
    for line in [
        "cargo install --git URL host",
        r#"host = { git = "URL" }"#,
        r#"f(host="127.0.0.1")"#,
        "let host = { 1 };",
    ] {
        assert_eq!(hazard(line), None, "{line}");
    }
}

#[test]
fn no_page_comment_message_or_script_leads_to_the_other_crate_called_host() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let listing =
        Command::new("git").args(["ls-files", "-z", ":!*.ptx"]).current_dir(&root).output().unwrap();
    let listing = String::from_utf8(listing.stdout).unwrap();
    assert!(listing.contains("docs/tutorial.md"), "git lists no files");
    for file in listing.split('\0').filter(|file| *file != file!()) {
        let text = fs::read_to_string(root.join(file)).unwrap_or_default().replace("\\\n", "");
        for line in text.lines().filter(|line| line.contains("host")) {
            assert_eq!(hazard(line), None, "{file}: {line}");
        }
    }
}
