//! The structs by which callers describe work, as `cuda.h` lays them out.

use crate::{
    card::Quirk,
    driver::{Driver, misuse},
    failure::Result,
    graph::Task,
};
use ptx_machine::Launch;
use std::slice;

/// `CUDA_KERNEL_NODE_PARAMS`, in its first version. `cuLaunchKernel` takes the same fields one by one.
#[repr(C)]
pub struct KernelDescriptor {
    pub function: u64,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared: u32,
    pub arguments: *const *const u8,
}

impl KernelDescriptor {
    /// Copies the arguments, as the driver does.
    pub fn task(&self, driver: &mut Driver) -> Result<Task> {
        let (card, (module, index)) = (driver.current_card()?, driver.function(self.function)?);
        let kernel = module.program.kernel(index);
        if self.shared as usize > module.dynamic_limit(index) {
            let name = &kernel.name;
            return misuse(format!(
                "kernel {name}: the launch's shared memory is past the function's limits"
            ));
        }
        // SAFETY: the caller gives a pointer to each argument, which has the size that the PTX states.
        let argument = |(i, bytes): (usize, usize)| {
            unsafe { slice::from_raw_parts(*self.arguments.add(i), bytes) }.to_vec()
        };
        let launch = Launch {
            grid: self.grid,
            block: self.block,
            dynamic_shared: self.shared as usize,
            arguments: kernel.parameter_sizes().enumerate().map(argument).collect(),
            shared_limit: card.shared(),
            runs_backwards: card.quirk == Some(Quirk::Backwards),
            flushes_subnormals: card.quirk == Some(Quirk::Flushes),
            // The stack's limit and the buffers' lengths are those at the time of each launch.
            ..Launch::default()
        };
        Ok(Task::Kernel { function: self.function, launch })
    }
}

/// The source's or the destination's half of a `CUDA_MEMCPY3D`.
#[repr(C)]
struct CopySide {
    offsets: [usize; 4],
    memory_type: u32,
    _host: usize,
    device: u64,
    _array_and_pitches: [usize; 4],
}

/// `CUDA_MEMCPY3D`.
#[repr(C)]
pub struct CopyDescriptor {
    from: CopySide,
    to: CopySide,
    extent: [usize; 3],
}

impl CopyDescriptor {
    pub fn task(&self) -> Result<Task> {
        const DEVICE_MEMORY: u32 = 2;
        let is_plain = |side: &CopySide| side.offsets == [0; 4] && side.memory_type == DEVICE_MEMORY;
        match self.extent {
            [bytes, 1, 1] if is_plain(&self.from) && is_plain(&self.to) => {
                Ok(Task::Copy { from: self.from.device, to: self.to.device, bytes })
            }
            _ => misuse("the simulator's copy nodes take one row of device memory"),
        }
    }
}

/// `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
pub struct FillDescriptor {
    to: u64,
    _pitch: usize,
    value: u32,
    element_size: u32,
    width: usize,
    height: usize,
}

impl FillDescriptor {
    pub fn task(&self) -> Result<Task> {
        match (self.element_size, self.height) {
            (1, 1) => Ok(Task::Fill { to: self.to, value: self.value as u8, bytes: self.width }),
            _ => misuse("the simulator's memset nodes take one row of bytes"),
        }
    }
}
