//! A fallible `map` of an array, which the standard library has only on nightly.

use crate::error::Result;
use std::array;

/// Maps `items` in order, and stops at the first error. It allocates nothing.
pub fn try_array<T, U, const N: usize>(items: [T; N], mut map: impl FnMut(T) -> Result<U>) -> Result<[U; N]> {
    let mut results: [Option<U>; N] = array::from_fn(|_| None);
    for (result, item) in results.iter_mut().zip(items) {
        *result = Some(map(item)?);
    }
    Ok(results.map(|result| result.expect("every item has been mapped")))
}
