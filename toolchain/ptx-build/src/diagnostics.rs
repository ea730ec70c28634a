//! Errors in rustc's JSON format, which editors read, and the file in which the steps of one build collect them.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::{
    env, fmt, fs,
    io::Write,
    path::{Path, PathBuf},
};

/// The environment variable that names the file.
pub(crate) const FILE: &str = "PTX_BUILD_RECORDS";

/// What a step has found wrong.
#[derive(Debug, PartialEq)]
pub(crate) enum Record {
    /// An error of rustc's in the user's code, which cargo has printed already.
    Compiler(Value),
    /// An error of the link step.
    Linker(Value),
    /// The first error in a dependency. The others are dropped, since a crate that lacks `std` has thousands.
    Dependency { name: String, version: String, error: Value },
}

impl Record {
    /// Adds this to the build's file. One write is one line, so that parallel steps do not interleave.
    pub fn save(&self) -> Result<()> {
        let line = match self {
            Self::Compiler(error) => json!({ "compiler": error }),
            Self::Linker(error) => json!({ "linker": error }),
            Self::Dependency { name, version, error } => {
                json!({ "name": name, "version": version, "error": error })
            }
        };
        let path = env::var_os(FILE).with_context(|| format!("{FILE} is not set"))?;
        let mut file = fs::File::options().create(true).append(true).open(path)?;
        Ok(file.write_all(format!("{line}\n").as_bytes())?)
    }

    pub fn load(file: &Path) -> Vec<Self> {
        let parse = |line: &str| {
            let mut line: Value = serde_json::from_str(line).ok()?;
            let mut take = |key: &str| line.get_mut(key).map(Value::take);
            take("compiler").map(Self::Compiler).or_else(|| take("linker").map(Self::Linker)).or_else(|| {
                let [name, version] = ["name", "version"].map(|key| Some(take(key)?.as_str()?.to_owned()));
                Some(Self::Dependency { name: name?, version: version?, error: take("error")? })
            })
        };
        fs::read_to_string(file).unwrap_or_default().lines().filter_map(parse).collect()
    }
}

/// The error of a build that did not compile.
#[derive(Debug)]
pub(crate) struct Failure {
    pub folder: PathBuf,
    /// They have been printed. There are none if cargo itself failed.
    pub diagnostics: Vec<Value>,
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "cannot compile {} to PTX", self.folder.display())
    }
}

impl std::error::Error for Failure {}

/// Where an error is. Lines and columns count from 1, and column 0 stands for the line's first word.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

impl Place {
    /// A span from here to the end of the line, and its picture.
    fn span(&self) -> Option<(Value, String)> {
        let source = fs::read_to_string(&self.file).ok()?;
        let before: usize = source.split_inclusive('\n').take(self.line.checked_sub(1)?).map(str::len).sum();
        let text = source[before..].lines().next()?.trim_end();
        let indent = text.len() - text.trim_start().len();
        let column = self.column.checked_sub(1).and_then(|column| text.char_indices().nth(column));
        let offset = column.map_or(indent, |(offset, _)| offset);
        let (start, end) = (text[..offset].chars().count() + 1, text.chars().count() + 1);
        let span = json!({
            "file_name": self.file, "byte_start": before + offset, "byte_end": before + text.len(),
            "line_start": self.line, "line_end": self.line, "column_start": start, "column_end": end,
            "is_primary": true, "text": [{ "text": text, "highlight_start": start, "highlight_end": end }],
            "label": null, "suggested_replacement": null, "suggestion_applicability": null, "expansion": null,
        });
        let (file, line, margin) = (self.file.display(), self.line, " ".repeat(self.line.to_string().len()));
        let marks = " ".repeat(start - 1) + &"^".repeat(end - start);
        Some((
            span,
            format!("{margin}--> {file}:{line}:{start}\n{margin} |\n{line} | {text}\n{margin} | {marks}\n"),
        ))
    }
}

/// An error of our own, as rustc would report it.
pub(crate) fn error(message: &str, place: Option<&Place>) -> Value {
    let (span, picture) = place.and_then(Place::span).unzip();
    json!({
        "$message_type": "diagnostic", "message": message, "code": null, "level": "error",
        "spans": Vec::from_iter(span), "children": [],
        "rendered": format!("error: {message}\n{}\n", picture.unwrap_or_default()),
    })
}

/// Appends a child of the `level` "note" or "help" to `diagnostic`.
pub(crate) fn add(diagnostic: &mut Value, level: &str, message: &str) {
    let child = json!({ "message": message, "code": null, "level": level, "spans": [], "children": [], "rendered": null });
    if let Some(children) = diagnostic["children"].as_array_mut() {
        children.push(child);
    }
    diagnostic["rendered"] =
        format!("{}\n  = {level}: {message}\n\n", rendered(diagnostic).trim_end()).into();
}

pub(crate) fn rendered(diagnostic: &Value) -> &str {
    diagnostic["rendered"].as_str().unwrap_or_default()
}

/// rustc names a file from `folder`, the root of the kernels' workspace, which may not be the program's.
pub(crate) fn make_paths_absolute(value: &mut Value, folder: &Path) {
    if let Some(Value::String(name)) = value.get_mut("file_name")
        && folder.join(&name).is_file()
    {
        *name = folder.join(&name).display().to_string();
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| make_paths_absolute(item, folder)),
        Value::Object(fields) => fields.values_mut().for_each(|field| make_paths_absolute(field, folder)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_marks_its_line_from_its_column_on() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("lib.rs");
        fs::write(&file, "fn f() {\r\n    é + wait();\r\n}").unwrap();
        let at = |line, column| error("no", Some(&Place { file: file.clone(), line, column }));
        let mut diagnostic = at(2, 9);
        add(&mut diagnostic, "help", "do not");
        let picture = "  |\n2 |     é + wait();\n  |         ^^^^^^^\n  = help: do not\n\n";
        assert_eq!(rendered(&diagnostic), format!("error: no\n --> {}:2:9\n{picture}", file.display()));
        let span = &diagnostic["spans"][0];
        assert_eq!([&span["byte_start"], &span["byte_end"], &span["column_end"]], [19, 26, 16]);
        assert_eq!(at(2, 0)["spans"][0]["column_start"], 5);
        assert_eq!([&at(0, 0)["spans"], &at(9, 1)["spans"]], [&json!([]); 2]);
    }

    #[test]
    fn the_paths_in_expansions_become_absolute_too() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
        let spans =
            |file: &Path| json!([{ "file_name": "<macro>", "expansion": { "span": { "file_name": file } } }]);
        let mut relative = spans(Path::new("src/lib.rs"));
        make_paths_absolute(&mut relative, folder);
        assert_eq!(relative, spans(&folder.join("src/lib.rs")));
    }
}
