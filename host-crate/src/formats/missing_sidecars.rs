//! The files beside a picture in which GDAL and ArcGIS declare its missing samples: `.msk` and `.aux.xml`.

use super::{
    array::Elements,
    budget::Budget,
    document::{FrameSamples, FrameSource, Series},
    file_bytes::FileBytes,
    frame_reader::FrameReader,
    guard::guarded,
    io::advise,
    metadata::{gdal, ifd::TagValue, orientation::Orientation},
    tiff::{self, NO_DATA},
};
use crate::runtime::Device;
use anyhow::{Context, Result, ensure};
use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

/// Takes them in, unless the `picture` has a mask or a no-data value of its own.
pub fn read(picture: &Path, series: &mut Series, max_pixels: u64) -> Result<()> {
    if series.metadata.no_data().is_none() {
        let auxiliary = fs::read_to_string(picture.with_added_extension("aux.xml")).unwrap_or_default();
        series
            .metadata
            .tiff
            .tags
            .extend(gdal::no_data(&auxiliary).map(|value| (NO_DATA, TagValue::text(&value))));
    }
    let path = picture.with_added_extension("msk");
    if series.metadata.mask.is_none() && path.is_file() {
        let mask = MaskFile::open(&path, series, max_pixels).with_context(|| describe(&path))?;
        series.metadata.mask = Some(match series.source.take() {
            None => mask.read(0..series.frame_count(), None)?,
            Some(samples) => {
                series.source = Some(Box::new(Masked { samples, mask }));
                Vec::new()
            }
        });
    }
    Ok(())
}

fn describe(mask: &Path) -> String {
    format!("its mask {}", mask.display())
}

/// A TIFF of the picture's stored size, with one band or one for each of the picture's.
struct MaskFile {
    path: PathBuf,
    frames: FrameReader,
    /// How the picture was turned.
    orientation: Orientation,
}

impl MaskFile {
    fn open(path: &Path, picture: &Series, max_pixels: u64) -> Result<Self> {
        let file = fs::File::open(path).map_err(advise)?;
        let storage = FileBytes::Disk { len: file.metadata()?.len(), file };
        let mut mask =
            guarded(|| tiff::open(storage, true, &mut Budget::per_frame(max_pixels), &mut Vec::new()))?
                .swap_remove(0);
        let (own, orientation) = (mask.size()?, picture.metadata.orientation);
        let sides = if orientation.swaps_sides() { [own.height, own.width] } else { [own.width, own.height] };
        let wanted = picture.size()?;
        ensure!(
            (sides, own.frames) == ([wanted.width, wanted.height], wanted.frames),
            "it is of another size than the picture; remove it if it is left from an earlier file"
        );
        Ok(Self { path: path.to_owned(), frames: mask.take_frames(max_pixels)?, orientation })
    }

    fn read(&self, frames: Range<usize>, threads: Option<&Device>) -> Result<Vec<u8>> {
        let mask = self.frames.read(frames, threads).with_context(|| describe(&self.path))?;
        let size = mask.size()?;
        let shown = Elements::U8(tiff::shown_pixels(&mask.array.elements, size.channels)?);
        self.orientation.apply(shown, [size.width, size.height, 1])?.to()
    }
}

/// Frames that are read on demand, each with its part of a mask file.
struct Masked {
    samples: Box<dyn FrameSource>,
    mask: MaskFile,
}

impl FrameSource for Masked {
    fn read(&self, frames: Range<usize>, frame_len: usize, threads: Option<&Device>) -> Result<FrameSamples> {
        let samples = self.samples.read(frames.clone(), frame_len, threads)?;
        Ok(FrameSamples { mask: Some(self.mask.read(frames, threads)?), ..samples })
    }
}
