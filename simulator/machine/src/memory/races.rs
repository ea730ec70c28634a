//! Tells whether two accesses by the threads of a block have a barrier between them.

use crate::lanes::WARP;

/// Who made an access: a thread, several threads of one warp, or more. It also says whether the access was atomic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Who(u32);

const THREADS: u32 = 1024;
const ATOMIC: u32 = 2 * THREADS;

impl Who {
    /// Threads of several warps.
    const MANY: Self = Self(2 * THREADS - 1);

    pub fn thread(thread: usize) -> Self {
        Self(thread as u32)
    }

    pub fn atomically(self) -> Self {
        Self(self.0 | ATOMIC)
    }

    pub fn is_atomic(self) -> bool {
        self.0 & ATOMIC != 0
    }

    fn plain(self) -> Self {
        Self(self.0 & !ATOMIC)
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
        if self.plain().0 < THREADS {
            format!("thread {}", self.plain().0)
        } else {
            "other threads".to_owned()
        }
    }
}

/// The record of an access to one byte. From the top: 18 bits of time, two flags, and 12 bits of [`Who`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp(u32);

const TIME_SHIFT: u32 = 14;

impl Stamp {
    /// The byte has no value.
    pub const UNWRITTEN: u32 = 1 << 13;
    /// An asynchronous copy is on its way here.
    pub const AWAITED: u32 = 1 << 12;
    pub const NEVER: Self = Self(Who::MANY.0 | Self::UNWRITTEN);

    pub fn who(self) -> Who {
        Who(self.0 % (2 * ATOMIC))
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

    /// Whether `earlier` is sure to be over when the thread `who` acts.
    #[inline(always)]
    fn precedes(&self, earlier: Stamp, who: Who) -> bool {
        let (theirs, own) = (earlier.who().plain(), who.plain());
        let is_synchronised =
            |warp: usize| own.warp() == Some(warp) && earlier.time() < self.warp_barriers[warp];
        earlier.time() < self.block_barrier || theirs == own || theirs.warp().is_some_and(is_synchronised)
    }

    /// Whether `who` may act after `earlier`.
    #[inline(always)]
    pub fn orders(&self, earlier: Stamp, who: Who) -> bool {
        self.precedes(earlier, who) || earlier.who().is_atomic() && who.is_atomic()
    }

    /// The record of accesses that do not race with each other, once `who` has made another after `earlier`.
    #[inline(always)]
    pub fn joined(&self, earlier: Stamp, who: Who) -> Stamp {
        let both = || Who(who.plain().and(earlier.who().plain()).0 | who.0 & ATOMIC);
        self.stamp(if self.precedes(earlier, who) { who } else { both() })
    }
}

/// The last write and the last read of each of `N` bytes.
pub struct History<'a, const N: usize> {
    pub writes: &'a mut [Stamp; N],
    pub reads: &'a mut [Stamp; N],
    pub clock: &'a Clock,
    /// The kind of memory, for messages: `shared` or `device`.
    pub memory: &'static str,
}

impl<const N: usize> History<'_, N> {
    /// Checks a read against the last write, and records the read.
    #[inline(always)]
    pub fn read(&mut self, who: Who) -> Result<(), String> {
        self.check("read", who, self.writes, "write")?;
        if !who.is_atomic() {
            *self.reads = if is_uniform(self.reads) {
                [self.clock.joined(self.reads[0], who); N]
            } else {
                self.reads.map(|read| self.clock.joined(read, who))
            };
        }
        Ok(())
    }

    /// Checks a write against the last write and the last read, and records the write.
    #[inline(always)]
    pub fn write(&mut self, who: Who) -> Result<(), String> {
        self.check("write", who, self.writes, "write")?;
        self.check("write", who, self.reads, "read")?;
        let stamp =
            if who.is_atomic() { self.clock.joined(self.writes[0], who) } else { self.clock.stamp(who) };
        *self.writes = [stamp; N];
        Ok(())
    }

    /// The same for a write of the value that is there, which races with no other write of that value.
    #[inline(always)]
    pub fn write_again(&mut self, who: Who) -> Result<(), String> {
        self.check("write", who, self.reads, "read")?;
        *self.writes = self.writes.map(|write| self.clock.joined(write, who));
        Ok(())
    }

    #[inline(always)]
    fn check(&self, own: &str, who: Who, earlier: &[Stamp; N], theirs: &str) -> Result<(), String> {
        let races = |access: &&Stamp| access.has(Stamp::AWAITED) || !self.clock.orders(**access, who);
        // The bytes of one access mostly have one history, which is then tested once.
        let distinct = if is_uniform(earlier) { &earlier[..1] } else { earlier };
        distinct
            .iter()
            .find(races)
            .map_or(Ok(()), |&access| Err(describe_race(self.memory, own, theirs, access)))
    }
}

#[inline(always)]
fn is_uniform<const N: usize>(stamps: &[Stamp; N]) -> bool {
    stamps.iter().fold(true, |same, stamp| same & (*stamp == stamps[0]))
}

#[cold]
fn describe_race(memory: &str, own: &str, theirs: &str, earlier: Stamp) -> String {
    if earlier.has(Stamp::AWAITED) {
        format!("a {memory}-memory race: this {own} comes before a copy to the same place has been awaited")
    } else {
        let other = earlier.who().describe();
        format!("a {memory}-memory race: this {own} and a {theirs} by {other} have no barrier between them")
    }
}
