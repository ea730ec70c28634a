//! A stencil on the CPU. A band keeps the window's rows, with their borders, so that the loop along a row has no tests.

use super::window::Sweep;
use crate::{
    error::Result,
    exec::{Band, CpuPlan, Split},
    ops::custom::item::Item,
    runtime::zeroed,
};
use pulp::Arch;
use std::{array, slice};

pub type StencilLoop<'a> = dyn Fn(Arch, &Sweep, &Band<1>) -> Result<()> + Sync + 'a;

/// About how many places of windows a task visits.
const TASK: usize = 1 << 20;

pub struct StencilCpuPlan<'a> {
    pub arch: Arch,
    pub body: &'a StencilLoop<'a>,
    pub sweep: Sweep,
    pub images: usize,
}

impl CpuPlan<1> for StencilCpuPlan<'_> {
    fn split(&self) -> Split {
        let [width, height] = self.sweep.sides;
        let rows = (TASK / (self.sweep.row_len() * width * height)).max(height);
        Split { rows, is_parallel: self.images * self.sweep.image.height > rows }
    }

    unsafe fn compute(&self, band: &Band<1>) -> Result<()> {
        (self.body)(self.arch, &self.sweep, band)
    }
}

/// # Safety
///
/// As for [`CpuPlan::compute`], and the band's images are of `T` and `U`.
pub unsafe fn band<T: Item, U: Item, const W: usize, const H: usize>(
    arch: Arch,
    sweep: &Sweep,
    band: &Band<1>,
    function: impl Fn([[T; W]; H]) -> U + Copy,
) -> Result<()> {
    let (len, step, image) = (sweep.row_len(), sweep.step(), band.images.start);
    let mut lines = (0..H).map(|_| zeroed::<T>(len + (W - 1) * step)).collect::<Result<Vec<Vec<T>>>>()?;
    let top = band.rows.start as i32 - (H / 2) as i32;
    for row in 0..band.rows.len() + H - 1 {
        lines.rotate_left(1);
        // SAFETY: as the caller says.
        let source =
            |y: usize| unsafe { slice::from_raw_parts(band.inputs[0].row(image, y).cast::<T>(), len) };
        pad(sweep, top + row as i32, source, &mut lines[H - 1]);
        let Some(y) = (row + 1).checked_sub(H) else { continue };

        let taps: [[*const T; W]; H] = array::from_fn(|y| array::from_fn(|x| lines[y][x * step..].as_ptr()));
        let output = band.outputs[0].row(image, band.rows.start + y).cast::<U>();
        arch.dispatch(
            #[inline(always)]
            move || {
                for index in 0..len {
                    let mut window = [[T::zeroed(); W]; H];
                    for (cell, tap) in window.as_flattened_mut().iter_mut().zip(taps.as_flattened()) {
                        // SAFETY: each tap has `len` items after it.
                        *cell = unsafe { tap.add(index).read() };
                    }
                    // SAFETY: the row has `len` items, and is this band's.
                    unsafe { output.add(index).write(function(window)) };
                }
            },
        );
    }
    Ok(())
}

/// Fills `line` with what stands for row `y`, and its borders.
fn pad<'a, T: Item>(sweep: &Sweep, y: i32, source: impl Fn(usize) -> &'a [T], line: &mut [T]) {
    let ([across, down], step) = (sweep.axes(sweep.image.height), sweep.step());
    let fill =
        sweep.fill().map(|fill| bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&fill)[..size_of::<T>()]));
    if let Some(fill) = fill.filter(|_| !down.contains(y)) {
        return line.fill(fill);
    }
    let row = source(down.far_source(y) as usize);
    line[across.lead as usize * step..][..row.len()].copy_from_slice(row);
    for x in (-across.lead..0).chain(across.len..across.len + across.trail()) {
        let pixel = &mut line[(x + across.lead) as usize * step..][..step];
        match fill {
            Some(fill) => pixel.fill(fill),
            None => pixel.copy_from_slice(&row[across.far_source(x) as usize * step..][..step]),
        }
    }
}
