//! The driver's calls that capture, build, update and launch graphs.

use crate::{
    capture::Member,
    driver::{Driver, Object, misuse},
    failure::{
        CAPTURE_IMPLICIT, CAPTURE_INVALIDATED, CAPTURE_UNJOINED, CAPTURE_UNSUPPORTED, ILLEGAL_STATE,
        INVALID_VALUE, Result,
    },
    graph::{Graph, Nodes, Task},
    module::{part_handle, split_handle},
    stream::Step,
};

impl Driver {
    pub fn begin_capture(&mut self, handle: u64, mode: u32) -> Result<()> {
        if handle <= 1 {
            return Err(CAPTURE_UNSUPPORTED);
        }
        let stream = self.stream(handle)?;
        if self.captures()?.status(stream).0 != 0 {
            return Err(ILLEGAL_STATE);
        }
        let origin = Member { stream, is_blocking: self.streams.is_blocking(stream), frontier: Nodes::new() };
        let graph = self.add(Object::Graph(Graph::default()))?;
        self.captures().map(|captures| captures.begin(origin, graph, mode))
    }

    /// Returns the graph's handle.
    pub fn end_capture(&mut self, handle: u64) -> Result<u64> {
        let stream = self.stream(handle)?;
        let capture = self.captures()?.end(stream)?;
        let graph = self.graph(capture.graph)?;
        let is_joined = graph.schedule(capture.members[0].frontier.clone()).len() == graph.nodes.len();
        if is_joined && !capture.is_invalidated {
            return Ok(capture.graph);
        }
        self.remove(capture.graph)?;
        Err(if capture.is_invalidated { CAPTURE_INVALIDATED } else { CAPTURE_UNJOINED })
    }

    /// The stream's `CUstreamCaptureStatus`, and its capture's graph. Asking invalidates no capture.
    pub fn capture_status(&mut self, handle: u64) -> Result<(u32, u64)> {
        if handle <= 1 && self.captures()?.blocks_default_stream() {
            return Err(CAPTURE_IMPLICIT);
        }
        let stream = self.stream(handle)?;
        Ok(self.captures()?.status(stream))
    }

    /// Returns the node's handle.
    pub fn add_node(&mut self, graph: u64, dependencies: &[u64], task: Task) -> Result<u64> {
        self.check_node(&task)?;
        let dependencies = dependencies.iter().map(|&node| index_in(graph, node)).collect::<Result<_>>()?;
        Ok(part_handle(graph, self.graph(graph)?.add(task, dependencies)))
    }

    /// The driver looks up the memory of a copy or a memset when it is given the node.
    fn check_node(&mut self, task: &Task) -> Result<()> {
        let is_valid = match *task {
            Task::Kernel { .. } => true,
            Task::Copy { from, to, bytes } => {
                bytes > 0 && self.memory.contains(from) && self.memory.contains(to)
            }
            Task::Fill { to, bytes, .. } => bytes > 0 && self.memory.contains(to),
        };
        if is_valid { Ok(()) } else { Err(INVALID_VALUE) }
    }

    pub fn instantiate(&mut self, source: u64) -> Result<u64> {
        let graph = self.graph(source)?.clone();
        self.add(Object::Executable { graph, source, last_launch: None })
    }

    /// Changes a node for later launches. Its handle is that in the source graph, which must still be alive.
    pub fn update_node(&mut self, executable: u64, node: u64, task: Task) -> Result<()> {
        self.check_node(&task)?;
        let Object::Executable { graph, source, .. } = self.object(executable)? else {
            return misuse("the handle is not an executable graph");
        };
        let (source, found) = (*source, graph.nodes.get_mut(index_in(*source, node)?));
        let (old, _) = found.filter(|(old, _)| old.is_same_kind(&task)).ok_or(INVALID_VALUE)?;
        *old = task;
        self.graph(source).map(drop)
    }

    /// A launch follows the stream's earlier work, and the earlier launches of the same executable graph.
    pub fn launch_graph(&mut self, executable: u64, stream: u64) -> Result<()> {
        let stream = self.stream(stream)?;
        self.captures()?.forbid(stream, CAPTURE_UNSUPPORTED)?;
        let Object::Executable { graph, last_launch, .. } = self.object(executable)? else {
            return misuse("the handle is not an executable graph");
        };
        let (graph, earlier) = (graph.clone(), *last_launch);
        earlier.into_iter().for_each(|point| self.streams.push(stream, Step::Wait(point)));
        for node in graph.schedule(0..graph.nodes.len()) {
            let work = self.work(graph.nodes[node].0.clone())?;
            self.streams.push(stream, Step::Work(work));
        }
        let release = move |_: &mut _| {
            drop(graph.user_objects);
            Ok(())
        };
        self.streams.push(stream, Step::Work(Box::new(release)));
        let end = self.streams.end(stream);
        if let Object::Executable { last_launch, .. } = self.object(executable)? {
            *last_launch = Some(end);
        }
        Ok(())
    }

    /// Gives `graph` references to a user object: new ones, or with `moves` the caller's.
    pub fn retain_user_object(&mut self, graph: u64, handle: u64, count: u32, moves: bool) -> Result<()> {
        let Object::User { object, .. } = self.object(handle)? else {
            return misuse("the handle is not a user object");
        };
        let object = object.clone();
        self.graph(graph)?.user_objects.push(object);
        if moves { self.release_user_object(handle, count) } else { Ok(()) }
    }

    pub fn release_user_object(&mut self, handle: u64, count: u32) -> Result<()> {
        match self.object(handle)? {
            Object::User { references, .. } if *references > count => *references -= count,
            Object::User { references, .. } if *references == count => self.remove(handle)?,
            _ => return misuse("the caller does not hold that many references to a user object"),
        }
        Ok(())
    }
}

fn index_in(graph: u64, node: u64) -> Result<usize> {
    split_handle(node).filter(|(own, _)| *own == graph).map(|(_, index)| index).ok_or(INVALID_VALUE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        card::Card,
        driver::CURRENT,
        failure::{CAPTURE_ISOLATION, CAPTURE_MERGE, CAPTURE_UNMATCHED},
        graph::UserObject,
    };
    use std::sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    };

    const GLOBAL: u32 = 0;

    /// A driver, two non-blocking streams, an event, and a byte of device memory.
    fn open() -> (Driver, [u64; 2], u64, u64) {
        let mut driver = Driver::new(Card::parse_all("sm_90:1").unwrap());
        driver.retain(0).unwrap();
        CURRENT.set(Some(0));
        let streams = [(); 2].map(|()| driver.create_stream(false).unwrap());
        let (event, byte) = (driver.add(Object::Event(None)).unwrap(), driver.allocate(1, false).unwrap());
        (driver, streams, event, byte)
    }

    fn fill(to: u64, value: u8) -> Task {
        Task::Fill { to, value, bytes: 1 }
    }

    #[test]
    fn only_a_dependency_orders_two_nodes() {
        for (is_ordered, expected) in [(true, 2), (false, 1)] {
            let (mut driver, [stream, _], _, byte) = open();
            let graph = driver.add(Object::Graph(Graph::default())).unwrap();
            let first = [driver.add_node(graph, &[], fill(byte, 1)).unwrap()];
            driver.add_node(graph, &first[..usize::from(is_ordered)], fill(byte, 2)).unwrap();
            driver.instantiate(graph).and_then(|executable| driver.launch_graph(executable, stream)).unwrap();
            assert_eq!(driver.settled_memory().unwrap().read(byte, 1).unwrap(), [expected]);
        }
    }

    #[test]
    fn a_forked_stream_must_be_joined() {
        for is_joined in [true, false] {
            let (mut driver, [main, side], event, byte) = open();
            driver.begin_capture(main, GLOBAL).and(driver.record(event, main)).unwrap();
            driver.wait(side, event).and(driver.enqueue(side, fill(byte, 1))).unwrap();
            if is_joined {
                driver.record(event, side).and(driver.wait(main, event)).unwrap();
            }
            assert_eq!(driver.end_capture(main).err(), (!is_joined).then_some(CAPTURE_UNJOINED));
        }
    }

    #[test]
    fn a_forbidden_call_invalidates_the_capture() {
        type Forbidden = fn(&mut Driver, [u64; 2], u64) -> Result<()>;
        let calls: [(Forbidden, _); 5] = [
            (|driver, _, _| driver.allocate(1, false).map(drop), CAPTURE_UNSUPPORTED),
            (|driver, [main, _], _| driver.synchronize(main), CAPTURE_UNSUPPORTED),
            (
                |driver, [main, side], event| driver.record(event, side).and(driver.wait(main, event)),
                CAPTURE_ISOLATION,
            ),
            (
                |driver, [main, side], event| {
                    driver
                        .begin_capture(side, GLOBAL)
                        .and(driver.record(event, side))
                        .and(driver.wait(main, event))
                },
                CAPTURE_MERGE,
            ),
            (
                |driver, [main, side], event| {
                    driver
                        .record(event, main)
                        .and(driver.wait(side, event))
                        .and(driver.end_capture(side).map(drop))
                },
                CAPTURE_UNMATCHED,
            ),
        ];
        for (call, failure) in calls {
            let (mut driver, streams, event, _) = open();
            driver.begin_capture(streams[0], GLOBAL).unwrap();
            assert_eq!(call(&mut driver, streams, event), Err(failure));
            assert_eq!(driver.end_capture(streams[0]), Err(CAPTURE_INVALIDATED));
        }
    }

    #[test]
    fn a_pending_launch_keeps_a_user_object() {
        static IS_DESTROYED: AtomicBool = AtomicBool::new(false);
        extern "C" fn destructor(_: usize) {
            IS_DESTROYED.store(true, Ordering::Relaxed)
        }
        let (mut driver, [stream, _], _, _) = open();
        let object = Object::User { object: Arc::new(UserObject { destructor, pointer: 0 }), references: 1 };
        let [graph, object] =
            [Object::Graph(Graph::default()), object].map(|object| driver.add(object).unwrap());
        driver.retain_user_object(graph, object, 1, true).unwrap();
        let executable = driver.instantiate(graph).unwrap();
        driver
            .launch_graph(executable, stream)
            .and(driver.remove(graph))
            .and(driver.remove(executable))
            .unwrap();
        assert!(!IS_DESTROYED.load(Ordering::Relaxed));
        driver.synchronize(stream).unwrap();
        assert!(IS_DESTROYED.load(Ordering::Relaxed));
    }
}
