//! Huffman tables as a DHT segment gives them, and the lookup tables that are built from them.

use super::spec::{
    coding::BitString,
    symbol::{LONG, SHORT, SHORT_BITS, Symbol},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Dc,
    Ac,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Code<'a> {
    /// The number of codewords of each length, from 1 to 16 bits.
    pub counts: &'a [u8; 16],
    /// Their symbols, shortest codeword first. Each is 16 times a run of zeros, plus the bit length of the number that follows.
    pub symbols: &'a [u8],
}

/// A symbol's codeword.
struct Codeword {
    symbol: u8,
    len: u32,
    /// The codeword, left-aligned in 16 bits.
    bits: u32,
}

impl Code<'_> {
    pub const EMPTY: Self = Self { counts: &[0; 16], symbols: &[] };

    /// The canonical Huffman code: each codeword is the least of which no earlier one is a prefix.
    fn words(&self) -> impl Iterator<Item = Codeword> {
        let lens = self.counts.iter().zip(1..).flat_map(|(&count, len)| (0..count).map(move |_| len));
        lens.zip(self.symbols).scan(0, |next: &mut u32, (len, &symbol)| {
            let bits = *next;
            *next += 1 << (16 - len);
            Some(Codeword { symbol, len, bits })
        })
    }

    /// Whether the lengths satisfy Kraft's inequality, and every symbol is legal for `class`.
    pub fn is_valid(&self, class: Class) -> bool {
        self.symbols.len() <= 256
            && self.words().all(|word| word.bits < 1 << 16 && (class == Class::Ac || word.symbol < 16))
    }

    /// The length of the codeword for symbol 0: a DC difference of 0, or the end of a block.
    pub fn len_of_nothing(&self) -> Option<usize> {
        self.words().find(|word| word.symbol == 0).map(|word| word.len as usize)
    }

    /// The codeword for each symbol, all of which are below `N`.
    pub fn for_writing<const N: usize>(&self) -> [BitString; N] {
        let mut table = [BitString::default(); N];
        self.words().for_each(|word| {
            table[usize::from(word.symbol)] = BitString::new(word.bits >> (16 - word.len), word.len)
        });
        table
    }
}

/// The lookup that `spec/symbol.rs` describes, of valid codes.
pub fn lookup(codes: &[(Class, Code)]) -> Vec<u16> {
    let invalid = Symbol::INVALID.0 as u16;
    let mut lookup = vec![invalid; codes.len() * SHORT];
    for (table, (class, code)) in codes.iter().enumerate() {
        for word in code.words() {
            let (run, size) = (u32::from(word.symbol / 16), u32::from(word.symbol % 16));
            let ends_block = *class == Class::Ac && size == 0 && run < 15;
            let symbol =
                Symbol::new(word.len, size, if ends_block { Symbol::END + run } else { run + 1 }).0 as u16;

            let short = table * SHORT + word.bits as usize / LONG;
            if word.len <= SHORT_BITS {
                lookup[short..][..1 << (SHORT_BITS - word.len)].fill(symbol);
                continue;
            }
            // Codewords with the same prefix are consecutive, so their second-level table is the last one.
            if lookup[short] == invalid {
                lookup[short] = Symbol::leading_to(lookup.len()).0 as u16;
                lookup.extend([invalid; LONG]);
            }
            let long = lookup.len() - LONG + word.bits as usize % LONG;
            lookup[long..][..1 << (16 - word.len)].fill(symbol);
        }
    }
    lookup
}
