//! Calls and returns. Arguments and results are copied between the two frames, in local memory.

use super::{
    driver_calls,
    strand::{Frame, Strand},
    warp::WarpRun,
};
use crate::{
    Program,
    context::{Block, Context},
    fault::{Outcome, misuse},
    lanes::{self, Lanes, Row},
    step::{Call, Callee, Effect, FRAME_ROW, Slot, Source, function_index},
};

/// The most stack that a GPU gives a thread.
const MAX_STACK: u64 = 512 << 10;
/// The least that a call takes of it.
const RETURN_ADDRESS: u64 = 16;

impl WarpRun {
    /// Gives `lanes` the registers and the local memory of `frame`.
    pub(super) fn enter(&mut self, program: &Program, frame: &Frame, lanes: Lanes) {
        let function = &program.functions[frame.function];
        if self.rows.len() < frame.rows + function.rows {
            self.rows.resize(frame.rows + function.rows, Row::splat(0));
        }
        self.rows[frame.rows + FRAME_ROW].assign(lanes, &Row::splat(frame.address));
        lanes::each(lanes)
            .for_each(|lane| self.own.stacks.resize(lane, frame.address + function.frame_bytes));
    }

    fn copy(&mut self, lanes: Lanes, from: (&Frame, &[Slot]), to: (&Frame, &[Slot])) {
        for (source, target) in from.1.iter().zip(to.1) {
            let (from, to) = (from.0.address + source.offset, to.0.address + target.offset);
            lanes::each(lanes)
                .for_each(|lane| self.own.stacks.copy(lane, from, to, source.bytes.min(target.bytes)));
        }
    }

    pub(super) fn call(
        &mut self,
        strand: &mut Strand,
        call: &Call,
        program: &Program,
        block: &mut Block,
    ) -> Outcome {
        let (caller, first) = (strand.frame, lanes::first(strand.lanes));
        let rows = &mut self.rows[caller.rows..];
        let addresses = match &call.callee {
            Callee::At(address) => *address.row(rows),
            &Callee::Driver(function) => {
                let mut context = Context { rows, lanes: strand.lanes, warp: &mut self.own, block };
                driver_calls::call(function, call, caller.address, &mut context)?;
                strand.frame.step += 1;
                return Ok(());
            }
        };
        // Lanes that call another function try again by themselves.
        let others =
            strand.split(lanes::select(strand.lanes, |lane| addresses.0[lane] != addresses.0[first]));
        self.add(others);

        let found =
            function_index(addresses.0[first]).and_then(|index| Some((index, program.functions.get(index)?)));
        let (index, function) = found
            .filter(|(_, function)| !function.is_kernel)
            .ok_or_else(|| misuse(first, "it calls through a pointer that is to no function"))?;
        let own = &program.functions[caller.function];
        let address =
            (caller.address + own.frame_bytes + RETURN_ADDRESS).next_multiple_of(function.frame_align);
        let is_recursive = || strand.callers.iter().chain([&caller]).any(|frame| frame.function == index);
        let is_indirect = matches!(call.callee, Callee::At(Source::Register(_)));
        let frame = Frame {
            function: index,
            step: 0,
            rows: caller.rows + own.rows,
            address,
            stack_bytes: caller.stack_bytes + RETURN_ADDRESS + function.local_bytes,
            is_unbounded: caller.is_unbounded || is_indirect || is_recursive(),
        };
        let limit =
            if frame.is_unbounded { MAX_STACK.min(block.launch.stack_limit as u64) } else { MAX_STACK };
        if frame.stack_bytes > limit {
            let depth = strand.callers.len() + 1;
            let why = format!(
                "its stack of {limit} bytes overflows at a depth of {depth} calls; `CudaBuilder::stack` or `cargo ptx --stack` gives it more"
            );
            return Err(misuse(first, why));
        }
        self.enter(program, &frame, strand.lanes);
        self.copy(strand.lanes, (&caller, &call.arguments), (&frame, &function.parameters));
        strand.callers.push(caller);
        strand.frame = frame;
        Ok(())
    }

    pub(super) fn leave(&mut self, strand: &mut Strand, program: &Program) {
        let (callee, caller) = (strand.frame, strand.callers.pop().expect("a kernel exits instead"));
        if let Effect::Call(call) = &program.functions[caller.function].steps[caller.step].effect {
            self.copy(
                strand.lanes,
                (&callee, &program.functions[callee.function].results),
                (&caller, &call.results),
            );
        }
        self.enter(program, &caller, strand.lanes);
        strand.frame = Frame { step: caller.step + 1, ..caller };
    }
}
