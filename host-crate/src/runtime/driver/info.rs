//! A GPU's attributes.

/// The attributes by which planners choose kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    /// The compute capability, as in `sm_90`.
    pub sm: u32,
    pub multiprocessors: usize,
    pub clock_khz: usize,
    /// The peak memory bandwidth, in bytes per millisecond.
    pub memory_rate: usize,
    pub shared_per_block: usize,
    pub shared_per_multiprocessor: usize,
}

impl Facts {
    /// Whether it has the `mma` and `cp.async` instructions that the tensor-core kernels use.
    pub fn has_tensor_cores(&self) -> bool {
        self.sm >= 80
    }

    /// Whether memory bandwidth reaches 16 bytes per multiprocessor per clock. An H100's gives 13, and an H200's 18.
    pub fn has_fast_memory(&self) -> bool {
        self.memory_rate >= 16 * self.multiprocessors * self.clock_khz
    }

    /// The clock cycles in 50 ms. A launch that would take as long at the GPU's peak rate stays far from any display watchdog's timeout.
    pub fn clocks_a_launch(&self) -> usize {
        50 * self.clock_khz.max(1)
    }

    /// This GPU's row of a table of tunings by architecture: the last that is no newer than it, or else the first.
    pub fn tuning<'a, T>(&self, cards: &'a [(u32, T)]) -> &'a T {
        &cards.iter().rfind(|(sm, _)| *sm <= self.sm).unwrap_or(&cards[0]).1
    }
}

/// A description of a GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GpuInfo {
    pub(crate) index: usize,
    pub(crate) name: String,
    pub(crate) memory: usize,
    pub(crate) driver: (u32, u32),
    pub(crate) facts: Facts,
}

impl GpuInfo {
    /// The least compute capability on which the kernels run.
    pub const REQUIRED_CAPABILITY: (u32, u32) = (7, 5);

    /// Its number, for [`Device::gpu`](crate::Device::gpu).
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its product name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its compute capability, major and minor.
    pub fn compute_capability(&self) -> (u32, u32) {
        (self.facts.sm / 10, self.facts.sm % 10)
    }

    /// Its memory, in bytes.
    pub fn memory(&self) -> usize {
        self.memory
    }

    /// How many multiprocessors it has.
    pub fn multiprocessors(&self) -> usize {
        self.facts.multiprocessors
    }

    /// The CUDA version of its driver, major and minor.
    pub fn driver_version(&self) -> (u32, u32) {
        self.driver
    }
}
