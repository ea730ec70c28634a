//! Prepares a file for the kernels: lays out its scratch memory, and writes the part that is uploaded.

use super::pieces;
use crate::{
    error::Result,
    exec::ScratchLayout,
    ops::jpeg::{
        file::Jpeg,
        headers::Scan,
        huffman,
        spec::{
            args::{BlockRecord, Picture, PieceRun, STREAM_PADDING},
            dct::BLOCK,
        },
        stuffing,
    },
    runtime::fallible,
};
use std::{mem::MaybeUninit, ops::Range};

/// A file's part of a group. Its arrays are sized for a stream as long as the rest of the file, since the stream's true
/// length shows only as the byte stuffing is removed.
pub struct FileUpload<'a> {
    scan: &'a Scan<'a>,
    picture: Picture,
    lookup: Vec<u16>,
    intervals: usize,
    piece_len: usize,
    most_pieces: usize,
    /// The bytes of the scratch memory that are uploaded for it.
    pub uploaded: Range<usize>,
}

impl<'a> FileUpload<'a> {
    /// Adds the uploaded arrays to `scratch`. `jpeg` suits the GPU.
    pub fn new(jpeg: &'a Jpeg, scratch: &mut ScratchLayout) -> Self {
        let (scan, layout) = (&jpeg.first_scan, jpeg.layout_on_gpu().expect("it suits the GPU"));
        let mcus = layout.mcus[0] as usize * layout.mcus[1] as usize;
        let (intervals, piece_len) = (mcus.div_ceil(scan.interval), pieces::piece_len(scan, &layout));
        // A restart interval takes at least 3 bytes: one of data, and a marker.
        let most_pieces = scan.data.len() / piece_len + intervals.min(scan.data.len() / 3 + 1);
        let codes = scan.codes().repeat(3 / scan.parts.len());
        let lookup = huffman::lookup(&codes);

        let start = scratch.bytes();
        let picture = Picture {
            layout,
            lookup: scratch.add::<u16>(lookup.len()),
            quantisers: scratch.add::<u32>(scan.parts.len() * BLOCK),
            stream: scratch.add::<u8>(scan.data.len() + STREAM_PADDING),
            runs: scratch.add::<PieceRun>(most_pieces + 1),
            pieces: scratch.add::<u32>(most_pieces),
            interval: scan.interval.min(mcus) as u32 * layout.phases(),
            period: if codes[2..] == codes[..4] { 1 } else { layout.phases() },
            ..Picture::default()
        };
        Self { scan, picture, lookup, intervals, piece_len, most_pieces, uploaded: start..scratch.bytes() }
    }

    /// Adds the arrays that the kernels compute to `scratch`.
    pub fn add_intermediates(&mut self, scratch: &mut ScratchLayout) {
        let (blocks, picture) = (self.picture.layout.all_blocks() as usize, &mut self.picture);
        picture.states = scratch.add::<u64>(self.most_pieces);
        picture.counts = scratch.add::<u64>(self.most_pieces + 1);
        picture.dc_sums = scratch.add::<u64>(self.most_pieces + 1);
        picture.records = scratch.add::<BlockRecord>(blocks);
        picture.planes = scratch.add::<u8>(blocks * BLOCK);
    }

    /// Fills `staging`, which is the host's copy of [`uploaded`](Self::uploaded), and returns the kernels' descriptor. If the
    /// stream lacks a restart interval, the descriptor has no pieces.
    pub fn write(&self, staging: &mut [MaybeUninit<u8>]) -> Result<Picture> {
        let (picture, within) = (self.picture, |offset: u64| offset as usize - self.uploaded.start);
        let stream = &mut staging[within(picture.stream)..];
        let Ok(ends) = stuffing::remove(self.scan.data, self.intervals, stream) else {
            return Ok(picture);
        };
        let len = ends[self.intervals - 1];
        // SAFETY: it has been written up to the last end.
        let runs = pieces::runs(unsafe { stream[..len].assume_init_ref() }, &ends, self.piece_len)?;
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
            staging[within(offset)..][..bytes.len()].write_copy_of_slice(bytes);
        }
        Ok(Picture { run_count: runs.len() as u32 - 1, piece_count: owners.len() as u32, ..picture })
    }
}
