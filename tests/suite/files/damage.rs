//! Damaged and oversized files.

use super::{
    made::{Page, deflated, npy, shorts, text, zip},
    pattern,
};
use crate::command::Scratch;

#[test]
fn damaged_files_are_errors_and_never_panics() {
    let (dir, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(1));
    pattern(40, 30).to_rgb8().save(dir.path("whole.png")).unwrap();
    for extension in ["png", "jpg", "tif", "webp", "bmp", "gif", "ppm", "npy"] {
        let whole = dir.cpu(&format!("blur whole.png --sigma 0 -o - --format {extension}")).bytes;
        dir.write(&format!("cut/cut.{extension}"), &whole[..whole.len() * 2 / 3]);
        for i in 0..20 {
            let mut changed = whole.clone();
            let at = rng.usize(..120);
            changed[if extension == "tif" { whole.len() - 1 - at } else { at }] = rng.u8(..);
            dir.write(&format!("changed/{i}.{extension}"), changed);
        }
    }
    dir.cpu("blur cut -o out").fails(1, &["8 of 8 files failed", "truncated"]);
    assert!(!dir.path("out").exists());
    let ran = dir.cpu("blur changed -o out --max-pixels 100000");
    assert!(ran.status == Some(1) && !ran.err.contains("panicked"), "{ran:?}");
}

#[test]
fn huge_headers_are_refused_under_a_memory_cap() {
    let dir = Scratch::new();
    let npy = |shape: &str| npy("<f8", shape, &[]);
    let strip = |side: u16| Page::new([side, side, 16], &[0]).file();
    for (file, words) in [
        (b"P5 100000 100000 255\n".to_vec(), "--max-pixels"),
        (b"P6 30000 30000 65535\n".to_vec(), "promises"),
        (npy("99999999999, 99999999999"), "promises"),
        (npy("30000, 30000"), "promises"),
        (strip(65535), "--max-pixels"),
        (strip(32000), "promises"),
    ] {
        dir.write("huge", file);
        dir.capped("blur huge -o out.png --device cpu").fails(1, &["huge", words]);
    }
}

/// Files for the parsers that are ours.
fn seeds() -> Vec<Vec<u8>> {
    let (grey, array) = (Page::new([4, 3, 8], &[7; 64]), npy("<u2", "2, 3", &[1; 12]));
    let ome = r#"<OME><Pixels DimensionOrder="XYZCT" SizeZ="1" SizeC="1" SizeT="1" Type="int8"><TiffData/></Pixels></OME>"#;
    vec![
        grey.clone().with(&[(258, 12), (274, 6), (277, 2), (338, 1), (339, 2)]).file(),
        grey.clone().with(&[(262, 6), (277, 3)]).and(shorts(530, &[2, 1])).file(),
        grey.clone().with(&[(258, 1), (262, 3)]).and(shorts(320, &[1, 2, 3, 4, 5, 6])).file(),
        grey.clone().with(&[(262, 5), (277, 4), (278, 3), (284, 1)]).file(),
        grey.clone().and(text(270, "ImageJ=1\nimages=4\nslices=2\nframes=2")).file(),
        grey.clone().with(&[(277, 1)]).and(text(270, r#"{"shape": [2, 3, 4], "axes": "ZYX", "truncated": true}"#)).file(),
        grey.and(text(270, ome)).file(),
        Page::new([20, 2, 16], &deflated(&[1; 1024])).with(&[(259, 8), (317, 3), (322, 32), (323, 16), (339, 3)]).file(),
        Page::new([10, 1, 1], &[0, 0x1c, 0x30]).with(&[(259, 3), (266, 1), (292, 0)]).file(),
        Page::new([4, 1, 8], &[0xfe, 9, 0x80, 0, 1]).with(&[(259, 32773)]).file(),
        zip(&[("a.npy", &array)]),
        array,
        b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 2\nMAXVAL 300\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\0\x01\0\x02\0\x03\0\x04".to_vec(),
        b"P2 # note\n2 2 9\n1 2 3 4\nP4 9 1\n\x55\x80".to_vec(),
    ]
}

/// `IRONWARP_FUZZ=N` tries N changes of each seed.
#[test]
fn our_parsers_take_any_change_without_a_panic() {
    let (dir, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(3));
    let rounds: usize = std::env::var("IRONWARP_FUZZ").map_or(60, |rounds| rounds.parse().unwrap());
    for (kind, seed) in seeds().iter().enumerate() {
        for round in 0..rounds {
            let mut changed = seed.clone();
            for _ in 0..rng.usize(1..4) {
                changed[rng.usize(4..seed.len())] =
                    [0, 1, 2, 3, 4, 255, b'0', b'9', rng.u8(..), rng.u8(..)][rng.usize(..10)];
            }
            dir.write(&format!("in/{kind}-{round}.pam"), changed);
        }
    }
    let ran =
        dir.capped("blur in -o out --format tif --sigma 0 --device cpu --threads 2 --max-pixels 100000");
    let panics: Vec<&str> =
        ran.err.lines().filter(|line| line.contains("panicked") || line.contains("cannot handle")).collect();
    assert!(
        ran.status == Some(1) && ran.err.contains("files failed") && panics.is_empty(),
        "{:?} {panics:#?}",
        ran.status
    );
    // Whatever was written can be read again.
    dir.cpu("blur out -o again --sigma 0").out();
}
