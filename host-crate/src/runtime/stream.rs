//! The driver's streams, and the rules for touching one that another library can reach.
//!
//! Memory remembers the streams that used it for long after the call, and its next user must wait for them. By then a
//! stream's owner may be capturing it into a CUDA graph, or may have destroyed it. So:
//!
//! 1. A stream that is being captured is never synchronised, and no event ties it to a stream outside its capture.
//!    Either would invalidate the capture, so whatever needs that is refused.
//! 2. Another library's stream is touched only while it is known to be valid. When that time ends an event is recorded
//!    on the stream, and stands in for it from then on.

use super::{
    driver::{CaptureStatus, Driver},
    event::RawEvent,
};
use crate::error::{Error, Result, error};
use parking_lot::{Mutex, MutexGuard};
use std::{
    any::Any,
    cell::Cell,
    ptr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

/// `CU_STREAM_LEGACY`. Null means the same default stream, which can be neither destroyed nor captured. Using it still
/// invalidates the capture of any stream that synchronises with it.
const LEGACY: usize = 1;
/// `CU_STREAM_PER_THREAD`, a handle that names a different stream on every thread.
const PER_THREAD: usize = 2;

thread_local! {
    static IN_CALL: Cell<InCall> =
        const { Cell::new(InCall { stream: ptr::null(), status: CaptureStatus::None, uses_memory: false }) };
}

/// The call that this thread is making.
#[derive(Clone, Copy)]
struct InCall {
    /// Null if there is no call.
    stream: *const RawStream,
    /// The stream's status when the call began.
    status: CaptureStatus,
    /// Whether [`RawStream::note_use_of_memory`] has been done.
    uses_memory: bool,
}

/// A stream of another library.
pub struct ForeignStream {
    pub handle: usize,
    /// The handle is valid while this lives. With none, it is valid only during calls on the stream.
    pub owner: Option<Box<dyn Any + Send + Sync>>,
}

/// The time for which another library's stream is known to be valid: while its owner lives, or a call on it is running.
struct Lease {
    /// Dropped when the stream is retired.
    owner: Option<Box<dyn Any + Send + Sync>>,
    calls_in_progress: usize,
    /// Whether our memory may be in use by work that the stream's `tail` event does not cover.
    is_past_tail: bool,
}

impl Lease {
    fn is_valid(&self) -> bool {
        self.owner.is_some() || self.calls_in_progress > 0
    }
}

/// Who created a stream, and so may destroy or capture it.
enum Owner {
    Us {
        /// Whether the handle has been given out, so that someone else could capture the stream.
        is_shared: AtomicBool,
    },
    /// The legacy default stream.
    Driver,
    /// Any other stream of another library.
    Caller(Mutex<Lease>),
    /// The caller gave [`PER_THREAD`]. Our transfer threads, and whichever thread next uses or drops a buffer, would
    /// each reach another stream through that. So the work goes on a stream of our own, which events tie to the
    /// calling thread's at both ends of every call. The lock keeps two threads from recording the event in turn.
    Bridged(Mutex<RawEvent>),
}

/// A `CUstream`. Stream B *follows* stream A when B waits for an event recorded after the work so far on A.
pub struct RawStream {
    /// Means the same stream on every thread.
    pub handle: usize,
    owner: Owner,
    /// See [`retire`](Self::retire).
    retired: AtomicBool,
    /// The event that other streams wait for when they follow this one. Recording it again only covers more work.
    tail: RawEvent,
}

impl RawStream {
    /// A new stream, or the `foreign` one.
    pub fn new(driver: &Arc<dyn Driver>, foreign: Option<ForeignStream>) -> Result<Self> {
        let tail = RawEvent::new(driver, false)?;
        let (owner, handle) = match foreign {
            None => (Owner::Us { is_shared: false.into() }, driver.create_stream()?),
            Some(ForeignStream { handle: handle @ ..=LEGACY, .. }) => (Owner::Driver, handle),
            Some(ForeignStream { handle: PER_THREAD, .. }) => {
                (Owner::Bridged(RawEvent::new(driver, false)?.into()), driver.create_stream()?)
            }
            Some(ForeignStream { handle, owner }) => {
                (Owner::Caller(Lease { owner, calls_in_progress: 0, is_past_tail: false }.into()), handle)
            }
        };
        Ok(Self { handle, owner, retired: false.into(), tail })
    }

    pub fn driver(&self) -> &Arc<dyn Driver> {
        self.tail.driver()
    }

    /// The handle by which the caller knows this stream, and which the caller captures.
    pub fn callers_handle(&self) -> usize {
        if let Owner::Bridged(_) = self.owner { PER_THREAD } else { self.handle }
    }

    /// Gives out the handle. From now on another library may capture the stream.
    pub fn share_handle(&self) -> usize {
        if let Owner::Us { is_shared } = &self.owner {
            is_shared.store(true, Ordering::Relaxed);
        }
        self.callers_handle()
    }

    pub fn is_in_call(&self) -> bool {
        ptr::eq(IN_CALL.get().stream, self)
    }

    /// Whether this thread is making a call on any stream.
    pub fn is_any_in_call() -> bool {
        !IN_CALL.get().stream.is_null()
    }

    /// Whether a capture can begin on the stream that has our work.
    pub fn can_be_captured(&self) -> bool {
        match &self.owner {
            Owner::Us { is_shared } => is_shared.load(Ordering::Relaxed),
            Owner::Caller(_) => true,
            Owner::Driver | Owner::Bridged(_) => false,
        }
    }

    /// The stream must be valid. Within a call it does not ask the driver again.
    pub fn capture_status(&self) -> Result<CaptureStatus> {
        match &self.owner {
            Owner::Us { is_shared } if !is_shared.load(Ordering::Relaxed) => Ok(CaptureStatus::None),
            _ if self.is_in_call() => Ok(IN_CALL.get().status),
            _ => self.driver().capture_status(self.callers_handle()),
        }
    }

    /// Whether the stream is part of the capture `id`.
    pub fn is_in_capture(&self, id: u64) -> Result<bool> {
        let lease = self.lease();
        if lease.as_ref().is_some_and(|lease| !lease.is_valid()) {
            return Ok(false);
        }
        Ok(matches!(self.capture_status()?, CaptureStatus::Active { id: own, .. } if own == id))
    }

    fn lease(&self) -> Option<MutexGuard<'_, Lease>> {
        if let Owner::Caller(lease) = &self.owner { Some(lease.lock()) } else { None }
    }

    fn refuse_capture(&self) -> Result<()> {
        if self.capture_status()? == CaptureStatus::None { Ok(()) } else { Err(under_capture()) }
    }

    /// Runs `work` as one call, whose launches follow what the caller has enqueued and precede what comes next. Calls
    /// within `work` are part of it.
    pub fn call<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let call = if self.is_in_call() { None } else { Some(CallGuard::begin(self)?) };
        let outcome = work();
        call.map_or(Ok(()), CallGuard::end).map(|()| outcome)
    }

    /// Notes, during a call, that the work which comes next uses our memory. Other calls need no event at their end.
    pub fn note_use_of_memory(&self) -> Result<()> {
        let Owner::Caller(lease) = &self.owner else { return Ok(()) };
        let call = IN_CALL.get();
        if call.uses_memory && self.is_in_call() {
            return Ok(());
        }
        let mut lease = lease.lock();
        if !lease.is_past_tail {
            self.follow_predecessor(&self.tail)?;
            lease.is_past_tail = true;
        }
        IN_CALL.set(InCall { uses_memory: call.uses_memory || self.is_in_call(), ..call });
        Ok(())
    }

    /// Since `event` was recorded, the owner may have destroyed the stream with work under way, and the driver may have
    /// given the handle to a new stream. If it is still the same stream, this wait is redundant and harmless.
    fn follow_predecessor(&self, event: &RawEvent) -> Result<()> {
        event.make_wait(self.handle)
    }

    /// Makes a bridged stream follow the calling thread's per-thread stream.
    fn follow_caller(&self) -> Result<()> {
        match &self.owner {
            Owner::Bridged(event) if !self.is_in_call() => event.lock().order(PER_THREAD, self.handle),
            _ => Ok(()),
        }
    }

    /// Records `tail` for the last time in `lease`, since the stream may be destroyed afterwards. If that fails, the next
    /// user of the memory synchronises the whole context.
    fn end_lease(&self, lease: &mut Lease) {
        lease.is_past_tail = lease.is_past_tail && self.record_tail().is_err();
    }

    fn record_tail(&self) -> Result<()> {
        self.refuse_capture()?;
        self.follow_caller()?;
        self.tail.record(self.handle)
    }

    /// Makes `tail` cover all the work on this stream that may use our memory.
    fn update_tail(&self) -> Result<()> {
        let Owner::Caller(lease) = &self.owner else { return self.record_tail() };
        let mut lease = lease.lock();
        if lease.is_valid() {
            return self.record_tail();
        }
        if lease.is_past_tail {
            self.driver().synchronize_all()?;
            lease.is_past_tail = false;
        }
        Ok(())
    }

    /// Notes that we will enqueue nothing more on the stream, and drops the owner of a foreign one.
    pub fn retire(&self) {
        self.retired.store(true, Ordering::Release);
        let Owner::Caller(lease) = &self.owner else { return };
        let mut lease = lease.lock();
        let owner = lease.owner.take();
        if owner.is_some() {
            self.end_lease(&mut lease);
        }
        // The owner's destructor is the caller's code, which may use the library.
        drop(lease);
    }

    pub fn is_retired(&self) -> bool {
        self.retired.load(Ordering::Acquire)
    }

    pub fn synchronize(&self) -> Result<()> {
        // Callers free memory after this, so it waits even if an earlier step fails.
        if matches!(self.owner, Owner::Caller(_)) && !self.is_in_call() {
            return self.update_tail().and(self.tail.synchronize());
        }
        match self.capture_status() {
            Ok(CaptureStatus::Active { .. } | CaptureStatus::Unusable) => Err(under_capture()),
            checked => checked.and(self.follow_caller()).and(self.driver().synchronize(self.handle)),
        }
    }

    /// Waits for our work on this stream, if any capture allows that, and says whether it has. It invalidates no capture.
    pub fn try_synchronize(&self) -> Result<bool> {
        let status = match self.lease() {
            Some(lease) if lease.owner.is_none() && !lease.is_past_tail => {
                drop(lease);
                return self.tail.synchronize().map(|()| true);
            }
            // Only a wait for the whole GPU would do.
            Some(lease) if !lease.is_valid() => return Ok(false),
            _lease => self.capture_status()?,
        };
        match self.owner {
            _ if status == CaptureStatus::None => self.synchronize()?,
            // Our work is on our own stream, and the capture is of the caller's.
            Owner::Bridged(_) => self.driver().synchronize(self.handle)?,
            // The default stream may not be named now. But whatever is put on a blocking stream waits for it.
            Owner::Driver => Self::new(self.driver(), None)?.mark(false)?.synchronize()?,
            Owner::Us { .. } | Owner::Caller(_) => return Ok(false),
        }
        Ok(true)
    }

    /// A new event after the work so far. Only during a call.
    pub fn mark(&self, timed: bool) -> Result<RawEvent> {
        let event = RawEvent::new(self.driver(), timed)?;
        event.record(self.handle).map(|()| event)
    }

    /// Records an earlier event of this stream again. Only during a call.
    pub fn advance(&self, event: &RawEvent) -> Result<()> {
        if let Owner::Caller(_) = self.owner {
            self.follow_predecessor(event)?;
        }
        event.record(self.handle)
    }

    /// Makes later work on this stream wait for the work so far on `other`. Only during a call.
    pub fn follow(&self, other: &Self) -> Result<()> {
        let may_be_predecessor = matches!(other.owner, Owner::Caller(_)) && !ptr::eq(self, other);
        if self.handle == other.handle && !may_be_predecessor {
            return Ok(());
        }
        other.update_tail()?;
        other.tail.make_wait(self.handle)
    }
}

impl Drop for RawStream {
    fn drop(&mut self) {
        if matches!(self.owner, Owner::Us { .. } | Owner::Bridged(_)) {
            self.driver().destroy_stream(self.handle)
        }
    }
}

/// A call in progress on this thread. It ends on drop, and so on a panic too.
struct CallGuard<'a> {
    stream: &'a RawStream,
    /// What [`IN_CALL`] was before.
    outer: InCall,
}

impl<'a> CallGuard<'a> {
    fn begin(stream: &'a RawStream) -> Result<Self> {
        let status = stream.capture_status()?;
        match status {
            CaptureStatus::None => stream.follow_caller()?,
            CaptureStatus::Active { .. } => {}
            CaptureStatus::Unusable => {
                return Err(error!(
                    Unsupported,
                    "this stream cannot be used now: its capture into a CUDA graph has failed, or it is the default stream \
                     and a stream that synchronises with it is being captured"
                ));
            }
        }
        stream.lease().iter_mut().for_each(|lease| lease.calls_in_progress += 1);
        Ok(Self { stream, outer: IN_CALL.replace(InCall { stream, status, uses_memory: false }) })
    }

    /// Makes the calling thread's stream follow a bridged one.
    fn end(self) -> Result<()> {
        match self.stream.owner {
            Owner::Bridged(_) if IN_CALL.get().status == CaptureStatus::None => {
                self.stream.tail.order(self.stream.handle, PER_THREAD)
            }
            _ => Ok(()),
        }
    }
}

impl Drop for CallGuard<'_> {
    fn drop(&mut self) {
        if let Owner::Caller(lease) = &self.stream.owner {
            let mut lease = lease.lock();
            lease.calls_in_progress -= 1;
            if !lease.is_valid() {
                self.stream.end_lease(&mut lease);
            }
        }
        IN_CALL.set(self.outer);
    }
}

/// The error for work that would have to wait for a stream that is being captured.
pub fn under_capture() -> Error {
    error!(
        Unsupported,
        "this call would have to wait for a stream that is being captured into a CUDA graph; make the call before or \
         after the capture"
    )
}
