//! Divides a Huffman stream into *pieces*: the subsequences that threads decode in parallel, each from a guessed state.
//!
//! A flat area of a picture is a periodic stream, on which a wrong guess may never self-synchronise. Consecutive identical
//! pieces are therefore merged into a *run*, which is synchronised as one.

use crate::{
    error::Result,
    ops::jpeg::{
        headers::Scan,
        spec::{args::PieceRun, layout::McuLayout},
    },
    runtime::fallible,
};

/// A decoder that starts from a wrong state in a photograph takes about this many bytes to self-synchronise.
const USUAL_BYTES: usize = 128;

/// The bytes of a piece. They hold a whole number of flat MCUs, so that a flat area is made of identical pieces.
pub fn piece_len(scan: &Scan, layout: &McuLayout) -> usize {
    let bits_of_block = |phase: u32| {
        let part = &scan.parts[layout.component_at(phase) as usize];
        Some(part.dc.len_of_nothing()? + part.ac.len_of_nothing()?)
    };
    let bits: usize = (0..layout.phases()).map(bits_of_block).sum::<Option<usize>>().unwrap_or(8);
    let period = bits >> bits.trailing_zeros().min(3);
    period * (USUAL_BYTES / period).max(1)
}

/// The runs of a `stream` whose restart intervals have these `ends`, and one more that marks its end.
///
/// Of identical pieces, the first two are runs of their own, since their entry states depend on the data before them. The rest are one run.
pub fn runs(stream: &[u8], ends: &[usize], len: usize) -> Result<Vec<PieceRun>> {
    let mut runs: Vec<PieceRun> = fallible::with_capacity(stream.len() / len + ends.len() + 1)?;
    let (mut start, mut piece) = (0, 0);
    for &end in ends {
        let (mut previous, mut repeats, mut flag): (&[u8], _, _) = (&[], 0, PieceRun::RESTARTS);
        for bytes in stream[start..end].chunks(len) {
            // The first bytes nearly always differ, which saves a call.
            let is_repeat = bytes.first_chunk::<8>() == previous.first_chunk() && bytes == previous;
            repeats = if is_repeat { repeats + 1 } else { 0 };
            if repeats <= 2 {
                runs.push(PieceRun { start: start as u32, piece: piece | flag });
            }
            (previous, flag) = (bytes, 0);
            start += bytes.len();
            piece += 1;
        }
    }
    runs.push(PieceRun { start: start as u32, piece: piece | PieceRun::RESTARTS });
    Ok(runs)
}

/// The run of each piece.
pub fn owners(runs: &[PieceRun]) -> Result<Vec<u32>> {
    let mut owners: Vec<u32> = fallible::with_capacity(runs[runs.len() - 1].first_piece() as usize)?;
    for (next, run) in runs[1..].iter().zip(0..) {
        owners.push(run);
        owners.resize(next.first_piece() as usize, run);
    }
    Ok(owners)
}

#[test]
fn equal_pieces_after_the_second_are_one_run() {
    let runs = runs(b"abxxxxxxxxxxcxxxx", &[13, 17], 2).unwrap();
    assert_eq!(runs.iter().map(|run| run.start).collect::<Vec<u32>>(), [0, 2, 4, 6, 12, 13, 15, 17]);
    assert_eq!(
        runs.iter().filter(|run| run.restarts()).map(|run| run.start).collect::<Vec<u32>>(),
        [0, 13, 17]
    );
    assert_eq!(owners(&runs).unwrap(), [0, 1, 2, 3, 3, 3, 4, 5, 6]);
}
