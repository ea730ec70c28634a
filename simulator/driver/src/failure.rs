//! The ways in which a call ends badly.

use ptx_machine::{Fault, FaultKind};

/// Why a call did not succeed.
#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    Code(u32),
    Misuse(String),
    /// A kernel has panicked. The code is that of this call, and of later ones.
    Panic(u32, String),
}

impl From<Fault> for Failure {
    fn from(Fault { kind, message }: Fault) -> Self {
        match kind {
            FaultKind::Misuse => Failure::Misuse(message),
            FaultKind::Assertion => Failure::Panic(710, message),
            FaultKind::Trap => Failure::Panic(719, message),
        }
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Failure::Misuse(message)
    }
}

pub type Result<T> = std::result::Result<T, Failure>;

pub const INVALID_VALUE: Failure = Failure::Code(1);
pub const OUT_OF_MEMORY: Failure = Failure::Code(2);
pub const NOT_INITIALISED: Failure = Failure::Code(3);
pub const NO_DEVICE: Failure = Failure::Code(100);
pub const INVALID_DEVICE: Failure = Failure::Code(101);
pub const INVALID_PTX: Failure = Failure::Code(218);
pub const NO_COMPILER: Failure = Failure::Code(221);
pub const ILLEGAL_STATE: Failure = Failure::Code(401);
pub const NOT_FOUND: Failure = Failure::Code(500);
pub const NOT_READY: Failure = Failure::Code(600);
pub const CAPTURE_UNSUPPORTED: Failure = Failure::Code(900);
pub const CAPTURE_INVALIDATED: Failure = Failure::Code(901);
pub const CAPTURE_MERGE: Failure = Failure::Code(902);
pub const CAPTURE_UNMATCHED: Failure = Failure::Code(903);
pub const CAPTURE_UNJOINED: Failure = Failure::Code(904);
pub const CAPTURE_ISOLATION: Failure = Failure::Code(905);
pub const CAPTURE_IMPLICIT: Failure = Failure::Code(906);
pub const CAPTURED_EVENT: Failure = Failure::Code(907);
pub const CAPTURE_WRONG_THREAD: Failure = Failure::Code(908);
