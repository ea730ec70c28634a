//! The file that a picture will become: its layout, its tables and its headers.

use super::{
    markers::{self, APP0, BASELINE, HUFFMAN, QUANTISERS, SCAN, START},
    options::{JpegOptions, Subsampling},
    spec::{
        coding::{EncodeTables, Quantiser},
        layout::McuLayout,
    },
    standard,
};
use crate::{
    error::{Result, ensure},
    spec::number::DType,
    tensor::View,
};

/// The format allows 65535, but libjpeg, and so nearly every reader, does not.
const LONGEST_SIDE: usize = 65500;

#[derive(Clone, Copy)]
pub struct Encoding {
    pub layout: McuLayout,
    pub quality: u8,
}

impl Encoding {
    pub fn new(picture: &View, options: JpegOptions) -> Result<Self> {
        let (shape, dtype) = (picture.shape(), picture.dtype());
        ensure!(dtype == DType::U8, Unsupported, "JPEG holds u8, not {dtype}; convert the picture first");
        ensure!(
            matches!(shape, [_, _] | [_, _, 1 | 3]) && !picture.is_empty(),
            InvalidArgument,
            "JPEG holds one grey or RGB picture, and the shape {shape:?} is neither"
        );
        ensure!(
            shape[0].max(shape[1]) <= LONGEST_SIDE,
            TooLarge,
            "a JPEG's sides are at most {LONGEST_SIDE} pixels, and the shape is {shape:?}"
        );
        let [luma, chroma] = match options.subsampling {
            _ if shape.get(2) != Some(&3) => [[1, 1], [0, 0]],
            Subsampling::Yuv444 => [[1, 1], [1, 1]],
            Subsampling::Yuv422 => [[2, 1], [1, 1]],
            Subsampling::Yuv420 => [[2, 2], [1, 1]],
        };
        Ok(Self {
            layout: McuLayout::new([shape[1] as u32, shape[0] as u32], luma, chroma),
            quality: options.quality,
        })
    }

    /// For luma and for chroma.
    pub fn tables(&self) -> [EncodeTables; 2] {
        let quantisers = standard::quantisers(self.quality);
        [0, 1].map(|kind| EncodeTables {
            quantisers: quantisers[kind].map(Quantiser::new),
            dc: standard::DC[kind].for_writing(),
            ac: standard::AC[kind].for_writing(),
        })
    }

    /// All that comes before the Huffman stream.
    pub fn headers(&self) -> Vec<u8> {
        let mut file = vec![0xff, START];
        let mut add =
            |marker: u8, parts: &[&[u8]]| file.extend(markers::segment(marker, parts).expect("it is short"));
        let (layout, count) = (&self.layout, self.layout.components() as u8);
        let kinds = 0..count.min(2);

        // Version 1.1, square pixels and no thumbnail.
        add(APP0, &[b"JFIF\0", &[1, 1, 0, 0, 1, 0, 1, 0, 0]]);
        let quantisers = standard::quantisers(self.quality);
        kinds.clone().for_each(|kind| add(QUANTISERS, &[&[kind], &quantisers[usize::from(kind)]]));
        let [width, height] = layout.size.map(|side| (side as u16).to_be_bytes());
        let in_frame = |component: u8| {
            let [across, down] = layout.sampling(component.into());
            [component + 1, (16 * across + down) as u8, component.min(1)]
        };
        add(
            BASELINE,
            &[&[8], &height, &width, &[count], &(0..count).flat_map(in_frame).collect::<Vec<u8>>()],
        );
        for kind in kinds {
            for (class, codes) in [(0, standard::DC), (1, standard::AC)] {
                let code = codes[usize::from(kind)];
                add(HUFFMAN, &[&[16 * class + kind], code.counts, code.symbols]);
            }
        }
        let in_scan = |component: u8| [component + 1, 0x11 * component.min(1)];
        add(SCAN, &[&[count], &(0..count).flat_map(in_scan).collect::<Vec<u8>>(), &[0, 63, 0]]);
        file
    }
}
