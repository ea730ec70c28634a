//! Reads and writes a stream that has no stuffing.

use crate::{
    error::Result,
    ops::jpeg::{
        spec::{
            coding::Bits,
            symbol::{SHORT, Symbol},
        },
        stuffing,
    },
};

/// It gives zeros past the end, and is asked afterwards whether it has.
#[derive(Clone, Copy)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    /// The first that is not wholly among the bits that count.
    next: usize,
    /// The highest `count` bits count, and any below them are right too.
    held: u64,
    count: u32,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, next: 0, held: 0, count: 0 }
    }

    /// The next 32 bits.
    #[inline(always)]
    pub fn window(&mut self) -> u32 {
        let word = match self.bytes.get(self.next..).and_then(<[u8]>::first_chunk) {
            Some(word) => *word,
            None => last_word(self.bytes, self.next),
        };
        self.held |= u64::from_be_bytes(word) >> self.count;
        self.next += (63 - self.count as usize) / 8;
        self.count |= 56;
        (self.held >> 32) as u32
    }

    /// Up to 31 bits of the last window.
    #[inline(always)]
    fn skip(&mut self, bits: u32) {
        self.held <<= bits;
        self.count -= bits;
    }

    /// Up to 16.
    #[inline(always)]
    pub fn bits(&mut self, count: u32) -> u32 {
        let bits = self.window() >> 16 >> (16 - count);
        self.skip(count);
        bits
    }

    /// The next symbol, and its number.
    #[inline(always)]
    pub fn symbol(&mut self, code: HuffmanTable) -> (Symbol, i32) {
        let window = self.window();
        let symbol =
            Symbol::find(window, |index| code.short[index as usize], |index| code.lookup[index as usize]);
        self.skip(symbol.bits());
        (symbol, symbol.number(window))
    }

    /// The bytes of which no bit has been read.
    pub fn unread(&self) -> &'a [u8] {
        self.bytes.get(self.next - self.count as usize / 8..).unwrap_or_default()
    }

    pub fn has_overrun(&self) -> bool {
        8 * self.next - self.count as usize > 8 * self.bytes.len()
    }
}

#[cold]
fn last_word(bytes: &[u8], next: usize) -> [u8; 8] {
    std::array::from_fn(|i| bytes.get(next + i).copied().unwrap_or(0))
}

/// One code of a lookup.
#[derive(Clone, Copy)]
pub struct HuffmanTable<'a> {
    short: &'a [u16; SHORT],
    lookup: &'a [u16],
}

impl<'a> HuffmanTable<'a> {
    pub fn new(lookup: &'a [u16], index: usize) -> Self {
        Self { short: &lookup.as_chunks().0[index], lookup }
    }
}

/// Gathers bits in a buffer, eight bytes at a time so that it need not ask whether a byte is full.
pub struct BitWriter<'a> {
    buffer: &'a mut [u8],
    len: usize,
    /// The lowest `count` bits, which are fewer than 8, come next.
    held: u64,
    count: u32,
}

impl<'a> BitWriter<'a> {
    /// `buffer` has eight bytes more than are put between two flushes.
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: 0, held: 0, count: 0 }
    }

    #[inline(always)]
    pub fn put(&mut self, bits: Bits) {
        self.held = self.held << bits.count() | u64::from(bits.value());
        let count = self.count + bits.count();
        self.buffer[self.len..][..8].copy_from_slice(&self.held.wrapping_shl(64 - count).to_be_bytes());
        self.len += count as usize / 8;
        self.count = count % 8;
    }

    /// Moves the whole bytes to `file`, and if this `is_last`, the rest too.
    #[inline(always)]
    pub fn flush(&mut self, file: &mut Vec<u8>, is_last: bool) -> Result<()> {
        stuffing::append(self.buffer, 8 * self.len + if is_last { self.count as usize } else { 0 }, file)?;
        self.len = 0;
        Ok(())
    }
}
