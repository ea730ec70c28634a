//! The pixels of a staged row that lie left and right of the image.
//!
//! Each is the constant border, or a copy of the pixel that the border mode maps it to. Where that pays, [`fetch`] copies these
//! pixels from global memory along with the row. Otherwise [`extend`] fills them once the row has arrived.

use super::{
    chunks::{own_lane, own_row},
    source::{ByteImage, TileFootprint, shift},
};
use crate::simt::{self, Global, Shared};
use core::ops::Range;

/// Whether to [`fetch`] the border pixels. That spares the thread blocks at the image's edges, which the whole launch waits for,
/// the latency of [`extend`].
#[inline(always)]
pub fn is_copied_with_row<const C: usize>(source: &ByteImage, footprint: &TileFootprint<C>) -> bool {
    // With a halo of 8 that saves 1.7 us of 28.5. With 24 it costs 1, unless the border wraps: [`extend`] would then read global memory too.
    let wraps = source.x.slope == 1;
    let pays = (footprint.reach <= 8) | (footprint.reach <= 32) & wraps;
    // The row's last vector would otherwise race with the first pixels on its right.
    let ends_on_a_chunk = !source.is_aligned() | (source.x.len % 4 == 0);
    (C == 4) & pays & !source.is_constant & ends_on_a_chunk
}

/// Starts to copy the border pixels from `image_row` to this thread's row of `tile`, with a 4-byte `cp.async` for each.
///
/// # Safety
///
/// [`is_copied_with_row`] holds, `image_row` is a row of the image, and no thread reads `tile` any longer.
#[inline(always)]
pub unsafe fn fetch<const C: usize, const LANES: usize>(
    source: &ByteImage,
    footprint: &TileFootprint<C>,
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
    source: &ByteImage,
    footprint: &TileFootprint<C>,
    tile: Shared<u8>,
    y: i32,
    needed: bool,
) {
    let TileFootprint { first, end, pitch, .. } = *footprint;
    let width = source.x.len;
    if first >= 0 && end <= width || is_copied_with_row(source, footprint) {
        return;
    }
    // A pixel that this lane reads may have arrived by another lane's copy.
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

/// The most pixels that a thread loads before it stores any, so that the loads' latencies overlap.
const BATCH: usize = 3;

/// Fills the pixels `side` of the staged `row`. The border mode maps pixel `x` to pixel `base + slope * x`.
///
/// # Safety
///
/// `side` is within the footprint and outside the image, and all of the row that is inside the image has arrived.
#[inline(always)]
unsafe fn fill_side<const C: usize, const LANES: usize>(
    source: &ByteImage,
    footprint: &TileFootprint<C>,
    row: Shared<u8>,
    y: i32,
    side: Range<i32>,
    base: i32,
) {
    let batch = footprint.reach.div_ceil(LANES).min(BATCH);
    // A pixel of four channels moves as one word, and others byte by byte.
    let parts = if C == 4 { 1 } else { C };
    let pixels_and_parts = || (0..batch * parts).map(|n| (n / parts, n % parts));
    let mapped = |x: i32| base.wrapping_add(source.x.slope * x);
    let is_staged = |x: i32| (footprint.first..footprint.end).contains(&x);
    let sources_are_staged = [side.start, side.end - 1].iter().all(|&x| is_staged(mapped(x)));

    let mut x = side.start + own_lane::<LANES>();
    while x < side.end {
        // Reads past the end repeat the last pixel.
        let places: [i32; BATCH] = core::array::from_fn(|i| (x + (i * LANES) as i32).min(side.end - 1));
        let mut values = [[source.fill_word(); C]; BATCH];
        if !source.is_constant && sources_are_staged {
            for (i, part) in pixels_and_parts() {
                let from = row.at(footprint.offset(mapped(places[i])) + part as i32);
                values[i][part] = if C == 4 { from.cast::<u32>().read() } else { from.read().into() };
                simt::keep(values[i][part]);
            }
        } else if !source.is_constant {
            let image_row = source.row_for(y);
            for (i, part) in pixels_and_parts() {
                let from = image_row.at(mapped(places[i]) as usize * C + part);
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
