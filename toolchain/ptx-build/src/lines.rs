//! Makes line information point at the user's own source.
//!
//! PTX from this LLVM has one line for each instruction, the innermost. For a bounds check or an atomic
//! that would be a line of `core`, so such a line gives way to the one from which it was inlined.

use crate::diagnostics::Place;
use std::{collections::HashMap, path::Path};

/// The line information of a module.
pub(crate) struct Locations<'a> {
    /// Each node of metadata, by its number with the `!`.
    nodes: HashMap<&'a str, &'a str>,
    /// Only the workspace's crates are compiled with lines, and all in this folder.
    workspace: &'a str,
}

/// The value of the field `name` in a node, without any quotes.
fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    let value = ["(", ", "].iter().find_map(|before| node.split_once(&format!("{before}{name}: ")))?.1;
    match value.strip_prefix('"') {
        Some(text) => text.split('"').next(),
        None => value.split([',', ')']).next(),
    }
}

/// A root file that was compiled from a copy has its own relative name, and no folder.
fn is_adrift(file: &str) -> bool {
    file.contains("directory: \"\"") && !file.contains("filename: \"/")
}

impl<'a> Locations<'a> {
    /// `None` if `ir` has no line information.
    pub fn new(ir: &'a str) -> Option<Self> {
        let nodes: HashMap<&str, &str> = ir
            .lines()
            .filter(|line| line.starts_with('!'))
            .filter_map(|line| line.split_once(" = "))
            .collect();
        let unit = nodes.values().find(|node| node.contains("!DICompileUnit("))?;
        let workspace = field(nodes.get(field(unit, "file")?)?, "directory")?;
        Some(Self { nodes, workspace })
    }

    fn follow(&self, node: &str, name: &str) -> Option<&'a str> {
        self.nodes.get(field(node, name)?).copied()
    }

    /// The file of a location or function, if it is the user's.
    fn own_file(&self, node: &str) -> Option<&'a str> {
        let file = self.follow(node, "file").or_else(|| self.follow(self.follow(node, "scope")?, "file"))?;
        (field(file, "directory") == Some(self.workspace) || is_adrift(file)).then_some(file)
    }

    /// `location`, or the innermost location of the user's into which it was inlined.
    fn own(&self, mut location: &'a str) -> Option<&'a str> {
        while self.own_file(location).is_none() {
            location = self.follow(location, "inlinedAt")?;
        }
        Some(location)
    }

    /// Where the user's source has an instruction, or the function whose first line of IR this is.
    pub fn place(&self, instruction: &str) -> Option<Place> {
        let number = instruction.rsplit_once("!dbg ")?.1.split([',', ' ']).next()?;
        let location = self.own(self.nodes.get(number)?)?;
        let file = Path::new(self.workspace).join(field(self.own_file(location)?, "filename")?);
        let [line, column] = ["line", "column"].map(|name| field(location, name)?.parse::<usize>().ok());
        Some(Place { file, line: line.filter(|&line| line > 0)?, column: column.unwrap_or(0) })
    }
}

pub(crate) fn keep_own(ir: &str) -> String {
    let Some(locations) = Locations::new(ir) else { return ir.to_owned() };
    let rewrite = |line| {
        let (id, node) = str::split_once(line, " = ").filter(|(id, _)| id.starts_with('!'))?;
        if is_adrift(node) {
            return Some(line.replace("directory: \"\"", &format!("directory: \"{}\"", locations.workspace)));
        }
        let location = locations.own(Some(node).filter(|node| node.starts_with("!DILocation("))?)?;
        Some(format!("{id} = {}", location.trim_start_matches("distinct ")))
    };
    ir.lines().map(|line| rewrite(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_core_becomes_its_callers() {
        let ir = r#"!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1)
!1 = !DIFile(filename: "src/lib.rs", directory: "/k")
!2 = !DIFile(filename: "src/ptr.rs", directory: "/core")
!3 = distinct !DISubprogram(name: "k", scope: !9, file: !1)
!4 = distinct !DISubprogram(name: "read", scope: !9, file: !2)
!5 = distinct !DILocation(line: 7, scope: !3)
!6 = !DILocation(line: 900, scope: !4, inlinedAt: !5)
!7 = !DILocation(line: 20, scope: !3, inlinedAt: !5)
!8 = !DILocation(line: 901, scope: !4)
"#;
        assert_eq!(keep_own(ir), ir.replace("line: 900, scope: !4, inlinedAt: !5", "line: 7, scope: !3"));
    }
}
