//! Work that is recorded once and replayed as a CUDA graph.

use super::{
    capture::{Capture, Resources},
    device::Device,
    driver::{Executable, GpuAction, GpuCommand, GraphDriver},
    gpu::Gpu,
    hot_kernels::{self, LAUNCHES_UNTIL_HOT},
    launcher::Launcher,
    memory::GRAIN,
    recording,
    region::{Home, Region},
    relocation::{self, MOST_OPERANDS, Relocation},
    users::{Access, Users},
};
use crate::error::{Result, ensure};
use parking_lot::Mutex;
use std::{
    fmt, mem,
    ops::Range,
    sync::{Arc, atomic::Ordering},
};

/// Calls that [`Device::capture`] has recorded. One launch replays them all, for about the host time of one call.
///
/// It keeps alive all the memory that the calls use, even buffers and tensors that the program has since dropped.
pub struct Graph {
    instance: Mutex<Instance>,
    gpu_index: usize,
    driver: Arc<dyn GraphDriver>,
    /// For each operand that can be rebound, its address modulo [`GRAIN`].
    alignments: Vec<u64>,
    relocations: Vec<Relocation>,
    resources: Resources,
    /// The stream of the latest launch, if there are attachments. The pool looks after our own memory.
    last_launch: Users,
}

/// The commands, with the addresses of the latest launch, and the driver's graph of them.
struct Instance {
    commands: Vec<GpuCommand>,
    /// The indices of the commands that have changed since `executable` got them.
    stale: Vec<usize>,
    /// A single command has none until it is hot, since instantiating costs as much as hundreds of launches save.
    executable: Option<Box<dyn Executable>>,
    /// Set for a single small launch.
    streak: Option<Streak>,
}

/// How many launches in a row went to one stream.
#[derive(Default)]
struct Streak {
    stream: usize,
    launches: u32,
}

impl Streak {
    /// Counts a launch, and says whether it should go through the driver's graph. Launches of one graph are serialised,
    /// so a command that alternates between streams does not.
    fn is_hot_after(&mut self, stream: usize) -> bool {
        let earlier = if stream == self.stream { self.launches } else { 0 };
        *self = Self { stream, launches: earlier.saturating_add(1) };
        self.launches >= LAUNCHES_UNTIL_HOT
    }
}

/// An operand that a graph can be rebound to.
pub type Binding<'a> = (Region<'a>, Access);

/// # CUDA graphs
impl Device {
    /// Records the calls that `work` makes, without running them, as a [`Graph`]. `work` is given this device.
    ///
    /// Every call that this thread makes on this GPU is recorded, whichever stream it names, so tensors' methods are too.
    /// Other threads are not affected, and nor is work that another library puts on [`raw_stream`](Self::raw_stream).
    /// A tensor that `work` returns is written by each launch. Memory that `work` frees serves its later calls.
    ///
    /// ```
    /// # let Ok(device) = ironwarp::Device::gpu(0) else { return Ok(()) };
    /// let mut frame = device.tensor((&[0_u8, 100, 0], [1, 3]))?;
    /// let (graph, peak) = device.capture(|_| frame.blur(0.5)?.max(..))?;
    /// device.copy_view((&[0_u8, 200, 0], [1, 3]), &mut frame)?;
    /// graph.launch(&device)?;
    /// assert_eq!(peak.scalar::<u8>()?, 157);
    /// # Ok::<(), ironwarp::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Within `work`, a call that takes host memory, waits for the GPU or records an event fails with
    /// [`Unsupported`](crate::ErrorKind::Unsupported). The CPU has no graphs.
    pub fn capture<T>(&self, work: impl FnOnce(&Device) -> Result<T>) -> Result<(Graph, T)> {
        let gpu = self.needs_gpu()?;
        let capture = Capture::new(&gpu.pool, false);
        let result = recording::with(Some(&capture), || work(self))?;
        Ok((Graph::new(gpu, &capture, capture.next_pass(), Vec::new(), &[])?, result))
    }

    /// Records `work` as a graph that can run on other memory than `operands`. `work` is called twice, each time with a
    /// placeholder for each operand.
    pub(crate) fn capture_relocatable(
        &self,
        operands: &[Region],
        mut work: impl FnMut(&[Region]) -> Result<()>,
    ) -> Result<Graph> {
        let gpu = self.needs_gpu()?;
        ensure!(
            operands.len() <= MOST_OPERANDS,
            TooLarge,
            "a graph can rebind at most {MOST_OPERANDS} operands"
        );
        let addresses: Vec<u64> = operands.iter().map(Region::address).collect();
        let capture = Capture::new(&gpu.pool, true);
        let _plans = PlansPinned::new(gpu);
        let mut record = |pass: u64| {
            let placeholder = |(index, operand): (usize, &Region)| Region {
                pointer: relocation::placeholder(index, operand.address(), pass) as *mut u8,
                bytes: operand.bytes,
                home: Home::Placeholder(gpu.info.index()),
            };
            let placeholders: Vec<Region> = operands.iter().enumerate().map(placeholder).collect();
            recording::with(Some(&capture), || {
                operands.iter().try_for_each(|&operand| self.admit(operand, Access::Read).map(drop))?;
                work(&placeholders)
            })?;
            Ok(capture.next_pass())
        };
        let (first, second) = (record(0)?, record(1)?);
        let relocations = relocation::find(&first, &second, &addresses)?;
        Graph::new(gpu, &capture, first, relocations, &addresses)
    }
}

/// Keeps a GPU's plans from being evicted, so that two passes find their constants at the same addresses.
struct PlansPinned<'a>(&'a Gpu);

impl<'a> PlansPinned<'a> {
    fn new(gpu: &'a Gpu) -> Self {
        gpu.plan_pins.fetch_add(1, Ordering::Relaxed);
        Self(gpu)
    }
}

impl Drop for PlansPinned<'_> {
    fn drop(&mut self) {
        self.0.plan_pins.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Graph {
    fn new(
        gpu: &Gpu,
        capture: &Capture,
        mut commands: Vec<GpuCommand>,
        relocations: Vec<Relocation>,
        addresses: &[u64],
    ) -> Result<Self> {
        for relocation in &relocations {
            commands[relocation.command].words[relocation.word] =
                relocation.value(|operand| addresses[operand]);
        }
        let executable =
            (commands.len() > 1).then(|| gpu.graph_driver.clone().instantiate(&commands)).transpose()?;
        let is_small = matches!(&commands[..], [GpuCommand { action: GpuAction::Launch { dims, .. }, .. }]
            if hot_kernels::has_few_blocks(dims, &gpu.info.facts));
        let streak = is_small.then(Streak::default);
        Ok(Self {
            instance: Mutex::new(Instance { commands, stale: Vec::new(), executable, streak }),
            gpu_index: gpu.info.index(),
            driver: gpu.graph_driver.clone(),
            alignments: addresses.iter().map(|address| address % GRAIN as u64).collect(),
            relocations,
            resources: capture.take_resources(),
            last_launch: Users::default(),
        })
    }

    /// Enqueues the recorded calls on the stream of `device`, which may be any stream of the same GPU. Like any call, the
    /// launch follows earlier work on the buffers that it uses, and so follows earlier launches of this graph.
    ///
    /// Under a capture, ours or another library's, the calls are added to that graph. Both graphs then use the same
    /// temporaries, so another library's replays must not overlap launches of this graph.
    pub fn launch(&self, device: &Device) -> Result<()> {
        self.launch_on(device, &|_| unreachable!("a public graph has no operands to rebind"))
    }

    /// Why the graph cannot run on the operands that `binding` gives for each index, if it cannot.
    pub(crate) fn obstacle<'a>(&self, binding: &dyn Fn(usize) -> Binding<'a>) -> Option<&'static str> {
        let addresses = |region: Region| region.address()..region.address() + region.bytes as u64;
        self.alignments.iter().enumerate().find_map(|(index, &alignment)| {
            let (region, access) = binding(index);
            let own = addresses(region);
            let conflicts = |(other, other_access): (Range<u64>, Access)| {
                access.max(other_access) == Access::Write
                    && own.start.max(other.start) < own.end.min(other.end)
            };
            let earlier = (0..index).map(binding).map(|(other, access)| (addresses(other), access));
            let fixed = self.resources.memory.iter();
            let fixed = fixed.filter_map(|held| Some((held.allocation.addresses(), held.access?)));
            if region.gpu_index() != Some(self.gpu_index) {
                Some("an operand is not in the memory of the graph's GPU")
            } else if own.start % GRAIN as u64 != alignment {
                Some("an operand has another alignment than it was recorded with")
            } else {
                earlier
                    .chain(fixed)
                    .any(conflicts)
                    .then_some("an output overlaps other memory that the graph uses")
            }
        })
    }

    /// As [`launch`](Self::launch), on operands that have the recorded sizes and present no [`obstacle`](Self::obstacle).
    pub(crate) fn launch_on<'a>(
        &self,
        device: &Device,
        binding: &dyn Fn(usize) -> Binding<'a>,
    ) -> Result<()> {
        device.on_gpu(|gpu| {
            let own = self.gpu_index;
            ensure!(gpu.gpu.info.index() == own, WrongDevice, "a graph of gpu:{own} cannot run on {device}");
            // Held to the end, so that another thread's launch comes neither between the claims and this launch, nor
            // between the rebinding and this launch.
            let mut instance = self.instance.lock();
            (0..self.alignments.len())
                .map(binding)
                .try_for_each(|(region, access)| gpu.claim(&region, access))?;
            self.claim_resources(gpu)?;
            for relocation in &self.relocations {
                instance.set(relocation, relocation.value(|operand| binding(operand).0.address()));
            }
            match gpu.capture {
                Some(capture) => {
                    self.resources
                        .attachments
                        .iter()
                        .for_each(|attachment| capture.attach(attachment.clone()));
                    // SAFETY: all the memory has just been claimed.
                    let add =
                        |command: &GpuCommand| unsafe { capture.add(&gpu.queue.stream, command.clone()) };
                    instance.commands.iter().try_for_each(add)
                }
                None => {
                    if !self.resources.attachments.is_empty() {
                        gpu.queue.stream.note_use_of_memory()?;
                        self.last_launch.claim(&gpu.queue.stream, Access::Write)?;
                    }
                    // SAFETY: as above.
                    unsafe { instance.launch(&self.driver, gpu.queue.stream.handle) }
                }
            }
        })
    }

    /// Whether it is one kernel launch, copy or memset at most.
    pub(crate) fn is_single(&self) -> bool {
        self.instance.lock().commands.len() <= 1
    }

    fn claim_resources(&self, gpu: Launcher) -> Result<()> {
        for held in &self.resources.memory {
            held.access.map_or(Ok(()), |access| gpu.claim_allocation(&held.allocation, access))?;
        }
        self.resources.overflow_flags.iter().for_each(|flag| gpu.watch_overflow(flag));
        Ok(())
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // The attachments must outlive the launches. If the stream is being captured there is no way to wait for it.
        if self.last_launch.try_synchronize().is_ok_and(|has_finished| !has_finished) {
            mem::forget(mem::take(&mut self.resources.attachments));
        }
    }
}

impl Instance {
    fn set(&mut self, &Relocation { command: index, word, .. }: &Relocation, value: u64) {
        let command = &mut self.commands[index];
        // A copy or memset node refers to the allocation at its address, which may have been freed and allocated anew.
        let is_current = command.words[word] == value && matches!(command.action, GpuAction::Launch { .. });
        command.words[word] = value;
        if !is_current && self.executable.is_some() && !self.stale.contains(&index) {
            self.stale.push(index);
        }
    }

    /// Brings the driver's graph up to date, and launches it. Launches that are in flight keep their addresses.
    ///
    /// # Safety
    ///
    /// `stream` has claimed all the memory that the commands use.
    unsafe fn launch(&mut self, driver: &Arc<dyn GraphDriver>, stream: usize) -> Result<()> {
        let is_graph =
            self.commands.len() > 1 || self.streak.as_mut().is_some_and(|streak| streak.is_hot_after(stream));
        if !is_graph {
            // SAFETY: as the caller says.
            return self
                .commands
                .iter()
                .try_for_each(|command| unsafe { command.enqueue(&**driver, stream) });
        }
        let executable = match &mut self.executable {
            Some(executable) => executable,
            none => none.insert(driver.clone().instantiate(&self.commands)?),
        };
        let updated =
            self.stale.iter().try_for_each(|&index| executable.update(index, &self.commands[index]));
        // The driver refuses to move a copy or memset node between some kinds of allocation.
        if updated.is_err() {
            *executable = driver.clone().instantiate(&self.commands)?;
        }
        self.stale.clear();
        // SAFETY: as the caller says.
        unsafe { executable.launch(stream) }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("nodes", &self.instance.lock().commands.len()).finish_non_exhaustive()
    }
}
