//! Copies the 16 input rows of a step into a *stage*: a buffer in shared memory that is private to one warp.
//!
//! A warp filters one vertical *strip* of the image, typically 64 samples wide, and 16 rows in each *step*. Half of the warps
//! walk upwards (`strip.direction` is -1), so that vertical neighbours meet in their common halo and share it in L2. For them
//! "row 0" of a step is its lowest. A stage has `columns` samples in a row, of which `before` lie left of the strip.
//!
//! The naive version, where a *line* is a row of the stage:
//!
//! ```text
//! for row in 0..16:
//!     for column in 0..stage.columns:                      // the strip's own columns, and the halo on both sides
//!         stage[row][column] = image[border(first_row + row)][border(first_column + column)]
//! ```
//!
//! The optimisations:
//!
//! 1. **Asynchronous copies.** [`request`](StageLoader::request) issues `cp.async` for a later step and returns at once, and
//!    [`receive`](StageLoader::receive) waits for the data. The MMAs in between hide the latency.
//!
//! 2. **Chunks.** A lane copies 16 bytes at a time if the image's rows are aligned to 16, and otherwise 4. The host
//!    first copies an image whose rows are not even aligned to 4.
//!
//! 3. **Coalescing.** A request to L2 for 32 bytes costs as much as one for 128. Eight adjacent lanes therefore copy
//!    a *run* of 8 adjacent chunks of one row. Runs are aligned to the strip's own first column, not to the halo's, so that in
//!    an aligned image they are whole cache lines:
//!
//!    ```text
//!             left halo |      the strip's own columns      | right halo
//!    lane % 8   . . . 7 | 0 1 2 3 4 5 6 7 | 0 1 2 3 4 5 6 7 | 0 . . .        `.` is outside the stage, and is skipped
//!    ```
//!
//!    The warp has four such groups of lanes. Group `lane / 8` copies the rows `lane / 8 + 4 * i`, for `i` in `0..4`.
//!
//! 4. **Permuted rows.** The even rows go to lines 0 to 7 and the odd rows to lines 8 to 15: line `i` holds row
//!    `band::output_of(i)`. The horizontal MMAs then leave each lane with four *adjacent* rows, which is what the vertical
//!    MMAs take. `passes.rs` shows why.
//!
//!    ```text
//!    line   0  1  2  3  4  5  6  7 | 8  9 10 11 12 13 14 15
//!    row    0  2  4  6  8 10 12 14 | 1  3  5  7  9 11 13 15
//!    ```
//!
//! 5. **Borders off the fast path.** If all 16 rows are inside the image, their addresses are a fixed stride apart. Otherwise
//!    each row is mapped into the image, or filled with the constant border. Chunks wholly beyond the left and right
//!    edges are not copied. Once the rest has arrived, `border.rs` fills those columns, and any that the last chunk overhung.

use super::{border::BorderColumns, strip::WarpStrip};
use crate::{
    simt::{self, Global, Shared},
    tile::Chunk16,
};
use core::ops::Range;

/// The destination and the source of one row's copy: the start of a line, and the same column in the image.
type RowCopy = (Shared<u8>, Global<u8>);

pub struct StageLoader<'a, S> {
    strip: &'a WarpStrip<'a>,
    /// The address of the stage's column 0 in row 0 of the image. In the leftmost strip it lies before the start of the row.
    origin: Global<u8>,
    /// The byte offsets within a line that lie inside the image. A chunk is copied if it starts in this range.
    copied: Range<i32>,
    /// The byte offset of this lane's chunk in the first run. It may lie before `copied`, and is then skipped.
    first_chunk: i32,
    border: BorderColumns<'a, S>,
}

impl<'a, S: Copy> StageLoader<'a, S> {
    const BYTES: i32 = size_of::<S>() as i32;

    /// If the samples are floats, `border.rs` also clears the columns that no tap reaches, since stale NaN there would spread.
    #[inline(always)]
    pub fn new(src: Global<u8>, strip: &'a WarpStrip<'a>, is_float: bool) -> Self {
        let (args, shape) = (strip.args, &strip.args.stage);
        let image = src.skip(i64::from(strip.image) * args.src.image);
        let first_column = strip.left - shape.before;
        let end = (args.x.len * args.channels - first_column).min(shape.columns);
        let copied = (-first_column).max(0) * Self::BYTES..end * Self::BYTES;
        let chunk = if args.in_vectors != 0 { 16 } else { 4 };
        // In bytes: where the strip's own columns start, and the left halo rounded up to whole runs.
        let own_start = shape.before * Self::BYTES;
        let halo_bytes = (own_start - copied.start + 8 * chunk - 1) & -(8 * chunk);
        Self {
            strip,
            origin: image.skip(i64::from(first_column) * i64::from(Self::BYTES)),
            copied,
            first_chunk: own_start - halo_bytes + strip.lane.0 % 8 * chunk,
            border: BorderColumns::new(image, strip, is_float),
        }
    }

    /// Starts to copy the rows of `step` to `stage`. It always commits one `cp.async` group, even for a step past the last of `steps`,
    /// because the kernel's wait for its weights counts groups.
    ///
    /// # Safety
    ///
    /// No lane reads the stage any longer.
    #[inline(always)]
    pub unsafe fn request(&self, stage: Shared<u8>, step: i32, steps: i32) {
        let (strip, args) = (self.strip, self.strip.args);
        let group = strip.lane.0 / 8;
        let y = |i: i32| strip.input(16 * step + group + 4 * i);
        // Optimisation 4: row `r = group + 4 * i` goes to line `r / 2 + r % 2 * 8`.
        let line = |i: i32| stage.at((group / 2 + group % 2 * 8 + 2 * i) * args.stage.pitch);
        let source = |y: i32| self.origin.skip(i64::from(y) * args.src.row);
        let is_inside =
            args.y.contains(strip.input(16 * step)) & args.y.contains(strip.input(16 * step + 15));

        if step < steps && (is_inside || args.constant == 0) {
            let sources: [Global<u8>; 4] = if is_inside {
                core::array::from_fn(|i| {
                    source(y(0)).skip(i as i64 * i64::from(4 * strip.direction) * args.src.row)
                })
            } else {
                core::array::from_fn(|i| source(args.y.source(simt::opaque(y(i as i32)))))
            };
            self.copy_rows(4, |i| (line(i as i32), sources[i]));
        } else if step < steps {
            // A constant border. `args.fill` is its sample, repeated to fill a word.
            for i in 0..simt::opaque(4) {
                let cell = |[base, further]: [i32; 2]| line(i).at(base + further);
                if args.y.contains(y(i)) {
                    self.copy_rows(1, |_| (line(i), source(y(i))));
                } else if args.in_vectors != 0 {
                    self.each_chunk::<Chunk16>(|chunk| cell(chunk).cast().write([args.fill; 4]));
                } else {
                    self.each_chunk::<u32>(|chunk| cell(chunk).cast().write(args.fill));
                }
            }
        }
        simt::commit_copies();
    }

    /// Starts to copy this lane's chunks of a constant `count` of rows.
    ///
    /// # Safety
    ///
    /// As for [`request`](Self::request).
    #[inline(always)]
    unsafe fn copy_rows(&self, count: usize, row: impl Fn(usize) -> RowCopy) {
        if self.strip.args.in_vectors != 0 {
            self.each_chunk::<Chunk16>(|chunk| (0..count).for_each(|i| copy::<Chunk16>(row(i), chunk)));
        } else {
            self.each_chunk::<u32>(|chunk| (0..count).for_each(|i| copy::<u32>(row(i), chunk)));
        }
    }

    /// Calls `each` with the byte offset of each of this lane's chunks of a line. `U` is the type of a chunk.
    ///
    /// An offset comes as `[variable, constant]`, so that the constant becomes the instruction's immediate offset. The last chunk
    /// may overhang the end of the image's row. It is aligned and starts inside the row, so it cannot reach another memory page.
    #[inline(always)]
    fn each_chunk<U>(&self, each: impl Fn([i32; 2])) {
        // The runs that are unrolled: as many as a typical line has. A strip of 64 samples is one run of `u16` or two of `f32`, and
        // each halo adds one. The `u8` kernels mostly get thumbnails, whose whole row fits in one run.
        let runs = match (size_of::<U>(), Self::BYTES) {
            (16, 1) => 1,
            (16, 2) => 3,
            _ => 4,
        };
        // Opaque to LLVM, which would otherwise hoist every chunk's address out of the main loop and raise register pressure.
        let (run, mut base) = (8 * size_of::<U>() as i32, simt::opaque(self.first_chunk));
        loop {
            for further in (0..runs).map(|i| i * run) {
                if self.copied.contains(&(base + further)) {
                    each([base, further]);
                }
            }
            base += runs * run;
            if base >= self.copied.end {
                return;
            }
        }
    }

    /// Waits for the rows of `step`, and fills the columns of their `stage` that lie outside the image.
    ///
    /// # Safety
    ///
    /// `step` was the last to be requested. The whole warp calls this together.
    #[inline(always)]
    pub unsafe fn receive(&self, stage: Shared<u8>, step: i32) {
        simt::wait_for_copies::<0>();
        simt::sync_warp();
        self.border.fill(stage, step);
    }
}

/// Issues the `cp.async` for the chunk at the offset `base + further` of one row.
///
/// # Safety
///
/// Both sides have that chunk, and no lane reads the line any longer.
#[inline(always)]
unsafe fn copy<U: Copy>((line, source): RowCopy, [base, further]: [i32; 2]) {
    line.at(base).at(further).cast::<U>().copy_from(source.skip(base.into()).skip(further.into()).cast());
}
