//! Opens a TIFF file: checks every page, and joins those that are alike into series. No samples are read.

use super::{
    compression::TiffCompression,
    descriptions,
    frames::{PageOffsets, SeriesPages, TiffFile},
    mask, tags,
};
use crate::formats::{
    array::Elements,
    budget::Budget,
    document::{FrameSource, Series, Size},
    file_bytes::FileBytes,
    metadata::ifd::{Directory, DirectoryReader, TagValue},
    promises::{TRUNCATED, unsupported},
};
use anyhow::{Context, Result, ensure};
use std::sync::Arc;

/// A header for each series, with the source of its frames. Unless it `orients` them, pages stay as they are stored.
pub fn open(
    storage: FileBytes<'static>,
    orients: bool,
    budget: &mut Budget,
    notes: &mut Vec<String>,
) -> Result<Vec<Series>> {
    let dialect = DirectoryReader::new(&storage)?.dialect;
    let (offsets, samples_per_pixel) = list_pages(&storage)?;
    let mut file = TiffFile { storage, dialect, orients, is_measured: false };
    let first = file.page(offsets[0].image)?;
    let stack = descriptions::read(&first, &samples_per_pixel, notes);
    file.is_measured = stack.is_measured;
    let file = Arc::new(file);
    let is_contiguous =
        offsets.len() == 1 && stack.may_be_contiguous && first.compression == TiffCompression::None;
    let frames_per_page = if is_contiguous { stack.parts[0].frames().max(1) } else { 1 };

    let (mut all, mut pages_of_each): (Vec<Series>, Vec<Vec<PageOffsets>>) = Default::default();
    let mut found: Vec<String> = Vec::new();
    for (offsets, starts_series) in stack.sorted(offsets) {
        let mut series = checked_header(&file, offsets, frames_per_page, budget, &mut found)?;
        if let Some((last, pages)) = all.last_mut().zip(pages_of_each.last_mut()).filter(|_| !starts_series)
            && last.absorb(&mut series)?
        {
            if series.metadata.resolution.is_some_and(|own| Some(own) != last.metadata.resolution) {
                last.metadata.resolution = None;
                found.push("the resolution was dropped, since its pages differ in it".to_owned());
            }
            pages.push(offsets);
        } else {
            all.push(series);
            pages_of_each.push(vec![offsets]);
        }
        found.sort();
        found.dedup();
    }
    notes.append(&mut found);
    for (series, pages) in all.iter_mut().zip(pages_of_each) {
        let source = SeriesPages::new(file.clone(), pages, series)?;
        correct_no_data(series, &source)?;
        series.source = Some(Box::new(source));
    }
    stack.apply(&mut all, notes)?;
    Ok(all)
}

/// The header of a page that stands for so many `frames`, if the file and the budget have room for those.
fn checked_header(
    file: &TiffFile,
    offsets: PageOffsets,
    frames: usize,
    budget: &mut Budget,
    notes: &mut Vec<String>,
) -> Result<Series> {
    let mut page = file.page(offsets.image)?;
    // A tile is decoded to its full width, however little of it the image covers.
    let width = page.size.width.max(page.chunk[0].saturating_sub(mask::FREE_TILE_WIDTH));
    budget.spend_on(Size { frames, width, ..page.size })?;
    page.locate(file.storage.len(), frames)?;
    if let Some(offset) = offsets.mask {
        ensure!(frames == 1, unsupported("one transparency mask for a whole stack"));
        mask::page(file.directory(offset)?, &page, budget, file.storage.len())?;
    }
    let (no_samples, no_mask) = (Elements::zeros(page.dtype(), 0)?, offsets.mask.map(|_| Vec::new()));
    let mut series = file.interpret(&page, no_samples, no_mask, notes)?;
    series.arrange(&[('n', frames)]);
    Ok(series)
}

/// The pages, of which there is at least one, and the samples of each one's pixel. Overviews and thumbnails are not pages.
fn list_pages(storage: &FileBytes) -> Result<(Vec<PageOffsets>, Vec<usize>)> {
    let mut reader = DirectoryReader::new(storage)?;
    let (mut offset, mut directory) =
        reader.next_directory()?.with_context(|| format!("{TRUNCATED}: it has no page"))?;
    ensure!(!directory.tags.contains_key(&tags::DNG_VERSION), unsupported("a camera's raw data (DNG)"));
    let has_sub_directories = directory.tags.contains_key(&tags::SUB_DIRECTORIES);
    // The directories that are no pages serve as pages in a file that has no others.
    let (mut pages, mut others) = (Vec::<(PageOffsets, usize)>::new(), Vec::new());
    loop {
        let samples = directory.number(tags::SAMPLES_PER_PIXEL).unwrap_or(1).max(1) as usize;
        let page = (PageOffsets { image: offset, mask: None }, samples);
        match (is_reduced(&directory), has_flag(&directory, mask::FLAG), pages.last_mut()) {
            (false, false, _) => pages.push(page),
            (false, true, Some((image, _))) => image.mask = Some(offset),
            (_, _, None) => others.push(page),
            (true, _, Some(_)) => {}
        }
        let Some(next) = reader.next_directory()? else { break };
        (offset, directory) = next;
    }
    if pages.is_empty() {
        ensure!(!has_sub_directories, unsupported("a preview with the image in a SubIFD, as raw files do"));
        pages = others;
    }
    Ok(pages.into_iter().unzip())
}

fn has_flag(directory: &Directory, flag: u64) -> bool {
    directory.number(tags::NEW_SUBFILE_TYPE).is_some_and(|flags| flags & flag != 0)
}

fn is_reduced(directory: &Directory) -> bool {
    has_flag(directory, 1) || directory.number(tags::SUBFILE_TYPE) == Some(2)
}

/// Programs write the greatest `f32` as a no-data value with too few digits, or as the greatest `f64`. Only the samples
/// show whether that has happened, so such a file's frames are read until one holds the greatest `f32`.
fn correct_no_data(series: &mut Series, source: &SeriesPages) -> Result<()> {
    let (Elements::F32(_), Some(no_data)) = (&series.array.elements, tags::no_data(&series.metadata.tiff))
    else {
        return Ok(());
    };
    let extreme = f32::MAX.copysign(no_data as f32);
    if !no_data.is_finite() || no_data / f64::from(extreme) <= 1.0 - 1e-5 || no_data == f64::from(extreme) {
        return Ok(());
    }
    let size = series.size()?;
    for frame in 0..size.frames {
        let elements = source.read(frame..frame + 1, size.frame_len(), None)?.elements;
        if matches!(elements, Elements::F32(samples) if samples.contains(&extreme)) {
            let text = TagValue::text(&format!("{:e}", f64::from(extreme)));
            series.metadata.tiff.tags.insert(tags::NO_DATA, text);
            break;
        }
    }
    Ok(())
}
