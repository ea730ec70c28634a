//! Which streams may still be using some memory, and what a new user must therefore wait for.
//!
//! The rule is a readers-writer lock's: a read follows the last write, and a write follows that and every read since.

use super::stream::{RawStream, under_capture};
use crate::error::Result;
use parking_lot::{Mutex, MutexGuard};
use std::{
    ptr,
    sync::{
        Arc,
        atomic::{AtomicPtr, Ordering},
    },
};

/// With this many readers, a new one first looks for readers that can be forgotten.
const MOST_READERS: usize = 32;

/// A write is the greater: it conflicts with all that a read does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

#[derive(Default)]
pub struct Users {
    streams: Mutex<Streams>,
    /// For each [`Access`], a stream for which that claim would change nothing, or null. Most claims repeat the last
    /// one, and these spare them the lock. `streams` keeps both alive, so no other stream can have their addresses.
    has_claimed: [AtomicPtr<RawStream>; 2],
}

#[derive(Default)]
struct Streams {
    writer: Option<Arc<RawStream>>,
    /// The work of each follows the writer's.
    readers: Vec<Arc<RawStream>>,
}

impl Streams {
    fn conflicting(&self, access: Access) -> impl Iterator<Item = &Arc<RawStream>> {
        self.writer.iter().chain(self.readers.iter().filter(move |_| access == Access::Write))
    }

    fn has_reader(&self, stream: &Arc<RawStream>) -> bool {
        self.readers.iter().any(|reader| Arc::ptr_eq(reader, stream))
    }

    /// Forgets each stream that conflicts with `access`, if `wait` says that it has waited for that stream.
    fn forget(&mut self, access: Access, wait: fn(&RawStream) -> Result<bool>) -> Result<()> {
        if self.writer.as_deref().map_or(Ok(false), wait)? {
            self.writer = None;
        }
        if access == Access::Write {
            for index in (0..self.readers.len()).rev() {
                if wait(&self.readers[index])? {
                    self.readers.swap_remove(index);
                }
            }
        }
        Ok(())
    }
}

impl Users {
    fn lock(&self) -> MutexGuard<'_, Streams> {
        let streams = self.streams.lock();
        self.has_claimed.iter().for_each(|stream| stream.store(ptr::null_mut(), Ordering::Release));
        streams
    }

    /// Orders `stream`'s later work after the conflicting work of other streams, by events.
    pub fn claim(&self, stream: &Arc<RawStream>, access: Access) -> Result<()> {
        let own = Arc::as_ptr(stream).cast_mut();
        if self.has_claimed[access as usize].load(Ordering::Acquire) == own {
            return Ok(());
        }
        let mut streams = self.lock();
        match access {
            Access::Read if streams.has_reader(stream) => {}
            Access::Read => {
                streams.conflicting(access).try_for_each(|user| stream.follow(user))?;
                if streams.readers.len() >= MOST_READERS {
                    // Only retired streams are sure to get no more work.
                    streams.readers.retain(|reader| !(reader.is_retired() && reader.synchronize().is_ok()));
                }
                streams.readers.push(stream.clone());
            }
            Access::Write => {
                streams.conflicting(access).try_for_each(|user| stream.follow(user))?;
                streams.readers.clear();
                streams.writer = Some(stream.clone());
            }
        }
        self.has_claimed[access as usize].store(own, Ordering::Release);
        if streams.writer.is_some()
            && streams.conflicting(Access::Write).all(|user| Arc::ptr_eq(user, stream))
        {
            self.has_claimed[Access::Write as usize].store(own, Ordering::Release);
        }
        Ok(())
    }

    /// As [`claim`](Self::claim), for a `stream` that another library's capture `id` is recording.
    ///
    /// A captured stream cannot wait for work outside its capture, so the host waits for that work. Earlier work on the
    /// captured streams themselves cannot be awaited at all. By CUDA's rules, whoever replays the graph orders that.
    pub fn claim_under_capture(&self, stream: &Arc<RawStream>, id: u64, access: Access) -> Result<()> {
        let mut streams = self.lock();
        streams.forget(access, RawStream::try_synchronize)?;
        for user in streams.conflicting(access) {
            if user.handle != stream.handle && !user.is_in_capture(id)? {
                return Err(under_capture());
            }
        }
        // Later users of the memory then follow the replays on the captured stream.
        match access {
            Access::Write => _ = streams.writer.get_or_insert_with(|| stream.clone()),
            Access::Read if streams.has_reader(stream) => {}
            Access::Read => streams.readers.push(stream.clone()),
        }
        Ok(())
    }

    /// Synchronises the streams that conflict with an `access` by the host.
    pub fn synchronize(&self, access: Access) -> Result<()> {
        self.lock().forget(access, |stream| stream.synchronize().map(|()| true))
    }

    /// Synchronises all the streams that no capture puts out of reach, and says whether that was all of them.
    pub fn try_synchronize(&self) -> Result<bool> {
        let mut streams = self.lock();
        streams.forget(Access::Write, RawStream::try_synchronize)?;
        Ok(streams.conflicting(Access::Write).next().is_none())
    }

    pub fn clear(&self) {
        let mut streams = self.lock();
        streams.writer = None;
        streams.readers.clear();
    }
}
