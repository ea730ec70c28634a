//! Pictures as phones, browsers and video tools write them.

use super::{
    made::{Page, holds, npy, shorts, text, tiff, zip},
    pattern,
};
use crate::command::Scratch;
use image::{ExtendedColorType::Rgb8, ImageEncoder, codecs::jpeg::JpegEncoder};
use std::{
    io::{Read, Write},
    process::Stdio,
    sync::mpsc,
    thread,
    time::Duration,
};

fn jpeg(exif: Option<Vec<u8>>) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = JpegEncoder::new(&mut file);
    exif.into_iter().for_each(|exif| encoder.set_exif_metadata(exif).unwrap());
    encoder.write_image(&pattern(56, 40).to_rgb8(), 56, 40, Rgb8).unwrap();
    file
}

#[test]
fn a_jpeg_needs_all_its_rows_and_nothing_more() {
    let (dir, whole) = (Scratch::new(), jpeg(None));
    dir.write("whole", &whole);
    dir.write("unended", [&whole[..whole.len() - 2], b"\0\0Image_UTC_Data\0SEFT"].concat());
    assert_eq!(dir.contents("unended"), dir.contents("whole"));
    for cut in [20, 200, 500] {
        dir.write("cut", [&whole[..whole.len() - cut], b"\xff\xd9"].concat());
        dir.cpu("reduce cut").fails(1, &["ends before its last row"]);
    }
    dir.write("two", whole.repeat(2));
    dir.cpu("reduce two").warns("gain map");
    dir.write("wide.npy", npy("|u1", "1, 65504", &[0; 65504]));
    dir.cpu("blur wide.npy --sigma 0 -o out.jpg").fails(1, &["65500"]);
    dir.cpu("blur whole -o out.webp --quality 50").warns("--quality");
}

#[test]
fn exif_is_copied_on_request_upright_and_without_its_thumbnail() {
    let dir = Scratch::new();
    let own = Page(Vec::new(), vec![text(271, "Maker"), shorts(274, &[6])]);
    let exif = tiff(&[own, Page::new([9, 1, 8], b"thumbnail")]);
    dir.write("in.jpg", jpeg(Some(exif.clone())));
    assert!(!holds(&dir.cpu("blur in.jpg -o -").bytes, "Maker"));
    for format in ["jpg", "png", "webp", "tif"] {
        dir.cpu(&format!("blur in.jpg -o mid.{format} --metadata all")).out();
        let end = dir.cpu(&format!("blur mid.{format} -o - --format jpg --metadata all")).bytes;
        assert!(holds(&end, "Maker") && !holds(&end, "thumbnail"), "{format}");
        assert_eq!(dir.contents(&format!("mid.{format}")).0, "56x40x3");
    }
    dir.cpu("blur in.jpg -o out.bmp --metadata all").warns("EXIF was dropped");

    let mut webp = Vec::new();
    let mut encoder = image_webp::WebPEncoder::new(&mut webp);
    encoder.set_exif_metadata([b"Exif\0\0", &exif[..]].concat());
    encoder.encode(&[0; 6], 2, 1, image_webp::ColorType::Rgb8).unwrap();
    dir.write("prefixed.webp", webp);
    assert_eq!(dir.contents("prefixed.webp").0, "2x1x3");
}

#[test]
fn what_defines_the_levels_is_carried_or_named() {
    let (dir, mut file) = (Scratch::new(), Vec::new());
    let mut encoder = png::Encoder::new(&mut file, 1, 1);
    encoder.set_source_gamma(png::ScaledFloat::new(1.0));
    encoder.write_header().unwrap().write_image_data(&[9]).unwrap();
    dir.write("linear.png", file);
    assert!(holds(&dir.cpu("blur linear.png -o -").bytes, b"gAMA\0\x01\x86\xa0"));
    dir.cpu("blur linear.png -o out.jpg").warns("gAMA");

    dir.write("12.pgm", b"P5 1 1 4095\n\x0d\x2a");
    assert_eq!(dir.cpu("reduce 12.pgm --op max").out(), "3370\n");
    assert!(dir.cpu("blur 12.pgm -o -").bytes.ends_with(b"4095\n\x0d\x2a"));
    dir.cpu("blur 12.pgm -o out.png").warns("maxval 4095");
}

fn gif(side: u16, frames: usize, repeat: Option<gif::Repeat>) -> Vec<u8> {
    let mut encoder = gif::Encoder::new(Vec::new(), side, side, &[9, 9, 9, 0, 0, 0]).unwrap();
    repeat.into_iter().for_each(|repeat| encoder.set_repeat(repeat).unwrap());
    (0..frames).for_each(|_| encoder.write_frame(&gif::Frame::from_indexed_pixels(1, 1, [0], None)).unwrap());
    encoder.into_inner().unwrap()
}

#[test]
fn animations_keep_their_plays_canvas_and_depth() {
    let dir = Scratch::new();
    for (repeat, plays) in [(None, 1), (Some(gif::Repeat::Finite(2)), 3), (Some(gif::Repeat::Infinite), 0)] {
        dir.write("0.gif", gif(2, 2, repeat));
        for step in ["0.gif -o 1.webp", "1.webp -o 2.gif", "2.gif -o 3.png"] {
            dir.cpu(&format!("blur {step}")).out();
        }
        let reader = png::Decoder::new(std::io::Cursor::new(dir.read("3.png"))).read_info().unwrap();
        assert_eq!(reader.info().animation_control.unwrap().num_plays, plays);
    }
    dir.write("small.gif", gif(500, 1, None));
    assert_eq!(dir.cpu("reduce small.gif").out(), "282\n");
    dir.write("many.gif", gif(2000, 600, None));
    dir.capped("reduce many.gif").fails(1, &["--max-pixels"]);

    dir.write("deep.npy", npy("<u2", "2, 1, 1, 3", bytemuck::cast_slice(&[1_u16, 2, 3, 400, 500, 60000])));
    dir.cpu("blur deep.npy --sigma 0 -o deep.png").out();
    assert_eq!(dir.contents("deep.png"), dir.contents("deep.npy"));

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 1, 1);
    encoder.set_color(png::ColorType::GrayscaleAlpha);
    encoder.set_animated(2, 0).and_then(|()| encoder.set_blend_op(png::BlendOp::Over)).unwrap();
    let mut writer = encoder.write_header().unwrap();
    [[0, 255], [255, 77]].iter().for_each(|frame| writer.write_image_data(frame).unwrap());
    writer.finish().unwrap();
    dir.reads(file, "2x1x1x2", "0 255 77 255");
}

#[test]
fn an_archive_of_one_array_is_that_array() {
    let (dir, array) = (Scratch::new(), npy("|u1", "1, 2", &[4, 5]));
    dir.reads(zip(&[("a.npy", &array)]), "1x2", "4 5");
    dir.write("two.npz", zip(&[("left.npy", &array), ("right.npy", &array)]));
    dir.cpu("reduce two.npz").fails(1, &["left", "right"]);
}

#[test]
fn each_picture_of_a_pipe_comes_out_before_the_next_goes_in() {
    let dir = Scratch::new();
    pattern(9, 7).to_rgb8().save(dir.path("in.png")).unwrap();
    for format in ["png", "jpg", "bmp", "ppm"] {
        dir.cpu(&format!("blur in.png -o frame.{format}")).out();
        let (frame, expected) =
            (dir.read(&format!("frame.{format}")), dir.cpu(&format!("blur frame.{format} -o -")).bytes);
        let mut child =
            dir.command("blur - --device cpu").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (send, pictures), len) =
            (child.stdout.take().unwrap(), mpsc::channel(), expected.len());
        let reader = thread::spawn(move || {
            let mut got = vec![0; len];
            (0..3)
                .for_each(|_| send.send(output.read_exact(&mut got).map(|()| got.clone()).unwrap()).unwrap());
            output.read(&mut got).unwrap()
        });
        for _ in 0..3 {
            child.stdin.as_mut().unwrap().write_all(&frame).unwrap();
            // A command that waited for more would never answer.
            let got = pictures.recv_timeout(Duration::from_secs(60)).unwrap();
            assert_eq!(got, expected, "{format}");
        }
        assert!(child.wait().unwrap().success() && reader.join().unwrap() == 0);
        dir.piped("blur - -o all.npy", &frame.repeat(3)).out();
        assert_eq!(dir.contents("all.npy").0, "3x7x9x3");
    }
}

#[test]
fn a_kernel_that_is_no_blur_keeps_alpha() {
    let dir = Scratch::new();
    image::GrayAlphaImage::from_raw(3, 1, vec![90, 255, 50, 255, 10, 200])
        .unwrap()
        .save(dir.path("in.png"))
        .unwrap();
    let run = |args: &str| dir.run(&format!("{args} in.png -o - --format txt")).out().trim().to_owned();
    assert_eq!(run("convolve --kernel '-1 0 1'"), "40 255 80 255 40 200");
    assert_eq!(run("convolve --kernel '-1 0 1' --alpha independent"), "40 0 80 55 40 55");
    assert_eq!(run("convolve --kernel '0,25 0,5 0,25' --decimal comma --alpha keep"), "80 255 50 255 20 200");
    dir.cpu("convolve in.png --kernel '0,25 0,5 0,25'").fails(2, &["--decimal"]);
    assert_eq!(run("blur --like scipy"), run("blur --like scipy --alpha independent"));
    assert_ne!(run("blur --like scipy"), run("blur --like scipy --alpha weighted"));
}

#[test]
fn a_sigma_of_zero_means_what_it_does_in_opencv() {
    let dir = Scratch::new();
    let run = |input: &str, args: &str| {
        dir.piped(&format!("blur - --like opencv --border constant {args}"), input.as_bytes())
            .out()
            .to_owned()
    };
    assert_eq!(run("0 0 256 0 0", "--sigma 0 --radius 2"), "6 24 36 24 6\n");
    assert_eq!(run("0 9 0", "--sigma 1,0"), run("0 9 0", "--sigma 1"));
    assert_eq!(run("0 9 0", "--sigma 0 --radius 5"), run("0 9 0", "--sigma 2 --radius 5"));
}
