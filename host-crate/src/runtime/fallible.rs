//! Host allocations whose size comes from the input. They fail as errors, where a plain `Vec` would abort the process.

use crate::error::{Result, error};
use std::hint::black_box;

/// An upper estimate of the bookkeeping for one member of a batch: its views, headers and outcome.
const MEMBER_BYTES: usize = 4096;
/// Smaller requests are not probed. A process that cannot get this much aborts on its next small allocation anyway.
const LEAST_PROBED: usize = 1 << 20;

/// As [`Vec::reserve`].
pub fn reserve<T>(values: &mut Vec<T>, additional: usize) -> Result<()> {
    let bytes = values.len().saturating_add(additional).saturating_mul(size_of::<T>());
    values
        .try_reserve(additional)
        .map_err(|_| error!(OutOfMemory, "the host has no memory for {bytes} bytes"))
}

/// As [`Vec::with_capacity`].
pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut values: Vec<T> = Vec::new();
    reserve(&mut values, capacity).map(|()| values)
}

/// As [`Iterator::collect`].
pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut values: Vec<T> = with_capacity(items.len())?;
    values.extend(items);
    Ok(values)
}

/// Fails unless `bytes` could be allocated now. It goes before many small allocations that cannot fail by themselves.
pub fn probe(bytes: usize) -> Result<()> {
    if bytes < LEAST_PROBED {
        return Ok(());
    }
    // The optimiser may otherwise remove an unused allocation, and assume that it succeeded.
    with_capacity::<u8>(bytes).map(|room| drop(black_box(room)))
}

/// [`probe`] for the bookkeeping of a batch of so many `members`.
pub fn probe_batch(members: usize) -> Result<()> {
    probe(members.saturating_mul(MEMBER_BYTES))
}
