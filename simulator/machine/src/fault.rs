//! What ends a launch.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// Something that a GPU might let pass, with a wrong answer or a hang.
    Misuse,
    /// The `trap` instruction, which is a panic with no message.
    Trap,
    /// A failed assertion, or a panic with a message.
    Assertion,
}

/// The message names the kernel, the thread, the place in the source and what went wrong.
#[derive(Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self { kind: FaultKind::Misuse, message }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

/// A fault as an instruction sees it, before it is known where that instruction is.
pub struct LaneFault {
    pub lane: usize,
    pub kind: FaultKind,
    pub what: String,
}

/// The box keeps the outcome of an instruction in one register.
pub type Outcome<T = ()> = Result<T, Box<LaneFault>>;

#[cold]
pub fn misuse(lane: usize, what: impl Into<String>) -> Box<LaneFault> {
    Box::new(LaneFault { lane, kind: FaultKind::Misuse, what: what.into() })
}
