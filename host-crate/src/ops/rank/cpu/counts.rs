//! Any rank of a flat box of bytes, in a time that does not depend on the box, after Perreault and Hébert.
//!
//! Each column of the window knows, for each level, how many of its samples are at most that. A step down changes two
//! samples of each column, and a step along changes two columns of the window. The sample of a rank is then the number of
//! levels whose count has not passed it, so nothing branches.

use super::brick::Layout;
use crate::ops::rank::spec::key::Key;

/// By level.
pub type Column = [u8; 256];

/// The outputs of a row that are done at once, whose columns stay in the first-level cache.
const STRIP: usize = 96;

/// The columns that a box of this width needs.
pub fn columns_for(width: usize) -> usize {
    STRIP + width - 1
}

#[inline(always)]
fn exchange(column: &mut Column, leaving: Option<u8>, coming: u8) {
    for (level, count) in column.iter_mut().enumerate() {
        let level = level as u8;
        *count = count.wrapping_add((coming <= level).into()).wrapping_sub(leaving.is_some_and(|gone| gone <= level).into());
    }
}

/// Gives the brick's `results` the key that `rank` others come before. The keys are bytes.
#[inline(always)]
pub fn select<K: Key>(keys: &[K], layout: &Layout, [height, width]: [usize; 2], rank: usize, columns: &mut [Column], results: &mut [K]) {
    let [_, rows, outputs] = layout.outputs;
    for (left, channel) in (0..outputs).step_by(STRIP).flat_map(|left| (0..layout.channels).map(move |channel| (left, channel))) {
        let strip = STRIP.min(outputs - left);
        let columns = &mut columns[..strip + width - 1];
        let key = |y: usize, x: usize| keys[layout.offset([0, y, left + x]) + channel].to_word() as u8;
        columns.fill([0; 256]);
        for y in 0..height - 1 {
            columns.iter_mut().enumerate().for_each(|(x, column)| exchange(column, None, key(y, x)));
        }
        for y in 0..rows {
            for (x, column) in columns.iter_mut().enumerate() {
                match y {
                    0 => exchange(column, None, key(height - 1, x)),
                    _ => exchange(column, Some(key(y - 1, x)), key(y + height - 1, x)),
                }
            }
            let mut window = [0_i16; 256];
            for column in &columns[..width - 1] {
                (0..256).for_each(|level| window[level] += i16::from(column[level]));
            }
            for x in 0..strip {
                let (coming, leaving) = (&columns[x + width - 1], if x == 0 { &[0; 256] } else { &columns[x - 1] });
                let mut below: u16 = 0;
                for level in 0..256 {
                    // A column has at most 101 samples, so two differ by less than 128.
                    window[level] += i16::from(coming[level].wrapping_sub(leaving[level]).cast_signed());
                    below += u16::from(window[level] <= rank as i16);
                }
                results[(y * outputs + left + x) * layout.channels + channel] = K::from_word(below.into());
            }
        }
    }
}
