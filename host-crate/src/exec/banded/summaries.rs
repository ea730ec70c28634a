//! The table in which a reduction's bands leave their partial results: for each output, a row with a slot for each band.

use super::{
    operation::{Merge, Summary},
    pitched::PitchedArray,
};
use crate::{error::Result, exec::try_array::try_array, runtime::Region};
use std::array;

/// The rows of `table`, which stand in for the outputs while the bands run.
pub fn as_outputs<const M: usize>(table: Region) -> [PitchedArray; M] {
    let bytes = table.bytes / M;
    array::from_fn(|output| PitchedArray::flat(table.part(output * bytes, bytes), size_of::<Summary>()))
}

/// Merges each row of `table`. The bands covered `elements` elements.
pub fn merge<const M: usize>(merge: &dyn Merge, table: &[Summary], elements: usize) -> Result<[Summary; M]> {
    let bands = table.len() / M;
    try_array(array::from_fn(|output| output), |output| {
        merge.merge(output, &table[output * bands..][..bands], elements)
    })
}
