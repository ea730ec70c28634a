//! The tutorial's kernels, at sizes that fit no block.

use super::load;
use crate::support::noise;
use fastrand::Rng;
use ironwarp::{Args, Border, Device, Filter, Grid, Image, ImageMut, Layout};

#[test]
fn vector_add_follows_the_librarys_work_on_another_stream() {
    for on in load("examples") {
        let (kernel, stream) = (on.module.kernel("vector_add").unwrap(), on.gpu.stream().unwrap());
        for len in [0, 1, 1025, 1_000_003] {
            let values = noise::<f32>(&mut Rng::with_seed(1), len);
            let (a, mut b) = (on.gpu.upload(&values).unwrap(), on.gpu.upload(&values).unwrap());
            let mut sum = on.gpu.zeros::<f32>(len).unwrap();
            on.gpu.scale_assign(2.0, &mut b).unwrap();
            let grid = Grid::covering(len, kernel.block_size(0).unwrap());
            unsafe { stream.launch(&kernel, grid, Args::new().slice(&a).slice(&b).pointer_mut(&mut sum)) }
                .unwrap();
            assert!(sum.to_vec().unwrap().into_iter().eq(values.iter().map(|value| 3.0 * value)), "{len}");
        }
    }
}

#[test]
fn the_blur_agrees_with_the_librarys() {
    for on in load("examples") {
        for (width, height) in [(1, 1), (16, 16), (17, 3), (333, 47)] {
            let (image, layout) =
                (noise::<u8>(&mut Rng::with_seed(2), width * height), Layout::new(width, height, 1));
            let (mut expected, filter) =
                (image.clone(), Filter::box_blur(3, 3).unwrap().with_border(Border::Replicate));
            let (from, to) =
                (Image::new(&image, layout).unwrap(), ImageMut::new(&mut expected, layout).unwrap());
            Device::cpu().filter(from, to, &filter).unwrap();

            let (input, mut out) = (on.gpu.upload(&image).unwrap(), on.gpu.zeros::<u8>(image.len()).unwrap());
            let grid = Grid::new([width.div_ceil(16), height.div_ceil(16), 1], [16, 16, 1]);
            on.launch(
                "blur",
                grid,
                Args::new().slice(&input).pointer_mut(&mut out).value(width).value(height),
            );
            assert_eq!(out.to_vec().unwrap(), expected, "{width}x{height}");
        }
    }
}

#[test]
fn no_kmer_spans_two_reads_or_an_unknown_base() {
    for on in load("examples") {
        let (reads, mut counts) = (on.gpu.upload(b"ACACNGT\nTTT").unwrap(), on.gpu.zeros::<u32>(16).unwrap());
        on.launch(
            "count_kmers",
            Grid::covering(11, 4),
            Args::new().slice(&reads).value(2_usize).slice_mut(&mut counts),
        );
        assert_eq!(counts.to_vec().unwrap(), [0, 2, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 2]);
    }
}
