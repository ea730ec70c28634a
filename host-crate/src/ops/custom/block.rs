//! `#[block]`: a user's function of one thread block, which owns a tile or a row of each output.
//!
//! A launch takes a pointer and a shape of two axes for each output, and then the [`Part`] of the grid that it covers.

use super::{
    bound::{Bound, stand_in},
    call::{Call, Kind},
    description::Role,
    instance::{Instance, Parameter},
    launch::{Args, Grid},
    settings::{Setting, Settings},
    spec::Part,
    traversal::{Parts, Traversal, cpu_task, largest_launch},
};
use crate::{
    error::{Result, ensure, error},
    exec::{Temporary, copy},
    runtime::{Access, Launcher},
    tensor::{Form, Shape, View, ViewMut},
};

pub struct Block;

impl Kind for Block {
    fn results(&self, call: &Call, inputs: &[Form]) -> Result<Vec<Form>> {
        let tiling = Tiling::new(call.instance, call.settings, inputs)?;
        let form = |result: &Parameter| result.item.form(&tiling.shape_of(result)[..axes(result)]);
        call.instance.with_role(Role::Result).map(form).collect()
    }

    fn settings(&self, instance: &Instance) -> Vec<Setting> {
        Vec::from_iter(instance.description().option("shape").is_empty().then_some(Setting::Shape))
    }

    unsafe fn run(&self, kernel: &Bound, inputs: &[View], outputs: &mut [ViewMut]) -> Result<()> {
        let (device, results) = (kernel.device, || kernel.instance.with_role(Role::Result));
        let forms: Vec<Form> = inputs.iter().map(View::form).collect();
        let tiling = Tiling::new(kernel.instance, kernel.settings, &forms)?;
        if tiling.grid.contains(&0) {
            return Ok(());
        }
        let staged =
            results().zip(outputs.iter()).map(|(result, output)| stand_in(device, result, &output.alias()));
        let mut staged = staged.collect::<Result<Vec<Option<Temporary>>>>()?;
        let written: Vec<View> = (outputs.iter().zip(&mut staged))
            .map(|(output, staged)| {
                staged.as_mut().map_or(output.alias(), |staged| staged.view_mut().alias())
            })
            .collect();
        let is_aligned =
            results().zip(&written).all(|(own, view)| view.is_empty() || own.item.is_aligned_in(view));
        ensure!(is_aligned, Unsupported, "the host's allocator cannot align a copy of an output");
        let args = |part: &Part| {
            let add = |args: Args<'static>, (result, view): (&Parameter, &View)| {
                args.value(view.origin().expose_provenance()).value(tiling.shape_of(result))
            };
            results().zip(&written).fold(Args::new(), add).plain(part)
        };
        match device.gpu_side() {
            Some(_) => device.on_gpu(|gpu| tiling.on_gpu(kernel, gpu, &written, &args))?,
            None => tiling.on_cpu(kernel, &args)?,
        }
        outputs.iter_mut().zip(&staged).try_for_each(|(output, staged)| {
            staged.as_ref().map_or(Ok(()), |staged| copy(device, staged.view(), output.reborrow()))
        })
    }
}

/// The number of axes of an output. Its numbers are its tile's sides, and a `Row` has none.
fn axes(result: &Parameter) -> usize {
    if result.entry.numbers.len() == 1 { 1 } else { 2 }
}

/// How blocks cover the first output. A list counts as one column. With no output, the shape counts the blocks.
struct Tiling<'a> {
    shape: [usize; 2],
    /// The numbers of the first output.
    sides: &'a [usize],
    grid: [usize; 2],
    threads: usize,
}

impl<'a> Tiling<'a> {
    fn new(instance: &'a Instance, settings: &Settings, inputs: &[Form]) -> Result<Self> {
        let (description, first) = (instance.description(), instance.with_role(Role::Result).next());
        let (name, wanted) = (&description.name, first.map_or(1, axes));
        let damaged = || error!(InvalidPtx, "the description of `{name}` is damaged");
        let length = |&[input, axis]: &[usize; 2]| {
            let (parameter, &form) = instance.inputs().zip(inputs).nth(input).ok_or_else(damaged)?;
            let places = parameter.places(form)?;
            let is_slice = parameter.entry.numbers.is_empty();
            if is_slice { Ok(places.elements()) } else { places.get(axis).copied().ok_or_else(damaged) }
        };
        let lengths: Vec<usize> = match description.option("shape").as_chunks().0 {
            [] => settings.shape.clone().ok_or_else(|| error!(InvalidArgument, "`{name}` needs a shape"))?,
            pairs => pairs.iter().map(length).collect::<Result<_>>()?,
        };
        ensure!(
            lengths.len() == wanted,
            Mismatch,
            "`{name}` needs a shape of {wanted} axes, not {lengths:?}"
        );
        // This refuses a shape whose size overflows.
        Shape::new(&lengths)?;
        let (shape, sides) = (
            [lengths[0], *lengths.get(1).unwrap_or(&1)],
            first.map_or(&[][..], |first| &first.entry.numbers),
        );
        let grid = match *sides {
            [rows, columns] => [shape[0].div_ceil(rows), shape[1].div_ceil(columns)],
            [rows] => [shape[0].div_ceil(rows), 1],
            _ => [shape[0], 1],
        };
        Ok(Self { shape, sides, grid, threads: *description.option("threads").first().ok_or_else(damaged)? })
    }

    /// Along an axis where its tile is as long as the first output's, an output is as long as the first. Along any other,
    /// it has a whole tile for each block.
    fn shape_of(&self, result: &Parameter) -> [usize; 2] {
        let length = |axis: usize, side: usize| match self.sides.get(axis) {
            Some(&first) if first == side => self.shape[axis],
            _ => self.grid[axis].saturating_mul(side),
        };
        match result.entry.numbers[..] {
            [rows, columns] => [length(0, rows), length(1, columns)],
            [rows] => [length(0, rows), 1],
            _ => self.shape,
        }
    }

    /// Parts of the grid of at most `threads`, but at least one block. A grid that has no columns lies along x, the only
    /// axis that can have more than 65,535 blocks.
    fn parts(&self, threads: usize) -> Parts {
        let [rows, columns] = self.grid;
        let extent = if self.sides.len() == 2 { [1, rows, columns] } else { [1, 1, rows] };
        Traversal { extent, operands: &[], strides: Vec::new(), has_coordinates: true }
            .parts(threads / self.threads, 1)
    }

    fn on_gpu(
        &self,
        kernel: &Bound,
        gpu: Launcher,
        outputs: &[View],
        args: &dyn Fn(&Part) -> Args<'static>,
    ) -> Result<()> {
        kernel.claim(gpu)?;
        let mut written = outputs.iter().filter(|output| !output.is_empty());
        written.try_for_each(|output| gpu.claim(&output.span(), Access::Write))?;
        let shared_bytes = kernel.instance.description().option("shared").iter().sum();
        let parts = self.parts(largest_launch(kernel, gpu.facts()));
        (0..parts.count()).map(|number| parts.get(number)).try_for_each(|part| {
            let [_, height, width] = part.extent.map(|len| len as usize);
            let grid = Grid::new([width, height, 1], [self.threads, 1, 1]).with_shared_bytes(shared_bytes);
            // SAFETY: all the memory has been claimed, and the grid has a block for each index of the part.
            unsafe { kernel.enqueue(gpu, grid, args(&part)) }
        })
    }

    fn on_cpu(&self, kernel: &Bound, args: &(dyn Fn(&Part) -> Args<'static> + Sync)) -> Result<()> {
        let (threads, is_parallel) =
            cpu_task(kernel, (self.grid[0] * self.grid[1]).saturating_mul(self.threads));
        let parts = self.parts(threads);
        // SAFETY: a block writes only its own tiles, and parts do not overlap.
        let task = |number: usize| unsafe { kernel.call_on_cpu(args(&parts.get(number))) };
        kernel.device.cpu_side().try_tasks(parts.count(), is_parallel, &task).map(drop)
    }
}
