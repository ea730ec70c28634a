//! What a description says of all the pages.

/// The names and lengths of the axes before the rows, slowest first.
pub type Outer = Vec<(char, usize)>;

#[derive(Default)]
pub struct Stack {
    /// Empty where nothing is said.
    pub axes: Outer,
    /// The description, if it stays true of the filtered pages.
    pub lasting: Option<String>,
    /// Whether the planes may all follow the first, with no directories of their own.
    pub may_be_contiguous: bool,
}

impl Stack {
    pub fn frames(&self) -> usize {
        self.axes.iter().fold(1, |frames: usize, (_, len)| frames.saturating_mul(*len))
    }
}
