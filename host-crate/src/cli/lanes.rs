//! The few streams of a GPU that a batch's threads take turns on.

use ironwarp::{Device, Stream, pipeline::Cost};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const LANES: usize = Cost::GPU_STREAMS;

#[derive(Default)]
pub struct Lanes {
    /// Each is made when it is first used.
    streams: [Mutex<Option<Stream>>; LANES],
    /// How often a thread has found them all taken.
    waits: AtomicUsize,
}

impl Lanes {
    /// Runs `work` on a stream of `gpu` that no other thread has, and waits for one if it must.
    pub fn run<T>(&self, gpu: &Device, work: impl FnOnce(&Device) -> anyhow::Result<T>) -> anyhow::Result<T> {
        let free = self.streams.iter().find_map(Mutex::try_lock);
        let mut lane = free.unwrap_or_else(|| self.streams[self.waits.fetch_add(1, Relaxed) % LANES].lock());
        let stream = lane.take().map_or_else(|| gpu.stream(), Ok)?;
        work(lane.insert(stream))
    }
}

#[test]
fn many_threads_all_get_a_turn_and_few_work_at_once() {
    let (lanes, device) = (Lanes::default(), Device::cpu());
    let [working, most, done] = [0; 3].map(AtomicUsize::new);
    let work = |_: &Device| {
        most.fetch_max(working.fetch_add(1, Relaxed) + 1, Relaxed);
        std::thread::yield_now();
        working.fetch_sub(1, Relaxed);
        Ok(done.fetch_add(1, Relaxed))
    };
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| (0..50).try_for_each(|_| lanes.run(&device, work).map(drop)));
        }
    });
    assert!(most.into_inner() <= LANES);
    assert_eq!(done.into_inner(), 16 * 50);
}
