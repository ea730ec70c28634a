//! Compaction on the CPU. A first pass counts each chunk of the mask, so that threads can write their own parts of the output.

use super::{
    description::Compaction,
    spec::{RUN, nonzero_bits},
};
use crate::{
    error::Result,
    exec::{StagedOperands, host_slice, host_slice_mut},
    runtime::{Cpu, PARALLEL_BYTES},
    spec::number::with_type,
};
use parking_lot::Mutex;
use std::{array, mem};

/// About the bytes of input in one thread's task.
const CHUNK_BYTES: usize = 256 << 10;

pub fn compact(cpu: &Cpu, compaction: Compaction, operands: StagedOperands) -> Result<()> {
    let (inputs, outputs) = (operands.inputs, operands.outputs);
    let mask: &[u8] = host_slice(&inputs[0])?;
    let bytes: usize = inputs.iter().map(|input| input.form().bytes()).sum();
    let chunks = CountedMask::new(cpu, mask, bytes)?;
    match compaction {
        Compaction::Count => {}
        Compaction::Indices { .. } => {
            let shape = inputs[0].shape();
            chunks.write(cpu, host_slice_mut::<i64>(&mut outputs[0])?, shape.len(), |mut index, row| {
                for (coordinate, &len) in row[1..].iter_mut().zip(&shape[1..]).rev() {
                    (*coordinate, index) = ((index % len) as i64, index / len);
                }
                row[0] = index as i64;
            })?
        }
        Compaction::Rows { .. } => with_type!(inputs[1].dtype(), T => {
            let (x, out) = (host_slice::<T>(&inputs[1])?, host_slice_mut::<T>(&mut outputs[0])?);
            match x.len().checked_div(mask.len()).unwrap_or(0) {
                1 => chunks.write(cpu, out, 1, |index, row| row[0] = x[index])?,
                width => chunks.write(cpu, out, width, |index, row| row.copy_from_slice(&x[index * width..][..width]))?,
            }
        }),
    }
    let last = outputs.len() - 1;
    host_slice_mut::<i64>(&mut outputs[last])?[0] = chunks.counts.iter().sum::<usize>() as i64;
    Ok(())
}

struct CountedMask<'a> {
    mask: &'a [u8],
    chunk_len: usize,
    /// The rows that each chunk keeps.
    counts: Vec<usize>,
    is_large: bool,
}

impl<'a> CountedMask<'a> {
    /// `bytes` is the size of all the inputs.
    fn new(cpu: &Cpu, mask: &'a [u8], bytes: usize) -> Result<Self> {
        let chunk_len = mask.len().div_ceil(bytes.div_ceil(CHUNK_BYTES).max(1)).max(1);
        let mut counted = Self { mask, chunk_len, counts: Vec::new(), is_large: bytes >= PARALLEL_BYTES };
        // Sums of bytes vectorise far better than sums of words, and those of so few cannot overflow.
        let in_piece = |piece: &[u8]| usize::from(piece.iter().map(|&byte| u8::from(byte != 0)).sum::<u8>());
        let count = |index: usize| Ok(counted.chunk(index).chunks(128).map(in_piece).sum());
        counted.counts = cpu.try_tasks(mask.len().div_ceil(chunk_len), counted.is_large, &count)?;
        Ok(counted)
    }

    fn chunk(&self, index: usize) -> &'a [u8] {
        &self.mask[index * self.chunk_len..self.mask.len().min((index + 1) * self.chunk_len)]
    }

    /// Calls `fill` with the flat index of each kept byte and that byte's row of `out`, for as many rows as `out` has.
    fn write<T: Send>(
        &self,
        cpu: &Cpu,
        mut out: &mut [T],
        width: usize,
        fill: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<()> {
        if out.is_empty() || width == 0 {
            return Ok(());
        }
        let mut parts: Vec<Mutex<&mut [T]>> = Vec::with_capacity(self.counts.len());
        for count in &self.counts {
            let len = out.len().min(count * width);
            let (part, rest) = mem::take(&mut out).split_at_mut(len);
            parts.push(Mutex::new(part));
            out = rest;
        }
        let task = |chunk: usize| {
            let mut part = parts[chunk].lock();
            let mut rows = part.chunks_exact_mut(width);
            for (run, bytes) in self.chunk(chunk).chunks(RUN).enumerate() {
                let mut bits = bits_of(bytes);
                while bits != 0 {
                    let Some(row) = rows.next() else { return Ok(()) };
                    fill(chunk * self.chunk_len + run * RUN + bits.trailing_zeros() as usize, row);
                    bits &= bits - 1;
                }
            }
            Ok(())
        };
        cpu.try_tasks(parts.len(), self.is_large, &task).map(drop)
    }
}

/// [`nonzero_bits`] of a run, which may be short.
#[inline(always)]
fn bits_of(bytes: &[u8]) -> u64 {
    let run: [u8; RUN] =
        bytes.try_into().unwrap_or_else(|_| array::from_fn(|index| bytes.get(index).copied().unwrap_or(0)));
    nonzero_bits(bytemuck::cast::<_, [u32; RUN / 4]>(run).map(u32::from_le))
}
