//! Reads Huffman codes by looking them up.
//!
//! A lookup starts with a table of [`SHORT`] symbols for each code, indexed by the next ten bits. Where those start
//! longer codes, the entry leads to a table of [`LONG`] symbols for the six bits after them.

pub const SHORT_BITS: u32 = 10;
pub const SHORT: usize = 1 << SHORT_BITS;
pub const LONG: usize = 1 << (16 - SHORT_BITS);

/// What one Huffman code says.
///
/// ```text
///  15      9 8   5 4    0
/// │ advance │ size │ bits │    or, with no bits, the start of a table of long codes, in units of LONG
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Symbol(pub u32);

impl Symbol {
    /// Bits that are no code. They end a block, so that a thread which has guessed its start wrongly goes on.
    pub const INVALID: Self = Self::new(16, 0, 127);
    /// The advance of the end of a block. A progressive scan's runs of such ends have more.
    #[cfg(host)]
    pub const END: u32 = 64;

    pub const fn new(code_bits: u32, size: u32, advance: u32) -> Self {
        Self(advance << 9 | size << 5 | (code_bits + size))
    }

    #[cfg(host)]
    pub const fn leading_to(index: usize) -> Self {
        Self(((index / LONG) << 5) as u32)
    }

    /// The symbol at the top of `window`. `short` reads its code's own table, and `long` the whole lookup.
    #[inline(always)]
    pub fn find(window: u32, short: impl FnOnce(u32) -> u16, long: impl FnOnce(u32) -> u16) -> Self {
        let first = Self(short(window >> (32 - SHORT_BITS)).into());
        if first.bits() != 0 {
            return first;
        }
        Self(long((first.0 >> 5) * LONG as u32 + (window >> 16) % LONG as u32).into())
    }

    /// Those of the code and of the number after it: 1 to 31.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0 & 31
    }

    /// The bits of the number.
    #[inline(always)]
    pub fn size(self) -> u32 {
        self.0 >> 5 & 15
    }

    /// How many coefficients it stands for: a run of zeros, and the number.
    #[inline(always)]
    pub fn advance(self) -> u32 {
        self.0 >> 9
    }

    /// Whether a block in which it brings the count of coefficients to `reached` is damaged.
    #[inline(always)]
    pub fn is_wrong(self, reached: u32) -> bool {
        self == Self::INVALID || reached > 64 && self.size() != 0
    }

    /// The number, from the `window` in which the symbol was found. One that starts with a 0 bit is negative.
    #[inline(always)]
    pub fn number(self, window: u32) -> i32 {
        let ones = (1 << self.size()) - 1;
        let bits = window >> (32 - self.bits()) & ones;
        if bits > ones >> 1 { bits as i32 } else { bits as i32 - ones as i32 }
    }
}
