//! Reads every page of a TIFF file, and joins those that are alike.

use super::{colour, compression::TiffCompression, descriptions, mask, page::Page, samples, tags};
use crate::formats::{
    array::Elements,
    budget::Budget,
    document::{Series, Size},
    metadata::ifd::{Directory, DirectoryReader, TagValue},
    promises::{TRUNCATED, unsupported},
};
use anyhow::{Context, Result, ensure};

pub fn read(file: &[u8], budget: &mut Budget, notes: &mut Vec<String>) -> Result<Vec<Series>> {
    let (mut pages, masks) = pages(file)?;
    let stack = descriptions::read(&pages, notes);
    if let [only] = &mut pages[..]
        && stack.may_be_contiguous
        && only.compression == TiffCompression::None
    {
        only.size.frames = stack.parts[0].frames().max(1);
    }
    for page in &mut pages {
        // A tile is decoded to its full width, however little of it the image covers.
        budget
            .spend_on(Size { width: page.size.width.max(page.chunk[0].saturating_sub(4096)), ..page.size })?;
        page.locate(file.len() as u64)?;
    }

    let (mut all, mut found): (Vec<Series>, Vec<String>) = Default::default();
    for ((page, mask), starts_series) in stack.sorted(pages.iter().zip(masks).collect()) {
        let mut series = colour::interpret(page, samples::read(file, page)?, stack.is_measured, &mut found)?;
        series.metadata.mask = mask.map(|mask| mask::read(file, mask, page, budget)).transpose()?;
        let mut series = with_tags(series, page)?;
        if let Some(last) = all.last_mut().filter(|_| !starts_series)
            && last.absorb(&mut series)?
        {
            if series.metadata.resolution.is_some_and(|own| Some(own) != last.metadata.resolution) {
                last.metadata.resolution = None;
                found.push("the resolution was dropped, since its pages differ in it".to_owned());
            }
        } else {
            all.push(series);
        }
    }
    found.sort();
    found.dedup();
    notes.append(&mut found);
    stack.apply(&mut all, notes)?;
    Ok(all)
}

/// The pages, of which there is at least one, and each one's mask. Overviews and thumbnails are not pages.
fn pages(file: &[u8]) -> Result<(Vec<Page>, Vec<Option<Directory>>)> {
    let (mut reader, mut directories) = (DirectoryReader::new(file)?, Vec::<Directory>::new());
    while let Some(directory) = reader.next_directory()? {
        directories.push(directory);
    }
    let first = directories.first().with_context(|| format!("{TRUNCATED}: it has no page"))?;
    ensure!(!first.tags.contains_key(&tags::DNG_VERSION), unsupported("a camera's raw data (DNG)"));
    let has_flag = |directory: &Directory, flag: u64| {
        directory.number(tags::NEW_SUBFILE_TYPE).is_some_and(|flags| flags & flag != 0)
    };
    let is_reduced =
        |directory: &Directory| has_flag(directory, 1) || directory.number(tags::SUBFILE_TYPE) == Some(2);
    let is_page = |directory: &Directory| !is_reduced(directory) && !has_flag(directory, mask::FLAG);
    let mut masks: Vec<Option<Directory>> = Vec::new();
    if directories.iter().any(is_page) {
        for directory in directories.iter().filter(|directory| !is_reduced(directory)) {
            if is_page(directory) {
                masks.push(None);
            } else if let Some(mask) = masks.last_mut() {
                *mask = Some(directory.clone());
            }
        }
        directories.retain(is_page);
    } else {
        ensure!(
            !first.tags.contains_key(&tags::SUB_DIRECTORIES),
            unsupported("a preview with the image in a SubIFD, as raw files do")
        );
    }
    masks.resize(directories.len(), None);
    let pages = directories.into_iter().map(|directory| Page::new(directory, reader.dialect.is_big_endian));
    Ok((pages.collect::<Result<_>>()?, masks))
}

fn with_tags(mut series: Series, page: &Page) -> Result<Series> {
    let (directory, metadata) = (&page.directory, &mut series.metadata);
    metadata.tiff.tags.extend(tags::carried(directory).tags);
    metadata.is_big_endian = page.is_big_endian && directory.tags.contains_key(&tags::IMAGEJ_DATA);
    metadata.xmp = directory.tags.get(&tags::XMP).map(|packet| packet.bytes.clone());
    let white =
        directory.text(tags::WHITE).and_then(|text| text.strip_prefix(tags::WHITE_PREFIX)?.parse().ok());
    metadata.recorded_white = white.filter(|white: &f64| white.is_normal() && *white > 0.0);
    // Programs write the greatest `f32` as a no-data value with too few digits, or as the greatest `f64`.
    if let (Elements::F32(samples), Some(no_data)) = (&series.array.elements, tags::no_data(directory)) {
        let extreme = f32::MAX.copysign(no_data as f32);
        if no_data.is_finite() && no_data / f64::from(extreme) > 1.0 - 1e-5 && samples.contains(&extreme) {
            metadata.tiff.tags.insert(tags::NO_DATA, TagValue::text(&format!("{:e}", f64::from(extreme))));
        }
    }
    series.with_exif(Some(directory))
}
