//! Writes an array as text.

use super::{
    doubts,
    number::{Decimal, is_one_number},
};
use crate::formats::array::{Array, Printed, typed};

/// One line for each index of the first dimension. A vector is one line.
///
/// The text reads back without `--decimal` or `--header`: it is spelled another way where it would be ambiguous.
pub fn write(array: &Array, delimiter: &str) -> Vec<u8> {
    let rows = if array.shape.len() > 1 { array.shape[0] } else { 1 };
    let (width, mut out) = ((array.elements.len() / rows.max(1)).max(1), String::new());
    typed!(&array.elements, values => for (i, value) in values.iter().enumerate() {
        out.extend([value.text().as_str(), if (i + 1) % width == 0 { "\n" } else { delimiter }]);
    });
    let reads_as_one_column = |decimal: Decimal| out.lines().all(|line| is_one_number(line, decimal));
    if delimiter == "," && width > 1 && [Decimal::Comma, Decimal::Point].into_iter().any(reads_as_one_column)
    {
        out = out.replace(',', ", ");
    }
    if doubts::may_open_with_header(&out, delimiter != " ") {
        out.insert_str(out.bytes().take_while(u8::is_ascii_digit).count(), ".0");
    }
    out.into_bytes()
}
