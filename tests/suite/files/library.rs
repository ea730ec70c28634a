//! `ironwarp::formats`: whole files and bytes.

use super::{
    made::{Page, fraction, holds, npy, shorts, text, tiff},
    pattern, public_images,
};
use crate::{command::Scratch, support::devices};
use image::{ExtendedColorType, ImageEncoder, codecs::jpeg::JpegEncoder, codecs::png::PngEncoder};
use ironwarp::{
    DType, Device, Error, ErrorKind, JpegOptions, Missing, Subsampling, Tensor,
    formats::{self, Decimal, Format, ReadOptions, WriteOptions},
};
use std::{fmt::Debug, fs, io};

pub fn ramp(device: &Device, shape: &[usize], dtype: DType) -> Tensor {
    let values: Vec<u8> = (0..shape.iter().product()).map(|i: usize| (i * 7 % 251) as u8).collect();
    device.tensor((&values, shape)).unwrap().convert(dtype).unwrap()
}

pub fn contents(tensor: &Tensor) -> (Vec<usize>, DType, Vec<u64>) {
    let values = tensor.convert(DType::F64).unwrap().to_vec::<f64>().unwrap();
    let bits = |value: f64| if value.is_nan() { u64::MAX } else { value.to_bits() };
    (tensor.shape().to_vec(), tensor.dtype(), values.into_iter().map(bits).collect())
}

#[track_caller]
pub fn refused<T: Debug>(outcome: ironwarp::Result<T>, kind: ErrorKind, words: &[&str]) -> Error {
    let error = outcome.unwrap_err();
    let text = error.to_string();
    assert!(
        error.kind() == kind && words.iter().all(|word| text.contains(word)) && !text.contains(" --"),
        "{error:?}"
    );
    error
}

#[test]
fn every_format_gives_back_what_it_holds_on_every_device() {
    let dir = Scratch::new();
    let cases: [(&str, &[usize], DType); 9] = [
        ("png tif pam npy", &[5, 6, 4], DType::U16),
        ("png tif webp bmp ppm", &[5, 6, 3], DType::U8),
        ("png tif pgm pnm", &[5, 6], DType::U8),
        ("png tif webp", &[2, 5, 6, 3], DType::U8),
        ("tif npy", &[2, 3, 5, 6], DType::F32),
        ("tif npy", &[3, 5, 6], DType::I64),
        ("csv tsv txt npy", &[5, 6], DType::F64),
        ("npy", &[], DType::I32),
        ("npy", &[3, 0, 5], DType::F16),
    ];
    for (device, (extensions, shape, dtype)) in
        devices().iter().flat_map(|device| cases.map(|case| (device, case)))
    {
        let tensor = ramp(device, shape, dtype);
        for extension in extensions.split(' ') {
            let path = dir.path(&format!("a.{extension}"));
            assert_eq!(formats::write(&path, &tensor).unwrap(), [""; 0], "{extension}");
            let encoded = formats::encode(&tensor, extension.parse().unwrap()).unwrap();
            assert!(encoded.bytes == fs::read(&path).unwrap(), "{extension}");
            for back in
                [formats::read(device, &path).unwrap(), formats::decode(device, &encoded.bytes).unwrap()]
            {
                assert_eq!(contents(&back.tensor), contents(&tensor), "{extension} on {device}");
                assert_eq!(
                    (back.tensor.device().to_string(), back.warnings),
                    (device.to_string(), Vec::new())
                );
            }
        }
    }
}

#[test]
fn jpeg_is_that_of_the_devices_own_codec() {
    let dir = Scratch::new();
    for device in devices() {
        let picture = ramp(&device, &[9, 2, 20, 3], DType::U8).select(1, 1).unwrap();
        let expected = picture.encode_jpeg(JpegOptions::new(95).unwrap()).unwrap();
        let options = WriteOptions::new().with_quality(95).with_subsampling(Subsampling::Yuv420);
        options.write(dir.path("a.jpeg"), &picture).unwrap();
        assert!(dir.read("a.jpeg") == expected);
        let back = formats::read(&device, dir.path("a.jpeg")).unwrap();
        assert_eq!(contents(&back.tensor), contents(&device.decode_jpeg(&expected).unwrap()));
        assert_eq!((back.metadata.format(), back.metadata.axes().unwrap()), (Format::Jpeg, "yxc".to_owned()));
    }
}

#[test]
fn a_batch_of_mixed_formats_has_a_result_for_each() {
    for device in devices() {
        let [grey, colour] = [&[8, 9][..], &[8, 9, 3]].map(|shape| ramp(&device, shape, DType::U8));
        let file = |tensor: &Tensor, format: Format| formats::encode(tensor, format).unwrap().bytes;
        let (jpeg, png) = (file(&colour, Format::Jpeg), file(&colour, Format::Png));
        let files = [
            file(&grey, Format::Jpeg),
            png[..png.len() / 2].to_vec(),
            file(&grey, Format::Png),
            jpeg[..jpeg.len() - 30].to_vec(),
            b"404\n".to_vec(),
            jpeg.clone(),
            Vec::new(),
            file(&colour, Format::Tiff),
        ];
        let results = ReadOptions::new().with_rgb(true).decode_batch(&device, &files);
        let repeated = |grey: Tensor| grey.reshape([8, 9, 1]).unwrap().broadcast([8, 9, 3]).unwrap();
        let expected = [
            Some(repeated(device.decode_jpeg(&files[0]).unwrap())),
            None,
            Some(repeated(grey.clone())),
            None,
            None,
            Some(device.decode_jpeg(&jpeg).unwrap()),
            None,
            Some(colour.clone()),
        ];
        assert_eq!(results.len(), expected.len());
        for (index, (result, expected)) in results.into_iter().zip(expected).enumerate() {
            let got = result
                .map(|it| (contents(&it.tensor), it.metadata.shape().to_vec()))
                .map_err(|why| why.kind());
            assert_eq!(
                got,
                expected.map(|it| (contents(&it), vec![8, 9, 3])).ok_or(ErrorKind::InvalidData),
                "{index}"
            );
        }

        let (stack, deep) = (ramp(&device, &[2, 8, 9, 3], DType::U8), ramp(&device, &[8, 9], DType::U16));
        let views = [colour.view(), stack.view(), deep.view(), grey.view()];
        let mut encoded = WriteOptions::new().encode_batch(&device, &views, Format::Jpeg);
        refused(encoded.remove(1), ErrorKind::InvalidArgument, &["2 frames"]);
        let [first, second, third] = <[_; 3]>::try_from(encoded).unwrap().map(Result::unwrap);
        assert!(first.bytes == jpeg && third.bytes == files[0] && second.warnings[0].contains("16-bit"));
    }
}

#[test]
fn rgb_is_what_a_viewer_shows() {
    let (cpu, options) = (Device::cpu(), ReadOptions::new().with_rgb(true));
    let rgb = |file: Vec<u8>| options.decode(&cpu, &file).unwrap().tensor.to_vec::<u8>().unwrap();
    let png = |samples: &[u16], channels: usize| {
        formats::encode(&cpu.tensor((samples, [1, 2, channels])).unwrap(), Format::Png).unwrap().bytes
    };
    assert_eq!(rgb(png(&[257, 65535], 1)), [1, 1, 1, 255, 255, 255]);
    assert_eq!(rgb(png(&[514, 65535, 0, 0], 2)), [2, 2, 2, 255, 255, 255]);
    let page = Page::new([2, 1, 8], &[5, 200]);
    assert_eq!(rgb(page.clone().with(&[(262, 0)]).file()), [250, 250, 250, 55, 55, 55]);
    assert_eq!(rgb(page.and(text(42113, "5")).file()), [255, 255, 255, 200, 200, 200]);
    assert_eq!(rgb(b"P5 1 1 15\n\x03".to_vec()), [51; 3]);
    let twelve_bits = options.clone().with_white(4095.0).decode(&cpu, &png(&[0, 4095], 1)).unwrap();
    assert_eq!(twelve_bits.tensor.to_vec::<u8>().unwrap(), [0, 0, 0, 255, 255, 255]);
    let bands = Page::new([1, 1, 8], &[0; 5]).with(&[(277, 5)]).file();
    refused(options.decode(&cpu, &bands), ErrorKind::Unsupported, &["5 bands"]);
}

#[test]
fn orientation_is_applied_unless_it_is_left_aside() {
    let (dir, picture) = (Scratch::new(), pattern(16, 8).to_rgb8());
    let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let (mut jpeg, mut png) = (Vec::new(), Vec::new());
    fn encode(mut encoder: impl ImageEncoder, exif: &[u8], pixels: &[u8]) {
        encoder.set_exif_metadata(exif.to_vec()).unwrap();
        encoder.write_image(pixels, 16, 8, ExtendedColorType::Rgb8).unwrap()
    }
    encode(JpegEncoder::new(&mut jpeg), exif, &picture);
    encode(PngEncoder::new(&mut png), exif, &picture);
    let tiff = Page::new([16, 8, 8], &picture).with(&[(262, 2), (274, 6), (277, 3)]).file();
    for (device, file) in devices().iter().flat_map(|device| [&jpeg, &png, &tiff].map(|file| (device, file)))
    {
        dir.write("in", file);
        let [upright, stored] = [true, false].map(|orients| {
            let options = ReadOptions::new().with_orientation(orients);
            let decoded = options.decode(device, file).unwrap().tensor;
            assert_eq!(contents(&options.read(device, dir.path("in")).unwrap().tensor), contents(&decoded));
            decoded
        });
        assert_eq!(stored.shape(), [8, 16, 3]);
        assert_eq!(contents(&upright), contents(&stored.flip(0).unwrap().permute([1, 0, 2]).unwrap()));
    }
}

#[test]
fn missing_samples_are_nan_and_are_declared_again() {
    let (dir, cpu) = (Scratch::new(), Device::cpu());
    let heights = cpu.tensor((&[7_i16, -9999, 9], [1, 3])).unwrap();
    WriteOptions::new().with_missing(Missing::new(-9999.0)).write(dir.path("a.tif"), &heights).unwrap();
    let read = formats::read(&cpu, dir.path("a.tif")).unwrap();
    let with_nan = cpu.tensor((&[7.0, f32::NAN, 9.0], [1, 3])).unwrap();
    assert_eq!(contents(&read.tensor), contents(&with_nan));
    assert!(read.warnings[0].contains("-9999") && read.warnings[0].contains("missing=none"), "{read:?}");
    assert!(read.metadata.has_missing() && read.metadata.no_data().map(Missing::value) == Some(-9999.0));

    let stored = ReadOptions::new().with_missing(None).read(&cpu, dir.path("a.tif")).unwrap();
    assert_eq!((contents(&stored.tensor), stored.warnings), (contents(&heights), Vec::new()));
    let other = ReadOptions::new().with_missing(Missing::new(9.0)).read(&cpu, dir.path("a.tif")).unwrap();
    assert_eq!(contents(&other.tensor), contents(&cpu.tensor((&[7.0, -9999.0, f32::NAN], [1, 3])).unwrap()));

    let carrying = WriteOptions::new().with_metadata(&read.metadata);
    carrying.write(dir.path("b.tif"), &read.tensor).unwrap();
    assert_eq!(dir.cpu("reduce b.tif").out(), "16\n");
    assert!(carrying.write(dir.path("b.tif"), &heights).unwrap()[0].contains("missing samples"));
    WriteOptions::new().with_white(255.0).write(dir.path("a.png"), &with_nan).unwrap();
    assert_eq!(
        formats::read(&cpu, dir.path("a.png")).unwrap().tensor.to_vec::<u8>().unwrap(),
        [7, 255, 0, 0, 9, 255]
    );
    refused(
        carrying.with_missing(Missing::new(0.5)).encode(&heights, Format::Tiff),
        ErrorKind::InvalidArgument,
        &["0.5"],
    );
}

#[test]
fn a_palette_gives_its_colours_or_its_indices() {
    let (cpu, colours) = (Device::cpu(), shorts(320, &[65535, 0, 0, 257, 0, 514]));
    let file = Page::new([2, 1, 1], &[0x40]).with(&[(262, 3)]).and(colours).file();
    let expected = [255, 0, 0, 0, 1, 2];
    assert_eq!(formats::decode(&cpu, &file).unwrap().tensor.to_vec::<u8>().unwrap(), expected);
    let indices = ReadOptions::new().with_indices(true).decode(&cpu, &file).unwrap();
    assert_eq!(indices.tensor.to_vec::<u8>().unwrap(), [0, 1]);
    let png = WriteOptions::new()
        .with_metadata(&indices.metadata)
        .encode(&indices.tensor, Format::Png)
        .unwrap()
        .bytes;
    assert!(holds(&png, "PLTE") && image::load_from_memory(&png).unwrap().as_bytes() == expected);
}

#[test]
fn metadata_is_carried_to_a_result_of_which_it_is_true() {
    let cpu = Device::cpu();
    let page = Page::new([4, 2, 8], &[9; 8]).and(fraction(282, 100, 1)).and(fraction(283, 100, 1));
    let first = page.clone().and(text(270, "ImageJ=1.54\nimages=3\nslices=3\nspacing=2.5\nunit=um\n"));
    let stack = formats::decode(&cpu, &tiff(&[first, page.clone(), page])).unwrap();
    assert_eq!(stack.metadata.axes().unwrap(), "zyx");
    let written = |metadata: &formats::Metadata, shape: &[usize], format: Format| {
        WriteOptions::new().with_metadata(metadata).encode(&ramp(&cpu, shape, DType::F32), format)
    };
    assert!(holds(&written(&stack.metadata, &[3, 2, 4], Format::Tiff).unwrap().bytes, "spacing=2.5"));
    refused(written(&stack.metadata, &[2, 4], Format::Tiff), ErrorKind::Mismatch, &["[3, 2, 4]"]);
    assert!(
        written(&stack.metadata, &[3, 2, 4], Format::Npy).unwrap().warnings.concat().contains("description")
    );

    let projection = stack.metadata.reduced([0]).unwrap().resized([4, 8]).unwrap();
    let file = written(&projection, &[4, 8], Format::Tiff).unwrap().bytes;
    assert!(holds(&file, "unit=um") && !holds(&file, "spacing") && holds(&file, [200, 0, 0, 0, 1, 0, 0, 0]));
    // The floats keep the white of the bytes that they were made from.
    let png = written(&projection, &[4, 8], Format::Png).unwrap().bytes;
    assert_eq!(
        contents(&formats::decode(&cpu, &png).unwrap().tensor),
        contents(&ramp(&cpu, &[4, 8], DType::U8))
    );
}

#[test]
fn a_series_a_frame_and_a_table_are_chosen_by_options() {
    let (cpu, options) = (Device::cpu(), ReadOptions::new);
    let file = tiff(&[Page::new([2, 1, 8], &[1, 2]), Page::new([1, 1, 8], &[3]), Page::new([1, 1, 8], &[4])]);
    refused(formats::decode(&cpu, &file), ErrorKind::Unsupported, &["2 arrays", "`series`"]);
    let frame = options().with_series(1).with_frame(1).decode(&cpu, &file).unwrap().tensor;
    assert_eq!((frame.shape(), frame.scalar::<u8>().unwrap()), (&[1, 1][..], 4));
    refused(options().with_series(2).decode(&cpu, &file), ErrorKind::InvalidArgument, &["no series 2"]);
    refused(
        options().with_series(0).with_frame(1).decode(&cpu, &file),
        ErrorKind::InvalidArgument,
        &["no frame 1"],
    );
    refused(
        options().with_series(0).with_axes("xy").decode(&cpu, &file),
        ErrorKind::InvalidArgument,
        &["`xy`"],
    );

    refused(formats::decode(&cpu, b"1,5\n2,5\n"), ErrorKind::InvalidData, &["decimal=comma"]);
    let column = options().with_decimal(Decimal::Comma).decode(&cpu, b"1,5\n2,5\n").unwrap();
    assert_eq!(column.tensor.to_vec::<f64>().unwrap(), [1.5, 2.5]);
}

#[test]
fn errors_have_a_kind_and_name_the_file() {
    let (dir, cpu) = (Scratch::new(), Device::cpu());
    let read = |name: &str| formats::read(&cpu, dir.path(name));
    assert_eq!(
        refused(read("absent.png"), ErrorKind::Io, &["absent.png"]).io_kind(),
        Some(io::ErrorKind::NotFound)
    );
    assert_eq!(refused(read(""), ErrorKind::Io, &["folder"]).io_kind(), Some(io::ErrorKind::IsADirectory));
    for (file, kind, words) in [
        (npy("<u2", "4, 4", &[0; 31]), ErrorKind::InvalidData, "truncated"),
        (vec![0, 1, 2], ErrorKind::InvalidData, "not a PNG"),
        (Page::new([1, 1, 8], &[0]).with(&[(259, 34712)]).file(), ErrorKind::Unsupported, "JPEG 2000"),
        (b"P5 100000 100000 255\n".to_vec(), ErrorKind::TooLarge, "`max_pixels`"),
    ] {
        dir.write("bad--axes", file);
        refused(read("bad--axes"), kind, &["bad--axes", words]);
    }

    let stack = ramp(&cpu, &[2, 5, 6], DType::F32);
    let write = |name: &str| formats::write(dir.path(name), &stack);
    assert_eq!(
        refused(write("no/a.tif"), ErrorKind::Io, &["a.tif"]).io_kind(),
        Some(io::ErrorKind::NotFound)
    );
    refused(write("a.xyz"), ErrorKind::InvalidArgument, &["a.xyz", "png"]);
    refused(write("a.png"), ErrorKind::InvalidArgument, &["a.png", "`axes`"]);
    refused(
        WriteOptions::new().with_axes("nyx").encode(&stack, Format::Png),
        ErrorKind::InvalidArgument,
        &["white=255"],
    );
    assert_eq!(dir.list(""), ["bad--axes"]);
}

#[test]
fn every_public_image_is_read_as_the_command_reads_it() {
    let (dir, cpu) = (Scratch::new(), Device::cpu());
    for path in public_images(&["exif", "jpeg", "other", "pngsuite", "tiff"]) {
        let ran = dir.cpu(&format!(
            "blur '{}' --sigma 0 --alpha independent --missing none -o out.npy",
            path.display()
        ));
        let read = ReadOptions::new().with_missing(None).read(&cpu, &path);
        assert_eq!(read.is_ok(), ran.status == Some(0), "{path:?} {read:?}");
        let Ok(read) = read else { continue };
        assert!(
            contents(&read.tensor) == contents(&formats::read(&cpu, dir.path("out.npy")).unwrap().tensor),
            "{path:?}"
        );
        let rgb = ReadOptions::new()
            .with_rgb(true)
            .with_white(255.0)
            .with_frame(0)
            .decode(&cpu, &fs::read(&path).unwrap());
        assert!(rgb.as_ref().is_ok_and(|rgb| matches!(rgb.tensor.shape(), [_, _, 3])), "{path:?} {rgb:?}");
    }
}
