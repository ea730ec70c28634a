//! Reduces a document to what a format can hold, and says what that loses.

use super::{
    array::{Array, Elements},
    document::{Alpha, Document, Page},
    format::Format,
};
use anyhow::{Result, ensure};
use ironwarp::Device;

pub fn document(document: &mut Document, format: Format, notes: &mut Vec<String>) -> Result<()> {
    use Format::{Gif, Png, Tiff, Webp};
    let count = document.pages.len();
    ensure!(
        count == 1 || matches!(format, Tiff | Gif | Png | Webp),
        "the input has {count} frames or pages, and this format holds one; write tif, gif, png or webp"
    );
    let mut found: Vec<String> = Vec::new();
    document.pages.iter_mut().try_for_each(|each| page(each, format, &mut found))?;
    let like_first = |page: &Page| {
        (&page.array.shape, page.array.elements.type_name())
            == (&document.pages[0].array.shape, document.pages[0].array.elements.type_name())
    };
    ensure!(
        format == Tiff || document.pages.iter().all(like_first),
        "the pages differ in size or type, which only tif can hold"
    );
    if count > 1 && format == Tiff && document.format != Tiff {
        found.push("the animation's timing was dropped".to_owned());
    }
    for note in found {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    Ok(())
}

fn page(page: &mut Page, format: Format, notes: &mut Vec<String>) -> Result<()> {
    use Format::{Bmp, Gif, Jpeg, Pam, Pgm, Png, Pnm, Ppm, Tiff, Webp};
    let mut lose = |what: &str| notes.push(format!("{what}, since {} cannot hold it", format.extension()));
    // A grey profile does not suit the RGB that WebP stores.
    let holds_profile = matches!(format, Png | Jpeg | Tiff)
        || format == Webp && page.array.shape.get(2).is_some_and(|&channels| channels > 2);
    if !holds_profile && page.profile.take().is_some() {
        lose("the ICC profile was dropped");
    }
    if !format.is_image() {
        if format != Format::Npy && page.array.shape.len() > 2 {
            lose(&format!("the shape {} was flattened to rows", page.array.shape_text()));
        }
        return Ok(());
    }
    let [width, height, channels] = page.array.extent()?;
    let longest: usize = match format {
        Jpeg | Gif => 65535,
        Webp => 16383,
        _ => i32::MAX as usize,
    };
    ensure!(width.min(height) > 0, "an image needs at least one pixel");
    ensure!(width.max(height) <= longest, "its sides can be at most {longest} pixels; write png or tif");
    if format == Tiff {
        return Ok(());
    }
    if page.alpha == Alpha::Premultiplied {
        unmultiply(&mut page.array, channels)?;
    }
    levels(&mut page.array.elements, matches!(format, Png | Pgm | Ppm | Pnm | Pam), &mut lose)?;

    ensure!(format != Pgm || channels <= 2, "it holds only grey images; write ppm");
    let (colours, has_alpha) = (channels - 1 + channels % 2, channels % 2 == 0);
    let keeps_alpha = has_alpha && !matches!(format, Jpeg | Pgm | Ppm);
    if let (Elements::U8(_) | Elements::U16(_), true) = (&page.array.elements, has_alpha) {
        let size = page.array.elements.bytes().len() / page.array.elements.len();
        let mut alphas =
            page.array.elements.bytes().chunks(channels * size).map(|pixel| &pixel[colours * size..]);
        if !keeps_alpha {
            lose("the alpha channel was dropped");
        } else if format == Gif && alphas.any(|alpha| !matches!(alpha, [0] | [255])) {
            lose("partial transparency was dropped");
        }
    }
    if format == Gif {
        lose("any colour beyond a palette of 256 was dropped");
    }
    let new_colours = if matches!(format, Ppm | Gif) || format == Bmp && has_alpha { 3 } else { colours };
    let new_channels = new_colours + usize::from(keeps_alpha);
    if new_channels != channels {
        let source = |i: usize| {
            i / new_channels * channels
                + if i % new_channels == new_colours { colours } else { (i % new_channels).min(colours - 1) }
        };
        page.array = Array::image(
            [width, height, new_channels],
            page.array.elements.gather(width * height * new_channels, source)?,
        );
    }
    Ok(())
}

fn unmultiply(array: &mut Array, channels: usize) -> Result<()> {
    let opaque = match array.elements {
        Elements::U8(_) => 255.0,
        Elements::U16(_) => 65535.0,
        _ => 1.0,
    };
    let mut samples: Vec<f64> = array.elements.to()?;
    for pixel in samples.chunks_mut(channels) {
        let alpha = pixel[channels - 1];
        pixel[..channels - 1]
            .iter_mut()
            .for_each(|colour| *colour = if alpha > 0.0 { *colour * opaque / alpha } else { 0.0 });
    }
    array.elements = Elements::F64(samples).to_type_of(&array.elements)?;
    Ok(())
}

/// Turns any elements into `u8` or, if the format is `deep`, `u16`.
fn levels(elements: &mut Elements, deep: bool, lose: &mut impl FnMut(&str)) -> Result<()> {
    match elements {
        Elements::U8(_) => {}
        Elements::U16(_) if deep => {}
        Elements::U16(samples) => {
            lose("16-bit depth was reduced to 8 bits");
            *elements =
                Elements::U8(samples.iter().map(|&sample| ((u32::from(sample) + 128) / 257) as u8).collect());
        }
        _ => {
            let mut samples: Vec<f32> = elements.to()?;
            let greatest =
                samples.iter().fold(
                    0.0,
                    |greatest: f32, &sample| if sample.is_finite() { greatest.max(sample) } else { greatest },
                );
            // Floats up to about 1 are fractions of white. Anything else counts in levels.
            let fractions = elements.is_float() && greatest < 2.0;
            let top: u16 = if deep && (fractions || greatest > 255.5) { 65535 } else { 255 };
            if fractions {
                Device::cpu().scale_assign(f32::from(top), &mut samples)?;
            }
            let how = if fractions {
                format!("with 1 as {top}")
            } else {
                format!("rounded and limited to 0..{top}")
            };
            lose(&format!("{} depth was dropped and the values stored {how}", elements.type_name()));
            let samples = Elements::F32(samples);
            *elements = if top == 255 { Elements::U8(samples.to()?) } else { Elements::U16(samples.to()?) };
        }
    }
    Ok(())
}
