//! JPEG files that decode but are not whole, and the resolution of those that are written.

use super::made::holds;
use crate::{command::Scratch, support::devices};
use ironwarp::{DType, Device, ErrorKind, Jpeg, JpegOptions, Tensor, jpeg_markers::segment};

const END: &[u8] = b"\xff\xd9";

fn noise([height, width]: [usize; 2]) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(1);
    let pixels: Vec<u8> = (0..height * width).map(|_| rng.u8(..)).collect();
    Device::cpu().encode_jpeg((&pixels, [height, width]), JpegOptions::new(75).unwrap()).unwrap()
}

fn place(file: &[u8], marker: u8) -> usize {
    file.windows(2).position(|pair| pair == [0xff, marker]).unwrap()
}

fn with_height(mut file: Vec<u8>, height: u8) -> Vec<u8> {
    let frame = place(&file, 0xc0);
    file[frame + 6] = height;
    file
}

/// A block of noise for each of `extras`, which follows it, with a restart marker after each but the last.
fn with_restarts(extras: &[&[u8]]) -> Vec<u8> {
    let one = noise([8, 8]);
    let (headers, rest) = one.split_at(place(&one, 0xda));
    let mut file = [headers, &segment(0xdd, &[&[0, 1]]).unwrap(), &rest[..10]].concat();
    for (extra, marker) in extras.iter().zip(0xd0..) {
        file.extend([&rest[10..rest.len() - 2], extra, &[0xff, marker]].concat());
    }
    *file.last_mut().unwrap() = END[1];
    with_height(file, 8 * extras.len() as u8)
}

/// One mid-grey block. Each scan has a band of coefficients, its bits as the header has them, and some further bytes.
fn progressive(scans: &[([u8; 3], &[u8])]) -> Vec<u8> {
    let one = noise([8, 8]);
    let mut file = one[..place(&one, 0xda)].to_vec();
    file[place(&one, 0xc0) + 1] = 0xc2;
    for (band, extra) in scans {
        // The standard codes for no difference, and for the end of a block, with ones up to a byte.
        let data = if band[0] == 0 { 0b0011_1111 } else { 0b1010_1111 };
        file.extend([&segment(0xda, &[&[1, 1, 0], band]).unwrap()[..], &[data], extra].concat());
    }
    [&file[..], END].concat()
}

fn warning(device: &Device, file: &[u8]) -> Option<String> {
    let jpeg = Jpeg::new(file).unwrap();
    device.decode_jpeg_into(&jpeg, &mut Tensor::zeros(device, jpeg.shape(), DType::U8).unwrap()).unwrap();
    jpeg.warning()
}

#[test]
fn data_after_the_last_block_is_named_but_padding_is_not() {
    let (dir, sound) = (Scratch::new(), noise([32, 24]));
    let extended = |extra: &[u8]| [&sound[..sound.len() - 2], extra, END].concat();
    let damaged = [
        (extended(b"1234567"), "7 bytes"),
        (with_height(sound.clone(), 8), " bytes"),
        (with_restarts(&[b"12", b"", b"345"]), "5 bytes"),
        (with_height(with_restarts(&[&b""[..]; 3]), 8), " bytes"),
        (progressive(&[([0, 0, 0], b"123"), ([1, 63, 0], b"")]), "3 bytes"),
    ];
    let padded = [
        sound.clone(),
        extended(&[0; 500]),
        extended(&[0xff; 9]),
        [&sound[..], b"a trailer"].concat(),
        with_restarts(&[b"\0\0", b"", b"\xff\xd2"]),
        progressive(&[([0, 0, 0], b"\0"), ([1, 63, 0], b"")]),
    ];
    for device in devices() {
        for (file, count) in &damaged {
            let found = warning(&device, file).unwrap();
            assert!(found.contains(count) && Some(found) == warning(&Device::cpu(), file), "{device}");
        }
        assert!(padded.iter().all(|file| warning(&device, file).is_none()), "{device}");
    }
    dir.write("in.jpg", &damaged[0].0);
    for args in ["blur in.jpg", "reduce in.jpg", "resize in.jpg --scale 2 -o out.png"] {
        dir.run(args).warns("7 bytes of its JPEG data were left unread");
    }
    dir.piped("reduce - --device cpu", &[&sound[..], &damaged[0].0].concat()).warns("7 bytes");
}

#[test]
fn a_progressive_file_without_its_later_scans_is_an_error() {
    let file =
        |bands: &[[u8; 3]]| progressive(&bands.iter().map(|&band| (band, &b""[..])).collect::<Vec<_>>());
    for device in devices() {
        for bands in [&[[0, 0, 1]][..], &[[0, 0, 0]], &[[0, 0, 0], [1, 5, 0]], &[[0, 0, 0], [1, 63, 1]]] {
            let why = device.decode_jpeg(&file(bands)).unwrap_err();
            let words = format!("after scan {}, and the scans with its detail are missing", bands.len());
            assert!(why.kind() == ErrorKind::InvalidData && why.to_string().contains(&words), "{why}");
        }
        let coarse = device.decode_jpeg(&file(&[[0, 0, 0], [1, 20, 0]])).unwrap();
        assert_eq!(coarse.to_vec::<u8>().unwrap(), [128; 64]);
    }
}

#[test]
fn a_resized_pictures_resolution_is_rounded() {
    let dir = Scratch::new();
    for (density, args, expected) in [
        ([1, 1, 44, 1, 44], "--fit 13,13", [1, 0, 98, 0, 98]),
        ([1, 0, 72, 0, 72], "--scale 0.5", [1, 0, 36, 0, 36]),
        ([2, 0, 118, 0, 118], "--size 7,30", [1, 0, 52, 0, 225]),
        ([0, 0, 2, 0, 1], "--scale 0.5", [0, 0, 2, 0, 1]),
    ] {
        let mut file = noise([40, 40]);
        file[13..18].copy_from_slice(&density);
        dir.write("in.jpg", file);
        assert_eq!(dir.cpu(&format!("resize in.jpg {args} -o out.jpg")).err, "");
        assert_eq!(dir.read("out.jpg")[13..18], expected, "{args}");
        assert_eq!(dir.cpu(&format!("resize in.jpg {args} -o out.png")).err, "");
        assert!(holds(&dir.read("out.png"), "pHYs"));
    }
}
