//! Linear filters of tensors.

use crate::{
    device::ironwarp_device,
    filter::{border_of, ironwarp_border, ironwarp_filter},
    pointer::{borrow, checked, elements},
    status::{Result, failure, guard, ironwarp_status},
    tensor::{from_one, ironwarp_tensor},
};
use ironwarp::{Axes, Filter, Stencil, Taps, fallible};

/// The weights along one axis. Fields that are zero centre them and give a replicated border.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ironwarp_taps {
    /// Of the tensor, where -1 is the last.
    pub axis: isize,
    /// Those of a correlation, in host memory.
    pub weights: *const f64,
    /// How many there are.
    pub len: usize,
    /// How far the anchor lies after weight `len / 2`, as SciPy's `origin`.
    pub origin: isize,
    /// What lies beyond the ends of the axis.
    pub border: ironwarp_border,
    /// That of a constant border. It is finite, and the same on all the axes that have one.
    pub value: f64,
}

/// The weight of `len` that `origin` makes the anchor.
fn anchor(len: usize, origin: isize) -> Result<usize> {
    let place = (len / 2).checked_add_signed(origin).filter(|&place| place < len);
    place.ok_or_else(|| {
        failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "the origin {origin} is not within {len} weights")
    })
}

/// Filters `x` into `out`, which has its shape. Each is `IRONWARP_U8`, `_U16`, `_I16`, `_F16`, `_F32` or `_F64`. Values are
/// not rescaled, and are rounded once.
///
/// One axis is a row, and two are a grey image. With more, the last three are rows, columns and any number of channels.
/// To a filter with a depth, three axes are a grey volume; with more, the slices come before the rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_tensor(
    device: *const ironwarp_device,
    filter: *const ironwarp_filter,
    x: ironwarp_tensor,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            Ok(device.filter_view(x, out, &borrow(filter, "filter")?.inner)?)
        })
    }
}

/// The same, with one of the `count` filters for each image of a batch, whose last axis is the channels even if there is
/// one. The filters are alike in border and alpha, and have no depth.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_each(
    device: *const ironwarp_device,
    filters: *const *const ironwarp_filter,
    count: usize,
    x: ironwarp_tensor,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            fallible::probe_batch(count)?;
            let own = |&filter: &*const ironwarp_filter| Ok(borrow(filter, "filters[i]")?.inner.clone());
            let filters: Vec<Filter> =
                elements(filters, count, "filters")?.iter().map(own).collect::<Result<_>>()?;
            Ok(device.filter_each(x, out, &filters)?)
        })
    }
}

/// The same, with a Gaussian blur of `IRONWARP_LIKE_DEFAULT` for each of the `count` sigmas.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_blur_each(
    device: *const ironwarp_device,
    sigmas: *const f64,
    count: usize,
    x: ironwarp_tensor,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            Ok(device.filter_each(x, out, &Filter::gaussians(elements(sigmas, count, "sigmas")?)?)?)
        })
    }
}

/// `x + amount * (x - blur x)` in every channel, rounded once. The tensors are as for `ironwarp_filter_tensor`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_sharpen(
    device: *const ironwarp_device,
    blur: *const ironwarp_filter,
    amount: f64,
    x: ironwarp_tensor,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            Ok(device.sharpen(x, out, &borrow(blur, "blur")?.inner, amount)?)
        })
    }
}

/// A separable filter along `count` different axes, rounded once. The types are as for `ironwarp_filter_tensor`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_along(
    device: *const ironwarp_device,
    taps: *const ironwarp_taps,
    count: usize,
    x: ironwarp_tensor,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            let mut all: Vec<(usize, Taps)> = Vec::new();
            for given in elements(taps, count, "taps")? {
                let own = Taps::new(elements(given.weights, given.len, "weights")?)?
                    .with_anchor(anchor(given.len, given.origin)?)?
                    .with_border(border_of(given.border, given.value)?);
                all.push((Axes::signed(&[given.axis]).among(x.shape())?[0], own));
            }
            Ok(device.filter_along(x, out, &all)?)
        })
    }
}

/// Writes the `2 * radius + 1` weights of a Gaussian or of its derivative, for `ironwarp_taps`. They are those of SciPy's
/// `gaussian_filter1d`. A sigma of 0 gives a 1 among zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_gaussian_weights(
    sigma: f64,
    order: usize,
    radius: usize,
    out: *mut f64,
) -> ironwarp_status {
    guard(|| {
        let taps = Taps::gaussian_derivative(sigma, order, radius)?;
        let (out, weights) = (checked(out, 2 * radius + 1, "out")?, taps.weights());
        // SAFETY: the header's contract. The weights are as many, or just the middle one.
        unsafe {
            out.write_bytes(0, 2 * radius + 1);
            out.add(radius - taps.anchor()).copy_from_nonoverlapping(weights.as_ptr(), weights.len());
        }
        Ok(())
    })
}

/// SciPy's `correlate`, with a general kernel of as many axes as `x`. Its `weights` are in host memory, row by row, and
/// `size` has its length along each axis. `origins` is as in `ironwarp_taps` for each axis, or null to centre it. Only a
/// constant border uses `value`. The types are as for `ironwarp_filter_tensor`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_correlate(
    device: *const ironwarp_device,
    weights: *const f64,
    size: *const usize,
    origins: *const isize,
    border: ironwarp_border,
    value: f64,
    x: ironwarp_tensor,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            let size = elements(size, x.shape().len(), "size")?;
            let count = size.iter().fold(1, |count: usize, &len| count.saturating_mul(len));
            let mut stencil = Stencil::new(size, elements(weights, count, "weights")?)?;
            if !origins.is_null() {
                let origins = elements(origins, size.len(), "origins")?;
                let places = size.iter().zip(origins).map(|(&len, &origin)| anchor(len, origin));
                stencil = stencil.with_anchor(places.collect::<Result<Vec<usize>>>()?)?;
            }
            Ok(device.correlate(x, out, &stencil.with_border(border_of(border, value)?))?)
        })
    }
}
