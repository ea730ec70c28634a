//! Stencils beside a copy, and reductions along axes beside the built-in sum.

use crate::{report::table::Table, row, tensors, time};
use anyhow::{Result, ensure};
use ironwarp::{Border, Device, Tensor, View, ViewMut};

const VOLUME: &[usize] = &[256, 512, 512];
/// The elements of each array, of which a case takes the first.
const LEN: usize = 1 << 26;
const GOAL: Option<f64> = Some(1.3);

type Stencil<'a> = &'a dyn Fn(View, ViewMut) -> ironwarp::Result<()>;

pub fn rows(gpu: &Device, table: &mut Table) -> Result<()> {
    let (floats, mut out) = (tensors::<f32>(gpu, &[LEN])?, tensors::<f32>(gpu, &[LEN])?);
    let border = Border::Replicate;
    let laplace: Stencil = &|u, out| own::laplace_into(gpu, u, border, out);
    let seven_points: Stencil = &|u, out| own::seven_points_into(gpu, u, border, out);
    let cases: [(&str, &[usize], Option<f64>, Stencil); 10] = [
        ("3x3 stencil of an array, 4K f32", &[2160, 3840], GOAL, laplace),
        ("The same, of 4 channels", &[2160, 3840, 4], GOAL, laplace),
        ("The same, of 1 channel and 3839 wide", &[2160, 3839], None, laplace),
        ("5-point stencil of a `Window`, 4K f32", &[2160, 3840], None, &|u, out| {
            own::five_points_into(gpu, u, border, out)
        }),
        ("7-point stencil, 256x512x512 f32", VOLUME, GOAL, seven_points),
        ("The same, with a constant border", VOLUME, GOAL, &|u, out| {
            own::seven_points_into(gpu, u, Border::Constant(0.0), out)
        }),
        ("The same, 255x511x513", &[255, 511, 513], None, seven_points),
        ("The same, 3x4096x4096", &[3, 4096, 4096], None, seven_points),
        ("The same, 2048x2048x15", &[2048, 2048, 15], None, seven_points),
        ("27-point stencil, 256x512x512 f32", VOLUME, None, &|u, out| own::box_sum_into(gpu, u, border, out)),
    ];
    for (case, shape, goal, stencil) in cases {
        let copy = time_stencil(gpu, (&floats, &mut out), shape, &|from, to| gpu.copy_view(from, to))?;
        row(table, case, time_stencil(gpu, (&floats, &mut out), shape, stencil)?, ("A copy", copy), goal);
    }
    check_volume(gpu, &floats[0])?;
    two_fields(gpu, table, &floats, &mut out)?;
    life(gpu, table)?;
    reductions(gpu, table, &floats)
}

fn shaped(array: &Tensor, shape: &[usize]) -> ironwarp::Result<Tensor> {
    array.slice(0, ..shape.iter().product::<usize>())?.reshape(shape)
}

fn shaped_mut<'a>(array: &'a mut Tensor, shape: &[usize]) -> ironwarp::Result<ViewMut<'a>> {
    array.view_mut()?.slice(0, ..shape.iter().product::<usize>())?.reshape(shape)
}

fn time_stencil(
    gpu: &Device,
    (inputs, out): (&[Tensor], &mut [Tensor]),
    shape: &[usize],
    stencil: Stencil,
) -> Result<f64> {
    time(gpu, |i| stencil(shaped(&inputs[i], shape)?.view(), shaped_mut(&mut out[i], shape)?))
}

fn check_volume(gpu: &Device, floats: &Tensor) -> Result<()> {
    let (shape, border) = ([255, 511, 513], Border::Reflect101);
    let volume = shaped(floats, &shape)?;
    let on_cpu = own::seven_points(&Device::cpu(), (&volume.to_vec::<f32>()?, shape), border)?;
    let on_gpu = own::seven_points(gpu, &volume, border)?;
    ensure!(on_gpu.to_vec::<f32>()? == on_cpu.to_vec::<f32>()?, "the GPU's stencil differs from the CPU's");
    Ok(())
}

fn two_fields(gpu: &Device, table: &mut Table, fields: &[Tensor], out: &mut [Tensor]) -> Result<()> {
    let copy = time(gpu, |i| fields[i].copy_into(&mut out[i]))?;
    let own = time(gpu, |i| {
        let first = 2 * i % fields.len();
        let [u, v] = [shaped(&fields[first], VOLUME)?, shaped(&fields[first + 1], VOLUME)?];
        let [next_u, next_v, ..] = &mut out[first..] else { unreachable!("the arrays come in pairs") };
        own::react_into(gpu, &u, &v, Border::Wrap, shaped_mut(next_u, VOLUME)?, shaped_mut(next_v, VOLUME)?)
    })?;
    row(table, "7-point stencil of two such fields", own, ("Two copies", 2.0 * copy), None);
    Ok(())
}

fn life(gpu: &Device, table: &mut Table) -> Result<()> {
    let (cells, mut out) = (tensors::<u8>(gpu, &[8192, 8192])?, tensors::<u8>(gpu, &[8192, 8192])?);
    let copy = time(gpu, |i| cells[i].copy_into(&mut out[i]))?;
    let own = time(gpu, |i| own::life_into(gpu, &cells[i], Border::Wrap, &mut out[i]))?;
    row(table, "Life, 8192x8192 u8", own, ("A copy", copy), None);
    Ok(())
}

fn reductions(gpu: &Device, table: &mut Table, arrays: &[Tensor]) -> Result<()> {
    let cases: [(&[usize], &[usize]); 9] = [
        (&[1 << 24, 3], &[1]),
        (&[1 << 22, 16], &[1]),
        (&[1 << 16, 1001], &[1]),
        (&[8192, 8192], &[1]),
        (&[4, 1 << 24], &[1]),
        (&[4, 1 << 24], &[0]),
        (&[8192, 8191], &[0]),
        (&[1 << 24, 3], &[0]),
        (&[64, 256, 64, 64], &[0, 2, 3]),
    ];
    for (shape, axes) in cases {
        let inputs =
            arrays.iter().map(|array| shaped(array, shape)).collect::<ironwarp::Result<Vec<Tensor>>>()?;
        let mut out = own::sum_along(gpu, &inputs[0], axes)?;
        let built_in = time(gpu, |i| inputs[i].sum_into(axes, &mut out))?;
        let own = time(gpu, |i| own::sum_along_into(gpu, &inputs[i], axes, &mut out))?;
        row(table, &format!("Sum of {shape:?} f32 along {axes:?}"), own, ("`sum`", built_in), None);
    }
    Ok(())
}
