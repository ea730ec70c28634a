//! Stream capture: which streams add to which graph, and which calls invalidate a capture.

use crate::{
    failure::{
        CAPTURE_IMPLICIT, CAPTURE_INVALIDATED, CAPTURE_MERGE, CAPTURE_UNMATCHED, CAPTURE_UNSUPPORTED,
        CAPTURE_WRONG_THREAD, CAPTURED_EVENT, Failure, ILLEGAL_STATE, Result,
    },
    graph::Nodes,
};
use std::{
    cell::Cell,
    thread::{self, ThreadId},
};

/// The values of `CUstreamCaptureMode`. The one between them is for a capture that restricts only its own thread.
const GLOBAL: u32 = 0;
const RELAXED: u32 = 2;

thread_local! {
    /// What `cuThreadExchangeStreamCaptureMode` swaps.
    pub static THREAD_MODE: Cell<u32> = const { Cell::new(GLOBAL) };
}

/// A stream that is being captured.
pub struct Member {
    pub stream: usize,
    /// Whether the stream synchronises with the default stream.
    pub is_blocking: bool,
    /// What the stream's next node will depend on.
    pub frontier: Nodes,
}

pub struct Capture {
    /// The handle of the graph that it builds. No handle is used twice, so this is the capture's id too.
    pub graph: u64,
    /// The stream on which it began, and then those that have waited for its events.
    pub members: Vec<Member>,
    mode: u32,
    thread: ThreadId,
    pub is_invalidated: bool,
}

impl Capture {
    fn has(&self, stream: usize) -> bool {
        self.members.iter().any(|member| member.stream == stream)
    }

    fn is_blocking(&self) -> bool {
        self.members.iter().any(|member| member.is_blocking)
    }
}

/// The captures that are under way in one context.
#[derive(Default)]
pub struct Captures(Vec<Capture>);

impl Captures {
    /// The stream is in no capture yet.
    pub fn begin(&mut self, origin: Member, graph: u64, mode: u32) {
        let thread = thread::current().id();
        self.0.push(Capture { graph, members: vec![origin], mode, thread, is_invalidated: false })
    }

    pub fn end(&mut self, stream: usize) -> Result<Capture> {
        let index = self.0.iter().position(|capture| capture.has(stream)).ok_or(ILLEGAL_STATE)?;
        let capture = &self.0[index];
        if capture.members[0].stream != stream {
            self.forbid(stream, CAPTURE_UNMATCHED)?;
        } else if capture.mode != RELAXED && capture.thread != thread::current().id() {
            self.forbid(stream, CAPTURE_WRONG_THREAD)?;
        }
        Ok(self.0.remove(index))
    }

    /// The stream's `CUstreamCaptureStatus` (none, active or invalidated), and its capture's graph.
    pub fn status(&self, stream: usize) -> (u32, u64) {
        let capture = self.0.iter().find(|capture| capture.has(stream));
        capture.map_or((0, 0), |capture| (1 + u32::from(capture.is_invalidated), capture.graph))
    }

    /// The graph and the frontier of `stream`, if it is being captured.
    pub fn frontier(&mut self, stream: usize) -> Result<Option<(u64, &mut Nodes)>> {
        let Some(capture) = self.0.iter_mut().find(|capture| capture.has(stream)) else { return Ok(None) };
        if capture.is_invalidated {
            return Err(CAPTURE_INVALIDATED);
        }
        let member = capture.members.iter_mut().find(|member| member.stream == stream);
        Ok(member.map(|member| (capture.graph, &mut member.frontier)))
    }

    /// Has the stream of `waiter` wait for an event of the capture of `graph`. The frontier of `waiter` is the event's.
    pub fn wait(&mut self, waiter: Member, graph: u64) -> Result<()> {
        let index = self.0.iter().position(|capture| capture.graph == graph).ok_or(CAPTURED_EVENT)?;
        match self.frontier(waiter.stream)? {
            Some((own, frontier)) if own == graph => frontier.extend(waiter.frontier),
            Some((own, _)) => {
                self.conflict(CAPTURE_MERGE, |capture| [own, graph].contains(&capture.graph))?
            }
            None => self.0[index].members.push(waiter),
        }
        Ok(())
    }

    pub fn blocks_default_stream(&self) -> bool {
        self.0.iter().any(Capture::is_blocking)
    }

    /// Invalidates the captures that a call conflicts with, and fails that call if there are any.
    fn conflict(&mut self, failure: Failure, conflicts: impl Fn(&Capture) -> bool) -> Result<()> {
        let spoiled = self.0.iter_mut().filter(|capture| conflicts(capture));
        if spoiled.map(|capture| capture.is_invalidated = true).count() == 0 { Ok(()) } else { Err(failure) }
    }

    pub fn use_default_stream(&mut self) -> Result<()> {
        self.conflict(CAPTURE_IMPLICIT, Capture::is_blocking)
    }

    /// For a call that is illegal on `stream` while that is being captured.
    pub fn forbid(&mut self, stream: usize, failure: Failure) -> Result<()> {
        self.conflict(failure, |capture| capture.has(stream))
    }

    /// For a query of, or a wait of the host for, an event of the capture of `graph`.
    pub fn use_captured_event<T>(&mut self, graph: u64) -> Result<T> {
        self.conflict(CAPTURED_EVENT, |capture| capture.graph == graph).and(Err(CAPTURED_EVENT))
    }

    pub fn synchronize_context(&mut self) -> Result<()> {
        self.conflict(CAPTURE_UNSUPPORTED, |_| true)
    }

    /// For what CUDA calls a potentially unsafe call: an allocation, a free, a query, a wait or a module's loading.
    pub fn unsafe_call(&mut self) -> Result<()> {
        let (own_mode, own_thread) = (THREAD_MODE.get(), thread::current().id());
        self.conflict(CAPTURE_UNSUPPORTED, |capture| match capture.thread == own_thread {
            true => own_mode != RELAXED && capture.mode != RELAXED,
            false => own_mode == GLOBAL && capture.mode == GLOBAL,
        })
    }
}
