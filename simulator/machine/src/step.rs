//! An instruction in the form in which it runs.

use crate::{context::Context, fault::Outcome, lanes::Row};
use std::sync::Arc;

/// The rows that every function has: the address of its frame in local memory, the carry flag, and what `_` is written to.
pub const FRAME_ROW: usize = 0;
pub const CARRY_ROW: usize = 1;
pub const SINK_ROW: usize = 2;
pub const FIXED_ROWS: usize = 3;

/// Where the values of an operand come from.
#[derive(Clone)]
pub enum Source {
    Register(usize),
    Constant(Arc<Row>),
}

impl Source {
    #[inline(always)]
    pub fn row<'a>(&'a self, rows: &'a [Row]) -> &'a Row {
        match self {
            Self::Register(row) => &rows[*row],
            Self::Constant(row) => row,
        }
    }
}

/// A predicate or its opposite.
#[derive(Clone, Copy)]
pub struct Condition {
    pub row: usize,
    pub is_negated: bool,
}

impl Condition {
    #[inline(always)]
    pub fn lanes(self, rows: &[Row]) -> u32 {
        rows[self.row].votes() ^ if self.is_negated { u32::MAX } else { 0 }
    }
}

pub type Action = Box<dyn Fn(&mut Context) -> Outcome + Send + Sync>;

pub struct Step {
    pub guard: Option<Condition>,
    pub effect: Effect,
}

pub enum Effect {
    /// One that leaves control alone.
    Compute(Action),
    /// To a step's index.
    Branch(usize),
    /// To the one of these that a register picks.
    Switch(Source, Vec<usize>),
    Call(Box<Call>),
    Return,
    Exit,
    /// An action that the lanes in a mask take together. Without one, this is `bar.warp.sync`.
    Together(Source, Option<Action>),
    Barrier(Option<Box<Tally>>),
}

/// Some bytes of a function's frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub offset: u64,
    pub bytes: usize,
}

pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
}

pub enum Callee {
    /// The address of one of the module's functions.
    At(Source),
    Driver(DriverCall),
}

/// The functions that the driver gives every module.
#[derive(Clone, Copy)]
pub enum DriverCall {
    Print,
    AssertFail,
    Malloc,
    Free,
}

/// What `bar.red` works out from a predicate of each thread.
pub struct Tally {
    pub vote: Condition,
    pub result: usize,
    /// The result, from how many threads voted for and how many there are.
    pub count: fn(u64, u64) -> u64,
}

/// Functions have addresses that no memory has.
const FUNCTIONS_START: u64 = 0x5b00 << 48;

pub fn function_address(index: usize) -> u64 {
    FUNCTIONS_START + 16 * index as u64
}

pub fn function_index(address: u64) -> Option<usize> {
    address.checked_sub(FUNCTIONS_START).filter(|offset| offset % 16 == 0).map(|offset| offset as usize / 16)
}
