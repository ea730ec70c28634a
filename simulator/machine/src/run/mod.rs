//! Runs a launch: its blocks one after another, and each block's warps in turn.

mod calls;
mod driver_calls;
mod printf;
mod strand;
mod warp;

use crate::{
    Fault, FaultKind, Launch, Memory, Program,
    context::Block,
    lanes::{self, WARP},
    memory::{RecentAccesses, SharedMemory, Unfenced},
    step::Effect,
};
use strand::{Site, State};
use warp::{Located, Pause, WarpRun};

/// How often a block's threads may look at the same places, with nothing changing, before they are taken to hang.
const PATIENCE: u32 = 100_000;

/// Runs kernel number `kernel` of `program`, which was loaded into `memory`.
pub fn run(program: &Program, kernel: usize, launch: &Launch, memory: &mut Memory) -> Result<(), Fault> {
    let name = &program.kernel(kernel).name;
    let mut shared_sizes = program.shared_sizes(kernel);
    shared_sizes[0] = launch.dynamic_shared;
    let shared_bytes = shared_sizes.iter().sum();
    let arguments =
        check(program, kernel, launch, shared_bytes).map_err(|why| format!("kernel {name}: {why}"))?;
    memory.limit_kernels(&launch.buffer_lengths);
    let mut block = Block {
        launch,
        index: [0; 3],
        memory,
        constants: program.constants,
        arguments,
        shared: SharedMemory::new(shared_sizes.into_iter()),
        shared_bytes,
        recent: RecentAccesses::new(),
        unfenced: Unfenced::default(),
        changes: 0,
    };

    let mut warps = WarpRun::borrow(launch.threads().div_ceil(WARP));
    let [x, y, z] = launch.grid;
    let mut blocks = (0..z).flat_map(|z| (0..y).flat_map(move |y| (0..x).map(move |x| [x, y, z])));
    let run_at = |index: [u32; 3]| {
        block.index = index;
        run_block(program, kernel, &mut warps, &mut block)
    };
    let outcome =
        if launch.runs_backwards { blocks.rev().try_for_each(run_at) } else { blocks.try_for_each(run_at) };
    WarpRun::give_back(warps);
    block.unfenced.end_launch(block.memory);
    outcome.map_err(|fault| describe(&fault, program, name, &block))
}

/// Returns the arguments as the kernel finds them.
fn check(program: &Program, kernel: usize, launch: &Launch, shared_bytes: usize) -> Result<Vec<u8>, String> {
    let Launch { grid, block, .. } = launch;
    let function = program.kernel(kernel);
    if !launch.has_legal_shape() || shared_bytes > launch.shared_limit {
        return Err(format!(
            "the launch is past the device's limits: {grid:?} blocks of {block:?} threads, and {shared_bytes} shared bytes"
        ));
    } else if launch.threads() > function.max_threads {
        return Err(format!(
            "{} threads are past the kernel's limit of {}",
            launch.threads(),
            function.max_threads
        ));
    } else if !function.parameter_sizes().eq(launch.arguments.iter().map(Vec::len)) {
        return Err("the arguments do not have the sizes of its parameters".to_owned());
    }
    let mut arguments = Vec::new();
    for (slot, bytes) in function.parameters.iter().zip(&launch.arguments) {
        arguments.resize(slot.offset as usize, 0);
        arguments.extend(bytes);
    }
    Ok(arguments)
}

fn run_block(
    program: &Program,
    kernel: usize,
    warps: &mut [WarpRun],
    block: &mut Block,
) -> Result<(), Located> {
    block.shared.clear();
    block.recent.forget();
    for (index, warp) in warps.iter_mut().enumerate() {
        warp.start(program, kernel, index, (block.launch.threads() - index * WARP).min(WARP));
    }
    let mut idle_turns = 0;
    loop {
        let (changes, mut waiter, mut has_moved) = (block.changes, None, false);
        for warp in warps.iter_mut() {
            if let Pause::Polling { is_repeat } = warp.run(program, block)? {
                has_moved |= !is_repeat;
                waiter = warp
                    .strands
                    .iter()
                    .find(|strand| strand.state == State::Ready)
                    .map(|strand| warp.locate(strand));
            }
        }
        idle_turns = if has_moved || block.changes != changes { 0 } else { idle_turns + 1 };
        match waiter {
            Some(site) if idle_turns > PATIENCE => {
                let what = "it waits for ever: no thread of its block changes what it reads, and later blocks have not begun";
                return Err(Located::misuse(site, what.to_owned()));
            }
            Some(_) => {}
            None if warps.iter().all(|warp| warp.strands.is_empty()) => break,
            None => pass_barrier(program, warps, block)?,
        }
    }
    block.unfenced.end_block(block.memory);
    Ok(())
}

/// No thread can run, so all must be at one barrier.
fn pass_barrier(program: &Program, warps: &mut [WarpRun], block: &mut Block) -> Result<(), Located> {
    let waiting = warps
        .iter()
        .flat_map(|warp| warp.strands.iter().map(move |strand| (warp.locate(strand), strand.state)));
    let (first, state) = waiting
        .clone()
        .find(|(_, state)| *state == State::InWarpInstruction)
        .or(waiting.clone().next())
        .expect("a thread waits");
    let describe = |site: &Site, state: State| {
        let what =
            if state == State::AtBarrier { "barrier" } else { "shuffle or other warp-wide instruction" };
        format!("waits at the {what} at {}", site.describe(program))
    };
    let absent = |site: Site, doing: &str| {
        let what = format!(
            "not all threads arrive: it {doing}, but thread {} {}",
            first.thread,
            describe(&first, state)
        );
        Err(Located::misuse(site, what))
    };
    let is_concerned = |site: &Site| state == State::AtBarrier || site.thread / WARP == first.thread / WARP;
    let is_elsewhere =
        |site: &Site| site.thread != first.thread && (state != State::AtBarrier || !site.is_at(&first));
    if let Some((site, own)) = waiting.clone().find(|(site, _)| is_concerned(site) && is_elsewhere(site)) {
        return absent(site.clone(), &describe(&site, own));
    }
    if let Some(warp) = warps.iter().find(|warp| warp.returned != 0) {
        return absent(
            Site { thread: warp.own.index * WARP + lanes::first(warp.returned), ..first.clone() },
            "has returned",
        );
    }

    if let Effect::Barrier(Some(tally)) = &program.functions[first.function].steps[first.step].effect {
        let votes = warps.iter().map(|warp| u64::from(warp.votes(tally.vote).count_ones())).sum();
        let result = (tally.count)(votes, block.launch.threads() as u64);
        warps.iter_mut().for_each(|warp| warp.set(tally.result, result));
    }
    warps.iter_mut().flat_map(|warp| &mut warp.strands).for_each(|strand| strand.pass());
    block.barrier(None);
    block.unfenced.barrier();
    Ok(())
}

fn describe(Located { site, kind, what }: &Located, program: &Program, kernel: &str, block: &Block) -> Fault {
    let thread = match block.launch.block {
        [_, 1, 1] => site.thread.to_string(),
        _ => format!("{} {:?}", site.thread, block.launch.thread_index(site.thread)),
    };
    // An assertion has its own place in its message.
    let place = if *kind == FaultKind::Assertion {
        String::new()
    } else {
        format!(", at {}", site.describe(program))
    };
    Fault {
        kind: *kind,
        message: format!("kernel {kernel}, block {:?}, thread {thread}{place}: {what}", block.index),
    }
}
