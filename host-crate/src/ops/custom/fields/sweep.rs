//! The launches and the CPU's tasks of a stencil whose operands the device can reach.

use super::{cuboid::Cuboid, tiling::Tiling};
use crate::{
    error::Result,
    ops::{
        border::Border,
        custom::{
            bound::Bound,
            description::Role,
            instance::Parameter,
            launch::{Args, Grid},
            spec::{Beyond, Edges, FIELD_THREADS, FieldArgs},
            traversal::{cpu_task, largest_launch},
        },
    },
    runtime::Access,
    tensor::View,
};
use std::array;

/// A window's field, an element-wise operand or a result.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub parameter: &'a Parameter,
    /// Its axes are the batch, z, y, x and the elements of an item.
    pub view: View<'a>,
    /// The position of the view's first item. It is negative where the view starts with a halo.
    pub first: [i64; 4],
}

impl Field<'_> {
    fn strides(&self) -> [i64; 4] {
        array::from_fn(|axis| (self.view.strides()[axis] * self.view.dtype.size() as isize) as i64)
    }
}

#[derive(Clone)]
pub struct Sweep<'a> {
    pub kernel: &'a Bound<'a>,
    pub border: Border,
    /// Of each window.
    pub axes: usize,
    /// The positions to compute.
    pub cuboid: Cuboid,
    /// Along z, y and x.
    pub edges: [Edges; 3],
    /// In the order of the kernel's parameters.
    pub fields: Vec<Field<'a>>,
}

/// The edges of an axis of `len`, beyond which `source` gives the position of the item that stands for each position.
pub fn edges(border: Border, len: usize, source: impl Fn(i32) -> i32) -> Edges {
    let len = len as i32;
    let beyond = |position: &dyn Fn(i32) -> i32| {
        let sources: [i32; Beyond::LEN] = array::from_fn(|distance| source(position(distance as i32)));
        let least = sources.into_iter().fold(i32::MAX, i32::min);
        Beyond { least, table: sources.iter().rfold(0, |table, source| table << 4 | (source - least) as u32) }
    };
    Edges {
        len,
        before: beyond(&|distance| -1 - distance),
        after: beyond(&|distance| len + distance),
        unfilled: if border.fill().is_some() { [0, len] } else { [i32::MIN, i32::MAX] },
    }
}

/// The position within an axis of `len` whose item stands for `position`. For a constant border it is the nearest.
pub fn source(border: Border, len: usize, position: i32) -> i32 {
    border.axis(len, 1, 0).far_source(position)
}

impl<'a> Sweep<'a> {
    /// Over all of `extent`.
    pub fn new(
        kernel: &'a Bound,
        border: Border,
        (axes, extent): (usize, [usize; 4]),
        fields: Vec<Field<'a>>,
    ) -> Self {
        let edges = [1, 2, 3].map(|axis| edges(border, extent[axis], |at| source(border, extent[axis], at)));
        Self { kernel, border, axes, cuboid: Cuboid { start: [0; 4], extent }, edges, fields }
    }

    pub fn on_cpu(&self) -> Result<()> {
        let (most, is_parallel) = cpu_task(self.kernel, self.cuboid.len());
        let (parts, fields) = (self.cuboid.parts(self.cuboid.extent_for(most)), self.field_values());
        let task = |number: usize| {
            let args = Args::new().and(&fields).plain(&self.args(&parts[number]));
            // SAFETY: the fields hold every position and its windows, and parts do not overlap.
            unsafe { self.kernel.call_on_cpu(args) }
        };
        self.kernel.device.cpu_side().try_tasks(parts.len(), is_parallel, &task).map(drop)
    }

    /// Every field is in device memory.
    pub fn on_gpu(&self) -> Result<()> {
        self.kernel.device.on_gpu(|gpu| {
            self.kernel.claim(gpu)?;
            for Field { parameter, view, .. } in &self.fields {
                let access = if parameter.entry.role == Role::Result { Access::Write } else { Access::Read };
                gpu.claim(&view.span(), access)?;
            }
            let mut extent = self.cuboid.extent_for(largest_launch(self.kernel, gpu.facts()));
            let run = self.kernel.instance.description().option("run")[0];
            let (tiling, fields) = (Tiling::new(extent, self.axes, run), self.field_values());
            tiling.fit_grid(&mut extent);
            self.cuboid.parts(extent).iter().try_for_each(|part| {
                let [batch, z, y, x] = tiling.blocks(part.extent);
                let args = FieldArgs {
                    threads_log2: tiling.threads.map(usize::ilog2),
                    each: tiling.each.map(|count| count as i32),
                    blocks_deep: z as u32,
                    ..self.args(part)
                };
                let grid = Grid::new([x, y, z * batch], [FIELD_THREADS, 1, 1]);
                // SAFETY: the fields hold every position and its windows, and are claimed. The grid covers the part.
                unsafe { self.kernel.enqueue(gpu, grid, Args::new().and(&fields).plain(&args)) }
            })
        })
    }

    /// For each field, the address of the origin, the strides and, for a window, the item of a constant border.
    fn field_values(&self) -> Vec<Vec<u8>> {
        let mut values: Vec<Vec<u8>> = Vec::new();
        for field @ Field { parameter, view, first } in &self.fields {
            let strides = field.strides();
            let offset: i64 = (0..4).map(|axis| first[axis] * strides[axis]).sum();
            let origin = (view.origin().expose_provenance() as u64).wrapping_add_signed(-offset);
            values.extend([origin.to_ne_bytes().to_vec(), bytemuck::bytes_of(&strides).to_vec()]);
            if parameter.entry.role == Role::Window {
                values.push(parameter.item.filled_with(self.border.fill().unwrap_or(0.0)));
            }
        }
        values
    }

    fn args(&self, part: &Cuboid) -> FieldArgs {
        let is_dense = |field: &Field| field.strides()[3] == field.parameter.item.bytes() as i64;
        FieldArgs {
            start: part.start.map(|start| start as i32),
            end: array::from_fn(|axis| part.range(axis).end as i32),
            edges: self.edges,
            threads_log2: [0; 4],
            each: [1; 4],
            blocks_deep: 0,
            is_dense: self.fields.iter().all(is_dense).into(),
        }
    }
}
