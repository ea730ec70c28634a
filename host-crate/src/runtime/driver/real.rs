//! The driver, through `cust`.

use super::{
    info::{Facts, GpuInfo},
    interface::{CaptureStatus, Dims, Direction, Driver, LoadedKernel, LoadedModule, Space},
    symbols::{LAST_FAILURE, LIBRARY},
    thread_state::{self, CallersContext, RelaxedCapture},
};
use crate::error::{Error, ErrorKind, Result, ensure, error};
use cust::{
    CudaApiVersion, CudaFlags,
    context::{Context, CurrentContext, ResourceLimit},
    device::{Device, DeviceAttribute},
    function::FunctionAttribute,
    memory::{self, DevicePointer},
    module::Module,
    stream::{Stream, StreamFlags},
    sys::{self, CUresult},
};
use parking_lot::Mutex;
use std::{
    collections::HashMap,
    ffi::{CStr, CString, c_char, c_void},
    mem::{self, ManuallyDrop},
    ptr,
    sync::{Arc, LazyLock},
};

/// The error for this thread's last failed call.
fn failure(doing: &str) -> Error {
    let code = LAST_FAILURE.get();
    let kind = match code {
        2 => ErrorKind::OutOfMemory,
        34 | 100 | 101 | 803 | 804 => ErrorKind::NoGpu,
        35 | 209 | 221..=223 | 801 => ErrorKind::Unsupported,
        200 | 218 => ErrorKind::InvalidPtx,
        700 | 702 | 710 | 714..=719 => ErrorKind::KernelFault,
        _ => ErrorKind::Driver,
    };
    let mut text: *const c_char = ptr::null();
    // SAFETY: this is the function's signature, with the code as the plain number that it is. The text is static.
    let text = unsafe {
        type Describe = unsafe extern "C" fn(u32, *mut *const c_char) -> u32;
        let describe =
            LIBRARY.as_ref().ok().and_then(|library| library.get::<Describe>("cuGetErrorString").ok());
        let known = describe.is_some_and(|describe| describe(code, &mut text) == 0) && !text.is_null();
        if known { CStr::from_ptr(text).to_string_lossy() } else { "unknown error".into() }
    };
    let cause = match code {
        710 => "; a kernel's assertion failed or it panicked, and its message is on standard error",
        715 | 719 => {
            "; a kernel may have panicked, and a debug build, or `cargo ptx --panic-messages`, makes it say why"
        }
        _ => "",
    };
    Error::new(kind, format!("cannot {doing}: {text} (CUDA error {code}){cause}"))
}

/// Turns a failed driver call into "cannot {doing}: {the driver's reason}".
pub trait DriverResult<T> {
    fn or_cannot(self, doing: &str) -> Result<T>;
}

impl<T> DriverResult<T> for cust::error::CudaResult<T> {
    fn or_cannot(self, doing: &str) -> Result<T> {
        self.map_err(|_| failure(doing))
    }
}

impl DriverResult<()> for CUresult {
    fn or_cannot(self, doing: &str) -> Result<()> {
        if self == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(doing)) }
    }
}

/// The number of GPUs, at least 1.
pub fn count() -> Result<usize> {
    LIBRARY.as_ref().map_err(|why| error!(NoGpu, "no NVIDIA driver was found ({why})"))?;
    cust::init(CudaFlags::empty()).or_cannot("start the NVIDIA driver")?;
    let count = Device::num_devices().or_cannot("count the GPUs")?;
    ensure!(count > 0, NoGpu, "the NVIDIA driver finds no GPU");
    Ok(count as usize)
}

fn device(index: usize) -> Result<Device> {
    let count = count()?;
    ensure!(index < count, NoGpu, "there is no gpu:{index}; the last is gpu:{}", count - 1);
    Device::get_device(index as u32).or_cannot("find the GPU")
}

pub fn describe(index: usize) -> Result<GpuInfo> {
    let (device, doing) = (device(index)?, "query the GPU");
    let attribute = |attribute: DeviceAttribute| {
        device.get_attribute(attribute).or_cannot(doing).map(|value| value as usize)
    };
    let mut shared_per_block = 0;
    let opt_in = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    // SAFETY: it writes one integer.
    unsafe { sys::cuDeviceGetAttribute(&mut shared_per_block, opt_in, device.as_raw()) }.or_cannot(doing)?;
    let version = CudaApiVersion::get().or_cannot(doing)?;
    // The memory has a double data rate: the bus moves this many bytes on each edge of its clock.
    let bus_bytes = attribute(DeviceAttribute::GlobalMemoryBusWidth)? / 8;
    Ok(GpuInfo {
        index,
        name: device.name().or_cannot(doing)?,
        memory: device.total_memory().or_cannot(doing)?,
        driver: (version.major() as u32, version.minor() as u32),
        facts: Facts {
            sm: (10 * attribute(DeviceAttribute::ComputeCapabilityMajor)?
                + attribute(DeviceAttribute::ComputeCapabilityMinor)?) as u32,
            multiprocessors: attribute(DeviceAttribute::MultiprocessorCount)?,
            clock_khz: attribute(DeviceAttribute::ClockRate)?,
            memory_rate: 2 * attribute(DeviceAttribute::MemoryClockRate)? * bus_bytes,
            shared_per_block: shared_per_block as usize,
            shared_per_multiprocessor: attribute(DeviceAttribute::MaxSharedMemoryPerMultiprocessor)?,
        },
    })
}

fn current_context() -> Result<sys::CUcontext> {
    thread_state::current_context().map_err(|_| failure("find this thread's context"))
}

/// The GPU whose context is current on this thread.
pub fn current() -> Result<Option<usize>> {
    count()?;
    if current_context()?.is_null() {
        return Ok(None);
    }
    Ok(Some(CurrentContext::get_device().or_cannot("find this thread's GPU")?.as_raw() as usize))
}

pub fn open(index: usize) -> Result<Arc<Cuda>> {
    let device = device(index)?;
    let _thread = (CallersContext::saved(current_context()?, index), RelaxedCapture::enter());
    Ok(Arc::new(Cuda { context: Context::new(device).or_cannot("open the GPU")?, index }))
}

pub struct Cuda {
    context: Context,
    index: usize,
}

impl Cuda {
    pub fn raw_context(&self) -> sys::CUcontext {
        self.context.as_raw()
    }

    /// Makes this context current until the result is dropped.
    fn enter(&self) -> Result<Option<CallersContext>> {
        let current = current_context()?;
        if current == self.context.as_raw() {
            return Ok(None);
        }
        let callers = CallersContext::saved(current, self.index);
        CurrentContext::set_current(&self.context).or_cannot("use the GPU from this thread")?;
        Ok(callers)
    }

    /// Makes a call that concerns one stream alone, and so cannot disturb the capture of another.
    fn enqueue<T, O: DriverResult<T>>(&self, doing: &str, call: impl FnOnce() -> O) -> Result<T> {
        let _callers = self.enter()?;
        call().or_cannot(doing)
    }

    /// Makes any other call, in the relaxed capture mode.
    pub fn call<T, O: DriverResult<T>>(&self, doing: &str, call: impl FnOnce() -> O) -> Result<T> {
        let _thread = (self.enter()?, RelaxedCapture::enter());
        call().or_cannot(doing)
    }

    /// Releases something, even if the context cannot be entered. A failure has nobody to go to.
    pub fn release<T>(&self, call: impl FnOnce() -> T) {
        let _thread = (self.enter(), RelaxedCapture::enter());
        call();
    }

    /// Gives every thread at least `bytes` of stack.
    fn reserve_stack(&self, bytes: usize) -> Result<()> {
        // Otherwise a smaller request could overtake a larger one.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let (_turn, doing) = (ONE_AT_A_TIME.lock(), format!("give each thread {bytes} bytes of stack"));
        if self.call(&doing, || CurrentContext::get_resource_limit(ResourceLimit::StackSize))? < bytes {
            self.call(&doing, || CurrentContext::set_resource_limit(ResourceLimit::StackSize, bytes))?;
        }
        Ok(())
    }

    /// The JIT compiler's error log for `ptx`. `cust` cannot ask for it.
    fn compiler_log(&self, ptx: &CStr) -> String {
        use sys::CUjit_option::{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
        let _thread = (self.enter(), RelaxedCapture::enter());
        let mut log = vec![0_u8; 16384];
        let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast::<c_void>(), (log.len() - 1) as *mut c_void];
        let mut module = ptr::null_mut();
        // SAFETY: the options describe `log`, and a module that loads after all is unloaded.
        unsafe {
            if sys::cuModuleLoadDataEx(
                &mut module,
                ptx.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            ) == CUresult::CUDA_SUCCESS
            {
                sys::cuModuleUnload(module);
            }
        }
        CStr::from_bytes_until_nul(&log)
            .map(|log| log.to_string_lossy().trim().to_owned())
            .unwrap_or_default()
    }
}

/// `cust`'s view of a stream's handle.
fn stream(handle: usize) -> ManuallyDrop<Stream> {
    // SAFETY: a `Stream` has one field, the handle, and `transmute` checks that it has nothing more.
    ManuallyDrop::new(unsafe { mem::transmute::<sys::CUstream, Stream>(handle as sys::CUstream) })
}

// Handles come from the driver and are live, as the trait says. Its unsafe methods vouch for addresses.
#[allow(clippy::undocumented_unsafe_blocks)]
impl Driver for Cuda {
    fn free_memory(&self) -> Result<usize> {
        Ok(self.call("query the GPU's memory", memory::mem_get_info)?.0)
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<u64> {
        match space {
            Space::Device => self.call(&format!("allocate {bytes} bytes on the GPU"), || {
                unsafe { memory::cuda_malloc::<u8>(bytes) }.map(|p| p.as_raw())
            }),
            Space::Pinned => self.call(&format!("pin {bytes} bytes"), || {
                unsafe { memory::cuda_malloc_locked::<u8>(bytes) }.map(|p| p as u64)
            }),
        }
    }

    unsafe fn free(&self, space: Space, address: u64) {
        self.release(|| match space {
            Space::Device => unsafe { memory::cuda_free(DevicePointer::<u8>::from_raw(address)) },
            Space::Pinned => unsafe { memory::cuda_free_locked(address as *mut u8) },
        })
    }

    fn declare_length(&self, address: u64, bytes: usize) {
        type Declare = extern "C" fn(u64, usize);
        static SIMULATOR: LazyLock<Option<Declare>> = LazyLock::new(|| {
            unsafe { LIBRARY.as_ref().ok()?.get("simBufferLength") }.ok().map(|symbol| *symbol)
        });
        SIMULATOR.iter().for_each(|declare| declare(address, bytes))
    }

    unsafe fn copy(
        &self,
        stream: usize,
        direction: Direction,
        from: u64,
        to: u64,
        bytes: usize,
    ) -> Result<()> {
        self.enqueue("copy memory", || match direction {
            Direction::Up => unsafe {
                sys::cuMemcpyHtoDAsync_v2(to, from as *const c_void, bytes, stream as _)
            },
            Direction::Down => unsafe {
                sys::cuMemcpyDtoHAsync_v2(to as *mut c_void, from, bytes, stream as _)
            },
            Direction::Within => unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, bytes, stream as _) },
        })
    }

    unsafe fn clear(&self, stream: usize, address: u64, bytes: usize) -> Result<()> {
        self.enqueue("clear memory", || unsafe { sys::cuMemsetD8Async(address, 0, bytes, stream as _) })
    }

    fn create_stream(&self) -> Result<usize> {
        Ok(ManuallyDrop::new(self.call("create a stream", || Stream::new(StreamFlags::DEFAULT, None))?)
            .as_inner() as usize)
    }

    fn destroy_stream(&self, handle: usize) {
        self.release(|| drop(ManuallyDrop::into_inner(stream(handle))))
    }

    fn capture_status(&self, stream: usize) -> Result<CaptureStatus> {
        use sys::CUstreamCaptureStatus::*;
        let (_callers, mut status) = (self.enter()?, CU_STREAM_CAPTURE_STATUS_NONE);
        match unsafe { sys::cuStreamIsCapturing(stream as _, &mut status) } {
            CUresult::CUDA_ERROR_STREAM_CAPTURE_IMPLICIT => return Ok(CaptureStatus::Unusable),
            code => code.or_cannot("query a stream")?,
        }
        let (mut id, mut graph) = (0, ptr::null_mut());
        if status == CU_STREAM_CAPTURE_STATUS_ACTIVE {
            let (nodes, count) = (ptr::null_mut(), ptr::null_mut());
            unsafe {
                sys::cuStreamGetCaptureInfo_v2(stream as _, &mut status, &mut id, &mut graph, nodes, count)
            }
            .or_cannot("query a capture")?;
        }
        Ok(match status {
            CU_STREAM_CAPTURE_STATUS_NONE => CaptureStatus::None,
            CU_STREAM_CAPTURE_STATUS_ACTIVE => CaptureStatus::Active { id, graph: graph as usize },
            CU_STREAM_CAPTURE_STATUS_INVALIDATED => CaptureStatus::Unusable,
        })
    }

    fn synchronize(&self, handle: usize) -> Result<()> {
        self.call("finish the work on the GPU", || stream(handle).synchronize())
    }

    fn synchronize_all(&self) -> Result<()> {
        self.call("finish the work on the GPU", CurrentContext::synchronize)
    }

    // `cust` consumes an event that a stream waits for, so events are plain handles.
    fn wait(&self, stream: usize, event: usize) -> Result<()> {
        self.enqueue("order two streams", || unsafe { sys::cuStreamWaitEvent(stream as _, event as _, 0) })
    }

    fn create_event(&self, timed: bool) -> Result<usize> {
        let flags = if timed {
            sys::CUevent_flags::CU_EVENT_DEFAULT
        } else {
            sys::CUevent_flags::CU_EVENT_DISABLE_TIMING
        };
        let mut event = ptr::null_mut();
        self.call("create an event", || unsafe { sys::cuEventCreate(&mut event, flags as u32) })?;
        Ok(event as usize)
    }

    fn destroy_event(&self, event: usize) {
        self.release(|| unsafe { sys::cuEventDestroy_v2(event as _) })
    }

    fn record(&self, event: usize, stream: usize) -> Result<()> {
        self.enqueue("record an event", || unsafe { sys::cuEventRecord(event as _, stream as _) })
    }

    fn await_event(&self, event: usize) -> Result<()> {
        self.call("wait for an event", || unsafe { sys::cuEventSynchronize(event as _) })
    }

    fn has_passed(&self, event: usize) -> Result<bool> {
        let _thread = (self.enter()?, RelaxedCapture::enter());
        match unsafe { sys::cuEventQuery(event as _) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            code => code.or_cannot("query an event").map(|()| true),
        }
    }

    fn milliseconds(&self, start: usize, end: usize) -> Result<f32> {
        let mut elapsed = 0.0;
        self.call("time two events", || unsafe {
            sys::cuEventElapsedTime(&mut elapsed, start as _, end as _)
        })?;
        Ok(elapsed)
    }

    fn load(self: Arc<Self>, ptx: &str) -> Result<Arc<dyn LoadedModule>> {
        let stacks = ptx.lines().filter_map(stack_note).collect();
        let ptx = CString::new(ptx).map_err(|_| error!(InvalidPtx, "the PTX holds a NUL byte"))?;
        match self.call("compile the PTX", || Module::from_ptx_cstr(&ptx, &[])) {
            Ok(module) => Ok(Arc::new(CudaModule { module: Some(module), stacks, cuda: self })),
            Err(error) if matches!(error.kind(), ErrorKind::InvalidPtx | ErrorKind::Unsupported) => {
                Err(Error::new(error.kind(), format!("{error}\n{}", self.compiler_log(&ptx)).trim_end()))
            }
            Err(error) => Err(error),
        }
    }
}

/// A kernel and its bytes of stack, from a line that `cargo ptx` leaves where the driver cannot work them out.
fn stack_note(line: &str) -> Option<(String, usize)> {
    let (kernel, bytes) = line.strip_prefix("// ironwarp stack ")?.split_once(' ')?;
    Some((kernel.to_owned(), bytes.parse().ok()?))
}

struct CudaModule {
    /// `None` only while it is dropped.
    module: Option<Module>,
    stacks: HashMap<String, usize>,
    cuda: Arc<Cuda>,
}

impl Drop for CudaModule {
    fn drop(&mut self) {
        self.cuda.release(|| drop(self.module.take()))
    }
}

impl LoadedModule for CudaModule {
    fn function(self: Arc<Self>, name: &str, facts: &Facts) -> Result<Arc<dyn LoadedKernel>> {
        let (module, doing) =
            (self.module.as_ref().expect("the module is loaded"), format!("load the kernel {name}"));
        let function = self.cuda.call(&doing, || module.get_function(name))?;
        self.stacks.get(name).map_or(Ok(()), |&bytes| self.cuda.reserve_stack(bytes))?;
        let fixed =
            self.cuda.call(&doing, || function.get_attribute(FunctionAttribute::SharedMemorySizeBytes))?;
        let shared = facts.shared_per_block.saturating_sub(fixed as usize);
        let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function is live, and the entry keeps its module loaded for as long as it holds it.
        let function = unsafe {
            self.cuda
                .call(&doing, || sys::cuFuncSetAttribute(function.to_raw(), attribute, shared as i32))?;
            mem::transmute::<cust::function::Function<'_>, cust::function::Function<'static>>(function)
        };
        Ok(Arc::new(CudaKernel { function, shared, loaded: self }))
    }
}

struct CudaKernel {
    function: cust::function::Function<'static>,
    shared: usize,
    loaded: Arc<CudaModule>,
}

impl LoadedKernel for CudaKernel {
    unsafe fn launch(&self, handle: usize, dims: &Dims, args: &[*mut c_void]) -> Result<()> {
        let (grid, block) = (<(u32, u32, u32)>::from(dims.grid), <(u32, u32, u32)>::from(dims.block));
        // SAFETY: the caller vouches for the arguments.
        self.loaded.cuda.enqueue("launch a kernel", || unsafe {
            stream(handle).launch(&self.function, grid, block, dims.shared, args)
        })
    }

    fn handle(&self) -> usize {
        self.function.to_raw() as usize
    }

    fn limits(&self) -> Result<(usize, usize)> {
        let threads = self
            .loaded
            .cuda
            .call("query a kernel", || self.function.get_attribute(FunctionAttribute::MaxThreadsPerBlock))?;
        Ok((threads as usize, self.shared))
    }

    fn best_block(&self, shared: usize) -> Result<u32> {
        Ok(self
            .loaded
            .cuda
            .call("query a kernel", || self.function.suggested_launch_configuration(shared, 0.into()))?
            .1)
    }
}
