//! Streams host operands through a GPU. A *slab* is a range of the batch, or a range of planes along the window's first axis.
//!
//! A slab of planes is staged with its halo. Beyond the field's ends, the halo holds the planes that the border rule gives,
//! so the kernel applies no rule along that axis, except to substitute a constant.

use super::{
    cuboid::Cuboid,
    sweep::{Field, Sweep, edges, source},
};
use crate::{
    error::{ErrorKind, Result},
    exec::{Temporary, copy},
    ops::custom::{description::Role, traversal::staged_bytes},
    runtime::{JobOutcome, shrinking},
    tensor::{Form, Shape, View},
};

pub fn stream(sweep: &Sweep) -> Result<()> {
    let on_host = sweep.fields.iter().filter(|field| !field.view.region.is_on_gpu());
    let item_bytes: usize = on_host.map(|field| field.parameter.item.bytes()).sum();
    let (whole, axis) = (sweep.cuboid, 4 - sweep.axes);
    shrinking(staged_bytes(whole.len() * item_bytes), |bytes| {
        let mut extent = whole.extent_for(bytes / item_bytes);
        extent[axis + 1..].copy_from_slice(&whole.extent[axis + 1..]);
        for (number, cuboid) in whole.parts(extent).into_iter().enumerate() {
            let slab = Slab { sweep, cuboid, axis };
            match sweep.fields.iter().map(|field| slab.allocate(field)).collect::<Result<_>>() {
                Err(error) if number == 0 && error.kind() == ErrorKind::OutOfMemory => {
                    return Ok(JobOutcome::OutOfMemory(error));
                }
                buffers => slab.run(buffers?)?,
            }
        }
        Ok(JobOutcome::Done)
    })
}

struct Slab<'a> {
    sweep: &'a Sweep<'a>,
    cuboid: Cuboid,
    /// The window's first axis, among the four.
    axis: usize,
}

impl Slab<'_> {
    /// Whether the slab lacks some planes.
    fn is_cut(&self) -> bool {
        self.cuboid.extent[self.axis] < self.sweep.cuboid.extent[self.axis]
    }

    /// The planes that `field` needs before the slab, and after it.
    fn halo(&self, field: &Field) -> [usize; 2] {
        let side = field.parameter.entry.numbers.first().filter(|_| self.is_cut());
        side.map_or([0, 0], |side| [side / 2, (side - 1) / 2])
    }

    /// The device memory in which `field` is staged. A field that is on the GPU needs that only for its halo.
    fn allocate(&self, field: &Field) -> Result<Option<Temporary>> {
        let [before, after] = self.halo(field);
        if field.view.region.is_on_gpu() && before == 0 {
            return Ok(None);
        }
        let mut shape = [&self.cuboid.extent[..], &field.view.shape()[4..]].concat();
        shape[self.axis] += before + after;
        let form = Form { dtype: field.view.dtype, shape: Shape::new(&shape)? };
        Temporary::on_gpu(self.sweep.kernel.device, form).map(Some)
    }

    fn run(&self, mut buffers: Vec<Option<Temporary>>) -> Result<()> {
        let Self { sweep, cuboid, axis } = *self;
        let mut staged = Sweep { cuboid, ..sweep.clone() };
        if self.is_cut() {
            staged.edges[axis - 1] = edges(sweep.border, sweep.cuboid.extent[axis], |position| position);
        }
        for (field, buffer) in staged.fields.iter_mut().zip(&mut buffers) {
            let Some(buffer) = buffer else { continue };
            if field.parameter.entry.role != Role::Result {
                self.upload(field, buffer)?;
            }
            field.first = cuboid.start.map(|start| start as i64);
            field.first[axis] -= self.halo(field)[0] as i64;
            field.view = buffer.view_mut().alias();
        }
        staged.on_gpu()?;
        for (field, staged) in sweep.fields.iter().zip(&staged.fields) {
            if field.parameter.entry.role == Role::Result && !field.view.region.is_on_gpu() {
                let part = self.of_batch(field)?.slice(axis, cuboid.range(axis))?;
                // SAFETY: this is a part of an output, which is borrowed exclusively.
                copy(sweep.kernel.device, staged.view, unsafe { part.assume_exclusive()? })?;
            }
        }
        Ok(())
    }

    fn of_batch<'a>(&self, field: &Field<'a>) -> Result<View<'a>> {
        field.view.slice(0, self.cuboid.range(0))
    }

    /// Copies the slab's planes and their halo, with one copy for each range of consecutive planes.
    fn upload(&self, field: &Field, buffer: &mut Temporary) -> Result<()> {
        let (Self { sweep, cuboid, axis }, [before, after]) = (self, self.halo(field));
        let (planes, len) = (cuboid.range(*axis), sweep.cuboid.extent[*axis]);
        let (first, end) = (planes.start as i32 - before as i32, (planes.end + after) as i32);
        let mut position = first;
        while position < end {
            let is_inside = (0..len as i32).contains(&position);
            let count = if is_inside { (end.min(len as i32) - position) as usize } else { 1 };
            let (from, to) = (source(sweep.border, len, position) as usize, (position - first) as usize);
            let (from, to) = (
                self.of_batch(field)?.slice(*axis, from..from + count)?,
                buffer.view_mut().slice(*axis, to..to + count)?,
            );
            copy(sweep.kernel.device, from, to)?;
            position += count as i32;
        }
        Ok(())
    }
}
