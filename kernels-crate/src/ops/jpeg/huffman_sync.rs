//! Finds the decoder's state at the start of each piece of a Huffman stream, by self-synchronisation.
//!
//! Each thread starts from a guess. In each round, a thread whose entry state differs from its predecessor's exit state
//! adopts that state, and decodes its piece again. The first thread's entry state never changes, so after `n` rounds at
//! least `n` threads are right. A photograph takes about ten rounds.
//!
//! A *run* of identical pieces, as in a flat area, has one thread, which assumes that each piece exits in the state in
//! which it is entered. `index.rs` checks that. A wrong decoder may never synchronise in such an area, and the right
//! state would otherwise advance by only one piece in each round.

use super::{
    picture::{DecodeContext, thread_number},
    spec::{
        args::{DecodeArgs, THREADS},
        symbol::SHORT,
    },
    state::DecoderState,
    stream::{ALL_TABLES, HuffmanLookup, decode_piece},
};
use crate::{
    collective::atomic,
    simt::{self, Global, shared},
};

/// The entry state of a piece that has not been decoded yet.
const UNKNOWN: DecoderState = DecoderState(u32::MAX);

#[inline(always)]
pub unsafe fn run(memory: Global<u8>, args: &DecodeArgs) {
    let context = DecodeContext::find(memory, args);
    let (picture, thread, index) = (&context.picture, simt::thread_index() as i32, thread_number());
    if index - thread as u32 >= picture.run_count {
        return;
    }
    let lookup = HuffmanLookup::stage::<ALL_TABLES>(&context, 0, shared![u16; ALL_TABLES * SHORT]);
    // Threads past the last run take its index, and only join the barriers.
    let (is_active, index) = (index < picture.run_count, index.min(picture.run_count - 1));
    let (span, states) = (context.span(index), context.at::<u64>(picture.states, index));

    // `exits[thread]` is the exit state of the previous thread.
    let (exits, rereads) = (shared![u32; THREADS + 1], shared![u32; 1]);
    let stored = if args.turn == 0 { u64::from(UNKNOWN.0) } else { atomic::load_relaxed(states.pointer()) };
    let mut entry = DecoderState(stored as u32);
    exits.at(thread + 1).write((stored >> 32) as u32);
    if thread == 0 {
        // The previous thread block may be changing this state now. If so, the next launch sees the change.
        let before =
            if args.turn == 0 || index == 0 { 0 } else { atomic::load_relaxed(states.skip(-8).pointer()) };
        exits.write((before >> 32) as u32);
        rereads.write(0);
    }

    let mut rereads_so_far = 0;
    loop {
        simt::sync_block();
        let wanted =
            if span.run.restarts() { DecoderState::START } else { DecoderState(exits.at(thread).read()) };
        let is_stale = is_active && wanted != entry;
        if is_stale {
            atomic::add_shared(rereads.pointer(), 1);
        }
        simt::sync_block();
        let rereads = rereads.read();
        if rereads == rereads_so_far {
            return;
        }
        rereads_so_far = rereads;
        if is_stale {
            entry = wanted;
            let (exit, blocks) = decode_piece(&context, lookup, span.bits(0), entry, picture.period, |_| {});
            exits.at(thread + 1).write(exit.0);
            atomic::store_relaxed(states.pointer(), u64::from(exit.0) << 32 | u64::from(entry.0));
            context.at::<u64>(picture.counts, index).write(u64::from(blocks) * u64::from(span.pieces()));
        }
    }
}
