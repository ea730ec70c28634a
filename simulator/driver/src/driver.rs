//! The driver's state: contexts, and the objects that belong to them.

use crate::{
    capture::Captures,
    card::{Card, Quirk},
    failure::{
        CAPTURE_IMPLICIT, CAPTURE_ISOLATION, CAPTURE_UNSUPPORTED, CAPTURED_EVENT, Failure, INVALID_DEVICE,
        INVALID_PTX, INVALID_VALUE, NO_COMPILER, NOT_READY, OUT_OF_MEMORY, Result,
    },
    module::{self, HANDLE_STEP, Module},
    stream::{Point, Step, Streams, Work},
};
use ptx_machine::{BufferLengths, Launch, Memory, Program};
use std::{
    cell::Cell,
    collections::HashMap,
    sync::Arc,
    thread::{self, ThreadId},
};

pub enum Object {
    /// Its bytes of device memory, which are 0 if it is pinned.
    Memory(usize),
    Stream {
        index: usize,
        is_blocking: bool,
    },
    Event(Option<Point>),
    /// An event that was last recorded on this stream while it was being captured.
    CapturedEvent(usize),
    /// Its number of nodes.
    Graph(usize),
    Module(Module),
}

struct Context {
    card: Card,
    retained: usize,
    default_stream: usize,
    /// What the handle 2 means on each thread.
    per_thread_streams: HashMap<ThreadId, usize>,
    /// By handle or address.
    objects: HashMap<u64, Object>,
    captures: Captures,
}

thread_local! {
    /// The card whose context is current.
    pub static CURRENT: Cell<Option<usize>> = const { Cell::new(None) };
}

pub struct Driver {
    contexts: Vec<Context>,
    pub memory: Memory,
    streams: Streams,
    handles: u64,
    /// The code of a kernel's panic, with which calls fail until every context has been released.
    pub panic: Option<u32>,
    /// The bytes of stack for each thread.
    pub stack_limit: usize,
    pub buffer_lengths: BufferLengths,
}

fn misuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Failure::Misuse(message.into()))
}

impl Driver {
    pub fn new(cards: Vec<Card>) -> Self {
        let mut streams = Streams::default();
        let contexts = cards.into_iter().map(|card| Context {
            card,
            retained: 0,
            default_stream: streams.create(),
            per_thread_streams: HashMap::new(),
            objects: HashMap::new(),
            captures: Captures::default(),
        });
        Self {
            contexts: contexts.collect(),
            memory: Memory::default(),
            streams,
            handles: 0,
            panic: None,
            stack_limit: 1024,
            buffer_lengths: BufferLengths::default(),
        }
    }

    pub fn cards(&self) -> usize {
        self.contexts.len()
    }

    pub fn card(&self, index: i32) -> Result<Card> {
        self.contexts.get(index as usize).map(|context| context.card).ok_or(INVALID_DEVICE)
    }

    /// How many contexts are retained, and objects alive.
    pub fn live(&self) -> usize {
        self.contexts.iter().map(|context| context.retained + context.objects.len()).sum()
    }

    pub fn retain(&mut self, index: i32) -> Result<()> {
        self.card(index).map(|_| self.contexts[index as usize].retained += 1)
    }

    pub fn release(&mut self, index: i32) -> Result<()> {
        self.card(index)?;
        let context = &mut self.contexts[index as usize];
        match (context.retained, context.objects.len()) {
            (0, _) => misuse("a double free: the context is released more often than it was retained"),
            (1, leaked @ 1..) => misuse(format!(
                "a leak: the context is released with {leaked} allocations, streams, events or modules alive"
            )),
            _ => {
                context.retained -= 1;
                self.panic = self.panic.filter(|_| self.live() > 0);
                Ok(self.streams.finish_all(&mut self.memory)?)
            }
        }
    }

    fn context(&mut self) -> Result<&mut Context> {
        match CURRENT.get().and_then(|index| self.contexts.get_mut(index)) {
            Some(context) if context.retained > 0 => Ok(context),
            _ => misuse("there is no current context on this thread"),
        }
    }

    pub fn current_card(&mut self) -> Result<Card> {
        Ok(self.context()?.card)
    }

    pub fn add(&mut self, object: Object) -> Result<u64> {
        self.handles += 1;
        let handle = HANDLE_STEP * self.handles;
        self.context()?.objects.insert(handle, object);
        Ok(handle)
    }

    pub fn object(&mut self, handle: u64) -> Result<&mut Object> {
        self.context()?
            .objects
            .get_mut(&handle)
            .map_or_else(|| misuse(format!("{handle:#x} is not alive in the current context")), Ok)
    }

    pub fn remove(&mut self, handle: u64) -> Result<()> {
        match self.context()?.objects.remove(&handle) {
            None => misuse(format!("a double free: {handle:#x} is not alive in the current context")),
            Some(Object::Memory(_)) => {
                Arc::make_mut(&mut self.buffer_lengths).remove(&handle);
                Ok(self.memory.free(handle)?)
            }
            Some(Object::Module(Module { program, .. })) => {
                // Launches that have not run yet hold it too.
                if Arc::strong_count(&program) > 1 {
                    self.streams.finish_all(&mut self.memory)?;
                }
                program.unload(&mut self.memory);
                Ok(())
            }
            Some(_) => Ok(()),
        }
    }

    pub fn free(&mut self, address: u64) -> Result<()> {
        self.captures()?.unsafe_call()?;
        self.remove(address)
    }

    /// Gives up all work after a kernel's panic.
    pub fn fail(&mut self, code: u32) {
        self.streams.abandon();
        self.panic = Some(code).filter(|_| self.live() > 0);
    }

    pub fn free_bytes(&mut self) -> Result<usize> {
        let context = self.context()?;
        Ok(context.card.memory
            - context
                .objects
                .values()
                .map(|object| if let Object::Memory(bytes) = object { *bytes } else { 0 })
                .sum::<usize>())
    }

    pub fn allocate(&mut self, bytes: usize, pinned: bool) -> Result<u64> {
        self.captures()?.unsafe_call()?;
        if bytes == 0 {
            return Err(INVALID_VALUE);
        } else if bytes > self.free_bytes()? && !pinned || bytes > 4 << 30 {
            return Err(OUT_OF_MEMORY);
        }
        let address = self.memory.allocate(bytes, pinned);
        self.context()?.objects.insert(address, Object::Memory(if pinned { 0 } else { bytes }));
        Ok(address)
    }

    pub fn create_stream(&mut self, is_blocking: bool) -> Result<u64> {
        let index = self.streams.create();
        self.add(Object::Stream { index, is_blocking })
    }

    /// Destroys a stream, and gives its handle to a new one.
    pub fn replace_stream(&mut self, handle: u64) -> Result<()> {
        let new = self.streams.create();
        let Object::Stream { index, .. } = self.object(handle)? else {
            return misuse("the handle is not a stream");
        };
        *index = new;
        Ok(())
    }

    pub fn captures(&mut self) -> Result<&mut Captures> {
        Ok(&mut self.context()?.captures)
    }

    pub fn begin_capture(&mut self, handle: u64, mode: u32) -> Result<()> {
        if handle <= 1 {
            return Err(CAPTURE_UNSUPPORTED);
        }
        let stream = self.stream(handle)?;
        let is_blocking =
            handle == 2 || matches!(self.object(handle)?, Object::Stream { is_blocking: true, .. });
        self.captures()?.begin(stream, is_blocking, mode)
    }

    /// Returns the graph's handle.
    pub fn end_capture(&mut self, handle: u64) -> Result<u64> {
        let stream = self.stream(handle)?;
        let nodes = self.captures()?.end(stream)?;
        self.add(Object::Graph(nodes))
    }

    /// Asking invalidates no capture.
    pub fn capture_status(&mut self, handle: u64) -> Result<u32> {
        if handle <= 1 && self.captures()?.blocks_default_stream() {
            return Err(CAPTURE_IMPLICIT);
        }
        let stream = self.stream(handle)?;
        Ok(self.captures()?.status(stream))
    }

    fn stream(&mut self, handle: u64) -> Result<usize> {
        if handle <= 1 {
            self.captures()?.use_default_stream()?;
            return Ok(self.context()?.default_stream);
        }
        if handle == 2 {
            let thread = thread::current().id();
            let stream = self.context()?.per_thread_streams.get(&thread).copied();
            let stream = stream.unwrap_or_else(|| self.streams.create());
            self.context()?.per_thread_streams.insert(thread, stream);
            return Ok(stream);
        }
        if let Object::Stream { index, .. } = self.object(handle)? {
            Ok(*index)
        } else {
            misuse("the handle is not a stream")
        }
    }

    pub fn module(&mut self, handle: u64) -> Result<&mut Module> {
        if let Object::Module(module) = self.object(handle)? {
            Ok(module)
        } else {
            misuse("the handle is not a module")
        }
    }

    /// A kernel's module, and its number there.
    pub fn function(&mut self, handle: u64) -> Result<(&mut Module, usize)> {
        let Some((module, kernel)) = module::split_handle(handle) else {
            return misuse("the handle is not a kernel");
        };
        Ok((self.module(module)?, kernel))
    }

    /// Returns the module's handle. If the PTX is refused, `log` says why.
    pub fn load(&mut self, ptx: &str, log: &mut String) -> Result<u64> {
        let card = self.current_card()?;
        if card.quirk == Some(Quirk::NoCompiler) {
            return Err(NO_COMPILER);
        }
        let program = Program::load(ptx, card.sm, &mut self.memory).map_err(|why| {
            *log = why;
            INVALID_PTX
        })?;
        self.add(Object::Module(Module::new(program)))
    }

    /// Where an event was last recorded. It may be of any context.
    fn event(&mut self, handle: u64) -> Result<Option<Point>> {
        match self.contexts.iter().find_map(|context| context.objects.get(&handle)) {
            Some(Object::Event(point)) => Ok(*point),
            Some(&Object::CapturedEvent(stream)) => {
                self.captures()?.forbid(stream, CAPTURED_EVENT).and(Err(CAPTURED_EVENT))
            }
            _ => misuse("the handle is not a live event"),
        }
    }

    pub fn enqueue(&mut self, stream: u64, work: Work) -> Result<()> {
        let stream = self.stream(stream)?;
        if !self.captures()?.absorbs(stream) {
            self.streams.push(stream, Step::Work(work));
        }
        Ok(())
    }

    pub fn synchronize(&mut self, stream: u64) -> Result<()> {
        let stream = self.stream(stream)?;
        self.captures()?.forbid(stream, CAPTURE_UNSUPPORTED)?;
        self.captures()?.unsafe_call()?;
        Ok(self.streams.reach(self.streams.end(stream), &mut self.memory)?)
    }

    pub fn synchronize_all(&mut self) -> Result<()> {
        self.captures()?.synchronize_context()?;
        Ok(self.streams.finish_all(&mut self.memory)?)
    }

    pub fn record(&mut self, event: u64, stream: u64) -> Result<()> {
        let stream = self.stream(stream)?;
        let recorded = match self.captures()?.status(stream) {
            0 => Object::Event(Some(self.streams.end(stream))),
            _ => Object::CapturedEvent(stream),
        };
        let event @ (Object::Event(_) | Object::CapturedEvent(_)) = self.object(event)? else {
            return misuse("the handle is not an event");
        };
        *event = recorded;
        Ok(())
    }

    pub fn wait(&mut self, stream: u64, event: u64) -> Result<()> {
        let stream = self.stream(stream)?;
        // A real capture may wait for its own events, which nothing here does.
        self.captures()?.forbid(stream, CAPTURE_ISOLATION)?;
        self.event(event)?.into_iter().for_each(|point| self.streams.push(stream, Step::Wait(point)));
        Ok(())
    }

    pub fn await_event(&mut self, event: u64) -> Result<()> {
        self.captures()?.unsafe_call()?;
        self.event(event)?.map_or(Ok(()), |point| Ok(self.streams.reach(point, &mut self.memory)?))
    }

    /// A query does no work, so an event stays ahead until something waits for its stream.
    pub fn query_event(&mut self, event: u64) -> Result<()> {
        self.captures()?.unsafe_call()?;
        if self.event(event)?.is_none_or(|point| self.streams.has_reached(point)) {
            Ok(())
        } else {
            Err(NOT_READY)
        }
    }

    /// Copies between any two allocations. ironwarp never hands the driver ordinary host memory.
    pub fn copy(&mut self, stream: u64, from: u64, to: u64, bytes: usize) -> Result<()> {
        if !(self.memory.contains(from) && self.memory.contains(to)) {
            return misuse("a copy names memory that is neither on the device nor pinned");
        }
        let copy = move |memory: &mut Memory| {
            memory.read(from, bytes).map(<[u8]>::to_vec).and_then(|data| memory.write(to, &data))
        };
        self.enqueue(
            stream,
            Box::new(move |memory| copy(memory).map_err(|fault| format!("a copy: {fault}").into())),
        )
    }

    /// The memory, once all work is done, for a copy that waits.
    pub fn settled_memory(&mut self) -> Result<&mut Memory> {
        self.synchronize_all().map(|()| &mut self.memory)
    }

    pub fn launch(&mut self, stream: u64, function: u64, launch: Launch) -> Result<()> {
        let (module, kernel) = self.function(function)?;
        let program = module.program.clone();
        if launch.dynamic_shared > module.dynamic_limit(kernel) {
            let name = &program.kernel(kernel).name;
            return misuse(format!(
                "kernel {name}: the launch's shared memory is past the function's limits"
            ));
        }
        self.enqueue(stream, Box::new(move |memory| ptx_machine::run(&program, kernel, &launch, memory)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open() -> Driver {
        let mut driver = Driver::new(Card::parse_all("sm_90:1,sm_90:1").unwrap());
        driver.retain(0).and(driver.retain(1)).unwrap();
        CURRENT.set(Some(0));
        driver
    }

    #[track_caller]
    fn assert_misuse<T: std::fmt::Debug>(result: Result<T>, words: &str) {
        assert!(matches!(&result, Err(Failure::Misuse(message)) if message.contains(words)), "{result:?}");
    }

    #[test]
    fn a_call_needs_a_current_context() {
        let mut driver = open();
        std::thread::scope(|scope| {
            drop(scope.spawn(|| assert_misuse(driver.allocate(1, false), "no current context")))
        });
    }

    #[test]
    fn a_leak_and_a_double_free_are_caught() {
        let mut driver = open();
        let address = driver.allocate(8, false).unwrap();
        assert_misuse(driver.release(0), "leak");
        driver.remove(address).unwrap();
        assert_misuse(driver.remove(address), "double free");
        driver.release(0).unwrap();
        assert_misuse(driver.release(0), "double free");
    }

    #[test]
    fn an_object_belongs_to_its_context() {
        let mut driver = open();
        let stream = driver.create_stream(true).unwrap();
        CURRENT.set(Some(1));
        assert_misuse(driver.synchronize(stream), "not alive in the current context");
    }

    #[test]
    fn only_a_wait_orders_two_streams() {
        for waits in [false, true] {
            let mut driver = open();
            let [host, middle, end] = [true, false, false].map(|pinned| driver.allocate(8, pinned).unwrap());
            let [first, second] = [(); 2].map(|()| driver.create_stream(true).unwrap());
            let event = driver.add(Object::Event(None)).unwrap();
            driver.copy(first, host, middle, 8).and(driver.record(event, first)).unwrap();
            if waits {
                driver.wait(second, event).unwrap();
            }
            driver.copy(second, middle, end, 8).unwrap();
            if waits {
                driver.synchronize(second).unwrap()
            } else {
                assert_misuse(driver.synchronize(second), "never written")
            }
        }
    }
}
