//! One short error for all the dependencies that do not compile for a GPU, at the line of the manifest that brings them in.

use crate::{
    diagnostics::{self, Place},
    process,
};
use serde_json::Value;
use std::{env, fs, path::Path, process::Command};

/// Whether `error` is rustc's "can't find crate for `std`".
pub(crate) fn lacks_std(error: &Value) -> bool {
    error["code"]["code"] == "E0463" && error["message"].as_str().is_some_and(|text| text.contains("`std`"))
}

/// The error for the package `name` of `version`, whose first error was `error`, in the build of the crate in `folder`.
pub(crate) fn explain(
    name: &str,
    version: &str,
    error: &Value,
    folder: &Path,
    cargo_args: &[String],
) -> Value {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["tree", "--edges=normal,no-proc-macro", "--prefix=depth", "--format= {p}", "--color=never"]);
    cargo.args(["--target", crate::wrapper::TARGET]).args(cargo_args).current_dir(folder);
    let tree = process::read(&mut cargo).unwrap_or_default();
    let chain = shortest_chain(&tree, name, version).unwrap_or_else(|| vec![name]);
    let direct = chain[0];
    let subject = match &chain[1..] {
        [] => format!("the dependency `{name}`"),
        rest => format!("the dependency `{direct}` brings in `{}`, which", rest.join("` -> `")),
    };
    let manifest = folder.join("Cargo.toml");
    let line = line_of(&fs::read_to_string(&manifest).unwrap_or_default(), direct);
    let place = line.map(|line| Place { file: manifest, line, column: 0 });
    let (message, help) = if lacks_std(error) {
        let remedy = if is_by_path(&tree, name) {
            format!("put `#![no_std]` at the top of `{name}`")
        } else {
            format!("set `default-features = false` for `{direct}`, and enable no feature that needs `std`")
        };
        (format!("{subject} needs `std`, and a GPU has only `core` and `alloc`"), remedy)
    } else {
        let cause = error["message"].as_str().unwrap_or_default().lines().next().unwrap_or_default();
        (
            format!("{subject} does not compile for a GPU: {cause}"),
            format!("try `default-features = false` for `{direct}`"),
        )
    };
    let mut diagnostic = diagnostics::error(&message, place.as_ref());
    diagnostics::add(&mut diagnostic, "help", &help);
    let cpu_only =
        "if no kernel uses it, move it to `[target.'cfg(not(target_os = \"cuda\"))'.dependencies]`";
    diagnostics::add(&mut diagnostic, "help", cpu_only);
    diagnostic
}

/// The packages from a direct dependency down to `name`. Each line of `tree` is `DEPTH NAME vVERSION`.
fn shortest_chain<'a>(tree: &'a str, name: &str, version: &str) -> Option<Vec<&'a str>> {
    let mut path: Vec<&str> = Vec::new();
    let chain_at = |line: &'a str| {
        let mut words = line.split(' ');
        path.truncate(words.next()?.parse().ok()?);
        path.push(words.next()?);
        let is_it = path.last() == Some(&name) && words.next()?.strip_prefix('v') == Some(version);
        (is_it && path.len() > 1).then(|| path[1..].to_vec())
    };
    tree.lines().filter_map(chain_at).min_by_key(Vec::len)
}

/// Cargo shows the folder of such a package after its version.
fn is_by_path(tree: &str, name: &str) -> bool {
    tree.lines().any(|line| line.split(' ').nth(1) == Some(name) && line.contains(" (/"))
}

/// The number of the line that declares the dependency `name`, perhaps under another name.
fn line_of(manifest: &str, name: &str) -> Option<usize> {
    let name = regex::escape(name);
    let declaration =
        crate::regex(&format!(r#"^\s*{name}\s*[=.]|dependencies\.{name}\]|\bpackage\s*=\s*["']{name}["']"#));
    let mut table = "";
    let index = manifest.lines().position(|line| {
        table = if line.starts_with('[') { line } else { table };
        (table.starts_with("[dependencies") || table.contains(".dependencies")) && declaration.is_match(line)
    });
    index.map(|index| index + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_starts_at_a_direct_dependency() {
        let tree = "0 k v0.1.0 (/k)\n1 a v1.0.0\n2 b v1.0.0\n3 c v2.0.0\n1 d v1.0.0 (/d)\n2 c v2.0.0 (*)\n1 c v1.0.0";
        assert_eq!(shortest_chain(tree, "c", "2.0.0").unwrap(), ["d", "c"]);
        assert_eq!(shortest_chain(tree, "c", "1.0.0").unwrap(), ["c"]);
        assert_eq!(shortest_chain(tree, "k", "0.1.0"), None);
        assert!(is_by_path(tree, "d") && !is_by_path(tree, "c"));
    }

    #[test]
    fn a_dependency_is_found_however_it_is_declared() {
        let manifest = "[features]\na = []\n[dev-dependencies]\na = '1'\n[dependencies]\nab = '1'\na = '1'\n\
            b.workspace = true\nother = { package = 'c' }\n[dependencies.d]\n";
        let lines = ["a", "b", "c", "d", "e"].map(|name| line_of(manifest, name));
        assert_eq!(lines, [Some(7), Some(8), Some(9), Some(10), None]);
    }
}
