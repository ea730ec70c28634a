//! Overlaps transfers with kernels. A job on host memory is cut into chunks, which go round several streams, so that one
//! chunk's upload overlaps another's kernel and a third's download.
//!
//! ```text
//! worker 0:  up 0 | kernel 0 | down 0 | up 3 | ...
//! worker 1:         up 1     | kernel 1 | down 1 | ...
//! worker 2:                    up 2     | kernel 2 | ...
//! ```
//!
//! Each worker has a stream, and a device buffer for one chunk of each operand. Pageable host memory passes through
//! pinned staging buffers, which the workers fill and empty on threads of their own. The GPU never sees the caller's
//! pageable memory, and all work is done before a run returns or unwinds.

use super::{
    cpu::Cpu, driver::Direction, launcher::Launcher, memory::Allocation, queue::Queue, region::Region,
    users::Access,
};
use crate::error::{Error, ErrorKind, Result};
use rayon::prelude::*;
use std::{
    ptr,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering},
    thread,
};

/// The most workers for pageable memory. One thread's `memcpy` is far slower than PCIe, so many must copy at once.
const STAGING_WORKERS: usize = 16;
/// The most workers for pinned memory: enough to keep both copy engines and the kernels busy.
const PINNED_WORKERS: usize = 4;
/// The largest staging buffer. A larger chunk passes through it in several rounds, because pinning and filling gigabytes
/// takes seconds that an interrupt cannot shorten.
const STAGING_BYTES: usize = 32 << 20;

/// A job is cut into about this many chunks. The first upload and the last download overlap nothing, so each should be a
/// small share of the whole.
const USUAL_CHUNKS: usize = 32;
/// At this size a chunk's driver calls cost about as much as its transfer.
const SMALLEST_USUAL_CHUNK: usize = 512 << 10;
/// At this size the driver calls are a small share of a chunk's time, and larger chunks only need larger buffers.
const LARGEST_CHUNK: usize = 4 << 20;
/// Chunk sizes are multiples of this, and never less.
const PAGE_BYTES: usize = 4096;

/// The bytes that a chunk of a job of `total` bytes should hold. It depends on nothing else, so results are reproducible.
pub fn chunk_bytes(total: usize) -> usize {
    (total / USUAL_CHUNKS).next_multiple_of(PAGE_BYTES).clamp(SMALLEST_USUAL_CHUNK, LARGEST_CHUNK)
}

/// An operand of a job.
#[derive(Clone, Copy)]
pub struct ChunkedOperand<'a> {
    pub region: Region<'a>,
    pub access: Access,
    /// The most bytes of the operand in one chunk.
    pub bytes: usize,
    /// Whether each chunk needs a device buffer. Otherwise the job uses the operand in place, or only copies it.
    pub needs_buffer: bool,
}

impl ChunkedOperand<'_> {
    fn is_staged(&self) -> bool {
        self.region.is_ordinary()
    }
}

/// Some bytes of an operand. In a device buffer, the ranges of a chunk are packed one after another.
#[derive(Clone, Copy)]
pub struct ByteRange {
    pub offset: usize,
    pub bytes: usize,
}

/// A worker's memory for one chunk of one operand.
struct ChunkBuffers {
    device: Option<Allocation>,
    staging: Option<Allocation>,
}

/// A stream with its buffers, which takes one chunk at a time.
pub struct Worker<'a> {
    pub gpu: Launcher<'a>,
    cpu: &'a Cpu,
    operands: &'a [ChunkedOperand<'a>],
    buffers: Vec<ChunkBuffers>,
    /// Whether it has synchronised its stream and copied a chunk's output to pageable memory.
    delivered: AtomicBool,
}

impl<'a> Worker<'a> {
    fn new(gpu: Launcher<'a>, cpu: &'a Cpu, operands: &'a [ChunkedOperand<'a>]) -> Result<Self> {
        let buffers = |operand: &ChunkedOperand| {
            Ok(ChunkBuffers {
                device: operand.needs_buffer.then(|| gpu.temporary(operand.bytes)).transpose()?,
                staging: operand
                    .is_staged()
                    .then(|| gpu.staging(operand.bytes.min(STAGING_BYTES)))
                    .transpose()?,
            })
        };
        Ok(Self {
            gpu,
            cpu,
            operands,
            buffers: operands.iter().map(buffers).collect::<Result<_>>()?,
            delivered: false.into(),
        })
    }

    /// The device memory for a chunk of `operand`, if the operand needs a buffer.
    pub fn device_buffer(&self, operand: usize) -> Option<u64> {
        self.buffers[operand].device.as_ref().map(Allocation::address)
    }

    /// Calls `each` with the host address, the offset in the chunk, and the length of each range. Returns their total length.
    ///
    /// Ranges are split where the offset in the chunk is a multiple of [`STAGING_BYTES`].
    fn each_range(
        &self,
        operand: usize,
        ranges: impl IntoIterator<Item = ByteRange>,
        mut each: impl FnMut(*mut u8, usize, usize) -> Result<()>,
    ) -> Result<usize> {
        let operand = &self.operands[operand];
        let mut done = 0;
        for ByteRange { offset, bytes } in ranges {
            assert!(done + bytes <= operand.bytes, "a chunk fits in its buffer");
            let (start, end) = (done, done + bytes);
            while done < end {
                let bytes = end.min((done + 1).next_multiple_of(STAGING_BYTES)) - done;
                each(operand.region.part(offset + done - start, bytes).pointer, done, bytes)?;
                done += bytes;
            }
        }
        Ok(done)
    }

    /// Copies `ranges` of `operand`, which is on the host, to `to`. Once for each operand and chunk.
    ///
    /// # Safety
    ///
    /// `to` is device memory of this job, with room for them.
    pub unsafe fn upload(
        &self,
        operand: usize,
        ranges: impl IntoIterator<Item = ByteRange>,
        to: u64,
    ) -> Result<()> {
        // SAFETY: the source is pinned memory that this job holds, and the caller vouches for `to`.
        let send = |from: u64, at: usize, bytes: usize| unsafe {
            self.gpu.copy(Direction::Up, from, to + at as u64, bytes)
        };
        let Some(staging) = &self.buffers[operand].staging else {
            return self
                .each_range(operand, ranges, |from, at, bytes| send(from as u64, at, bytes))
                .map(drop);
        };
        let mut sent = 0;
        let total = self.each_range(operand, ranges, |from, at, bytes| {
            if at == sent + STAGING_BYTES {
                send(staging.address(), sent, STAGING_BYTES)?;
                self.gpu.wait().and_then(|()| self.cpu.check_interrupt())?;
                sent = at;
            }
            // SAFETY: `each_range` checks both ranges, and the stream has finished with the staging.
            unsafe { ptr::copy_nonoverlapping(from, (staging.address() as *mut u8).add(at - sent), bytes) };
            Ok(())
        })?;
        send(staging.address(), sent, total - sent)
    }

    /// Copies from `from` to `ranges` of `operand`, which is on the host. A chunk's last step.
    ///
    /// # Safety
    ///
    /// `from` is device memory of this job that holds them, and no other chunk has these ranges.
    pub unsafe fn download(
        &self,
        operand: usize,
        from: u64,
        ranges: impl IntoIterator<Item = ByteRange> + Clone,
    ) -> Result<()> {
        // SAFETY: the destination is pinned memory that this job holds, and the caller vouches for `from`.
        let fetch = |to: u64, at: usize, bytes: usize| unsafe {
            self.gpu.copy(Direction::Down, from + at as u64, to, bytes)
        };
        let Some(staging) = &self.buffers[operand].staging else {
            return self.each_range(operand, ranges, |to, at, bytes| fetch(to as u64, at, bytes)).map(drop);
        };
        let total = self.each_range(operand, ranges.clone(), |_, _, _| Ok(()))?;
        let deliver = |to: *mut u8, at: usize, bytes: usize| {
            let within = at % STAGING_BYTES;
            if within == 0 {
                self.cpu.check_interrupt()?;
                fetch(staging.address(), at, STAGING_BYTES.min(total - at))?;
                self.gpu.wait()?;
            }
            // SAFETY: `each_range` checks both ranges, and the copy to the staging is done.
            unsafe { ptr::copy_nonoverlapping((staging.address() as *const u8).add(within), to, bytes) };
            Ok(())
        };
        self.each_range(operand, ranges, deliver).map(|_| self.delivered.store(true, Ordering::Relaxed))
    }

    /// Notes that its stream has finished with its buffers, so that their next user need not wait for the stream.
    fn mark_idle(&mut self) {
        let buffers = self.buffers.iter_mut().flat_map(|room| [&mut room.device, &mut room.staging]);
        buffers.flatten().for_each(Allocation::mark_idle);
    }
}

/// Only the job's own stream has claimed the operands, so after a panic nothing else would make their next user wait
/// for this worker's stream.
impl Drop for Worker<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            // A stream that cannot be awaited has failed, and runs nothing more.
            let _ = self.gpu.wait();
        }
    }
}

/// Whether a job has run.
pub enum JobOutcome {
    Done,
    /// Not one chunk fits in the memory that is free. Nothing has been written.
    OutOfMemory(Error),
}

/// What a job does with the chunk of some index, on some worker.
type ChunkWork<'a> = dyn Fn(&Worker, usize) -> Result<()> + Sync + 'a;

impl Launcher<'_> {
    /// Calls `work` for each of `chunks` chunks. It leaves `spare_bytes` free for the temporaries of each call.
    pub fn run_in_chunks(
        &self,
        cpu: &Cpu,
        operands: &[ChunkedOperand],
        spare_bytes: usize,
        chunks: usize,
        work: &ChunkWork,
    ) -> Result<JobOutcome> {
        self.refuse_capture("exchanges data with the host")?;
        operands.iter().try_for_each(|operand| self.claim(&operand.region, operand.access))?;
        let is_staged = operands.iter().any(ChunkedOperand::is_staged);
        let most = if is_staged { STAGING_WORKERS.min(cpu.threads()) } else { PINNED_WORKERS };
        let mut helpers: Vec<Queue> =
            (1..chunks.min(most)).map(|_| self.gpu.spare_queue()).collect::<Result<_>>()?;

        let mut workers: Vec<Worker> = Vec::new();
        let mut spares: Vec<Allocation> = Vec::new();
        for queue in [self.queue].into_iter().chain(&helpers) {
            let gpu = Launcher {
                throttled_by: cpu.is_interruptible().then_some(cpu),
                ..Launcher::new(self.gpu, queue)
            };
            let created = Worker::new(gpu, cpu, operands).and_then(|worker| {
                spares.extend((spare_bytes > 0).then(|| gpu.temporary(spare_bytes)).transpose()?);
                Ok(worker)
            });
            match created {
                Ok(worker) => workers.push(worker),
                Err(error) if error.kind() != ErrorKind::OutOfMemory => return Err(error),
                Err(error) if workers.is_empty() => return Ok(JobOutcome::OutOfMemory(error)),
                Err(_) => break,
            }
            if !operands.iter().all(ChunkedOperand::is_staged) {
                queue.stream.follow(&self.queue.stream)?;
            }
        }
        drop(spares);
        let work: &ChunkWork = &|worker, chunk| cpu.check_interrupt().and_then(|()| work(worker, chunk));
        let outcome = if is_staged {
            on_threads(cpu, &workers, chunks, work)
        } else {
            (0..chunks).try_for_each(|chunk| work(&workers[chunk % workers.len()], chunk))
        };
        let outcome = finish(workers, outcome);
        self.gpu.idle_queues.lock().append(&mut helpers);
        outcome.map(|()| JobOutcome::Done)
    }
}

/// Whether an operand with this `access` passes through a staging buffer.
fn stages(operands: &[ChunkedOperand], access: Access) -> bool {
    operands.iter().any(|operand| operand.is_staged() && operand.access == access)
}

/// Gives each worker a thread, which takes the next chunk whenever its staging buffers are free.
fn on_threads(cpu: &Cpu, workers: &[Worker], chunks: usize, work: &ChunkWork) -> Result<()> {
    let next = AtomicUsize::new(0);
    let drain = |worker: &Worker| loop {
        let chunk = next.fetch_add(1, Ordering::Relaxed);
        if chunk >= chunks {
            return Ok(());
        }
        // A staged download has waited already.
        let free_staging =
            |()| if stages(worker.operands, Access::Write) { Ok(()) } else { worker.gpu.wait() };
        work(worker, chunk).and_then(free_staging).inspect_err(|_| next.store(chunks, Ordering::Relaxed))?;
    };
    match workers {
        [only] => drain(only),
        _ => cpu.install(|| workers.par_iter().with_max_len(1).try_for_each(drain)),
    }
}

/// Waits for the workers' streams, whatever the `outcome` of their work.
fn finish(workers: Vec<Worker>, mut outcome: Result<()>) -> Result<()> {
    // Once the whole output is in place, no further call may turn that into a failure.
    let is_delivered = outcome.is_ok() && stages(workers[0].operands, Access::Write);
    for mut worker in workers {
        if !is_delivered {
            outcome = outcome.and(worker.gpu.wait());
        }
        if outcome.is_ok() && (!is_delivered || *worker.delivered.get_mut()) {
            worker.mark_idle();
        }
    }
    outcome
}

/// Runs `attempt` with chunks of `bytes` bytes, and with smaller ones for as long as none fits.
pub fn shrinking(mut bytes: usize, mut attempt: impl FnMut(usize) -> Result<JobOutcome>) -> Result<()> {
    loop {
        match attempt(bytes)? {
            JobOutcome::Done => return Ok(()),
            JobOutcome::OutOfMemory(error) if bytes <= PAGE_BYTES => return Err(error),
            JobOutcome::OutOfMemory(_) => bytes = (bytes / 4).next_multiple_of(PAGE_BYTES),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Device, Slice, SliceMut};
    use std::panic::{AssertUnwindSafe, catch_unwind};

    #[test]
    #[ignore = "needs the simulator: run `cargo xtask test`"]
    fn a_chunk_larger_than_the_staging_passes_through_in_turns() {
        let device = Device::gpu(0).unwrap();
        let from: Vec<u8> = (0..=250).collect::<Vec<u8>>().repeat(STAGING_BYTES / 250);
        let (mut to, len) = (vec![0_u8; from.len()], from.len());
        let operands =
            [(Slice::from(&from).region, Access::Read), (SliceMut::from(&mut to).region, Access::Write)]
                .map(|(region, access)| ChunkedOperand { region, access, bytes: len, needs_buffer: true });
        let run = |gpu: Launcher| {
            gpu.run_in_chunks(device.cpu_side(), &operands, 0, 1, &|worker, _| {
                let rotated =
                    [ByteRange { offset: 1000, bytes: len - 1000 }, ByteRange { offset: 0, bytes: 1000 }];
                let buffer = worker.device_buffer(0).unwrap();
                // SAFETY: the buffer holds all the bytes.
                unsafe {
                    worker.upload(0, rotated, buffer)?;
                    worker.download(1, buffer, [ByteRange { offset: 0, bytes: len }])
                }
            })
        };
        assert!(matches!(device.on_gpu(run), Ok(JobOutcome::Done)));
        assert!(to == [&from[1000..], &from[..1000]].concat());
    }

    #[test]
    #[ignore = "needs the simulator: run `cargo xtask test`"]
    fn a_panic_waits_for_the_other_streams() {
        let device = Device::gpu(0).unwrap();
        let (mut from, mut to) = (device.pinned::<u8>(4).unwrap(), device.zeros::<u8>(4).unwrap());
        from.write().unwrap().fill(7);
        let operands =
            [(Slice::from(&from).region, Access::Read), (SliceMut::from(&mut to).region, Access::Write)]
                .map(|(region, access)| ChunkedOperand { region, access, bytes: 1, needs_buffer: false });
        let run = |gpu: Launcher| {
            gpu.run_in_chunks(device.cpu_side(), &operands, 0, 4, &|worker, offset| {
                assert!(offset < 3, "on purpose");
                // SAFETY: the byte is within the buffer.
                unsafe {
                    worker.upload(
                        0,
                        [ByteRange { offset, bytes: 1 }],
                        operands[1].region.address() + offset as u64,
                    )
                }
            })
        };
        assert!(catch_unwind(AssertUnwindSafe(|| device.on_gpu(run).map(drop))).is_err());
        assert_eq!(to.to_vec().unwrap(), [7, 7, 7, 0]);
    }
}
