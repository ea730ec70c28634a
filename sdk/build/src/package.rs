//! Reads manifests and lock files without cargo, which cannot be asked about a vendored package.

use crate::files;
use anyhow::{Context, Result};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};
use toml::{Table, Value};

pub struct Package {
    pub folder: PathBuf,
    manifest: Value,
    /// The folder and the `[workspace]` table from which it may inherit.
    workspace: Option<(PathBuf, Value)>,
}

fn parse(file: &Path) -> Result<Value> {
    let table: Table =
        files::read(file)?.parse().with_context(|| format!("cannot read {}", file.display()))?;
    Ok(table.into())
}

fn entries(table: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    table.and_then(Value::as_table).into_iter().flatten()
}

fn strings(array: Option<&Value>) -> impl Iterator<Item = &str> {
    array.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

fn text<'a>(table: &'a Value, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}

impl Package {
    /// The package in the absolute `folder`.
    pub fn read(folder: &Path) -> Result<Self> {
        let manifest = parse(&folder.join("Cargo.toml"))?;
        let own =
            manifest.get("package").with_context(|| format!("{} is not a package", folder.display()))?;
        let start = files::normal(&folder.join(text(own, "workspace").unwrap_or(".")));
        let workspace = start.ancestors().find_map(|root| {
            Some((root.to_owned(), parse(&root.join("Cargo.toml")).ok()?.get("workspace")?.clone()))
        });
        Ok(Self { folder: folder.to_owned(), manifest, workspace })
    }

    /// The package whose folder holds `file`.
    pub fn around(file: &Path) -> Option<Self> {
        file.ancestors().find_map(|folder| Self::read(folder).ok())
    }

    /// The files from which this was read.
    pub fn manifests(&self) -> impl Iterator<Item = PathBuf> {
        let root = self.workspace.as_ref().map(|(root, _)| root);
        [&self.folder].into_iter().chain(root).map(|folder| folder.join("Cargo.toml"))
    }

    /// A string of `[package]`, which may be inherited.
    pub fn get(&self, key: &str) -> Option<&str> {
        let value = self.manifest.get("package")?.get(key)?;
        value.as_str().or_else(|| text(self.workspace.as_ref()?.1.get("package")?, key))
    }

    pub fn name(&self) -> &str {
        self.get("name").unwrap_or_default()
    }

    /// Its library's name in Rust.
    pub fn library(&self) -> String {
        self.manifest
            .get("lib")
            .and_then(|library| text(library, "name"))
            .unwrap_or(self.name())
            .replace('-', "_")
    }

    /// What the manifest decides about the library's code, in a form that `cargo vendor`'s rewriting leaves the same.
    pub fn summary(&self) -> String {
        let root = self.manifest.get("lib").and_then(|library| text(library, "path")).unwrap_or("src/lib.rs");
        let script = self.get("build").or(self.folder.join("build.rs").is_file().then_some("build.rs"));
        let mut lines =
            BTreeSet::from([format!("{} {root} {script:?}", self.get("edition").unwrap_or("2015"))]);
        for (name, enabled) in entries(self.manifest.get("features")) {
            lines.insert(format!("feature {name} {:?}", strings(Some(enabled)).collect::<BTreeSet<&str>>()));
        }
        let targets =
            entries(self.manifest.get("target")).map(|(target, table)| (target.replace(' ', ""), table));
        for (target, table) in targets.chain([(String::new(), &self.manifest)]) {
            for kind in ["dependencies", "build-dependencies"] {
                let line = |(name, entry): (&String, _)| {
                    format!("{target} {kind} {name} {}", self.dependency(name, entry))
                };
                lines.extend(entries(table.get(kind)).map(line));
            }
        }
        Vec::from_iter(lines).join("\n")
    }

    /// One dependency's source and features, with what it inherits.
    fn dependency(&self, name: &str, own: &Value) -> String {
        let workspace = self.workspace.as_ref().filter(|_| own.get("workspace").is_some());
        let inherited =
            workspace.and_then(|(root, table)| Some((root, table.get("dependencies")?.get(name)?)));
        let (folder, base) = inherited.unwrap_or((&self.folder, own));
        let version = base.as_str().or(text(base, "version"));
        let path = text(base, "path").map(|path| files::relative(&self.folder, &folder.join(path)));
        let source = ["package", "git", "branch", "tag", "rev"].map(|key| text(base, key));
        let features: BTreeSet<&str> =
            strings(base.get("features")).chain(strings(own.get("features"))).collect();
        let flag = |entry: &Value, key: &str| entry.get(key).and_then(Value::as_bool);
        let has_defaults =
            flag(base, "default-features") != Some(false) || flag(own, "default-features") == Some(true);
        format!(
            "{version:?} {path:?} {source:?} {features:?} {has_defaults} {}",
            flag(own, "optional") == Some(true)
        )
    }
}

/// A Cargo.lock.
pub struct Lock(Vec<Value>);

impl Lock {
    pub fn read(file: &Path) -> Result<Self> {
        Ok(Self(parse(file)?.get("package").and_then(Value::as_array).cloned().unwrap_or_default()))
    }

    /// `NAME VERSION SOURCE`, for a package that is not on a path.
    fn identity(package: &Value) -> Option<String> {
        Some([text(package, "name")?, text(package, "version")?, text(package, "source")?].join(" "))
    }

    /// The packages that `reference` may mean. It is a name, perhaps followed by a version.
    fn find(&self, reference: &str) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(move |&index| {
            ["name", "version"]
                .iter()
                .zip(reference.split(' '))
                .all(|(key, word)| text(&self.0[index], key) == Some(word))
        })
    }

    /// The identities of all that the package `name` depends on.
    pub fn dependencies(&self, name: &str) -> BTreeSet<String> {
        let (mut seen, mut next) = (BTreeSet::new(), Vec::from_iter(self.find(name)));
        while let Some(index) = next.pop() {
            if seen.insert(index) {
                next.extend(
                    strings(self.0[index].get("dependencies")).flat_map(|reference| self.find(reference)),
                );
            }
        }
        seen.into_iter().filter_map(|index| Self::identity(&self.0[index])).collect()
    }

    /// Whether the package `identity` has given way to another version or source.
    pub fn has_replaced(&self, identity: &str) -> bool {
        let name = identity.split(' ').next().unwrap_or_default();
        let namesakes: Vec<Option<String>> =
            self.find(name).map(|index| Self::identity(&self.0[index])).collect();
        !namesakes.is_empty() && !namesakes.contains(&Some(identity.to_owned()))
    }
}
