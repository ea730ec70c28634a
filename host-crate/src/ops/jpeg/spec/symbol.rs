//! Huffman decoding by two-level lookup.
//!
//! A lookup starts with one first-level table of [`SHORT`] entries for each Huffman table, indexed by the next ten
//! bits. If those bits begin longer codes, the entry points to a second-level table of [`LONG`] entries, indexed by the
//! six bits after them.

pub const SHORT_BITS: u32 = 10;
pub const SHORT: usize = 1 << SHORT_BITS;
pub const LONG: usize = 1 << (16 - SHORT_BITS);

/// A decoded Huffman code: one entry of a lookup.
///
/// ```text
///  15      9 8   5 4    0
/// │ advance │ size │ bits │    or, if `bits` is 0, the offset of a second-level table, in units of LONG
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Symbol(pub u32);

impl Symbol {
    /// Stands for bits that are no code. It ends the block, so that a thread which has guessed its state wrongly still
    /// makes progress.
    pub const INVALID: Self = Self::new(16, 0, 127);
    /// The `advance` of an end-of-block code. A progressive scan's end-of-band runs have larger ones.
    #[cfg(host)]
    pub const END: u32 = 64;

    pub const fn new(code_bits: u32, size: u32, advance: u32) -> Self {
        Self(advance << 9 | size << 5 | (code_bits + size))
    }

    #[cfg(host)]
    pub const fn leading_to(index: usize) -> Self {
        Self(((index / LONG) << 5) as u32)
    }

    /// Decodes the symbol in the top bits of `window`. `short` reads the first-level table, and `long` reads the whole
    /// lookup.
    #[inline(always)]
    pub fn find(window: u32, short: impl FnOnce(u32) -> u16, long: impl FnOnce(u32) -> u16) -> Self {
        let first = Self(short(window >> (32 - SHORT_BITS)).into());
        if first.bits() != 0 {
            return first;
        }
        Self(long((first.0 >> 5) * LONG as u32 + (window >> 16) % LONG as u32).into())
    }

    /// The length of the code plus that of the number after it: 1 to 31.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0 & 31
    }

    /// The length of the number: its size category.
    #[inline(always)]
    pub fn size(self) -> u32 {
        self.0 >> 5 & 15
    }

    /// How many coefficients the symbol covers: its run of zeros, and the number.
    #[inline(always)]
    pub fn advance(self) -> u32 {
        self.0 >> 9
    }

    /// Whether the block is damaged, given that this symbol brings its count of coefficients to `reached`.
    #[inline(always)]
    pub fn is_wrong(self, reached: u32) -> bool {
        self == Self::INVALID || reached > 64 && self.size() != 0
    }

    /// Extracts the number from the `window` in which the symbol was found. A leading 0 bit means that it is negative.
    #[inline(always)]
    pub fn number(self, window: u32) -> i32 {
        let ones = (1 << self.size()) - 1;
        let bits = window >> (32 - self.bits()) & ones;
        if bits > ones >> 1 { bits as i32 } else { bits as i32 - ones as i32 }
    }
}
