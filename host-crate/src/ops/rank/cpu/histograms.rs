//! Any rank of a rectangle of `u8`, in constant time for each output, by Perreault and Hébert's column histograms.
//!
//! Each column of the window has a cumulative histogram: for each level, the number of samples at or below it. Moving
//! down one row removes one sample from each column and adds one. Moving right removes one column from the window's
//! histogram and adds one. The sample of rank `r` is the number of levels whose cumulative count is at most `r`, so the
//! search has no branch and vectorises.

use super::tile::HaloTileLayout;
use crate::{error::Result, ops::rank::spec::key::Key, runtime::Cpu};

/// A cumulative histogram, indexed by level.
pub type ColumnHistogram = [u8; 256];

/// The outputs of a row that are computed together. Their column histograms stay in the L2 cache.
const STRIP: usize = 256;

/// The number of column histograms for a window of this width.
pub fn columns_for(width: usize) -> usize {
    STRIP + width - 1
}

/// The cumulative histogram of one sample: 0 below its level, and 1 from there on. A level of 256 gives all zeros.
#[inline(always)]
fn step(level: usize) -> &'static ColumnHistogram {
    static STEPS: [[u8; 256]; 2] = [[0; 256], [1; 256]];
    STEPS.as_flattened()[256 - level..].first_chunk().unwrap()
}

#[inline(always)]
fn exchange(column: &mut ColumnHistogram, leaving: &ColumnHistogram, coming: &ColumnHistogram) {
    for level in 0..256 {
        column[level] = column[level].wrapping_add(coming[level]).wrapping_sub(leaving[level]);
    }
}

/// Moves the `window` histogram one column to the right, and returns the level of the sample with this `rank`.
#[inline(always)]
fn advance(window: &mut [i16; 256], leaving: &ColumnHistogram, coming: &ColumnHistogram, rank: i16) -> u8 {
    let mut below = 0_i16;
    for level in 0..256 {
        // A column has at most 101 samples, so the difference of two counts fits in an `i8`.
        window[level] += i16::from(coming[level].wrapping_sub(leaving[level]).cast_signed());
        below += i16::from(window[level] <= rank);
    }
    below as u8
}

/// Fills `results` with the key of this `rank` in each window of the tile. The keys are bytes.
#[inline(always)]
pub fn select<K: Key>(
    cpu: &Cpu,
    keys: &[K],
    layout: &HaloTileLayout,
    [height, width]: [usize; 2],
    rank: usize,
    columns: &mut [ColumnHistogram],
    results: &mut [K],
) -> Result<()> {
    let [_, rows, outputs] = layout.outputs;
    for (left, channel) in
        (0..outputs).step_by(STRIP).flat_map(|left| (0..layout.channels).map(move |channel| (left, channel)))
    {
        cpu.check_interrupt()?;
        let strip = STRIP.min(outputs - left);
        let columns = &mut columns[..strip + width - 1];
        let key =
            |y: usize, x: usize| keys[layout.offset([0, y, left + x]) + channel].to_word() as u8 as usize;
        columns.fill([0; 256]);
        for y in 0..rows + height - 1 {
            for (x, column) in columns.iter_mut().enumerate() {
                exchange(column, step(if y < height { 256 } else { key(y - height, x) }), step(key(y, x)));
            }
            let Some(row) = y.checked_sub(height - 1) else { continue };
            let mut window = [0_i16; 256];
            for (x, coming) in columns.iter().enumerate() {
                let leaving = x.checked_sub(width).map_or(&[0; 256], |x| &columns[x]);
                let key = advance(&mut window, leaving, coming, rank as i16);
                if let Some(output) = x.checked_sub(width - 1) {
                    results[(row * outputs + left + output) * layout.channels + channel] =
                        K::from_word(key.into());
                }
            }
        }
    }
    Ok(())
}
