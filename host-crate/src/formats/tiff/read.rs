//! Reads every page of a TIFF file, and joins those that are alike.

use super::{colour, compression::Compression, descriptions, page::Page, samples, tags};
use crate::formats::{
    budget::Budget,
    document::{Series, Size},
    metadata::ifd::{Directory, Reader},
    promises::{TRUNCATED, unsupported},
};
use anyhow::{Context, Result, ensure};

pub fn read(file: &[u8], budget: &mut Budget, notes: &mut Vec<String>) -> Result<Vec<Series>> {
    let mut pages = pages(file, notes)?;
    let stack = descriptions::read(&pages, notes);
    if let [only] = &mut pages[..]
        && stack.may_be_contiguous
        && only.compression == Compression::None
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
    for (page, starts_series) in stack.sorted(pages.iter().collect()) {
        let series = colour::interpret(page, samples::read(file, page)?, stack.is_measured, &mut found)?;
        let series = with_tags(series, page, &mut found)?;
        if let Some(last) = all.last_mut().filter(|_| !starts_series)
            && last.absorb(&series)?
        {
            if series.metadata.resolution.is_some_and(|own| Some(own) != last.metadata.resolution) {
                found.push("its pages differ in resolution, and all were given the first one's".to_owned());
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

/// The pages, of which there is at least one. Overviews, thumbnails and masks are not pages.
fn pages(file: &[u8], notes: &mut Vec<String>) -> Result<Vec<Page>> {
    let (mut reader, mut directories) = (Reader::new(file)?, Vec::<Directory>::new());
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
    let is_page = |directory: &Directory| !is_reduced(directory) && !has_flag(directory, 4);
    if directories.iter().any(is_page) {
        if directories.iter().any(|directory| has_flag(directory, 4)) {
            notes.push("its transparency mask was left out".to_owned());
        }
        directories.retain(is_page);
    } else {
        ensure!(
            !first.tags.contains_key(&tags::SUB_DIRECTORIES),
            unsupported("a preview with the image in a SubIFD, as raw files do")
        );
    }
    directories.into_iter().map(|directory| Page::new(directory, reader.dialect.is_big_endian)).collect()
}

fn with_tags(mut series: Series, page: &Page, notes: &mut Vec<String>) -> Result<Series> {
    let (directory, metadata) = (&page.directory, &mut series.metadata);
    metadata.tiff.tags.extend(tags::carried(directory).tags);
    metadata.is_big_endian = page.is_big_endian && directory.tags.contains_key(&tags::IMAGEJ_DATA);
    metadata.xmp = directory.tags.get(&tags::XMP).map(|packet| packet.bytes.clone());
    if let Some(value) = directory.text(tags::NO_DATA) {
        notes.push(format!(
            "its no-data value, {}, is treated as a number like any other",
            crate::formats::io::excerpt(value.trim())
        ));
    }
    series.with_exif(Some(directory))
}
