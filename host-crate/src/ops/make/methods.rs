//! The typed methods, and each one's expression.

use crate::{
    error::{Result, ensure},
    ops::{declare::Domain, expression::Expr},
    runtime::Device,
    spec::number::DType,
    tensor::{Form, Shape, Tensor, ViewMut},
};

/// The number of steps that end before `stop`.
pub fn range_len(start: f64, stop: f64, step: f64) -> Result<usize> {
    ensure!(step != 0.0, InvalidArgument, "a range's step cannot be 0");
    let steps = (stop - start) / step;
    ensure!(
        steps < Domain::LARGEST as f64,
        TooLarge,
        "steps of {step} from {start} to {stop} are too many for an array, or have no number"
    );
    // The quotient is 0 if it underflows, or if the step is infinite. The start still counts.
    Ok(if steps == 0.0 && stop != start && steps.is_sign_positive() { 1 } else { steps.ceil() as usize })
}

/// As in NumPy, the step is the difference of the first two elements, once they have been rounded to `dtype`.
pub fn range(device: &Device, start: f64, step: f64, len: usize, dtype: DType) -> Expr<'static> {
    let (index, step) = (device.index([len], 0), if len > 1 { step } else { 0.0 });
    if !dtype.is_float() {
        let first = start.trunc() as i64;
        return index * ((start + step).trunc() as i64).saturating_sub(first) + first;
    }
    let rounded = |value: f64| if dtype == DType::F64 { value } else { f64::from(value as f32) };
    index.cast(DType::F64) * rounded(rounded(start + step) - rounded(start)) + rounded(start)
}

/// `len` values from `start`, evenly spaced so that `stop` is the last, or would be the next. As in NumPy, integers are
/// rounded down.
pub fn evenly_spaced(
    device: &Device,
    [start, stop]: [f64; 2],
    len: usize,
    has_stop: bool,
    dtype: DType,
) -> Expr<'static> {
    let (index, intervals) = (device.index([len], 0), len.saturating_sub(has_stop.into()).max(1) as f64);
    let (position, step) = (index.clone().cast(DType::F64), (stop - start) / intervals);
    // A step that underflows would lose the whole distance.
    let values = start + if step == 0.0 { position / intervals * (stop - start) } else { position * step };
    let values = if has_stop && len > 1 { index.eq(len as u64 - 1).choose(stop, values) } else { values };
    if dtype.is_float() || dtype == DType::Bool { values } else { values.floor() }
}

pub fn indices_form(shape: &[usize], dtype: DType) -> Result<Form> {
    Ok(Form { dtype, shape: Shape::new(&[&[shape.len()], shape].concat())? })
}

pub fn write_indices(device: &Device, mut out: ViewMut) -> Result<()> {
    let form = out.form();
    (0..form.shape[0])
        .try_for_each(|axis| device.index(&form.shape[1..], axis).eval_into(out.reborrow().select(0, axis)?))
}

/// # Making tensors
///
/// [`Device::constant`] and [`Device::index`] give the same values as expressions, which need no memory.
///
/// ```
/// use ironwarp::{DType, Tensor};
///
/// let device = ironwarp::Device::auto()?;
/// assert_eq!(Tensor::arange(&device, 1.0, 8.0, 3.0, DType::U8)?.to_vec::<u8>()?, [1, 4, 7]);
/// assert_eq!(Tensor::linspace(&device, 0.0, 1.0, 3, DType::F32)?.to_vec::<f32>()?, [0.0, 0.5, 1.0]);
/// # Ok::<(), ironwarp::Error>(())
/// ```
impl Tensor {
    /// A tensor whose every element is the nearest of `dtype` to `value`.
    pub fn full<'a>(
        device: &Device,
        shape: impl AsRef<[usize]>,
        value: impl Into<Expr<'a>>,
        dtype: DType,
    ) -> Result<Self> {
        device.constant(shape, value).eval_as(dtype)
    }

    /// `start`, `start + step` and so on, up to but not including `stop`.
    pub fn arange(device: &Device, start: f64, stop: f64, step: f64, dtype: DType) -> Result<Self> {
        range(device, start, step, range_len(start, stop, step)?, dtype).eval_as(dtype)
    }

    /// `len` evenly spaced values, of which the first is `start` and the last is `stop`. Integers are rounded down.
    pub fn linspace(device: &Device, start: f64, stop: f64, len: usize, dtype: DType) -> Result<Self> {
        evenly_spaced(device, [start, stop], len, true, dtype).eval_as(dtype)
    }

    /// For each axis of `shape`, an array of that shape which holds each element's index along the axis. The result has
    /// one more axis, its first, which counts those arrays.
    pub fn indices(device: &Device, shape: impl AsRef<[usize]>, dtype: DType) -> Result<Self> {
        let mut grid = Self::unfilled(device, indices_form(shape.as_ref(), dtype)?)?;
        write_indices(device, grid.view_mut()?).map(|()| grid)
    }
}
