//! The greatest key in a box: down the columns in registers, and then along the rows through shared memory.
//!
//! A thread has four adjacent samples of `ROWS` rows. Their windows share a core, as in van Herk's method:
//!
//! ```text
//! source rows   0 .. ROWS-1 | ROWS-1 .. taps | taps .. taps+ROWS-1
//! output 0      all of them |    the core    |
//! output i        from i on |    the core    | the first i
//! ```
//!
//! Along the rows, each round joins four spans into one, so a box of 64 takes three rounds.

use super::{
    keys::{KeyPack, SampleQuad},
    source::{BorderedImage, target},
    spec::{
        args::{RankTileArgs, VAN_HERK_THREADS},
        key::Key,
    },
};
use crate::{
    collective::Warp,
    simt::{self, Global, Shared},
};
use core::array::from_fn;

/// The rows of the core that are read at once, for a block of so many `rows`.
const fn batch_rows(rows: usize) -> usize {
    if rows == 16 { 12 } else { 7 }
}

/// The blocks that are to fit on a multiprocessor.
pub const fn resident(size: usize, rows: usize) -> usize {
    match (size, rows) {
        (1, 8) => 4,
        (1, _) => 3,
        (8, _) => 1,
        (_, 8) => 3,
        _ => 2,
    }
}

/// Four adjacent cells of each row.
type ThreadKeys<C, const ROWS: usize> = [[C; 4]; ROWS];

/// The box has fewer than `ROWS` rows if it `IS_LOW`, and else at least as many.
#[inline(always)]
pub unsafe fn run<C: KeyPack, const ROWS: usize, const IS_LOW: bool, const RESIDENT: usize>(
    src: Global<u8>,
    dst: Global<u8>,
    args: &RankTileArgs,
) {
    simt::launch_bounds::<VAN_HERK_THREADS, RESIDENT>();
    let source = BorderedImage::<C::Sample>::new(src, args);
    let mut packs = down_columns::<C, ROWS, IS_LOW>(&source, args);
    along_rows(&mut packs, args, skew(args));
    let [top, x] = first_output::<ROWS>(args);
    if 4 * (simt::thread_index() as i32) < args.block_samples {
        write::<C, ROWS>(packs, target(dst, args, top, x), args, args.rows - top, source.row_len() - x);
    }
}

/// The row and the sample of this thread's first output. Each use finds them again, which frees their registers.
#[inline(always)]
fn first_output<const ROWS: usize>(args: &RankTileArgs) -> [i32; 2] {
    let [across, down, thread] = [simt::block_index()[0], simt::block_index()[1], simt::thread_index()]
        .map(|index| simt::opaque(index as i32));
    [down * ROWS as i32, across * args.block_samples + 4 * thread]
}

/// Reads start at a whole quad, this many samples before the first window.
#[inline(always)]
fn skew(args: &RankTileArgs) -> i32 {
    -(args.x.lead * args.channels) & 3
}

/// The row and the sample of this thread's first read.
#[inline(always)]
fn first_read<const ROWS: usize>(args: &RankTileArgs) -> [i32; 2] {
    let [top, x] = first_output::<ROWS>(args);
    [args.top + top - args.y.lead, x - args.x.lead * args.channels - skew(args)]
}

/// The greatest of each window of this thread's four columns, as stacked cells.
#[inline(always)]
unsafe fn down_columns<C: KeyPack, const ROWS: usize, const IS_LOW: bool>(
    source: &BorderedImage<C::Sample>,
    args: &RankTileArgs,
) -> ThreadKeys<C, ROWS> {
    let [y, x] = first_read::<ROWS>(args);
    let (taps, row_len) = (args.y.taps, source.row_len());
    // Where the border clamps, what lies outside the row is replaced below, and any quad will do for it.
    let is_replaced = |x: i32| {
        !source.has_column(x) & ((args.x.slope == 0) | (x >= row_len + args.x.trail() * args.channels))
    };
    let has_quad = source.has_column(x) & source.has_column(x + 3);
    let may_clamp = (args.y.slope == 0) | source.has_rows(y, taps + ROWS as i32 - 1);
    let by_quads =
        may_clamp & source.is_aligned() & (row_len >= 4) & (has_quad | is_replaced(x) & is_replaced(x + 3));

    let mut best: ThreadKeys<C, ROWS> = if Warp::full().all(by_quads) {
        let column = if has_quad { x as u32 } else { 0 };
        slide::<C, ROWS, IS_LOW>(taps, |row| {
            C::from_quad(
                SampleQuad::read(source.at(simt::opaque(y + row).min(args.y.len - 1).max(0), column)),
                args.flip,
            )
        })
    } else {
        let columns: [u32; 4] = from_fn(|i| source.column(x + i as i32));
        slide::<C, ROWS, IS_LOW>(taps, |row| {
            let first = source.at(args.y.source(simt::opaque(y + row)), 0);
            C::from_quad(SampleQuad::new(columns.map(|column| first.at(column as usize).read())), args.flip)
        })
    };

    let [y, x] = first_read::<ROWS>(args);
    let fill: C::Sample = Key::from_word(args.fill);
    if (args.constant != 0) & !source.has_rows(y, taps + ROWS as i32 - 1) {
        let fills = C::from_quad(SampleQuad::new([fill; 4]), args.flip);
        best = from_fn(|row| {
            if source.has_rows(y + row as i32, taps) { best[row] } else { greatest(best[row], fills) }
        });
    }
    let mut packs = best;
    for row in 0..ROWS / C::ROWS {
        packs[row] = C::pair_rows(best[C::ROWS * row], best[C::ROWS * row + C::ROWS - 1]);
    }
    if !(source.has_column(x) & source.has_column(x + 3)) {
        let fill = C::new([fill; 2], args.flip);
        packs = packs.map(|row| from_fn(|i| if is_replaced(x + i as i32) { fill } else { row[i] }));
    }
    packs
}

#[inline(always)]
fn greatest<C: KeyPack>(a: [C; 4], b: [C; 4]) -> [C; 4] {
    from_fn(|i| a[i].greatest(b[i]))
}

/// The greatest of `row(i..i + taps)`, for each `i`. The whole warp calls this together: its barriers stop the compiler
/// from starting more reads than the registers hold.
#[inline(always)]
unsafe fn slide<C: KeyPack, const ROWS: usize, const IS_LOW: bool>(
    taps: i32,
    row: impl Fn(i32) -> [C; 4],
) -> ThreadKeys<C, ROWS> {
    if IS_LOW {
        return slide_low(taps, row);
    }
    let mut best = [row(ROWS as i32 - 1); ROWS];
    let mut next = ROWS as i32;
    while next < taps {
        // Rows past the core repeat its last.
        for i in 0..batch_rows(ROWS) as i32 {
            best[ROWS - 1] = greatest(best[ROWS - 1], row((next + i).min(taps - 1)));
        }
        next += batch_rows(ROWS) as i32;
    }
    for i in (0..ROWS - 1).rev() {
        best[i] = greatest(row(i as i32), best[i + 1]);
        if ROWS > 8 && i % 8 == 0 {
            simt::sync_warp();
        }
    }
    let mut below = best[ROWS - 1];
    for i in 1..ROWS {
        below = greatest(below, row(taps + i as i32 - 1));
        best[i] = greatest(best[i], below);
        if ROWS > 8 && i == 7 {
            simt::sync_warp();
        }
    }
    best
}

/// The same for 8 windows too low to have a core. They grow in up to four steps.
#[inline(always)]
fn slide_low<C: KeyPack, const ROWS: usize>(taps: i32, row: impl Fn(i32) -> [C; 4]) -> ThreadKeys<C, ROWS> {
    const MOST: usize = 8 + 6;
    let mut best: [[C; 4]; MOST] = from_fn(|i| row(if i < 8 { i as i32 } else { (i as i32).min(6 + taps) }));
    let mut lengthen = |by: usize| (0..MOST - by).for_each(|i| best[i] = greatest(best[i], best[i + by]));
    if taps >= 2 {
        lengthen(1);
    }
    if taps >= 4 {
        lengthen(2);
    }
    if taps >= 6 {
        lengthen(2);
    }
    if (taps >= 3) & (taps % 2 == 1) {
        lengthen(1);
    }
    from_fn(|i| best[i % MOST])
}

/// Replaces each of the stacked `packs` by the greatest of the window that starts `skew` samples after it.
/// The whole block calls this together.
#[inline(always)]
unsafe fn along_rows<C: KeyPack, const ROWS: usize>(
    packs: &mut ThreadKeys<C, ROWS>,
    args: &RankTileArgs,
    mut skew: i32,
) {
    let mut span = 1;
    while span < args.x.taps {
        for column in 0..4 {
            Exchange::<C, ROWS>::at(column as i32).write(from_fn(|row| packs[row][column]));
        }
        simt::sync_block();
        // A thread has its own span already, unless that is skewed.
        if skew != 0 {
            Exchange::join(packs, skew, |_, other| other);
        }
        let mut start = span;
        while start < args.x.taps.min(4 * span) {
            Exchange::join(packs, skew + start.min(args.x.taps - span) * args.channels, C::greatest);
            start += span;
        }
        simt::sync_block();
        (span, skew) = (4 * span, 0);
    }
}

/// A column of stacked cells in shared memory. Vectors lie by their place in the column, by the column's place in its
/// quad, and by thread, so that no access has a bank conflict.
struct Exchange<C, const ROWS: usize>(Shared<[u32; 4]>, core::marker::PhantomData<C>);

impl<C: KeyPack, const ROWS: usize> Exchange<C, ROWS> {
    const IN_VECTOR: usize = 16 / size_of::<C>();
    const VECTORS: usize = ROWS / C::ROWS / Self::IN_VECTOR;

    /// Combines each of this thread's `packs` with the one `offset` columns after it.
    #[inline(always)]
    unsafe fn join(packs: &mut ThreadKeys<C, ROWS>, offset: i32, combine: impl Fn(C, C) -> C) {
        for column in 0..4 {
            let other = Self::at(simt::opaque(offset) + column as i32).read();
            for row in 0..ROWS / C::ROWS {
                packs[row][column] = combine(packs[row][column], other[row]);
                simt::keep(packs[row][column]);
            }
        }
    }

    /// The column `offset` after this thread's first. Past the block's end, any will do.
    #[inline(always)]
    unsafe fn at(offset: i32) -> Self {
        let threads = simt::block_size() as i32;
        let owner = (simt::thread_index() as i32 + (offset >> 2)).min(threads - 1);
        Self(simt::dynamic_shared().cast::<[u32; 4]>().at((offset & 3) * threads + owner), Default::default())
    }

    #[inline(always)]
    unsafe fn vector(&self, index: usize) -> Shared<[u32; 4]> {
        self.0.at(4 * index as i32 * simt::block_size() as i32)
    }

    #[inline(always)]
    unsafe fn write(&self, column: [C; ROWS]) {
        for index in 0..Self::VECTORS {
            self.vector(index).write(column.as_ptr().add(index * Self::IN_VECTOR).cast::<[u32; 4]>().read());
        }
    }

    #[inline(always)]
    unsafe fn read(&self) -> [C; ROWS] {
        let mut column: [C; ROWS] = core::mem::zeroed();
        for index in 0..Self::VECTORS {
            column
                .as_mut_ptr()
                .add(index * Self::IN_VECTOR)
                .cast::<[u32; 4]>()
                .write(self.vector(index).read());
        }
        column
    }
}

/// Writes those of the stacked `packs` that are within `rows` rows of `samples` samples from `to`.
#[inline(always)]
unsafe fn write<C: KeyPack, const ROWS: usize>(
    packs: ThreadKeys<C, ROWS>,
    to: Global<C::Sample>,
    args: &RankTileArgs,
    rows: i32,
    samples: i32,
) {
    let row_at = |row: usize| to.stepped(simt::opaque(row as i32) as u32, args.dst_row);
    let is_aligned = (to.address() as u32 | args.dst_row) & (SampleQuad::alignment::<C::Sample>() - 1) == 0;
    if is_aligned & (samples >= 4) & (rows >= ROWS as i32) {
        return in_slabs(
            packs,
            args,
            |row| SampleQuad::read(row_at(row)),
            |row, quad| quad.write(row_at(row)),
        );
    }
    let is_wanted = |row: usize, column: usize| ((row as i32) < rows) & ((column as i32) < samples);
    let read = |row: usize| {
        let first = row_at(row);
        SampleQuad::new(from_fn(|column| {
            if is_wanted(row, column) { first.at(column).read() } else { Default::default() }
        }))
    };
    in_slabs(packs, args, read, |row, quad| {
        let first = row_at(row);
        for column in 0..4 {
            if is_wanted(row, column) {
                first.at(column).write(quad.sample(column));
            }
        }
    })
}

/// Has `write` take the quad of each row, after joining it with what `read` gives if the launch accumulates. That goes by
/// slabs of rows, so that some reads overlap.
#[inline(always)]
fn in_slabs<C: KeyPack, const ROWS: usize>(
    mut packs: ThreadKeys<C, ROWS>,
    args: &RankTileArgs,
    read: impl Fn(usize) -> SampleQuad,
    write: impl Fn(usize, SampleQuad),
) {
    const SLAB: usize = 4;
    for slab in 0..ROWS / C::ROWS / SLAB {
        if args.accumulates != 0 {
            for index in SLAB * slab..SLAB * (slab + 1) {
                let upper = C::from_quad(read(index * C::ROWS), args.flip);
                let lower = if C::ROWS == 2 { C::from_quad(read(2 * index + 1), args.flip) } else { upper };
                packs[index] = greatest(packs[index], C::pair_rows(upper, lower));
            }
        }
        for row in SLAB * slab * C::ROWS..SLAB * (slab + 1) * C::ROWS {
            write(row, C::to_quads(packs[row / C::ROWS], args.flip)[row % C::ROWS]);
        }
    }
}
