//! A user's function of two partial results.

use super::{
    item::{Item, ItemType},
    launch::{Args, Grid},
    safe::Safe,
    spec::{PARTIAL_BYTES, ReductionArgs, SLOTS_OFFSET, reduction_tile},
};
use crate::{
    error::{Result, ensure},
    exec::{self, Band, CpuPlan, GpuPlan, Job, Merge, Operation, Split, Summary, Writes},
    runtime::{Cpu, Device, Launcher},
    spec::{number::DType, traversal::THREADS},
    tensor::{Form, IntoViewMut, Shape, View},
};
use bytemuck::Pod;
use pulp::Arch;
use std::{array, slice};

/// Blocks for each multiprocessor, as for the built-in sum.
const BLOCKS: usize = 8;
/// The partial results that a CPU thread keeps side by side, so that the compiler can use vectors.
const LANES: usize = 32;

/// A partial result's bytes.
fn summary<P: Pod>(partial: P) -> Summary {
    let mut summary = Summary::default();
    bytemuck::bytes_of_mut(&mut summary)[..size_of::<P>()].copy_from_slice(bytemuck::bytes_of(&partial));
    summary
}

fn partial<P: Pod>(summary: &Summary) -> P {
    bytemuck::pod_read_unaligned(&bytemuck::bytes_of(summary)[..size_of::<P>()])
}

/// `items` are not empty.
#[inline(always)]
fn fold<T: Item, P: Pod>(items: &[T], single: impl Fn(T) -> P, merge: impl Fn(P, P) -> P) -> P {
    let (chunks, rest) = items.as_chunks::<LANES>();
    let lanes = chunks.split_first().map(
        #[inline(always)]
        |(first, others)| {
            let mut lanes: [P; LANES] = array::from_fn(|lane| single(first[lane]));
            for chunk in others {
                for lane in 0..LANES {
                    lanes[lane] = merge(lanes[lane], single(chunk[lane]));
                }
            }
            lanes
        },
    );
    lanes
        .into_iter()
        .flatten()
        .chain(rest.iter().map(|&item| single(item)))
        .reduce(&merge)
        .expect("there are items")
}

impl Safe {
    /// Merges all of `input`, and waits for the result. `single` makes the partial result of one item.
    pub fn reduce<T: Item, P: Pod>(
        self,
        device: &Device,
        input: View,
        single: impl Fn(T) -> P + Copy + Sync,
        merge: impl Fn(P, P) -> P + Copy + Sync,
    ) -> Result<P> {
        const { assert!(size_of::<P>() <= PARTIAL_BYTES, "a partial result has up to 32 bytes") };
        let reduction = UserReduction {
            safe: self,
            item: T::TYPE,
            body: &|arch, start, len| {
                // SAFETY: only the plan below calls this, with a band of these items.
                let items = unsafe { slice::from_raw_parts(start.cast::<T>(), len) };
                summary(arch.dispatch(
                    #[inline(always)]
                    move || fold(items, single, merge),
                ))
            },
            merge: &|left, right| summary(merge(partial(&left), partial(&right))),
        };
        let mut merged = Summary::default();
        let words: &mut [i64] = bytemuck::cast_slice_mut(&mut merged);
        exec::run(device, &reduction, [input], words.into_view_mut()?)?;
        Ok(partial(&merged))
    }
}

/// Its output is the words of a [`Summary`], since a partial result is of no element type.
struct UserReduction<'a> {
    safe: Safe,
    item: ItemType,
    /// Reduces a run of items on the CPU, given its start and its length.
    body: &'a (dyn Fn(Arch, *const u8, usize) -> Summary + Sync),
    merge: &'a (dyn Fn(Summary, Summary) -> Summary + Sync),
}

impl Merge for UserReduction<'_> {
    fn merge(&self, _output: usize, summaries: &[Summary], _: usize) -> Result<Summary> {
        Ok(summaries.iter().copied().reduce(self.merge).expect("an input with items has a band"))
    }
}

impl Operation<1> for UserReduction<'_> {
    fn result(&self, [input]: &[View; 1]) -> Result<Form> {
        self.item.places(input, || format!("the input of `{}`", self.safe.kernel.name))?;
        ensure!(!input.is_empty(), Empty, "the input has no elements");
        Ok(Form { dtype: DType::I64, shape: Shape::line(size_of::<Summary>() / size_of::<i64>()) })
    }

    fn elements_in_row(&self, operand: usize) -> usize {
        if operand == 0 { self.item.elements() } else { 1 }
    }

    fn writes(&self) -> Writes<'_> {
        Writes::Summary(self)
    }

    fn on_gpu(&self, _: Launcher, _: &Job<1>) -> Result<impl GpuPlan<1>> {
        Ok(self)
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<1>) -> impl CpuPlan<1> {
        CpuReducePlan { reduction: self, arch: cpu.arch, split: Split::of_function(&job.inputs[0]) }
    }
}

impl GpuPlan<1> for &UserReduction<'_> {
    unsafe fn launch(&self, gpu: Launcher, band: &Band<1>) -> Result<()> {
        let (len, [input]) = (band.rows.len(), band.input_starts());
        let tiles = len.div_ceil(reduction_tile(self.item.bytes()));
        let blocks = tiles.div_ceil(tiles.div_ceil(BLOCKS * gpu.facts().multiprocessors));
        let scratch = gpu.scratch(SLOTS_OFFSET + blocks * 2 * PARTIAL_BYTES)?;
        let args = Args::new().value(input as u64).value(band.summary() as u64);
        let args = args.plain(&ReductionArgs { len: len as u64, scratch });
        // SAFETY: the band's rows are `len` items, and its summary has room for a partial result.
        unsafe { self.safe.enqueue(gpu, Grid::new([blocks, 1, 1], [THREADS, 1, 1]), args) }
    }
}

struct CpuReducePlan<'a> {
    reduction: &'a UserReduction<'a>,
    arch: Arch,
    split: Split,
}

impl CpuPlan<1> for CpuReducePlan<'_> {
    fn split(&self) -> Split {
        self.split
    }

    unsafe fn compute(&self, band: &Band<1>) -> Result<()> {
        let summary = (self.reduction.body)(self.arch, band.input_starts()[0], band.rows.len());
        // SAFETY: the band has this place to itself.
        unsafe { band.summary().cast::<Summary>().write(summary) };
        Ok(())
    }
}
