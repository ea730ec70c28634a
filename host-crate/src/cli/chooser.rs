//! Gives each piece of work to a device.
//!
//! A device that the command line names gets all of it. `auto` weighs what a GPU would save against the time that CUDA
//! takes to start:
//!
//! | What a GPU would save                         | Then                                            |
//! |-----------------------------------------------|-------------------------------------------------|
//! | Nothing, or over all the work less than that  | The CPU does it, and CUDA is not started.       |
//! | More over all the work, but not on this piece | The CPU does it, while the GPU wakes for others.|
//! | Several times as much over all the work       | The GPU does it.                                |
//! | More on this piece, or the GPU is awake       | The GPU does it.                                |
//!
//! Pieces that are in progress together take the machine's GPUs in turn, unless the command line names one by number.
//! `auto` wakes each further one only for work that is worth as many starts.

use super::{
    card::{Card, open},
    options::DeviceChoice,
    stderr::tell,
};
use anyhow::{Result, anyhow};
use ironwarp::{
    Device, Error, ErrorKind, Pipeline, View,
    pipeline::{Arguments, Cost, Value},
};
use std::{
    sync::{
        Once, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

const GPU_START: f64 = Cost::GPU_START;

/// The saving from which a batch waits for the GPU. Busy threads make CUDA's start half as long again, and hold up the
/// files that they have begun, which costs more than the small share that they would finish.
const LONG_BATCH: f64 = 4.0 * GPU_START;

/// How many pieces of work like the one in hand there are, counting that one.
#[derive(Clone, Copy)]
pub struct Backlog {
    /// Those that are in progress at the same time, and share the CPU.
    pub at_once: usize,
    /// Those and the ones to come.
    pub in_all: usize,
}

impl Backlog {
    pub const SINGLE: Self = Self { at_once: 1, in_all: 1 };
}

/// What the library says that one of its operations costs on such `inputs` in host memory. A call that it refuses costs
/// nothing, and fails when it is made.
pub fn cost_of(operation: &str, arguments: &Arguments, inputs: &[View]) -> Cost {
    let plan = || {
        let mut pipeline = Pipeline::new();
        let inputs = inputs.iter().map(|input| pipeline.input(input.shape(), input.dtype()));
        let inputs: Vec<Value> = inputs.collect::<Result<_, Error>>()?;
        let result = pipeline.apply(operation, &inputs, arguments)?;
        pipeline.finish(&[result])
    };
    plan().map(|plan| plan.cost_from_host()).unwrap_or_default()
}

pub struct Chooser {
    choice: DeviceChoice,
    /// As the command line gave it.
    thread_limit: Option<usize>,
    threads: usize,
    cpu: OnceLock<Result<Device, Error>>,
    /// The one that is named, or the first that works.
    gpu: Card,
    further_gpus: OnceLock<Vec<Card>>,
    /// The pieces that have been given to a GPU.
    turns: AtomicUsize,
    fallback_notice: Once,
}

impl Chooser {
    pub fn new(choice: DeviceChoice, threads: Option<u16>) -> Self {
        let thread_limit = threads.map(usize::from);
        Self {
            choice,
            thread_limit,
            threads: thread_limit.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from)),
            cpu: OnceLock::new(),
            gpu: Card::new(choice, thread_limit),
            further_gpus: OnceLock::new(),
            turns: AtomicUsize::new(0),
            fallback_notice: Once::new(),
        }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Starts a GPU that the command line names, so that it wakes while files are read.
    pub fn prepare(&self) {
        if let DeviceChoice::Gpu(_) = self.choice {
            self.gpu.wake();
        }
    }

    /// Fails if the command line names a GPU that cannot be used.
    pub fn check(&self) -> Result<()> {
        if let DeviceChoice::Gpu(_) = self.choice { self.named_gpu().map(drop) } else { Ok(()) }
    }

    /// Starts the GPU in the background if work that is coming will pay for that.
    pub fn expect(&self, cost: impl FnOnce() -> Cost, backlog: Backlog) {
        if self.choice == DeviceChoice::Auto
            && !self.gpu.is_ready()
            && self.saving_on_all(cost(), backlog) > GPU_START
        {
            self.gpu.wake();
        }
    }

    /// Whether a thread is in the middle of starting a GPU.
    pub fn is_waking(&self) -> bool {
        self.gpu.is_waking() || self.further_gpus.get().into_iter().flatten().any(Card::is_waking)
    }

    /// Runs `work`. With `auto`, work that the GPU fails at is done on the CPU.
    pub fn run<T, E: Into<anyhow::Error>>(
        &self,
        cost: Cost,
        backlog: Backlog,
        mut work: impl FnMut(&Device) -> Result<T, E>,
    ) -> Result<T> {
        use ErrorKind::{Driver, InvalidPtx, KernelFault, NoGpu, OutOfMemory, Unsupported};
        let is_the_gpus_fault = |why: &&Error| {
            matches!(why.kind(), Driver | InvalidPtx | KernelFault | NoGpu | OutOfMemory | Unsupported)
        };
        let mut on_gpu = |first: &Device| match backlog.at_once {
            1 => work(first).map_err(E::into),
            _ => self.next_gpu(first, cost, backlog).share(|stream| work(stream).map_err(E::into)),
        };
        match self.choice {
            DeviceChoice::Gpu(_) => return on_gpu(self.named_gpu()?),
            DeviceChoice::Auto if self.gpu_finishes_first(cost, backlog) => {
                let outcome = self.gpu.get().map_err(|why| why.clone().into()).and_then(on_gpu);
                match outcome.as_ref().err().and_then(anyhow::Error::downcast_ref).filter(is_the_gpus_fault) {
                    Some(why) => self.note_fallback(why),
                    None => return outcome,
                }
            }
            DeviceChoice::Auto | DeviceChoice::Cpu => {}
        }
        work(self.cpu()?).map_err(E::into)
    }

    /// The device that was named, or else the CPU and every GPU that works.
    pub fn all(&self) -> Result<Vec<Device>> {
        if let DeviceChoice::Gpu(_) = self.choice {
            return Ok(vec![self.named_gpu()?.clone()]);
        }
        let mut devices = vec![self.cpu()?.clone()];
        if self.choice == DeviceChoice::Auto
            && self.gpu.get().inspect_err(|why| self.note_fallback(why)).is_ok()
        {
            let indices = 0..Device::gpus().map_or(0, |gpus| gpus.len());
            devices.extend(
                indices.filter_map(|index| open(DeviceChoice::Gpu(Some(index)), self.thread_limit).ok()),
            );
        }
        Ok(devices)
    }

    fn gpu_finishes_first(&self, cost: Cost, backlog: Backlog) -> bool {
        self.expect(|| cost, backlog);
        let wait = if self.gpu.is_ready() { 0.0 } else { GPU_START };
        cost.saving(self.threads, backlog.at_once) * backlog.at_once as f64 > wait
            || self.saving_on_all(cost, backlog) > LONG_BATCH
    }

    fn saving_on_all(&self, cost: Cost, backlog: Backlog) -> f64 {
        cost.saving(self.threads, backlog.at_once) * backlog.in_all as f64
    }

    /// The GPU whose turn it is, or the `first` if that one does not work or is not worth waiting for.
    fn next_gpu(&self, first: &Device, cost: Cost, backlog: Backlog) -> &Card {
        let further = self.further_gpus.get_or_init(|| {
            let count = if let DeviceChoice::Gpu(Some(_)) = self.choice {
                0
            } else {
                Device::gpus().map_or(0, |gpus| gpus.len())
            };
            let after_first = first.gpu_info().map_or(0, |info| info.index() + 1)..count;
            after_first.map(|index| Card::new(DeviceChoice::Gpu(Some(index)), self.thread_limit)).collect()
        });
        let turn = self.turns.fetch_add(1, Relaxed) % backlog.at_once.min(1 + further.len());
        let Some(card) = turn.checked_sub(1).map(|index| &further[index]) else { return &self.gpu };
        if self.choice == DeviceChoice::Auto && !card.is_ready() {
            if self.saving_on_all(cost, backlog) > (1 + turn) as f64 * GPU_START {
                card.wake();
            }
            return &self.gpu;
        }
        if card.get().is_ok() { card } else { &self.gpu }
    }

    pub fn cpu(&self) -> Result<&Device, Error> {
        self.cpu.get_or_init(|| open(DeviceChoice::Cpu, self.thread_limit)).as_ref().map_err(Error::clone)
    }

    fn named_gpu(&self) -> Result<&Device> {
        self.gpu.get().map_err(|why| anyhow!("cannot use the GPU: {why}; try --device cpu"))
    }

    fn note_fallback(&self, why: &Error) {
        self.fallback_notice.call_once(|| tell(format_args!("using the CPU: {why}")));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ironwarp::{IntoView, arguments, pipeline::Argument};

    /// Work on which a GPU saves about `share` of its start.
    fn work(share: f64) -> Cost {
        Cost::by_count(share * GPU_START, 1)
    }

    fn device_for(chooser: &Chooser, cost: Cost, in_all: usize) -> String {
        chooser.run(cost, Backlog { at_once: 1, in_all }, |device| anyhow::Ok(device.to_string())).unwrap()
    }

    /// Of an operation on `u8` of this shape in host memory.
    fn cost(operation: &str, arguments: Arguments, shape: [usize; 3]) -> Cost {
        cost_of(operation, &arguments, &[(&[0_u8], []).into_view().unwrap().broadcast(shape).unwrap()])
    }

    #[test]
    fn only_heavy_work_pays_for_starting_the_gpu() {
        let photo = [2160, 3840, 3];
        let is_in_disc = |i: i32| (i / 101 - 50).pow(2) + (i % 101 - 50).pow(2) < 2500;
        let disc =
            Argument::array([101, 101], (0..101 * 101).map(is_in_disc).map(f64::from).collect()).unwrap();
        for threads in [1, 2, 16] {
            let saving = |operation, arguments, shape| cost(operation, arguments, shape).saving(threads, 1);
            assert!(saving("blur", arguments!(sigma = 4), photo) < GPU_START);
            assert!(saving("blur", arguments!(sigma = 100), photo) > GPU_START);
            assert!(saving("convolve", arguments!(kernel = disc.clone()), photo) > GPU_START);
            assert!(saving("blur", arguments!(sigma = 1000), [100, 100, 3]) < 0.01);
            assert!(saving("reduce", arguments!(), [1 << 15, 1 << 15, 1]) < 0.0);
        }
    }

    #[test]
    fn jpeg_pays_for_it_in_a_folder_or_a_huge_file() {
        let coding = |samples: usize| Cost::of_decoding(samples, samples / 12) + Cost::of_encoding(samples);
        let photo = coding(3840 * 2160 * 3);
        assert!(photo.saving(16, 1) < GPU_START && 16.0 * photo.saving(16, 16) < GPU_START);
        assert!(400.0 * photo.saving(16, 16) > GPU_START);
        assert!(coding(300_000_000).saving(16, 1) > GPU_START);
        assert!(coding(64 * 64 * 3).saving(16, 16) < 0.0);

        // Each file's latency is more than its kernels, but several files wait at once.
        let pixels = (&[0_u8], []).into_view().unwrap().broadcast([375, 500, 3]).unwrap();
        let mut resize = cost_of("resize", &arguments!(fit = 224), &[pixels]);
        resize.bytes = 0.0;
        let thumbnail = Cost::of_decoding(pixels.len(), 68_000) + resize + Cost::of_encoding(224 * 168 * 3);
        assert!(10_000.0 * thumbnail.saving(16, 16) > 2.0 * GPU_START);
    }

    #[test]
    fn small_work_does_not_start_cuda() {
        let chooser = Chooser::new(DeviceChoice::Auto, Some(1));
        for (cost, in_all) in [(Cost::default(), 1_000_000), (work(0.9), 1), (work(0.1), 9)] {
            assert_eq!(device_for(&chooser, cost, in_all), "cpu");
        }
        assert!(!chooser.is_waking() && !chooser.gpu.is_ready());
    }

    #[test]
    #[ignore = "needs the simulator: run `cargo xtask test`"]
    fn a_modest_batch_starts_on_the_cpu_and_moves_to_the_gpu() {
        let chooser = Chooser::new(DeviceChoice::Auto, Some(1));
        // The GPU wakes only once the first piece is done.
        chooser.gpu.open_after(|| {
            assert_eq!(device_for(&chooser, work(0.1), 30), "cpu");
            assert!(chooser.is_waking());
        });
        assert_eq!(device_for(&chooser, work(0.1), 29), "gpu:0");
        assert_eq!(device_for(&chooser, Cost::default(), 28), "cpu");
    }

    #[test]
    #[ignore = "needs the simulator: run `cargo xtask test`"]
    fn a_long_batch_waits_for_the_gpu() {
        assert_eq!(device_for(&Chooser::new(DeviceChoice::Auto, Some(1)), work(0.1), 100), "gpu:0");
    }

    #[test]
    #[ignore = "needs the simulator: run `cargo xtask test`"]
    fn heavy_work_waits_for_the_gpu_and_falls_back_if_that_fails() {
        let chooser = Chooser::new(DeviceChoice::Auto, Some(1));
        assert_eq!(device_for(&chooser, work(1.1), 1), "gpu:0");
        let too_large_for_the_gpu = |device: &Device| {
            device
                .gpu_info()
                .map_or(Ok(()), |info| device.zeros::<u8>(info.memory() + 1).map(drop))
                .map(|()| device.to_string())
        };
        assert_eq!(chooser.run(work(1.1), Backlog::SINGLE, too_large_for_the_gpu).unwrap(), "cpu");
        assert!(chooser.fallback_notice.is_completed());
    }
}
