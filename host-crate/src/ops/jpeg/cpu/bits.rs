//! Reads and writes the bits of entropy-coded data that has no byte stuffing.

use crate::{
    error::Result,
    ops::jpeg::{
        spec::{
            coding::BitString,
            symbol::{SHORT, Symbol},
        },
        stuffing,
    },
};

/// Reads zeros past the end of the data. The caller checks [`has_overrun`](Self::has_overrun) afterwards, which keeps
/// that test out of the inner loop.
#[derive(Clone, Copy)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    /// The index of the first byte that is not wholly among the `count` buffered bits.
    next: usize,
    /// The buffered bits are the highest `count`. Any set bits below them are correct too, so a refill can OR over
    /// them.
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

    /// Consumes up to 31 bits of the last window.
    #[inline(always)]
    fn skip(&mut self, bits: u32) {
        self.held <<= bits;
        self.count -= bits;
    }

    /// Reads `count` bits, which is at most 16.
    #[inline(always)]
    pub fn bits(&mut self, count: u32) -> u32 {
        let bits = self.window() >> 16 >> (16 - count);
        self.skip(count);
        bits
    }

    /// Decodes the next symbol, and its number.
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

/// One Huffman table of a lookup.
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

/// Packs codes into a buffer. Every call stores eight bytes, which avoids a branch on whether a byte is full.
pub struct BitWriter<'a> {
    buffer: &'a mut [u8],
    len: usize,
    /// The lowest `count` bits, fewer than 8, do not yet fill a byte.
    held: u64,
    count: u32,
}

impl<'a> BitWriter<'a> {
    /// `buffer` must have eight bytes more than are put between two flushes.
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: 0, held: 0, count: 0 }
    }

    #[inline(always)]
    pub fn put(&mut self, bits: BitString) {
        self.held = self.held << bits.count() | u64::from(bits.value());
        let count = self.count + bits.count();
        self.buffer[self.len..][..8].copy_from_slice(&self.held.wrapping_shl(64 - count).to_be_bytes());
        self.len += count as usize / 8;
        self.count = count % 8;
    }

    /// Appends the complete bytes to `file`, with byte stuffing. If this `is_last`, it pads and appends the remaining
    /// bits too.
    #[inline(always)]
    pub fn flush(&mut self, file: &mut Vec<u8>, is_last: bool) -> Result<()> {
        stuffing::append(self.buffer, 8 * self.len + if is_last { self.count as usize } else { 0 }, file)?;
        self.len = 0;
        Ok(())
    }
}
