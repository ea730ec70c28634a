//! The folder of PTX and bindings that a package commits, and the *stamp* that shows whether they are stale.
//!
//! ```text
//! digest 5f1c..                       of the PTX and of all the other lines, so that a merge cannot mix two builds
//! crate kernels                       the name of the PTX and of the bindings
//! options kernels --arch=sm_80 --
//! package kernels 0.1.0 9b0e.. kernels    the digest of its manifest's summary, and its folder
//! file 77aa.. src/lib.rs              a source of that package
//! lock Cargo.lock
//! locked sha2 0.10.9 registry+..      a dependency as that lock file had it
//! ```

use crate::{
    files,
    package::{Lock, Package},
    tool::Compiled,
};
use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

const STAMP: &str = "stamp.txt";

/// The environment variable that chooses a [`Mode`].
pub const MODE: &str = "IRONWARP_PREBUILT";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Uses the files unless they are stale.
    Prefer,
    /// Fails if they are stale.
    Require,
    /// Compiles, and writes them.
    Update,
    /// Builds as though there were none.
    Ignore,
}

pub struct Prebuilt {
    /// The folder of the package that has the build script. The stamp's paths start there.
    pub root: PathBuf,
    pub folder: PathBuf,
    /// All that the build script says about how to compile.
    pub options: String,
}

impl Prebuilt {
    /// The variable is for the user's own packages, and not for those that cargo has fetched or vendored.
    pub fn mode(&self) -> Result<Mode> {
        println!("cargo::rerun-if-env-changed={MODE}");
        let is_fetched = |folder: &Path| {
            [".cargo-ok", ".cargo-checksum.json"].iter().any(|mark| folder.join(mark).exists())
        };
        Ok(match env::var(MODE).unwrap_or_default().as_str() {
            _ if self.root.ancestors().any(is_fetched) => Mode::Prefer,
            "" => Mode::Prefer,
            "require" => Mode::Require,
            "update" => Mode::Update,
            "ignore" => Mode::Ignore,
            other => bail!("{MODE} is `{other}`, but must be `update`, `require` or `ignore`"),
        })
    }

    /// Replaces the files with those of the crate `name`.
    pub fn write(&self, name: &str, compiled: &Compiled, bindings: &str) -> Result<()> {
        let [manifest, _, lock] = &compiled.manifests;
        let kernels = Package::around(manifest).context("cannot read the kernel crate's manifest")?;
        let mut owned: BTreeMap<PathBuf, Vec<PathBuf>> =
            BTreeMap::from([(kernels.folder.clone(), Vec::new())]);
        for file in compiled.sources.iter().map(|file| files::normal(file)) {
            let owner = Package::around(&file).map_or(kernels.folder.clone(), |package| package.folder);
            owned.entry(owner).or_default().push(file);
        }
        let mut body = format!("crate {name}\noptions {}\n", self.options);
        for (folder, sources) in owned {
            let (package, way) = (Package::read(&folder)?, files::relative(&self.root, &folder));
            let (version, summary) = (package.get("version").unwrap_or("0.0.0"), digest(package.summary()));
            body += &format!("package {} {version} {summary} {way}\n", package.name());
            for file in sources {
                body += &format!("file {} {}\n", digest_of(&file)?, files::relative(&folder, &file));
            }
        }
        body += &format!("lock {}\n", files::relative(&self.root, lock));
        body.extend(
            Lock::read(lock)?
                .dependencies(kernels.name())
                .iter()
                .map(|identity| format!("locked {identity}\n")),
        );

        fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot create {}", self.folder.display()))?;
        files::write_if_changed(&self.folder.join(format!("{name}.ptx")), &compiled.ptx)?;
        files::write_if_changed(&self.folder.join(format!("{name}.rs")), bindings)?;
        files::write_if_changed(
            &self.folder.join(STAMP),
            &format!("digest {}\n{body}", digest(body.clone() + &compiled.ptx)),
        )
    }

    /// The committed PTX and all the files that show it to be current, or else the reason why it is stale.
    pub fn read(&self) -> Result<(String, Vec<PathBuf>)> {
        ensure!(self.folder.join(STAMP).is_file(), "it has no {STAMP}");
        let stamp = files::read(&self.folder.join(STAMP))?;
        let (first, body) = stamp.split_once('\n').unwrap_or_default();
        let name = body.lines().find_map(|line| line.strip_prefix("crate ")).unwrap_or_default();
        let ptx = files::read(&self.folder.join(format!("{name}.ptx")))?;
        ensure!(
            first == format!("digest {}", digest(body.to_owned() + &ptx)),
            "{name}.ptx or {STAMP} has been edited or merged"
        );

        let (mut watched, mut folder, mut lock) = (vec![self.folder.clone()], self.root.clone(), None);
        for line in body.lines() {
            let (key, rest) = line.split_once(' ').unwrap_or_default();
            match (key, &rest.splitn(if key == "file" { 2 } else { 4 }, ' ').collect::<Vec<&str>>()[..]) {
                ("crate", _) => {}
                ("options", _) => ensure!(rest == self.options, "the build script's settings have changed"),
                ("package", &[name, version, summary, way]) => {
                    let package = self.find(name, version, way)?;
                    ensure!(digest(package.summary()) == summary, "the manifest of `{name}` has changed");
                    watched.extend(package.manifests());
                    folder = package.folder;
                }
                ("file", &[recorded, way]) => {
                    let file = files::normal(&folder.join(way));
                    let is_same = digest_of(&file).is_ok_and(|digest| digest == recorded);
                    ensure!(is_same, "{} has changed", files::relative(&self.root, &file));
                    watched.push(file);
                }
                // A library need not commit its lock file.
                ("lock", _) => {
                    let file = Some(files::normal(&self.root.join(rest))).filter(|file| file.is_file());
                    lock = file.as_deref().map(Lock::read).transpose()?;
                    watched.extend(file);
                }
                ("locked", &[name, ..]) => ensure!(
                    !lock.as_ref().is_some_and(|lock: &Lock| lock.has_replaced(rest)),
                    "Cargo.lock has another version of `{name}`"
                ),
                _ => bail!("{STAMP} is from another version of ironwarp-build"),
            }
        }
        Ok((ptx, watched))
    }

    /// `cargo vendor` moves each package to a folder of its own, which it names after the package.
    fn find(&self, name: &str, version: &str, way: &str) -> Result<Package> {
        let is_vendored = self.root.join(".cargo-checksum.json").is_file();
        let ways = if is_vendored && way != "." {
            vec![format!("../{name}-{version}"), format!("../{name}")]
        } else {
            vec![way.to_owned()]
        };
        let mut packages =
            ways.iter().filter_map(|way| Package::read(&files::normal(&self.root.join(way))).ok());
        packages.find(|package| package.name() == name).with_context(|| {
            let remedy = if is_vendored { "; it is vendored only if this package depends on it" } else { "" };
            format!("the package `{name}` is not in {}{remedy}", ways.join(" or "))
        })
    }
}

fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// The digest of a file, or of a folder that a kernel crate's build script watches.
fn digest_of(path: &Path) -> Result<String> {
    if !path.is_dir() {
        return Ok(files::read(path).map(digest).or_else(|_| fs::read(path).map(digest))?);
    }
    let mut entries: Vec<PathBuf> =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    entries.sort();
    let lines =
        entries.iter().map(|entry| Ok(format!("{} {}\n", digest_of(entry)?, files::relative(path, entry))));
    lines.collect::<Result<String>>().map(digest)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PTX: &str = ".entry a\n.entry b\n";

    const PROJECT: [(&str, &str); 6] = [
        (
            "Cargo.toml",
            "[package]\nname = 'app'\n[workspace.package]\nedition = '2024'\n\
             [workspace.dependencies]\nhelper = { path = 'helper', features = ['a'] }\n",
        ),
        (
            "Cargo.lock",
            "[[package]]\nname = 'kernels'\nversion = '0.1.0'\ndependencies = ['libm']\n\
             [[package]]\nname = 'libm'\nversion = '0.2.1'\nsource = 'registry'\n\
             [[package]]\nname = 'clap'\nversion = '4.0.0'\nsource = 'registry'\n",
        ),
        (
            "kernels/Cargo.toml",
            "[package]\nname = 'kernels'\nversion = '0.1.0'\nedition.workspace = true\n[features]\ndefault = []\n\
             [dependencies]\nhelper = { workspace = true, features = ['b'] }\nlibm = '0.2'\n",
        ),
        ("kernels/src/my lib.rs", "fn one() {}\n"),
        ("helper/Cargo.toml", "[package]\nname = 'helper'\nversion = '0.3.0'\n"),
        ("helper/src/lib.rs", "fn two() {}\n"),
    ];

    fn at(root: PathBuf) -> Prebuilt {
        Prebuilt { folder: root.join("prebuilt"), root, options: "kernels --".to_owned() }
    }

    /// `PROJECT` in `home`, with its files committed.
    fn project(home: &Path) -> Prebuilt {
        let root = home.join("app");
        for (file, text) in PROJECT {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), text).unwrap();
        }
        let sources =
            ["kernels/src/my lib.rs", "kernels/../helper/src/lib.rs"].map(|file| root.join(file)).into();
        let manifests = ["kernels/Cargo.toml", "Cargo.toml", "Cargo.lock"].map(|file| root.join(file));
        let prebuilt = at(root);
        prebuilt.write("kernels", &Compiled { ptx: PTX.to_owned(), sources, manifests }, "").unwrap();
        prebuilt
    }

    fn edit(file: &Path, old: &str, new: &str) {
        let text = fs::read_to_string(file).unwrap();
        assert!(text.contains(old), "{text}");
        fs::write(file, text.replace(old, new)).unwrap();
    }

    #[test]
    fn each_edit_that_may_change_the_ptx_makes_it_stale_and_is_watched() {
        for (file, old, new, reason) in [
            ("kernels/src/my lib.rs", "one", "uno", "kernels/src/my lib.rs has changed"),
            ("helper/src/lib.rs", "two", "due", "helper/src/lib.rs has changed"),
            ("kernels/Cargo.toml", "default = []", "default = ['helper/c']", "manifest of `kernels`"),
            (
                "kernels/Cargo.toml",
                "'0.2'",
                "{ version = '0.2', default-features = false }",
                "manifest of `kernels`",
            ),
            ("Cargo.toml", "['a']", "[]", "manifest of `kernels`"),
            ("Cargo.toml", "path = 'helper'", "path = 'other'", "manifest of `kernels`"),
            ("Cargo.toml", "2024", "2021", "manifest of `kernels`"),
            ("helper/Cargo.toml", "'helper'", "'other'", "`helper` is not in helper"),
            ("Cargo.lock", "0.2.1", "0.2.2", "another version of `libm`"),
            ("prebuilt/kernels.ptx", ".entry b\n", "", "edited or merged"),
            ("prebuilt/stamp.txt", "locked libm 0.2.1 registry\n", "", "edited or merged"),
        ] {
            let home = tempfile::tempdir().unwrap();
            let prebuilt = project(home.path());
            let (file, (_, watched)) = (prebuilt.root.join(file), prebuilt.read().unwrap());
            assert!(watched.iter().any(|watched| file.starts_with(watched)), "{}", file.display());
            edit(&file, old, new);
            let error = prebuilt.read().unwrap_err().to_string();
            assert!(error.contains(reason), "{new}: {error}");
        }
        let home = tempfile::tempdir().unwrap();
        let fused = Prebuilt { options: "kernels --fma --".to_owned(), ..project(home.path()) };
        assert!(fused.read().unwrap_err().to_string().contains("settings have changed"));
    }

    #[test]
    fn other_edits_and_the_line_endings_of_windows_leave_it_current() {
        let home = tempfile::tempdir().unwrap();
        let prebuilt = project(home.path());
        edit(&prebuilt.root.join("Cargo.lock"), "4.0.0", "4.1.0");
        edit(&prebuilt.root.join("kernels/Cargo.toml"), "'0.1.0'", "'0.2.0'\ndescription = 'Kernels'");
        for file in
            PROJECT.map(|(file, _)| file).iter().chain(&["prebuilt/kernels.ptx", "prebuilt/stamp.txt"])
        {
            edit(&prebuilt.root.join(file), "\n", "\r\n");
        }
        assert_eq!(prebuilt.read().unwrap().0, PTX);
        fs::remove_file(prebuilt.root.join("Cargo.lock")).unwrap();
        assert_eq!(prebuilt.read().unwrap().0, PTX);
    }

    #[test]
    fn vendored_packages_are_found_and_checked() {
        let home = tempfile::tempdir().unwrap();
        let (prebuilt, vendor) = (project(home.path()), home.path());
        fs::write(prebuilt.root.join(".cargo-checksum.json"), "").unwrap();
        fs::rename(prebuilt.root.join("kernels"), vendor.join("kernels")).unwrap();
        fs::rename(prebuilt.root.join("helper"), vendor.join("helper-0.3.0")).unwrap();
        let manifest = vendor.join("kernels/Cargo.toml");
        edit(&manifest, "edition.workspace = true", "edition = '2024'");
        edit(&manifest, "workspace = true, features = [", "path = '../helper', features = ['a', ");
        edit(&manifest, "'0.2'", "{ version = '0.2' }");
        assert_eq!(prebuilt.read().unwrap().0, PTX);
        edit(&vendor.join("helper-0.3.0/src/lib.rs"), "two", "due");
        assert!(prebuilt.read().unwrap_err().to_string().contains("helper-0.3.0/src/lib.rs has changed"));
    }
}
