//! Tells whether two accesses to shared memory have a barrier between them.

use crate::lanes::WARP;

/// Who made an access: a thread, several threads of one warp, or one of the two constants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Who(u32);

const THREADS: u32 = 1024;

impl Who {
    /// Threads of several warps.
    const MANY: Self = Self(2 * THREADS - 2);
    /// Any threads, by atomic operations alone.
    pub const ATOMICS: Self = Self(2 * THREADS - 1);

    pub fn thread(thread: usize) -> Self {
        Self(thread as u32)
    }

    fn warp(self) -> Option<usize> {
        let warp = if self.0 < THREADS { self.0 as usize / WARP } else { (self.0 - THREADS) as usize };
        (warp < WARP).then_some(warp)
    }

    /// This one and `other`, as closely as can be said.
    fn and(self, other: Self) -> Self {
        match self.warp() {
            Some(warp) if other.warp() == Some(warp) => Self(THREADS + warp as u32),
            _ => Self::MANY,
        }
    }

    pub fn describe(self) -> String {
        if self.0 < THREADS { format!("thread {}", self.0) } else { "other threads".to_owned() }
    }
}

/// The record of an access to one byte. From the top: 19 bits of time, two flags, and 11 bits of [`Who`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp(u32);

const TIME_SHIFT: u32 = 13;

impl Stamp {
    /// The byte has no value.
    pub const UNWRITTEN: u32 = 1 << 12;
    /// An asynchronous copy is on its way here.
    pub const AWAITED: u32 = 1 << 11;
    pub const NEVER: Self = Self(Who::MANY.0 | Self::UNWRITTEN);

    pub fn who(self) -> Who {
        Who(self.0 % (2 * THREADS))
    }

    pub fn has(self, flags: u32) -> bool {
        self.0 & flags != 0
    }

    pub fn with(self, flags: u32) -> Self {
        Self(self.0 | flags)
    }

    fn time(self) -> u32 {
        self.0 >> TIME_SHIFT
    }

    /// The same access, before every barrier.
    pub fn long_ago(self) -> Self {
        Self(self.0 % (1 << TIME_SHIFT))
    }
}

/// Time counts barriers.
pub struct Clock {
    now: u32,
    block_barrier: u32,
    warp_barriers: [u32; WARP],
}

impl Clock {
    pub const START: Self = Self { now: 1, block_barrier: 1, warp_barriers: [0; WARP] };

    /// A barrier of one warp, or of the block.
    pub fn barrier(&mut self, warp: Option<usize>) {
        self.now += 1;
        *warp.map_or(&mut self.block_barrier, |warp| &mut self.warp_barriers[warp]) = self.now;
    }

    /// Whether a stamp can no longer hold the time.
    pub fn has_run_out(&self) -> bool {
        self.now > u32::MAX >> TIME_SHIFT
    }

    #[inline(always)]
    pub fn stamp(&self, who: Who) -> Stamp {
        Stamp(self.now << TIME_SHIFT | who.0)
    }

    /// Whether `earlier` is sure to be over when `who` acts.
    #[inline(always)]
    pub fn orders(&self, earlier: Stamp, who: Who) -> bool {
        let is_synchronised =
            |warp: usize| who.warp() == Some(warp) && earlier.time() < self.warp_barriers[warp];
        earlier.time() < self.block_barrier
            || earlier.who() == who
            || earlier.who().warp().is_some_and(is_synchronised)
    }

    /// The record of reads, once `who` has made another after `earlier`.
    #[inline(always)]
    pub fn after_read(&self, earlier: Stamp, who: Who) -> Stamp {
        self.stamp(if self.orders(earlier, who) { who } else { who.and(earlier.who()) })
    }
}
