//! Operations on tensors.

use crate::{
    device::{ironwarp_device, on},
    pointer::{elements, put, text},
    status::{Result, ensure, failure, ironwarp_status},
    tensor::{Shaped, from_one, ironwarp_tensor},
};
use ironwarp::{Axes, Expr, Formula, Statistic};
use std::ffi::c_char;

/// A reduction: `IRONWARP_SUM` and so on.
pub type ironwarp_statistic = u32;

/// The sum. That of integers is exact, or an error where an `int64_t` cannot hold it.
pub const IRONWARP_SUM: ironwarp_statistic = 1;
/// The mean.
pub const IRONWARP_MEAN: ironwarp_statistic = 2;
/// The population variance.
pub const IRONWARP_VAR: ironwarp_statistic = 3;
/// The population standard deviation.
pub const IRONWARP_STD: ironwarp_statistic = 4;
/// The least element, or the first NaN.
pub const IRONWARP_MIN: ironwarp_statistic = 5;
/// The greatest element, or the first NaN.
pub const IRONWARP_MAX: ironwarp_statistic = 6;
/// The lowest index of the least element, or of a NaN. Over several axes, it counts row by row among those.
pub const IRONWARP_ARGMIN: ironwarp_statistic = 7;
/// The same for the greatest.
pub const IRONWARP_ARGMAX: ironwarp_statistic = 8;

pub(crate) fn statistic_of(code: ironwarp_statistic) -> Result<Statistic> {
    Ok(match code {
        IRONWARP_SUM => Statistic::Sum,
        IRONWARP_MEAN => Statistic::Mean,
        IRONWARP_VAR => Statistic::Var,
        IRONWARP_STD => Statistic::Std,
        IRONWARP_MIN => Statistic::Min,
        IRONWARP_MAX => Statistic::Max,
        IRONWARP_ARGMIN => Statistic::ArgMin,
        IRONWARP_ARGMAX => Statistic::ArgMax,
        _ => Err(failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "`statistic` has the unknown value {code}"))?,
    })
}

/// Copies between two tensors of one type and shape, whatever their strides and wherever they lie.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_tensor_copy(
    device: *const ironwarp_device,
    x: ironwarp_tensor,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { from_one(device, [&x, &out], |device, x, out| Ok(device.copy_view(x, out)?)) }
}

/// Works out a formula such as "sqrt(a*a + b*b)" or "mean((a - b)^2, axis=0)" in one pass. `a`, `b` and so on are the
/// `count` inputs, which broadcast as in NumPy. `out` may have any type, and an integer is rounded and saturates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_calc(
    device: *const ironwarp_device,
    formula: *const c_char,
    inputs: *const ironwarp_tensor,
    count: usize,
    out: ironwarp_tensor,
) -> ironwarp_status {
    const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
    // SAFETY: the header's contract.
    unsafe {
        on(device, |device| {
            let formula: Formula = text(formula, "formula")?.parse()?;
            ensure!(
                count <= NAMES.len(),
                IRONWARP_ERROR_TOO_LARGE,
                "a formula has at most 8 inputs, not {count}"
            );
            let inputs = elements(inputs, count, "inputs")?.iter().zip(NAMES);
            let inputs: Vec<Shaped> =
                inputs.map(|(input, name)| input.shaped(name)).collect::<Result<_>>()?;
            out.shaped("out")?.write(&inputs, |out| {
                let borrows = inputs.iter().map(Shaped::read).collect::<Result<Vec<_>>>()?;
                let exprs: Vec<Expr> =
                    borrows.iter().map(|input| Ok(device.expr(input.view()?))).collect::<Result<_>>()?;
                Ok(formula.eval_into(&exprs, out)?)
            })
        })
    }
}

/// Reduces `count` of the axes of `x`, where -1 is the last, or with a count of 0 all of them. `out` has the other
/// axes. It may have any type, and gets the nearest values that it can hold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_reduce(
    device: *const ironwarp_device,
    statistic: ironwarp_statistic,
    x: ironwarp_tensor,
    axes: *const isize,
    count: usize,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            let axes = if count == 0 { Axes::from(..) } else { Axes::signed(elements(axes, count, "axes")?) };
            Ok(device.expr(x).reduce_into(statistic_of(statistic)?, axes, out)?)
        })
    }
}

/// The running sum along `axis`, where -1 is the last. `out` has the shape of `x`. It is `IRONWARP_I64` for integers,
/// `IRONWARP_F64` for that type, and `IRONWARP_F32` for other floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_cumsum(
    device: *const ironwarp_device,
    x: ironwarp_tensor,
    axis: isize,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            Ok(device.cumsum(x, Axes::signed(&[axis]).among(x.shape())?[0], out)?)
        })
    }
}

/// The value below which the share `q` of all the elements lies, interpolated as in NumPy: 0.5 gives the median.
/// It waits for the GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_quantile(
    device: *const ironwarp_device,
    x: ironwarp_tensor,
    q: f64,
    out: *mut f64,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        on(device, |device| put(out, f64::NAN, || Ok(device.quantile(x.shaped("x")?.read()?.view()?, q)?)))
    }
}
