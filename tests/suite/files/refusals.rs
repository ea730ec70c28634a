//! What the command leaves out or refuses, and how it says so.

use crate::command::Scratch;

#[test]
fn a_picture_after_a_files_end_is_no_frame() {
    let dir = Scratch::new();
    for [first, second] in [["png", "png"], ["bmp", "bmp"], ["png", "jpg"], ["pgm", "png"], ["jpg", "png"]] {
        let picture = |level: u8, format: &str| {
            dir.piped(
                &format!("blur - --device cpu --format {format}"),
                &[b"P5 1 1 255\n", &[level][..]].concat(),
            )
            .bytes
        };
        let both = [picture(10, first), picture(200, second)].concat();
        dir.write("both", &both);
        let ran = dir.cpu("reduce both --op max");
        assert_eq!(ran.out(), "10\n", "{first} {second}");
        ran.warns("a further picture");
        let written = dir.cpu("blur both -o - --format png").bytes;
        assert_eq!(dir.piped("reduce - --op max --device cpu", &written).out(), "10\n");
        assert_eq!(dir.piped("reduce - --op max --device cpu", &both).out(), "200\n");
    }
    dir.write("two.pgm", b"P5 1 1 255\naP5 1 1 255\nb");
    assert_eq!(dir.cpu("reduce two.pgm").out(), "195\n");
}

#[test]
fn a_picture_in_a_format_that_we_lack_fails_its_folder() {
    let dicom = [&[0; 128][..], b"DICM"].concat();
    for (name, start, format) in [
        ("b.avif", &b"\0\0\0\x1cftypavif"[..], "AVIF"),
        ("b.HEIC", b"\0\0\0\x18ftypheic", "HEIC"),
        ("b.jxl", b"\xff\x0a\0", "JPEG XL"),
        ("IM0001", &dicom, "DICOM"),
    ] {
        let dir = Scratch::new();
        dir.write("in/a.pgm", b"P5 1 1 255\na");
        dir.write("in/clip.mp4", b"\0\0\0\x18ftypisom");
        dir.write(&format!("in/{name}"), start);
        dir.cpu("blur in -o out").fails(1, &[name, format, "1 of 2 files failed", "clip.mp4: not an image"]);
        assert_eq!(dir.list("out"), ["a.pgm"]);
    }
}

#[test]
fn a_mistake_in_a_formula_has_a_caret_under_it() {
    let dir = Scratch::new();
    dir.write("x.txt", "1");
    for (formula, column) in [("a+*2", 2), ("sqrt(a) + nope(a)", 10), ("a +\n\t* 2", 5), ("a × 2", 2)] {
        let ran = dir.cpu(&format!("calc '{formula}' x.txt"));
        let lines: Vec<&str> = ran.err.lines().collect();
        assert!(ran.status == Some(2) && lines.len() == 3 && !ran.err.contains('\\'), "{ran:?}");
        let indent = lines[1].len() - lines[1].trim_start().len();
        assert_eq!(lines[2].find('^'), Some(indent + column), "{ran:?}");
    }
}

#[test]
fn an_ambiguous_table_names_the_flag_that_settles_it() {
    let dir = Scratch::new();
    for (text, flag, sum) in [
        ("Summe\n7.100,25\n1.000,50\n", "--decimal comma", "8100.75\n"),
        ("1,5\n2,25\n3,75\n", "--decimal comma", "7.5\n"),
        ("0,1,2,3\n0.5,0.5,0.5,0.5\n0.5,0.5,0.5,0.5\n", "--header yes", "4\n"),
        ("a,1.5\nb,2\nc,4\nAll,7.5\n", "--totals yes", "7.5\n"),
    ] {
        dir.write("t.csv", text);
        dir.cpu("reduce t.csv").fails(1, &["t.csv", flag]);
        assert_eq!(dir.cpu(&format!("reduce t.csv {flag}")).out(), sum);
    }
    dir.write("t.csv", "");
    for args in ["reduce t.csv", "calc a+1 t.csv", "blur t.csv", "add t.csv t.csv"] {
        dir.cpu(args).fails(1, &["t.csv", "no row of numbers"]);
    }
}
