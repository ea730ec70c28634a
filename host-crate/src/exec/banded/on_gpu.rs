//! Runs a job on a GPU.
//!
//! Operands in device memory are used in place. If any operand is on the host, the job is partitioned into bands that
//! are streamed through the GPU, each with the input rows that it reads. Bands shrink until one fits the free memory, so
//! host data may be larger than the GPU's memory.

use super::{
    bands::{Band, BandSize, Partition},
    operation::{GpuPlan, Summary, Writes},
    pitched::{Job, PitchedArray},
    summaries,
};
use crate::{
    error::Result,
    runtime::{Access, ChunkedOperand, Home, JobOutcome, Launcher, Region, chunk_bytes, shrinking},
};
use std::{ops::Range, slice};

/// While memory allows, a band has this many times the rows of its halo, so that at most a fifth of an upload is repeated.
const LEAST_ROWS_PER_HALO_ROW: usize = 4;

/// Returns the merged summaries, if they are still to be stored in the outputs.
///
/// # Safety
///
/// The outputs are borrowed exclusively. If they hold totals, they are on the GPU.
pub unsafe fn run<const N: usize, const M: usize>(
    gpu: Launcher,
    plan: &dyn GpuPlan<N, M>,
    job: &Job<N, M>,
    writes: Writes,
) -> Result<Option<[Summary; M]>> {
    if job.is_on_gpu() {
        let whole = Partition::new(writes.partitioned(job), BandSize::ANY);
        return launch_in_place(gpu, plan, &job.inputs, &job.outputs, &whole).map(|()| None);
    }
    // The CPU packs padded rows of pinned memory faster than a transfer for each row would.
    let job = job.settled(|operand| !operand.is_packed())?;
    let streamer = Streamer { gpu, plan, job, writes };
    let Writes::Summary(merge) = writes else {
        return streamer.fit_bands(|partition| streamer.attempt(partition, &job.outputs)).map(|()| None);
    };
    let mut merged: Option<[Summary; M]> = None;
    streamer.fit_bands(|partition| {
        // Each band's kernel writes its summary straight to pinned memory, which is mapped into the GPU's address space.
        let len = M * partition.count();
        let table = gpu.staging(len * size_of::<Summary>())?;
        let region = Region::new(table.address() as *const Summary, len, Home::Device(&table));
        let outcome = streamer.attempt(partition, &summaries::as_outputs(region))?;
        if let JobOutcome::Done = outcome {
            table.settle(Access::Write)?;
            // SAFETY: every band has written its summaries.
            let written = unsafe { slice::from_raw_parts(region.pointer.cast(), len) };
            merged = Some(summaries::merge(merge, written, job.form.shape.elements())?);
        }
        Ok(outcome)
    })?;
    Ok(merged)
}

/// Enqueues the one band of `partition`, whose operands are all device memory.
fn launch_in_place<const N: usize, const M: usize>(
    gpu: Launcher,
    plan: &dyn GpuPlan<N, M>,
    inputs: &[PitchedArray; N],
    outputs: &[PitchedArray; M],
    partition: &Partition,
) -> Result<()> {
    inputs.iter().try_for_each(|input| gpu.claim(&input.region, Access::Read))?;
    outputs.iter().try_for_each(|output| gpu.claim(&output.region, Access::Write))?;
    // SAFETY: all operands have just been claimed.
    unsafe { launch(gpu, plan, partition.band(0, inputs, outputs)) }
}

/// Enqueues `band`, in as many parts as the plan's limit asks for.
///
/// # Safety
///
/// As for [`GpuPlan::launch`].
unsafe fn launch<const N: usize, const M: usize>(
    gpu: Launcher,
    plan: &dyn GpuPlan<N, M>,
    mut band: Band<N, M>,
) -> Result<()> {
    let size = plan.largest_launch(band.rows.len());
    let parts = Partition { images: band.images.clone(), rows: band.rows.clone(), size };
    (0..parts.count()).try_for_each(|part| {
        (band.images, band.rows) = (parts.images_of(part), parts.rows_of(part));
        // SAFETY: as the caller says.
        unsafe { plan.launch(gpu, &band) }
    })
}

/// A job that has an operand on the host.
struct Streamer<'a, const N: usize, const M: usize> {
    gpu: Launcher<'a>,
    plan: &'a dyn GpuPlan<N, M>,
    job: Job<'a, N, M>,
    writes: Writes<'a>,
}

impl<const N: usize, const M: usize> Streamer<'_, N, M> {
    /// The operands of which each band has a part.
    fn banded(&self) -> impl Iterator<Item = &PitchedArray<'_>> {
        let has_banded_outputs = matches!(self.writes, Writes::OwnRows);
        self.job.inputs.iter().chain(self.job.outputs.iter().filter(move |_| has_banded_outputs))
    }

    /// Calls `attempt` with one band if nothing is to be transferred, and else with ever smaller bands until they fit.
    fn fit_bands(&self, mut attempt: impl FnMut(&Partition) -> Result<JobOutcome>) -> Result<()> {
        let partitioned = self.writes.partitioned(&self.job);
        if self.banded().all(|operand| operand.region.is_on_gpu()) {
            return attempt(&Partition::new(partitioned, BandSize::ANY)).map(drop);
        }
        let halo_of = |input: usize| self.plan.source_rows(input, 0..1).count().saturating_sub(1);
        let halo = (0..N).map(halo_of).max().unwrap_or(0);
        let largest = self.banded().map(PitchedArray::bytes).max().unwrap_or(0);
        let row_bytes = largest.div_ceil(partitioned.images * partitioned.height);
        // Pinned memory needs no staging threads to be kept busy, and larger bands upload fewer halo rows twice.
        let doubles = halo > 0 && !self.banded().any(|operand| operand.region.is_ordinary());
        let target = chunk_bytes(largest) * if doubles { 2 } else { 1 };
        shrinking(target, |bytes| {
            let least_rows = if bytes < target { 1 } else { (LEAST_ROWS_PER_HALO_ROW * halo).max(1) };
            attempt(&Partition::evenly(partitioned, (bytes / row_bytes).max(least_rows)))
        })
    }

    fn attempt(&self, partition: &Partition, outputs: &[PitchedArray; M]) -> Result<JobOutcome> {
        let inputs = &self.job.inputs;
        if !inputs.iter().chain(outputs).all(|operand| operand.region.is_on_gpu()) {
            return self.stream(partition, outputs);
        }
        launch_in_place(self.gpu, self.plan, inputs, outputs, partition).map(|()| JobOutcome::Done)
    }

    /// Uploads, launches and downloads each band.
    fn stream(&self, partition: &Partition, outputs: &[PitchedArray; M]) -> Result<JobOutcome> {
        let inputs = &self.job.inputs;
        let (ports, port_of_input) = self.ports(partition, outputs);
        let rows = partition.rows_of(0).len();
        let limit = self.plan.largest_launch(rows);
        let largest =
            BandSize { images: partition.size.images.min(limit.images), rows: rows.min(limit.rows) };
        // A download to pageable memory waits for the stream, and that wait is the band's last. So those go last.
        let is_pageable = |&port: &usize| outputs[port].region.is_ordinary();
        let download_order = || (0..M).filter(|port| !is_pageable(port)).chain((0..M).filter(is_pageable));

        let temporary_bytes = self.plan.temporary_bytes(largest);
        self.gpu.run_in_chunks(self.job.cpu, &ports, temporary_bytes, partition.count(), &|worker, index| {
            let mut band = partition.band(index, inputs, outputs);
            for (nth, (input, &port)) in inputs.iter().zip(&port_of_input).enumerate() {
                let Some(buffer) = worker.device_buffer(port) else { continue };
                let rows = self.uploaded_rows(partition, index, nth);
                band.inputs[nth] = band.inputs[nth].staged(input, buffer, band.images.start, &rows);
                if !rows.is_empty() && !port_of_input[..nth].contains(&port) {
                    let images = if partition.broadcasts(input) { 0..1 } else { band.images.clone() };
                    // SAFETY: the buffer is sized for the tallest band.
                    unsafe { worker.upload(port, input.byte_ranges(images, rows), buffer)? };
                }
            }
            let (images, rows) = (band.images.clone(), band.rows.start as i64..band.rows.end as i64);
            for (port, output) in outputs.iter().enumerate() {
                if let Some(buffer) = worker.device_buffer(port) {
                    band.outputs[port] = band.outputs[port].staged(output, buffer, images.start, &rows);
                }
            }
            // SAFETY: each operand is in this worker's buffer, or on the device and claimed for the job.
            unsafe { launch(worker.gpu, self.plan, band)? };
            download_order().try_for_each(|port| {
                let Some(buffer) = worker.device_buffer(port) else { return Ok(()) };
                // SAFETY: the buffer holds these rows, and bands do not overlap.
                unsafe {
                    worker.download(port, buffer, outputs[port].byte_ranges(images.clone(), rows.clone()))
                }
            })
        })
    }

    /// The operands to transfer, and each input's index among them. The outputs come first. An input that is given twice
    /// is uploaded once, if every band reads the same rows of both.
    fn ports<'a>(
        &'a self,
        partition: &Partition,
        outputs: &[PitchedArray<'a>; M],
    ) -> (Vec<ChunkedOperand<'a>>, [usize; N]) {
        let port = |operand: &PitchedArray<'a>, access: Access, rows: usize| ChunkedOperand {
            region: operand.region,
            access,
            bytes: rows * operand.row_bytes,
            needs_buffer: !operand.region.is_on_gpu(),
        };
        let output_rows = partition.size.images * partition.rows_of(0).len();
        let mut ports: Vec<ChunkedOperand> = Vec::with_capacity(M + N);
        ports.extend(outputs.iter().map(|output| port(output, Access::Write, output_rows)));

        let row_ranges = |input: usize| {
            (0..partition.bands_per_image()).map(move |band| self.uploaded_rows(partition, band, input))
        };
        let mut port_of_input = [0; N];
        for (index, input) in self.job.inputs.iter().enumerate() {
            let is_repeat = |&earlier: &usize| {
                self.job.inputs[earlier].is_same(input) && row_ranges(earlier).eq(row_ranges(index))
            };
            if let Some(earlier) = (0..index).find(is_repeat) {
                port_of_input[index] = port_of_input[earlier];
                continue;
            }
            let images = if partition.broadcasts(input) { 1 } else { partition.size.images };
            port_of_input[index] = ports.len();
            ports.push(port(
                input,
                Access::Read,
                images * row_ranges(index).map(Range::count).max().unwrap_or(0),
            ));
        }
        (ports, port_of_input)
    }

    /// The rows of input number `input` that are uploaded for a band. Any that are outside the image wrap round.
    fn uploaded_rows(&self, partition: &Partition, band: usize, input: usize) -> Range<i64> {
        let rows = self.plan.source_rows(input, partition.rows_of(band));
        // The kernel of a band that is a whole image can wrap round by itself.
        if self.plan.wraps() && partition.bands_per_image() > 1 {
            return rows;
        }
        let start = rows.start.max(0);
        start..rows.end.min(self.job.inputs[input].height as i64).max(start)
    }
}
