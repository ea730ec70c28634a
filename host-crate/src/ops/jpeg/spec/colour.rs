//! Conversion between RGB and YCbCr, and chroma subsampling and upsampling.

/// One half, for rounding. The conversions' factors have 16 fractional bits.
const HALF: i32 = 1 << 15;

#[inline(always)]
pub fn to_rgb([luma, blue, red]: [u32; 3]) -> [u32; 3] {
    let (blue, red) = (blue as i32 - 128, red as i32 - 128);
    let level = |offset: i32| (luma as i32 + ((offset + HALF) >> 16)).clamp(0, 255) as u32;
    [level(91881 * red), level(-22554 * blue - 46802 * red), level(116_130 * blue)]
}

#[inline(always)]
pub fn to_ycbcr([red, green, blue]: [u32; 3]) -> [u32; 3] {
    // The chroma is rounded with just under a half, so that it stays below 256.
    const CENTRE: u32 = (128 << 16) + HALF as u32 - 1;
    [
        (19595 * red + 38470 * green + 7471 * blue + HALF as u32) >> 16,
        (CENTRE + 32768 * blue - 11059 * red - 21709 * green) >> 16,
        (CENTRE + 32768 * red - 27439 * green - 5329 * blue) >> 16,
    ]
}

/// Subsamples: the mean of `2 * rows` samples that add up to `sum`, for column `x` of the result. Ties alternate
/// between rounding down and up, as in libjpeg.
#[inline(always)]
pub fn halved(sum: u32, rows: u32, x: u32) -> u32 {
    (sum + rows - 1 + x % 2) >> rows
}

/// Whether a component with these subsampling factors and this `width` is upsampled by interpolation. If not, its
/// samples are replicated.
#[inline(always)]
pub fn is_interpolated([across, down]: [u32; 2], width: u32) -> bool {
    down <= 2 && (across == 1 || across == 2 && width > 2)
}

/// The triangle filter: four times the value a quarter of the way from `near` to `far`. Along an axis that is not
/// subsampled, both are the same sample.
#[inline(always)]
pub fn quarter_way(near: u32, far: u32) -> u32 {
    3 * near + far
}

/// libjpeg's rounding bias for the pixel at `[x, y]`. It is added to 16 times the interpolated sample, before the
/// shift.
#[inline(always)]
pub fn rounding(factors: [u32; 2], [x, y]: [u32; 2]) -> u32 {
    match factors {
        [2, 2] => 8 - x % 2,
        [2, _] => 4 + 4 * (x % 2),
        _ => 4 + 4 * (y % 2),
    }
}

/// The nearer and the further row of a vertically subsampled component of this `height`, for row `y` of the picture.
#[inline(always)]
pub fn rows_around(y: u32, height: u32) -> [u32; 2] {
    [y / 2, if y.is_multiple_of(2) { (y / 2).max(1) - 1 } else { (y / 2 + 1).min(height - 1) }]
}
