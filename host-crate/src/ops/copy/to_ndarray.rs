//! Tensors as `ndarray`'s arrays.

use crate::{
    error::{Result, error},
    tensor::{Element, Tensor},
};
use ndarray::{Array, ArrayD, Dimension};

/// # To `ndarray`
impl Tensor {
    /// Waits for the elements, and returns them as an array, such as an `Array3<u8>` or an `ArrayD<f32>`, that has
    /// their type and their number of axes.
    pub fn to_ndarray<T: Element, D: Dimension>(&self) -> Result<Array<T, D>> {
        let array = ArrayD::from_shape_vec(self.shape(), self.to_vec()?);
        array.and_then(ArrayD::into_dimensionality).map_err(|_| {
            let axes = D::NDIM.map_or("any".to_owned(), |axes| axes.to_string());
            error!(Mismatch, "a tensor of shape {:?} is no array of {axes} axes", self.shape())
        })
    }
}
