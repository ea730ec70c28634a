//! What a description says of all the pages, and how that arranges them.

use super::tags;
use crate::formats::{document::Series, metadata::ifd::TagValue};
use anyhow::Result;

/// The names and lengths of the axes before the rows, slowest first.
pub type OuterAxes = Vec<(char, usize)>;

/// Pages that follow one another and make one series.
pub struct StackPart {
    pub axes: OuterAxes,
    /// The description, if it stays true of the filtered pages.
    pub lasting: Option<String>,
}

impl StackPart {
    pub fn frames(&self) -> usize {
        self.axes.iter().fold(1, |frames: usize, (_, len)| frames.saturating_mul(*len))
    }
}

#[derive(Default)]
pub struct Stack {
    /// Empty where nothing is said.
    pub parts: Vec<StackPart>,
    /// All the pages' numbers, in the order of the parts and their axes. Empty where the description does not list pages.
    pub order: Vec<usize>,
    /// Whether the planes may all follow the first, with no directories of their own.
    pub may_be_contiguous: bool,
    /// Whether it is from software whose palettes are only ever for display.
    pub is_measured: bool,
    /// Whether the file has axes that could not be read.
    pub has_mixed_pages: bool,
}

impl Stack {
    /// `pages` in the order of the axes, each with whether it starts a new series even if it is like the one before.
    pub fn sorted<T>(&self, pages: Vec<T>) -> Vec<(T, bool)> {
        let mut pages: Vec<Option<T>> = pages.into_iter().map(Some).collect();
        if self.order.is_empty() {
            return pages.into_iter().flatten().map(|page| (page, false)).collect();
        }
        let mut sorted: Vec<(T, bool)> =
            self.order.iter().filter_map(|&page| Some((pages[page].take()?, false))).collect();
        let mut end = 0;
        for part in &self.parts {
            end += part.frames();
            sorted.get_mut(end).into_iter().for_each(|(_, starts)| *starts = true);
        }
        sorted
    }

    /// Gives the series their axes and descriptions.
    pub fn apply(self, all: &mut [Series], notes: &mut Vec<String>) -> Result<()> {
        if self.is_measured || !self.parts.is_empty() {
            all[0].metadata.exif.tags.remove(&tags::DESCRIPTION);
        }
        let frames: Vec<usize> = all.iter().map(|series| Ok(series.size()?.frames)).collect::<Result<_>>()?;
        let misfit = self.parts.iter().map(StackPart::frames).zip(frames).find(|(told, found)| told != found);
        if let Some((told, found)) = misfit.filter(|(told, found)| found < told || self.is_measured) {
            notes.push(format!(
                "its description tells of {told} planes, but it has {found}; they are read as plain pages"
            ));
        }
        // tifffile describes each series on its own first page, and only the file's first is read.
        let fits = misfit.is_none() && (self.is_measured || all.len() == 1);
        let is_plain =
            |part: &StackPart| part.axes.iter().all(|&(axis, len)| len == 1 || "nz".contains(axis));
        let has_several =
            self.parts.len() > 1 || misfit.is_some_and(|(told, found)| found > told && told > 1);
        let has_mixed_pages =
            self.has_mixed_pages || !fits && (has_several || !self.parts.iter().all(is_plain));
        all.iter_mut().for_each(|series| series.metadata.has_mixed_pages = has_mixed_pages);
        for (series, part) in all.iter_mut().zip(self.parts).filter(|_| fits) {
            series.arrange(&part.axes);
            series
                .metadata
                .tiff
                .tags
                .extend(part.lasting.map(|text| (tags::DESCRIPTION, TagValue::text(&text))));
        }
        Ok(())
    }
}

/// A description in tifffile's manner, with `more` entries, each after a comma.
pub fn shaped_description(series: &Series, more: &str) -> String {
    let outer = series.outer.as_deref().unwrap_or_default();
    let samples = if series.array.shape.len() > outer.len() + 2 { "S" } else { "" };
    let axes = outer.to_ascii_uppercase().replace('N', "Q").replace('P', "R");
    format!("{{\"shape\": {:?}, \"axes\": \"{axes}YX{samples}\"{more}}}", series.array.shape)
}
