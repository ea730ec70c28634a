//! Decodes a round of pictures, which share one upload and their launches.

use super::{
    memory::{Places, roomy},
    staging::Share,
};
use crate::{
    error::Result,
    ops::jpeg::{
        file::Jpeg,
        spec::{
            args::{self, DecodeArgs, Picture, SUM_THREADS, THREADS, Verdict},
            kernels::{BLOCKS, DecodeCall, INDEX, PIXELS, SETTLE, SUM},
        },
    },
    runtime::{Access, Cpu, Dims, Direction, Family, GRID_LIMIT, Launcher, PARALLEL_BYTES, fallible},
    tensor::ViewMut,
};
use std::{mem::MaybeUninit, slice};

/// The launches of `SETTLE`, at first and for a picture that those leave unsettled. Each costs about 5 µs when there is
/// nothing left to do, and carries the right state through 16 KB when no guess falls into step.
pub const USUAL_TURNS: usize = 3;
pub const MOST_TURNS: usize = 48;

/// The most that a round uploads, and that it decodes, unless it is one picture.
const ROUND_BYTES: usize = 96 << 20;
const ROUND_SAMPLES: usize = 1 << 30;
/// An upper estimate of the ordinary host memory for each picture of a round. Most of it is Huffman lookup tables.
const HOST_BYTES: usize = 32 << 10;

pub enum Ending {
    Decoded,
    /// The output is as it was in both these cases.
    Unsettled,
    Irregular,
}

/// How many of `jpegs`, the largest first, make a round. Each gets as many threads as the largest needs.
pub fn round_len<'a>(jpegs: impl Iterator<Item = &'a Jpeg<'a>>) -> usize {
    /// About what a picture's tables take.
    const TABLE_BYTES: usize = 16 << 10;
    let (mut largest, mut bytes) = (0, 0);
    let fits = |&(jpeg, count): &(&Jpeg, usize)| {
        largest = largest.max(jpeg.form().bytes());
        bytes += jpeg.first_scan.data.len() + TABLE_BYTES;
        bytes <= ROUND_BYTES && count * largest <= ROUND_SAMPLES
    };
    jpegs.zip(1..=GRID_LIMIT).take_while(fits).count().max(1)
}

/// Each file suits the GPU, and its output is contiguous device memory of its size. It waits for the stream.
pub fn decode(gpu: Launcher, cpu: &Cpu, batch: &[(&Jpeg, ViewMut)], turns: usize) -> Result<Vec<Ending>> {
    fallible::probe(batch.len() * HOST_BYTES)?;
    let mut places = Places::default();
    let (verdicts_at, pictures_at) =
        (places.take::<Verdict>(batch.len()), places.take::<Picture>(batch.len()));
    let mut shares: Vec<Share> = batch.iter().map(|(jpeg, _)| Share::new(jpeg, &mut places)).collect();
    let uploaded = places.bytes();
    shares.iter_mut().for_each(|share| share.place_results(&mut places));
    let (mut staging, mut memory) = (gpu.staging(roomy(uploaded))?, gpu.temporary(roomy(places.bytes()))?);

    let host = staging.address();
    let mut pictures = cpu.try_tasks(shares.len(), uploaded >= PARALLEL_BYTES / 4, &|index| {
        let range = &shares[index].uploaded;
        // SAFETY: the ranges lie apart, within idle staging.
        shares[index].write(unsafe {
            slice::from_raw_parts_mut((host as *mut MaybeUninit<u8>).add(range.start), range.len())
        })
    })?;
    let (verdicts, described) = ((host + verdicts_at) as *mut Verdict, (host + pictures_at) as *mut Picture);
    for (index, (picture, (_, out))) in pictures.iter_mut().zip(batch).enumerate() {
        gpu.claim(&out.region, Access::Write)?;
        picture.pixels = out.alias().origin() as u64;
        picture.verdict = verdicts_at + (index * size_of::<Verdict>()) as u64;
        // SAFETY: both arrays have a place for each picture.
        unsafe {
            verdicts
                .add(index)
                .write(Verdict { is_unsettled: 0, is_irregular: (picture.piece_count == 0).into() });
            described.add(index).write(*picture);
        }
    }

    // SAFETY: all memory is claimed, and holds what the pictures describe. The verdicts are read once they have arrived.
    let verdicts = unsafe {
        gpu.copy(Direction::Up, host, memory.address(), uploaded)?;
        launch(gpu, memory.address(), pictures_at, &pictures, turns)?;
        gpu.copy(
            Direction::Down,
            memory.address() + verdicts_at,
            verdicts as u64,
            batch.len() * size_of::<Verdict>(),
        )?;
        gpu.wait()?;
        slice::from_raw_parts(verdicts, batch.len())
    };
    staging.mark_idle();
    memory.mark_idle();
    // A stream that has not settled looks irregular too.
    let ending = |verdict: &Verdict| match (verdict.is_unsettled, verdict.is_irregular) {
        (0, 0) => Ending::Decoded,
        (0, _) => Ending::Irregular,
        _ => Ending::Unsettled,
    };
    Ok(verdicts.iter().map(ending).collect())
}

/// # Safety
///
/// `memory` has `pictures` at the offset `pictures_at`, and all that they describe. It and their outputs are claimed.
unsafe fn launch(
    gpu: Launcher,
    memory: u64,
    pictures_at: u64,
    pictures: &[Picture],
    turns: usize,
) -> Result<()> {
    let most = |count: fn(&Picture) -> u32| pictures.iter().map(count).fold(1, u32::max) as usize;
    let grid = |threads: usize, planes: usize| {
        Dims::new([threads.div_ceil(THREADS), planes, pictures.len()], THREADS)
    };
    let one_block = Dims::new([1, 1, pictures.len()], SUM_THREADS);
    let run = |family: &'static Family<(), DecodeCall>, dims: Dims, turn: usize| {
        let call = DecodeCall { memory, args: DecodeArgs { pictures: pictures_at, turn: turn as u64 } };
        // SAFETY: as the caller says.
        unsafe { gpu.launch(family.get(()), dims, &call) }
    };

    let runs = most(|picture| picture.run_count);
    // One turn settles one block, whatever the stream.
    for turn in 0..turns.min(runs.div_ceil(THREADS)) {
        run(&SETTLE, grid(runs, 1), turn)?;
    }
    run(&SUM, one_block, 0)?;
    run(&INDEX, grid(most(|picture| picture.piece_count), 1), 0)?;
    run(&SUM, one_block, 1)?;
    let luma_blocks = most(|picture| picture.layout.blocks(0).iter().product());
    run(&BLOCKS, grid(luma_blocks, most(|picture| picture.layout.components())), 0)?;
    let threads =
        most(|picture| picture.layout.size[0].div_ceil(args::PIXELS as u32) * picture.layout.size[1]);
    run(&PIXELS, grid(threads, 1), 0)
}
