//! `two_pass_mma`: blurs of `u8` whose window does not fit the registers of `separable_block`, in two launches.
//!
//! The intermediate image is `f16`, stored in fragment order: by group of 16 rows, then tile, channel and lane. Each lane of the
//! vertical pass therefore loads its B fragments with one coalesced 16-byte load, and needs no shared memory for them. The
//! intermediate includes the vertical halo, so the second launch meets no border. The weights are the horizontal band matrix's
//! blocks, and then the vertical one's.

use super::fragment::{self, FilteredTile, TileSums};
use crate::{
    ops::filter::{
        place::{block_column, image, source},
        spec::{
            args::FilterArgs,
            tuning::{TWO_PASS_TILES, TWO_PASS_WARPS, pitch, window},
        },
    },
    simt::{self, Global, WARP, shared},
    tile::{self, TileFootprint, TileReader},
};

const THREADS: usize = TWO_PASS_WARPS * WARP;
/// The threads that copy one row of a tile.
const LANES: usize = THREADS / 16;
/// The blocks of the horizontal window that are staged at a time. A wider window takes several rounds.
const STAGED_BLOCKS: usize = 16;
/// The outputs in a row of the horizontal pass's tile.
const PIXELS: usize = 16 * TWO_PASS_TILES * TWO_PASS_WARPS;

/// The occupancy of the horizontal pass: as many thread blocks on a multiprocessor as leave it registers not to spill.
pub const fn resident(channels: usize) -> usize {
    // At radius 64, RGB takes 86 us with three against 96 with two, and grey 34 us with four against 37.
    match channels {
        1 | 2 => 4,
        3 => 3,
        _ => 2,
    }
}

/// How many pixels to the left of an output its horizontal window starts, and the blocks in that window.
#[inline(always)]
fn horizontal_window(args: &FilterArgs) -> (i32, i32) {
    let before = (args.x.lead as usize).next_multiple_of(16);
    (before as i32, window(before, args.x.trail() as usize) as i32)
}

/// Slides `count` blocks of weights, from `first` on, over the inputs of [`TWO_PASS_TILES`] adjacent tiles.
///
/// It calls `each` with the index of each block of inputs and, for each tile, whether the tile reads that block and with which
/// A fragment. Each fragment is loaded once, one turn ahead, and is then handed from tile to tile.
///
/// # Safety
///
/// `weights` has the blocks `first..first + count`, and `count` is at least 1.
#[inline(always)]
unsafe fn slide(
    weights: Global<u8>,
    first: i32,
    count: i32,
    mut each: impl FnMut(i32, [(bool, [u32; 4]); TWO_PASS_TILES]),
) {
    let mut bands = [(false, [0; 4]); TWO_PASS_TILES];
    let mut next = fragment::weights(weights, first as usize);
    for block in 0..count + TWO_PASS_TILES as i32 - 1 {
        for tile in (0..TWO_PASS_TILES).rev() {
            let band = if tile == 0 { next } else { bands[tile - 1].1 };
            bands[tile] = ((0..count).contains(&(block - tile as i32)), band);
        }
        next = fragment::weights(weights, (first + (block + 1).min(count - 1)) as usize);
        each(block, bands);
    }
}

/// The address of this lane's fragment of one tile and channel, in a group of rows of the intermediate image.
#[inline(always)]
fn cell<const C: usize>(rows: Global<u8>, tile: usize, channel: usize) -> Global<FilteredTile> {
    rows.cast::<FilteredTile>().at((tile * C + channel) * WARP + simt::thread_index() as usize % WARP)
}

/// The horizontal pass. `dst_row` is the stride between groups of 16 rows.
///
/// # Safety
///
/// `dst` has room for the tiles of every warp of the grid. With four channels, the source's rows are aligned to 4 bytes.
#[inline(always)]
pub unsafe fn horizontal<const C: usize, const WEIGHTED: bool, const RESIDENT: usize>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    args: &FilterArgs,
) {
    const STAGED: usize = PIXELS + 16 * (STAGED_BLOCKS - 1);
    simt::launch_bounds::<THREADS, RESIDENT>();
    simt::reads_unwritten();
    let (stage, pitch) = (shared![u8; 16 * pitch(4, STAGED)].anchored(), pitch(C, STAGED) as i32);
    let (column, group) = (block_column(args) as i32, simt::block_index()[1] as i32);
    let (left, (before, blocks)) = (column * PIXELS as i32, horizontal_window(args));
    let own_row = 16 * group + tile::own_row::<LANES>();
    let (y, needed) = (args.top - args.y.lead + own_row, own_row < args.rows + args.y.taps - 1);
    let (warp, (row, pixel)) = (simt::thread_index() as usize / WARP, fragment::place());

    let mut sums = [[[[0.0; 4]; 2]; C]; TWO_PASS_TILES];
    let mut done = 0;
    while done < blocks {
        let (count, origin) = ((blocks - done).min(STAGED_BLOCKS as i32), left - before + 16 * done);
        let first = origin.max(left - args.x.lead);
        let end = (origin + PIXELS as i32 + 16 * (count - 1))
            .min(args.x.len.min(left + PIXELS as i32) + args.x.trail());
        let footprint = TileFootprint { origin, first, end: end.max(first), pitch, reach: usize::MAX };
        let reader = TileReader::<C, LANES> { source: source(src, args), footprint };
        reader.request(stage, y, needed);
        simt::commit_copies();
        simt::wait_for_copies::<0>();
        reader.extend(stage, y, needed);
        simt::sync_block();
        let lines = [stage.at(row * pitch), stage.at((row + 8) * pitch)];
        let shifts = lines.map(|line| tile::shift::<C>(line, pitch));
        slide(weights, done, count, |block, bands| {
            let offset = ((16 * TWO_PASS_TILES * warp) as i32 + 16 * block + pixel) * C as i32;
            let inputs =
                [0, 1].map(|half| fragment::load::<C, WEIGHTED>(lines[half].at(offset), shifts[half]));
            multiply(&mut sums, bands, |c, half| inputs[half][c]);
        });
        simt::sync_block();
        done += count;
    }
    let rows = image(dst, args.dst_image).skip(i64::from(group) * args.dst_row);
    for tile in 0..TWO_PASS_TILES {
        for c in 0..C {
            let mut filtered = [[0; 2]; 2];
            (0..2).for_each(|half| fragment::round(sums[tile][c][half], half, &mut filtered));
            cell::<C>(rows, (column as usize * TWO_PASS_WARPS + warp) * TWO_PASS_TILES + tile, c)
                .write(filtered);
        }
    }
}

/// Multiplies one block of inputs into the accumulators of the tiles that read it. The block has `P` planes, each of which is
/// one channel of one tile, and takes two MMAs.
///
/// # Safety
///
/// The whole warp calls this together, with the same tiles enabled.
#[inline(always)]
unsafe fn multiply<const P: usize>(
    sums: &mut [[TileSums; P]; TWO_PASS_TILES],
    bands: [(bool, [u32; 4]); TWO_PASS_TILES],
    input: impl Fn(usize, usize) -> [u32; 2],
) {
    for tile in 0..TWO_PASS_TILES {
        if let (true, band) = bands[tile] {
            for plane in 0..P {
                (0..2).for_each(|half| {
                    sums[tile][plane][half] = simt::mma(band, input(plane, half), sums[tile][plane][half])
                });
            }
        }
    }
}

/// The vertical pass. A warp takes `P / C` tiles side by side, which is `tuning::two_pass_columns`.
///
/// # Safety
///
/// `src` is all that [`horizontal`] wrote with the same arguments.
#[inline(always)]
pub unsafe fn vertical<const C: usize, const WEIGHTED: bool, const P: usize>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    args: &FilterArgs,
) {
    simt::launch_bounds::<THREADS, 2>();
    simt::reads_unwritten();
    let pixels = 16 * (P / C) * TWO_PASS_WARPS;
    let (output, pitch) =
        (shared![u8; 16 * TWO_PASS_TILES * pitch(4, 16 * TWO_PASS_WARPS)], pitch(C, pixels) as i32);
    let (column, band) = (block_column(args) as i32, simt::block_index()[1] as i32);
    let (warp, (row, pixel)) = (simt::thread_index() as usize / WARP, fragment::place());
    let blocks = window(0, args.y.taps as usize - 1) as i32;
    let last_group = (args.rows + args.y.taps - 2) / 16;
    let read = |block: i32| {
        let rows = image(src, args.src_image)
            .skip(i64::from((band * TWO_PASS_TILES as i32 + block).min(last_group)) * args.src_row);
        let mut inputs = [[[0; 2]; 2]; P];
        (0..P).for_each(|plane| {
            inputs[plane] = cell::<P>(rows, column as usize * TWO_PASS_WARPS + warp, plane).read()
        });
        inputs
    };

    let mut sums = [[[[0.0; 4]; 2]; P]; TWO_PASS_TILES];
    let mut next = read(0);
    slide(weights, horizontal_window(args).1, blocks, |block, bands| {
        let inputs = core::mem::replace(&mut next, read(block + 1));
        multiply(&mut sums, bands, |plane, side| inputs[plane][side]);
    });
    for tile in 0..TWO_PASS_TILES {
        for (beside, levels) in sums[tile].as_chunks_mut::<C>().0.iter_mut().enumerate() {
            fragment::bias::<C, WEIGHTED>(levels);
            let x = (16 * (warp * (P / C) + beside)) as i32 + pixel;
            fragment::store(output.at((16 * tile as i32 + row) * pitch + x * C as i32), pitch, levels);
        }
    }
    simt::sync_block();
    let left = column * pixels as i32;
    let mut row = tile::own_row::<LANES>();
    while row < (args.rows - band * 16 * TWO_PASS_TILES as i32).min(16 * TWO_PASS_TILES as i32) {
        let to = image(dst, args.dst_image)
            .skip(i64::from(band * 16 * TWO_PASS_TILES as i32 + row) * args.dst_row);
        tile::write_row::<LANES>(
            output.at(row * pitch),
            to.at(left as usize * C),
            (args.x.len - left).min(pixels as i32) * C as i32,
            pixels * C,
        );
        row += 16;
    }
}
