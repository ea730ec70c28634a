//! Decodes a group of pictures, which share one upload and their launches.
//!
//! ```text
//! scratch:  | verdicts | descriptors | file 0's tables and stream | file 1's .. | file 0's intermediates | file 1's .. |
//!           └──────────── written to pinned memory, and uploaded ───────────────┘
//! ```

use super::upload::FileUpload;
use crate::{
    error::Result,
    exec::{ScratchLayout, StagedOperands, size_class},
    ops::jpeg::{
        file::Jpeg,
        spec::{
            args::{self, DecodeArgs, Picture, SUM_THREADS, THREADS, Verdict},
            kernels::{DECODE_PREFIX_SUM, DecodeCall, HUFFMAN_SYNC, IDCT, INDEX_BLOCKS, TO_RGB},
        },
    },
    runtime::{Cpu, Dims, Direction, Family, GRID_LIMIT, Launcher, PARALLEL_BYTES, fallible},
};
use std::{mem::MaybeUninit, slice};

/// The launches of the kernel that synchronises the Huffman decoders: at first, and for a picture that those leave
/// unsynchronised. Each costs about 5 µs when there is nothing left to do, and carries the right state through 16 KB of a
/// stream that never self-synchronises.
pub const USUAL_SYNC_LAUNCHES: usize = 3;
pub const MOST_SYNC_LAUNCHES: usize = 48;

/// The most bytes that a group uploads, and the most samples that it decodes, unless it is one picture. They bound its pinned
/// memory and its scratch.
const GROUP_BYTES: usize = 96 << 20;
const GROUP_SAMPLES: usize = 1 << 30;
/// An upper estimate of the pageable host memory for each picture of a group. Most of it is Huffman lookup tables.
const HOST_BYTES: usize = 32 << 10;
/// From this size on, several threads prepare an upload. Removing the byte stuffing is slower than a plain copy.
const PARALLEL_UPLOAD_BYTES: usize = PARALLEL_BYTES / 4;

/// What became of one picture. Unless it is decoded, its output has not been written.
#[derive(PartialEq, Eq)]
pub enum DecodeStatus {
    Decoded,
    /// More sync launches might succeed.
    Unsynchronised,
    /// The stream is damaged, or has data after its last block.
    Irregular,
}

/// How many of `jpegs`, the largest first, make a group. The grid gives each as many threads as the largest needs.
pub fn group_len<'a>(jpegs: impl Iterator<Item = &'a Jpeg<'a>>) -> usize {
    /// About what a picture's tables take.
    const TABLE_BYTES: usize = 16 << 10;
    let (mut largest, mut bytes) = (0, 0);
    let fits = |&(jpeg, count): &(&Jpeg, usize)| {
        largest = largest.max(jpeg.form().bytes());
        bytes += jpeg.first_scan.data.len() + TABLE_BYTES;
        bytes <= GROUP_BYTES && count * largest <= GROUP_SAMPLES
    };
    jpegs.zip(1..=GRID_LIMIT).take_while(fits).count().max(1)
}

/// Some files, and the layout of their scratch memory.
pub struct DecodeGroup<'a> {
    files: Vec<FileUpload<'a>>,
    verdicts_offset: u64,
    descriptors_offset: u64,
    uploaded_bytes: usize,
    all_bytes: usize,
}

impl<'a> DecodeGroup<'a> {
    /// Each file suits the GPU.
    pub fn new(jpegs: impl ExactSizeIterator<Item = &'a Jpeg<'a>>) -> Result<Self> {
        fallible::probe(jpegs.len() * HOST_BYTES)?;
        let mut layout = ScratchLayout::default();
        let (verdicts_offset, descriptors_offset) =
            (layout.add::<Verdict>(jpegs.len()), layout.add::<Picture>(jpegs.len()));
        let mut files: Vec<FileUpload> = jpegs.map(|jpeg| FileUpload::new(jpeg, &mut layout)).collect();
        let uploaded_bytes = layout.bytes();
        files.iter_mut().for_each(|file| file.add_intermediates(&mut layout));
        Ok(Self { files, verdicts_offset, descriptors_offset, uploaded_bytes, all_bytes: layout.bytes() })
    }

    pub fn scratch_bytes(&self) -> usize {
        size_class(self.all_bytes)
    }

    /// Uploads the files, decodes them, and waits for their verdicts.
    ///
    /// # Safety
    ///
    /// There is a resident output of each file's size, and the scratch has [`scratch_bytes`](Self::scratch_bytes).
    pub unsafe fn decode(
        &self,
        gpu: Launcher,
        cpu: &Cpu,
        operands: &StagedOperands,
        sync_launches: usize,
    ) -> Result<Vec<DecodeStatus>> {
        let mut staging = gpu.staging(size_class(self.uploaded_bytes))?;
        let (host, scratch, len) = (staging.address(), operands.scratch.address(), self.files.len());
        let mut pictures = cpu.try_tasks(len, self.uploaded_bytes >= PARALLEL_UPLOAD_BYTES, &|index| {
            let range = &self.files[index].uploaded;
            // SAFETY: the ranges are disjoint, and lie within the idle staging buffer.
            self.files[index].write(unsafe {
                slice::from_raw_parts_mut((host as *mut MaybeUninit<u8>).add(range.start), range.len())
            })
        })?;
        let verdicts = (host + self.verdicts_offset) as *mut Verdict;
        let descriptors = (host + self.descriptors_offset) as *mut Picture;
        for (index, (picture, out)) in pictures.iter_mut().zip(operands.outputs.iter()).enumerate() {
            picture.pixels = out.alias().origin() as u64;
            picture.verdict = self.verdicts_offset + (index * size_of::<Verdict>()) as u64;
            let verdict = Verdict { is_unsynchronised: 0, is_irregular: (picture.piece_count == 0).into() };
            // SAFETY: both arrays have an element for each picture.
            unsafe {
                verdicts.add(index).write(verdict);
                descriptors.add(index).write(*picture);
            }
        }

        // SAFETY: all memory is claimed, and holds what the pictures describe. The verdicts are read once they have arrived.
        let verdicts = unsafe {
            gpu.copy(Direction::Up, host, scratch, self.uploaded_bytes)?;
            launch(gpu, scratch, self.descriptors_offset, &pictures, sync_launches)?;
            gpu.copy(
                Direction::Down,
                scratch + self.verdicts_offset,
                verdicts as u64,
                len * size_of::<Verdict>(),
            )?;
            gpu.wait()?;
            slice::from_raw_parts(verdicts, len)
        };
        staging.mark_idle();
        // An unsynchronised stream looks irregular too.
        let status = |verdict: &Verdict| match (verdict.is_unsynchronised, verdict.is_irregular) {
            (0, 0) => DecodeStatus::Decoded,
            (0, _) => DecodeStatus::Irregular,
            _ => DecodeStatus::Unsynchronised,
        };
        Ok(verdicts.iter().map(status).collect())
    }
}

/// # Safety
///
/// `memory` has `pictures` at `pictures_offset`, and all that they describe. It and their outputs are claimed.
unsafe fn launch(
    gpu: Launcher,
    memory: u64,
    pictures_offset: u64,
    pictures: &[Picture],
    sync_launches: usize,
) -> Result<()> {
    let most = |count: fn(&Picture) -> u32| pictures.iter().map(count).fold(1, u32::max) as usize;
    let grid = |threads: usize, planes: usize| {
        Dims::new([threads.div_ceil(THREADS), planes, pictures.len()], THREADS)
    };
    let one_block = Dims::new([1, 1, pictures.len()], SUM_THREADS);
    let run = |family: &'static Family<(), DecodeCall>, dims: Dims, turn: usize| {
        let call = DecodeCall { memory, args: DecodeArgs { pictures: pictures_offset, turn: turn as u64 } };
        // SAFETY: as the caller says.
        unsafe { gpu.launch(family.get(()), dims, &call) }
    };

    let runs = most(|picture| picture.run_count);
    // Each launch synchronises at least one more thread block, whatever the stream.
    for turn in 0..sync_launches.min(runs.div_ceil(THREADS)) {
        run(&HUFFMAN_SYNC, grid(runs, 1), turn)?;
    }
    run(&DECODE_PREFIX_SUM, one_block, 0)?;
    run(&INDEX_BLOCKS, grid(most(|picture| picture.piece_count), 1), 0)?;
    run(&DECODE_PREFIX_SUM, one_block, 1)?;
    let luma_blocks = most(|picture| picture.layout.blocks(0).iter().product());
    run(&IDCT, grid(luma_blocks, most(|picture| picture.layout.components())), 0)?;
    let threads =
        most(|picture| picture.layout.size[0].div_ceil(args::PIXELS as u32) * picture.layout.size[1]);
    run(&TO_RGB, grid(threads, 1), 0)
}
