//! `#[map]` and `#[for_each]`: a user's function of the items at one index.

use super::{
    bound::Bound,
    call::{Call, Kind, common_places, shape_setting},
    description::Role,
    instance::{Instance, Parameter},
    launch::{Args, Grid},
    settings::Setting,
    spec::{MAP_THREADS, MAP_VECTORS, MapArgs, Part},
    traversal::{Operand, Traversal, cpu_task, largest_launch, traverse},
};
use crate::{
    error::Result,
    ops::declare::{Dependence, Halo},
    runtime::{Access, ChunkedOperand, Launcher, chunk_bytes, shrinking},
    tensor::{Form, View, ViewMut},
};

/// The shared memory that a block may have on any GPU without asking for more.
const PRIVATE_COUNTER_BYTES: usize = 48 << 10;
/// The blocks for each multiprocessor of a grid with private counters. Four blocks of the largest table are resident.
const COUNTING_BLOCKS: usize = 4;

pub struct Map;

impl Kind for Map {
    fn results(&self, call: &Call, inputs: &[Form]) -> Result<Vec<Form>> {
        call.results_at(&common_places(call.instance, call.settings, inputs)?)
    }

    fn settings(&self, instance: &Instance) -> Vec<Setting> {
        shape_setting(instance)
    }

    fn dependences(&self, call: &Call, inputs: &[Form]) -> Result<Option<Vec<Vec<Dependence>>>> {
        let places = common_places(call.instance, call.settings, inputs)?;
        broadcast_dependences(call, inputs, &places, |_| Halo::default()).map(Some)
    }

    fn works_in_place(&self) -> bool {
        true
    }

    unsafe fn run(&self, kernel: &Bound, inputs: &[View], outputs: &mut [ViewMut]) -> Result<()> {
        traverse(kernel, inputs, outputs, &mut |traversal| match kernel.device.gpu_side() {
            Some(_) => kernel.device.on_gpu(|gpu| Tiling::new(kernel, traversal).run(gpu)),
            None => on_cpu(kernel, traversal),
        })
    }
}

/// Of inputs that broadcast to `places`, with the `halo` of each of those axes, and of whole arrays. A tile's indices would
/// start at 0 again, so a function that takes its index is never cut.
pub fn broadcast_dependences(
    call: &Call,
    inputs: &[Form],
    places: &[usize],
    halo: impl Fn(usize) -> Halo,
) -> Result<Vec<Vec<Dependence>>> {
    let can_cut = call.instance.with_role(Role::Index).next().is_none() && call.settings.shape.is_none();
    let of_input = |(parameter, &form): (&Parameter, &Form)| {
        let mut dependences = vec![Dependence::Whole; form.shape.len()];
        if parameter.entry.role != Role::Array {
            let own = parameter.places(form)?;
            let added = places.len() - own.len();
            for axis in (added..places.len()).filter(|&axis| own[axis - added] == places[axis]) {
                dependences[axis - added] = if can_cut {
                    Dependence::Window { axis, halo: halo(axis) }
                } else {
                    Dependence::Line { axis }
                };
            }
        }
        Ok(dependences)
    };
    call.instance.inputs().zip(inputs).map(of_input).collect()
}

/// How many `AtomicCounter`s all the tables have.
fn counters(kernel: &Bound) -> usize {
    let tables = kernel.instance.description().option("counters");
    tables.iter().filter_map(|&table| kernel.table_bytes.get(table)).sum::<usize>() / size_of::<u32>()
}

fn on_cpu(kernel: &Bound, traversal: &Traversal) -> Result<()> {
    let (items, is_parallel) = cpu_task(kernel, traversal.len());
    let parts = traversal.parts(items, 1);
    let task = |number: usize| {
        let part = parts.get(number);
        let has_private_counters = (is_parallel && counters(kernel) <= part.len as usize).into();
        let args = MapArgs { part, threads_across_log2: 0, repeats: 0, is_flat: 0, has_private_counters };
        // SAFETY: the arguments describe one part of the operands, and parts do not overlap.
        unsafe { kernel.call_on_cpu(traversal.args(&part, |_| None).plain(&args)) }
    };
    kernel.device.cpu_side().try_tasks(parts.count(), is_parallel, &task).map(drop)
}

/// How the blocks of a GPU cover a traversal.
struct Tiling<'a> {
    kernel: &'a Bound<'a>,
    traversal: &'a Traversal<'a>,
    threads_across: usize,
    repeats: usize,
    is_flat: bool,
}

impl<'a> Tiling<'a> {
    fn new(kernel: &'a Bound, traversal: &'a Traversal) -> Self {
        /// A square tile keeps a function's neighbours, and a transposed operand's cache lines, within one block.
        const SQUARE: usize = MAP_THREADS.isqrt();
        /// In a row this long, the idle threads of the last block are few.
        const LONG_ROW: usize = 8 * MAP_THREADS;
        /// The items of each thread where vectors cannot be used. They share the cost of starting the thread.
        const REPEATS: usize = 4;

        let [_, height, width] = traversal.extent;
        let is_transposed = traversal.strides.iter().any(|[_, y, x]| *y != 0 && y.abs() < x.abs());
        let wanted = match width {
            _ if traversal.has_coordinates || is_transposed => SQUARE,
            ..LONG_ROW => 32,
            _ => MAP_THREADS,
        };
        let filling = MAP_THREADS / height.next_power_of_two().min(MAP_THREADS);
        let threads_across = wanted.min(width.next_power_of_two()).max(filling);
        let (repeats, is_flat) = match kernel.instance.description().option("vector") {
            [vector] if traversal.is_flat() => (MAP_VECTORS * vector, true),
            [_] => (REPEATS, false),
            _ => (1, false),
        };
        Self { kernel, traversal, threads_across, repeats, is_flat }
    }

    fn block_rows(&self) -> usize {
        MAP_THREADS / self.threads_across
    }

    fn run(&self, gpu: Launcher) -> Result<()> {
        let Self { kernel, traversal, .. } = *self;
        let most = largest_launch(kernel, gpu.facts());
        if !traversal.operands.iter().all(|operand| operand.region().is_on_gpu()) {
            return self.stream(gpu, most);
        }
        kernel.claim(gpu)?;
        traversal.operands.iter().try_for_each(|operand| gpu.claim(&operand.region(), operand.access))?;
        let parts = traversal.parts(most, self.block_rows());
        (0..parts.count()).map(|number| parts.get(number)).try_for_each(|part| {
            // SAFETY: all the memory has been claimed.
            unsafe { self.launch(gpu, part, traversal.args(&part, |_| None)) }
        })
    }

    /// Uploads, launches and downloads part after part, on several streams. Parts shrink until they fit the free memory.
    fn stream(&self, gpu: Launcher, most: usize) -> Result<()> {
        let Self { kernel, traversal, .. } = *self;
        let is_streamed = |operand: &Operand| !operand.region().is_on_gpu();
        let streamed = || traversal.operands.iter().enumerate().filter(|(_, operand)| is_streamed(operand));
        let item_bytes = streamed().map(|(_, operand)| operand.item.bytes()).max().unwrap_or(1);
        // A download to pageable memory waits for the stream, and that wait is the part's last. So those go last.
        let mut downloads: Vec<_> =
            streamed().filter(|(_, operand)| operand.access == Access::Write).collect();
        downloads.sort_by_key(|(_, operand)| operand.region().is_ordinary());

        shrinking(chunk_bytes(traversal.len() * item_bytes), |bytes| {
            let parts = traversal.parts(most.min(bytes / item_bytes), self.block_rows());
            let operands = traversal.operands.iter().map(|operand| ChunkedOperand {
                region: operand.region(),
                access: operand.access,
                bytes: operand.bytes_of(&parts.get(0)).bytes,
                needs_buffer: is_streamed(operand),
            });
            let wholes = kernel.regions.iter();
            let wholes = wholes.map(|&(region, access)| ChunkedOperand {
                region,
                access,
                bytes: 0,
                needs_buffer: false,
            });
            let ports: Vec<ChunkedOperand> = operands.chain(wholes).collect();
            gpu.run_in_chunks(kernel.device.cpu_side(), &ports, 0, parts.count(), &|worker, number| {
                let part = parts.get(number);
                let buffer =
                    |port: usize| worker.device_buffer(port).expect("a streamed operand has a buffer");
                // SAFETY: each buffer is sized for the largest part, all other memory is claimed for the job, and parts
                // do not overlap.
                unsafe {
                    for (port, operand) in streamed().filter(|(_, operand)| operand.access == Access::Read) {
                        worker.upload(port, [operand.bytes_of(&part)], buffer(port))?;
                    }
                    self.launch(worker.gpu, part, traversal.args(&part, |port| worker.device_buffer(port)))?;
                    let mut downloads = downloads.iter();
                    downloads.try_for_each(|&(port, own)| {
                        worker.download(port, buffer(port), [own.bytes_of(&part)])
                    })
                }
            })
        })
    }

    /// # Safety
    ///
    /// `operands` are those of `part`, and `gpu`'s stream may use all the call's memory.
    unsafe fn launch(&self, gpu: Launcher, part: Part, operands: Args) -> Result<()> {
        let [depth, height, width] = part.extent.map(|len| len as usize);
        let tiles =
            [width.div_ceil(self.threads_across * self.repeats), height.div_ceil(self.block_rows()), depth];
        let counting = self.counting_grid(gpu, &part, tiles);
        let args = MapArgs {
            part,
            threads_across_log2: self.threads_across.ilog2(),
            repeats: self.repeats as u32,
            is_flat: self.is_flat.into(),
            has_private_counters: counting.is_some().into(),
        };
        let grid = counting.unwrap_or(Grid::new(tiles, [MAP_THREADS, 1, 1]));
        // SAFETY: as the caller says, and the grid covers the part.
        unsafe { self.kernel.enqueue(gpu, grid, operands.plain(&args)) }
    }

    /// A grid of few blocks, each with a private copy of the counters, if those fit and the copies are worth merging.
    fn counting_grid(&self, gpu: Launcher, part: &Part, [across, down, depth]: [usize; 3]) -> Option<Grid> {
        let counters = counters(self.kernel);
        let bytes = counters * size_of::<u32>();
        let most_blocks = (COUNTING_BLOCKS * gpu.facts().multiprocessors).div_ceil(depth);
        let across = across.min(most_blocks);
        let blocks = [across, down.min(most_blocks / across), depth];
        let merges = blocks.iter().product::<usize>() * counters;
        let is_worthwhile = (1..=PRIVATE_COUNTER_BYTES).contains(&bytes) && merges <= part.len as usize;
        is_worthwhile.then(|| Grid::new(blocks, [MAP_THREADS, 1, 1]).with_shared_bytes(bytes))
    }
}
