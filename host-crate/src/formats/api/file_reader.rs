//! An open file, whose frames are read on demand.

use super::{
    conversion::Conversion,
    errors,
    metadata::{Metadata, without_axes},
    read_options::ReadOptions,
};
use crate::{
    error::{self, error},
    formats::{
        array::{Array, Elements},
        budget::Budget,
        document::{Document, Series},
        frame_reader::{CHUNK_BYTES, FrameReader, runs},
        guard::guarded,
        missing::GivenMissing,
        read::Pictures,
        write::add_new,
    },
    ops::jpeg::Jpeg,
    runtime::Device,
    spec::number::DType,
    tensor::{Form, IntoViewMut, Shape, Tensor, ViewMut},
};
use anyhow::{Result, bail, ensure};
use parking_lot::Mutex;
use std::{
    fmt,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

/// An open file, whose frames are read on demand, in any order and from any thread.
///
/// A *frame* is one plane of rows and columns, with its channels. Frames are numbered in row-major order over all the axes
/// before the rows. In an array whose axes have no names, the rows and columns are the last two axes.
///
/// The samples of a TIFF file, or of a `.npy` file in C order, stay on disk, so the file may be larger than memory. Any other
/// file is read when it is opened.
pub struct FileReader {
    path: Option<PathBuf>,
    frames: FrameReader,
    /// The file's number for frame 0. It is not 0 only where one frame was picked.
    first_frame: usize,
    conversion: Conversion,
    metadata: Metadata,
    max_pixels: u64,
    notes: Mutex<Vec<String>>,
}

impl FileReader {
    /// Opens a file with the default [`ReadOptions`].
    pub fn open(path: impl AsRef<Path>) -> error::Result<Self> {
        Self::with_options(path, &ReadOptions::new())
    }

    /// Opens a file, whose format is told by its content.
    pub fn with_options(path: impl AsRef<Path>, options: &ReadOptions) -> error::Result<Self> {
        let (path, file) = (path.as_ref(), errors::as_file(path.as_ref()));
        let reader =
            Pictures::open(&file, options.settings).and_then(|pictures| Self::new(pictures, options));
        let reader = reader.map_err(|why| errors::of_reading(why, Some(path)))?;
        Ok(Self { path: Some(path.to_owned()), ..reader })
    }

    pub(super) fn new(pictures: Pictures, options: &ReadOptions) -> Result<Self> {
        let mut notes: Vec<String> = Vec::new();
        let mut document = pick_series(pictures.lazily(&mut notes)?, options.series)?;
        if let Some(axes) = &options.axes {
            let axes = axes
                .parse()
                .map_err(|advice| error!(InvalidArgument, "the axes cannot be `{axes}`; {advice}"))?;
            document.name_axes(&axes).map_err(|why| error!(InvalidArgument, "{why}"))?;
        }
        let (format, mut header) = (document.format, document.series.remove(0));
        let no_data = header.metadata.no_data();
        options.missing.into_iter().for_each(|given| header.metadata.override_missing(GivenMissing(given)));
        if let Some(white) = options.white {
            ensure!(
                white.is_normal() && white > 0.0,
                error!(InvalidArgument, "white is a number above 0, not {white}")
            );
            (header.metadata.recorded_white, header.metadata.white) = (Some(white), None);
        }
        // `frames` is asked for a few frames at a time, and the limit is on all that one call reads.
        let frames = header.take_frames(u64::MAX)?;
        if let Some(frame) = options.frame {
            let count = frames.count();
            ensure!(
                frame < count,
                error!(InvalidArgument, "it has {count} frames, so there is no frame {frame}")
            );
            let outer: Vec<usize> = (0..header.array.shape.len() - header.frame_shape().len()).collect();
            if !outer.is_empty() {
                header = without_axes(header, &outer, &mut Vec::new());
            }
        }
        let conversion = Conversion::plan(&mut header, format, options, &mut notes)?;
        let has_holes = conversion.with_holes.is_some();
        Ok(Self {
            path: None,
            frames,
            first_frame: options.frame.unwrap_or(0),
            conversion,
            metadata: Metadata { header: Arc::new(header), format, no_data, has_holes, notes: Vec::new() },
            max_pixels: options.settings.max_pixels,
            notes: Mutex::new(notes),
        })
    }

    /// The shape of the whole array.
    pub fn shape(&self) -> &[usize] {
        self.metadata.shape()
    }

    /// The type that is read.
    pub fn dtype(&self) -> DType {
        self.metadata.dtype()
    }

    /// The last axes of the shape: the rows, the columns, and the channels if there are several.
    pub fn frame_shape(&self) -> &[usize] {
        self.metadata.header.frame_shape()
    }

    /// The number of frames, which is the product of the other axes.
    pub fn frame_count(&self) -> usize {
        self.metadata.header.frame_count()
    }

    /// What the file says about its samples.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// What the user should know of the file. Decoding a JPEG file may add to them.
    pub fn warnings(&self) -> Vec<String> {
        self.notes.lock().iter().map(|note| errors::reworded(note)).collect()
    }

    /// Ranges that cover all the frames in order. Each has at most `bytes` of samples, or else one frame.
    pub fn chunks(&self, bytes: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        runs(0..self.frame_count(), self.frame_len() * self.dtype().size(), bytes)
    }

    /// Reads the whole array.
    pub fn read(&self, device: &Device) -> error::Result<Tensor> {
        self.produce(device, 0..self.frame_count(), self.shape())
    }

    /// Reads some frames, as a tensor of the shape `[frames.len(), ..frame_shape]`. They are decoded on the device's CPU
    /// threads.
    pub fn read_frames(&self, device: &Device, frames: Range<usize>) -> error::Result<Tensor> {
        self.produce(device, frames.clone(), &[&[frames.len()], self.frame_shape()].concat())
    }

    /// Reads some frames into `out`, which has the file's [type](Self::dtype) and can be reshaped to theirs.
    pub fn read_frames_into<'a>(
        &self,
        device: &Device,
        frames: Range<usize>,
        out: impl IntoViewMut<'a>,
    ) -> error::Result<()> {
        self.check(&frames)?;
        let mut out = out.into_view_mut()?.reshape([&[frames.len()], self.frame_shape()].concat())?;
        error::ensure!(
            out.dtype() == self.dtype(),
            Mismatch,
            "the file holds {}, not {}",
            self.dtype(),
            out.dtype()
        );
        let frame_bytes = self.frames.frame_bytes().max(self.frame_len() * self.dtype().size());
        for chunk in runs(0..frames.len(), frame_bytes, CHUNK_BYTES) {
            device.cpu_side().check_interrupt()?;
            let place = (&mut out).into_view_mut()?.slice(0, chunk.clone())?;
            let outcome = self.fill(device, frames.start + chunk.start..frames.start + chunk.end, place);
            outcome.map_err(|why| errors::of_reading(why, self.path.as_deref()))?;
        }
        Ok(())
    }

    /// Fails unless the file has these `frames`, and they are within the limit on pixels. It goes before an allocation for them.
    #[doc(hidden)]
    pub fn check(&self, frames: &Range<usize>) -> error::Result<()> {
        let checked = || {
            let (count, mut header) = (self.frame_count(), self.metadata.header.header_of_frames()?);
            if frames.start > frames.end || frames.end > count {
                bail!(error!(InvalidArgument, "it has {count} frames, so {frames:?} is out of range"));
            }
            header.array.shape[0] = frames.len();
            Budget::new(self.max_pixels).spend_on_series(&header)
        };
        checked().map_err(|why| errors::of_reading(why, self.path.as_deref()))
    }

    fn frame_len(&self) -> usize {
        self.frame_shape().iter().product()
    }

    fn produce(&self, device: &Device, frames: Range<usize>, shape: &[usize]) -> error::Result<Tensor> {
        self.check(&frames)?;
        let mut tensor = unfilled(device, shape, self.dtype())
            .map_err(|why| errors::of_reading(why.into(), self.path.as_deref()))?;
        self.read_frames_into(device, frames, &mut tensor).map(|()| tensor)
    }

    fn fill(&self, device: &Device, frames: Range<usize>, out: ViewMut) -> Result<()> {
        let stored = self.stored(device, frames)?;
        let is_plain = !stored.metadata.declares_missing() && stored.metadata.recorded_white.is_none();
        if let Some(file) = stored.jpeg.as_ref().filter(|_| is_plain) {
            let jpeg = stored.metadata.orientation.of_jpeg(Jpeg::new(file)?);
            decode_jpegs(device, vec![(&jpeg, out.select(0, 0)?)]).remove(0)?;
            add_new(&mut self.notes.lock(), jpeg.warning().into_iter().collect());
            return Ok(());
        }
        let elements = self.converted(device, stored)?;
        Ok(device.copy_view(elements.view()?.reshape(out.shape())?, out)?)
    }

    /// The whole array, in host memory.
    pub(super) fn unpack(&self, device: &Device) -> Result<Array> {
        let all = 0..self.frame_count();
        self.check(&all)?;
        Ok(Array {
            shape: self.shape().to_vec(),
            elements: self.converted(device, self.stored(device, all)?)?,
        })
    }

    fn stored(&self, device: &Device, frames: Range<usize>) -> Result<Series> {
        let frames = self.first_frame + frames.start..self.first_frame + frames.end;
        device.cpu_side().install(|| self.frames.read(frames, Some(device)))
    }

    fn converted(&self, device: &Device, mut stored: Series) -> Result<Elements> {
        let mut found: Vec<String> = Vec::new();
        let elements = device.cpu_side().install(|| {
            stored.decode(&Device::cpu(), &mut found)?;
            guarded(|| self.conversion.apply(stored))
        });
        add_new(&mut self.notes.lock(), found);
        elements
    }
}

impl fmt::Debug for FileReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileReader")
            .field("path", &self.path)
            .field("metadata", &self.metadata)
            .finish_non_exhaustive()
    }
}

/// A tensor that the caller fills.
pub(super) fn unfilled(device: &Device, shape: &[usize], dtype: DType) -> error::Result<Tensor> {
    Tensor::unfilled(device, Form { dtype, shape: Shape::new(shape)? })
}

/// Leaves only the series of that `index`, or else the only one.
fn pick_series(mut document: Document, index: Option<usize>) -> Result<Document> {
    let count = document.series.len();
    match index {
        None if count > 1 => bail!(error!(
            Unsupported,
            "its pages differ in size or type, so they make {count} arrays; choose one with `series`"
        )),
        Some(index) if index >= count => {
            bail!(error!(InvalidArgument, "it has {count} series, so there is no series {index}"))
        }
        _ => Ok(Document::single(document.format, document.series.swap_remove(index.unwrap_or(0)))),
    }
}

/// Decodes each file into its view, with shared launches. A grey picture is repeated into a view that has channels.
pub(super) fn decode_jpegs(device: &Device, pairs: Vec<(&Jpeg, ViewMut)>) -> Vec<error::Result<()>> {
    let mut greys: Vec<error::Result<Option<Tensor>>> = Vec::with_capacity(pairs.len());
    let (jpegs, mut outs): (Vec<&Jpeg>, Vec<ViewMut>) = pairs.into_iter().unzip();
    for (jpeg, out) in jpegs.iter().zip(&outs) {
        let is_repeated = jpeg.shape().len() < out.shape().len();
        greys.push(is_repeated.then(|| unfilled(device, jpeg.shape(), DType::U8)).transpose());
    }
    let places = jpegs.iter().zip(&mut outs).zip(&mut greys).filter_map(|((&jpeg, out), grey)| {
        let place = match grey.as_mut().ok()? {
            Some(grey) => grey.view_mut(),
            None => out.into_view_mut(),
        };
        Some((jpeg, place.expect("a new tensor and a view can be borrowed")))
    });
    let mut outcomes = device.decode_jpeg_batch_into(places).into_iter();
    let finish = |(grey, out): (error::Result<Option<Tensor>>, ViewMut)| {
        let grey = grey?;
        outcomes.next().expect("each file that had room has an outcome")?;
        let Some(grey) = grey else { return Ok(()) };
        device.copy_view(grey.view().reshape([grey.shape(), &[1]].concat())?.broadcast(out.shape())?, out)
    };
    greys.into_iter().zip(outs).map(finish).collect()
}
