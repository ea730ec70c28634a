//! Runs one warp until none of its threads can go on. Its strands part at branches, and merge where they meet.

use super::strand::{Frame, Site, State, Strand};
use crate::{
    FaultKind, Program,
    context::{Block, Context, Warp},
    fault::{Outcome, misuse},
    lanes::{self, Lanes, Row, WARP},
    memory::STACK_START,
    step::{Condition, Effect, Source},
};
use std::{cell::RefCell, mem};

/// A fault, and where it happened.
pub struct Located {
    pub site: Site,
    pub kind: FaultKind,
    pub what: String,
}

impl Located {
    pub fn misuse(site: Site, what: String) -> Self {
        Self { site, kind: FaultKind::Misuse, what }
    }
}

/// Why a warp has stopped.
pub enum Pause {
    /// Every thread has returned, or waits for others to arrive.
    Blocked,
    /// Some thread may be waiting for a change to memory. It `is_repeat` if it read the same place the last time.
    Polling { is_repeat: bool },
}

#[derive(Default)]
pub struct WarpRun {
    pub own: Warp,
    pub strands: Vec<Strand>,
    pub returned: Lanes,
    /// The registers of all its frames.
    pub(super) rows: Vec<Row>,
    /// The two places for which it last rested.
    polls: [Option<u64>; 2],
}

thread_local! {
    /// Warps of earlier launches. Allocating their rows anew would take longer than a small launch does.
    static SPARE: RefCell<Vec<WarpRun>> = const { RefCell::new(Vec::new()) };
}

impl WarpRun {
    pub fn borrow(count: usize) -> Vec<Self> {
        SPARE.with_borrow_mut(|spare| (0..count).map(|_| spare.pop().unwrap_or_default()).collect())
    }

    pub fn give_back(warps: Vec<Self>) {
        SPARE.with_borrow_mut(|spare| spare.extend(warps))
    }

    /// Becomes warp number `index` of a new block.
    pub fn start(&mut self, program: &Program, kernel: usize, index: usize, threads: usize) {
        let lanes = Lanes::MAX >> (WARP - threads);
        let address = STACK_START.next_multiple_of(program.kernel(kernel).frame_align);
        let stack_bytes = program.kernel(kernel).local_bytes;
        let frame = Frame { function: kernel, step: 0, rows: 0, address, stack_bytes, is_unbounded: false };
        self.strands.clear();
        self.strands.push(Strand { lanes, state: State::Ready, frame, callers: Vec::new() });
        (self.returned, self.own.index, self.own.polled) = (0, index, None);
        for copies in &mut self.own.copies {
            copies.pending.clear();
            copies.groups.clear();
        }
        self.enter(program, &frame, lanes);
    }

    /// The first thread of `strand`.
    pub fn locate(&self, strand: &Strand) -> Site {
        let thread = self.own.index * WARP + lanes::first(strand.lanes);
        Site {
            thread,
            function: strand.frame.function,
            step: strand.frame.step,
            callers: strand.callers.clone(),
        }
    }

    /// The lanes for which `condition` holds, each in its own frame.
    pub fn votes(&self, condition: Condition) -> Lanes {
        let of = |strand: &Strand| condition.lanes(&self.rows[strand.frame.rows..]) & strand.lanes;
        self.strands.iter().fold(0, |votes, strand| votes | of(strand))
    }

    /// Sets a register of every thread.
    pub fn set(&mut self, row: usize, value: u64) {
        for strand in &self.strands {
            self.rows[strand.frame.rows + row].assign(strand.lanes, &Row::splat(value));
        }
    }

    pub fn run(&mut self, program: &Program, block: &mut Block) -> Result<Pause, Located> {
        loop {
            let ready = self.strands.iter().enumerate().filter(|(_, strand)| strand.state == State::Ready);
            let Some((index, _)) = ready.min_by_key(|(_, strand)| strand.progress()) else {
                if !self.pass_warp_barriers(program, block) {
                    return Ok(self.pause());
                }
                continue;
            };
            let mut strand = self.strands.swap_remove(index);
            if let Err(fault) = self.advance(&mut strand, program, block) {
                let site = Site { thread: self.own.index * WARP + fault.lane, ..self.locate(&strand) };
                return Err(Located { site, kind: fault.kind, what: fault.what });
            }
            self.add(strand);
        }
    }

    fn pause(&mut self) -> Pause {
        let mut pause = Pause::Blocked;
        for strand in self.strands.iter_mut().filter(|strand| strand.state == State::Resting) {
            strand.state = State::Ready;
            pause = Pause::Polling { is_repeat: self.polls[0] == self.polls[1] };
        }
        pause
    }

    /// Adds `strand`, or merges it with one that is at the same place. That one then tries its instruction again.
    pub(super) fn add(&mut self, strand: Strand) {
        if let Some(twin) = self.strands.iter_mut().find(|other| other.is_with(&strand) && strand.lanes != 0)
        {
            twin.lanes |= strand.lanes;
            twin.state = if strand.state == State::Resting { State::Resting } else { State::Ready };
        } else if strand.lanes != 0 {
            self.strands.push(strand);
        }
    }

    /// Moves `lanes` of `strand` to `step`.
    fn divert(&mut self, strand: &mut Strand, lanes: Lanes, step: usize) {
        let mut part = strand.split(lanes);
        part.frame.step = step;
        self.add(part);
    }

    /// Runs `strand` until it must wait, parts, calls, returns, or catches up with another.
    fn advance(&mut self, strand: &mut Strand, program: &Program, block: &mut Block) -> Outcome {
        let steps = &program.functions[strand.frame.function].steps;
        let is_ahead =
            |other: &&Strand| other.state == State::Ready && other.callers.len() == strand.callers.len();
        let goal =
            self.strands.iter().filter(is_ahead).map(|other| other.frame.step).min().unwrap_or(usize::MAX);
        loop {
            let (here, rows) = (strand.frame.step, &mut self.rows[strand.frame.rows..]);
            let step = &steps[here];
            let lanes = step.guard.map_or(strand.lanes, |guard| guard.lanes(rows) & strand.lanes);
            let mut context = Context { rows, lanes, warp: &mut self.own, block };
            let mut next = here + 1;
            match &step.effect {
                _ if lanes == 0 => {}
                Effect::Compute(action) => action(&mut context)?,
                _ if lanes != strand.lanes => {
                    self.divert(strand, strand.lanes & !lanes, next);
                    if let Effect::Branch(target) = step.effect {
                        self.jump(strand, target);
                    }
                    return Ok(());
                }
                &Effect::Branch(target) if target <= here && context.warp.polled.is_some() => {
                    self.jump(strand, target);
                    return Ok(());
                }
                &Effect::Branch(target) => next = target,
                Effect::Together(members, action) => {
                    if needed(members, context.rows, lanes)?
                        & !lanes
                        & !self.returned
                        & whole(context.block, context.warp)
                        != 0
                    {
                        strand.state = State::InWarpInstruction;
                        return Ok(());
                    }
                    match action {
                        Some(action) => action(&mut context)?,
                        None => block.barrier(Some(self.own.index)),
                    }
                }
                Effect::Barrier(_) => {
                    strand.state = State::AtBarrier;
                    return Ok(());
                }
                Effect::Switch(index, targets) => return self.switch(strand, index, targets),
                Effect::Call(call) => return self.call(strand, call, program, block),
                Effect::Return if !strand.callers.is_empty() => {
                    self.leave(strand, program);
                    return Ok(());
                }
                Effect::Return | Effect::Exit => {
                    self.exit(strand);
                    return Ok(());
                }
            }
            strand.frame.step = next;
            if next >= goal {
                return Ok(());
            }
        }
    }

    /// A loop that polls memory lets the other threads run after each turn.
    fn jump(&mut self, strand: &mut Strand, target: usize) {
        if target <= strand.frame.step && self.own.polled.is_some() {
            self.polls = [self.polls[1], self.own.polled.take()];
            strand.state = State::Resting;
        }
        strand.frame.step = target;
    }

    fn switch(&mut self, strand: &mut Strand, index: &Source, targets: &[usize]) -> Outcome {
        let indices = *index.row(&self.rows[strand.frame.rows..]);
        while strand.lanes != 0 {
            let first = lanes::first(strand.lanes);
            let target = targets
                .get(indices.0[first] as usize)
                .ok_or_else(|| misuse(first, "a branch's index is out of bounds"))?;
            self.divert(
                strand,
                lanes::select(strand.lanes, |lane| indices.0[lane] == indices.0[first]),
                *target,
            );
        }
        Ok(())
    }

    /// Lanes that have returned are not waited for in a warp-wide instruction.
    fn exit(&mut self, strand: &mut Strand) {
        self.returned |= mem::take(&mut strand.lanes);
        let waiting = self.strands.iter_mut().filter(|other| other.state == State::InWarpInstruction);
        waiting.for_each(|other| other.state = State::Ready);
    }

    /// Lanes may meet at different `bar.warp.sync` instructions. Returns whether some did.
    fn pass_warp_barriers(&mut self, program: &Program, block: &mut Block) -> bool {
        let awaited =
            |strand: &Strand| match &program.functions[strand.frame.function].steps[strand.frame.step].effect
            {
                Effect::Together(members, None) if strand.state == State::InWarpInstruction => {
                    needed(members, &self.rows[strand.frame.rows..], strand.lanes).ok()
                }
                _ => None,
            };
        let waiting: Vec<(usize, Lanes)> = self
            .strands
            .iter()
            .enumerate()
            .filter_map(|(index, strand)| Some((index, awaited(strand)?)))
            .collect();
        let present =
            waiting.iter().fold(self.returned, |present, &(index, _)| present | self.strands[index].lanes);
        let absent = whole(block, &self.own) & !present;
        let passing: Vec<usize> =
            waiting.iter().filter(|(_, members)| members & absent == 0).map(|&(index, _)| index).collect();
        passing.iter().for_each(|&index| self.strands[index].pass());
        if !passing.is_empty() {
            block.barrier(Some(self.own.index));
        }
        !passing.is_empty()
    }
}

/// The lanes that a warp has. A block's last may lack some.
fn whole(block: &Block, warp: &Warp) -> Lanes {
    Lanes::MAX >> (WARP - (block.launch.threads() - warp.index * WARP).min(WARP))
}

/// The lanes that those in `lanes` name as members of a warp-wide instruction.
fn needed(members: &Source, rows: &[Row], lanes: Lanes) -> Outcome<Lanes> {
    let members = members.row(rows);
    if members.0 == [Lanes::MAX.into(); WARP] {
        return Ok(Lanes::MAX);
    }
    lanes::each(lanes).try_fold(0, |needed, lane| match members.0[lane] as Lanes {
        own if own >> lane & 1 == 0 => {
            Err(misuse(lane, "it is not in its own mask of a warp-wide instruction"))
        }
        own => Ok(needed | own),
    })
}
