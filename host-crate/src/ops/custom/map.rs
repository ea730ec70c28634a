//! A user's function of the items at one index.

use super::{
    item::{Item, ItemType, Items},
    launch::{Args, Grid},
    safe::Safe,
    spec::{MAP_THREADS, MAP_VECTORS, per_vector},
};
use crate::{
    error::Result,
    exec::{self, Band, CpuPlan, GpuPlan, Job, Operation, Split},
    runtime::{Cpu, Device, Launcher},
    tensor::{Form, Shape, Tensor, View, ViewMut},
};
use pulp::Arch;

/// Does a run of items on the CPU, given the starts of the inputs and of the output, and how many there are.
type MapLoop<'a, const N: usize> = Box<dyn Fn(Arch, [*mut u8; N], *mut u8, usize) + Sync + 'a>;

/// A map of `N` operands.
pub struct UserMap<'a, const N: usize> {
    safe: Safe,
    inputs: Vec<ItemType>,
    result: ItemType,
    body: MapLoop<'a, N>,
}

impl Safe {
    /// As a map by `function`, whose operands are `N` nested pairs.
    pub fn map<'a, I: Items, U: Item, const N: usize>(
        self,
        function: impl Fn(I) -> U + Copy + Sync + 'a,
    ) -> UserMap<'a, N> {
        let body = move |arch: Arch, inputs: [*mut u8; N], output: *mut u8, len: usize| {
            arch.dispatch(
                #[inline(always)]
                move || {
                    for index in 0..len {
                        // SAFETY: only the plan below calls this, with a band of operands that have these types.
                        unsafe { output.cast::<U>().add(index).write(function(I::read(&inputs, index))) }
                    }
                },
            )
        };
        UserMap { safe: self, inputs: I::types(), result: U::TYPE, body: Box::new(body) }
    }
}

impl<const N: usize> UserMap<'_, N> {
    /// Into a new tensor.
    pub fn produce(&self, device: &Device, mut inputs: [View; N]) -> Result<Tensor> {
        exec::produce(device, &self.broadcast(&mut inputs)?, inputs)
    }

    /// Into `out`.
    pub fn run(&self, device: &Device, mut inputs: [View; N], out: ViewMut) -> Result<()> {
        exec::run(device, &self.broadcast(&mut inputs)?, inputs, out)
    }

    /// Checks the operands, and gives each an item at every place of their common shape.
    fn broadcast(&self, inputs: &mut [View; N]) -> Result<Broadcast<'_, N>> {
        let mut places = Shape::new(&[])?;
        for (index, (input, ty)) in inputs.iter().zip(&self.inputs).enumerate() {
            let what = || format!("operand {} of `{}`", index + 1, self.safe.kernel.name);
            places = places.broadcast(&ty.places(input, what)?)?;
        }
        for (input, ty) in inputs.iter_mut().zip(&self.inputs) {
            *input = input.broadcast(&*ty.form(&places)?.shape)?;
        }
        Ok(Broadcast { map: self, result: self.result.form(&places)? })
    }
}

/// A map whose operands have been checked and broadcast.
struct Broadcast<'a, const N: usize> {
    map: &'a UserMap<'a, N>,
    result: Form,
}

impl<const N: usize> Operation<N> for Broadcast<'_, N> {
    fn result(&self, _: &[View; N]) -> Result<Form> {
        Ok(self.result)
    }

    fn elements_in_row(&self, operand: usize) -> usize {
        self.map.inputs.get(operand).unwrap_or(&self.map.result).elements()
    }

    fn works_in_place(&self) -> bool {
        true
    }

    fn on_gpu(&self, _: Launcher, _: &Job<N>) -> Result<impl GpuPlan<N>> {
        let UserMap { safe, inputs, result, .. } = self.map;
        let sizes: Vec<usize> = inputs.iter().chain([result]).map(|ty| ty.bytes()).collect();
        Ok(GpuMapPlan { safe, items_per_thread: MAP_VECTORS * per_vector(&sizes) })
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<N>) -> impl CpuPlan<N> {
        CpuMapPlan { body: &self.map.body, arch: cpu.arch, split: Split::of_function(&job.outputs[0]) }
    }
}

struct GpuMapPlan<'a> {
    safe: &'a Safe,
    items_per_thread: usize,
}

impl<const N: usize> GpuPlan<N> for GpuMapPlan<'_> {
    unsafe fn launch(&self, gpu: Launcher, band: &Band<N>) -> Result<()> {
        let len = band.rows.len();
        let grid = Grid::covering(len.div_ceil(self.items_per_thread), MAP_THREADS);
        let starts = band.input_starts().into_iter().chain([band.output_start()]);
        let args = starts.fold(Args::new(), |args, start| args.value(start as u64)).value(len);
        // SAFETY: the band's rows are `len` items of the map's types.
        unsafe { self.safe.enqueue(gpu, grid, args) }
    }
}

struct CpuMapPlan<'a, const N: usize> {
    body: &'a MapLoop<'a, N>,
    arch: Arch,
    split: Split,
}

impl<const N: usize> CpuPlan<N> for CpuMapPlan<'_, N> {
    fn split(&self) -> Split {
        self.split
    }

    unsafe fn compute(&self, band: &Band<N>) -> Result<()> {
        (self.body)(self.arch, band.input_starts(), band.output_start(), band.rows.len());
        Ok(())
    }
}
