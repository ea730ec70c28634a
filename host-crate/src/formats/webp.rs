//! Lossless WebP. The `image` crate encodes single frames; an animation is those in one container.

use super::document::{Document, Page, describe};
use anyhow::{Result, ensure};
use image::{ImageEncoder, codecs::webp::WebPEncoder};

fn still(page: &Page, profile: Option<Vec<u8>>) -> Result<Vec<u8>> {
    let ((width, height, colour), mut out) = (describe(page)?, Vec::new());
    let mut encoder = WebPEncoder::new_lossless(&mut out);
    profile.into_iter().try_for_each(|profile| encoder.set_icc_profile(profile))?;
    encoder.write_image(page.array.elements.bytes(), width, height, colour)?;
    Ok(out)
}

fn chunk(name: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [name, &(body.len() as u32).to_le_bytes()[..], &body, &[0][..body.len() % 2]].concat()
}

pub fn write(document: &Document) -> Result<Vec<u8>> {
    const ANIMATION_AND_ALPHA: u8 = 0x12;
    const PROFILE: u8 = 0x20;
    const REPLACE: u8 = 2;
    let first = &document.pages[0];
    if document.pages.len() == 1 {
        return still(first, first.profile.clone());
    }
    let (width, height, _) = describe(first)?;
    let size = [&(width - 1).to_le_bytes()[..3], &(height - 1).to_le_bytes()[..3]].concat();
    let mut body = chunk(
        b"VP8X",
        &[&[ANIMATION_AND_ALPHA | first.profile.as_ref().map_or(0, |_| PROFILE), 0, 0, 0], &size],
    );
    body.extend(first.profile.iter().flat_map(|profile| chunk(b"ICCP", &[profile])));
    body.extend(chunk(b"ANIM", &[&[0; 4], &(document.plays.min(65535) as u16).to_le_bytes()]));
    for page in &document.pages {
        // A still with no profile is a header of 12 bytes and the chunk that a frame needs.
        body.extend(chunk(
            b"ANMF",
            &[
                &[0; 6],
                &size,
                &page.delay_ms.min(0xff_ffff).to_le_bytes()[..3],
                &[REPLACE],
                &still(page, None)?[12..],
            ],
        ));
    }
    ensure!(body.len() < u32::MAX as usize - 12, "it would be larger than 4 GiB; write tif");
    Ok(chunk(b"RIFF", &[b"WEBP", &body]))
}
