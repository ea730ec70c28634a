//! A CUDA graph in the making, and all that its nodes point to.
//!
//! While a capture is in force, a [`Launcher`](super::Launcher) hands its work and its claims to the capture.
//!
//! | Capture | Begun by | The commands go | The resources then belong to |
//! |---|---|---|---|
//! | Our own | `Device::capture` | into a list | the `Graph` that is built from the list |
//! | Foreign | another library's `cuStreamBeginCapture` | onto the captured stream | a CUDA user object of that graph |
//!
//! Either way our commands form one chain, in the order of the calls, even if the calls name several streams. So
//! memory that the program frees during a capture can serve the later commands of the same capture.

use super::{
    driver::{GpuCommand, GraphDriver, Space},
    event::RawEvent,
    memory::{Allocation, Pool},
    stream::RawStream,
    users::Access,
};
use crate::error::{Error, Result, error};
use parking_lot::Mutex;
use std::{
    any::Any,
    mem,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, ThreadId},
};

/// Something that must outlive a graph.
pub type Attachment = Arc<dyn Any + Send + Sync>;

pub struct Capture {
    pool: Arc<Pool>,
    sink: CommandSink,
    resources: Mutex<Resources>,
    /// In place of the stream's scratch memory, since a graph may be replayed beside any stream's other work.
    pub scratch: OnceLock<Allocation>,
    /// In place of the stream's overflow flag, for the same reason.
    pub overflow: OnceLock<Allocation>,
}

enum CommandSink {
    List {
        commands: Mutex<Vec<GpuCommand>>,
        /// Whether operands may be the placeholders of `relocation`.
        takes_placeholders: bool,
    },
    Foreign {
        /// The driver's number for the capture.
        id: u64,
        chain: Mutex<ChainEnd>,
    },
}

/// Our last command in a foreign capture.
struct ChainEnd {
    /// Recorded after the command.
    event: RawEvent,
    /// The command's stream. The per-thread handle names a stream only together with a thread.
    stream: Option<(usize, ThreadId)>,
}

impl ChainEnd {
    /// Makes what is next put on `stream` depend on our last command.
    fn join(&self, stream: usize) -> Result<()> {
        match self.stream {
            Some(last) if last != (stream, thread::current().id()) => self.event.make_wait(stream),
            _ => Ok(()),
        }
    }
}

/// What a graph keeps alive.
#[derive(Default)]
pub struct Resources {
    pub memory: Vec<RetainedMemory>,
    /// The overflow flags that the graph's kernels may set.
    pub overflow_flags: Vec<Allocation>,
    pub attachments: Vec<Attachment>,
    /// The indices in `memory` of what the capture has taken from the pool, in order.
    taken: Vec<usize>,
    /// How many of `taken` the current pass has reached. See [`Capture::next_pass`].
    reached: usize,
}

/// An allocation that a graph keeps out of the pool.
pub struct RetainedMemory {
    pub allocation: Allocation,
    /// The strongest access of any command, or `None` if no command has used the memory.
    pub access: Option<Access>,
    /// Whether the first access is a read, so that every replay needs the contents to be intact.
    is_input: bool,
    /// The most bytes that any of its successive owners has asked for.
    longest: usize,
}

impl Resources {
    /// The index of `allocation` in `memory`, to which it is added if it is new.
    fn hold(&mut self, allocation: &Allocation) -> usize {
        let found = self.memory.iter().rposition(|held| held.allocation.is_same(allocation));
        found.unwrap_or_else(|| {
            self.memory.push(RetainedMemory {
                allocation: allocation.share(),
                access: None,
                is_input: false,
                longest: 0,
            });
            self.memory.len() - 1
        })
    }

    /// The index in `memory` of an allocation of this capture that the program has freed, and that has `bytes` bytes.
    fn recycle(&mut self, bytes: usize) -> Option<usize> {
        let capacity = |index: &usize| self.memory[*index].allocation.capacity();
        let is_free = |index: &usize| {
            let held = &self.memory[*index];
            held.allocation.is_unshared() && !held.is_input && capacity(index) >= bytes
        };
        let (reached, ahead) = self.taken.split_at(self.reached);
        let best_fit = reached.iter().copied().filter(is_free).min_by_key(capacity);
        let next = ahead.first().copied().filter(is_free);
        self.reached += usize::from(best_fit.is_none() && next.is_some());
        best_fit.or(next)
    }
}

impl Capture {
    /// One of our own.
    pub fn new(pool: &Arc<Pool>, takes_placeholders: bool) -> Arc<Self> {
        Self::to(pool, CommandSink::List { commands: Mutex::default(), takes_placeholders })
    }

    fn to(pool: &Arc<Pool>, sink: CommandSink) -> Arc<Self> {
        Arc::new(Self {
            pool: pool.clone(),
            sink,
            resources: Mutex::default(),
            scratch: OnceLock::new(),
            overflow: OnceLock::new(),
        })
    }

    pub fn gpu_index(&self) -> usize {
        self.pool.gpu_index()
    }

    pub fn takes_placeholders(&self) -> bool {
        matches!(self.sink, CommandSink::List { takes_placeholders: true, .. })
    }

    pub fn is_foreign(&self) -> bool {
        matches!(self.sink, CommandSink::Foreign { .. })
    }

    /// Device memory that stays out of the pool for as long as the graph lives.
    pub fn allocate(&self, bytes: usize) -> Result<Allocation> {
        let mut resources = self.resources.lock();
        let index = match resources.recycle(bytes) {
            Some(index) => index,
            None => {
                // We do not see a foreign graph's replays, so we cannot order them after the memory's earlier users.
                let take = if self.is_foreign() { Pool::take_idle } else { Pool::take };
                let index = resources.hold(&take(&self.pool, Space::Device, bytes)?);
                resources.taken.push(index);
                resources.reached = resources.taken.len();
                index
            }
        };
        let held = &mut resources.memory[index];
        held.longest = held.longest.max(bytes);
        held.allocation.declare_length(held.longest);
        Ok(held.allocation.share())
    }

    /// Notes that the commands which come next on `stream` use `allocation`.
    pub fn claim(&self, stream: &Arc<RawStream>, allocation: &Allocation, access: Access) -> Result<()> {
        if let CommandSink::Foreign { id, chain } = &self.sink {
            allocation.users().claim_under_capture(stream, *id, access)?;
            chain.lock().join(stream.callers_handle())?;
        }
        let mut resources = self.resources.lock();
        let index = resources.hold(allocation);
        let held = &mut resources.memory[index];
        held.is_input |= held.access.is_none() && access == Access::Read;
        held.access = held.access.max(Some(access));
        Ok(())
    }

    /// Adds `command` to the graph.
    ///
    /// # Safety
    ///
    /// The memory that the command uses has been claimed, or outlives the graph. A foreign capture is that of `stream`.
    pub unsafe fn add(&self, stream: &RawStream, command: GpuCommand) -> Result<()> {
        match &self.sink {
            CommandSink::List { commands, .. } => commands.lock().push(command),
            CommandSink::Foreign { chain, .. } => {
                // Keeps the kernel's module loaded.
                command.function().into_iter().for_each(|function| self.attach(function.clone()));
                let (mut chain, handle) = (chain.lock(), stream.callers_handle());
                chain.join(handle)?;
                // SAFETY: as the caller says.
                unsafe { command.enqueue(&**stream.driver(), handle)? };
                chain.event.record(handle)?;
                chain.stream = Some((handle, thread::current().id()));
            }
        }
        Ok(())
    }

    pub fn attach(&self, attachment: Attachment) {
        let attachments = &mut self.resources.lock().attachments;
        if !attachments.iter().any(|known| Arc::ptr_eq(known, &attachment)) {
            attachments.push(attachment);
        }
    }

    pub fn add_overflow_flag(&self, flag: &Allocation) {
        let flags = &mut self.resources.lock().overflow_flags;
        if !flags.iter().any(|known| known.is_same(flag)) {
            flags.push(flag.share());
        }
    }

    /// Takes the commands of our own capture, which can then record again. If the next pass allocates and frees as this
    /// one did, it gets the same addresses.
    pub fn next_pass(&self) -> Vec<GpuCommand> {
        self.resources.lock().reached = 0;
        match &self.sink {
            CommandSink::List { commands, .. } => mem::take(&mut *commands.lock()),
            CommandSink::Foreign { .. } => Vec::new(),
        }
    }

    pub fn take_resources(&self) -> Resources {
        mem::take(&mut *self.resources.lock())
    }
}

/// The foreign captures of one GPU that we have added to, by the driver's number. Each is owned by its graph.
#[derive(Default)]
pub struct ForeignCaptures(Mutex<Vec<(u64, Weak<Capture>)>>);

impl ForeignCaptures {
    /// Our part in the capture `id`, which is building `graph`.
    pub fn find_or_join(
        &self,
        driver: &dyn GraphDriver,
        pool: &Arc<Pool>,
        id: u64,
        graph: usize,
    ) -> Result<Arc<Capture>> {
        let mut known = self.0.lock();
        if let Some(capture) =
            known.iter().rfind(|(own, _)| *own == id).and_then(|(_, found)| found.upgrade())
        {
            return Ok(capture);
        }
        let chain = ChainEnd { event: RawEvent::new(pool.driver(), false)?, stream: None }.into();
        let capture = Capture::to(pool, CommandSink::Foreign { id, chain });
        let owned = capture.clone();
        let release = move || {
            RELEASED.lock().push(owned);
            HAS_RELEASED.store(true, Ordering::Release);
        };
        driver.tie_to_graph(graph, Box::new(release))?;
        known.retain(|(_, other)| other.strong_count() > 0);
        known.push((id, Arc::downgrade(&capture)));
        Ok(capture)
    }
}

/// The captures whose foreign graphs have been destroyed. The driver reports that in a callback which may call no CUDA
/// function, so the resources wait here for [`drop_released`].
static RELEASED: Mutex<Vec<Arc<Capture>>> = Mutex::new(Vec::new());
/// Spares each call the lock of [`RELEASED`].
static HAS_RELEASED: AtomicBool = AtomicBool::new(false);

/// Frees the resources of destroyed foreign graphs. Attachments run the program's destructors, so this does nothing within
/// a call, where locks may be held.
pub fn drop_released() {
    let is_due = HAS_RELEASED.load(Ordering::Relaxed) && !RawStream::is_any_in_call();
    if is_due && HAS_RELEASED.swap(false, Ordering::Acquire) {
        let released = mem::take(&mut *RELEASED.lock());
        drop(released);
    }
}

/// The error for a call that a graph cannot hold. `because` says what the call does.
pub fn uncapturable(because: &str) -> Error {
    error!(
        Unsupported,
        "this call cannot be captured into a CUDA graph, because it {because}; make it before or after the capture"
    )
}
