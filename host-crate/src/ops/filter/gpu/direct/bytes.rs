//! Weights as a kernel reads them from memory.

use crate::{ops::filter::spec::zeros, spec::number::DType};

/// `numbers` as `f32` or `f64`.
pub fn as_bytes(numbers: impl Iterator<Item = f64>, dtype: DType) -> Vec<u8> {
    match dtype {
        DType::F32 => numbers.flat_map(|number| zeros::rounded::<f32>(number).to_le_bytes()).collect(),
        _ => numbers.flat_map(f64::to_le_bytes).collect(),
    }
}
