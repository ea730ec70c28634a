//! Measures a user's safe kernels beside the built-in ones and CUDA C, and writes their table in the manual.
//!
//! `cargo bench --package own --bench safe -- [--write DOCS]`

#[path = "../report"]
mod report {
    pub mod cupti;
    pub mod measure;
    pub mod nvcc;
    #[allow(dead_code, reason = "every peer here has every case")]
    pub mod peers;
    pub mod table;
}

mod blocks;
mod maps;

use anyhow::Result;
use ironwarp::{Border, DType, Device, Element, Tensor};
use report::{
    cupti::kernel_time,
    measure::{gpu, median, noise},
    table::{Table, micros, verdict},
};
use std::{env, path::Path};

/// Calls take these many sets of operands in turn, so that none is in the cache.
const SETS: usize = 8;

fn tensors<T: Element>(gpu: &Device, shape: &[usize]) -> Result<Vec<Tensor>> {
    let values = noise::<T>(shape.iter().product())?;
    (0..SETS).map(|_| Ok(gpu.tensor((&values, shape))?)).collect()
}

fn time(gpu: &Device, mut call: impl FnMut(usize) -> ironwarp::Result<()>) -> Result<f64> {
    kernel_time(|| Ok(gpu.synchronize()?), |turn| Ok(call(turn % SETS)?))
}

fn row(table: &mut Table, case: &str, own: f64, (peer, theirs): (&str, f64), goal: Option<f64>) {
    let ratio = verdict(format!("{:.2}", own / theirs), goal.is_none_or(|goal| own <= goal * theirs));
    table.row(&[
        &case,
        &micros(own),
        &peer,
        &micros(theirs),
        &ratio,
        &goal.map(|goal| goal.to_string()).unwrap_or_default(),
    ]);
}

fn arrays(gpu: &Device, table: &mut Table) -> Result<()> {
    for power in [20, 24, 28] {
        let [a, b, mut out] = [
            tensors::<f32>(gpu, &[1 << power])?,
            tensors::<f32>(gpu, &[1 << power])?,
            tensors::<f32>(gpu, &[1 << power])?,
        ];
        let built_in = time(gpu, |i| a[i].add_into(&b[i], &mut out[i]))?;
        let own = time(gpu, |i| own::add_into(gpu, &a[i], &b[i], &mut out[i]))?;
        row(table, &format!("`a + b`, 2^{power} f32"), own, ("`add`", built_in), Some(1.03));

        let mut total = Tensor::zeros(gpu, [0; 0], DType::F64)?;
        let built_in = time(gpu, |i| a[i].sum_into(.., &mut total))?;
        let own = time(gpu, |i| own::sum(gpu, &a[i]).map(drop))?;
        row(table, &format!("Sum, 2^{power} f32"), own, ("`sum`", built_in), Some(1.03));
    }
    Ok(())
}

fn stencil<T: Element>(
    (gpu, table): (&Device, &mut Table),
    (case, shape, goal): (&str, &[usize], Option<f64>),
    apply: impl Fn(&Tensor, &mut Tensor) -> ironwarp::Result<()>,
) -> Result<()> {
    let (images, mut out) = (tensors::<T>(gpu, shape)?, tensors::<T>(gpu, shape)?);
    let copy = time(gpu, |i| images[i].copy_into(&mut out[i]))?;
    row(table, case, time(gpu, |i| apply(&images[i], &mut out[i]))?, ("A copy", copy), goal);
    Ok(())
}

fn main() -> Result<()> {
    let gpu = &gpu()?;
    let mut table =
        Table::on_gpu(gpu, "Microseconds", "A user's kernel | Time | Beside | Time | Ratio | Goal");
    arrays(gpu, &mut table)?;
    maps::rows(gpu, &mut table)?;
    blocks::rows(gpu, &mut table)?;
    let laplace = |image: &Tensor, out: &mut Tensor| own::laplace_into(gpu, image, Border::Replicate, out);
    stencil::<f32>((gpu, &mut table), ("3x3 stencil, 4K f32", &[2160, 3840], Some(1.3)), laplace)?;
    stencil::<f32>((gpu, &mut table), ("The same, of 4 channels", &[2160, 3840, 4], Some(1.3)), laplace)?;
    stencil::<f32>(
        (gpu, &mut table),
        ("The same, of 1 channel and 3839 wide", &[2160, 3839], None),
        laplace,
    )?;
    let life = |cells: &Tensor, out: &mut Tensor| own::life_into(gpu, cells, Border::Wrap, out);
    stencil::<u8>((gpu, &mut table), ("Life, 8192x8192 u8", &[8192, 8192], None), life)?;

    println!("## own\n\n{table}");
    let docs = env::args().skip_while(|arg| arg != "--write").nth(1);
    docs.map_or(Ok(()), |docs| table.write(Path::new(&docs), "own"))
}
