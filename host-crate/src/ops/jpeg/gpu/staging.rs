//! Readies a file for the kernels: plans its memory, and writes what is uploaded.

use super::{memory::Places, pieces};
use crate::{
    error::Result,
    ops::jpeg::{
        file::Jpeg,
        headers::Scan,
        huffman,
        spec::{
            args::{Picture, Record, Run, STREAM_PADDING},
            dct::BLOCK,
        },
        stuffing,
    },
    runtime::fallible,
};
use std::{mem::MaybeUninit, ops::Range};

/// A file's share of a launch. Its arrays have room for a stream as long as the rest of the file.
pub struct Share<'a> {
    scan: &'a Scan<'a>,
    picture: Picture,
    lookup: Vec<u16>,
    intervals: usize,
    piece_len: usize,
    most_pieces: usize,
    /// Where all that is uploaded lies.
    pub uploaded: Range<usize>,
}

impl<'a> Share<'a> {
    /// Takes places for what is uploaded. `jpeg` suits the GPU.
    pub fn new(jpeg: &'a Jpeg, places: &mut Places) -> Self {
        let (scan, layout) = (&jpeg.first_scan, jpeg.layout_on_gpu().expect("it suits the GPU"));
        let mcus = layout.mcus[0] as usize * layout.mcus[1] as usize;
        let (intervals, piece_len) = (mcus.div_ceil(scan.interval), pieces::piece_len(scan, &layout));
        // An interval has a byte and a marker.
        let most_pieces = scan.data.len() / piece_len + intervals.min(scan.data.len() / 3 + 1);
        let codes = scan.codes().repeat(3 / scan.parts.len());
        let lookup = huffman::lookup(&codes);

        let start = places.bytes();
        let picture = Picture {
            layout,
            lookup: places.take::<u16>(lookup.len()),
            quantisers: places.take::<u32>(scan.parts.len() * BLOCK),
            stream: places.take::<u8>(scan.data.len() + STREAM_PADDING),
            runs: places.take::<Run>(most_pieces + 1),
            pieces: places.take::<u32>(most_pieces),
            interval: scan.interval.min(mcus) as u32 * layout.phases(),
            period: if codes[2..] == codes[..4] { 1 } else { layout.phases() },
            ..Picture::default()
        };
        Self { scan, picture, lookup, intervals, piece_len, most_pieces, uploaded: start..places.bytes() }
    }

    /// Takes places for what the kernels work out.
    pub fn place_results(&mut self, places: &mut Places) {
        let (blocks, picture) = (self.picture.layout.all_blocks() as usize, &mut self.picture);
        picture.states = places.take::<u64>(self.most_pieces);
        picture.counts = places.take::<u64>(self.most_pieces + 1);
        picture.dc_sums = places.take::<u64>(self.most_pieces + 1);
        picture.records = places.take::<Record>(blocks);
        picture.planes = places.take::<u8>(blocks * BLOCK);
    }

    /// Fills `room`, which stands for [`uploaded`](Self::uploaded). If the stream lacks an interval, the picture has no pieces.
    pub fn write(&self, room: &mut [MaybeUninit<u8>]) -> Result<Picture> {
        let (picture, within) = (self.picture, |offset: u64| offset as usize - self.uploaded.start);
        let stream_room = &mut room[within(picture.stream)..];
        let Ok(ends) = stuffing::remove(self.scan.data, self.intervals, stream_room) else {
            return Ok(picture);
        };
        let len = ends[self.intervals - 1];
        // SAFETY: it has been written up to the last end.
        let runs = pieces::runs(unsafe { stream_room[..len].assume_init_ref() }, &ends, self.piece_len)?;
        let owners = pieces::owners(&runs)?;
        let quantisers: Vec<u32> =
            self.scan.parts.iter().flat_map(|part| part.quantisers.map(u32::from)).collect();
        let words: Vec<[u32; 2]> = fallible::collect(runs.iter().map(|run| [run.start, run.piece]))?;

        let arrays: [(u64, &[u8]); 5] = [
            (picture.lookup, bytemuck::cast_slice(&self.lookup)),
            (picture.quantisers, bytemuck::cast_slice(&quantisers)),
            (picture.stream + len as u64, &[0; STREAM_PADDING]),
            (picture.runs, bytemuck::cast_slice(&words)),
            (picture.pieces, bytemuck::cast_slice(&owners)),
        ];
        for (offset, bytes) in arrays {
            room[within(offset)..][..bytes.len()].write_copy_of_slice(bytes);
        }
        Ok(Picture { run_count: runs.len() as u32 - 1, piece_count: owners.len() as u32, ..picture })
    }
}
