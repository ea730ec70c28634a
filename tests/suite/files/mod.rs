//! Image files: what carries over, and what is refused.

mod chains;
mod colour;
mod damage;
mod geography;
mod jpeg;
mod large;
mod library;
mod linear;
pub mod made;
mod microscopy;
mod originals;
mod pictures;
mod places;
mod refusals;
mod streaming;
mod tiff;
mod values;
mod windows;

use crate::{
    command::Scratch,
    filters::reals,
    oracle::Recipe,
    support::{devices, is_slow, skip},
};
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageReader, codecs};
use ironwarp::{DType, Device, Jpeg, Tensor};
use std::{env, fs, path::Path, path::PathBuf};

fn pattern(width: u32, height: u32) -> DynamicImage {
    image::ImageBuffer::from_fn(width, height, |x, y| {
        image::Rgba([x * 4001, y * 7001, x * y * 301, 65535 - x * 900].map(|v| v as u16))
    })
    .into()
}

/// Decoders of JPEG differ in their last bits. `jpegs` holds ours to libjpeg-turbo.
fn as_stored(file: &[u8]) -> DynamicImage {
    let Ok(jpeg) = Jpeg::new(file).map(Jpeg::without_orientation) else {
        return image::load_from_memory(file).unwrap();
    };
    let mut pixels = Tensor::zeros(&Device::cpu(), jpeg.shape(), DType::U8).unwrap();
    Device::cpu().decode_jpeg_into(&jpeg, &mut pixels).and_then(|()| pixels.to_image()).unwrap()
}

fn profile(path: &Path) -> Option<Vec<u8>> {
    ImageReader::open(path).unwrap().with_guessed_format().unwrap().into_decoder().ok()?.icc_profile().ok()?
}

#[test]
fn depth_and_channels_carry_over_or_are_reported() {
    let (dir, deep) = (Scratch::new(), pattern(13, 9));
    let kinds: [DynamicImage; 5] = [
        deep.to_luma8().into(),
        deep.to_rgb8().into(),
        deep.to_luma_alpha16().into(),
        deep.to_rgb16().into(),
        deep.clone(),
    ];
    for (image, extensions) in
        kinds.iter().zip(["tif pgm npy", "bmp webp ppm", "tif pam", "tif ppm", "tif npy"])
    {
        image.save(dir.path("in.png")).unwrap();
        for extension in extensions.split(' ') {
            // Recognised by content.
            let there = dir.cpu(&format!("blur in.png --sigma 0 -o mid.{extension}"));
            let back =
                dir.piped("blur - --sigma 0 --device cpu -o out.png", &dir.read(&format!("mid.{extension}")));
            assert_eq!([there.out(), &there.err, back.out(), &back.err], [""; 4]);
            assert!(
                image::open(dir.path("out.png")).unwrap() == *image,
                "{:?} through {extension}",
                image.color()
            );
        }
    }
    let lossy = dir.cpu("blur in.png -o out.jpg");
    lossy.warns("16-bit depth");
    lossy.warns("alpha channel");
    let [low, high] = [10, 100]
        .map(|quality| dir.cpu(&format!("blur in.png -o - --format jpg --quality {quality}")).bytes.len());
    assert!(0 < low && low < high);

    dir.write("impulse.pgm", b"P5 3 1 65535\n\0\0\xff\xff\0\0");
    dir.run("blur impulse.pgm --sigma 0.5 --radius 1 -o impulse.png").out();
    let got = image::open(dir.path("impulse.png")).unwrap();
    assert!(
        got.as_luma16()
            .unwrap()
            .iter()
            .zip([6980, 51575, 6980])
            .all(|(got, expected)| got.abs_diff(expected) <= 1)
    );
}

#[test]
fn alpha_weighs_images_but_not_arrays() {
    let dir = Scratch::new();
    image::RgbaImage::from_raw(2, 1, vec![255, 255, 255, 255, 255, 0, 0, 0])
        .unwrap()
        .save(dir.path("in.png"))
        .unwrap();
    dir.cpu("blur in.png --sigma 0 -o in.npy").out();
    let green = |args: &str| {
        dir.run(&format!("blur {args} -o - --format txt")).out().split(' ').nth(5).unwrap() == "255"
    };
    assert_eq!(
        ["in.png", "in.png --alpha independent", "in.npy", "in.npy --alpha weighted"].map(green),
        [true, false, false, true]
    );
}

#[test]
fn orientation_is_applied_and_the_profile_kept() {
    let (dir, icc) = (Scratch::new(), (0..70_000).map(|i| (i % 251) as u8).collect::<Vec<u8>>());
    for code in 1..=8 {
        let mut file = Vec::new();
        let mut encoder = codecs::jpeg::JpegEncoder::new(&mut file);
        encoder.set_icc_profile(icc.clone()).unwrap();
        encoder
            .set_exif_metadata(
                [&b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"[..], &[code, 0, 0, 0, 0, 0, 0, 0]]
                    .concat(),
            )
            .unwrap();
        encoder.write_image(&pattern(16, 8).to_rgb8(), 16, 8, ExtendedColorType::Rgb8).unwrap();
        dir.write("in.jpg", &file);
        dir.cpu("blur in.jpg --sigma 0 -o out.png").out();
        let mut expected = as_stored(&file);
        expected.apply_orientation(image::metadata::Orientation::from_exif(code).unwrap());
        assert!(
            image::open(dir.path("out.png")).unwrap() == expected && (expected.width() == 8) == (code > 4),
            "{code}"
        );
    }
    for extension in ["jpg", "webp", "tif"] {
        dir.cpu(&format!("blur out.png -o mid.{extension}")).out();
        dir.cpu(&format!("blur mid.{extension} -o end.png")).out();
        assert_eq!(profile(&dir.path("end.png")), Some(icc.clone()), "{extension}");
    }
    dir.cpu("blur out.png -o end.bmp").warns("ICC profile");
}

#[test]
fn frames_are_all_kept_or_refused() {
    let (dir, mut file) = (Scratch::new(), Vec::new());
    let frame =
        |level: u8| image::Frame::new(image::RgbaImage::from_pixel(5, 4, image::Rgba([level, 0, 0, 255])));
    codecs::gif::GifEncoder::new(&mut file).encode_frames([10, 100, 200].map(frame)).unwrap();
    dir.write("0.gif", file);
    for step in ["0.gif -o 1.webp", "1.webp -o 2.png", "2.png -o 3.tif", "3.tif -o 4.gif"] {
        dir.run(&format!("blur {step}")).out();
    }
    let frames = image::AnimationDecoder::into_frames(
        codecs::gif::GifDecoder::new(std::io::Cursor::new(dir.read("4.gif"))).unwrap(),
    );
    assert_eq!(frames.map(|frame| frame.unwrap().buffer()[(4, 3)][0]).collect::<Vec<_>>(), [10, 100, 200]);
    dir.cpu("blur 0.gif -o one.jpg").fails(1, &["0.gif", "3 frames"]);
    assert_eq!(dir.contents("3.tif").0, "3x4x5x4");
    assert_eq!(dir.piped("reduce - --device cpu", b"P5 1 1 255\naP5 1 1 255\nb").out(), "195\n");
}

pub fn public_images(folders: &[&str]) -> Vec<PathBuf> {
    let Some(root) = env::var_os("IRONWARP_TEST_IMAGES") else {
        skip("IRONWARP_TEST_IMAGES names no folder of public images");
        return Vec::new();
    };
    let root = fs::canonicalize(root).unwrap();
    folders
        .iter()
        .flat_map(|folder| fs::read_dir(root.join(folder)).unwrap())
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn every_public_image_keeps_its_depth_profile_and_orientation() {
    let dir = Scratch::new();
    for path in public_images(&["exif", "jpeg", "other", "pngsuite", "tiff"]) {
        let ran = dir.cpu(&format!("blur '{}' --sigma 0 -o out.tif", path.display()));
        assert!(ran.status == Some(0) && !ran.err.contains("depth"), "{path:?} {ran:?}");
        // What the `image` crate can read must come back the same.
        if image::open(&path).is_err() {
            continue;
        }
        let mut expected = as_stored(&fs::read(&path).unwrap());
        if !ran.err.contains("CMYK")
            && !ran.err.contains("animation")
            && !path.to_string_lossy().contains("multipage")
        {
            expected.apply_orientation(
                ImageReader::open(&path).unwrap().into_decoder().unwrap().orientation().unwrap(),
            );
            dir.cpu("blur out.tif --sigma 0 -o out.png").out();
            assert!(image::open(dir.path("out.png")).unwrap() == expected, "{path:?}");
            assert!(profile(&path).is_none_or(|icc| Some(icc) == profile(&dir.path("out.png"))), "{path:?}");
        }
    }
}

#[test]
fn public_photos_blur_within_the_bound() {
    let dir = Scratch::new();
    for (path, device) in public_images(&["photos"])
        .iter()
        .flat_map(|path| devices().into_iter().map(move |device| (path, device)))
    {
        let photo = as_stored(&fs::read(path).unwrap());
        if is_slow(&device) && photo.width() > 500 {
            skip(&format!("{} is too large for the simulator", path.display()));
            continue;
        }
        dir.run(&format!("blur '{}' -o out.png --sigma 4 --device {device}", path.display())).out();
        let (shape, got) =
            ([photo.width() as usize, photo.height() as usize, 3], image::open(dir.path("out.png")).unwrap());
        Recipe::gaussian(4.0)
            .check(&reals(photo.as_bytes()), shape, &reals(got.as_bytes()), Some(255.0), 0.75)
            .unwrap();
    }
}
