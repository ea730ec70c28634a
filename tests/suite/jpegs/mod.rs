//! JPEG in the library: the same on every device, whatever the bytes.

mod libjpeg;

use crate::support::{around, assert_fails, assert_same, cases, devices, fast_devices, gpus, is_slow};
use fastrand::Rng;
use ironwarp::{DType, Device, ErrorKind, IntoView, Jpeg, JpegOptions, Subsampling, Tensor};
use std::env;

/// Slopes with more or less noise, between plain bands.
fn picture(rng: &mut Rng, shape: &[usize]) -> Vec<u8> {
    let (row, noise) = (shape[1..].iter().product::<usize>(), *rng.choice(&[0, 8, 255]).unwrap());
    let (band, level) = (rng.usize(1..=shape[0]), rng.u8(..));
    let sample = |i: usize| match i / row / band % 2 {
        0 => ((i % row + i / row) as u8).wrapping_add(rng.u8(..=noise)),
        _ => level,
    };
    (0..shape[0] * row).map(sample).collect()
}

fn random_options(rng: &mut Rng) -> JpegOptions {
    let subsampling = *rng.choice(&[Subsampling::Yuv444, Subsampling::Yuv422, Subsampling::Yuv420]).unwrap();
    JpegOptions::new(*rng.choice(&[1, 50, 90, 100]).unwrap()).unwrap().with_subsampling(subsampling)
}

fn random_shape(rng: &mut Rng, most: usize) -> Vec<usize> {
    let [height, width] = [(); 2].map(|()| around(rng, &[8, 16, 32, 128, 256, 1024], most));
    [height, width, 3][..if rng.u8(..4) == 0 { 2 } else { 3 }].to_vec()
}

fn random_file(rng: &mut Rng, shape: &[usize]) -> Vec<u8> {
    Device::cpu().encode_jpeg((&picture(rng, shape), shape), random_options(rng)).unwrap()
}

/// The pixels, or the error's kind and text.
fn outcomes(device: &Device, files: &[Vec<u8>]) -> Vec<Result<Vec<u8>, (ErrorKind, String)>> {
    let pixels = |picture: ironwarp::Result<Tensor>| picture?.to_vec::<u8>();
    let described = |why: ironwarp::Error| (why.kind(), why.to_string());
    device.decode_jpeg_batch(files).into_iter().map(|picture| pixels(picture).map_err(described)).collect()
}

fn agrees_with_the_cpu(device: &Device, rng: &mut Rng, shapes: &[Vec<usize>]) {
    let (cpu, options) = (Device::cpu(), random_options(rng));
    let pixels: Vec<Vec<u8>> = shapes.iter().map(|shape| picture(rng, shape)).collect();
    let views: Vec<_> = pixels.iter().zip(shapes).map(|picture| picture.into_view().unwrap()).collect();
    let encoded = |device: &Device| device.encode_jpeg_batch(&views, options).into_iter().map(Result::unwrap);
    let files: Vec<Vec<u8>> = encoded(&cpu).collect();
    assert!(encoded(device).eq(files.clone()), "{shapes:?} {options:?}");
    let decoded = outcomes(&cpu, &files);
    assert!(
        decoded.iter().all(Result::is_ok) && outcomes(device, &files) == decoded,
        "{shapes:?} {options:?}"
    );
}

#[test]
fn a_gpu_gives_the_cpus_files_and_pixels() {
    for device in gpus() {
        for seed in cases(&device, 8) {
            let (rng, most) = (&mut Rng::with_seed(seed), if is_slow(&device) { 256 } else { 1100 });
            let shapes: Vec<_> = (0..rng.usize(1..5)).map(|_| random_shape(rng, most)).collect();
            agrees_with_the_cpu(&device, rng, &shapes);
        }
    }
}

#[test]
fn so_it_does_for_the_longest_sides_and_a_long_batch() {
    for device in fast_devices("a long JPEG") {
        let rng = &mut Rng::with_seed(1);
        agrees_with_the_cpu(&device, rng, &[vec![65500, 3, 3], vec![17, 65500], vec![3000, 4001, 3]]);
        agrees_with_the_cpu(&device, rng, &vec![vec![9, 9, 3]; 7000]);
    }
}

#[test]
fn a_file_comes_back_close_to_its_picture() {
    let ramp: Vec<u8> = (0..30 * 50 * 3).map(|i| (i / 3 % 50 * 3 + i / 150 + i % 3 * 30) as u8).collect();
    for device in devices() {
        let file = device.encode_jpeg((&ramp, [30, 50, 3]), JpegOptions::new(95).unwrap()).unwrap();
        let ours = device.decode_jpeg(&file).unwrap().to_vec::<u8>().unwrap();
        for decoded in [ours, image::load_from_memory(&file).unwrap().into_bytes()] {
            assert!(decoded.iter().zip(&ramp).all(|(a, b)| a.abs_diff(*b) <= 4));
        }
    }
}

#[test]
fn pixels_may_lie_anywhere() {
    let (rng, options) = (&mut Rng::with_seed(2), JpegOptions::new(80).unwrap());
    let file = random_file(rng, &[21, 35, 3]);
    let (jpeg, pixels) =
        (Jpeg::new(&file).unwrap(), outcomes(&Device::cpu(), std::slice::from_ref(&file)).remove(0).unwrap());
    let again = Device::cpu().encode_jpeg((&pixels, jpeg.shape()), options).unwrap();
    for device in devices() {
        let mut planes = Tensor::zeros(&device, [3, 21, 35], DType::U8).unwrap();
        device.decode_jpeg_into(&jpeg, planes.view_mut().unwrap().permute([1, 2, 0]).unwrap()).unwrap();
        let interleaved = planes.permute([1, 2, 0]).unwrap();
        assert_same(&interleaved.to_vec::<u8>().unwrap(), &pixels, &device);
        assert_eq!(interleaved.encode_jpeg(options).unwrap(), again);

        let mut odd = device.zeros::<u8>(pixels.len() + 2).unwrap();
        device.decode_jpeg_into(&jpeg, (odd.slice_mut(1..=pixels.len()).unwrap(), jpeg.shape())).unwrap();
        assert_same(&odd.to_vec().unwrap(), &[&[0], &pixels[..], &[0]].concat(), &device);
        assert_eq!(
            device.encode_jpeg((odd.slice(1..=pixels.len()).unwrap(), jpeg.shape()), options).unwrap(),
            again
        );

        let mut pinned = device.pinned::<u8>(pixels.len()).unwrap();
        device.decode_jpeg_into(&jpeg, (&mut pinned, jpeg.shape())).unwrap();
        assert_same(pinned.read().unwrap(), &pixels, &device);
    }
}

#[test]
fn a_wrong_file_or_picture_is_an_error_that_leaves_the_output_alone() {
    use ErrorKind::{InvalidArgument, InvalidData, Mismatch, TooLarge, Unsupported};
    let (file, options) = (random_file(&mut Rng::with_seed(3), &[40, 40]), JpegOptions::new(90).unwrap());
    let frame = file.windows(2).position(|pair| pair == b"\xff\xc0").unwrap();
    let changed = |place: usize, bytes: &[u8]| [&file[..place], bytes, &file[place + bytes.len()..]].concat();
    for device in devices() {
        for (bytes, kind, words) in [
            (b"GIF89a".to_vec(), InvalidData, "not a JPEG"),
            (file[..frame + 5].to_vec(), InvalidData, "before its pixels start"),
            (changed(frame + 1, &[0xc9]), Unsupported, "arithmetic coding"),
            (changed(frame + 4, &[12]), Unsupported, "12-bit"),
            (changed(frame + 5, &[255; 4]), InvalidData, "before its last row"),
            (changed(file.len() - 20, &[255, 0, 255, 0, 255, 0, 255, 0]), InvalidData, "wrong code"),
        ] {
            assert_fails(device.decode_jpeg(&bytes), kind, words);
        }
        let (cut, mut out) =
            (Jpeg::new(&file[..file.len() - 9]).unwrap(), device.upload(&[7_u8; 1600]).unwrap());
        assert_fails(device.decode_jpeg_into(&cut, (&mut out, [40, 40])), InvalidData, "before its last row");
        assert_fails(device.decode_jpeg_into(&cut, &mut out), Mismatch, "[40, 40]");
        assert_eq!(out.to_vec().unwrap(), [7; 1600]);

        assert_fails(device.encode_jpeg((&[0_u16; 4], [2, 2]), options), Unsupported, "u16");
        assert_fails(device.encode_jpeg((&[0_u8; 4], [1, 1, 4]), options), InvalidArgument, "[1, 1, 4]");
        assert_fails(device.encode_jpeg((&[0_u8; 0], [0, 4]), options), InvalidArgument, "[0, 4]");
        assert_fails(device.encode_jpeg((&[0_u8; 65501], [1, 65501]), options), TooLarge, "65500");
    }
    assert_fails(JpegOptions::new(0), InvalidArgument, "1 to 100");
}

fn damage(rng: &mut Rng, mut file: Vec<u8>) -> Vec<u8> {
    let scan = file.windows(2).position(|pair| pair == b"\xff\xda").unwrap();
    let part = if rng.bool() { 2..scan + 10 } else { scan..file.len() };
    let place = rng.usize(part);
    let span = place..file.len().min(place + rng.usize(1..300));
    match rng.u8(..8) {
        0 => file.truncate(place),
        1 => drop(file.drain(span)),
        2 => file[span].fill(*rng.choice(&[0, 0x55, 0xfe]).unwrap()),
        3 => drop(file.splice(place..place, file[span].to_vec())),
        4 => drop(file.splice(place..place, [0xff, rng.u8(0xd0..=0xd9)])),
        5 => file[place] = rng.u8(..),
        _ => file[place] ^= 1 << rng.u8(..8),
    }
    file
}

#[test]
fn a_damaged_file_ends_alike_on_every_device_and_spares_its_batch() {
    let rounds: u64 = env::var("IRONWARP_FUZZ").map_or(60, |count| count.parse().unwrap());
    let theirs: Vec<_> = libjpeg::CASES.iter().filter(|case| case.file.len() < 6000).collect();
    for device in devices() {
        let mut errors = 0;
        for seed in cases(&device, rounds) {
            let rng = &mut Rng::with_seed(seed);
            let shape = random_shape(rng, 40);
            let sound =
                rng.choice(&theirs).map_or_else(|| random_file(rng, &shape), |case| case.file.clone());
            let mut files: Vec<Vec<u8>> = (0..5).map(|_| damage(rng, sound.clone())).collect();
            files.retain(|file| {
                Jpeg::new(file).ok().is_none_or(|jpeg| jpeg.shape()[0] * jpeg.shape()[1] < 100_000)
            });
            let place = rng.usize(..=files.len());
            files.insert(place, sound);
            let got = outcomes(&device, &files);
            assert!(got[place].is_ok() && got == outcomes(&Device::cpu(), &files), "seed {seed}");
            for (kind, _) in got.iter().filter_map(|outcome| outcome.as_ref().err()) {
                assert!(matches!(kind, ErrorKind::InvalidData | ErrorKind::Unsupported), "seed {seed}");
                errors += 1;
            }
        }
        assert!(errors > rounds / 2, "{errors}");
    }
}
