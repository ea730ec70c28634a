//! Writes a TIFF file frame by frame.
//!
//! ```text
//! header | every frame's strips, in order | every mask's strips | the directories
//! ```
//!
//! ImageJ needs the frames to follow one another. The directories come last, when the strips' offsets are known, and the
//! header then gets the offset of the first.

use super::{directories, mask, ome, tags};
use crate::{
    formats::{
        array::Elements,
        document::{FrameSamples, Series, Size},
        metadata::{
            Shown,
            ifd::{Dialect, Directory, DirectoryWriter, TagValue},
        },
        save::{OutputFile, Spool},
        threads,
    },
    runtime::Device,
};
use anyhow::{Result, ensure};
use flate2::{Compression, write::ZlibEncoder};
use std::io::Write;

const STRIP_BYTES: usize = 1 << 20;
/// The strips that are compressed at once. It bounds the memory that their results take.
const STRIPS_AT_ONCE: usize = 64;
/// A file that may be larger is BigTIFF. What is left of 4 GiB is for descriptions, and for Deflate's worst case.
const MOST_CLASSIC_BYTES: usize = 4_000_000_000;

/// The offset and the length of a strip.
type StripSpan = [u64; 2];

pub struct TiffEncoder {
    dialect: Dialect,
    deflates: bool,
    strips: Vec<StripSpan>,
    /// Masks wait here until the last frame has been written.
    masks: Spool,
    /// Their offsets are within `masks`.
    mask_strips: Vec<StripSpan>,
    /// For each frame.
    has_mask: Vec<bool>,
    /// For each series of `u8` or `u16`, the bitwise OR of its samples.
    used_bits: Vec<u16>,
}

impl TiffEncoder {
    /// Begins a file of `all` the series, whose samples are not read.
    pub fn new(all: &[Series], deflates: bool, output: &mut OutputFile) -> Result<Self> {
        let bytes = all
            .iter()
            .try_fold(0, |sum: usize, series| most_bytes(series).map(|own| sum.saturating_add(own)))?;
        let dialect =
            Dialect { is_big_endian: all[0].metadata.is_big_endian, is_big_tiff: bytes > MOST_CLASSIC_BYTES };
        output.write(&dialect.header(0))?;
        Ok(Self {
            dialect,
            deflates,
            strips: Vec::new(),
            masks: Spool::new(),
            mask_strips: Vec::new(),
            has_mask: Vec::new(),
            used_bits: vec![0; all.len()],
        })
    }

    /// Adds the next frames, which belong to the series of that `index` and `size`.
    pub fn write(
        &mut self,
        (index, size): (usize, Size),
        FrameSamples { mut elements, mask }: FrameSamples,
        threads: Option<&Device>,
        output: &mut OutputFile,
    ) -> Result<()> {
        self.used_bits[index] |= match &elements {
            Elements::U8(samples) => samples.iter().fold(0, |any, sample| any | sample).into(),
            Elements::U16(samples) => samples.iter().fold(0, |any, sample| any | sample),
            _ => 0,
        };
        if self.dialect.is_big_endian {
            elements.swap_big_endian();
        }
        let frames = elements.bytes().chunks(size.frame_len() * elements.size());
        self.has_mask.extend(frames.clone().map(|_| mask.is_some()));
        encode_strips(frames, size.height, self.deflates, threads, |strip| {
            self.strips.push([output.len(), strip.len() as u64]);
            output.write(strip)
        })?;
        let masks = mask.iter().flat_map(|mask| mask.chunks(size.width * size.height));
        let packed: Vec<Vec<u8>> = masks.map(|mask| mask::packed(mask, size.width)).collect();
        encode_strips(packed.iter().map(Vec::as_slice), size.height, self.deflates, threads, |strip| {
            self.mask_strips.push([self.masks.len(), strip.len() as u64]);
            self.masks.write(strip)
        })
    }

    /// Writes the masks and the directories, after the last frame of `all`.
    pub fn finish(self, all: &mut [Series], output: &mut OutputFile, notes: &mut Vec<String>) -> Result<()> {
        ome::describe_pages(all, &self.used_bits, notes)?;
        let masks_start = output.len();
        self.masks.drain(|block| output.write(block))?;

        let mut writer = DirectoryWriter::new(self.dialect, output.len());
        let (mut strips, mut has_mask) = (self.strips.into_iter(), self.has_mask.into_iter());
        let mut mask_strips = self.mask_strips.into_iter().map(|[offset, len]| [masks_start + offset, len]);
        for (index, series) in all.iter().enumerate() {
            let (common, size) = (directories::common_tags(series, self.deflates)?, series.size()?);
            let row_bytes = size.width * size.channels * series.array.elements.size();
            for frame in 0..size.frames {
                let mut page = with_strips(common.clone(), row_bytes, size.height, &mut strips);
                if frame == 0 {
                    directories::add_descriptions(&mut page, series, index == 0);
                }
                writer.push(&page);
                if has_mask.next() == Some(true) {
                    let page = mask::tags(size, common.tags[&tags::COMPRESSION].clone());
                    writer.push(&with_strips(page, size.width.div_ceil(8), size.height, &mut mask_strips));
                }
                output.write(&writer.take_settled())?;
            }
        }
        let (header, rest) = writer.finish();
        output.write(&rest)?;
        ensure!(
            self.dialect.is_big_tiff || output.len() <= u32::MAX.into(),
            "its metadata takes the file past the 4 GiB that a classic TIFF holds"
        );
        output.rewrite_start(&header)
    }
}

/// The bytes that a series takes uncompressed, but for its few descriptions.
fn most_bytes(series: &Series) -> Result<usize> {
    /// An upper bound on a directory's entries and short values.
    const DIRECTORY_BYTES: usize = 1024;
    let (size, metadata, sample_bytes) = (series.size()?, &series.metadata, series.array.elements.size());
    let has_table = matches!(metadata.shown, Shown::Through(_)) || metadata.palette.is_some();
    let table = if has_table { 6 << (8 * sample_bytes.min(2)) } else { 0 };
    let directory =
        DIRECTORY_BYTES + 6 * size.channels + table + metadata.profile.as_ref().map_or(0, Vec::len);
    let mask =
        if metadata.mask.is_some() { DIRECTORY_BYTES + size.width.div_ceil(8) * size.height } else { 0 };
    Ok(size.frames.saturating_mul(size.frame_len() * sample_bytes + directory + mask))
}

fn rows_per_strip(row_bytes: usize, height: usize) -> usize {
    (STRIP_BYTES / row_bytes).clamp(1, height)
}

/// Gives `sink` each strip of the `frames`, in order, as the file stores it.
fn encode_strips<'a>(
    frames: impl Iterator<Item = &'a [u8]>,
    height: usize,
    deflates: bool,
    threads: Option<&Device>,
    mut sink: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut strips = frames.flat_map(|frame| {
        let row_bytes = frame.len() / height;
        frame.chunks(rows_per_strip(row_bytes, height) * row_bytes)
    });
    if !deflates {
        return strips.try_for_each(sink);
    }
    loop {
        let batch: Vec<&[u8]> = strips.by_ref().take(STRIPS_AT_ONCE).collect();
        if batch.is_empty() {
            return Ok(());
        }
        let bytes = batch.iter().map(|strip| strip.len()).sum();
        let compressed = threads::map(threads, batch.into_iter(), bytes, |strip| {
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
            encoder.write_all(strip)?;
            Ok(encoder.finish()?)
        })?;
        compressed.iter().try_for_each(|strip| sink(strip))?;
    }
}

/// `page`, with the tags that find its strips, which are the next of `strips`.
fn with_strips(
    mut page: Directory,
    row_bytes: usize,
    height: usize,
    strips: impl Iterator<Item = StripSpan>,
) -> Directory {
    let rows = rows_per_strip(row_bytes, height);
    let (offsets, lens): (Vec<u64>, Vec<u64>) =
        strips.take(height.div_ceil(rows)).map(|[offset, len]| (offset, len)).unzip();
    page.tags.extend([
        (tags::ROWS_PER_STRIP, TagValue::longs(&[rows as u64])),
        (tags::STRIP_OFFSETS, TagValue::longs(&offsets)),
        (tags::STRIP_BYTE_COUNTS, TagValue::longs(&lens)),
    ]);
    page
}

#[test]
fn a_file_that_may_pass_four_gigabytes_is_big_tiff() {
    let signature = |frames: usize| {
        let size = Size { frames, width: 1000, height: 1000, channels: 1 };
        let mut output = OutputFile::in_memory();
        TiffEncoder::new(&[Series::images(size, Elements::U16(Vec::new()))], true, &mut output).unwrap();
        output.finish().unwrap()[..4].to_vec()
    };
    assert_eq!([signature(1990), signature(2000)], [b"II*\0", b"II+\0"]);
}
