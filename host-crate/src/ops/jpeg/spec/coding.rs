//! Quantisation and Huffman coding of one block's coefficients.

use super::dct::BLOCK;

/// The tables that encode one kind of component: luma or chroma.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct EncodeTables {
    /// In zigzag order.
    pub quantisers: [Quantiser; BLOCK],
    /// The Huffman code for each size category of a DC difference.
    pub dc: [BitString; 16],
    /// The Huffman code for each AC symbol, which is `16 * run of zeros + size category`.
    pub ac: [BitString; 256],
}

/// A divisor of 1 to 255 in the low byte, and its fixed-point reciprocal in the bits above.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Quantiser(u32);

impl Quantiser {
    /// The reciprocal's fractional bits: enough for exact quotients of dividends up to 2^11, and few enough that the
    /// product fits.
    const FRACTION: u32 = 20;

    #[cfg(host)]
    pub fn new(divisor: u8) -> Self {
        Self((1_u32 << Self::FRACTION).div_ceil(divisor.into()) << 8 | u32::from(divisor))
    }

    /// Divides a coefficient, which the forward DCT has scaled by 8. Rounds to nearest, with ties away from zero.
    #[inline(always)]
    pub fn apply(self, coefficient: i32) -> i32 {
        let dividend = (coefficient.unsigned_abs() + 4 * (self.0 & 255)) >> 3;
        let quotient = ((dividend * (self.0 >> 8)) >> Self::FRACTION) as i32;
        let sign = coefficient >> 31;
        (quotient ^ sign) - sign
    }
}

/// A string of up to 27 bits. The low five bits hold its length, and the bits above hold the string.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct BitString(u32);

impl BitString {
    #[inline(always)]
    pub fn new(value: u32, count: u32) -> Self {
        Self(value << 5 | count)
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        self.0 & 31
    }

    #[inline(always)]
    pub fn value(self) -> u32 {
        self.0 >> 5
    }

    /// The Huffman code that `code` gives for the size category of `number`, followed by the number's own bits.
    #[inline(always)]
    pub fn of_number(number: i32, code: impl FnOnce(u32) -> Self) -> Self {
        let size = 32 - number.unsigned_abs().leading_zeros();
        let own = (number + (number >> 31)) as u32 & ((1 << size) - 1);
        let code = code(size);
        Self::new(code.value() << size | own, code.count() + size)
    }
}

/// Passes the codes of a block's AC coefficients to `put`. Bit `k` of `nonzero` is set if `coefficient(k)` is not 0.
#[inline(always)]
pub fn put_ac(
    nonzero: u64,
    coefficient: impl Fn(u32) -> i32,
    code: impl Fn(u32) -> BitString,
    mut put: impl FnMut(BitString),
) {
    const END_OF_BLOCK: u32 = 0x00;
    const SIXTEEN_ZEROS: u32 = 0xf0;
    let (mut left, mut next) = (nonzero & !1, 1);
    while left != 0 {
        let place = left.trailing_zeros();
        let mut run = place - next;
        while run >= 16 {
            put(code(SIXTEEN_ZEROS));
            run -= 16;
        }
        put(BitString::of_number(coefficient(place), |size| code(16 * run + size)));
        left &= left - 1;
        next = place + 1;
    }
    if next < BLOCK as u32 {
        put(code(END_OF_BLOCK));
    }
}
