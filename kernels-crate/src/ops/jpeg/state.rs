//! What a Huffman decoder carries from one piece of the stream to the next.

/// A decoder's state at the boundary between two pieces. A symbol belongs to the piece in which it ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DecoderState(pub u32);

impl DecoderState {
    /// The state at the start of an MCU. It is also the first guess for a state that is not known.
    pub const START: Self = Self(0);

    #[inline(always)]
    pub fn new(unread: u32, coefficients: u32, phase: u32) -> Self {
        Self(phase << 16 | coefficients << 8 | unread)
    }

    /// The number of bits before the boundary that are not yet decoded: up to 30.
    #[inline(always)]
    pub fn unread(self) -> u32 {
        self.0 & 255
    }

    /// The number of the current block's coefficients that are decoded.
    #[inline(always)]
    pub fn coefficients(self) -> u32 {
        self.0 >> 8 & 255
    }

    /// The current block's index within the picture's `period`, which selects its Huffman tables.
    #[inline(always)]
    pub fn phase(self) -> u32 {
        self.0 >> 16
    }
}

/// The mask of three 16-bit sums of DC differences, one for each component, packed in a `u64`. The gaps between them
/// absorb carries, so one addition and this mask add all three.
pub const DC_LANES: u64 = 0xffff | 0xffff << DC_LANE | 0xffff << (2 * DC_LANE);
/// The bits from one of those sums to the next.
pub const DC_LANE: u32 = 21;
