//! Turns a block's coefficients into bits.

use super::dct::BLOCK;

/// All that encoding needs for one kind of component.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tables {
    /// In the file's order.
    pub quantisers: [Quantiser; BLOCK],
    /// By the size of a difference.
    pub dc: [Bits; 16],
    /// By 16 times the run, plus the size.
    pub ac: [Bits; 256],
}

/// A divisor of 1 to 255 in the low byte, under its reciprocal.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Quantiser(u32);

impl Quantiser {
    /// Enough for exact quotients of up to 2^11, and few enough that the product fits.
    const FRACTION: u32 = 20;

    #[cfg(host)]
    pub fn new(divisor: u8) -> Self {
        Self((1_u32 << Self::FRACTION).div_ceil(divisor.into()) << 8 | u32::from(divisor))
    }

    /// The nearest quotient, of a coefficient that is eight times too large. Ties go away from zero.
    #[inline(always)]
    pub fn apply(self, coefficient: i32) -> i32 {
        let dividend = (coefficient.unsigned_abs() + 4 * (self.0 & 255)) >> 3;
        let quotient = ((dividend * (self.0 >> 8)) >> Self::FRACTION) as i32;
        let sign = coefficient >> 31;
        (quotient ^ sign) - sign
    }
}

/// Up to 27 bits, over their count.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Bits(u32);

impl Bits {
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

    /// `number`, after the code that `code` gives for its size.
    #[inline(always)]
    pub fn of_number(number: i32, code: impl FnOnce(u32) -> Self) -> Self {
        let size = 32 - number.unsigned_abs().leading_zeros();
        let own = (number + (number >> 31)) as u32 & ((1 << size) - 1);
        let code = code(size);
        Self::new(code.value() << size | own, code.count() + size)
    }
}

/// Gives `put` all of a block but its first coefficient. Bit `k` of `nonzero` says whether `coefficient(k)` is not 0.
#[inline(always)]
pub fn put_ac(
    nonzero: u64,
    coefficient: impl Fn(u32) -> i32,
    code: impl Fn(u32) -> Bits,
    mut put: impl FnMut(Bits),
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
        put(Bits::of_number(coefficient(place), |size| code(16 * run + size)));
        left &= left - 1;
        next = place + 1;
    }
    if next < BLOCK as u32 {
        put(code(END_OF_BLOCK));
    }
}
