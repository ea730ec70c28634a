//! Decodes symbols from a Huffman stream.

use super::{
    picture::DecodeContext,
    spec::{
        args::THREADS,
        dct::BLOCK,
        symbol::{SHORT, Symbol},
    },
    state::DecoderState,
};
use crate::simt::{self, Global, Shared};

/// The number of Huffman tables: one for DC and one for AC, for each of three components.
pub const ALL_TABLES: usize = 6;

/// A bit position in the stream. The reader holds the two words at that position, and has the load of the next one in
/// flight.
pub struct GpuBitReader {
    words: Global<u32>,
    pub position: u32,
    held: [u32; 2],
    next: u32,
}

impl GpuBitReader {
    #[inline(always)]
    pub unsafe fn new(context: &DecodeContext, position: u32) -> Self {
        let words = context.at::<u32>(context.picture.stream, 0);
        let word = |ahead: u32| words.at((position / 32 + ahead) as usize).read();
        Self { words, position, held: [word(0).swap_bytes(), word(1).swap_bytes()], next: word(2) }
    }

    /// The next 32 bits, which are enough for any symbol.
    #[inline(always)]
    pub fn window(&self) -> u32 {
        ((u64::from(self.held[0]) << 32 | u64::from(self.held[1])) << (self.position % 32) >> 32) as u32
    }

    /// Advances past `symbol`. The new position must be within the stream.
    #[inline(always)]
    pub unsafe fn skip(&mut self, symbol: Symbol) {
        let crosses = self.position % 32 + symbol.bits() >= 32;
        self.position += symbol.bits();
        if crosses {
            self.held = [self.held[1], self.next.swap_bytes()];
            self.next = self.words.at((self.position / 32 + 2) as usize).read();
        }
    }
}

/// A picture's Huffman lookup, with some of its first-level tables staged in shared memory.
#[derive(Clone, Copy)]
pub struct HuffmanLookup {
    short: Shared<u16>,
    whole: Global<u16>,
}

impl HuffmanLookup {
    /// Copies `TABLES` first-level tables to `room`, from the `first` on. The whole block calls this together, and then
    /// needs a barrier.
    #[inline(always)]
    pub unsafe fn stage<const TABLES: usize>(context: &DecodeContext, first: u32, room: Shared<u16>) -> Self {
        const { assert!(SHORT * size_of::<u16>() == 16 * THREADS) };
        let (whole, thread) = (context.at::<u16>(context.picture.lookup, 0), simt::thread_index() as usize);
        let from = whole.at(first as usize * SHORT).cast::<[u32; 4]>();
        for table in 0..TABLES {
            let vector = table * THREADS + thread;
            room.cast::<[u32; 4]>().at(vector as i32).write(from.at(vector).read());
        }
        Self { short: room, whole }
    }

    /// Decodes the symbol in the top bits of `window`, by staged table number `table`.
    #[inline(always)]
    pub unsafe fn find(self, table: u32, window: u32) -> Symbol {
        let short = self.short.at((table * SHORT as u32) as i32);
        Symbol::find(
            window,
            |index| short.at(index as i32).read(),
            |index| self.whole.at(index as usize).read(),
        )
    }
}

/// A symbol that [`decode_piece`] has read, with its context.
pub struct DecodedSymbol {
    pub symbol: Symbol,
    pub window: u32,
    /// The bit position after the symbol.
    pub position: u32,
    pub component: u32,
    /// The number of the block's coefficients that are decoded before this symbol, and after it.
    pub coefficients: [u32; 2],
    /// The number of blocks that have ended earlier in this piece.
    pub blocks: u32,
}

/// Passes each symbol that ends within a piece to `visit`. Returns the exit state, and the number of blocks that end in
/// the piece.
///
/// The phase counts modulo `period`. Every symbol has at least one bit, so the loop ends whatever the stream holds.
#[inline(always)]
pub unsafe fn decode_piece(
    context: &DecodeContext,
    lookup: HuffmanLookup,
    [start, end]: [u32; 2],
    entry: DecoderState,
    period: u32,
    mut visit: impl FnMut(DecodedSymbol),
) -> (DecoderState, u32) {
    let layout = &context.picture.layout;
    let mut reader = GpuBitReader::new(context, start - entry.unread());
    let (mut coefficients, mut phase, mut blocks) = (entry.coefficients(), entry.phase(), 0);
    let mut component = layout.component_at(phase);
    loop {
        // These do not depend on the symbol, so they overlap the latency of its lookup.
        let next_phase = if phase + 1 == period { 0 } else { phase + 1 };
        let next_component = layout.component_at(next_phase);

        let window = reader.window();
        let symbol = lookup.find(2 * component + u32::from(coefficients != 0), window);
        if reader.position + symbol.bits() > end {
            return (DecoderState::new(end - reader.position, coefficients, phase), blocks);
        }
        reader.skip(symbol);
        let reached = coefficients + symbol.advance();
        visit(DecodedSymbol {
            symbol,
            window,
            position: reader.position,
            component,
            coefficients: [coefficients, reached],
            blocks,
        });

        let ends_block = reached >= BLOCK as u32;
        coefficients = if ends_block { 0 } else { reached };
        phase = if ends_block { next_phase } else { phase };
        component = if ends_block { next_component } else { component };
        blocks += u32::from(ends_block);
    }
}
