//! CMYK, Lab and other RGB spaces, which become sRGB.

use super::made::{Page, holds, shorts};
use crate::{command::Scratch, support::devices};
use ironwarp::{Device, JpegOptions, jpeg_markers::segment};

/// Lab colours, and the sRGB that Little CMS gives for them.
const CYAN: ([i32; 3], [u8; 3]) = ([60, -20, -40], [0, 157, 215]);
const PAPER: ([i32; 3], [u8; 3]) = ([100, 0, 0], [255; 3]);
const BLACK: ([i32; 3], [u8; 3]) = ([20, 0, 0], [48; 3]);

/// An ICC profile of a press on which cyan ink gives `CYAN`, black covers it, and the other inks are clear. All four together
/// have the lightness `darkest`.
fn press_profile(darkest: i32) -> Vec<u8> {
    let numbers = |values: &[u32]| values.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<u8>>();
    let ramps = |count: usize| (0..=255).cycle().take(256 * count).collect::<Vec<u8>>();
    let corners = (0..16).flat_map(|inks| {
        let [lightness, a, b] = if inks == 15 {
            [darkest, 0, 0]
        } else if inks & 1 == 1 {
            BLACK.0
        } else if inks & 8 == 8 {
            CYAN.0
        } else {
            PAPER.0
        };
        [lightness * 255 / 100, a + 128, b + 128].map(|code| code as u8)
    });
    let identity = numbers(&[65536, 0, 0, 0, 65536, 0, 0, 0, 65536]);
    let table =
        [&b"mft1\0\0\0\0\x04\x03\x02\0"[..], &identity, &ramps(4), &corners.collect::<Vec<u8>>(), &ramps(3)]
            .concat();
    let mut header = [&numbers(&[144 + table.len() as u32, 0, 0x0210_0000])[..], b"prtrCMYKLab "].concat();
    header.extend(b"\x07\xea\0\x01\0\x01\0\0\0\0\0\0acsp");
    header.resize(68, 0);
    header.extend(numbers(&[0xf6d6, 0x10000, 0xd32d]));
    header.resize(128, 0);
    [&header[..], &numbers(&[1]), b"A2B0", &numbers(&[144, table.len() as u32]), &table].concat()
}

/// A flat picture of four components, each in the scan of a grey file.
fn four_components(levels: [u8; 4], transform: u8, profile: &[u8]) -> Vec<u8> {
    let grey = levels.map(|level| {
        Device::cpu().encode_jpeg((&[level; 64], [8, 8]), JpegOptions::new(100).unwrap()).unwrap()
    });
    let place = |file: &[u8], marker: u8| file.windows(2).position(|pair| pair == [0xff, marker]).unwrap();
    let mut file = grey[0][..place(&grey[0], 0xc0)].to_vec();
    file.extend(segment(0xee, &[b"Adobe\0\x64\0\0\0\0", &[transform]]).unwrap());
    for (part, number) in profile.chunks(1000).zip(1..) {
        file.extend(
            segment(0xe2, &[b"ICC_PROFILE\0", &[number, profile.len().div_ceil(1000) as u8], part]).unwrap(),
        );
    }
    file.extend(segment(0xc0, &[&[8, 0, 8, 0, 8, 4, 1, 17, 0, 2, 17, 0, 3, 17, 0, 4, 17, 0]]).unwrap());
    for (grey, component) in grey.iter().zip(1..) {
        file.extend(segment(0xda, &[&[1, component, 0, 0, 63, 0]]).unwrap());
        file.extend(&grey[place(grey, 0xda) + 10..grey.len() - 2]);
    }
    [&file[..], b"\xff\xd9"].concat()
}

/// Checks the first values of the file `name`, whose white is `255 * scale`, to within a level.
#[track_caller]
fn assert_colours(dir: &Scratch, name: &str, scale: f64, expected: &[u8]) {
    let got: Vec<f64> =
        dir.contents(name).1.split(' ').map(|value| value.parse::<f64>().unwrap() / scale).collect();
    let is_near = got.iter().zip(expected).all(|(got, &expected)| (got - f64::from(expected)).abs() <= 1.0);
    assert!(got.len() >= expected.len() && is_near, "{got:?} {expected:?}");
}

#[test]
fn a_cmyk_jpeg_goes_through_its_profile() {
    let (dir, profile) = (Scratch::new(), press_profile(0));
    // Adobe stores 255 for no ink. YCCK has the YCbCr of the first three inks, in which 0 is none.
    for (levels, transform, colour) in
        [([0, 255, 255, 255], 0, CYAN.1), ([0, 128, 128, 255], 2, PAPER.1), ([255, 128, 128, 255], 2, CYAN.1)]
    {
        let file = four_components(levels, transform, &profile);
        dir.write("in.jpg", &file);
        let ran = dir.run("resize in.jpg --size 1,1 -o out.png");
        assert_eq!((ran.out(), &*ran.err), ("", ""));
        assert_colours(&dir, "out.png", 1.0, &colour);
        assert!(!holds(&dir.read("out.png"), "iCCP"));
        for device in devices() {
            let pixels = device.decode_jpeg(&file).unwrap().to_vec::<u8>().unwrap();
            assert!(pixels.iter().zip(colour).all(|(got, expected)| got.abs_diff(expected) <= 1), "{device}");
        }
    }
    // The darkest colour of the press is black.
    dir.write("in.jpg", four_components([255, 255, 255, 0], 0, &press_profile(BLACK.0[0])));
    assert_colours(&dir, "in.jpg", 1.0, &[0; 3]);
    for unusable in [&[][..], &profile[..100]] {
        dir.write("in.jpg", four_components([0, 255, 255, 255], 0, unusable));
        dir.cpu("blur in.jpg -o out.png").warns("no CMYK profile");
        assert_colours(&dir, "out.png", 1.0, &[0, 255, 255]);
    }
}

#[test]
fn a_cmyk_tiff_goes_through_its_profile() {
    let dir = Scratch::new();
    let inks = [255, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255];
    let with_alpha: Vec<u8> = inks.chunks(4).flat_map(|pixel| [pixel, &[9]].concat()).collect();
    let deep: Vec<u8> = inks.iter().flat_map(|&ink| [ink; 2]).collect();
    let colours = [CYAN.1, PAPER.1, BLACK.1];
    for (page, scale, expected) in [
        (Page::new([3, 1, 8], &inks).with(&[(277, 4)]), 1.0, colours.concat()),
        (Page::new([3, 1, 16], &deep).with(&[(277, 4)]), 257.0, colours.concat()),
        (
            Page::new([3, 1, 8], &with_alpha).with(&[(277, 5), (338, 2)]),
            1.0,
            colours.map(|rgb| [&rgb[..], &[9]].concat()).concat(),
        ),
    ] {
        dir.write("in.tif", page.with(&[(262, 5)]).and((34675, 7, press_profile(0))).file());
        assert_eq!(dir.cpu("blur in.tif --sigma 0 --alpha independent -o out.tif").err, "");
        assert_colours(&dir, "out.tif", scale, &expected);
        assert!(!holds(&dir.read("out.tif"), "CMYK"));
    }
}

#[test]
fn lab_becomes_srgb() {
    let dir = Scratch::new();
    let expected = [CYAN.1, PAPER.1, BLACK.1].concat();
    for (photometric, bits, full, offset) in
        [(8, 8, 255, 0), (9, 8, 255, 128), (8, 16, 65535, 0), (9, 16, 65280, 128)]
    {
        let codes = [CYAN.0, PAPER.0, BLACK.0].map(|[lightness, a, b]| {
            [lightness * full / 100, (a + offset) << (bits - 8), (b + offset) << (bits - 8)]
        });
        let data: Vec<u8> =
            codes.as_flattened().iter().flat_map(|code| code.to_le_bytes()[..bits / 8].to_vec()).collect();
        dir.write(
            "in.tif",
            Page::new([3, 1, bits as u16], &data).with(&[(262, photometric), (277, 3)]).file(),
        );
        dir.cpu("blur in.tif --sigma 0 -o out.png").out();
        assert_colours(&dir, "out.png", if bits == 8 { 1.0 } else { 257.0 }, &expected);
    }
    dir.reads(
        Page::new([2, 1, 8], &[51, 255]).with(&[(262, 8)]).and(shorts(318, &[1, 2])).file(),
        "1x2",
        "48 255",
    );
}

#[test]
fn a_format_without_a_profile_gets_srgb() {
    use image::{ExtendedColorType, ImageEncoder, codecs::png::PngEncoder};
    use moxcms::ColorProfile;
    let dir = Scratch::new();
    // The sRGB of Display P3 is from the two spaces' published matrices.
    for (profile, expected) in
        [(ColorProfile::new_display_p3(), [215, 93, 31]), (ColorProfile::new_srgb(), [200, 100, 50])]
    {
        let deep = [200_u16, 100, 50].map(|level| level * 257);
        for (pixel, colour) in [
            (&[200, 100, 50][..], ExtendedColorType::Rgb8),
            (&[200, 100, 50, 255], ExtendedColorType::Rgba8),
            (bytemuck::cast_slice(&deep), ExtendedColorType::Rgb16),
        ] {
            let mut file = Vec::new();
            let mut encoder = PngEncoder::new(&mut file);
            encoder.set_icc_profile(profile.encode().unwrap()).unwrap();
            encoder.write_image(pixel, 1, 1, colour).unwrap();
            dir.write("in.png", file);
            for output in ["out.bmp", "out.gif", "out.ppm"] {
                dir.cpu(&format!("blur in.png --sigma 0 -o {output}")).out();
                let got = image::open(dir.path(output)).unwrap().to_rgb8();
                assert_eq!(got[(0, 0)].0, expected, "{colour:?} to {output}");
            }
        }
    }
}
