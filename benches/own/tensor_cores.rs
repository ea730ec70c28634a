//! The example's product on the tensor cores, beside cuBLAS through torch.

use crate::{
    report::{peers::Peers, table::Table},
    row, time,
};
use anyhow::{Result, ensure};
use ironwarp::{DType, Device, Tensor};

/// Whole tiles, edge tiles, and rows that are not aligned for `cp.async`.
const SIDES: [(usize, Option<f64>); 3] = [(4096, Some(2.0)), (4000, None), (4095, None)];

/// The rounding of a sum of up to about 100 to `f16`.
const TOLERANCE: f32 = 0.07;

pub fn rows(gpu: &Device, table: &mut Table) -> Result<()> {
    let (torch, mut rng) = (Peers::measure(&["products"])?, fastrand::Rng::with_seed(1));
    for (side, goal) in SIDES {
        // As in peers.py. The tensor cores' power, and so the clock, depends on the values.
        let mut matrix = || {
            let items: Vec<f32> = (0..side * side).map(|_| 2.0 * rng.f32() - 1.0).collect();
            gpu.tensor((&items, [side, side]))?.convert(DType::F16)
        };
        let (a, b, mut out) = (matrix()?, matrix()?, Tensor::zeros(gpu, [side, side], DType::F16)?);
        let own = time(gpu, |_| own::tensor_core_product_into(gpu, &a, &b, &mut out))?;
        let plain = own::register_tiled_product(gpu, &a.convert(DType::F32)?, &b.convert(DType::F32)?)?;
        let (ours, plain) = (out.convert(DType::F32)?.to_vec::<f32>()?, plain.to_vec::<f32>()?);
        let agrees = ours.iter().zip(plain).all(|(ours, plain)| (ours - plain).abs() <= TOLERANCE);
        ensure!(agrees, "the product on the tensor cores differs from the register-tiled one");
        let theirs = torch.time(&format!("product {side}"))?;
        row(table, &format!("Product on the tensor cores, {side}x{side} f16"), own, ("cuBLAS", theirs), goal);
    }
    Ok(())
}
