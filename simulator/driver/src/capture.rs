//! Stream capture, as far as it restricts other calls. Captured work is counted, and never run.

use crate::failure::{
    CAPTURE_IMPLICIT, CAPTURE_INVALIDATED, CAPTURE_UNSUPPORTED, Failure, ILLEGAL_STATE, Result,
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

struct Capture {
    stream: usize,
    /// Whether the stream synchronises with the default stream.
    is_blocking: bool,
    mode: u32,
    thread: ThreadId,
    nodes: usize,
    is_invalidated: bool,
}

/// The captures that are under way in one context.
#[derive(Default)]
pub struct Captures(Vec<Capture>);

impl Captures {
    pub fn begin(&mut self, stream: usize, is_blocking: bool, mode: u32) -> Result<()> {
        if self.status(stream) != 0 {
            return Err(ILLEGAL_STATE);
        }
        let thread = thread::current().id();
        self.0.push(Capture { stream, is_blocking, mode, thread, nodes: 0, is_invalidated: false });
        Ok(())
    }

    /// Returns the number of nodes in the graph.
    pub fn end(&mut self, stream: usize) -> Result<usize> {
        let index = self.0.iter().position(|capture| capture.stream == stream).ok_or(ILLEGAL_STATE)?;
        let capture = self.0.remove(index);
        if capture.is_invalidated { Err(CAPTURE_INVALIDATED) } else { Ok(capture.nodes) }
    }

    /// The stream's `CUstreamCaptureStatus`: none, active or invalidated.
    pub fn status(&self, stream: usize) -> u32 {
        let capture = self.0.iter().find(|capture| capture.stream == stream);
        capture.map_or(0, |capture| 1 + u32::from(capture.is_invalidated))
    }

    /// Whether `stream` is being captured, in which case its graph gains a node.
    pub fn absorbs(&mut self, stream: usize) -> bool {
        self.0.iter_mut().find(|capture| capture.stream == stream).map(|capture| capture.nodes += 1).is_some()
    }

    pub fn blocks_default_stream(&self) -> bool {
        self.0.iter().any(|capture| capture.is_blocking)
    }

    /// Invalidates the captures that a call conflicts with, and fails that call if there are any.
    fn conflict(&mut self, failure: Failure, conflicts: impl Fn(&Capture) -> bool) -> Result<()> {
        let spoiled = self.0.iter_mut().filter(|capture| conflicts(capture));
        if spoiled.map(|capture| capture.is_invalidated = true).count() == 0 { Ok(()) } else { Err(failure) }
    }

    pub fn use_default_stream(&mut self) -> Result<()> {
        self.conflict(CAPTURE_IMPLICIT, |capture| capture.is_blocking)
    }

    /// For a call that is illegal on `stream` while that is being captured.
    pub fn forbid(&mut self, stream: usize, failure: Failure) -> Result<()> {
        self.conflict(failure, |capture| capture.stream == stream)
    }

    pub fn synchronize_context(&mut self) -> Result<()> {
        self.conflict(CAPTURE_UNSUPPORTED, |_| true)
    }

    /// For what CUDA calls a potentially unsafe call: an allocation, a free, a query or a wait.
    pub fn unsafe_call(&mut self) -> Result<()> {
        let (own_mode, own_thread) = (THREAD_MODE.get(), thread::current().id());
        self.conflict(CAPTURE_UNSUPPORTED, |capture| match capture.thread == own_thread {
            true => own_mode != RELAXED && capture.mode != RELAXED,
            false => own_mode == GLOBAL && capture.mode == GLOBAL,
        })
    }
}
