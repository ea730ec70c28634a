//! The driver's state: contexts, and the objects that belong to them.

use crate::{
    capture::{Captures, Member},
    card::{Card, Quirk},
    failure::{
        CAPTURE_IMPLICIT, CAPTURE_ISOLATION, CAPTURE_UNSUPPORTED, Failure, INVALID_DEVICE, INVALID_PTX,
        INVALID_VALUE, NO_COMPILER, NOT_READY, OUT_OF_MEMORY, Result,
    },
    graph::{Graph, Nodes, Task, UserObject},
    module::{self, HANDLE_STEP, Module},
    stream::{Point, Step, Streams, Work},
};
use ptx_machine::{BufferLengths, Memory, Program};
use std::{
    cell::Cell,
    collections::HashMap,
    sync::Arc,
    thread::{self, ThreadId},
};

pub enum Object {
    /// Its bytes of device memory, which are 0 if it is pinned.
    Memory(usize),
    Stream(usize),
    Event(Option<Point>),
    /// An event that was last recorded in the capture of this graph, after these nodes.
    CapturedEvent(u64, Nodes),
    Graph(Graph),
    /// A copy of the graph `source`, and the end of its latest launch.
    Executable {
        graph: Graph,
        source: u64,
        last_launch: Option<Point>,
    },
    /// A user object, with the number of references that the program holds.
    User {
        object: Arc<UserObject>,
        references: u32,
    },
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
    pub streams: Streams,
    handles: u64,
    /// The code of a kernel's panic, with which calls fail until every context has been released.
    pub panic: Option<u32>,
    /// The bytes of stack for each thread.
    pub stack_limit: usize,
    pub buffer_lengths: BufferLengths,
}

pub fn misuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Failure::Misuse(message.into()))
}

impl Driver {
    pub fn new(cards: Vec<Card>) -> Self {
        let mut streams = Streams::default();
        let contexts = cards.into_iter().map(|card| Context {
            card,
            retained: 0,
            default_stream: streams.create(None),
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

    fn new_stream(&mut self, is_blocking: bool) -> Result<usize> {
        let default_stream = self.context()?.default_stream;
        Ok(self.streams.create(is_blocking.then_some(default_stream)))
    }

    pub fn create_stream(&mut self, is_blocking: bool) -> Result<u64> {
        self.new_stream(is_blocking).and_then(|index| self.add(Object::Stream(index)))
    }

    /// Destroys a stream, and gives its handle to a new one.
    pub fn replace_stream(&mut self, handle: u64) -> Result<()> {
        let old = self.stream(handle)?;
        *self.object(handle)? = Object::Stream(self.new_stream(self.streams.is_blocking(old))?);
        Ok(())
    }

    pub fn captures(&mut self) -> Result<&mut Captures> {
        Ok(&mut self.context()?.captures)
    }

    pub fn stream(&mut self, handle: u64) -> Result<usize> {
        if handle <= 1 {
            self.captures()?.use_default_stream()?;
            return Ok(self.context()?.default_stream);
        }
        if handle == 2 {
            let thread = thread::current().id();
            let stream = self.context()?.per_thread_streams.get(&thread).copied();
            let stream = stream.map_or_else(|| self.new_stream(true), Ok)?;
            self.context()?.per_thread_streams.insert(thread, stream);
            return Ok(stream);
        }
        if let Object::Stream(index) = self.object(handle)? {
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

    pub fn graph(&mut self, handle: u64) -> Result<&mut Graph> {
        if let Object::Graph(graph) = self.object(handle)? {
            Ok(graph)
        } else {
            misuse("the handle is not a graph")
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
        self.captures()?.unsafe_call()?;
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
            Some(&Object::CapturedEvent(graph, _)) => self.captures()?.use_captured_event(graph),
            _ => misuse("the handle is not a live event"),
        }
    }

    /// Gives `task` to the stream, or to the graph that is capturing the stream.
    pub fn enqueue(&mut self, stream: u64, task: Task) -> Result<()> {
        let stream = self.stream(stream)?;
        let Context { captures, objects, .. } = self.context()?;
        if let Some((graph, frontier)) = captures.frontier(stream)? {
            let Some(Object::Graph(graph)) = objects.get_mut(&graph) else {
                return misuse("the graph of a capture was destroyed before the capture ended");
            };
            *frontier = Nodes::from([graph.add(task, frontier.clone())]);
            return Ok(());
        }
        self.work(task).map(|work| self.streams.push(stream, Step::Work(work)))
    }

    /// What a stream does for `task`.
    pub fn work(&mut self, task: Task) -> Result<Work> {
        Ok(match task {
            Task::Kernel { function, mut launch } => {
                (launch.stack_limit, launch.buffer_lengths) = (self.stack_limit, self.buffer_lengths.clone());
                let (program, kernel) =
                    self.function(function).map(|(module, kernel)| (module.program.clone(), kernel))?;
                Box::new(move |memory| ptx_machine::run(&program, kernel, &launch, memory))
            }
            Task::Copy { from, to, bytes } => Box::new(move |memory| {
                let data = memory.read(from, bytes).map(<[u8]>::to_vec);
                data.and_then(|data| memory.write(to, &data))
                    .map_err(|fault| format!("a copy: {fault}").into())
            }),
            Task::Fill { to, value, bytes } => {
                Box::new(move |memory| Ok(memory.write(to, &vec![value; bytes])?))
            }
        })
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
        let recorded = match self.captures()?.frontier(stream)? {
            Some((graph, frontier)) => Object::CapturedEvent(graph, frontier.clone()),
            None => {
                self.streams.follow_default_stream(stream);
                Object::Event(Some(self.streams.end(stream)))
            }
        };
        let event @ (Object::Event(_) | Object::CapturedEvent(..)) = self.object(event)? else {
            return misuse("the handle is not an event");
        };
        *event = recorded;
        Ok(())
    }

    pub fn wait(&mut self, handle: u64, event: u64) -> Result<()> {
        let stream = self.stream(handle)?;
        if let Some(Object::CapturedEvent(graph, frontier)) = self.context()?.objects.get(&event) {
            let (graph, frontier) = (*graph, frontier.clone());
            let waiter = Member { stream, is_blocking: self.streams.is_blocking(stream), frontier };
            // The default stream cannot join a capture.
            return if handle <= 1 { Err(CAPTURE_IMPLICIT) } else { self.captures()?.wait(waiter, graph) };
        }
        let Some(point) = self.event(event)? else { return Ok(()) };
        self.captures()?.forbid(stream, CAPTURE_ISOLATION)?;
        self.streams.push(stream, Step::Wait(point));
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
        self.enqueue(stream, Task::Copy { from, to, bytes })
    }

    /// The memory, once all work is done, for a copy that waits.
    pub fn settled_memory(&mut self) -> Result<&mut Memory> {
        self.synchronize_all().map(|()| &mut self.memory)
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
