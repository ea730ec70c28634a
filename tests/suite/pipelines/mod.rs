//! Pipelines give what the typed methods give, whole or in parts, run or replayed.

mod operations;
mod parts;
mod planning;

use crate::support::noise;
use fastrand::Rng;
use ironwarp::{DType, Device, Tensor};

/// Whole levels from 0 to 255, in any type.
fn levels(device: &Device, shape: &[usize], dtype: DType, seed: u64) -> Tensor {
    let bytes: Vec<u8> = noise(&mut Rng::with_seed(seed), shape.iter().product());
    device.tensor((&bytes, shape)).unwrap().convert(dtype).unwrap()
}

/// The type, the shape and the bits of the values.
fn contents(tensor: &Tensor) -> (DType, Vec<usize>, Vec<u64>) {
    let values = tensor.convert(DType::F64).unwrap().to_vec::<f64>().unwrap();
    (
        tensor.dtype(),
        tensor.shape().to_vec(),
        values.into_iter().map(|value| (value + 0.0).to_bits()).collect(),
    )
}
