//! Copies rows to shared memory with `cp.async`.
//!
//! A tile is filled in three steps. Each thread calls [`TileReader::request`] for its row, waits for its copies, and calls
//! [`TileReader::extend`], which fills the border pixels left and right of the image. After a barrier the tile is complete.

use super::{
    border,
    chunks::{all_runs, next_runs, own_lane, own_row},
    source::{ByteImage, TileFootprint, selector},
};
use crate::simt::{Global, Shared};

/// Stages the `footprint` of rows of a `source` with `C` channels.
#[derive(Clone, Copy)]
pub struct TileReader<'a, const C: usize, const LANES: usize> {
    pub source: ByteImage<'a>,
    pub footprint: TileFootprint<C>,
}

/// One thread's addresses for copying a row. For the row 16 further down, only `from` differs.
///
/// Runs are aligned in global memory, so that each reads whole 32-byte sectors. The row's first few chunks then belong to an
/// *early* run, which starts before the row:
///
/// ```text
///            start                                                  end
///              |                                                     |
/// chunks   . . x x | x x x x | x x x x | x x x x | x x x x | x x x x x . .
/// lanes    0 1 2 3 | 0 1 2 3 | 0 1 2 3 | ...
///           early  | the first whole run
/// ```
pub struct CopyCursor {
    /// The global address of this thread's chunk of the first whole run.
    pub from: Global<u8>,
    /// The same chunk's byte offset in the tile.
    to: i32,
    /// The bytes from that chunk to the end of the row.
    bytes: i32,
    /// Whether the thread also has a chunk in the early run.
    has_early_chunk: bool,
    /// The row's misalignment, from 0 to 3 bytes: see `source.rs`.
    shift: i32,
}

impl<const C: usize, const LANES: usize> TileReader<'_, C, LANES> {
    /// This thread's cursor for the row that starts at `row`, which need not be inside the image.
    #[inline(always)]
    pub fn cursor(&self, row: Global<u8>) -> CopyCursor {
        let footprint = &self.footprint;
        let (own_row, own_lane) = (own_row::<LANES>(), own_lane::<LANES>());
        let shift = if C == 4 { 0 } else { row.address() as i32 & 3 };
        let chunk = if self.source.is_aligned() { 16 } else { 4 };
        let run = LANES as i32 * chunk;

        // From here on, offsets count from the start of the staged row, and from `base` in the image.
        let start = footprint.offset(footprint.first.max(0)) + shift;
        let end = footprint.offset(footprint.end.min(self.source.x.len)) + shift;
        let base = row.skip((footprint.origin * C as i32 - shift).into());

        let first_chunk = start & -chunk;
        let to_next_run = (base.address() as i32).wrapping_add(first_chunk).wrapping_neg() & (run - 1);
        let own_chunk = first_chunk + to_next_run + own_lane * chunk;
        // The chunks that hold at least one byte of the row start within this range.
        let wanted = start - chunk + 1..end;
        let (bytes, has_early_chunk) =
            if start < end { (end - own_chunk, wanted.contains(&(own_chunk - run))) } else { (0, false) };
        CopyCursor {
            from: base.skip(own_chunk.into()),
            to: own_row * footprint.pitch + own_chunk,
            bytes,
            has_early_chunk,
            shift,
        }
    }

    /// If it is `needed`, starts to copy row `y` to this thread's row of `tile`. `y` may lie outside the image.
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
    pub unsafe fn fetch(&self, tile: Shared<u8>, cursor: &CopyCursor) {
        self.note_shift(tile, cursor.shift);
        let staged = tile.at(cursor.to);
        let runs = (self.footprint.pitch - 16 + 16 * LANES as i32 - 1) / (16 * LANES as i32);
        if self.source.is_aligned() {
            cursor.fetch_early_chunk::<[u32; 4], LANES>(tile);
            next_runs::<[u32; 4], LANES>(staged, cursor.from, cursor.bytes, runs, |to, from| {
                to.copy_from(from)
            });
        } else {
            cursor.fetch_early_chunk::<u32, LANES>(tile);
            all_runs::<u32, LANES>(staged, cursor.from, cursor.bytes, 8, |to, from| to.copy_from(from));
        }
        if border::is_copied_with_row(&self.source, &self.footprint) {
            let staged_row = own_row::<LANES>() * self.footprint.pitch;
            let image_row = cursor.from.skip((staged_row - cursor.to - self.footprint.origin * 4).into());
            border::fetch::<C, LANES>(&self.source, &self.footprint, tile, image_row);
        }
    }

    /// Fills the border pixels left and right of the image, in this thread's row of `tile`.
    ///
    /// # Safety
    ///
    /// The arguments are those of the request, whose copies have arrived. The whole warp calls this together.
    #[inline(always)]
    pub unsafe fn extend(&self, tile: Shared<u8>, y: i32, needed: bool) {
        border::extend::<C, LANES>(&self.source, &self.footprint, tile, y, needed)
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

impl CopyCursor {
    /// # Safety
    ///
    /// As for [`TileReader::fetch`], and `U` is the type of the cursor's chunks.
    #[inline(always)]
    unsafe fn fetch_early_chunk<U: Copy, const LANES: usize>(&self, tile: Shared<u8>) {
        let run = (LANES * size_of::<U>()) as i32;
        if self.has_early_chunk {
            tile.at(self.to - run).cast::<U>().copy_from(self.from.skip((-run).into()).cast());
        }
    }
}
