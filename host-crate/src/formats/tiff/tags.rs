//! The numbers of tags and of their values, and the tags that are carried to the result.

pub use crate::formats::metadata::NO_DATA;
use crate::formats::metadata::ifd::Directory;

pub const NEW_SUBFILE_TYPE: u16 = 254;
pub const SUBFILE_TYPE: u16 = 255;
pub const WIDTH: u16 = 256;
pub const HEIGHT: u16 = 257;
pub const BITS_PER_SAMPLE: u16 = 258;
pub const COMPRESSION: u16 = 259;
pub const PHOTOMETRIC: u16 = 262;
pub const FILL_ORDER: u16 = 266;
pub const DESCRIPTION: u16 = 270;
pub const STRIP_OFFSETS: u16 = 273;
pub const SAMPLES_PER_PIXEL: u16 = 277;
pub const ROWS_PER_STRIP: u16 = 278;
pub const STRIP_BYTE_COUNTS: u16 = 279;
pub const PLANAR_CONFIGURATION: u16 = 284;
pub const T4_OPTIONS: u16 = 292;
pub const PREDICTOR: u16 = 317;
pub const COLOUR_MAP: u16 = 320;
pub const TILE_WIDTH: u16 = 322;
pub const TILE_HEIGHT: u16 = 323;
pub const TILE_OFFSETS: u16 = 324;
pub const TILE_BYTE_COUNTS: u16 = 325;
pub const SUB_DIRECTORIES: u16 = 330;
pub const INK_SET: u16 = 332;
pub const EXTRA_SAMPLES: u16 = 338;
pub const SAMPLE_FORMAT: u16 = 339;
pub const JPEG_TABLES: u16 = 347;
pub const YCBCR_COEFFICIENTS: u16 = 529;
pub const YCBCR_SUBSAMPLING: u16 = 530;
pub const REFERENCE_BLACK_WHITE: u16 = 532;
pub const XMP: u16 = 700;
pub const IMAGE_DEPTH: u16 = 32997;
/// GeoTIFF's three ways to place an image, and its keys.
pub const PIXEL_SCALE: u16 = 33550;
pub const TIE_POINTS: u16 = 33922;
pub const TRANSFORMATION: u16 = 34264;
pub const GEO_KEYS: u16 = 34735;
/// A satellite's camera model.
pub const RPC: u16 = 50844;
/// MetaMorph's. It has a value for each plane of the stack.
pub const STK_PLANES: u16 = 33629;
pub const LSM_INFO: u16 = 34412;
pub const ICC_PROFILE: u16 = 34675;
/// GDAL's scales and names.
pub const BANDS: u16 = 42112;
pub const IMAGEJ_DATA: u16 = 50839;
/// The lengths of that data's parts, and the data.
pub const IMAGEJ: [u16; 2] = [50838, IMAGEJ_DATA];
/// The transfer function, the white point and the primaries.
const COLORIMETRY: [u16; 3] = [301, 318, 319];
pub const DNG_VERSION: u16 = 50706;
/// Ours, in the range that anyone may use: [`WHITE_PREFIX`] and the value that is white.
pub const WHITE: u16 = 65520;
pub const WHITE_PREFIX: &str = "ironwarp white=";

/// The values of [`PHOTOMETRIC`].
pub const WHITE_IS_ZERO: u16 = 0;
pub const BLACK_IS_ZERO: u16 = 1;
pub const RGB: u16 = 2;
pub const PALETTE: u16 = 3;
pub const MASK: u16 = 4;
pub const SEPARATED: u16 = 5;
pub const YCBCR: u16 = 6;
pub const CIE_LAB: u16 = 8;
pub const ICC_LAB: u16 = 9;

/// The tags that give samples their meaning and stay true of a filtered image, and what a warning calls each group.
const MEANINGS: [(&[u16], &str); 5] = [
    (&[PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, GEO_KEYS, 34736, 34737, RPC], "the geographic position"),
    (&[BANDS], "the bands' scales and names"),
    (&[NO_DATA], "the no-data value"),
    (&COLORIMETRY, "the transfer function and primaries"),
    (&IMAGEJ, "ImageJ's labels and display settings"),
];

pub fn carried(directory: &Directory) -> Directory {
    let mut kept = directory.only(&MEANINGS.map(|(tags, _)| tags).concat());
    // These pages become sRGB.
    if directory
        .number(PHOTOMETRIC)
        .is_some_and(|code| [SEPARATED, CIE_LAB, ICC_LAB].contains(&(code as u16)))
    {
        kept.tags.retain(|tag, _| !COLORIMETRY.contains(tag));
    }
    kept
}

/// What is lost with the `carried` tags.
pub fn meanings(carried: &Directory) -> impl Iterator<Item = &str> {
    let groups =
        MEANINGS.into_iter().chain([(&[DESCRIPTION][..], "the stack's description, with its pixel size,")]);
    groups.filter(|(tags, _)| tags.iter().any(|tag| carried.tags.contains_key(tag))).map(|(_, name)| name)
}

pub fn is_georeferenced(carried: &Directory) -> bool {
    [TIE_POINTS, TRANSFORMATION, GEO_KEYS, RPC].iter().any(|tag| carried.tags.contains_key(tag))
}

/// GDAL writes a decimal comma in some locales, and with Microsoft's C library `1.#QNAN` or `-1.#IND` for NaN.
pub fn no_data(directory: &Directory) -> Option<f64> {
    let text = directory.text(NO_DATA)?.trim().replace(',', ".");
    match text.split_once("1.#") {
        Some((sign, name)) if name.starts_with("INF") => format!("{sign}inf").parse().ok(),
        Some(_) => Some(f64::NAN),
        None => text.parse().ok(),
    }
}
