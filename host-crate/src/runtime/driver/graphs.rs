//! The driver's graphs: ours, which are built node by node, and other libraries', which we add to by stream capture.

use super::{
    command::{Executable, GpuAction, GpuCommand, GraphDriver},
    interface::{Dims, LoadedKernel},
    real::Cuda,
};
use crate::error::Result;
use cust::sys::{self, CUgraph, CUgraphExec, CUgraphNode, CUmemorytype, CUresult};
use std::{ffi::c_void, ptr, sync::Arc};

/// A `CUgraph` whose nodes form one chain, with its `CUgraphExec`.
struct LinearGraph {
    cuda: Arc<Cuda>,
    /// Kept because updates name nodes by their handles in this graph.
    graph: CUgraph,
    nodes: Vec<CUgraphNode>,
    executable: CUgraphExec,
}

// SAFETY: any thread may use the driver's handles, one thread at a time.
unsafe impl Send for LinearGraph {}

/// The driver's description of a node.
enum NodeParameters {
    Kernel(sys::CUDA_KERNEL_NODE_PARAMS),
    Copy(sys::CUDA_MEMCPY3D),
    Clear(sys::CUDA_MEMSET_NODE_PARAMS),
}

/// Calls `work` with the description of `command`, which points into the command.
fn described<T>(command: &GpuCommand, work: impl FnOnce(&NodeParameters) -> T) -> T {
    let parameters = command.parameters();
    work(&match command.action {
        GpuAction::Launch { ref function, dims, .. } => {
            NodeParameters::Kernel(kernel_node(&**function, &dims, &parameters))
        }
        GpuAction::Copy { bytes } => {
            NodeParameters::Copy(linear_copy(command.words[0], command.words[1], bytes))
        }
        GpuAction::Clear { bytes } => NodeParameters::Clear(sys::CUDA_MEMSET_NODE_PARAMS {
            dst: command.words[0],
            pitch: 0,
            value: 0,
            elementSize: 1,
            width: bytes,
            height: 1,
        }),
    })
}

fn kernel_node(
    kernel: &dyn LoadedKernel,
    dims: &Dims,
    parameters: &[*mut c_void],
) -> sys::CUDA_KERNEL_NODE_PARAMS {
    sys::CUDA_KERNEL_NODE_PARAMS {
        func: kernel.handle() as sys::CUfunction,
        gridDimX: dims.grid[0],
        gridDimY: dims.grid[1],
        gridDimZ: dims.grid[2],
        blockDimX: dims.block[0],
        blockDimY: dims.block[1],
        blockDimZ: dims.block[2],
        sharedMemBytes: dims.shared,
        kernelParams: parameters.as_ptr().cast_mut(),
        extra: ptr::null_mut(),
    }
}

fn linear_copy(from: u64, to: u64, bytes: usize) -> sys::CUDA_MEMCPY3D {
    sys::CUDA_MEMCPY3D {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: CUmemorytype::CU_MEMORYTYPE_DEVICE,
        srcHost: ptr::null(),
        srcDevice: from,
        srcArray: ptr::null_mut(),
        reserved0: ptr::null_mut(),
        srcPitch: 0,
        srcHeight: 0,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: CUmemorytype::CU_MEMORYTYPE_DEVICE,
        dstHost: ptr::null_mut(),
        dstDevice: to,
        dstArray: ptr::null_mut(),
        reserved1: ptr::null_mut(),
        dstPitch: 0,
        dstHeight: 0,
        WidthInBytes: bytes,
        Height: 1,
        Depth: 1,
    }
}

impl GraphDriver for Cuda {
    fn instantiate(self: Arc<Self>, commands: &[GpuCommand]) -> Result<Box<dyn Executable>> {
        instantiate(self, commands)
    }

    fn tie_to_graph(&self, graph: usize, on_release: Box<dyn FnOnce() + Send>) -> Result<()> {
        tie_to_graph(self, graph, on_release)
    }
}

/// A graph that runs `commands` in order. Building it touches no stream, so it disturbs no capture.
fn instantiate(cuda: Arc<Cuda>, commands: &[GpuCommand]) -> Result<Box<dyn Executable>> {
    let mut chain =
        LinearGraph { cuda, graph: ptr::null_mut(), nodes: Vec::new(), executable: ptr::null_mut() };
    let (doing, context) = ("build a CUDA graph", chain.cuda.raw_context());
    // SAFETY: it writes one handle.
    chain.cuda.call(doing, || unsafe { sys::cuGraphCreate(&mut chain.graph, 0) })?;
    for command in commands {
        let (graph, mut node) = (chain.graph, ptr::null_mut());
        let (after, count) = chain.nodes.last().map_or((ptr::null(), 0), |last| (ptr::from_ref(last), 1));
        // SAFETY: the handles are live, and the driver copies the description.
        let add = |parameters: &NodeParameters| unsafe {
            match parameters {
                NodeParameters::Kernel(kernel) => {
                    sys::cuGraphAddKernelNode(&mut node, graph, after, count, kernel)
                }
                NodeParameters::Copy(copy) => {
                    sys::cuGraphAddMemcpyNode(&mut node, graph, after, count, copy, context)
                }
                NodeParameters::Clear(clear) => {
                    sys::cuGraphAddMemsetNode(&mut node, graph, after, count, clear, context)
                }
            }
        };
        chain.cuda.call(doing, || described(command, add))?;
        chain.nodes.push(node);
    }
    // SAFETY: the graph is live, and it writes one handle.
    let finish = || unsafe { sys::cuGraphInstantiateWithFlags(&mut chain.executable, chain.graph, 0) };
    chain.cuda.call(doing, finish)?;
    Ok(Box::new(chain))
}

impl Executable for LinearGraph {
    fn update(&mut self, index: usize, command: &GpuCommand) -> Result<()> {
        let (executable, node, context) = (self.executable, self.nodes[index], self.cuda.raw_context());
        // SAFETY: the handles are live, and the driver copies the description.
        let set = |parameters: &NodeParameters| unsafe {
            match parameters {
                NodeParameters::Kernel(kernel) => {
                    sys::cuGraphExecKernelNodeSetParams(executable, node, kernel)
                }
                NodeParameters::Copy(copy) => {
                    sys::cuGraphExecMemcpyNodeSetParams(executable, node, copy, context)
                }
                NodeParameters::Clear(clear) => {
                    sys::cuGraphExecMemsetNodeSetParams(executable, node, clear, context)
                }
            }
        };
        self.cuda.call("update a CUDA graph", || described(command, set))
    }

    unsafe fn launch(&mut self, stream: usize) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        self.cuda.call("launch a CUDA graph", || unsafe { sys::cuGraphLaunch(self.executable, stream as _) })
    }

    unsafe fn launch_kernel(
        &mut self,
        stream: usize,
        kernel: &dyn LoadedKernel,
        dims: &Dims,
        parameters: &[*mut c_void],
    ) -> Result<()> {
        let (executable, node) = (self.executable, kernel_node(kernel, dims, parameters));
        // SAFETY: the handles are live, and the caller vouches for the parameters.
        self.cuda.call("launch a kernel", || unsafe {
            match sys::cuGraphExecKernelNodeSetParams(executable, self.nodes[0], &node) {
                CUresult::CUDA_SUCCESS => sys::cuGraphLaunch(executable, stream as _),
                failure => failure,
            }
        })
    }
}

/// The driver lets launches that are in flight finish.
impl Drop for LinearGraph {
    fn drop(&mut self) {
        // SAFETY: a handle that is not null is live, and is ours alone.
        self.cuda.release(|| unsafe {
            if !self.executable.is_null() {
                sys::cuGraphExecDestroy(self.executable);
            }
            if !self.graph.is_null() {
                sys::cuGraphDestroy(self.graph);
            }
        })
    }
}

/// Gives `graph` a CUDA user object whose destructor is `on_release`.
fn tie_to_graph(cuda: &Cuda, graph: usize, on_release: Box<dyn FnOnce() + Send>) -> Result<()> {
    type Callback = Box<dyn FnOnce() + Send>;
    /// `CU_USER_OBJECT_NO_DESTRUCTOR_SYNC`, which the driver requires.
    const NO_DESTRUCTOR_SYNC: u32 = 1;

    unsafe extern "C" fn destructor(callback: *mut c_void) {
        // SAFETY: this is the box from below, and the driver calls a destructor once.
        unsafe { Box::from_raw(callback.cast::<Callback>())() }
    }

    let (doing, mut object) = ("tie memory to a CUDA graph", ptr::null_mut());
    let callback: *mut Callback = Box::into_raw(Box::new(on_release));
    // SAFETY: the object owns the box once it exists. The graph takes a reference of its own, and we give up ours.
    unsafe {
        let create =
            || sys::cuUserObjectCreate(&mut object, callback.cast(), Some(destructor), 1, NO_DESTRUCTOR_SYNC);
        cuda.call(doing, create).inspect_err(|_| drop(Box::from_raw(callback)))?;
        let outcome = cuda.call(doing, || sys::cuGraphRetainUserObject(graph as CUgraph, object, 1, 0));
        cuda.release(|| -> CUresult { sys::cuUserObjectRelease(object, 1) });
        outcome
    }
}
