//! Converts a page of CMYK, Lab or YCbCr to RGB.

use super::{page::Page, tags};
use crate::formats::{
    array::{Elements, zeroed},
    document::{Series, Size},
    promises::unsupported,
};
use anyhow::{Result, ensure};

const DEPTHS: &str = "CMYK, Lab or YCbCr that is not unsigned, of 8 or 16 bits";

/// From XYZ as fractions of the D50 white, to linear sRGB, with Bradford's adaptation. Each row sums to 1.
const XYZ_TO_SRGB: [[f64; 3]; 3] =
    [[3.021726, -1.616867, -0.404859], [-0.943748, 1.916141, 0.027607], [0.069371, -0.228991, 1.159620]];

pub fn cmyk(page: &Page, series: &mut Series, notes: &mut Vec<String>) -> Result<()> {
    let Some(profile) = series.metadata.take_cmyk_profile(notes) else {
        return convert_pixels(page, series, 4, |inks, top| {
            [0, 1, 2].map(|i| (top - inks[i]) * (top - inks[3]) / top)
        });
    };
    let channels = page.size.channels;
    let elements = match &series.array.elements {
        Elements::U8(samples) => {
            Elements::U8(replace_inks(samples, channels, |inks, rgb| profile.to_srgb_u8(inks, rgb))?)
        }
        Elements::U16(samples) if page.bits == 16 => {
            Elements::U16(replace_inks(samples, channels, |inks, rgb| profile.to_srgb_u16(inks, rgb))?)
        }
        _ => return Err(unsupported(DEPTHS)),
    };
    series.replace(Size { channels: channels - 1, ..page.size }, elements);
    Ok(())
}

/// `samples` with the RGB that `convert` gives in place of each pixel's four inks. Further channels stay.
fn replace_inks<T: bytemuck::Pod>(
    samples: &[T],
    channels: usize,
    convert: impl Fn(&[T], &mut [T]) -> crate::error::Result<()>,
) -> Result<Vec<T>> {
    let pixels = samples.len() / channels;
    let mut rgb = zeroed::<T>(3 * pixels)?;
    if pixels == 0 {
        return Ok(rgb);
    }
    if channels == 4 {
        convert(samples, &mut rgb)?;
        return Ok(rgb);
    }
    let (mut inks, mut out) = (zeroed::<T>(4 * pixels)?, zeroed::<T>((channels - 1) * pixels)?);
    inks.chunks_mut(4)
        .zip(samples.chunks(channels))
        .for_each(|(inks, pixel)| inks.copy_from_slice(&pixel[..4]));
    convert(&inks, &mut rgb)?;
    for ((out, rgb), pixel) in out.chunks_mut(channels - 1).zip(rgb.chunks(3)).zip(samples.chunks(channels)) {
        out[..3].copy_from_slice(rgb);
        out[3..].copy_from_slice(&pixel[4..]);
    }
    Ok(out)
}

/// To sRGB, whose white stands for Lab's. Colours beyond sRGB are clipped. Lightness alone gives grey.
pub fn lab(page: &Page, series: &mut Series) -> Result<()> {
    ensure!(page.bits >= 8, unsupported(DEPTHS));
    series.metadata.profile = None;
    let is_icc = page.photometric == tags::ICC_LAB;
    // CIELab's a and b are in two's complement, and ICCLab's are offset. ICCLab's 16-bit lightness ends at 0xff00.
    let lightness = |code: f64, top: f64| 100.0 * code / if is_icc && top > 255.0 { 65280.0 } else { top };
    let chroma = |code: f64, top: f64| {
        let code = code * 256.0 / (top + 1.0);
        if is_icc { code - 128.0 } else { (code + 128.0) % 256.0 - 128.0 }
    };
    if page.size.channels < 3 {
        return convert_pixels(page, series, 1, |codes, top| {
            [top * lab_to_srgb(lightness(codes[0], top), 0.0, 0.0)[1]]
        });
    }
    convert_pixels(page, series, 3, |codes, top| {
        lab_to_srgb(lightness(codes[0], top), chroma(codes[1], top), chroma(codes[2], top))
            .map(|level| top * level)
    })
}

/// With 1 for white.
fn lab_to_srgb(lightness: f64, a: f64, b: f64) -> [f64; 3] {
    const KNEE: f64 = 6.0 / 29.0;
    let y = (lightness + 16.0) / 116.0;
    let xyz = [y + a / 500.0, y, y - b / 200.0]
        .map(|root| if root > KNEE { root.powi(3) } else { 3.0 * KNEE * KNEE * (root - 4.0 / 29.0) });
    XYZ_TO_SRGB.map(|row| {
        let linear: f64 = row.iter().zip(xyz).map(|(weight, value)| weight * value).sum();
        if linear > 0.0031308 { 1.055 * linear.powf(1.0 / 2.4) - 0.055 } else { 12.92 * linear }
    })
}

pub fn ycbcr(page: &Page, series: &mut Series) -> Result<()> {
    let shares = page.directory.reals(tags::YCBCR_COEFFICIENTS).and_then(|shares| shares.try_into().ok());
    let [red_share, green_share, blue_share]: [f64; 3] = shares.unwrap_or([0.299, 0.587, 0.114]);
    let references: Option<[f64; 6]> =
        page.directory.reals(tags::REFERENCE_BLACK_WHITE).and_then(|levels| levels.try_into().ok());
    convert_pixels(page, series, 3, |codes, top| {
        let middle = (top + 1.0) / 2.0;
        let references = references.unwrap_or([0.0, top, middle, top, middle, top]);
        let [luma, blue, red] = [0, 1, 2].map(|i| {
            let (zero, full) = (references[2 * i], references[2 * i + 1]);
            (codes[i] - zero) * if i == 0 { top } else { middle - 1.0 } / (full - zero)
        });
        let (red, blue) = (luma + red * (2.0 - 2.0 * red_share), luma + blue * (2.0 - 2.0 * blue_share));
        [red, (luma - red_share * red - blue_share * blue) / green_share, blue]
    })
}

/// Replaces the first `components` of each pixel with what `convert` makes of them and of the greatest level.
fn convert_pixels<const N: usize>(
    page: &Page,
    series: &mut Series,
    components: usize,
    convert: impl Fn(&[f64], f64) -> [f64; N],
) -> Result<()> {
    let channels = page.size.channels;
    let size = Size { channels: channels - components + N, ..page.size };
    let mut pixel: Vec<f64> = Vec::new();
    macro_rules! in_place {
        ($samples:ident, $T:ty) => {{
            for i in 0..$samples.len() / channels {
                pixel.clear();
                pixel.extend($samples[i * channels..][..channels].iter().map(|&sample| f64::from(sample)));
                let converted =
                    convert(&pixel, <$T>::MAX.into()).into_iter().chain(pixel[components..].iter().copied());
                $samples[i * size.channels..]
                    .iter_mut()
                    .zip(converted)
                    .for_each(|(out, value)| *out = (value + 0.5) as $T);
            }
            $samples.truncate(size.len());
            std::mem::take($samples)
        }};
    }
    let elements = match &mut series.array.elements {
        Elements::U8(samples) => Elements::U8(in_place!(samples, u8)),
        Elements::U16(samples) if page.bits == 16 => Elements::U16(in_place!(samples, u16)),
        _ => return Err(unsupported(DEPTHS)),
    };
    series.replace(size, elements);
    Ok(())
}
