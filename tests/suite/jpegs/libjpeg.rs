//! JPEG against libjpeg-turbo itself.

use crate::{
    files::public_images,
    peers::{numbers, python},
    support::{assert_same, is_simulated, is_slow, skip, variants},
};
use ironwarp::{Jpeg, JpegOptions, Subsampling};
use std::sync::LazyLock;

const SCRIPT: &str = include_str!("../../libjpeg.py");

pub struct Case {
    pub how: String,
    pub file: Vec<u8>,
    shape: Vec<usize>,
    pixels: Vec<u8>,
}

fn parse(output: Option<String>) -> Vec<Case> {
    let bytes =
        |hex: &str| (0..hex.len() / 2).map(|i| u8::from_str_radix(&hex[2 * i..][..2], 16).unwrap()).collect();
    let case = |line: &str| {
        let [how, file, shape, pixels] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let shape = numbers(&shape.split(' ').collect::<Vec<_>>());
        Case { how: how.into(), file: bytes(file), shape, pixels: bytes(pixels) }
    };
    output.unwrap_or_default().lines().map(case).collect()
}

/// None, if there are no peers.
pub static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| parse(python(SCRIPT, &[])));

#[test]
fn every_kind_of_file_gives_its_pixels() {
    let all: Vec<&Case> = CASES.iter().filter(|case| !case.how.starts_with("encoded")).collect();
    assert!(matches!(all.len(), 0 | 336));
    for device in variants() {
        let cases: Vec<&Case> = all.iter().copied().step_by(if is_slow(&device) { 3 } else { 1 }).collect();
        let pictures = device.decode_jpeg_batch(&cases.iter().map(|case| &case.file).collect::<Vec<_>>());
        for (index, (case, picture)) in cases.iter().zip(pictures).enumerate() {
            assert_eq!(Jpeg::new(&case.file).unwrap().suits_gpu(), case.how == "gpu", "{index}");
            let picture = picture.unwrap();
            assert_eq!(picture.shape(), case.shape);
            assert_same(&picture.to_vec::<u8>().unwrap(), &case.pixels, (&device, index, &case.shape));
        }
    }
}

#[test]
fn a_picture_gives_its_file() {
    for device in variants() {
        for case in CASES.iter().step_by(if is_slow(&device) { 5 } else { 1 }) {
            let Some(settings) = case.how.strip_prefix("encoded ") else { continue };
            let [quality, kind] = numbers::<u8>(&settings.split(' ').collect::<Vec<_>>())[..] else {
                panic!()
            };
            let subsampling =
                [Subsampling::Yuv444, Subsampling::Yuv422, Subsampling::Yuv420][usize::from(kind)];
            let options = JpegOptions::new(quality).unwrap().with_subsampling(subsampling);
            let file = device.encode_jpeg((&case.pixels, &case.shape), options).unwrap();
            assert_same(&file, &case.file, (&device, options, &case.shape));
        }
    }
}

#[test]
fn public_files_give_their_pixels() {
    let mut paths = public_images(&["exif", "jpeg", "photos"]);
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jpg"));
    let cases = if paths.is_empty() { Vec::new() } else { parse(python(SCRIPT, &paths)) };
    for (device, case) in variants().iter().flat_map(|device| cases.iter().map(move |case| (device, case))) {
        if is_simulated(device) && case.file.len() > 120_000 {
            skip(&format!("{} is too large for the simulator", case.how));
            continue;
        }
        let picture = device.decode_jpeg(&case.file).unwrap();
        assert_eq!(picture.shape(), case.shape);
        assert_same(&picture.to_vec::<u8>().unwrap(), &case.pixels, (device, &case.how));
    }
}
