//! The indices that an element-wise kernel visits, and where each operand's item lies for each index.
//!
//! A kernel takes three axes, z, y and x, with a stride of every operand along each. Strided, broadcast and reversed
//! operands therefore need no copy. Adjacent axes are merged wherever every operand allows that, so contiguous operands
//! are one long row. An `#[index]` of several axes keeps its axes as they are. Axes are never reordered.

use super::{
    bound::Bound,
    call::{common_places, forms_of},
    description::Role,
    item::ItemType,
    launch::Args,
    spec::{MAP_THREADS, Part},
};
use crate::{
    error::Result,
    exec::{Temporary, copy},
    runtime::{Access, ByteRange, Facts, GRID_LIMIT, Region},
    tensor::{Shape, View, ViewMut},
};
use std::array;

/// The most indices of a [`Part`].
const LARGEST_PART: usize = 1 << 30;
/// A part of a row starts at a multiple of this many items, which keeps vector accesses aligned and tiles whole.
const ALIGNING_ITEMS: usize = 8192;
/// The instructions for one item, unless the attribute gives a `cost`. An H200 then takes 2^28 items in one launch.
const USUAL_COST: usize = 2048;
/// A launch keeps at least this many threads on each multiprocessor, however slow, since fewer would finish no sooner.
const RESIDENT_THREADS: usize = 2048;
/// A broadcast operand in host memory is uploaded whole up to this size. A larger one is expanded, so that it can stream.
pub const RESIDENT_BYTES: usize = 16 << 20;

/// An element-wise input or output.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    /// Before it is broadcast.
    view: View<'a>,
    pub item: ItemType,
    pub access: Access,
}

impl<'a> Operand<'a> {
    pub fn region(&self) -> Region<'a> {
        self.view.span()
    }

    /// The bytes that hold the items of `part`, for an operand that is contiguous.
    pub fn bytes_of(&self, part: &Part) -> ByteRange {
        ByteRange {
            offset: part.first as usize * self.item.bytes(),
            bytes: part.len as usize * self.item.bytes(),
        }
    }

    /// With an item at each of `places`.
    fn broadcast(&self, places: &[usize]) -> Result<View<'a>> {
        let own = self.view.shape();
        self.view.broadcast([places, &own[own.len() - self.item.axes.len()..]].concat())
    }
}

/// The indices of a call, which are not none.
///
/// On a GPU, every operand that is still in host memory is contiguous and not broadcast, so a part is one range of its bytes.
pub struct Traversal<'a> {
    /// Along z, y and x.
    pub extent: [usize; 3],
    pub operands: &'a [Operand<'a>],
    /// Of each operand, in bytes.
    pub strides: Vec<[i64; 3]>,
    /// Whether the function takes the coordinates of several axes.
    pub has_coordinates: bool,
}

/// Calls `work` with the element-wise inputs and then `outputs`, unless there is no index. An operand that a kernel cannot
/// take where it lies is replaced by a copy.
pub fn traverse(
    kernel: &Bound,
    inputs: &[View],
    outputs: &mut [ViewMut],
    work: &mut dyn FnMut(&Traversal) -> Result<()>,
) -> Result<()> {
    let instance = kernel.instance;
    let places = common_places(instance, kernel.settings, &forms_of(inputs))?;
    let read = instance.inputs().zip(inputs).filter(|(own, _)| own.entry.role == Role::Operand);
    let read = read.map(|(own, &view)| Operand { view, item: own.item, access: Access::Read });
    let written = instance.with_role(Role::Result).zip(outputs.iter());
    let written =
        written.map(|(own, view)| Operand { view: view.alias(), item: own.item, access: Access::Write });
    if places.elements() == 0 {
        Ok(())
    } else {
        stage(kernel, &places, &read.chain(written).collect::<Vec<_>>(), work)
    }
}

/// Replaces the first operand that needs a copy, and calls itself, so that the copies live on the call stack.
fn stage(
    kernel: &Bound,
    places: &Shape,
    operands: &[Operand],
    work: &mut dyn FnMut(&Traversal) -> Result<()>,
) -> Result<()> {
    let (device, is_gpu) = (kernel.device, kernel.device.gpu_side().is_some());
    let has_coordinates = kernel.instance.with_role(Role::Index).any(|index| index.item.elements() > 1);
    let views = operands.iter().map(|operand| operand.broadcast(places)).collect::<Result<Vec<View>>>()?;
    let axes = merged_axes(places, &views, has_coordinates);
    // Planes smaller than a block would leave most of its threads idle.
    let must_pack = match axes[..] {
        [_, (height, _), (width, _)] => !has_coordinates && height * width < MAP_THREADS,
        _ => axes.len() > 3,
    };

    for (index, (operand, &full)) in operands.iter().zip(&views).enumerate() {
        let Operand { view, item, access } = *operand;
        let is_streamed = is_gpu && !view.region.is_on_gpu();
        let (source, mut staged) = match () {
            () if is_streamed && view.len() < full.len() && view.form().bytes() <= RESIDENT_BYTES => {
                (view, Temporary::on_gpu(device, view.form())?)
            }
            () if (is_streamed || must_pack) && !full.is_contiguous() => {
                (full, Temporary::beside(device, &full)?)
            }
            () if !item.is_whole_in(&view) || view.region.is_on_gpu() && !item.is_aligned_in(&view) => {
                (view, Temporary::beside(device, &view)?)
            }
            () => continue,
        };
        if access == Access::Read {
            copy(device, source, staged.view_mut())?;
        }
        let mut replaced = operands.to_vec();
        replaced[index].view = staged.view_mut().alias();
        stage(kernel, places, &replaced, work)?;
        if access == Access::Write {
            // SAFETY: the view is that of an output, which is borrowed exclusively.
            copy(device, staged.view(), unsafe { source.assume_exclusive()? })?;
        }
        return Ok(());
    }

    let axis = |of_three: usize| (of_three + axes.len()).checked_sub(3).map(|index| axes[index]);
    let strides_of = |view: &View| {
        array::from_fn(|own| {
            axis(own).map_or(0, |(_, axis)| (view.strides()[axis] * view.dtype.size() as isize) as i64)
        })
    };
    let extent = array::from_fn(|own| axis(own).map_or(1, |(len, _)| len));
    work(&Traversal { extent, operands, strides: views.iter().map(strides_of).collect(), has_coordinates })
}

/// The length of each merged axis, and the innermost of its original axes, which has its stride.
fn merged_axes(places: &[usize], views: &[View], keeps_axes: bool) -> Vec<(usize, usize)> {
    let mut axes: Vec<(usize, usize)> = Vec::new();
    for (axis, &len) in places.iter().enumerate().filter(|&(_, &len)| keeps_axes || len > 1) {
        let continues = |outer: usize| {
            views.iter().all(|view| view.strides()[outer] == view.strides()[axis] * len as isize)
        };
        match axes.last_mut() {
            Some(last) if !keeps_axes && continues(last.1) => *last = (last.0 * len, axis),
            _ => axes.push((len, axis)),
        }
    }
    axes
}

impl Traversal<'_> {
    pub fn len(&self) -> usize {
        self.extent.iter().product()
    }

    /// Whether it is one contiguous row of every operand.
    pub fn is_flat(&self) -> bool {
        let is_dense = |(operand, strides): (&Operand, &[i64; 3])| strides[2] == operand.item.bytes() as i64;
        self.len() == self.extent[2] && self.operands.iter().zip(&self.strides).all(is_dense)
    }

    /// Parts of at most `most` indices, each of which a grid can cover with blocks of `block_rows` rows.
    pub fn parts(&self, most: usize, block_rows: usize) -> Parts {
        let ([depth, height, width], most) = (self.extent, most.clamp(1, LARGEST_PART));
        let rows = (most / width).min(GRID_LIMIT * block_rows);
        let size = match rows {
            0 if most > ALIGNING_ITEMS => [1, 1, most - most % ALIGNING_ITEMS],
            0 => [1, 1, most],
            _ if rows < height => [1, rows, width],
            _ => [(most / width / height).min(GRID_LIMIT).min(depth), height, width],
        };
        Parts { extent: self.extent, size }
    }

    /// A pointer and the strides for each operand's share of `part`. `staged` gives, by the operand's number, the address
    /// of a copy of that share.
    pub fn args(&self, part: &Part, staged: impl Fn(usize) -> Option<u64>) -> Args<'static> {
        let numbered = self.operands.iter().zip(&self.strides).enumerate();
        numbered.fold(Args::new(), |args, (number, (operand, strides))| {
            let offset: i64 = (0..3).map(|axis| part.origin[axis] as i64 * strides[axis]).sum();
            let in_place = || (operand.view.origin().expose_provenance() as u64).wrapping_add_signed(offset);
            args.value(staged(number).unwrap_or_else(in_place)).value(*strides)
        })
    }
}

/// A traversal, divided into [`Part`]s in row-major order.
#[derive(Clone, Copy)]
pub struct Parts {
    extent: [usize; 3],
    size: [usize; 3],
}

impl Parts {
    fn counts(&self) -> [usize; 3] {
        array::from_fn(|axis| self.extent[axis].div_ceil(self.size[axis]))
    }

    pub fn count(&self) -> usize {
        self.counts().iter().product()
    }

    /// The first part is as large as any.
    pub fn get(&self, number: usize) -> Part {
        let ([_, rows, columns], [_, height, width]) = (self.counts(), self.extent);
        let position = [number / columns / rows, number / columns % rows, number % columns];
        let origin @ [z, y, x]: [usize; 3] = array::from_fn(|axis| position[axis] * self.size[axis]);
        let extent: [u32; 3] =
            array::from_fn(|axis| self.size[axis].min(self.extent[axis] - origin[axis]) as u32);
        let first = ((z * height + y) * width + x) as u64;
        Part { first, origin: origin.map(|start| start as u64), extent, len: extent.iter().product() }
    }
}

/// How many of a call's `total` bytes of host data are staged on the GPU at a time, by a kind that stages piece after piece.
pub fn staged_bytes(total: usize) -> usize {
    /// Staging then takes little of the GPU's memory beside the results.
    const PIECES: usize = 4;
    /// A transfer of this size hides its latency, and one of the larger size is pipelined over several streams.
    const BYTES: [usize; 2] = [2 << 20, 128 << 20];
    total.div_ceil(PIECES).clamp(BYTES[0], BYTES[1])
}

fn cost(kernel: &Bound) -> usize {
    kernel.instance.description().option("cost").first().map_or(USUAL_COST, |&cost| cost.max(1))
}

/// The most indices that a GPU finishes long before a display's watchdog would end the launch.
pub fn largest_launch(kernel: &Bound, facts: &Facts) -> usize {
    crate::exec::largest_launch(facts, cost(kernel)).max(facts.multiprocessors * RESIDENT_THREADS)
}

/// The indices of one CPU task, and whether the call is worth waking the thread pool.
pub fn cpu_task(kernel: &Bound, len: usize) -> (usize, bool) {
    /// Enough tasks to balance the load on a large machine.
    const TASKS: usize = 256;
    /// The fewest items of a task that only streams memory, beside which the cost of starting the task is small.
    const FEWEST_ITEMS: usize = 1 << 13;
    /// The same where the items read a large array, which they may only look one value up in.
    const FEWEST_READERS: usize = 64;
    /// The interrupt is checked between tasks, so one runs at most about this many instructions.
    const MOST_INSTRUCTIONS: usize = 1 << 29;
    // A function that can read a whole array may loop over it, so even a few items may be worth a task.
    let arrays = kernel.regions.iter().filter(|(_, access)| *access == Access::Read);
    let reach = arrays.map(|(region, _)| region.bytes).sum::<usize>();
    let worth_a_task = |cost: usize| FEWEST_ITEMS * USUAL_COST / cost.max(USUAL_COST);
    let fewest = worth_a_task(cost(kernel)).min(worth_a_task(reach).max(FEWEST_READERS));
    let items = (len / TASKS).max(fewest).min(MOST_INSTRUCTIONS / cost(kernel)).max(1);
    (items, len >= 4 * items)
}
