//! Spans from other libraries' arrays, and back.

use crate::{
    device::Device,
    element::Element,
    failure::{Failure, Result, ensure, failure},
    fork::ProcessBound,
    memory::Memory,
    span::{Layout, Span},
};
use dlpark::{
    DlpackFlags, Managed, ManagedTensorBase,
    ffi::{DLDevice, DLDeviceType, DLManagedTensor, DLManagedTensorVersioned},
    metadata::Dynamic,
    python::{
        DlpackStream, ImportedDlpack, StreamArg,
        consumer::{exchange::ExchangeApi, stream},
        from_dlpack,
    },
    tensor::TensorRef,
};
use pyo3::prelude::*;
use std::{cell::Cell, ffi::c_void, sync::Arc};

fn gpu_of(device: DLDevice) -> Result<Option<usize>> {
    match device.device_type {
        DLDeviceType::CPU | DLDeviceType::CUDAHOST => Ok(None),
        DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => Ok(Some(device.device_id as usize)),
        DLDeviceType(other) => Err(failure!(
            PyNotImplementedError,
            "the array is neither on the host nor on an NVIDIA GPU; its DLPack device type is {other}"
        )),
    }
}

/// Asks for an array on its producer's current stream, which that names if it has DLPack's C exchange API.
struct CurrentStream(Cell<Option<usize>>);

// SAFETY: work on the producer's own stream needs no ordering.
unsafe impl DlpackStream for CurrentStream {
    fn as_python_arg(&self, _: Python, device: DLDevice) -> PyResult<StreamArg> {
        Ok(if gpu_of(device)?.is_some() { stream::no_sync() } else { stream::none() })
    }

    unsafe fn wait_for_producer(&self, _: DLDevice, producer: *mut c_void) -> PyResult<bool> {
        self.0.set(Some(producer as usize));
        Ok(true)
    }
}

/// The elements of `tensor`, and their GPU.
fn layout_of(tensor: &TensorRef) -> Result<(Layout, Option<usize>)> {
    let element = Element::of_dlpack(tensor.dtype())?;
    // CuPy up to 14 divides a stride in bytes by the element's size as unsigned numbers, which makes a negative one huge.
    // Multiplying back restores its sign, and leaves any stride that real memory can have as it is.
    let size = element.size() as isize;
    let signed = |&stride: &i64| (stride as isize).wrapping_mul(size) / size;
    let layout = Layout {
        origin: tensor.data_ptr() as u64 + tensor.byte_offset(),
        element,
        shape: tensor.shape().iter().map(|&len| len as usize).collect(),
        strides: tensor.strides_or_compact().map_err(malformed)?.iter().map(signed).collect(),
    };
    Ok((layout, gpu_of(tensor.device())?))
}

fn malformed(why: dlpark::tensor::Error) -> Failure {
    failure!(PyBufferError, "{why}")
}

fn span_of(imported: ImportedDlpack) -> Result<Span> {
    let (layout, gpu) = layout_of(&imported.validate().map_err(malformed)?)?;
    let is_read_only = imported.flags().contains(DlpackFlags::READ_ONLY);
    Ok(Span { memory: Arc::new(Memory::borrowed(imported, layout.addresses()?, gpu)), layout, is_read_only })
}

/// The memory of an `array` that has DLPack's C exchange API, and its library's current stream. It is quicker than
/// [`borrow_current`], but the span does not keep the memory alive, and must not outlive the caller's hold on `array`.
pub fn view_of(array: &Bound<PyAny>) -> Result<(Span, usize)> {
    let api = ExchangeApi::from_object(array.as_borrowed())?;
    let api = api.ok_or_else(|| failure!(PyBufferError, "the array's library has no C exchange API"))?;
    api.with_tensor_view_no_sync(array.as_borrowed(), |tensor, stream| {
        // SAFETY: the producer has just described its array in `tensor`.
        let (layout, gpu) = layout_of(&unsafe { TensorRef::from_raw(tensor) }.map_err(malformed)?)?;
        let memory = Arc::new(Memory::unowned(layout.addresses()?, gpu));
        Ok((Span { memory, layout, is_read_only: false }, stream as usize))
    })?
}

/// The memory in a capsule. It is ready on the first stream that uses it.
#[pyfunction]
#[pyo3(signature = (capsule, may_copy = true))]
pub fn borrow(capsule: &Bound<PyAny>, may_copy: bool) -> Result<Span> {
    let imported = from_dlpack(capsule.as_borrowed(), None, None)?;
    ensure!(
        may_copy || !imported.flags().contains(DlpackFlags::IS_COPIED),
        PyValueError,
        "the array's library can give only a copy of it, which copy=False forbids"
    );
    span_of(imported)
}

/// The memory of an `array` of DLPack 1.0, ready on its library's current stream, and that stream if the library names it.
#[pyfunction]
pub fn borrow_current(array: &Bound<PyAny>) -> Result<(Span, Option<usize>)> {
    let stream = CurrentStream(Cell::new(None));
    let span = span_of(from_dlpack(array.as_borrowed(), Some(&stream), None)?)?;
    Ok((span, stream.0.get()))
}

/// Memory that another library has, with the stream on which that works.
struct Loan {
    memory: Arc<Memory>,
    stream: ProcessBound<ironwarp::Device>,
}

/// The consumer's last work may be under way, so the memory's next user must follow that stream.
impl Drop for Loan {
    fn drop(&mut self) {
        // That is refused while the stream is being captured. In a forked child there is nothing to do.
        let _ = self
            .stream
            .get()
            .and_then(|stream| self.memory.hand_over(stream))
            .or_else(|_| self.memory.let_stray());
    }
}

fn managed<M: ManagedTensorBase>(
    span: &Span,
    stream: &ironwarp::Device,
    flags: DlpackFlags,
) -> Result<Managed<M>> {
    let Layout { origin, element, shape, strides } = &span.layout;
    let loan = Box::new(Loan { memory: span.memory.clone(), stream: ProcessBound::new(stream.clone()) });
    let mut tensor = Dynamic::new(&shape[..], &strides[..])
        .initialize_as::<M>(loan)
        .map_err(|why| failure!(PyBufferError, "{why}"))?;
    let on_gpu = |gpu: usize| DLDevice { device_type: DLDeviceType::CUDA, device_id: gpu as i32 };
    tensor.set_data(*origin as *mut c_void).set_dtype(element.to_dlpack());
    tensor.set_device(span.memory.gpu.map_or(DLDevice::CPU, on_gpu));
    // SAFETY: the loan keeps the memory that the layout describes, and the flags are true of it.
    Ok(unsafe {
        tensor.set_flags_unchecked(flags);
        tensor.finish()
    })
}

/// A capsule of `span`, ready on the stream of `device`. `is_copy` says that no one else has its memory.
///
/// A consumer whose stream may not outlive this call has that `stray` handle instead, which is made to follow `device`.
#[pyfunction]
pub fn export<'py>(
    py: Python<'py>,
    span: &Span,
    device: &Device,
    stray: Option<usize>,
    is_versioned: bool,
    is_copy: bool,
) -> Result<Bound<'py, PyAny>> {
    // Memory that came in such a capsule is no less protected in ours than in its own library's.
    ensure!(
        is_versioned || !span.is_read_only || span.memory.came_unversioned,
        PyBufferError,
        "the array is read-only, which cannot be told to a consumer from before DLPack 1.0; export a copy"
    );
    device.run(py, &[span], |device| {
        let Some(handle) = stray else { return Ok(()) };
        // SAFETY: the consumer's stream is live during `__dlpack__`.
        let consumer = unsafe { device.stream_for_calls(handle as *mut c_void)? };
        consumer.wait(&device.record_untimed()?)?;
        span.memory.let_stray()
    })?;
    let mut flags = DlpackFlags::empty();
    flags.set(DlpackFlags::READ_ONLY, span.is_read_only);
    flags.set(DlpackFlags::IS_COPIED, is_copy);
    Ok(match is_versioned {
        true => managed::<DLManagedTensorVersioned>(span, device.get()?, flags)?.into_pyobject(py)?,
        false => managed::<DLManagedTensor>(span, device.get()?, DlpackFlags::empty())?.into_pyobject(py)?,
    })
}
