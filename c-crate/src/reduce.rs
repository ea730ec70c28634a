//! Reductions. Each writes to a slice, so that its result may stay on the device.

use crate::{
    device::{ironwarp_device, on},
    element::with_type,
    slice::ironwarp_slice,
    status::ironwarp_status,
};

/// Calls a method of one input, which has one of `$types`. The method decides the type of `out`.
macro_rules! reduce {
    ($device:ident.$method:ident($x:ident, $out:ident), $types:tt) => {{
        let (x, out) = ($x.operand("x")?, $out.operand("out")?);
        with_type!($types T = x.element, "x" => {
            let mut out = out.write(&[&x])?;
            Ok($device.$method(x.read::<T>()?.get()?, out.get()?)?)
        })
    }};
}

/// The sum, into one element: `IRONWARP_F64` for floats, `IRONWARP_U64` for unsigned and `IRONWARP_I64` for signed
/// integers. An integer sum is exact or an error. If `x` and `out` are both on a GPU, that error comes from
/// `ironwarp_device_synchronize`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_sum(
    device: *const ironwarp_device,
    x: ironwarp_slice,
    out: ironwarp_slice,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { on(device, |device| reduce!(device.sum_into(x, out), element)) }
}

/// The mean, into one `IRONWARP_F64`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_mean(
    device: *const ironwarp_device,
    x: ironwarp_slice,
    out: ironwarp_slice,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { on(device, |device| reduce!(device.mean_into(x, out), element)) }
}

/// The population variance, into one `IRONWARP_F64`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_var(
    device: *const ironwarp_device,
    x: ironwarp_slice,
    out: ironwarp_slice,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { on(device, |device| reduce!(device.var_into(x, out), element)) }
}

/// The population standard deviation, into one `IRONWARP_F64`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_std(
    device: *const ironwarp_device,
    x: ironwarp_slice,
    out: ironwarp_slice,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { on(device, |device| reduce!(device.std_into(x, out), element)) }
}

/// The least element, or the first NaN, into one element of the same type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_min(
    device: *const ironwarp_device,
    x: ironwarp_slice,
    out: ironwarp_slice,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { on(device, |device| reduce!(device.min_into(x, out), element)) }
}

/// The greatest element, or the first NaN, into one element of the same type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_max(
    device: *const ironwarp_device,
    x: ironwarp_slice,
    out: ironwarp_slice,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { on(device, |device| reduce!(device.max_into(x, out), element)) }
}

/// The lowest index of the least element, or of a NaN, into one `IRONWARP_U64`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_argmin(
    device: *const ironwarp_device,
    x: ironwarp_slice,
    out: ironwarp_slice,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { on(device, |device| reduce!(device.argmin_into(x, out), element)) }
}

/// The lowest index of the greatest element, or of a NaN, into one `IRONWARP_U64`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_argmax(
    device: *const ironwarp_device,
    x: ironwarp_slice,
    out: ironwarp_slice,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { on(device, |device| reduce!(device.argmax_into(x, out), element)) }
}

/// How often each value occurs, into 256 `IRONWARP_U64` for `IRONWARP_U8`, or 65536 for `IRONWARP_U16`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_histogram(
    device: *const ironwarp_device,
    x: ironwarp_slice,
    out: ironwarp_slice,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { on(device, |device| reduce!(device.histogram_into(x, out), [u8, u16])) }
}

/// The sum of `a[i] * b[i]`, with a result like that of `ironwarp_sum`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_dot(
    device: *const ironwarp_device,
    a: ironwarp_slice,
    b: ironwarp_slice,
    out: ironwarp_slice,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        on(device, |device| {
            let (a, b, out) = (a.operand("a")?, b.operand("b")?, out.operand("out")?);
            with_type!(element T = a.element, "a" => {
                let mut out = out.write(&[&a, &b])?;
                Ok(device.dot_into(a.read::<T>()?.get()?, b.read()?.get()?, out.get()?)?)
            })
        })
    }
}
