//! Writes an array as text.

use crate::formats::array::{Array, Printed, typed};

/// One line for each index of the first dimension. A vector is one line.
pub fn write(array: &Array, delimiter: &str) -> Vec<u8> {
    let rows = if array.shape.len() > 1 { array.shape[0] } else { 1 };
    let (width, mut out) = ((array.elements.len() / rows.max(1)).max(1), Vec::new());
    typed!(&array.elements, values => for (i, value) in values.iter().enumerate() {
        out.extend(value.text().bytes().chain(if (i + 1) % width == 0 { "\n" } else { delimiter }.bytes()));
    });
    out
}
