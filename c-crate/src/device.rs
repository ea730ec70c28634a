//! Opening and describing devices.

use crate::{
    pointer::{borrow, borrow_mut, checked, create, free, put},
    status::{Result, c_string, failure, guard, ironwarp_status},
};
use ironwarp::Device;
use std::{
    ffi::{CStr, CString, c_char},
    ptr,
};

/// The CPU, or a GPU and a stream of work on it. Threads may share it.
pub struct ironwarp_device {
    inner: Device,
    info: ironwarp_device_info,
    /// What `info` points to.
    _texts: [CString; 3],
}

/// Facts about a device, which owns them. Later releases may add fields at the end.
#[repr(C)]
pub struct ironwarp_device_info {
    /// "cpu" or "gpu:N", as `ironwarp_device_open` takes it.
    pub name: *const c_char,
    /// The GPU's product name, or "CPU".
    pub product: *const c_char,
    /// Why "auto" chose the CPU, or "".
    pub fallback_reason: *const c_char,
    /// The GPU's memory in bytes, or 0 for the CPU.
    pub memory: usize,
    /// The GPU's number, or -1 for the CPU.
    pub gpu_index: i32,
    /// The GPU's compute capability as ten times major plus minor, or 0 for the CPU.
    pub compute_capability: u32,
}

impl ironwarp_device {
    pub(crate) fn new(inner: Device) -> Self {
        let gpu = inner.gpu_info();
        let reason = inner.fallback_reason().map(ToString::to_string).unwrap_or_default();
        let texts = [inner.to_string().as_str(), gpu.map_or("CPU", |gpu| gpu.name()), &reason].map(c_string);
        let (major, minor) = gpu.map_or((0, 0), |gpu| gpu.compute_capability());
        let info = ironwarp_device_info {
            name: texts[0].as_ptr(),
            product: texts[1].as_ptr(),
            fallback_reason: texts[2].as_ptr(),
            memory: gpu.map_or(0, |gpu| gpu.memory()),
            gpu_index: gpu.map_or(-1, |gpu| gpu.index() as i32),
            compute_capability: 10 * major + minor,
        };
        Self { inner, info, _texts: texts }
    }
}

/// Runs the body of an exported function on `device`, which is null or valid.
pub(crate) unsafe fn on(
    device: *const ironwarp_device,
    body: impl FnOnce(&Device) -> Result<()>,
) -> ironwarp_status {
    // SAFETY: the caller vouches for it.
    guard(|| body(unsafe { inner(device) }?))
}

pub(crate) unsafe fn inner<'a>(device: *const ironwarp_device) -> Result<&'a Device> {
    // SAFETY: the caller vouches for it.
    unsafe { borrow(device, "device") }.map(|device| &device.inner)
}

fn open(name: &str) -> Result<Device> {
    Ok(match (name, name.strip_prefix("gpu:").map(str::parse)) {
        ("auto", _) => Device::auto()?,
        ("cpu", _) => Device::cpu(),
        ("gpu", _) => {
            let device = Device::auto()?;
            device.fallback_reason().cloned().map_or(Ok(device), Err)?
        }
        (_, Some(Ok(index))) => Device::gpu(index)?,
        _ => Err(failure!(
            IRONWARP_ERROR_INVALID_ARGUMENT,
            "`{name}` is no device: use auto, cpu, gpu or gpu:N"
        ))?,
    })
}

/// Counts the GPUs, including any that are too old. If there is none, the error says why.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_gpu_count(out: *mut usize) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe { put(out, 0, || Ok(Device::gpus()?.len())) })
}

/// Opens "cpu"; "gpu:N", counted from 0; "gpu", the first that works; or "auto", which is that or else the CPU.
/// Each opening of a GPU has a stream of its own, and may use the buffers of the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_device_open(
    name: *const c_char,
    out: *mut *mut ironwarp_device,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        create(out, || {
            open(&CStr::from_ptr(checked(name, 1, "name")?).to_string_lossy()).map(ironwarp_device::new)
        })
    })
}

/// Frees a device. Its buffers stay valid, and keep the GPU open until they are freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_device_free(device: *mut ironwarp_device) {
    // SAFETY: the header's contract.
    unsafe { free(device) }
}

/// Points `*out` at facts that last as long as the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_device_describe(
    device: *const ironwarp_device,
    out: *mut *const ironwarp_device_info,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe { put(out, ptr::null(), || Ok(&raw const borrow(device, "device")?.info)) })
}

/// Gives the device threads of its own, to work on the CPU or to feed a GPU. No other call may be using it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_device_set_threads(
    device: *mut ironwarp_device,
    threads: usize,
) -> ironwarp_status {
    guard(|| {
        // SAFETY: the header's contract.
        let device = unsafe { borrow_mut(device, "device") }?;
        device.inner = device.inner.clone().with_threads(threads)?;
        Ok(())
    })
}

/// The bytes of GPU memory that no program holds, or 0 for the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_device_available_memory(
    device: *const ironwarp_device,
    out: *mut usize,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe { put(out, 0, || Ok(inner(device)?.free_memory()?.unwrap_or(0))) })
}

/// Hands the memory of freed buffers, which is kept for reuse, back to the driver.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_device_trim(device: *const ironwarp_device) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe { inner(device) }.map(Device::trim))
}

/// Waits for the work that the device has been given, and reports a failure in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_device_synchronize(device: *const ironwarp_device) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { on(device, |device| Ok(device.synchronize()?)) }
}
