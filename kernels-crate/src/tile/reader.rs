//! Brings rows to shared memory by asynchronous copies.
//!
//! A tile is filled in three steps. Each thread calls [`Reader::request`] for its row. It waits for its copies.
//! It calls [`Reader::extend`], which adds the pixels left and right of the image. After a barrier the tile is whole.

use super::{
    sides,
    source::{Footprint, Source, selector},
    units::{all_runs, next_runs, own_lane, own_row},
};
use crate::simt::{Global, Shared};

/// Stages the `footprint` of rows of a `source` with `C` channels.
#[derive(Clone, Copy)]
pub struct Reader<'a, const C: usize, const LANES: usize> {
    pub source: Source<'a>,
    pub footprint: Footprint<C>,
}

/// One thread's part in staging a row. Sixteen rows on, only `from` differs.
///
/// Runs are laid on the image's own address grid, so that each fills whole sectors of memory. The row's first few
/// units then belong to a run that starts before the row:
///
/// ```text
///            start                                                  end
///              |                                                     |
/// units    . . x x | x x x x | x x x x | x x x x | x x x x | x x x x x . .
/// lanes    0 1 2 3 | 0 1 2 3 | 0 1 2 3 | ...
///           early  | the first whole run
/// ```
pub struct Cursor {
    /// This thread's unit of the first whole run, in the image.
    pub from: Global<u8>,
    /// The same unit, as an offset in the tile.
    to: i32,
    /// From that unit to the end of the row.
    bytes: i32,
    /// Whether the thread also has a unit in the run before.
    has_early_unit: bool,
    shift: i32,
}

impl<const C: usize, const LANES: usize> Reader<'_, C, LANES> {
    /// This thread's part in staging the row that starts at `row`, which need not be inside the image.
    #[inline(always)]
    pub fn cursor(&self, row: Global<u8>) -> Cursor {
        let footprint = &self.footprint;
        let (own_row, own_lane) = (own_row::<LANES>(), own_lane::<LANES>());
        let shift = if C == 4 { 0 } else { row.address() as i32 & 3 };
        let unit = if self.source.is_aligned() { 16 } else { 4 };
        let run = LANES as i32 * unit;

        // From here on, offsets count from the start of the staged row, and from `base` in the image.
        let start = footprint.offset(footprint.first.max(0)) + shift;
        let end = footprint.offset(footprint.end.min(self.source.x.len)) + shift;
        let base = row.skip((footprint.origin * C as i32 - shift).into());

        let first_unit = start & -unit;
        let to_next_run = (base.address() as i32).wrapping_add(first_unit).wrapping_neg() & (run - 1);
        let own_unit = first_unit + to_next_run + own_lane * unit;
        // The units that hold at least one byte of the row start within this range.
        let wanted = start - unit + 1..end;
        let (bytes, has_early_unit) =
            if start < end { (end - own_unit, wanted.contains(&(own_unit - run))) } else { (0, false) };
        Cursor {
            from: base.skip(own_unit.into()),
            to: own_row * footprint.pitch + own_unit,
            bytes,
            has_early_unit,
            shift,
        }
    }

    /// Starts to bring row `y`, which may lie outside the image, to this thread's row of `tile`, unless it is not `needed`.
    ///
    /// # Safety
    ///
    /// `tile` has sixteen rows of the footprint's pitch, which no thread reads any longer.
    #[inline(always)]
    pub unsafe fn request(&self, tile: Shared<u8>, y: i32, needed: bool) {
        if needed && (!self.source.is_constant || self.source.y.contains(y)) {
            return self.fetch(tile, &self.cursor(self.source.row_for(y)));
        }
        self.note_shift(tile, 0);
        if needed {
            self.fill_row(tile);
        }
    }

    /// As [`request`](Self::request), for a needed row whose cursor is at hand.
    ///
    /// # Safety
    ///
    /// As there, and the cursor's row is inside the image.
    #[inline(always)]
    pub unsafe fn fetch(&self, tile: Shared<u8>, cursor: &Cursor) {
        self.note_shift(tile, cursor.shift);
        let staged = tile.at(cursor.to);
        let runs = (self.footprint.pitch - 16 + 16 * LANES as i32 - 1) / (16 * LANES as i32);
        if self.source.is_aligned() {
            cursor.fetch_early_unit::<[u32; 4], LANES>(tile);
            next_runs::<[u32; 4], LANES>(staged, cursor.from, cursor.bytes, runs, |to, from| {
                to.copy_from(from)
            });
        } else {
            cursor.fetch_early_unit::<u32, LANES>(tile);
            all_runs::<u32, LANES>(staged, cursor.from, cursor.bytes, 8, |to, from| to.copy_from(from));
        }
        if sides::come_with_the_row(&self.source, &self.footprint) {
            let staged_row = own_row::<LANES>() * self.footprint.pitch;
            let image_row = cursor.from.skip((staged_row - cursor.to - self.footprint.origin * 4).into());
            sides::fetch::<C, LANES>(&self.source, &self.footprint, tile, image_row);
        }
    }

    /// Adds the pixels left and right of the image to this thread's row of `tile`.
    ///
    /// # Safety
    ///
    /// The arguments are those of the request, whose copies have arrived. The whole warp calls this together.
    #[inline(always)]
    pub unsafe fn extend(&self, tile: Shared<u8>, y: i32, needed: bool) {
        sides::extend::<C, LANES>(&self.source, &self.footprint, tile, y, needed)
    }

    /// # Safety
    ///
    /// As for [`request`](Self::request).
    #[inline(always)]
    unsafe fn note_shift(&self, tile: Shared<u8>, shift: i32) {
        if C != 4 && own_lane::<LANES>() == 0 {
            let last_word = (own_row::<LANES>() + 1) * self.footprint.pitch - 4;
            tile.at(last_word).cast::<u32>().write(selector(shift as u32));
        }
    }

    /// Sets this thread's row of `tile` to the constant border.
    ///
    /// # Safety
    ///
    /// As for [`request`](Self::request).
    #[inline(always)]
    unsafe fn fill_row(&self, tile: Shared<u8>) {
        let footprint = &self.footprint;
        let own_word = (footprint.offset(footprint.first) & -4) + 4 * own_lane::<LANES>();
        let staged = tile.at(own_row::<LANES>() * footprint.pitch + own_word);
        let bytes = footprint.offset(footprint.end) - own_word;
        all_runs::<u32, LANES>(staged, self.source.image, bytes, 1, |to, _| {
            to.write(self.source.fill_word())
        });
    }
}

impl Cursor {
    /// # Safety
    ///
    /// As for [`Reader::fetch`], and `U` is the cursor's unit.
    #[inline(always)]
    unsafe fn fetch_early_unit<U: Copy, const LANES: usize>(&self, tile: Shared<u8>) {
        let run = (LANES * size_of::<U>()) as i32;
        if self.has_early_unit {
            tile.at(self.to - run).cast::<U>().copy_from(self.from.skip((-run).into()).cast());
        }
    }
}
