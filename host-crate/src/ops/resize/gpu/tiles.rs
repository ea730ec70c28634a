//! How many outputs a block has, and where a tensor-core kernel keeps them.

use super::table::Entered;
use crate::ops::resize::{
    fit::Fitted,
    mapping::Mapping,
    spec::args::{Buffers, CHUNK, GROUP, MOST_TILE_BYTES, STEP, THREADS},
};

/// A tile is to come from about this many rows of this many bytes of the source.
const SOURCE_ROWS: f64 = 64.0;
const SOURCE_ROW_BYTES: f64 = 512.0;
/// The most rows of a tile of outputs.
const MOST_TILE_ROWS: usize = 64;
/// A source is staged in chunks of about this many bytes, so that several blocks fit on a multiprocessor.
const CHUNK_BYTES: usize = 40 << 10;

fn knob(name: &str, usual: f64) -> f64 {
    std::env::var(name).map_or(usual, |text| text.parse().unwrap())
}

/// The outputs of a block by x and y, and its shared memory.
pub struct Tile {
    pub outputs: [usize; 2],
    pub buffers: Buffers,
    pub shared_bytes: usize,
}

/// For the general kernel, which has one group along its first axis.
pub fn general(fitted: &Fitted, is_down_first: bool, sum_size: usize) -> Tile {
    let (second, channels) = (if is_down_first { &fitted.x } else { &fitted.y }, fitted.source.channels);
    let (chunk, taps) = ((CHUNK / channels) as f64, second.most_taps() as f64);
    // It fills whole chunks, and enough of them that little is shared with its neighbours.
    let chunks = (4.0 * taps / chunk).ceil();
    let along = (((chunks * chunk - taps) / second.scale) as usize).clamp(1, THREADS / channels);
    // Whole groups read no further than their outputs do.
    let along = if along >= GROUP { along / GROUP * GROUP } else { along };
    let outputs = if is_down_first { [along, GROUP] } else { [GROUP, along] };
    Tile { outputs, buffers: Buffers::default(), shared_bytes: CHUNK * GROUP * sum_size }
}

/// For the tensor cores.
pub fn products(fitted: &Fitted, x: &Entered, y: &Entered) -> Tile {
    let channels = fitted.source.channels;
    let width = side(
        &fitted.x,
        knob("SB", SOURCE_ROW_BYTES) / channels as f64,
        knob("TB", MOST_TILE_BYTES as f64) as usize / channels,
    );
    let height = side(&fitted.y, knob("SR", SOURCE_ROWS), knob("TR", MOST_TILE_ROWS as f64) as usize);
    // One more vector is read where a row is not aligned.
    let row_bytes = touched(x, width, 16) * channels + 16;
    let rows = touched(y, height, 1);
    let chunk_bytes = knob("CB", CHUNK_BYTES as f64) as usize;

    // Such pitches spread a warp's reads over all banks.
    let for_down = |bytes: usize| pitch(bytes.next_multiple_of(32), 32);
    let for_across = |bytes: usize| pitch(bytes, [16, 32, 16, 64][channels - 1]);
    let even = |len: usize, most: usize, unit: usize| {
        len.div_ceil(len.div_ceil((most / unit).max(1) * unit)).next_multiple_of(unit)
    };
    let (chunk, source, between) = if fitted.is_down_first {
        let chunk = even(row_bytes, chunk_bytes / rows, 32);
        (
            chunk,
            [rows, for_down(chunk + 16)],
            [height.next_multiple_of(16), for_across(row_bytes.next_multiple_of(32))],
        )
    } else {
        let chunk = even(staged(y, height), chunk_bytes / row_bytes, 16);
        (chunk, [chunk, for_across(row_bytes)], [rows.next_multiple_of(16), for_down(width * channels)])
    };
    let output = [height.next_multiple_of(16), pitch((width * channels).next_multiple_of(32), 16)];

    let bytes = |[rows, pitch]: [usize; 2]| rows * pitch;
    let before = bytes(source).max(bytes(output));
    let buffers = Buffers {
        source_pitch: source[1] as i32,
        between_pitch: between[1] as i32,
        output_pitch: output[1] as i32,
        between: before as i32,
        chunk: chunk as i32,
    };
    Tile { outputs: [width, height], buffers, shared_bytes: before + bytes(between) }
}

/// A power of two of outputs along an axis: no more than `most`, nor than come from `positions`, but at least a group.
fn side(axis: &Mapping, positions: f64, most: usize) -> usize {
    let outputs = ((positions / axis.scale) as usize).min(most).min(axis.outputs.next_power_of_two());
    1 << outputs.max(GROUP).ilog2()
}

/// The most positions that the windows of a tile of `outputs` cover.
fn staged(axis: &Entered, outputs: usize) -> usize {
    axis.groups
        .chunks(outputs / GROUP)
        .map(|tile| tile[tile.len() - 1].end - tile[0].start)
        .max()
        .unwrap_or(0)
}

/// The most positions that its products touch, from a multiple of `alignment` on. Each takes whole steps.
fn touched(axis: &Entered, outputs: usize, alignment: usize) -> usize {
    let starts = axis
        .groups
        .chunks(outputs / GROUP)
        .map(|tile| tile[tile.len() - 1].start - tile[0].start / alignment * alignment);
    starts.max().unwrap_or(0) + axis.weights.span as usize * STEP
}

/// The least odd multiple of `unit` that holds `bytes`.
fn pitch(bytes: usize, unit: usize) -> usize {
    (bytes.div_ceil(unit) | 1) * unit
}
