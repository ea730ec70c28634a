//! The shape of a launch, and the GPU that it is on.

use crate::BufferLengths;

#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: usize,
    /// The bytes of each of the kernel's parameters.
    pub arguments: Vec<Vec<u8>>,
    /// The most shared memory that a block may have.
    pub shared_limit: usize,
    /// The bytes of stack that a thread has once it recurses or calls through a pointer.
    pub stack_limit: usize,
    /// As they were when the launch was enqueued: a pool may lend the memory again before the launch has run.
    pub buffer_lengths: BufferLengths,
    /// Whether the last block starts first. CUDA promises no order.
    pub runs_backwards: bool,
    /// Whether the tensor cores take `f16` subnormals as zero, which the PTX ISA allows.
    pub flushes_subnormals: bool,
}

impl Launch {
    pub fn threads(&self) -> usize {
        self.block.iter().map(|&size| size as usize).fold(1, usize::saturating_mul)
    }

    /// Whether every GPU takes a grid and a block of these sizes.
    pub(crate) fn has_legal_shape(&self) -> bool {
        let [x, y, z] = self.grid;
        (1..=1024).contains(&self.threads())
            && self.block[2] <= 64
            && (1..1 << 31).contains(&x)
            && [y, z].iter().all(|size| (1..65536).contains(size))
    }

    /// The coordinates of a block's thread number `thread`.
    pub(crate) fn thread_index(&self, thread: usize) -> [u32; 3] {
        let ([x, y, _], thread) = (self.block, thread as u32);
        [thread % x, thread / x % y, thread / x / y]
    }
}
