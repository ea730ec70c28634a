//! Converts a CMYK or YCCK picture through its ICC profile.

use crate::{
    error::Result,
    ops::{
        icc::CmykProfile,
        jpeg::{frame::ColourModel, spec::colour},
    },
};

/// `stored` has the four decoded components of each pixel, and is overwritten with CMYK ink amounts.
pub fn to_srgb(colours: ColourModel, profile: &CmykProfile, stored: &mut [u8], out: &mut [u8]) -> Result<()> {
    for pixel in stored.as_chunks_mut::<4>().0 {
        let first = [0, 1, 2].map(|component| u32::from(pixel[component]));
        let [cyan, magenta, yellow] =
            if colours == ColourModel::Ycck { colour::to_rgb(first) } else { first.map(|light| 255 - light) };
        *pixel = [cyan as u8, magenta as u8, yellow as u8, 255 - pixel[3]];
    }
    profile.to_srgb_u8(stored, out)
}
