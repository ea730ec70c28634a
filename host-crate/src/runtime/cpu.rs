//! The CPU's threads and vector instructions.

use super::{recording, region::Region};
use crate::error::{Error, Result, ensure, error};
use pulp::Arch;
use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};
use std::{
    ptr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

/// A set of vector instructions for work on the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// Whatever the compiler may assume of the target.
    Portable,
    /// AVX2 and FMA, on x86-64.
    Avx2,
    /// AVX-512 F, BW, CD, DQ and VL, on x86-64.
    Avx512,
    /// NEON, on 64-bit Arm.
    Neon,
}

impl InstructionSet {
    /// The sets that this CPU has, the widest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Avx512, Self::Avx2, Self::Neon, Self::Portable].into_iter().filter(|set| set.arch().is_some())
    }

    fn arch(self) -> Option<Arch> {
        match self {
            Self::Portable => Some(Arch::Scalar),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => pulp::x86::V3::try_new().map(Arch::V3),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => pulp::x86::V4::try_new().map(Arch::V4),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => pulp::aarch64::Neon::try_new().map(Arch::Neon),
            _ => None,
        }
    }
}

/// Prefetches `elements` into the L2 cache, so that the loads overlap computation.
#[inline(always)]
pub fn prefetch<T>(elements: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for line in elements.chunks(64 / size_of::<T>()) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 CPU has the instruction, and it changes nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) }
    }
    let _ = elements;
}

const MOST_THREADS: usize = 1024;
/// Below this many bytes of memory-bound work, waking the threads costs more than they save.
pub const PARALLEL_BYTES: usize = 1 << 20;
/// The most bytes of a copy between two checks of the interrupt. It is large enough that `memcpy` uses non-temporal stores.
const MOST_COPIED: usize = 256 << 20;

#[derive(Clone)]
pub struct Cpu {
    set: InstructionSet,
    /// Runs a loop compiled for `set`.
    pub arch: Arch,
    /// `None` stands for rayon's global pool.
    pool: Option<Arc<ThreadPool>>,
    /// Once it is set, no further task starts, and long tasks end at their next check.
    interrupt: Option<Arc<AtomicBool>>,
}

impl Cpu {
    pub fn new() -> Self {
        let set = InstructionSet::available().next().unwrap_or(InstructionSet::Portable);
        Self { set, arch: set.arch().unwrap_or(Arch::Scalar), pool: None, interrupt: None }
    }

    pub fn with_threads(self, threads: usize) -> Result<Self> {
        ensure!(
            (1..=MOST_THREADS).contains(&threads),
            InvalidArgument,
            "the number of threads must be 1 to {MOST_THREADS}, not {threads}"
        );
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .map_err(|why| error!(Driver, "cannot start {threads} threads: {why}"))?;
        // A program that ends at once would otherwise end amid their start, which Wine reports on standard error.
        pool.broadcast(|_| ());
        Ok(Self { pool: Some(Arc::new(pool)), ..self })
    }

    pub fn with_instruction_set(self, set: InstructionSet) -> Result<Self> {
        Ok(Self {
            set,
            arch: set.arch().ok_or_else(|| error!(Unsupported, "this CPU lacks {set:?}"))?,
            ..self
        })
    }

    pub fn with_interrupt(self, flag: Arc<AtomicBool>) -> Self {
        Self { interrupt: Some(flag), ..self }
    }

    pub fn is_interruptible(&self) -> bool {
        self.interrupt.is_some()
    }

    /// Fails if the caller has asked for the work to end. Any loop that can run for a tenth of a second calls it.
    #[inline(always)]
    pub fn check_interrupt(&self) -> Result<()> {
        match &self.interrupt {
            Some(flag) if flag.load(Ordering::Relaxed) => Err(interrupted()),
            _ => Ok(()),
        }
    }

    pub fn instruction_set(&self) -> InstructionSet {
        self.set
    }

    pub fn threads(&self) -> usize {
        self.pool.as_ref().map_or_else(rayon::current_num_threads, |pool| pool.current_num_threads())
    }

    /// Runs `work` with the instruction set's target features, which apply only to code that is inlined into the call. It
    /// takes an `FnOnce`, since other closures are called through a shim that is not inlined.
    pub fn with_vectors<R>(&self, work: impl FnOnce() -> R) -> R {
        self.arch.dispatch(work)
    }

    /// Runs `work`, whose parallel iterators then use this device's threads.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        // A rayon thread that waits runs unrelated jobs meanwhile, whose calls are no part of this thread's recording.
        recording::with(None, || match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        })
    }

    /// The results of `task(0..count)`, in order. Unless the job is `large`, this thread does it all.
    pub fn tasks<R: Send>(&self, count: usize, large: bool, task: &(dyn Fn(usize) -> R + Sync)) -> Vec<R> {
        if self.is_parallel(count, large) {
            self.install(|| (0..count).into_par_iter().map(task).collect())
        } else {
            (0..count).map(task).collect()
        }
    }

    /// The same for tasks that can fail. No task starts after a failure or an interrupt.
    pub fn try_tasks<R: Send>(
        &self,
        count: usize,
        large: bool,
        task: &(dyn Fn(usize) -> Result<R> + Sync),
    ) -> Result<Vec<R>> {
        let checked = |index: usize| self.check_interrupt().and_then(|()| task(index));
        if self.is_parallel(count, large) {
            self.install(|| (0..count).into_par_iter().map(checked).collect())
        } else {
            (0..count).map(checked).collect()
        }
    }

    fn is_parallel(&self, tasks: usize, large: bool) -> bool {
        large && tasks > 1 && self.threads() > 1
    }

    /// # Safety
    ///
    /// Both are idle host memory of one size, and `to` is borrowed exclusively.
    pub(super) unsafe fn copy(&self, from: Region, to: Region) -> Result<()> {
        let share =
            if from.bytes < PARALLEL_BYTES { from.bytes } else { from.bytes.div_ceil(self.threads()) };
        let share = share.min(MOST_COPIED);
        self.try_tasks(from.bytes.div_ceil(share), true, &|index| {
            let offset = index * share;
            let bytes = share.min(from.bytes - offset);
            // SAFETY: the shares lie within both, and apart.
            unsafe {
                ptr::copy_nonoverlapping(
                    from.part(offset, bytes).pointer,
                    to.part(offset, bytes).pointer,
                    bytes,
                )
            };
            Ok(())
        })
        .map(drop)
    }
}

#[cold]
fn interrupted() -> Error {
    error!(Interrupted, "the call was interrupted")
}
