//! One pass of a reduction.

use crate::ops::custom::{bound::Bound, item::ItemType};

/// A reduction's kernel, with its types.
#[derive(Clone, Copy)]
pub struct Reduction<'a> {
    pub kernel: &'a Bound<'a>,
    pub item: ItemType,
    pub partial: ItemType,
    /// Whether the input holds earlier partial results in place of items.
    pub of_partials: bool,
}

impl Reduction<'_> {
    /// The type of what the input holds.
    pub fn source(&self) -> ItemType {
        if self.of_partials { self.partial } else { self.item }
    }

    /// The same reduction, of partial results.
    pub fn merging(self) -> Self {
        Self { of_partials: true, ..self }
    }
}

/// Reduces a contiguous `[outer, len, inner]` to `[outer, splits, inner]`. Each device chooses the `splits`, which are 1 or
/// else fewer than `len`. They give it enough parallel work where there are few results.
#[derive(Clone, Copy)]
pub struct Pass {
    pub outer: usize,
    pub len: usize,
    pub inner: usize,
}
