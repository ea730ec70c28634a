//! Operations on data with missing samples.

use crate::{
    device::ironwarp_device,
    filter::ironwarp_filter,
    pointer::{borrow, elements},
    resize::{crops_of, ironwarp_crop, ironwarp_resizing},
    status::ironwarp_status,
    tensor::{from_one, ironwarp_tensor},
    tensor_ops::{ironwarp_statistic, statistic_of},
};
use ironwarp::{Axes, Missing, Resizer};

/// As `ironwarp_filter_tensor`, where samples that equal `missing`, and NaN, are missing. A blur weighs the valid samples
/// alone. Under any other kernel, a result that depends on a missing sample is missing. `out` has `missing` in its holes
/// and nowhere else, so its type must hold that value. The call waits for the GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_valid(
    device: *const ironwarp_device,
    filter: *const ironwarp_filter,
    x: ironwarp_tensor,
    missing: f64,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            Ok(device.filter_valid(x, out, &borrow(filter, "filter")?.inner, Missing::new(missing))?)
        })
    }
}

/// As `ironwarp_resize`, with `missing` as for `ironwarp_filter_valid`. A result is missing where the sample under its
/// centre is. The other results weigh the valid samples alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_resize_valid(
    device: *const ironwarp_device,
    resizing: *const ironwarp_resizing,
    x: ironwarp_tensor,
    crop: *const ironwarp_crop,
    missing: f64,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            let resizer = borrow(resizing, "resizing")?.resizer(out.shape())?;
            let resizer = crops_of(crop, 1)?.into_iter().fold(resizer, Resizer::with_crop);
            Ok(device.resize_valid(x, out, &resizer, Missing::new(missing))?)
        })
    }
}

/// As `ironwarp_reduce`, with `missing` as for `ironwarp_filter_valid`. Missing samples are skipped, and a result with no
/// valid sample is missing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_reduce_valid(
    device: *const ironwarp_device,
    statistic: ironwarp_statistic,
    x: ironwarp_tensor,
    axes: *const isize,
    count: usize,
    missing: f64,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            let axes = if count == 0 { Axes::from(..) } else { Axes::signed(elements(axes, count, "axes")?) };
            Ok(device.reduce_valid(x, out, statistic_of(statistic)?, axes, Missing::new(missing))?)
        })
    }
}
