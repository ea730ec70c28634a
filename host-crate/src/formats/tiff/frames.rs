//! Decodes a series' pages on demand.
//!
//! Only each page's offset is kept, and its directory is parsed again when its frame is read. Parsed directories would
//! take kilobytes for each page of a long stack.

use super::{colour, mask, page::Page, samples, tags};
use crate::{
    formats::{
        array::{Elements, zeroed},
        budget::Budget,
        document::{FrameSamples, FrameSource, Series, Size},
        file_bytes::FileBytes,
        metadata::ifd::{Dialect, Directory, DirectoryReader},
        threads,
    },
    runtime::Device,
    spec::number::DType,
};
use anyhow::{Result, ensure};
use std::{ops::Range, sync::Arc};

const CHANGED: &str = "the file has been changed since it was opened";

pub struct TiffFile {
    pub storage: FileBytes<'static>,
    pub dialect: Dialect,
    /// Whether pages are turned upright.
    pub orients: bool,
    /// Whether the file is from software whose palettes are only ever for display.
    pub is_measured: bool,
}

/// Where the directories of a page and of its transparency mask lie.
#[derive(Clone, Copy)]
pub struct PageOffsets {
    pub image: u64,
    pub mask: Option<u64>,
}

impl TiffFile {
    pub fn directory(&self, offset: u64) -> Result<Directory> {
        DirectoryReader::directory_at(&self.storage, self.dialect, offset)
    }

    pub fn page(&self, offset: u64) -> Result<Page> {
        Page::new(self.directory(offset)?, self.dialect.is_big_endian)
    }

    /// The upright picture that a page's `stored` values make, with its metadata. No values make its header.
    pub fn interpret(
        &self,
        page: &Page,
        stored: Elements,
        mask: Option<Vec<u8>>,
        notes: &mut Vec<String>,
    ) -> Result<Series> {
        let mut series = colour::interpret(page, stored, self.is_measured, notes)?;
        let (directory, metadata) = (&page.directory, &mut series.metadata);
        metadata.mask = mask;
        metadata.tiff.tags.extend(tags::carried(directory).tags);
        metadata.is_big_endian = page.is_big_endian && directory.tags.contains_key(&tags::IMAGEJ_DATA);
        metadata.xmp = directory.tags.get(&tags::XMP).map(|packet| packet.bytes.clone());
        let white =
            directory.text(tags::WHITE).and_then(|text| text.strip_prefix(tags::WHITE_PREFIX)?.parse().ok());
        metadata.recorded_white = white.filter(|white: &f64| white.is_normal() && *white > 0.0);
        series.with_exif(Some(directory), self.orients)
    }
}

/// The pages of one series.
pub struct SeriesPages {
    file: Arc<TiffFile>,
    pages: Vec<PageOffsets>,
    /// The one page of a stack whose frames follow one another, with no directories of their own.
    contiguous: Option<Page>,
    size: Size,
    dtype: DType,
    /// False too where the pages' palettes differ, so that each is applied.
    has_palette: bool,
    has_mask: bool,
}

impl SeriesPages {
    pub fn new(file: Arc<TiffFile>, pages: Vec<PageOffsets>, header: &Series) -> Result<Self> {
        let size = header.size()?;
        let mut contiguous = (size.frames > pages.len()).then(|| file.page(pages[0].image)).transpose()?;
        if let Some(page) = &mut contiguous {
            page.locate(file.storage.len(), size.frames)?;
            // A stack's tags may have a label for each frame, which every frame would otherwise copy.
            page.directory.tags.retain(|tag, _| !tags::IMAGEJ.contains(tag));
        }
        let (has_palette, has_mask) = (header.metadata.palette.is_some(), header.metadata.mask.is_some());
        Ok(Self {
            file,
            pages,
            contiguous,
            size,
            dtype: header.array.elements.dtype(),
            has_palette,
            has_mask,
        })
    }

    fn frame(&self, index: usize) -> Result<FrameSamples> {
        let (file, storage) = (&self.file, &self.file.storage);
        let mut series = if let Some(page) = &self.contiguous {
            file.interpret(page, samples::read(storage, page, Some(index))?, None, &mut Vec::new())?
        } else {
            let mut page = file.page(self.pages[index].image)?;
            ensure!(page.size.pixels() == self.size.width * self.size.height, CHANGED);
            page.locate(storage.len(), 1)?;
            let read_mask = |offset: u64| {
                // `open` has counted it against the limit.
                let mask =
                    mask::page(file.directory(offset)?, &page, &mut Budget::new(u64::MAX), storage.len())?;
                mask::shown_pixels(&samples::read(storage, &mask, None)?, mask.size.channels)
            };
            let mask = self.pages[index].mask.map(read_mask).transpose()?;
            file.interpret(&page, samples::read(storage, &page, None)?, mask, &mut Vec::new())?
        };
        if !self.has_palette {
            series.apply_palette()?;
        }
        ensure!(
            (series.size()?, series.array.elements.dtype()) == (Size { frames: 1, ..self.size }, self.dtype),
            CHANGED
        );
        Ok(FrameSamples { elements: series.array.elements, mask: series.metadata.mask })
    }
}

impl FrameSource for SeriesPages {
    fn read(&self, frames: Range<usize>, frame_len: usize, threads: Option<&Device>) -> Result<FrameSamples> {
        ensure!(frame_len == self.size.frame_len(), "the frames of a TIFF file are its pages");
        if frames.len() == 1 {
            return Ok(threads::map(None, frames, 0, |index| self.frame(index))?.remove(0));
        }
        let (pixels, frame_bytes) = (self.size.width * self.size.height, frame_len * self.dtype.size());
        let mut elements = Elements::zeros(self.dtype, frames.len() * frame_len)?;
        let mut mask = zeroed::<u8>(if self.has_mask { frames.len() * pixels } else { 0 })?;
        let (bytes, mut masks) = (elements.bytes().len(), mask.chunks_exact_mut(pixels));
        let places = elements.bytes_mut().chunks_exact_mut(frame_bytes).map(|place| (place, masks.next()));
        threads::map(threads, frames.zip(places), bytes, |(index, (place, place_of_mask))| {
            let frame = self.frame(index)?;
            place.copy_from_slice(frame.elements.bytes());
            match (place_of_mask, frame.mask) {
                (Some(place), Some(mask)) => place.copy_from_slice(&mask),
                (Some(place), None) => place.fill(1),
                (None, _) => {}
            }
            Ok(())
        })?;
        Ok(FrameSamples { elements, mask: self.has_mask.then_some(mask) })
    }
}
