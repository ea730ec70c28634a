//! Maximum filters. Each pass combines four shifted copies of the tile, which makes the window four times as long. A
//! window of 64 takes three passes.

use super::tile::HaloTileLayout;
use crate::{
    error::Result,
    ops::rank::{footprint::Footprint, spec::key::Key},
    runtime::Cpu,
};

/// Sets `out[i]` to the maximum of `keys[i + offset]` over the four offsets.
#[inline(always)]
fn join<K: Key>(out: &mut [K], keys: &[K], offsets: [usize; 4]) {
    let len = out.len();
    let [a, b, c, d] = offsets;
    let (a, b, c, d) = (&keys[a..][..len], &keys[b..][..len], &keys[c..][..len], &keys[d..][..len]);
    for i in 0..len {
        out[i] = a[i].greatest(b[i]).greatest(c[i].greatest(d[i]));
    }
}

/// The offsets of four spans of `span` taps that cover as much of a window of `taps` as they can. The last spans may
/// overlap. One tap is `stride` keys.
fn covering(span: usize, taps: usize, stride: usize) -> [usize; 4] {
    [0, 1, 2, 3].map(|i| (i * span).min(taps - span) * stride)
}

/// Filters along one axis, alternating between the two buffers. Returns the buffer with the result, and then the other.
/// `len` is reduced to the number of valid keys.
#[inline(always)]
fn along<'a, K: Key>(
    [mut keys, mut spare]: [&'a mut [K]; 2],
    len: &mut usize,
    taps: usize,
    stride: usize,
) -> [&'a mut [K]; 2] {
    let mut span = 1;
    while span < taps {
        let offsets = covering(span, taps, stride);
        *len -= offsets[3];
        join(&mut spare[..*len], keys, offsets);
        (keys, spare, span) = (spare, keys, 4 * span);
    }
    [keys, spare]
}

/// The maximum of a full rectangle or box, one axis at a time. Both buffers have a tile's length, and the first holds
/// the keys.
#[inline(always)]
pub fn of_box<K: Key>(
    cpu: &Cpu,
    mut buffers: [&mut [K]; 2],
    layout: &HaloTileLayout,
    taps: [usize; 3],
    mut emit: impl FnMut([usize; 2], &[K]),
) -> Result<()> {
    let mut len = layout.len;
    for (&taps, &stride) in taps[..2].iter().zip(&layout.strides) {
        cpu.check_interrupt()?;
        buffers = along(buffers, &mut len, taps, stride);
    }
    let [keys, spare] = buffers;
    for [z, y] in layout.rows() {
        let mut len = layout.strides[1];
        let row = &mut keys[layout.offset([z, y, 0])..][..len];
        let [row, _] = along([row, &mut *spare], &mut len, taps[2], layout.channels);
        emit([z, y], row);
    }
    Ok(())
}

/// A footprint as a union of horizontal spans, which may overlap. Entry `n` has the start of each span of `4^n` pixels.
pub struct Spans(Vec<Vec<[usize; 3]>>);

impl Spans {
    pub fn new(footprint: &Footprint) -> Self {
        let places: Vec<[usize; 3]> = footprint.places().collect();
        let mut levels: Vec<Vec<[usize; 3]>> = Vec::new();
        for run in places.chunk_by(|&[z, y, x], &next| next == [z, y, x + 1]) {
            let level = run.len().ilog(4) as usize;
            let span = 1 << (2 * level);
            levels.resize(levels.len().max(level + 1), Vec::new());
            levels[level].extend((0..run.len()).step_by(span).map(|start| run[start.min(run.len() - span)]));
        }
        Self(levels)
    }

    /// The maximum under any footprint, from the shortest spans to the longest. The buffers are as for [`of_box`], and
    /// `best` has room for the outputs.
    #[inline(always)]
    pub fn greatest<K: Key>(
        &self,
        cpu: &Cpu,
        [mut keys, mut spare]: [&mut [K]; 2],
        best: &mut [K],
        layout: &HaloTileLayout,
        mut emit: impl FnMut([usize; 2], &[K]),
    ) -> Result<()> {
        let (row_len, mut len) = (layout.row_len(), layout.len);
        best.fill(K::default());
        for (level, places) in self.0.iter().enumerate() {
            if level > 0 {
                [keys, spare] = along([keys, spare], &mut len, 4, layout.channels << (2 * level - 2));
            }
            for ([z, y], best) in layout.rows().zip(best.chunks_exact_mut(row_len)) {
                cpu.check_interrupt()?;
                let corner = &keys[layout.offset([z, y, 0])..];
                for three in places.chunks(3) {
                    let span = |i: usize| &corner[layout.offset(three[i.min(three.len() - 1)])..][..row_len];
                    let (a, b, c) = (span(0), span(1), span(2));
                    for i in 0..row_len {
                        best[i] = best[i].greatest(a[i]).greatest(b[i].greatest(c[i]));
                    }
                }
            }
        }
        for (row, best) in layout.rows().zip(best.chunks_exact(row_len)) {
            emit(row, best);
        }
        Ok(())
    }
}
