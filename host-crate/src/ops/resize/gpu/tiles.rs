//! How many outputs a block has, and where a tensor-core kernel keeps them.

use super::table::Entered;
use crate::ops::resize::{
    fit::Fitted,
    mapping::Mapping,
    spec::args::{
        Buffers, CHUNK, GROUP, MOST_TILE_BYTES, RUN_BYTES, STARTS_BYTES, STEP, STEP_BYTES, TILE_SAMPLES,
        general_shared,
    },
};

/// A tile is to come from about this many rows of this many bytes of the source, staged in chunks of about this many bytes.
/// Small ones let more blocks share a multiprocessor.
struct Appetite {
    rows: f64,
    row_bytes: f64,
    chunk_bytes: usize,
}

const USUAL: Appetite = Appetite { rows: 64.0, row_bytes: 512.0, chunk_bytes: 24 << 10 };
/// From this scale on, a tile has few outputs and shares much with its neighbours, and larger ones are faster.
const GREAT_SCALE: f64 = 4.0;
const AT_GREAT_SCALES: Appetite = Appetite { rows: 128.0, row_bytes: 1024.0, chunk_bytes: 40 << 10 };
/// The most columns and rows of a tile of outputs. More would have more weights than samples.
const MOST_OUTPUTS: [usize; 2] = [256, 64];
/// A launch of the general kernel is to have about this many blocks, if it can.
const BLOCKS: usize = 1024;

/// The outputs of a block by x and y, and its shared memory.
pub struct Tile {
    pub outputs: [usize; 2],
    pub buffers: Buffers,
    pub shared_bytes: usize,
}

/// For the general kernel, which has one group along its first axis.
pub fn general(fitted: &Fitted, is_down_first: bool, sum_size: usize) -> Tile {
    let [first, second] = if is_down_first { [&fitted.y, &fitted.x] } else { [&fitted.x, &fitted.y] };
    let (chunk, taps) = ((CHUNK / fitted.source.channels) as f64, second.most_taps() as f64);
    let in_chunks = |chunks: f64| ((chunks * chunk - taps) / second.scale) as usize;
    // It fills whole chunks, and enough of them that little is shared with its neighbours, unless blocks are then few.
    let for_blocks = second.outputs * first.outputs.div_ceil(GROUP) / BLOCKS;
    let along = in_chunks((4.0 * taps / chunk).ceil()).min(for_blocks.max(in_chunks((taps / chunk).ceil())));
    let along = along.clamp(1, TILE_SAMPLES / fitted.source.channels);
    // Whole groups read no further than their outputs do.
    let along = if along >= GROUP { along / GROUP * GROUP } else { along };
    let outputs = if is_down_first { [along, GROUP] } else { [GROUP, along] };
    Tile { outputs, buffers: Buffers::default(), shared_bytes: general_shared(sum_size) }
}

/// For the tensor cores.
pub fn products(fitted: &Fitted, x: &Entered, y: &Entered) -> Tile {
    let channels = fitted.source.channels;
    let Appetite { rows, row_bytes, chunk_bytes } =
        if fitted.x.scale < GREAT_SCALE { USUAL } else { AT_GREAT_SCALES };
    let width = side(&fitted.x, row_bytes / channels as f64, MOST_OUTPUTS[0].min(MOST_TILE_BYTES / channels));
    let height = side(&fitted.y, rows, MOST_OUTPUTS[1]);
    // One more vector is read where a row is not aligned.
    let row_bytes = touched(x, width, 16) * channels + 16;
    let rows = touched(y, height, 1);

    // Such pitches spread a warp's reads over all banks.
    let for_down = |bytes: usize| pitch(bytes.next_multiple_of(RUN_BYTES), 32);
    let for_across = |bytes: usize| pitch(bytes, [16, 32, 16, 64][channels - 1]);
    let even = |len: usize, most: usize, unit: usize| {
        len.div_ceil(len.div_ceil((most / unit).max(1) * unit)).next_multiple_of(unit)
    };
    let (chunk, source, between) = if fitted.is_down_first {
        let chunk = even(row_bytes, chunk_bytes / rows, RUN_BYTES);
        (
            chunk,
            [rows, pitch(chunk + 16, 32)],
            [height.next_multiple_of(16), for_across(row_bytes.next_multiple_of(RUN_BYTES))],
        )
    } else {
        let chunk = even(staged(y, height), chunk_bytes / row_bytes, 16);
        (chunk, [chunk, for_across(row_bytes)], [rows.next_multiple_of(16), for_down(width * channels)])
    };
    let output = [height.next_multiple_of(16), pitch((width * channels).next_multiple_of(RUN_BYTES), 16)];

    let bytes = |[rows, pitch]: [usize; 2]| rows * pitch;
    let before = bytes(source).max(bytes(output));
    let weights = |axis: &Entered, outputs: usize| {
        STARTS_BYTES + outputs / GROUP * axis.weights.span as usize * STEP_BYTES
    };
    let x_weights = before + bytes(between);
    let y_weights = x_weights + weights(x, width);
    let buffers = Buffers {
        weights: [x_weights as i32, y_weights as i32],
        source_pitch: source[1] as i32,
        between_pitch: between[1] as i32,
        output_pitch: output[1] as i32,
        between: before as i32,
        chunk: chunk as i32,
    };
    Tile { outputs: [width, height], buffers, shared_bytes: y_weights + weights(y, height) }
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
