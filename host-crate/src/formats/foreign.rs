//! Recognises formats that ironwarp does not read, so that an error can name them.

/// The offset and bytes of a signature, and its format. The first that matches counts.
type ForeignSignature = (usize, &'static [u8], &'static str);

const IMAGES_AND_ARRAYS: &[ForeignSignature] = &[
    (4, b"ftypavi", "AVIF"),
    (4, b"ftyphei", "HEIF (HEIC)"),
    (4, b"ftyphev", "HEIF (HEIC)"),
    (4, b"ftypmif", "HEIF (HEIC or AVIF)"),
    (4, b"ftypmsf", "HEIF (HEIC or AVIF)"),
    (4, b"ftypcrx", "Canon's raw CR3"),
    (4, b"jP  ", "JPEG 2000"),
    (0, b"\xff\x4f\xff\x51", "JPEG 2000"),
    (4, b"JXL ", "JPEG XL"),
    (0, b"\xff\x0a", "JPEG XL"),
    (0, b"II\xbc\x01", "JPEG XR"),
    (0, b"v/1\x01", "OpenEXR"),
    (0, b"#?RADIANCE", "Radiance HDR"),
    (0, b"#?RGBE", "Radiance HDR"),
    (0, b"8BPS", "Photoshop"),
    (0, b"gimp xcf", "GIMP's XCF"),
    (0, b"qoif", "QOI"),
    (0, b"DDS |\0", "DDS"),
    (0, b"FUJIFILMCCD-RAW", "Fujifilm's raw RAF"),
    (0, b"IIRO\x08\0", "Olympus's raw ORF"),
    (0, b"IIU\0", "Panasonic's raw RW2"),
    (0, b"ZISRAWFILE", "Zeiss's CZI"),
    (0, b"\xda\xce\xbe\x0a", "Nikon's ND2"),
    (128, b"DICM", "DICOM"),
    (344, b"n+1\0", "NIfTI"),
    (0, b"NRRD000", "NRRD"),
    (0, b"SIMPLE  =", "FITS"),
    (0, b"\x89HDF", "HDF5"),
    (0, b"MATLAB 5.0", "MATLAB's .mat"),
    (0, b"MATLAB 7.3", "MATLAB's .mat"),
];

const OTHERS: &[ForeignSignature] = &[
    (4, b"ftyp", "MP4 or QuickTime"),
    (0, b"%PDF-", "PDF"),
    (0, b"\x1f\x8b", "gzip"),
    (0, b"\xd0\xcf\x11\xe0", "Excel's .xls"),
];

pub struct ForeignFormat {
    pub name: &'static str,
    /// Whether its files are images or arrays, and not videos, documents or archives.
    pub holds_samples: bool,
}

impl ForeignFormat {
    /// The format of a file that begins with `start`.
    pub fn of(start: &[u8]) -> Option<Self> {
        let find = |signatures: &[ForeignSignature], holds_samples: bool| {
            let matches = |(at, bytes, _): &&ForeignSignature| {
                start.get(*at..).is_some_and(|rest| rest.starts_with(bytes))
            };
            signatures.iter().find(matches).map(|&(_, _, name)| Self { name, holds_samples })
        };
        find(IMAGES_AND_ARRAYS, true).or_else(|| find(OTHERS, false))
    }
}
