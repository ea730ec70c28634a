//! Chooses the size of a block's tile, and lays out an MMA kernel's shared memory.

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

/// The target size of the source rectangle behind one tile, and of each chunk in which that is staged. Smaller sizes
/// raise occupancy.
struct TileTarget {
    rows: f64,
    row_bytes: f64,
    chunk_bytes: usize,
}

const USUAL: TileTarget = TileTarget { rows: 64.0, row_bytes: 512.0, chunk_bytes: 24 << 10 };
/// From this reduction factor on, a tile has few outputs and a large halo, so larger tiles are faster.
const GREAT_SCALE: f64 = 4.0;
const AT_GREAT_SCALES: TileTarget = TileTarget { rows: 128.0, row_bytes: 1024.0, chunk_bytes: 40 << 10 };
/// The most columns and rows of outputs in a tile. A larger tile would stage more bytes of weights than of samples.
const MOST_OUTPUTS: [usize; 2] = [256, 64];
/// The FMA kernel's tiles are made smaller, where they can be, until a launch has about this many blocks.
const BLOCKS: usize = 1024;

/// A block's outputs along x and y, and its shared memory.
pub struct ResizeTile {
    pub outputs: [usize; 2],
    pub buffers: SharedLayout,
    /// The size if the block stores straight to global memory, and the size if it stages its outputs.
    pub shared_bytes: [usize; 2],
}

/// The FMA kernel's tile, which has one group along the first pass's axis.
pub fn fma(fitted: &FittedResize, is_down_first: bool, sum_size: usize) -> ResizeTile {
    let [first, second] = if is_down_first { [&fitted.y, &fitted.x] } else { [&fitted.x, &fitted.y] };
    let (chunk, taps) = ((CHUNK / fitted.source.channels) as f64, second.most_taps() as f64);
    let in_chunks = |chunks: f64| ((chunks * chunk - taps) / second.scale) as usize;
    // The tile reads whole chunks: enough that its halo is at most a quarter of them, unless that leaves too few
    // blocks.
    let for_blocks = second.outputs * first.outputs.div_ceil(GROUP) / BLOCKS;
    let along = in_chunks((4.0 * taps / chunk).ceil()).min(for_blocks.max(in_chunks((taps / chunk).ceil())));
    let along = along.clamp(1, TILE_SAMPLES / fitted.source.channels);
    // The kernel reads the source for whole groups, so a tile of whole groups wastes no loads.
    let along = if along >= GROUP { along / GROUP * GROUP } else { along };
    let outputs = if is_down_first { [along, GROUP] } else { [GROUP, along] };
    ResizeTile { outputs, buffers: SharedLayout::default(), shared_bytes: [fma_shared_bytes(sum_size); 2] }
}

/// A two-dimensional array in shared memory. `pitch` is its row stride in bytes.
#[derive(Clone, Copy)]
struct SharedBuffer {
    rows: usize,
    pitch: usize,
}

impl SharedBuffer {
    /// Room for `rows` of `bytes` bytes. The pitch is an odd multiple of `unit`, which spreads a warp's loads over all
    /// the banks.
    fn new(rows: usize, bytes: usize, unit: usize) -> Self {
        Self { rows, pitch: (bytes.div_ceil(unit) | 1) * unit }
    }

    fn bytes(&self) -> usize {
        self.rows * self.pitch
    }
}

/// The MMA kernel's tile. Its shared memory holds the intermediate, the weights, and then the source or the outputs.
///
/// The products load whole steps, and so read past the end of a row or of a buffer. Those bytes have zero weights, but
/// must lie within the allocation.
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

    // A staged source row has one spare vector, for rows that are not aligned.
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
    // The second pass's reads past the intermediate must not reach the outputs, which it is writing.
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

/// The length of the equal parts into which `len` is cut: a multiple of `unit`, and about `most` at most.
fn even_part(len: usize, most: usize, unit: usize) -> usize {
    len.div_ceil(len.div_ceil((most / unit).max(1) * unit)).next_multiple_of(unit)
}

/// The tile's outputs along one axis: a power of two, at least a group, at most `most`, and drawn from at most
/// `positions`.
fn side(axis: &Mapping, positions: f64, most: usize) -> usize {
    let outputs = ((positions / axis.scale) as usize).min(most).min(axis.outputs.next_power_of_two());
    1 << outputs.max(GROUP).ilog2()
}

/// The most source positions that any tile of `outputs` needs, when its start is rounded down to `alignment`.
fn staged(axis: &TableEntry, outputs: usize, alignment: usize) -> usize {
    let covered = |tile: &[Range<usize>]| tile[tile.len() - 1].end - tile[0].start / alignment * alignment;
    axis.groups.chunks(outputs / GROUP).map(covered).max().unwrap_or(0)
}

/// As [`staged`], but for the positions that the products load, which are whole steps.
fn touched(axis: &TableEntry, outputs: usize, alignment: usize) -> usize {
    let starts = axis
        .groups
        .chunks(outputs / GROUP)
        .map(|tile| tile[tile.len() - 1].start - tile[0].start / alignment * alignment);
    starts.max().unwrap_or(0) + axis.weights.span as usize * STEP
}
