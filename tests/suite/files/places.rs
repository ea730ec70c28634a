//! Folders, and names and streams that every system must pass unchanged.

use crate::command::Scratch;

const GREY: &[u8] = b"P5 1 1 255\na";

#[test]
fn folders_are_mirrored_and_what_else_is_in_them_is_passed_over() {
    let dir = Scratch::new();
    ["in/a.pgm", "in/deep/b.pgm"].iter().for_each(|name| dir.write(name, GREY));
    dir.write("in/notes.txt", "Taken on day 3,\nwith the old lens.\n");
    let ran = dir.cpu("blur in --format png");
    ["deep: it is a folder; --recursive", "notes.txt: skipped"].iter().for_each(|words| ran.warns(words));
    dir.cpu("blur in").out();
    assert_eq!(dir.list("in"), ["a.blur.pgm", "a.blur.png", "a.pgm", "deep", "notes.txt"]);
    dir.cpu("blur in --recursive -o in/out").out();
    assert_eq!(dir.list("in/out"), ["a.blur.pgm", "a.blur.png", "a.pgm", "deep"]);
    assert_eq!(dir.list("in/out/deep"), ["b.pgm"]);
}

#[test]
fn names_may_be_long_and_of_any_script() {
    let dir = Scratch::new();
    let folder = ["größe 画像 [1]"; 25].join("/");
    dir.write(&format!("{folder}/é.pgm"), GREY);
    for _ in 0..2 {
        dir.cpu(&format!("blur '{folder}/é.pgm'")).out();
    }
    assert_eq!(dir.list(&folder), ["é.blur.pgm", "é.pgm"]);
}

#[test]
fn standard_streams_carry_every_byte() {
    let image = [b"P5\n258 1\n255\n\r\n".to_vec(), (0..=255).collect()].concat();
    let ran = Scratch::new().piped("blur - --sigma 0 --device cpu", &image);
    assert!(ran.status == Some(0) && ran.bytes.ends_with(&image[image.len() - 258..]), "{ran:?}");
}
