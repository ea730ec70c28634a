//! What a file holds, whatever its format.

use super::{
    array::{Array, Elements},
    format::Format,
    metadata::{SeriesMetadata, exif, ifd::Directory, orientation::Orientation},
};
use crate::{ops::jpeg::Jpeg, runtime::Device, spec::number::DType};
use anyhow::{Context, Result, bail, ensure};
use std::{mem, ops::Range, str::FromStr};

/// The names of an array's axes, a letter each: any of `n` (pages), `p` (positions), `t`, `z` and `c`; then `yx`; then perhaps `c`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AxisNames {
    outer: String,
    has_samples: bool,
}

impl FromStr for AxisNames {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().split_once("yx") {
            Some((outer, inner @ ("" | "c"))) if outer.chars().all(|axis| "nptzc".contains(axis)) => {
                Ok(Self { outer: outer.to_owned(), has_samples: !inner.is_empty() })
            }
            _ => Err("use any of n, p, t, z and c, then yx, then c if channels come last: zyx, nyxc or ncyx"),
        }
    }
}

/// What the last of 2 or 4 channels is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaKind {
    Straight,
    /// The colours have been multiplied by it.
    Premultiplied,
    /// Some other measurement.
    Not,
}

/// A series as so many frames, each of rows of interleaved pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub frames: usize,
    pub width: usize,
    pub height: usize,
    pub channels: usize,
}

impl Size {
    pub fn single(width: usize, height: usize, channels: usize) -> Self {
        Self { frames: 1, width, height, channels }
    }

    pub fn pixels(&self) -> usize {
        self.frames * self.width * self.height
    }

    pub fn frame_len(&self) -> usize {
        self.width * self.height * self.channels
    }

    pub fn len(&self) -> usize {
        self.frames * self.frame_len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Some whole frames of a series.
pub struct FrameSamples {
    pub elements: Elements,
    /// As [`SeriesMetadata::mask`].
    pub mask: Option<Vec<u8>>,
}

/// Decodes a series' frames on demand.
pub trait FrameSource: Send + Sync {
    /// Each of the `frames` has `frame_len` samples. They are decoded on the CPU `threads` of a device, if one is given.
    fn read(&self, frames: Range<usize>, frame_len: usize, threads: Option<&Device>) -> Result<FrameSamples>;
}

/// One image, or a stack or animation of equal ones, or any array.
///
/// A *frame* is one plane of rows and columns, with its channels. A *header* is a series with its shape, type and metadata
/// but no samples; its mask, if it has one, is empty too.
pub struct Series {
    pub array: Array,
    /// The names of the axes before the rows. `None` where the file does not say, and its shape could be read in two ways.
    pub outer: Option<String>,
    pub alpha: AlphaKind,
    pub metadata: SeriesMetadata,
    /// The samples as a JPEG file, which a device is yet to decode or has encoded. `array` then has only their shape.
    pub jpeg: Option<Vec<u8>>,
    /// Where the samples are, if they are still in their file. The rest is then a header.
    pub source: Option<Box<dyn FrameSource>>,
}

impl Series {
    /// Several frames lie along an axis `n`.
    pub fn images(size: Size, elements: Elements) -> Self {
        let frames = (size.frames > 1).then_some(size.frames);
        let channels = (size.channels > 1).then_some(size.channels);
        let shape = frames.into_iter().chain([size.height, size.width]).chain(channels).collect();
        Self {
            array: Array { shape, elements },
            outer: Some(frames.map_or("", |_| "n").to_owned()),
            alpha: if matches!(size.channels, 2 | 4) { AlphaKind::Straight } else { AlphaKind::Not },
            metadata: SeriesMetadata::default(),
            jpeg: None,
            source: None,
        }
    }

    /// An array from a file that names no axes. A last axis of up to four is taken for channels.
    pub fn unnamed(array: Array) -> Self {
        let (outer, alpha) = match array.shape[..] {
            [_] | [_, _] => (Some(String::new()), AlphaKind::Not),
            [ref outer @ .., _, _, channels @ 1..=4] => (
                Some("n".repeat(outer.len())),
                if channels % 2 == 0 { AlphaKind::Straight } else { AlphaKind::Not },
            ),
            _ => (None, AlphaKind::Not),
        };
        Self { array, outer, alpha, metadata: SeriesMetadata::default(), jpeg: None, source: None }
    }

    pub fn size(&self) -> Result<Size> {
        self.size_with_shape(&self.array.shape)
    }

    /// The size that it has, or had, when its axes have these lengths.
    pub fn size_with_shape(&self, shape: &[usize]) -> Result<Size> {
        let outer = self.outer.as_ref().with_context(|| {
            format!(
                "the shape {} is no plain image; say what its axes are with --axes, such as zyx or yxc",
                self.array.shape_text()
            )
        })?;
        let (outer, inner) = shape.split_at(outer.len());
        let (height, width, channels) = match *inner {
            [width] => (1, width, 1),
            [height, width] => (height, width, 1),
            [height, width, channels] => (height, width, channels),
            _ => bail!("the shape {} is no image", self.array.shape_text()),
        };
        Ok(Size { frames: outer.iter().product(), width, height, channels })
    }

    /// The axes of one frame. Where the axes have no names, those are the last two.
    pub fn frame_shape(&self) -> &[usize] {
        let shape = &self.array.shape;
        &shape[self.outer.as_ref().map_or(shape.len().saturating_sub(2), String::len)..]
    }

    pub fn frame_count(&self) -> usize {
        self.array.shape[..self.array.shape.len() - self.frame_shape().len()].iter().product()
    }

    /// A header for the same frames along one axis, with only the metadata that says what their values mean.
    pub(super) fn header_of_frames(&self) -> Result<Self> {
        let shape = [&[self.frame_count()], self.frame_shape()].concat();
        Ok(Self {
            array: Array { shape, elements: Elements::zeros(self.array.elements.dtype(), 0)? },
            outer: Some("n".to_owned()),
            alpha: self.alpha,
            metadata: self.metadata.of_values(),
            jpeg: None,
            source: None,
        })
    }

    /// Whether the samples are still in their file.
    pub fn is_lazy(&self) -> bool {
        self.source.is_some()
    }

    /// Reads the samples, if they are still in their file.
    pub(super) fn load(&mut self, threads: Option<&Device>) -> Result<()> {
        let Some(source) = self.source.take() else { return Ok(()) };
        let FrameSamples { elements, mask } =
            source.read(0..self.frame_count(), self.frame_shape().iter().product(), threads)?;
        self.array.elements = elements;
        self.set_mask_if_declared(mask)
    }

    /// Gives frames that have just been read their `mask`, unless the header has none, as after `--missing none`.
    pub(super) fn set_mask_if_declared(&mut self, mask: Option<Vec<u8>>) -> Result<()> {
        if self.metadata.mask.is_some() {
            self.metadata.mask =
                Some(mask.map_or_else(|| self.size().map(|size| vec![1; size.pixels()]), Ok)?);
        }
        Ok(())
    }

    /// Moves the samples and the mask out, and leaves a header.
    pub(super) fn take_samples(&mut self) -> Result<FrameSamples> {
        let empty = Elements::zeros(self.array.elements.dtype(), 0)?;
        let mask = self.metadata.mask.as_mut().map(mem::take);
        Ok(FrameSamples { elements: mem::replace(&mut self.array.elements, empty), mask })
    }

    /// Moves the samples and the mask of `other`, whose frames are like these, to the end of these. The shape stays.
    pub(super) fn append_samples(&mut self, other: &mut Self) -> Result<()> {
        let FrameSamples { elements, mask } = other.take_samples()?;
        if self.metadata.mask.is_some() || mask.is_some() {
            let channels = self.size()?.channels;
            let own = self.metadata.mask.get_or_insert_default();
            own.resize(self.array.elements.len() / channels, 1);
            own.extend(mask.unwrap_or_else(|| vec![1; elements.len() / channels]));
        }
        if self.array.elements.is_empty() {
            self.array.elements = elements;
            return Ok(());
        }
        self.array.elements.append(&elements)
    }

    /// Which axis is z, for a filter with a depth. Plain pages are z, and so is the first of three axes that have no names.
    pub fn find_depth(&mut self) -> Result<usize> {
        if self.outer.is_none() && self.array.shape.len() == 3 {
            self.outer = Some("z".to_owned());
        }
        let outer = self.outer.as_deref().unwrap_or_default();
        ensure!(
            outer != "n" || !self.metadata.has_mixed_pages,
            "its pages may mix channels, times or positions, which a filter with a depth would blend; give two sizes or sigmas, or add --axes zyx if they are all slices"
        );
        outer.find('z').or((outer == "n").then_some(0)).with_context(|| {
            format!(
                "a filter with a depth needs a z axis, and the shape {} has none; give two sizes or sigmas, or name the axes with --axes, such as zyx",
                self.array.shape_text()
            )
        })
    }

    /// The bytes of each frame, of a series that is not empty.
    pub fn frames(&self) -> Result<impl Iterator<Item = &[u8]>> {
        let bytes = self.array.elements.bytes();
        Ok(bytes.chunks(bytes.len() / self.size()?.frames))
    }

    /// Replaces the samples with as many frames of another `size`.
    pub fn replace(&mut self, size: Size, elements: Elements) {
        self.array.shape.truncate(self.outer.as_ref().map_or(0, String::len));
        self.array.shape.extend(
            [size.height, size.width].into_iter().chain((size.channels > 1).then_some(size.channels)),
        );
        self.array.elements = elements;
    }

    /// Takes in the first directory of an EXIF block, or a TIFF page's own. If it `orients` the series, that is turned
    /// upright as the directory says.
    pub(super) fn with_exif(mut self, directory: Option<&Directory>, orients: bool) -> Result<Self> {
        let Some(directory) = directory else { return Ok(self) };
        let (orientation, mut size) =
            (Orientation::new(directory.number(exif::ORIENTATION).filter(|_| orients)), self.size()?);
        self.take_exif(directory, orientation);
        let stored = mem::replace(&mut self.array.elements, Elements::U8(Vec::new()));
        let upright = orientation.apply(stored, [size.width, size.height, size.channels])?;
        if let Some(mask) = self.metadata.mask.take() {
            self.metadata.mask =
                Some(orientation.apply(Elements::U8(mask), [size.width, size.height, 1])?.to()?);
        }
        if orientation.swaps_sides() {
            mem::swap(&mut size.width, &mut size.height);
        }
        self.replace(size, upright);
        Ok(self)
    }

    /// Takes in what of `directory` holds once the samples have been turned upright from `orientation`.
    pub(super) fn take_exif(&mut self, directory: &Directory, orientation: Orientation) {
        (self.metadata.exif, self.metadata.orientation) = (exif::lasting(directory), orientation);
        self.metadata.resolution = self.metadata.resolution.or_else(|| exif::resolution(directory));
        if let Some(resolution) = self.metadata.resolution.as_mut().filter(|_| orientation.swaps_sides()) {
            mem::swap(&mut resolution.x, &mut resolution.y)
        }
    }

    /// Decodes the samples, if they are still a JPEG file.
    pub fn decode(&mut self, device: &Device, notes: &mut Vec<String>) -> Result<()> {
        let Some(file) = self.jpeg.take() else { return Ok(()) };
        self.array.elements = Elements::zeros(DType::U8, self.size()?.len())?;
        let jpeg = self.metadata.orientation.of_jpeg(Jpeg::new(&file)?);
        device.decode_jpeg_into(&jpeg, (self.array.view_mut()?, jpeg.shape()))?;
        notes.extend(jpeg.warning());
        Ok(())
    }

    /// Arranges the frames along `axes`, which have as many. Axes of length 1 are left out.
    pub fn arrange(&mut self, axes: &[(char, usize)]) {
        let (names, lengths): (String, Vec<usize>) = axes.iter().copied().filter(|&(_, len)| len > 1).unzip();
        self.array.shape.splice(..self.outer.as_ref().map_or(0, String::len), lengths);
        self.outer = Some(names);
    }

    /// Adds the frames of `other` after these, and returns true, if they are alike and their values mean the same.
    pub(super) fn absorb(&mut self, other: &mut Self) -> Result<bool> {
        let [own, added] = [self.size()?, other.size()?].map(|size| [size.width, size.height]);
        if own == added && self.metadata.palette != other.metadata.palette {
            self.apply_palette()?;
            other.apply_palette()?;
        }
        let (own, added) = (self.size()?, other.size()?);
        let is_alike = Size { frames: own.frames, ..added } == own
            && self.array.elements.dtype() == other.array.elements.dtype()
            && self.alpha == other.alpha
            && self.metadata.covers(&other.metadata);
        if is_alike {
            self.append_samples(other)?;
            self.arrange(&[('n', own.frames + added.frames)]);
        }
        Ok(is_alike)
    }

    /// Names the axes as the user says. Only an array may have its rows and columns found anew.
    fn name_axes(&mut self, axes: &AxisNames, is_image: bool) -> Result<()> {
        let (given, shape) = (axes.outer.len() + 2 + usize::from(axes.has_samples), self.array.shape_text());
        ensure!(given == self.array.shape.len(), "--axes names {given} axes, but the shape is {shape}");
        let own = self.outer.as_ref().filter(|_| is_image);
        ensure!(
            own.is_none_or(|own| own.len() == axes.outer.len()),
            "--axes puts y and x elsewhere than the file's {shape} has them"
        );
        let is_named = |own: &&String| own.contains(|axis| axis != 'n');
        if let Some(own) = own.filter(is_named) {
            ensure!(*own == axes.outer, "--axes contradicts the file, whose axes begin {own}yx");
        }
        self.outer = Some(axes.outer.clone());
        if !matches!(self.size()?.channels, 2 | 4) {
            self.alpha = AlphaKind::Not;
        }
        Ok(())
    }
}

/// All that a file holds.
pub struct Document {
    pub format: Format,
    /// At least one. There are more only where pages differ in size or kind.
    pub series: Vec<Series>,
}

impl Document {
    pub fn single(format: Format, series: Series) -> Self {
        Self { format, series: vec![series] }
    }

    /// Fails unless all the pages make one array.
    pub fn check_single(&self) -> Result<()> {
        ensure!(self.series.len() == 1, "its pages differ in size or type, so they make no one array");
        Ok(())
    }

    pub fn into_array(mut self) -> Result<Array> {
        self.check_single().map(|()| self.series.remove(0).array)
    }

    pub fn name_axes(&mut self, axes: &AxisNames) -> Result<()> {
        self.series.iter_mut().try_for_each(|series| series.name_axes(axes, self.format.is_image()))
    }

    /// Adds the frames of `other` after these.
    pub(super) fn append(&mut self, other: Self, notes: &mut Vec<String>) -> Result<()> {
        for mut next in other.series {
            let last = self.series.last_mut().context("a document has a series")?;
            last.decode(&Device::cpu(), notes)?;
            next.decode(&Device::cpu(), notes)?;
            if !last.absorb(&mut next)? {
                self.series.push(next);
            }
        }
        Ok(())
    }
}
