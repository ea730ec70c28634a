//! Measures a user's safe kernels beside the built-in ones and CUDA C, and writes their tables in the manual.
//!
//! `cargo bench --package own --bench safe -- [--only own|stencils|tensor-cores] [--write DOCS]`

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
mod stencils;
mod tensor_cores;

use anyhow::Result;
use ironwarp::{DType, Device, Element, Tensor};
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

fn others(gpu: &Device, table: &mut Table) -> Result<()> {
    arrays(gpu, table)?;
    maps::rows(gpu, table)?;
    blocks::rows(gpu, table)
}

fn main() -> Result<()> {
    let gpu = &gpu()?;
    let after = |option: &str| env::args().skip_while(|arg| arg != option).nth(1);
    type Rows = fn(&Device, &mut Table) -> Result<()>;
    for (section, rows) in
        [("own", others as Rows), ("stencils", stencils::rows), ("tensor-cores", tensor_cores::rows)]
    {
        if after("--only").is_none_or(|only| only == section) {
            let mut table =
                Table::on_gpu(gpu, "Microseconds", "A user's kernel | Time | Beside | Time | Ratio | Goal");
            rows(gpu, &mut table)?;
            println!("## {section}\n\n{table}");
            after("--write").map_or(Ok(()), |docs| table.write(Path::new(&docs), section))?;
        }
    }
    Ok(())
}
