//! Colour management by ICC profiles, on the CPU.

use crate::error::{Error, Result, error};
use moxcms::{
    CmsError, ColorProfile, DataColorSpace, Layout, LutType, LutWarehouse, ToneReprCurve, TransformOptions,
};
use std::ops::Range;

/// Where a profile's header has its major and minor version.
const VERSION: Range<usize> = 8..10;
/// moxcms calls any four channels RGBA.
const INKS: Layout = Layout::Rgba;

/// The profile that says what colours a picture's inks make.
pub struct CmykProfile(ColorProfile);

impl CmykProfile {
    /// `None` if `bytes` are no ICC profile with a table from CMYK.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        let profile =
            ColorProfile::new_from_slice(bytes).ok().filter(|it| it.color_space == DataColorSpace::Cmyk)?;
        // ICC gives Lab its old encoding in a `lut16Type` table, and the new one in any other. moxcms goes by the profile's
        // version instead, which shifts saturated colours by ten levels. So it is told the version that fits the table.
        let is_old = matches!(profile.lut_a_to_b_perceptual.as_ref()?, LutWarehouse::Lut(table) if table.lut_type == LutType::Lut16);
        let mut bytes = bytes.to_vec();
        bytes[VERSION].copy_from_slice(if is_old { &[2, 0x40] } else { &[4, 0x30] });
        ColorProfile::new_from_slice(&bytes).ok().map(Self)
    }

    /// Converts pixels of four `inks`, where 0 is no ink, to sRGB, with the perceptual intent and black point compensation.
    pub fn to_srgb_u8(&self, inks: &[u8], rgb: &mut [u8]) -> Result<()> {
        let transform = self.0.create_transform_8bit(INKS, &self.destination()?, Layout::Rgb, options());
        transform.and_then(|transform| transform.transform(inks, rgb)).map_err(unusable)
    }

    /// The same for 16 bits.
    #[cfg(feature = "formats")]
    pub fn to_srgb_u16(&self, inks: &[u16], rgb: &mut [u16]) -> Result<()> {
        self.convert_u16(&self.destination()?, inks, rgb)
    }

    fn convert_u16(&self, destination: &ColorProfile, inks: &[u16], rgb: &mut [u16]) -> Result<()> {
        let transform = self.0.create_transform_16bit(INKS, destination, Layout::Rgb, options());
        transform.and_then(|transform| transform.transform(inks, rgb)).map_err(unusable)
    }

    /// sRGB, but with level 0 at the luminance of all four inks. That is black point compensation, which moxcms lacks, and
    /// without which the darkest colour of a press is grey.
    fn destination(&self) -> Result<ColorProfile> {
        /// Little CMS's limit, a lightness of 50.
        const LIGHTEST_BLACK: f32 = 0.184;
        const LUMINANCE: [f32; 3] = [0.2225, 0.7169, 0.0606];
        let mut darkest = [0; 3];
        self.convert_u16(&srgb_with_curve(vec![1.0]), &[u16::MAX; 4], &mut darkest)?;
        let luminance: f32 =
            darkest.iter().zip(LUMINANCE).map(|(&level, share)| f32::from(level) / 65535.0 * share).sum();
        let black = luminance.min(LIGHTEST_BLACK);
        // black + (1 - black) * sRGB's curve, as ICC's parametric curve of type 4.
        let (range, gamma) = (1.0 - black, 2.4);
        let gain = range.powf(1.0 / gamma) / 1.055;
        Ok(srgb_with_curve(vec![gamma, gain, 0.055 * gain, range / 12.92, 0.04045, black, black]))
    }
}

/// An RGB profile whose colours are not those of sRGB.
#[cfg(feature = "formats")]
pub struct RgbProfile(ColorProfile);

#[cfg(feature = "formats")]
impl RgbProfile {
    /// `None` if `bytes` are no usable RGB profile, or describe sRGB to within one level of 255.
    pub fn other_than_srgb(bytes: &[u8]) -> Option<Self> {
        const LEVELS: [u8; 6] = [0, 20, 60, 128, 200, 255];
        let profile = Self(
            ColorProfile::new_from_slice(bytes).ok().filter(|it| it.color_space == DataColorSpace::Rgb)?,
        );
        let probes: Vec<u8> =
            (0..LEVELS.len().pow(3)).flat_map(|i| [1, 6, 36].map(|step| LEVELS[i / step % 6])).collect();
        let mut converted = vec![0; probes.len()];
        profile.to_srgb_u8(&probes, &mut converted, false).ok()?;
        probes.iter().zip(converted).any(|(&probe, level)| probe.abs_diff(level) > 1).then_some(profile)
    }

    /// Converts RGB or RGBA `pixels` to sRGB. Colours beyond sRGB are clipped.
    pub fn to_srgb_u8(&self, pixels: &[u8], srgb: &mut [u8], has_alpha: bool) -> Result<()> {
        let layout = if has_alpha { Layout::Rgba } else { Layout::Rgb };
        let transform = self.0.create_transform_8bit(layout, &ColorProfile::new_srgb(), layout, options());
        transform.and_then(|transform| transform.transform(pixels, srgb)).map_err(unusable)
    }

    /// The same for 16 bits.
    pub fn to_srgb_u16(&self, pixels: &[u16], srgb: &mut [u16], has_alpha: bool) -> Result<()> {
        let layout = if has_alpha { Layout::Rgba } else { Layout::Rgb };
        let transform = self.0.create_transform_16bit(layout, &ColorProfile::new_srgb(), layout, options());
        transform.and_then(|transform| transform.transform(pixels, srgb)).map_err(unusable)
    }
}

fn srgb_with_curve(parameters: Vec<f32>) -> ColorProfile {
    let (mut profile, curve) = (ColorProfile::new_srgb(), Some(ToneReprCurve::Parametric(parameters)));
    (profile.red_trc, profile.green_trc, profile.blue_trc) = (curve.clone(), curve.clone(), curve);
    profile
}

fn options() -> TransformOptions {
    TransformOptions {
        allow_use_cicp_transfer: false,
        prefer_fixed_point: false,
        ..TransformOptions::default()
    }
}

fn unusable(why: CmsError) -> Error {
    error!(InvalidData, "its colours cannot be converted, since its ICC profile is damaged: {why}")
}
