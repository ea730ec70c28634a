//! Any rank of a flat box of bytes, in a time that does not depend on the box, after Perreault and Hébert.
//!
//! Each column of the window knows, for each level, how many of its samples are at most that. A step down changes two
//! samples of each column, and a step along changes two columns of the window. The sample of a rank is then the number of
//! levels whose count has not passed it, so nothing branches.

use super::tile::HaloTileLayout;
use crate::{error::Result, ops::rank::spec::key::Key, runtime::Cpu};

/// By level.
pub type ColumnHistogram = [u8; 256];

/// The outputs of a row that are done at once, whose columns stay in the second-level cache.
const STRIP: usize = 256;

/// The columns that a box of this width needs.
pub fn columns_for(width: usize) -> usize {
    STRIP + width - 1
}

/// What one sample adds to a column: 0 below its level, and 1 from there on. A level of 256 stands for no sample.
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

/// Moves the `window` one column on, and returns how many of its levels have at most `rank` samples up to them.
#[inline(always)]
fn advance(window: &mut [i16; 256], leaving: &ColumnHistogram, coming: &ColumnHistogram, rank: i16) -> u8 {
    let mut below = 0_i16;
    for level in 0..256 {
        // A column has at most 101 samples, so two differ by less than 128.
        window[level] += i16::from(coming[level].wrapping_sub(leaving[level]).cast_signed());
        below += i16::from(window[level] <= rank);
    }
    below as u8
}

/// Gives the brick's `results` the key that `rank` others come before. The keys are bytes.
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
