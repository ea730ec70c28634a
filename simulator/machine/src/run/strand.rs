//! A *strand* is those lanes of a warp that are at the same instruction, by the same calls.

use crate::{Program, lanes::Lanes};

/// A call of a function, and how far it has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    pub function: usize,
    pub step: usize,
    /// The first of its rows.
    pub rows: usize,
    /// Its address in local memory.
    pub address: u64,
    /// The least stack that a GPU needs for this call and its callers.
    pub stack_bytes: u64,
    /// Whether this call or a caller is recursive or indirect. The driver cannot then work out the size of the stack.
    pub is_unbounded: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    /// It seems to be waiting for another thread, so the others go first.
    Resting,
    AtBarrier,
    /// It waits for other lanes, at a shuffle or the like.
    InWarpInstruction,
}

#[derive(Clone)]
pub struct Strand {
    pub lanes: Lanes,
    pub state: State,
    pub frame: Frame,
    /// Outermost first, each at its `call`.
    pub callers: Vec<Frame>,
}

impl Strand {
    pub fn is_with(&self, other: &Self) -> bool {
        self.frame == other.frame && self.callers == other.callers
    }

    /// Those that are furthest behind run first, which brings the sides of a branch together again.
    pub fn progress(&self) -> (isize, usize) {
        (-(self.callers.len() as isize), self.frame.step)
    }

    /// Moves `lanes` to a new strand.
    pub fn split(&mut self, lanes: Lanes) -> Self {
        self.lanes &= !lanes;
        Self { lanes, ..self.clone() }
    }

    /// Goes on from the instruction at which it has waited.
    pub fn pass(&mut self) {
        self.state = State::Ready;
        self.frame.step += 1;
    }
}

/// A thread, and where it is.
#[derive(Clone)]
pub struct Site {
    pub thread: usize,
    pub function: usize,
    pub step: usize,
    pub callers: Vec<Frame>,
}

impl Site {
    pub fn is_at(&self, other: &Self) -> bool {
        (self.function, self.step) == (other.function, other.step)
    }

    /// The innermost line of source that is known, or else the line of PTX.
    pub fn describe(&self, program: &Program) -> String {
        let callers = self.callers.iter().rev().map(|frame| (frame.function, frame.step));
        let mut calls = [(self.function, self.step)].into_iter().chain(callers);
        let source = calls.find_map(|(function, step)| program.source_line(function, step));
        source.unwrap_or_else(|| format!("line {} of the PTX", program.ptx_line(self.function, self.step)))
    }
}
