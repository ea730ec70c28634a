//! Runs a job on a GPU.
//!
//! Operands in device memory are used where they lie. If any is on the host, the job is cut into bands that stream
//! through the transfer pipeline, each with the rows of the inputs that it needs. Bands shrink until one fits the free
//! memory, so host data may be larger than the GPU.

use super::{
    bands::{Band, BandSize, Partition, PitchedRows},
    operation::{GpuPlan, Summary, Writes},
    pitched::{Job, PitchedArray},
};
use crate::{
    error::Result,
    runtime::{Access, Home, Launcher, Outcome, Port, Region, chunk_bytes, shrinking},
};
use std::{ops::Range, slice};

/// Returns the merged summaries, if the output is still to be stored from them.
///
/// # Safety
///
/// The output is borrowed exclusively. If it holds totals, it is on the GPU.
pub unsafe fn run<const N: usize>(
    gpu: Launcher,
    plan: &dyn GpuPlan<N>,
    job: &Job<N>,
    writes: Writes,
) -> Result<Option<Summary>> {
    if job.is_on_gpu() {
        return in_place(
            gpu,
            plan,
            &job.inputs,
            &job.outputs[0],
            &Partition::new(writes.leader(job), BandSize::ANY),
        )
        .map(|()| None);
    }
    // The CPU packs pinned rows with gaps between them faster than a transfer for each row would.
    let job = job.settled(|stack| !stack.is_packed())?;
    let runner = Runner { gpu, plan, leader: *writes.leader(&job), job };
    let Writes::Summary(merge) = writes else {
        return runner.in_bands(|cut| runner.attempt(cut, &job.outputs[0])).map(|()| None);
    };
    let mut merged: Option<Summary> = None;
    runner.in_bands(|cut| {
        // Each band's kernel writes its summary straight to the host: to a kernel, pinned memory is device memory.
        let slots = gpu.staging(cut.count() * size_of::<Summary>())?;
        let region = Region::new(slots.address() as *const Summary, cut.count(), Home::Device(&slots));
        let outcome = runner.attempt(cut, &PitchedArray::line(region, size_of::<Summary>()))?;
        if let Outcome::Done = outcome {
            slots.settle(Access::Write)?;
            // SAFETY: every band has written its summary.
            let summaries = unsafe { slice::from_raw_parts(region.pointer.cast(), cut.count()) };
            merged = Some(merge.merge(summaries, job.form.shape.elements())?);
        }
        Ok(outcome)
    })?;
    Ok(merged)
}

/// Enqueues the one band of `cut`, whose operands are all device memory.
fn in_place<const N: usize>(
    gpu: Launcher,
    plan: &dyn GpuPlan<N>,
    inputs: &[PitchedArray; N],
    output: &PitchedArray,
    cut: &Partition,
) -> Result<()> {
    inputs.iter().try_for_each(|input| gpu.claim(&input.region, Access::Read))?;
    gpu.claim(&output.region, Access::Write)?;
    // SAFETY: all operands have just been claimed.
    unsafe {
        launch(
            gpu,
            plan,
            cut.band(0, inputs.each_ref().map(PitchedRows::in_place), PitchedRows::in_place(output)),
        )
    }
}

/// Enqueues `band`, in as many parts as the plan's limit asks for.
///
/// # Safety
///
/// As for [`GpuPlan::launch`].
unsafe fn launch<const N: usize>(gpu: Launcher, plan: &dyn GpuPlan<N>, mut band: Band<N>) -> Result<()> {
    let size = plan.largest_launch(band.rows.len());
    let parts = Partition { images: band.images.clone(), rows: band.rows.clone(), size };
    (0..parts.count()).try_for_each(|part| {
        (band.images, band.rows) = (parts.images_of(part), parts.rows_of(part));
        // SAFETY: as the caller says.
        unsafe { plan.launch(gpu, &band) }
    })
}

struct Runner<'a, const N: usize> {
    gpu: Launcher<'a>,
    plan: &'a dyn GpuPlan<N>,
    job: Job<'a, N>,
    /// The operand whose rows are cut into bands.
    leader: PitchedArray<'a>,
}

impl<const N: usize> Runner<'_, N> {
    /// The operands of which each band has a part.
    fn banded(&self) -> impl Iterator<Item = &PitchedArray<'_>> {
        self.job.inputs.iter().chain([&self.leader])
    }

    /// Calls `attempt` with one band if nothing is to be transferred, and else with ever smaller ones until they fit.
    fn in_bands(&self, mut attempt: impl FnMut(&Partition) -> Result<Outcome>) -> Result<()> {
        if self.banded().all(|stack| stack.region.is_on_gpu()) {
            return attempt(&Partition::new(&self.leader, BandSize::ANY)).map(drop);
        }
        let reach = self.plan.source_rows(0, 0..1);
        let halo = (reach.end - reach.start - 1) as usize;
        let largest = self.banded().map(PitchedArray::bytes).max().unwrap_or(0);
        let row_bytes = largest.div_ceil(self.leader.images * self.leader.height);
        // With no threads to keep busy, larger bands upload fewer rows twice.
        let doubles = halo > 0 && !self.banded().any(|stack| stack.region.is_ordinary());
        let target = chunk_bytes(largest) * if doubles { 2 } else { 1 };
        shrinking(target, |bytes| {
            // Bands that mostly repeat their neighbours' rows are only for when memory is short.
            let fewest = if bytes < target { 1 } else { (4 * halo).max(1) };
            attempt(&Partition::evenly(&self.leader, (bytes / row_bytes).max(fewest)))
        })
    }

    fn attempt(&self, cut: &Partition, output: &PitchedArray) -> Result<Outcome> {
        let inputs = &self.job.inputs;
        if !inputs.iter().chain([output]).all(|stack| stack.region.is_on_gpu()) {
            return self.stream(cut, output);
        }
        in_place(self.gpu, self.plan, inputs, output, cut).map(|()| Outcome::Done)
    }

    /// Uploads, launches and downloads each band. The ports are the output, and then the inputs but for repeated ones.
    fn stream(&self, cut: &Partition, output: &PitchedArray) -> Result<Outcome> {
        let inputs = &self.job.inputs;
        let mut ports = vec![port(output, Access::Write, cut.size.images * cut.rows_of(0).len())];
        let mut port_of = [0; N];
        for (index, input) in inputs.iter().enumerate() {
            if let Some(twin) = inputs[..index].iter().position(|earlier| earlier.is_same(input)) {
                port_of[index] = port_of[twin];
                continue;
            }
            let heights = (0..cut.bands_per_image()).map(|band| self.source_rows(cut, band, input).count());
            port_of[index] = ports.len();
            ports.push(port(input, Access::Read, cut.size.images * heights.max().unwrap_or(0)));
        }

        let (rows, most) = (cut.rows_of(0).len(), self.plan.largest_launch(cut.rows_of(0).len()));
        let largest = BandSize { images: cut.size.images.min(most.images), rows: rows.min(most.rows) };
        self.gpu.run_in_chunks(
            self.job.cpu,
            &ports,
            self.plan.temporary_bytes(largest),
            cut.count(),
            &|worker, index| {
                let images = cut.images_of(index);
                let mut band = cut.band(
                    index,
                    inputs.each_ref().map(PitchedRows::in_place),
                    PitchedRows::in_place(output),
                );
                for (nth, (input, &port)) in inputs.iter().zip(&port_of).enumerate() {
                    let Some(room) = worker.room(port) else { continue };
                    let rows = self.source_rows(cut, index, input);
                    band.inputs[nth] = PitchedRows::packed(input, room, images.start, &rows);
                    if !port_of[..nth].contains(&port) {
                        // SAFETY: the room is sized for the tallest band.
                        unsafe { worker.upload(port, input.pieces(images.clone(), rows), room)? };
                    }
                }
                let rows = band.rows.start as i64..band.rows.end as i64;
                let room = worker.room(0);
                if let Some(room) = room {
                    band.outputs[0] = PitchedRows::packed(output, room, images.start, &rows);
                }
                // SAFETY: each operand is in this worker's room, or on the device and claimed for the job.
                unsafe { launch(worker.gpu, self.plan, band)? };
                // SAFETY: the room holds these rows, and bands do not overlap.
                room.map_or(Ok(()), |room| unsafe { worker.download(0, room, output.pieces(images, rows)) })
            },
        )
    }

    /// The rows of `input` that are uploaded for a band. Those outside the image wrap round.
    fn source_rows(&self, cut: &Partition, band: usize, input: &PitchedArray) -> Range<i64> {
        let rows = self.plan.source_rows(0, cut.rows_of(band));
        // A band that is a whole image can wrap round by itself.
        if self.plan.wraps() && cut.bands_per_image() > 1 {
            rows
        } else {
            rows.start.max(0)..rows.end.min(input.height as i64)
        }
    }
}

/// The port of an operand of which a band has at most `rows` rows, over all its images.
fn port<'a>(stack: &PitchedArray<'a>, access: Access, rows: usize) -> Port<'a> {
    Port {
        region: stack.region,
        access,
        bytes: rows * stack.row_bytes,
        needs_room: !stack.region.is_on_gpu(),
    }
}
