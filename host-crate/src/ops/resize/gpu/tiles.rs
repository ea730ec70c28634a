//! How many outputs a block has, and where a tensor-core kernel keeps them.

use super::table::TableEntry;
use crate::ops::resize::{
    fit::FittedResize,
    mapping::Mapping,
    spec::args::{
        CHUNK, GROUP, MOST_TILE_BYTES, RUN_BYTES, STARTS_BYTES, STEP, STEP_BYTES, SharedLayout, TILE_SAMPLES,
        fma_shared_bytes,
    },
};
use std::ops::Range;

/// A tile is to come from about this many rows of this many bytes of the source, staged in chunks of about this many bytes.
/// Small ones let more blocks share a multiprocessor.
struct TileTarget {
    rows: f64,
    row_bytes: f64,
    chunk_bytes: usize,
}

const USUAL: TileTarget = TileTarget { rows: 64.0, row_bytes: 512.0, chunk_bytes: 24 << 10 };
/// From this scale on, a tile has few outputs and shares much with its neighbours, and larger ones are faster.
const GREAT_SCALE: f64 = 4.0;
const AT_GREAT_SCALES: TileTarget = TileTarget { rows: 128.0, row_bytes: 1024.0, chunk_bytes: 40 << 10 };
/// The most columns and rows of a tile of outputs. More would have more weights than samples.
const MOST_OUTPUTS: [usize; 2] = [256, 64];
/// A launch of the general kernel is to have about this many blocks, if it can.
const BLOCKS: usize = 1024;

/// The outputs of a block by x and y, and its shared memory.
pub struct ResizeTile {
    pub outputs: [usize; 2],
    pub buffers: SharedLayout,
    /// For a block that writes directly, and for one that does not.
    pub shared_bytes: [usize; 2],
}

/// For the general kernel, which has one group along its first axis.
pub fn fma(fitted: &FittedResize, is_down_first: bool, sum_size: usize) -> ResizeTile {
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
    ResizeTile { outputs, buffers: SharedLayout::default(), shared_bytes: [fma_shared_bytes(sum_size); 2] }
}

/// Some rows in shared memory, and the bytes from one to the next.
#[derive(Clone, Copy)]
struct SharedBuffer {
    rows: usize,
    pitch: usize,
}

impl SharedBuffer {
    /// For `rows` of `bytes` bytes. A pitch that is an odd multiple of the right `unit` spreads a warp's reads over all banks.
    fn new(rows: usize, bytes: usize, unit: usize) -> Self {
        Self { rows, pitch: (bytes.div_ceil(unit) | 1) * unit }
    }

    fn bytes(&self) -> usize {
        self.rows * self.pitch
    }
}

/// For the tensor cores. Its buffers lie in the order: between the passes, weights, and source or outputs.
///
/// Products read whole steps, and so past the end of a row or of a buffer, where no weight counts what they find.
pub fn mma(fitted: &FittedResize, x: &TableEntry, y: &TableEntry) -> ResizeTile {
    let channels = fitted.source.channels;
    let TileTarget { rows, row_bytes, chunk_bytes } =
        if fitted.x.scale < GREAT_SCALE { USUAL } else { AT_GREAT_SCALES };
    let width = side(&fitted.x, row_bytes / channels as f64, MOST_OUTPUTS[0].min(MOST_TILE_BYTES / channels));
    let height = side(&fitted.y, rows, MOST_OUTPUTS[1]);
    let (rows, row_bytes) = (staged(y, height, 1), staged(x, width, 16) * channels);
    let (touched_rows, touched_bytes) = (touched(y, height, 1), touched(x, width, 16) * channels);
    let output =
        SharedBuffer::new(height.next_multiple_of(16), (width * channels).next_multiple_of(RUN_BYTES), 16);
    let (across_unit, down_unit) = ([16, 32, 16, 64][channels - 1], 32);

    // One more vector of a source's row is staged where it is not aligned.
    let (chunk, source, intermediate, overhangs) = if fitted.is_down_first {
        let chunk = even_part(row_bytes, chunk_bytes / rows, RUN_BYTES);
        let intermediate =
            SharedBuffer::new(output.rows, touched_bytes.next_multiple_of(RUN_BYTES), across_unit);
        (chunk, SharedBuffer::new(touched_rows, chunk + 16, down_unit), intermediate, [0, 0])
    } else {
        let chunk = even_part(rows, chunk_bytes / row_bytes, 16);
        let source = SharedBuffer::new(chunk, row_bytes.next_multiple_of(16) + 16, across_unit);
        let intermediate = SharedBuffer::new(
            rows.next_multiple_of(16),
            (width * channels).next_multiple_of(RUN_BYTES),
            down_unit,
        );
        (
            chunk,
            source,
            intermediate,
            [
                touched_bytes.saturating_sub(source.pitch),
                touched_rows.saturating_sub(intermediate.rows) * intermediate.pitch,
            ],
        )
    };

    let weights = |axis: &TableEntry, outputs: usize| {
        STARTS_BYTES + outputs / GROUP * axis.weights.span as usize * STEP_BYTES
    };
    let y_weights = intermediate.bytes() + weights(x, width);
    // The second pass must not read what it writes.
    let last = (y_weights + weights(y, height)).max(intermediate.bytes() + overhangs[1]);
    let buffers = SharedLayout {
        source_pitch: source.pitch as i32,
        intermediate_pitch: intermediate.pitch as i32,
        output_pitch: output.pitch as i32,
        source: last as i32,
        weights: [intermediate.bytes() as i32, y_weights as i32],
        chunk: chunk as i32,
    };
    let direct = last + source.bytes() + overhangs[0];
    ResizeTile {
        outputs: [width, height],
        buffers,
        shared_bytes: [direct, direct.max(last + output.bytes())],
    }
}

/// A multiple of `unit` that cuts `len` evenly into parts of about `most` at most.
fn even_part(len: usize, most: usize, unit: usize) -> usize {
    len.div_ceil(len.div_ceil((most / unit).max(1) * unit)).next_multiple_of(unit)
}

/// A power of two of outputs along an axis: no more than `most`, nor than come from `positions`, but at least a group.
fn side(axis: &Mapping, positions: f64, most: usize) -> usize {
    let outputs = ((positions / axis.scale) as usize).min(most).min(axis.outputs.next_power_of_two());
    1 << outputs.max(GROUP).ilog2()
}

/// The most positions that the windows of a tile of `outputs` cover, from a multiple of `alignment` on.
fn staged(axis: &TableEntry, outputs: usize, alignment: usize) -> usize {
    let covered = |tile: &[Range<usize>]| tile[tile.len() - 1].end - tile[0].start / alignment * alignment;
    axis.groups.chunks(outputs / GROUP).map(covered).max().unwrap_or(0)
}

/// The same of the positions that its products touch.
fn touched(axis: &TableEntry, outputs: usize, alignment: usize) -> usize {
    let starts = axis
        .groups
        .chunks(outputs / GROUP)
        .map(|tile| tile[tile.len() - 1].start - tile[0].start / alignment * alignment);
    starts.max().unwrap_or(0) + axis.weights.span as usize * STEP
}
