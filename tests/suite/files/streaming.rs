//! Files that are read and written a few frames at a time.

use super::{
    library::{contents, ramp, refused},
    made::{Page, deflated, holds, npy, shorts, text, tiff},
};
use crate::{command::Scratch, support::devices};
use ironwarp::{
    DType, Device, ErrorKind,
    formats::{
        self, FileReader, FileWriter, Format, ReadOptions, WriteOptions,
        internal::{self, FrameWriter, OnCollision, Pictures, ReadSettings, WriteSettings, array::Elements},
    },
};
use std::{
    fs,
    sync::{Arc, atomic::AtomicBool},
};

/// Files of four frames of 2x3, whose samples count up from 0 unless the name says otherwise.
fn stacks() -> Vec<(&'static str, Vec<u8>)> {
    let all: Vec<u8> = (0..24).collect();
    let pages = |make: &dyn Fn(usize, &[u8]) -> Vec<Page>| {
        tiff(&all.chunks(6).enumerate().flat_map(|(index, frame)| make(index, frame)).collect::<Vec<Page>>())
    };
    let grey = |frame: &[u8]| Page::new([3, 2, 8], frame);
    let described = |description: &'static str| {
        move |index: usize, frame: &[u8]| {
            vec![if index == 0 { grey(frame).and(text(270, description)) } else { grey(frame) }]
        }
    };
    let ome = r#"<OME><Image ID="i"><Pixels DimensionOrder="XYZCT" SizeX="3" SizeY="2" SizeZ="2" SizeC="1" SizeT="2" Type="uint8"
        SignificantBits="4"><TiffData IFD="2" PlaneCount="2"/><TiffData IFD="0" FirstT="1" PlaneCount="2"/></Pixels></Image></OME>"#;
    let mask = Page::new([3, 2, 1], &[0xa0, 0x60]).with(&[(254, 4), (262, 4)]);
    let palette = |index: usize| {
        shorts(320, &(0..768).map(|i: u16| (i * 37 + index as u16 / 2) % 256 * 257).collect::<Vec<u16>>())
    };
    let big_endian: Vec<u8> = all.iter().flat_map(|&value| [0, value]).collect();
    let by_columns: Vec<u8> = (0..24).map(|i| i % 4 * 6 + i / 4 % 2 * 3 + i / 8).collect();
    vec![
        ("plain", pages(&|_, frame| vec![grey(frame)])),
        ("deflated", pages(&|_, frame| vec![grey(&deflated(frame)).with(&[(259, 8)])])),
        ("imagej", pages(&described("ImageJ=1\nimages=4\nslices=2\nframes=2"))),
        ("contiguous", Page::new([3, 2, 8], &all).and(text(270, "ImageJ=1\nimages=4\nslices=4")).file()),
        ("c order", npy(">u2", "4, 2, 3, 1", &big_endian)),
        (
            "fortran order",
            [&npy("|u1", "4, 2, 3, 1", &[])[..44], b"True ", &npy("|u1", "4, 2, 3, 1", &by_columns)[49..]]
                .concat(),
        ),
        ("other: ome", pages(&described(ome))),
        ("other: turned", pages(&|_, frame| vec![grey(frame).with(&[(274, 6)])])),
        ("other: no data", pages(&|_, frame| vec![grey(frame).and(text(42113, "13"))])),
        (
            "other: one mask",
            pages(&|index, frame| [grey(frame), mask.clone()][..1 + usize::from(index == 2)].to_vec()),
        ),
        ("other: palettes", pages(&|index, frame| vec![grey(frame).with(&[(262, 3)]).and(palette(index))])),
    ]
}

#[test]
fn any_range_of_frames_is_that_part_of_the_whole() {
    let dir = Scratch::new();
    for (name, file) in stacks() {
        dir.write("in", &file);
        dir.cpu("calc a in -o whole.npy --type f64").out();
        let reader = FileReader::open(dir.path("in")).unwrap();
        let whole = formats::read(&Device::cpu(), dir.path("whole.npy")).unwrap().tensor;
        assert_eq!((reader.frame_count(), reader.shape()), (4, whole.shape()), "{name}");
        assert!(
            name.starts_with("other")
                || whole.to_vec::<f64>().unwrap().into_iter().eq((0..24).map(f64::from)),
            "{name}"
        );
        let whole = whole.reshape([&[4], reader.frame_shape()].concat()).unwrap();
        for (device, range) in
            devices().iter().flat_map(|device| [3..4, 0..4, 1..3, 2..2, 0..1].map(|range| (device, range)))
        {
            let frames = reader.read_frames(device, range.clone()).unwrap().convert(DType::F64).unwrap();
            assert_eq!(
                contents(&frames),
                contents(&whole.slice(0, range.clone()).unwrap()),
                "{name} {range:?}"
            );
        }
        refused(reader.read_frames(&Device::cpu(), 3..5), ErrorKind::InvalidArgument, &["4 frames"]);
    }
}

#[test]
fn a_mask_beside_the_file_is_read_with_its_frames() {
    let dir = Scratch::new();
    dir.write("in.tif", tiff(&[1, 2, 3].map(|level| Page::new([2, 1, 8], &[level; 2]))));
    dir.write("in.tif.msk", tiff(&[[255, 255], [0, 255], [255, 0]].map(|mask| Page::new([2, 1, 8], &mask))));
    let (reader, cpu) = (FileReader::open(dir.path("in.tif")).unwrap(), Device::cpu());
    let expected = cpu.tensor((&[f32::NAN, 2.0, 3.0, f32::NAN], [2, 1, 2])).unwrap();
    assert_eq!(contents(&reader.read_frames(&cpu, 1..3).unwrap()), contents(&expected));
}

/// As the command streams a stack: each run of frames loses its missing samples, and then declares them again.
#[test]
fn frames_that_are_written_one_by_one_make_the_file_that_the_whole_makes() {
    let dir = Scratch::new();
    let mixed = tiff(&[
        Page::new([2, 1, 8], &[1, 2]),
        Page::new([1, 1, 16], &[3, 0]),
        Page::new([1, 1, 16], &[4, 0]),
    ]);
    let cases = stacks().into_iter().flat_map(|(name, file)| {
        [(Format::Tiff, false), (Format::Tiff, true), (Format::Npy, false), (Format::Png, false)]
            .map(|to| (name, file.clone(), to))
    });
    for (name, file, (format, deflates)) in cases.chain([("mixed", mixed, (Format::Tiff, false))]) {
        dir.write("in", &file);
        let (input, settings) = (dir.path("in"), WriteSettings { deflates, ..WriteSettings::new(format) });
        let (mut of_whole, mut of_frames) = (Vec::new(), Vec::new());
        let mut whole = internal::read(&input, ReadSettings::default(), &mut of_whole).unwrap();
        let first = &mut whole.series[0];
        if let Some(holes) = first.take_missing().unwrap() {
            let marks = holes.declare(&mut first.array.elements, DType::U8, OnCollision::MoveResult).unwrap();
            first.declare(marks);
        }
        internal::write(&dir.path("whole"), whole, settings, &mut of_whole).unwrap();

        let mut document =
            Pictures::open(&input, ReadSettings::default()).unwrap().lazily(&mut of_frames).unwrap();
        assert_eq!(document.series[0].is_lazy(), name != "fortran order");
        let readers: Vec<_> =
            document.series.iter_mut().map(|series| series.take_frames(6).unwrap()).collect();
        let holes = document.series[0]
            .take_missing()
            .unwrap()
            .map(|holes| holes.for_frames(DType::U8, OnCollision::MoveResult));
        let declare = |series: &mut internal::Series| {
            if let Some(holes) = holes {
                let marks =
                    holes.declare(&mut series.array.elements, DType::U8, OnCollision::MoveResult).unwrap();
                series.declare(marks);
            }
        };
        declare(&mut document.series[0]);
        let mut writer =
            FrameWriter::create(&dir.path("frames"), document, settings, &mut of_frames).unwrap();
        for (reader, range) in
            readers.iter().flat_map(|reader| reader.chunks(1).map(move |range| (reader, range)))
        {
            let mut frame = reader.read(range, None).unwrap();
            frame.take_missing().unwrap();
            declare(&mut frame);
            writer.write(frame, None, &mut of_frames).unwrap();
        }
        writer.finish(&mut of_frames).unwrap();
        of_whole.sort();
        of_frames.sort();
        assert!(
            dir.read("frames") == dir.read("whole") && of_frames == of_whole,
            "{name} to {format:?}: {of_frames:?} {of_whole:?}"
        );
        if name == "other: ome" && format == Format::Tiff {
            assert!(holds(&dir.read("frames"), r#"SignificantBits="8""#));
        }
    }
}

#[test]
fn a_writer_takes_any_runs_of_frames_from_any_device() {
    let dir = Scratch::new();
    for (device, name) in
        devices().iter().flat_map(|device| ["a.tif", "a.npy", "a.png"].map(|name| (device, name)))
    {
        let (stack, options) =
            (ramp(device, &[2, 3, 5, 6], DType::U16), WriteOptions::new().with_axes("tzyx"));
        let mut writer =
            FileWriter::with_options(dir.path(name), stack.shape(), DType::U16, &options).unwrap();
        let later = stack.select(0, 1).unwrap();
        for run in [stack.slice(0, ..1), later.select(0, 0), later.slice(0, 1..1), later.slice(0, 1..)] {
            writer.write(&run.unwrap()).unwrap();
        }
        assert_eq!(writer.finish().unwrap().is_empty(), name == "a.tif");
        assert!(
            dir.read(name) == options.encode(&stack, name[1..].parse().unwrap()).unwrap().bytes,
            "{name}"
        );
    }
    assert_eq!(FileReader::open(dir.path("a.tif")).unwrap().metadata().axes().unwrap(), "tzyx");
}

#[test]
fn a_stack_larger_than_a_chunk_is_cut_up_and_shared_among_threads() {
    let (dir, cpu) = (Scratch::new(), Device::cpu().with_threads(3).unwrap());
    let rows = ramp(&cpu, &[2, 9, 2100, 1], DType::U8);
    let stack = rows.broadcast([2, 9, 2100, 2000]).unwrap();
    WriteOptions::new().with_compression(true).write(dir.path("a.tif"), &stack).unwrap();
    let back = formats::read(&cpu, dir.path("a.tif")).unwrap().tensor;
    assert_eq!(back.shape(), stack.shape());
    for extreme in [back.min(3), back.max(3)] {
        assert!(extreme.unwrap().to_vec::<u8>().unwrap() == rows.to_vec::<u8>().unwrap());
    }
}

#[test]
fn an_unfinished_file_leaves_nothing_and_harms_nothing() {
    let (dir, cpu) = (Scratch::new(), Device::cpu());
    let frame = ramp(&cpu, &[5, 6], DType::U8);
    for name in ["a.npy", "a.tif"] {
        dir.write(name, "earlier");
        let begun = || {
            let mut writer = FileWriter::create(dir.path(name), [2, 5, 6], DType::U8).unwrap();
            writer.write(&frame).map(|()| writer).unwrap()
        };
        drop(begun());
        refused(begun().finish(), ErrorKind::InvalidArgument, &[name, "lacks 1"]);
        let mut writer = begun();
        refused(writer.write(&ramp(&cpu, &[6, 5], DType::U8)), ErrorKind::Mismatch, &[name, "[5, 6]"]);
        refused(writer.write(&ramp(&cpu, &[5, 6], DType::U16)), ErrorKind::Mismatch, &["u16"]);
        refused(writer.write(&ramp(&cpu, &[2, 5, 6], DType::U8)), ErrorKind::InvalidArgument, &["lacks 1"]);
        refused(writer.finish(), ErrorKind::InvalidArgument, &["earlier failure"]);
        let interrupted = Device::cpu().with_interrupt(Arc::new(AtomicBool::new(true)));
        refused(begun().write_view(&interrupted, (&[0_u8; 30], [5, 6])), ErrorKind::Interrupted, &[name]);
        assert_eq!(dir.read(name), b"earlier");
    }
    assert_eq!(dir.list(""), ["a.npy", "a.tif"]);
}

#[test]
fn opening_reads_no_samples_and_the_limit_is_on_each_read() {
    let (dir, cpu) = (Scratch::new(), Device::cpu());
    let page = |strip: &[u8]| Page::new([3, 2, 8], strip).with(&[(259, 8)]);
    dir.write(
        "in.tif",
        tiff(&[page(&deflated(&[1; 6])), page(b"no Deflate stream"), page(&deflated(&[3; 6]))]),
    );
    let reader =
        FileReader::with_options(dir.path("in.tif"), &ReadOptions::new().with_max_pixels(12)).unwrap();
    assert_eq!(reader.read_frames(&cpu, 2..3).unwrap().to_vec::<u8>().unwrap(), [3; 6]);
    refused(reader.read_frames(&cpu, 0..2), ErrorKind::InvalidData, &["in.tif", "damaged"]);
    refused(reader.read(&cpu), ErrorKind::TooLarge, &["in.tif", "`max_pixels`"]);
    refused(
        FileReader::with_options(dir.path("in.tif"), &ReadOptions::new().with_max_pixels(5)),
        ErrorKind::TooLarge,
        &["3x2"],
    );

    let mut document = Pictures::open(&dir.path("in.tif"), ReadSettings::default())
        .unwrap()
        .lazily(&mut Vec::new())
        .unwrap();
    assert_eq!(document.series[0].array.elements, Elements::U8(Vec::new()));
    let limited = ReadSettings { max_pixels: 17, ..ReadSettings::default() };
    assert!(document.load(limited, None).unwrap_err().to_string().contains("--max-pixels"));

    fs::File::options().write(true).open(dir.path("in.tif")).unwrap().set_len(20).unwrap();
    refused(reader.read_frames(&cpu, 2..3), ErrorKind::InvalidData, &["truncated since"]);
}

/// The file is sparse, so it takes no room.
#[cfg(unix)]
#[test]
fn a_frame_is_found_in_a_file_far_larger_than_memory() {
    use std::os::unix::fs::FileExt;
    let (dir, header) = (Scratch::new(), npy("|u1", "1048576, 512, 1024", &[]));
    dir.write("huge.npy", &header);
    let file = fs::File::options().write(true).open(dir.path("huge.npy")).unwrap();
    file.write_all_at(&[42], header.len() as u64 + (1 << 39) - 1).unwrap();
    let reader = FileReader::open(dir.path("huge.npy")).unwrap();
    let last = reader.read_frames(&Device::cpu(), (1 << 20) - 1..1 << 20).unwrap();
    assert_eq!((last.shape(), last.sum(..).unwrap().scalar::<i64>().unwrap()), (&[1, 512, 1024][..], 42));
    assert_eq!(reader.chunks(32 << 20).nth(1), Some(64..128));
}
