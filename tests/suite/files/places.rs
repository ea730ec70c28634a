//! Folders, and outputs that are more than a plain new file.

use crate::command::Scratch;
use std::os::unix::fs::MetadataExt;

const GREY: &[u8] = b"P5 1 1 255\na";

#[test]
fn folders_are_mirrored_and_what_else_is_in_them_is_passed_over() {
    let dir = Scratch::new();
    ["in/a.pgm", "in/deep/b.pgm"].iter().for_each(|name| dir.write(name, GREY));
    dir.write("in/notes.txt", "Taken on day 3,\nwith the old lens.\n");
    let ran = dir.shell("mkfifo in/pipe.png; timeout 60 \"$BINARY\" blur in --format png", b"");
    ["pipe.png: it is a pipe", "deep: it is a folder; --recursive", "notes.txt: skipped"]
        .iter()
        .for_each(|words| ran.warns(words));
    dir.cpu("blur in").out();
    assert_eq!(dir.list("in"), ["a.blur.pgm", "a.blur.png", "a.pgm", "deep", "notes.txt", "pipe.png"]);
    for _ in 0..2 {
        dir.cpu("blur in --recursive -o in/out").out();
    }
    assert_eq!(dir.list("in/out"), ["a.blur.pgm", "a.blur.png", "a.pgm", "deep"]);
    assert_eq!(dir.list("in/out/deep"), ["b.pgm"]);
}

#[test]
fn a_log_is_appended_to() {
    let dir = Scratch::new();
    dir.shell("echo 2 > a; echo first > log; ironwarp add a a -o /dev/stdout >> log", b"").out();
    assert_eq!(dir.read("log"), b"first\n4\n");
}

#[test]
fn a_replaced_file_keeps_its_owner_and_mode() {
    let dir = Scratch::new();
    dir.write("in.pgm", GREY);
    // Only root can give a file away. For anyone else the owner is trivially kept.
    dir.shell("cp in.pgm out.pgm; chown 12345:12345 out.pgm; chmod 6750 out.pgm", b"").out();
    let rights = || dir.path("out.pgm").metadata().map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
    let before = rights();
    dir.cpu("blur in.pgm -o out.pgm").out();
    assert_eq!(rights(), before);
}

#[test]
fn a_file_size_limit_leaves_nothing_behind() {
    let dir = Scratch::new();
    dir.write("in.pgm", [b"P5 100 100 255\n", &[7; 10000][..]].concat());
    dir.shell("ulimit -f 1; ironwarp blur in.pgm", b"").fails(1, &["cannot write"]);
    assert_eq!(dir.list("."), ["in.pgm"]);
}

#[test]
fn messages_are_short_and_hold_no_control_characters() {
    let dir = Scratch::new();
    dir.write("a\x1b[2J.csv", format!("1,2\n3,{}\n", "x".repeat(100_000)));
    let ran = dir.cpu("reduce a*.csv");
    ran.fails(1, &["line 2, column 2"]);
    assert!(ran.err.len() < 300 && !ran.err.contains('\x1b'), "{ran:?}");
}
