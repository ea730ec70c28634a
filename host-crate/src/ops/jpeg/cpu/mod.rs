//! JPEG on the CPU. Its decoder reads every kind of file that the library takes, and names the fault in any other.

mod bits;
mod encode;
mod inks;
mod pixels;
mod progressive;
mod scans;
mod sequential;
mod strips;

pub use encode::encode;

use super::file::Jpeg;
use crate::{
    error::Result,
    runtime::{Cpu, zeroed},
};

/// Writes the picture to `out`, as it is stored, once the whole file has been read.
pub fn decode(cpu: &Cpu, jpeg: &Jpeg, out: &mut [u8]) -> Result<()> {
    if let Some(profile) = jpeg.cmyk_profile() {
        let mut stored = zeroed::<u8>(out.len() / 3 * 4)?;
        decode(cpu, &jpeg.with_stored_colours(), &mut stored)?;
        return inks::to_srgb(jpeg.colours, &profile, &mut stored, out);
    }
    let planes =
        if jpeg.frame.is_progressive { progressive::read(cpu, jpeg)? } else { sequential::read(cpu, jpeg)? };
    pixels::write(cpu, jpeg, &planes, out)
}
