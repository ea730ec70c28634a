//! A block's accesses to device memory since its last barrier, from which races within the block are found.
//!
//! Threads may store the same value in one place, as when any of them raises a flag.
//!
//! Forgetting an access can hide a race, and cannot make one up. So the record is simply emptied whenever it is full,
//! and at every fence, after which threads may order their accesses by atomics.

use super::races::{Clock, History, Stamp, Who};
use crate::{
    fault::{Outcome, misuse},
    lanes::{self, Lanes, Row, WARP},
};
use std::{
    collections::HashMap,
    hash::{BuildHasherDefault, Hasher},
    mem,
};

/// The bytes that are looked up at once. No aligned access spans two lines.
const LINE: usize = 128;
/// The record covers 1 MiB of device memory.
const MOST_LINES: usize = 8192;

struct Line {
    writes: [Stamp; LINE],
    reads: [Stamp; LINE],
    /// What the last writes stored.
    values: [u8; LINE],
}

pub struct RecentAccesses {
    /// The index in `lines` for each address divided by [`LINE`].
    index: HashMap<u64, usize, BuildHasherDefault<LineHasher>>,
    lines: Vec<Line>,
    clock: Clock,
}

impl RecentAccesses {
    pub fn new() -> Self {
        Self { index: HashMap::default(), lines: Vec::new(), clock: Clock::START }
    }

    pub fn forget(&mut self) {
        self.index.clear();
        self.lines.clear();
        self.clock = Clock::START;
    }

    /// A barrier of one warp, or of the block.
    pub fn barrier(&mut self, warp: Option<usize>) {
        self.clock.barrier(warp);
        if warp.is_none() || self.clock.has_run_out() {
            self.forget();
        }
    }

    /// Checks and records an aligned access of `N` bytes by each of `lanes`: a write of `stored`, or else a read.
    pub fn record<const N: usize>(
        &mut self,
        stored: Option<&[[u8; N]; WARP]>,
        addresses: &Row,
        lanes: Lanes,
        who: impl Fn(usize) -> Who,
    ) -> Outcome {
        if self.lines.len() >= MOST_LINES {
            self.forget();
        }
        let (mut last_key, mut index) = (None, 0);
        for lane in lanes::each(lanes) {
            let (key, offset) = (addresses.0[lane] / LINE as u64, addresses.0[lane] as usize % LINE);
            if last_key.replace(key) != Some(key) {
                index = *self.index.entry(key).or_insert_with(|| {
                    self.lines.push(Line {
                        writes: [Stamp::NEVER; LINE],
                        reads: [Stamp::NEVER; LINE],
                        values: [0; LINE],
                    });
                    self.lines.len() - 1
                });
            }
            let Line { writes, reads, values } = &mut self.lines[index];
            let [writes, reads] =
                [writes, reads].map(|stamps| &mut stamps.as_chunks_mut::<N>().0[offset / N]);
            let mut history = History { writes, reads, clock: &self.clock, memory: "device" };
            let checked = match stored.map(|stored| stored[lane]) {
                None => history.read(who(lane)),
                Some(new) if mem::replace(&mut values.as_chunks_mut().0[offset / N], new) == new => {
                    history.write_again(who(lane))
                }
                Some(_) => history.write(who(lane)),
            };
            checked.map_err(|why| misuse(lane, why))?;
        }
        Ok(())
    }
}

/// Fibonacci hashing. The default hasher would take longer than the access that is simulated.
#[derive(Default)]
struct LineHasher(u64);

impl Hasher for LineHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("every key is a u64")
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
