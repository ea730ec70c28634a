//! The probe shows two things that no attribute tells: that the driver can compile PTX, which it cannot where its
//! compiler is missing, switched off or too old; and whether the tensor cores keep `f16` subnormals.

use super::spec::{MMA, PLAIN, ProbeArgs, ProbeCall, THREADS};
use crate::{
    error::{Error, ErrorKind, Result, error},
    runtime::{
        driver::{Dims, Space},
        gpu::Gpu,
        launcher::Launcher,
        users::Access,
    },
};
use parking_lot::Mutex;
use std::sync::{Arc, Weak};

/// The GPUs that are open, so that all handles to one share its pool and kernels.
static OPEN: Mutex<Vec<(usize, Weak<Gpu>)>> = Mutex::new(Vec::new());

/// GPU number `index`, which is probed unless it is open already.
pub fn open(index: usize) -> Result<Arc<Gpu>> {
    let mut open = OPEN.lock();
    if let Some(gpu) = open.iter().find(|(found, _)| *found == index).and_then(|(_, gpu)| gpu.upgrade()) {
        return Ok(gpu);
    }
    let mut gpu = Gpu::new(index)?;
    gpu.mma_keeps_subnormals = probe(&gpu).map_err(|why| explain(why, &gpu))?;
    let gpu = Arc::new(gpu);
    open.retain(|(found, _)| *found != index);
    open.push((index, Arc::downgrade(&gpu)));
    Ok(gpu)
}

fn probe(gpu: &Gpu) -> Result<bool> {
    let kernel = if gpu.info.facts.has_tensor_cores() { MMA.get(()) } else { PLAIN.get(()) };
    let queue = gpu.spare_queue()?;
    let answer = gpu.pool.take(Space::Pinned, size_of::<u32>())?;
    answer.users().claim(&queue.stream, Access::Write)?;
    let args = ProbeArgs { subnormals: 0x0001_0001, ones: 0x3c00_3c00 };
    let call = ProbeCall { answer: answer.address(), args };
    // SAFETY: the answer is claimed, and has room for a word.
    unsafe { Launcher::new(gpu, &queue).launch(kernel, Dims::new([1; 3], THREADS), &call)? };
    answer.settle(Access::Write)?;
    gpu.idle_queues.lock().push(queue);
    // SAFETY: the kernel has written the word.
    Ok(unsafe { (answer.address() as *const u32).read() } == 1)
}

fn explain(why: Error, gpu: &Gpu) -> Error {
    let (index, name) = (gpu.info.index, &gpu.info.name);
    match why.kind() {
        ErrorKind::Unsupported | ErrorKind::InvalidPtx => {
            error!(Unsupported, "the driver of gpu:{index} ({name}) cannot run ironwarp's kernels: {why}")
        }
        _ => why,
    }
}
