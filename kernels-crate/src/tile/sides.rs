//! The pixels of a staged row that lie left and right of the image.
//!
//! Each is the constant border or a copy of its twin, the pixel of the image that stands for it. Twins are [`fetch`]ed
//! with the row where that pays, and are otherwise copied by [`extend`] once the row has arrived.

use super::{
    source::{Footprint, Source, shift},
    units::{own_lane, own_row},
};
use crate::simt::{self, Global, Shared};
use core::ops::Range;

/// Whether to [`fetch`] the sides. That spares the blocks at the edges, which the whole launch waits for, the delay
/// of [`extend`].
#[inline(always)]
pub fn come_with_the_row<const C: usize>(source: &Source, footprint: &Footprint<C>) -> bool {
    // At a reach of 8 that saves 1.7 us of 28.5. At 24 it costs 1, unless the border wraps, which `extend` must fetch.
    let wraps = source.x.slope == 1;
    let pays = (footprint.reach <= 8) | (footprint.reach <= 32) & wraps;
    // The row's last vector would otherwise race with the first pixels on its right.
    let ends_on_a_unit = !source.is_aligned() | (source.x.len % 4 == 0);
    (C == 4) & pays & !source.is_constant & ends_on_a_unit
}

/// Starts to copy the twins from `image_row` to this thread's row of `tile`, a word each.
///
/// # Safety
///
/// The sides [`come_with_the_row`], `image_row` is a row of the image, and no thread reads `tile` any longer.
#[inline(always)]
pub unsafe fn fetch<const C: usize, const LANES: usize>(
    source: &Source,
    footprint: &Footprint<C>,
    tile: Shared<u8>,
    image_row: Global<u8>,
) {
    let on_the_left = (footprint.end.min(0) - footprint.first).max(0);
    let right_edge = footprint.first.max(source.x.len);
    let on_the_right = (footprint.end - right_edge).max(0);
    let mut i = own_lane::<LANES>();
    while i < on_the_left + on_the_right {
        let x = if i < on_the_left { footprint.first + i } else { right_edge + i - on_the_left };
        let to = tile.at(own_row::<LANES>() * footprint.pitch + footprint.offset(x)).cast::<u32>();
        to.copy_from(image_row.cast::<u32>().at(source.x.source(x) as usize));
        i += LANES as i32;
    }
}

/// Fills both sides of this thread's row of `tile`, which stands for row `y`.
///
/// # Safety
///
/// If the row is `needed`, this thread's copies of it have arrived. The whole warp calls this together.
#[inline(always)]
pub unsafe fn extend<const C: usize, const LANES: usize>(
    source: &Source,
    footprint: &Footprint<C>,
    tile: Shared<u8>,
    y: i32,
    needed: bool,
) {
    let Footprint { first, end, pitch, .. } = *footprint;
    let width = source.x.len;
    if first >= 0 && end <= width || come_with_the_row(source, footprint) {
        return;
    }
    // A twin may have come by another lane's copy.
    simt::sync_warp();
    if !needed || source.is_constant && !source.y.contains(y) {
        return;
    }
    let row = tile.at(own_row::<LANES>() * pitch);
    let row = row.at(shift::<C>(row, pitch) as i32 & 3);
    if first < 0 {
        fill_side::<C, LANES>(source, footprint, row, y, first..end.min(0), source.x.before);
    }
    if end > width {
        fill_side::<C, LANES>(source, footprint, row, y, first.max(width)..end, source.x.after);
    }
}

/// The most pixels that a thread reads before it writes any, so that the reads overlap.
const BATCH: usize = 3;

/// Fills the pixels `side` of the staged `row`. The twin of pixel `x` is `base + slope * x`.
///
/// # Safety
///
/// `side` is within the footprint and outside the image, and all of the row that is inside the image has arrived.
#[inline(always)]
unsafe fn fill_side<const C: usize, const LANES: usize>(
    source: &Source,
    footprint: &Footprint<C>,
    row: Shared<u8>,
    y: i32,
    side: Range<i32>,
    base: i32,
) {
    let batch = footprint.reach.div_ceil(LANES).min(BATCH);
    // A pixel of four channels moves as one word, and others byte by byte.
    let parts = if C == 4 { 1 } else { C };
    let pixels_and_parts = || (0..batch * parts).map(|n| (n / parts, n % parts));
    let twin = |x: i32| base.wrapping_add(source.x.slope * x);
    let is_staged = |x: i32| (footprint.first..footprint.end).contains(&x);
    let twins_are_staged = [side.start, side.end - 1].iter().all(|&x| is_staged(twin(x)));

    let mut x = side.start + own_lane::<LANES>();
    while x < side.end {
        // Reads past the end repeat the last pixel.
        let places: [i32; BATCH] = core::array::from_fn(|i| (x + (i * LANES) as i32).min(side.end - 1));
        let mut values = [[source.fill_word(); C]; BATCH];
        if !source.is_constant && twins_are_staged {
            for (i, part) in pixels_and_parts() {
                let from = row.at(footprint.offset(twin(places[i])) + part as i32);
                values[i][part] = if C == 4 { from.cast::<u32>().read() } else { from.read().into() };
                simt::keep(values[i][part]);
            }
        } else if !source.is_constant {
            let image_row = source.row_for(y);
            for (i, part) in pixels_and_parts() {
                let from = image_row.at(twin(places[i]) as usize * C + part);
                values[i][part] = if C == 4 { from.cast::<u32>().read() } else { from.read().into() };
            }
        }
        for (i, part) in pixels_and_parts() {
            let to = row.at(footprint.offset(x) + (i * LANES * C + part) as i32);
            if x + ((i * LANES) as i32) < side.end {
                if C == 4 { to.cast::<u32>().write(values[i][part]) } else { to.write(values[i][part] as u8) }
            }
        }
        x += (batch * LANES) as i32;
    }
}
