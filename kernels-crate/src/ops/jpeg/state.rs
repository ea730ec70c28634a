//! What a Huffman decoder carries from one piece of the stream to the next.

/// How a decoder stands at the border of two pieces. A symbol belongs to the piece in which it ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DecoderState(pub u32);

impl DecoderState {
    /// At the start of an MCU. It is also the guess for a state that is not known.
    pub const START: Self = Self(0);

    #[inline(always)]
    pub fn new(unread: u32, coefficients: u32, phase: u32) -> Self {
        Self(phase << 16 | coefficients << 8 | unread)
    }

    /// The bits before the border that are not yet decoded: up to 30.
    #[inline(always)]
    pub fn unread(self) -> u32 {
        self.0 & 255
    }

    /// Those of the block that are decoded.
    #[inline(always)]
    pub fn coefficients(self) -> u32 {
        self.0 >> 8 & 255
    }

    /// Within the picture's [`period`](Picture::period).
    #[inline(always)]
    pub fn phase(self) -> u32 {
        self.0 >> 16
    }
}

/// Where a `u64` has a 16-bit sum for each component, with room between them for a carry.
pub const DC_LANES: u64 = 0xffff | 0xffff << DC_LANE | 0xffff << (2 * DC_LANE);
pub const DC_LANE: u32 = 21;
