//! Checks that several operations make.

use crate::{
    error::{Result, ensure},
    tensor::{Form, View},
};

/// For the methods on slices. `what` names the other operand.
pub fn same_len(what: &str, first: usize, other: usize) -> Result<()> {
    ensure!(first == other, Mismatch, "{what} has {other} elements, but the first input has {first}");
    Ok(())
}

/// The type and shape that two inputs share.
pub fn common_form([a, b]: &[View; 2]) -> Result<Form> {
    let (a, b) = (a.form(), b.form());
    ensure!(a.dtype == b.dtype, Mismatch, "the inputs are {} and {}; convert one of them", a.dtype, b.dtype);
    ensure!(a.shape == b.shape, Mismatch, "the inputs have the shapes {:?} and {:?}", a.shape, b.shape);
    Ok(a)
}
