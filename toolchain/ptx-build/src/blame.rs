//! Finds the line of the user's source that has caused an error of the link step.

use crate::{
    diagnostics::Place,
    ir::{definitions, globals},
    lines::Locations,
};
use regex::Regex;
use std::{collections::HashSet, fmt};

/// An error that is about a function or static of the IR.
#[derive(Debug)]
pub(crate) struct Blame {
    pub message: String,
    /// Names with their `@`, each of which uses the next. The last is at fault.
    pub path: Vec<String>,
    /// Matches the instruction at fault, within the last.
    pub instruction: Option<Regex>,
}

impl fmt::Display for Blame {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Blame {}

/// Several errors, each with a line of its own.
#[derive(Debug)]
pub(crate) struct Blames(pub Vec<Blame>);

impl fmt::Display for Blames {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.iter().map(Blame::to_string).collect::<Vec<String>>().join("\n"))
    }
}

impl std::error::Error for Blames {}

impl Blame {
    /// Blames `global`, however it is reached.
    pub fn on(global: &str, message: String) -> Self {
        Self { message, path: vec![global.to_owned()], instruction: None }
    }

    /// The user's line that is nearest to the fault. Only IR with line information has one.
    pub fn place(&self, ir: &str) -> Option<Place> {
        let (locations, definitions) = (Locations::new(ir)?, definitions(ir));
        let lines = |name: &str| definitions.get(name).copied().unwrap_or_default().lines();
        let first_use = |user: &str, used: &str| {
            let mut uses =
                lines(user).filter(|line| line.contains(used) && globals(line).any(|name| name == used));
            uses.find_map(|line| locations.place(line))
        };
        let last = self.path.last()?;
        let at_instruction = || {
            let pattern = self.instruction.as_ref()?;
            lines(last).filter(|line| pattern.is_match(line)).find_map(|line| locations.place(line))
        };
        let along_path = || self.path.windows(2).rev().find_map(|pair| first_use(&pair[0], &pair[1]));
        let at_definition = || self.path.iter().rev().find_map(|name| locations.place(lines(name).next()?));
        // A breadth-first search through the callers.
        let at_any_use = || {
            let (mut queue, mut seen, mut next) = (vec![last.as_str()], HashSet::from([last.as_str()]), 0);
            while let Some(&used) = queue.get(next) {
                let uses_it =
                    |text: &str| text.contains(used) && globals(text).skip(1).any(|name| name == used);
                let mut users: Vec<&str> =
                    definitions.iter().filter(|(_, text)| uses_it(text)).map(|(&name, _)| name).collect();
                users.sort_unstable();
                if let Some(place) = users.iter().find_map(|user| first_use(user, used)) {
                    return Some(place);
                }
                queue.extend(users.into_iter().filter(|user| seen.insert(user)));
                next += 1;
            }
            None
        };
        at_instruction().or_else(along_path).or_else(at_definition).or_else(at_any_use)
    }
}

#[test]
fn a_fault_is_at_the_nearest_line_of_the_users() {
    let ir = r#"define ptx_kernel void @raw() !dbg !3 {
  call void @wait(), !dbg !5
}
define void @safe() !dbg !3 {
  call void @waiting(), !dbg !5
  call void @wait(), !dbg !6
  call void asm "bar.sync 0;", ""(), !dbg !7
}
define void @wait() {
  call void @getpid()
}
!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1)
!1 = !DIFile(filename: "src/lib.rs", directory: "/k")
!2 = !DIFile(filename: "src/thread.rs", directory: "/cuda_std")
!3 = distinct !DISubprogram(name: "k", scope: !9, file: !1, line: 3, scopeLine: 4)
!4 = distinct !DISubprogram(name: "sync", scope: !9, file: !2, line: 900)
!5 = !DILocation(line: 5, column: 9, scope: !3)
!6 = !DILocation(line: 6, column: 2, scope: !3)
!7 = !DILocation(line: 901, scope: !4, inlinedAt: !8)
!8 = distinct !DILocation(line: 8, column: 1, scope: !3)
"#;
    for (path, instruction, line, column) in [
        (&["@safe"][..], Some("bar.sync"), 8, 1),
        (&["@safe", "@wait"], Some("getpid"), 6, 2),
        (&["@raw"], None, 3, 0),
        (&["@getpid"], None, 5, 9),
    ] {
        let path = path.iter().map(|&name| name.to_owned()).collect();
        let blame = Blame { message: String::new(), path, instruction: instruction.map(crate::regex) };
        assert_eq!(blame.place(ir), Some(Place { file: "/k/src/lib.rs".into(), line, column }), "{blame:?}");
        assert_eq!(blame.place(ir.split("\n!").next().unwrap()), None);
    }
}
