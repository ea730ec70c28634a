//! Decodes each piece once more, now that its blocks are numbered. This records where each block starts, and validates
//! the stream.
//!
//! If no thread reports a fault, then each piece's entry state is the previous piece's exit state, every code is valid,
//! and each restart interval has the right number of blocks. Every record is then written, and decoding a block from
//! its record stays within the stream.

use super::{
    picture::{DecodeContext, thread_number},
    spec::{
        args::{BlockRecord, DecodeArgs, Picture, Verdict},
        symbol::SHORT,
    },
    state::{DC_LANE, DC_LANES, DecoderState},
    stream::{ALL_TABLES, DecodedSymbol, HuffmanLookup, decode_piece},
};
use crate::simt::{self, Global, shared};
use core::mem::offset_of;

#[inline(always)]
pub unsafe fn run(memory: Global<u8>, args: &DecodeArgs) {
    let (context, piece) = (DecodeContext::find(memory, args), thread_number());
    if piece - simt::thread_index() >= context.picture.piece_count {
        return;
    }
    let lookup = HuffmanLookup::stage::<ALL_TABLES>(&context, 0, shared![u16; ALL_TABLES * SHORT]);
    simt::sync_block();
    if piece < context.picture.piece_count {
        let verdict = read_piece(&context, lookup, piece);
        let flags = context.at::<u8>(context.picture.verdict, 0);
        if verdict.is_unsynchronised != 0 {
            flags.at(offset_of!(Verdict, is_unsynchronised)).cast::<u32>().write(1);
        }
        if verdict.is_irregular != 0 {
            flags.at(offset_of!(Verdict, is_irregular)).cast::<u32>().write(1);
        }
    }
}

#[inline(always)]
unsafe fn read_piece(context: &DecodeContext, lookup: HuffmanLookup, piece: u32) -> Verdict {
    let (picture, all_blocks) = (&context.picture, context.picture.layout.all_blocks());
    let run = context.at::<u32>(picture.pieces, piece).read();
    let (span, counts) = (context.span(run), context.at::<u64>(picture.counts, run));
    let [before, through] = [counts.read() as u32, counts.at(1).read() as u32];
    let nth = piece - span.run.first_piece();
    let first_block = before + nth * ((through - before) / span.pieces().max(1));

    let states = context.at::<[u32; 2]>(picture.states, run);
    let [entry, exit] = states.read().map(DecoderState);
    // If all components share their Huffman tables, the state does not track the phase, and the count of blocks gives
    // it.
    let phases = picture.layout.phases();
    let phase = if picture.period == phases { entry.phase() } else { first_block % phases.max(1) };

    let is_unsynchronised = !span.next.restarts() && exit.0 != states.at(1).read()[0];
    let cannot_repeat = span.pieces() > 1 && exit != entry;
    let ends_badly = span.next.restarts() && !ends_interval(picture, exit, through);
    // Such a piece's block numbers may overlap the next piece's, and two threads would then race for one record.
    let recorded_blocks = if is_unsynchronised | cannot_repeat | ends_badly { 0 } else { all_blocks };

    let (mut dc_sums, mut is_wrong) = (0_u64, false);
    let note = |decoded: DecodedSymbol| {
        is_wrong |= decoded.symbol.is_wrong(decoded.coefficients[1]);
        if decoded.coefficients[0] == 0 && first_block + decoded.blocks < recorded_blocks {
            let lane = DC_LANE * decoded.component;
            dc_sums =
                (dc_sums + (u64::from(decoded.symbol.number(decoded.window) as u16) << lane)) & DC_LANES;
            let record =
                BlockRecord { position: decoded.position, piece, dc: (dc_sums >> lane) as u32, unused: 0 };
            context.at::<BlockRecord>(picture.records, first_block + decoded.blocks).write(record);
        }
    };
    decode_piece(
        context,
        lookup,
        span.bits(nth),
        DecoderState::new(entry.unread(), entry.coefficients(), phase),
        phases,
        note,
    );
    context.at::<u64>(picture.dc_sums, piece).write(dc_sums);

    Verdict {
        is_unsynchronised: is_unsynchronised.into(),
        is_irregular: (is_wrong | cannot_repeat | ends_badly).into(),
    }
}

/// Whether a restart interval may end in the state `exit`, after this many `blocks` of the picture.
///
/// An interval that passes has at least one block. The host has counted the intervals, so if all pass, each ends where
/// it should.
#[inline(always)]
fn ends_interval(picture: &Picture, exit: DecoderState, blocks: u32) -> bool {
    let all_blocks = picture.layout.all_blocks();
    let is_padded = exit.coefficients() == 0 && exit.unread() < 8;
    is_padded && (blocks == all_blocks || blocks < all_blocks && blocks.is_multiple_of(picture.interval))
}
