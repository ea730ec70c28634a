//! Reads and edits the PTX that `llc` writes.

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

const ENTRY: &str = ".visible .entry ";

const FUNCTION: &str = ".visible .func ";

/// The module in which [`split`] gathers the exported functions: the snippets that the host joins into kernels.
const SNIPPETS: &str = "expression_snippets";

/// A comment that a kernel leaves with `asm!`, followed by its largest block and the number of
/// such blocks that must fit on one multiprocessor: CUDA C's `__launch_bounds__`.
const LAUNCH_BOUNDS: &str = "// launch_bounds ";

/// How a comment starts if it is meant for ironwarp's loader, its simulator or `ironwarp-build`.
pub(crate) const NOTE: &str = "// ironwarp ";

/// A module that holds one kernel.
#[derive(Debug, PartialEq, Eq)]
pub struct Module {
    /// The kernel's name.
    pub name: String,
    /// Its PTX, complete.
    pub text: String,
}

/// The names of the kernels in `ptx`.
pub fn kernels(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.lines().filter_map(|line| line.strip_prefix(ENTRY)?.split('(').next())
}

/// Turns each launch-bounds comment into directives on the kernel that holds it. Such a kernel is
/// tuned by hand, so ptxas is also told to leave its loops as they are.
pub(crate) fn apply_launch_bounds(ptx: &str) -> Result<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut body_start: Option<usize> = None;
    for line in ptx.lines() {
        if let Some(bounds) = line.trim().strip_prefix(LAUNCH_BOUNDS) {
            let numbers: Vec<u32> =
                bounds.split(' ').map(str::parse).collect::<Result<_, _>>().unwrap_or_default();
            let [threads, blocks] = numbers[..] else {
                bail!("launch bounds must be two numbers, not `{bounds}`")
            };
            let start = body_start.take().context("launch bounds must be stated once, in a kernel")?;
            // With no number of blocks, ptxas chooses the registers and the unrolling as it does for CUDA C.
            let tuning = if blocks == 0 {
                String::new()
            } else {
                format!("\n.minnctapersm {blocks}\n.pragma \"nounroll\";")
            };
            lines.insert(start, format!(".maxntid {threads}{tuning}"));
            continue;
        }
        match line {
            "{" => body_start = Some(lines.len()),
            "}" => body_start = None,
            _ => {}
        }
        lines.push(line.to_owned());
    }
    Ok(lines.join("\n") + "\n")
}

/// One module for each kernel, so that the driver compiles only those that a program uses.
/// A module's text does not depend on the other kernels of the crate. Any snippets are one further module.
pub fn split(ptx: &str) -> Result<Vec<Module>> {
    let code = ptx
        .lines()
        .map(str::trim)
        .map(
            |line| if line.starts_with(NOTE) { line } else { line.split("//").next().unwrap_or(line).trim() },
        )
        .filter(|line| !line.is_empty());
    let mut header = String::new();
    let mut variables: Vec<&str> = Vec::new();
    let mut kernels: Vec<Module> = Vec::new();
    let mut depth: Option<u32> = None;
    for line in code {
        if let Some(rest) = line.strip_prefix(ENTRY).or_else(|| line.strip_prefix(FUNCTION)) {
            let name = rest.split('(').next().unwrap_or(rest).to_owned();
            kernels.push(Module { name, text: String::new() });
            depth = Some(0);
        }
        if let (Some(level), Some(kernel)) = (depth, kernels.last_mut()) {
            kernel.text += &(line.split_whitespace().collect::<Vec<&str>>().join(" ") + "\n");
            depth = match line {
                "{" => Some(level + 1),
                "}" if level <= 1 => None,
                "}" => Some(level - 1),
                _ => depth,
            };
        } else if [".version ", ".target ", ".address_size "]
            .iter()
            .any(|directive| line.starts_with(directive))
        {
            header += &format!("{line}\n");
        } else if line.starts_with(".shared ") || line.starts_with(".extern .shared ") {
            variables.push(line);
        } else {
            bail!("cannot split the PTX: `{line}` is outside every kernel; is a function not inlined?");
        }
    }
    ensure!(depth.is_none(), "the PTX ends inside a kernel");

    let symbol = Regex::new(r"\b(?:shared_\d+(?:_\$_\d+)*|dynamic_shared)\b")?;
    let numbered = Regex::new(r"(\$L__BB|__local_depot)\d+")?;
    let (mut snippets, mut kernels): (Vec<Module>, Vec<Module>) =
        kernels.into_iter().partition(|module| module.text.starts_with(FUNCTION));
    // One without a note is empty: it is for a type that its function does not take.
    snippets.retain(|snippet| snippet.text.contains(NOTE));
    snippets.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    if let Some(snippet) = snippets.iter().find(|snippet| snippet.text.contains(".local ")) {
        bail!("the snippet {} uses local memory", snippet.name);
    }
    if !snippets.is_empty() {
        let text = snippets.into_iter().map(|snippet| snippet.text).collect();
        kernels.push(Module { name: SNIPPETS.to_owned(), text });
    }
    for kernel in &mut kernels {
        let mut used: Vec<&str> = Vec::new();
        for name in symbol.find_iter(&kernel.text).map(|found| found.as_str()) {
            if !used.contains(&name) {
                used.push(name);
            }
        }
        let declarations = variables
            .iter()
            .filter(|line| symbol.find(line).is_some_and(|name| used.contains(&name.as_str())));
        let text =
            header.clone() + &declarations.map(|line| format!("{line}\n")).collect::<String>() + &kernel.text;
        let renumber = |name: &regex::Captures| {
            used.iter()
                .position(|used| *used == &name[0])
                .map_or_else(|| name[0].to_owned(), |index| format!("shared_{index}"))
        };
        kernel.text = numbered.replace_all(&symbol.replace_all(&text, renumber), "$1").into_owned();
    }
    Ok(kernels)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO: &str = "// by llc\n.version 7.0\n.target sm_80\n.address_size 64\n.shared .align 16 .b8 shared_1[4];\n\
        .shared .align 16 .b8 shared_12_$_0[8];\n.visible .entry a(\n)\n{\n\t// launch_bounds 256 2\n\tmov.b64 \t%rd1, shared_1;\n}\n\
        .visible .entry b(\n)\n{\n\t{\n\t}\n$L__BB1_2:\n\tmov.b64 %rd1, shared_12_$_0; // why\n}\n";

    #[test]
    fn each_kernel_takes_only_its_own_variables() {
        let modules = split(TWO).unwrap();
        assert_eq!(modules.iter().map(|m| m.name.as_str()).collect::<Vec<_>>(), ["a", "b"]);
        let b = ".version 7.0\n.target sm_80\n.address_size 64\n.shared .align 16 .b8 shared_0[8];\n\
            .visible .entry b(\n)\n{\n{\n}\n$L__BB_2:\nmov.b64 %rd1, shared_0;\n}\n";
        assert_eq!(modules[1].text, b);
    }

    #[test]
    fn the_snippets_that_have_notes_are_one_module() {
        let function = |name: &str, body: &str| format!(".visible .func {name}()\n{{\n{body}ret;\n}}\n");
        let [a, b] = ["a", "b"].map(|name| function(name, "// ironwarp result 0 %r1\n"));
        let modules = split(&[b.clone(), function("empty", ""), a.clone()].concat()).unwrap();
        assert_eq!(modules, [Module { name: SNIPPETS.to_owned(), text: a + &b }]);
    }

    #[test]
    fn what_cannot_be_split_is_named() {
        assert!(split(".func helper()\n{\n}\n").unwrap_err().to_string().contains(".func helper"));
        assert!(split(".visible .entry a()\n{\n").unwrap_err().to_string().contains("ends inside"));
    }

    #[test]
    fn launch_bounds_go_between_signature_and_body() {
        let out = apply_launch_bounds(TWO).unwrap();
        assert!(
            out.contains("a(\n)\n.maxntid 256\n.minnctapersm 2\n.pragma \"nounroll\";\n{\n")
                && out.contains("b(\n)\n{\n")
        );
        assert!(apply_launch_bounds("{\n// launch_bounds 1 1\n// launch_bounds 1 1\n}").is_err());
        assert!(apply_launch_bounds("{\n// launch_bounds many\n}").is_err());
    }
}
