//! What the user has said about text files.

use super::number::Decimal;

/// Each is `None` where it is to be found from the file.
#[derive(Clone, Copy, Default)]
pub struct TableHints {
    pub decimal: Option<Decimal>,
    /// Whether the first row is a header even if it is all numbers.
    pub has_header: Option<bool>,
    /// Whether the last row sums up the others.
    pub has_totals: Option<bool>,
}
