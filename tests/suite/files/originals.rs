//! No command replaces an original that was not named as its one output.

use crate::{command::Scratch, support::skip};
use fastrand::Rng;
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

/// Returns whether the system has made it. Windows needs a privilege for that, and Wine only pretends.
fn link(dir: &Scratch, target: &str, name: &str) -> bool {
    let (target, name) = (Path::new(target).components().collect::<PathBuf>(), dir.path(name));
    fs::create_dir_all(name.parent().unwrap()).unwrap();
    #[cfg(unix)]
    let made = std::os::unix::fs::symlink(target, &name);
    #[cfg(windows)]
    let made = if target.extension().is_some() {
        std::os::windows::fs::symlink_file(target, &name)
    } else {
        std::os::windows::fs::symlink_dir(target, &name)
    };
    made.is_ok() && name.is_symlink()
}

/// Every regular file under `folder`, without following links.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let contents = |path: PathBuf| match fs::read(&path) {
        Ok(bytes) => BTreeMap::from([(fs::canonicalize(path).unwrap(), bytes)]),
        Err(_) => files(&path),
    };
    paths.filter(|path| !path.is_symlink()).flat_map(contents).collect()
}

#[track_caller]
fn assert_refused(dir: &Scratch, args: &str, words: &str) {
    let before = (files(&dir.path("")), dir.list(""));
    dir.cpu(args).fails(2, &[words]);
    assert_eq!((files(&dir.path("")), dir.list("")), before, "{args}");
}

#[test]
fn an_input_folder_is_known_under_any_spelling() {
    let dir = Scratch::new();
    dir.write("p/x.txt", "1 5");
    dir.write("q/x.txt", "3");
    for args in [
        "blur p -o new/../p",
        "median p --size 3 -o p/new/..",
        "resize p/x.txt --scale 2 -o a/b/../../p/",
        "sharpen ./q/../p --recursive -o ./new/.././p/.",
        "convolve p --kernel q/x.txt -o q",
        "blur p --then 'convolve --kernel q/x.txt' -o new/../q",
    ] {
        assert_refused(&dir, args, "overwrite an input");
    }
    dir.cpu("convolve p --kernel 2 -o new/../r").out();
    dir.cpu("convolve p/x.txt --kernel 3 -o p/x.txt").out();
    assert_eq!([dir.read("r/x.txt"), dir.read("p/x.txt")], [b"2 10\n", b"3 15\n"]);
}

#[test]
fn a_recursive_batch_replaces_nothing_inside_its_input() {
    let dir = Scratch::new();
    for name in ["p/x.txt", "p/raw/x.txt", "p/a/b/x.csv", "p/.kept/x.txt"] {
        dir.write(name, "1 5");
    }
    for args in ["-o p/raw", "-o new/../p/raw/", "-o p/a/b --format csv", "-o p/.kept"] {
        assert_refused(&dir, &format!("blur p --recursive {args}"), "choose another folder");
    }
    dir.cpu("blur p --recursive -o p/a").warns("it is the output folder");
    // Without --recursive a subfolder is no input, so earlier results there are replaced.
    for _ in 0..2 {
        dir.cpu("blur p -o p/out").out();
    }
}

#[test]
fn an_original_that_is_named_like_a_result_is_an_input() {
    let dir = Scratch::new();
    dir.write("p/door.open.txt", "1 5");
    for _ in 0..2 {
        dir.cpu("open p --size 3").out();
    }
    assert_eq!(dir.list("p"), ["door.open.open.txt", "door.open.txt"]);
}

#[test]
fn hard_links_are_one_file() {
    let dir = Scratch::new();
    ["p/x.txt", "p/y.txt", "out/x.txt", "copy/other.txt"].iter().for_each(|name| dir.write(name, "1 5"));
    fs::hard_link(dir.path("p/x.txt"), dir.path("copy/y.txt")).unwrap();
    fs::hard_link(dir.path("out/x.txt"), dir.path("out/y.txt")).unwrap();
    assert_refused(&dir, "blur p -o copy", "overwrite an input");
    assert_refused(&dir, "blur p -o out", "both be written");
}

#[test]
fn symbolic_links_are_followed_even_to_what_is_not_there_yet() {
    let dir = Scratch::new();
    ["p/x.txt", "p/y.txt", "t/a/x.txt", "t/b/x.txt"].iter().for_each(|name| dir.write(name, "1 5"));
    for (target, name) in [
        ("y.txt", "dangling/x.txt"),
        ("a", "merged/b"),
        ("x.txt", "p/x.blur.txt"),
        ("t/a", "deep"),
        ("new/../p", "later"),
    ] {
        if !link(&dir, target, name) {
            return skip("symbolic links, which this system does not make");
        }
    }
    assert_refused(&dir, "blur p/x.txt p/y.txt -o dangling", "both be written");
    assert_refused(&dir, "blur t --recursive -o merged", "both be written");
    assert_refused(&dir, "blur p/x.txt", "overwrite an input");
    assert_refused(&dir, "blur p/y.txt -o new/../later/", "overwrite an input");
    assert_refused(&dir, "blur t/a -o new/../deep", "overwrite an input");
}

const FOLDERS: [&str; 4] = ["p", "p/a", "p/a/a", "q"];

/// A path to `folder`, by detours through folders that exist, that do not, and that are links.
fn spelling(rng: &mut Rng, folder: &str) -> String {
    let mut detour = |part: &str| {
        let way = ["", "", "", "./", "new/../", "a/../", "new/deeper/../../", "link/../"][rng.usize(..8)];
        format!("{way}{part}/")
    };
    folder.split('/').map(&mut detour).collect()
}

fn random_tree(rng: &mut Rng) -> Scratch {
    let dir = Scratch::new();
    FOLDERS.iter().for_each(|folder| fs::create_dir_all(dir.path(folder)).unwrap());
    let names = || FOLDERS.iter().flat_map(|folder| ["x", "y"].map(|name| format!("{folder}/{name}.txt")));
    let up = |name: &str| "../".repeat(name.matches('/').count());
    // Each file has its own odd number, so that a result, which is even, shows its source.
    for (index, name) in names().enumerate() {
        let other = names().nth(rng.usize(..8)).unwrap();
        match rng.u8(..10) {
            0 if other != name => drop(link(&dir, &(up(&name) + &other), &name)),
            1 if !dir.path(&other).is_symlink() => drop(fs::hard_link(dir.path(&other), dir.path(&name))),
            2 | 3 if index > 0 => {}
            _ => dir.write(&name, (2 * index + 1).to_string()),
        }
    }
    for name in ["link", "p/link", "q/a"] {
        if rng.bool() {
            link(&dir, &(up(name) + rng.choice(FOLDERS).unwrap()), name);
        }
    }
    dir
}

#[test]
fn in_random_trees_no_input_changes_and_no_result_is_lost() {
    let mut outcomes = [0; 3];
    for seed in 0..if cfg!(windows) { 60 } else { 200 } {
        let rng = &mut Rng::with_seed(seed);
        let (dir, is_recursive, folder) = (random_tree(rng), rng.bool(), rng.choice(FOLDERS).unwrap());
        let file = format!("{folder}/x.txt");
        let input = if rng.u8(..4) == 0 && dir.path(&file).exists() { &file } else { folder };
        let target = rng.choice([&FOLDERS[..], &["link", "p/link", "p/fresh", "fresh"]].concat()).unwrap();
        let output = if rng.u8(..8) == 0 { String::new() } else { format!("-o {}", spelling(rng, target)) };
        let args =
            format!("convolve {input} --kernel 2 {output} {}", if is_recursive { "--recursive" } else { "" });

        let is_read =
            |folder: &&str| *folder == input || is_recursive && folder.starts_with(&format!("{input}/"));
        let inputs: BTreeSet<PathBuf> = FOLDERS
            .into_iter()
            .filter(is_read)
            .flat_map(|folder| ["x", "y"].map(|name| format!("{folder}/{name}.txt")))
            .chain([input.to_owned()])
            .filter_map(|name| fs::canonicalize(dir.path(&name)).ok().filter(|path| path.is_file()))
            .collect();
        let before = files(&dir.path(""));
        let ran = dir.cpu(&args);
        let after = files(&dir.path(""));
        assert!(inputs.iter().all(|path| after[path] == before[path]), "seed {seed}: {args}");
        assert!(ran.status != Some(2) || after == before, "seed {seed}: {args}");
        if ran.status == Some(0) && !ran.err.contains("it is the output folder") {
            for path in &inputs {
                let result =
                    format!("{}\n", 2 * str::from_utf8(&before[path]).unwrap().parse::<u32>().unwrap());
                assert!(after.values().any(|bytes| bytes == result.as_bytes()), "seed {seed}: {args}");
            }
        }
        outcomes[ran.status.unwrap() as usize] += 1;
    }
    assert!(outcomes[0] > 10 && outcomes[2] > 5, "{outcomes:?}");
}
