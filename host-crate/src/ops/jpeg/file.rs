//! A JPEG file whose headers have been read.

use super::{
    frame::{ColourModel, Frame, damaged, ends_early, unsupported},
    headers::{Headers, Scan},
    markers::{self, APP0, APP1, APP14},
    orientation,
    spec::layout::McuLayout,
};
use crate::{
    error::{Result, ensure},
    ops::icc::CmykProfile,
    spec::number::DType,
    tensor::{Form, Shape},
};
use std::{
    fmt,
    sync::{Arc, OnceLock},
};

/// The kernels count a stream's bits in 31 bits.
const MOST_BYTES_ON_GPU: usize = (1 << 28) - 1024;

/// A JPEG file whose headers have been read. It says what decoding will give, before any memory is taken for that.
///
/// ```
/// use ironwarp::{Device, Jpeg, JpegOptions};
///
/// let device = Device::auto()?;
/// let file = device.encode_jpeg((&[200_u8; 6], [2, 3]), JpegOptions::new(90)?)?;
/// let jpeg = Jpeg::new(&file)?;
/// assert_eq!(jpeg.shape(), [2, 3]);
/// let mut pixels = [0_u8; 6];
/// device.decode_jpeg_into(&jpeg, (&mut pixels, jpeg.shape()))?;
/// assert_eq!(pixels, [200; 6]);
/// # Ok::<(), ironwarp::Error>(())
/// ```
#[derive(Clone)]
pub struct Jpeg<'a> {
    pub(super) frame: Frame,
    pub(super) colours: ColourModel,
    pub(super) first_scan: Scan<'a>,
    /// They have been read up to the first scan.
    pub(super) headers: Headers<'a>,
    orientation: u8,
    shape: Shape,
    /// The bytes of its streams that belong to no block. A GPU leaves any file that has some to the CPU, which counts them.
    unread: Arc<OnceLock<usize>>,
}

impl<'a> Jpeg<'a> {
    /// Reads the headers of a sequential or progressive file of 8 bits.
    ///
    /// # Errors
    ///
    /// [`InvalidData`](crate::ErrorKind::InvalidData) if they are wrong, or the file is too short for so many pixels.
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for 12 bits, arithmetic coding and lossless JPEG.
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let jpeg = Self::without_conversion(bytes)?;
        if jpeg.frame.components.len() == 2 {
            return Err(unsupported("JPEG of two components"));
        }
        let transform = markers::find(bytes, APP14, b"Adobe").and_then(|contents| contents.get(6).copied());
        let colours = jpeg.frame.colours(markers::find(bytes, APP0, b"JFIF\0").is_some(), transform);
        let orientation = markers::find(bytes, APP1, b"Exif\0\0").and_then(orientation::in_exif).unwrap_or(1);
        Ok(Self { colours, orientation, ..jpeg }.shaped())
    }

    /// The same, but decoding gives the components as they are stored: YCbCr stays YCbCr, and nothing is turned. That is
    /// for formats such as TIFF, which say themselves what the components mean.
    pub fn without_conversion(bytes: &'a [u8]) -> Result<Self> {
        ensure!(bytes.starts_with(&[0xff, markers::START]), InvalidData, "it is not a JPEG file");
        let mut headers = Headers::new(bytes);
        let first_scan = headers.next_scan()?;
        let (first_scan, frame) = first_scan
            .zip(headers.frame.clone())
            .ok_or_else(|| damaged("it ends before its pixels start"))?;
        // Every block takes a bit at least.
        let blocks =
            |component: usize| frame.samples(component).map(|samples| samples / 8).iter().product::<usize>();
        if (0..frame.components.len()).map(blocks).sum::<usize>() / 8 > first_scan.data.len() {
            return Err(ends_early());
        }
        Ok(Self {
            frame,
            colours: ColourModel::Plain,
            first_scan,
            headers,
            orientation: 1,
            shape: Shape::line(0),
            unread: Arc::default(),
        }
        .shaped())
    }

    /// Leaves the picture as it is stored, whatever its EXIF says.
    pub fn without_orientation(self) -> Self {
        Self { orientation: 1, ..self }.shaped()
    }

    fn shaped(self) -> Self {
        let [width, height] = self.frame.size;
        let [height, width] =
            if orientation::swaps_sides(self.orientation) { [width, height] } else { [height, width] };
        let lengths = &[height, width, self.channels()][..if self.channels() == 1 { 2 } else { 3 }];
        Self { shape: Shape::new(lengths).expect("a side has 16 bits"), ..self }
    }

    /// That of the decoded picture, which is `u8` and upright: `[height, width]` for grey, or else `[height, width, 3]`.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// EXIF's code, 1 to 8, for how the picture is stored. Decoding undoes it.
    pub fn orientation(&self) -> u8 {
        self.orientation
    }

    /// Whether it holds inks, which decoding turns into sRGB through the file's ICC profile. Without a profile, they are
    /// taken for the opposites of red, green and blue.
    pub fn is_cmyk(&self) -> bool {
        matches!(self.colours, ColourModel::Cmyk | ColourModel::Ycck)
    }

    /// After decoding: a sign of damage that did not stop it, the same on every device. JPEG has no checksum, so damage
    /// often shows only in that the last block comes before the end of the data.
    pub fn warning(&self) -> Option<String> {
        let scan = &self.first_scan;
        let intervals = self.frame.mcus().iter().product::<usize>().div_ceil(scan.interval);
        let surplus =
            if scan.parts.len() == self.frame.components.len() { scan.surplus(intervals) } else { 0 };
        let unread = self.unread.get().unwrap_or(&0) + surplus;
        (unread > 0).then(|| {
            format!("{unread} bytes of its JPEG data were left unread after the last block, so the picture may be damaged")
        })
    }

    pub(super) fn record_unread(&self, bytes: usize) {
        self.unread.get_or_init(|| bytes);
    }

    pub(super) fn cmyk_profile(&self) -> Option<CmykProfile> {
        CmykProfile::new(&self.is_cmyk().then(|| markers::profile(self.headers.bytes))??)
    }

    pub(super) fn with_stored_colours(&self) -> Self {
        Self { colours: ColourModel::Plain, ..self.clone() }.shaped()
    }

    /// Whether a GPU decodes it: a sequential file of one scan, grey or YCbCr, with chroma at full or half resolution.
    /// Any other is decoded by the CPU, and uploaded.
    pub fn suits_gpu(&self) -> bool {
        self.layout_on_gpu().is_some()
    }

    pub(super) fn layout_on_gpu(&self) -> Option<McuLayout> {
        let (frame, scan) = (&self.frame, &self.first_scan);
        let is_one_scan = !frame.is_progressive
            && scan.parts.iter().map(|part| part.component).eq(0..frame.components.len());
        let has_colours = frame.components.len() == 1 || self.colours == ColourModel::YCbCr;
        frame.layout().filter(|_| is_one_scan && has_colours && scan.data.len() <= MOST_BYTES_ON_GPU)
    }

    pub(super) fn channels(&self) -> usize {
        if self.is_cmyk() { 3 } else { self.frame.components.len() }
    }

    pub(super) fn form(&self) -> Form {
        Form { dtype: DType::U8, shape: self.shape }
    }
}

impl fmt::Debug for Jpeg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Jpeg({:?})", self.shape())
    }
}
