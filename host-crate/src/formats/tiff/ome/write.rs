//! Makes the series' descriptions true of the pages that are about to be written, and joins them.

use super::xml::{image_of, number, parse};
use crate::formats::{
    array::Elements,
    document::Series,
    metadata::{
        Resolution, Unit,
        ifd::TagValue,
        xml::{Edits, named},
    },
    tiff::{stack::shaped_description, tags},
};
use crate::spec::number::DType;
use anyhow::{Context, Result};
use roxmltree::Node;
use std::collections::HashSet;

/// `used_bits` has the bitwise OR of the samples of each series of `u8` or `u16`.
pub fn describe_pages(all: &mut [Series], used_bits: &[u16], notes: &mut Vec<String>) -> Result<()> {
    let description =
        |series: &Series| series.metadata.tiff.text(tags::DESCRIPTION).filter(|text| parse(text).is_some());
    let lacking =
        all.iter().map(|series| series.array.elements.dtype()).find(|&dtype| type_name(dtype).is_none());
    let (mut texts, mut first_page) = (Vec::<String>::new(), 0);
    for (series, &used_bits) in all.iter_mut().zip(used_bits) {
        let frames = series.size()?.frames;
        if let Some(text) = description(series) {
            series.metadata.tiff.tags.remove(&tags::DESCRIPTION);
            if let Some(dtype) = lacking {
                describe_without_ome(&text, series);
                notes.push(format!(
                    "OME has no type {dtype}, so of its description only the axes and the pixel size were kept; --type f32 keeps it all"
                ));
            } else {
                texts.extend(stored_as(&text, series, used_bits, [first_page, frames]));
            }
        }
        first_page += frames;
    }
    if !texts.is_empty() {
        let text = joined(&texts).context("its OME description cannot be written")?;
        all[0].metadata.tiff.tags.insert(tags::DESCRIPTION, TagValue::text(&text));
    }
    Ok(())
}

fn type_name(dtype: DType) -> Option<&'static str> {
    use DType::{F32, F64, I16, I32, U8, U16, U32};
    let names = [
        (U8, "uint8"),
        (U16, "uint16"),
        (U32, "uint32"),
        (I16, "int16"),
        (I32, "int32"),
        (F32, "float"),
        (F64, "double"),
    ];
    names.into_iter().find(|(own, _)| *own == dtype).map(|(_, name)| name)
}

/// `text` with the type, byte order and pages of `series`, which has so many `frames` from `first_page` on.
fn stored_as(
    text: &str,
    series: &Series,
    used_bits: u16,
    [first_page, frames]: [usize; 2],
) -> Option<String> {
    let (document, mut edits, elements) = (parse(text)?, Edits::default(), &series.array.elements);
    let images: Vec<Node> = named(document.root(), "Pixels").collect();
    let (name, bits, planes) =
        (type_name(elements.dtype())?, 8 * elements.size(), frames.checked_div(images.len())?);
    // A 12-bit camera's samples stay so, unless the operation has overshot.
    let used_bits = match elements {
        Elements::U8(_) | Elements::U16(_) => used_bits.checked_ilog2(),
        _ => Some(bits as u32 - 1),
    }
    .map_or(0, |highest| highest as usize + 1);
    for (index, pixels) in images.into_iter().enumerate() {
        let is_same_type = pixels.attribute("Type").or(pixels.attribute("PixelType")) == Some(name);
        if !is_same_type || number(pixels, "SignificantBits").is_some_and(|own| own < used_bits) {
            edits.set(pixels, "SignificantBits", bits);
        }
        edits.set(pixels, "Type", name);
        edits.set(pixels, "PixelType", name);
        edits.set(pixels, "BigEndian", series.metadata.is_big_endian);
        edits.set(pixels, "Interleaved", series.size().ok()?.channels > 1);
        // A run may name its file, which would lead a reader of the result back to the unfiltered data.
        let mut runs = named(pixels, "TiffData");
        let attributes = format!(r#"IFD="{}" PlaneCount="{planes}""#, first_page + index * planes);
        runs.next().into_iter().for_each(|run| edits.reset(run, &attributes));
        edits.remove(runs);
    }
    // It identifies the input.
    edits.unset(document.root_element(), "UUID");
    Some(edits.apply(text))
}

/// The first of `texts`, with the images of the others after its own, and without references to any that are gone.
fn joined(texts: &[String]) -> Option<String> {
    let documents = texts.iter().map(|text| parse(text)).collect::<Option<Vec<_>>>()?;
    let images = |index: usize| named(documents[index].root(), "Pixels").map(image_of);
    let (end, mut edits) = (images(0).last()?.range().end, Edits::default());
    let later =
        (1..texts.len()).flat_map(|index| images(index).map(move |image| &texts[index][image.range()]));
    edits.replace(end..end, later.collect::<String>());
    let ids: HashSet<Option<&str>> =
        (0..texts.len()).flat_map(images).map(|image| image.attribute("ID")).collect();
    edits.remove(named(documents[0].root(), "ImageRef").filter(|link| !ids.contains(&link.attribute("ID"))));
    Some(edits.apply(&texts[0]))
}

/// Gives `series` tifffile's kind of description, and the pixel size as its resolution too.
fn describe_without_ome(text: &str, series: &mut Series) {
    let micrometres = |axis: char| {
        let document = parse(text)?;
        let (pixels, name) = (named(document.root(), "Pixels").next()?, format!("PhysicalSize{axis}"));
        let unit = match pixels.attribute(format!("{name}Unit").as_str()).unwrap_or("µm") {
            "Å" => 1e-4,
            "nm" => 1e-3,
            "µm" | "μm" | "um" => 1.0,
            "mm" => 1e3,
            "cm" => 1e4,
            "m" => 1e6,
            _ => return None,
        };
        Some(pixels.attribute(name.as_str())?.trim().parse::<f64>().ok()? * unit)
            .filter(|size| size.is_finite())
    };
    let sizes = ['X', 'Y', 'Z'].map(|axis| (axis, micrometres(axis)));
    if let [(_, Some(x)), (_, Some(y)), _] = sizes {
        series.metadata.resolution = Resolution::new(1e4 / x, 1e4 / y, Unit::Centimetre);
    }
    let entry = |(axis, size): (char, Option<f64>)| {
        Some(format!(r#", "PhysicalSize{axis}": {}, "PhysicalSize{axis}Unit": "\u00b5m""#, size?))
    };
    let text = shaped_description(series, &sizes.into_iter().filter_map(entry).collect::<String>());
    series.metadata.tiff.tags.insert(tags::DESCRIPTION, TagValue::text(&text));
}
