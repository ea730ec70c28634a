//! Joins arrays along an axis that they have, or along a new one.

use super::{place, small_parts};
use crate::{
    error::{Result, ensure, error},
    exec,
    runtime::Device,
    spec::number::DType,
    tensor::{Form, IntoView, IntoViewMut, Shape, Tensor, View, ViewMut},
};

#[derive(Clone, Copy)]
pub struct Join {
    /// The result's axis along which the parts follow one another.
    pub axis: usize,
    /// Whether the parts lack that axis.
    pub is_new: bool,
}

impl Join {
    /// The result has the smallest type that holds every part's values.
    pub fn result(self, parts: &[Form]) -> Result<Form> {
        let Self { axis, is_new } = self;
        let first = parts.first().ok_or_else(|| error!(InvalidArgument, "there are no arrays to join"))?;
        let mut lengths = first.shape.to_vec();
        let axes = lengths.len() + usize::from(is_new);
        ensure!(axis < axes, InvalidArgument, "a result of {axes} axes has no axis {axis}");
        for (index, part) in parts.iter().enumerate() {
            let agrees = |own: usize| part.shape[own] == first.shape[own] || !is_new && own == axis;
            ensure!(
                part.shape.len() == lengths.len() && (0..lengths.len()).all(agrees),
                Mismatch,
                "array {index} has the shape {:?} and array 0 has {:?}, but {}",
                part.shape,
                first.shape,
                if is_new {
                    "a stack needs one shape".to_owned()
                } else {
                    format!("only axis {axis} may differ")
                }
            );
        }
        if is_new {
            lengths.insert(axis, parts.len());
        } else {
            lengths[axis] = parts.iter().fold(0, |sum: usize, part| sum.saturating_add(part.shape[axis]));
        }
        let dtypes: Vec<DType> = parts.iter().map(|part| part.dtype).collect();
        Ok(Form { dtype: DType::common(&dtypes), shape: Shape::new(&lengths)? })
    }

    fn result_of(self, parts: &[View]) -> Result<Form> {
        self.result(&parts.iter().map(View::form).collect::<Vec<Form>>())
    }

    pub fn run(self, device: &Device, parts: &[View], mut out: ViewMut) -> Result<()> {
        Form { dtype: out.dtype, ..self.result_of(parts)? }.check_output(out.form())?;
        if small_parts::suit(device, parts, &out.alias()) {
            return small_parts::join(device, parts, self.axis, out);
        }
        parts.iter().try_for_each(|part| exec::check_apart(part, &out.alias(), false))?;
        let mut start = 0;
        for &part in parts {
            let len = if self.is_new { 1 } else { part.shape()[self.axis] };
            let room = out.reborrow().slice(self.axis, start..start + len)?;
            place(device, part, if self.is_new { room.select(self.axis, 0)? } else { room })?;
            start += len;
        }
        Ok(())
    }

    fn produce(self, device: &Device, parts: &[View]) -> Result<Tensor> {
        let mut result = Tensor::unfilled(device, self.result_of(parts)?)?;
        self.run(device, parts, result.view_mut()?).map(|()| result)
    }
}

fn views<'a>(parts: impl IntoIterator<Item: IntoView<'a>>) -> Result<Vec<View<'a>>> {
    parts.into_iter().map(IntoView::into_view).collect()
}

/// # Joining arrays
///
/// The parts may lie in any memory. A new result has the smallest type that holds all their values, and a given output
/// may have any type.
///
/// ```
/// let device = ironwarp::Device::auto()?;
/// let (a, b) = (device.tensor(&[1_u8, 2])?, device.tensor(&[3_u8, 4])?);
/// assert_eq!(device.concatenate([&a, &b], 0)?.to_vec::<u8>()?, [1, 2, 3, 4]);
/// assert_eq!(device.stack([&a, &b], 1)?.to_vec::<u8>()?, [1, 3, 2, 4]);
/// # Ok::<(), ironwarp::Error>(())
/// ```
impl Device {
    /// The `parts`, one after another along `axis`. Their other axes have the same lengths.
    pub fn concatenate<'a>(
        &self,
        parts: impl IntoIterator<Item: IntoView<'a>>,
        axis: usize,
    ) -> Result<Tensor> {
        Join { axis, is_new: false }.produce(self, &views(parts)?)
    }

    /// As [`concatenate`](Self::concatenate), into `out`.
    pub fn concatenate_into<'a, 'b>(
        &self,
        parts: impl IntoIterator<Item: IntoView<'a>>,
        axis: usize,
        out: impl IntoViewMut<'b>,
    ) -> Result<()> {
        Join { axis, is_new: false }.run(self, &views(parts)?, out.into_view_mut()?)
    }

    /// The `parts`, which have one shape, along a new axis that is the result's `axis`.
    pub fn stack<'a>(&self, parts: impl IntoIterator<Item: IntoView<'a>>, axis: usize) -> Result<Tensor> {
        Join { axis, is_new: true }.produce(self, &views(parts)?)
    }

    /// As [`stack`](Self::stack), into `out`.
    pub fn stack_into<'a, 'b>(
        &self,
        parts: impl IntoIterator<Item: IntoView<'a>>,
        axis: usize,
        out: impl IntoViewMut<'b>,
    ) -> Result<()> {
        Join { axis, is_new: true }.run(self, &views(parts)?, out.into_view_mut()?)
    }
}
