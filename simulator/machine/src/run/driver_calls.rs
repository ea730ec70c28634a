//! The functions that the driver gives every module: printing, failed assertions, and the heap.

use super::printf::{self, c_string};
use crate::{
    context::Context,
    fault::{FaultKind, LaneFault, Outcome, misuse},
    lanes,
    step::{Call, DriverCall, Slot},
};
use std::io::{self, Write};

/// The size of a GPU's heap, unless a program sets another. No one block of it can be larger.
const HEAP: u64 = 8 << 20;

/// `frame` is the address of the caller's.
pub fn call(function: DriverCall, call: &Call, frame: u64, context: &mut Context) -> Outcome {
    for lane in lanes::each(context.lanes) {
        let mut read = |slot: &Slot| {
            let bytes = context
                .warp
                .stacks
                .bytes(lane, frame + slot.offset, slot.bytes)
                .map_err(|why| misuse(lane, why))?;
            Ok(bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
        };
        let arguments: Vec<u64> = call.arguments.iter().map(&mut read).collect::<Outcome<_>>()?;
        let result = call_in_lane(function, &arguments, lane, context)?.to_le_bytes();
        for slot in &call.results {
            let place = context
                .warp
                .stacks
                .bytes(lane, frame + slot.offset, slot.bytes)
                .map_err(|why| misuse(lane, why))?;
            place.iter_mut().zip(result).for_each(|(place, byte)| *place = byte);
        }
    }
    Ok(())
}

fn call_in_lane(function: DriverCall, arguments: &[u64], lane: usize, context: &mut Context) -> Outcome<u64> {
    match (function, arguments) {
        (DriverCall::Print, &[format, values]) => {
            let (text, count) = printf::format(format, values, lane, context)?;
            let mut out = io::stdout().lock();
            _ = out.write_all(&text).and_then(|()| out.flush());
            Ok(count)
        }
        (DriverCall::AssertFail, &[message, file, line, ..]) => {
            let [message, file] = [c_string(message, lane, context)?, c_string(file, lane, context)?];
            let what =
                format!("{}:{line}: {}", String::from_utf8_lossy(&file), String::from_utf8_lossy(&message));
            Err(Box::new(LaneFault { lane, kind: FaultKind::Assertion, what }))
        }
        (DriverCall::Malloc, &[bytes @ ..=HEAP]) => Ok(context.block.memory.allocate_heap(bytes as usize)),
        (DriverCall::Malloc, [_]) | (DriverCall::Free, [0]) => Ok(0),
        (DriverCall::Free, &[address]) => {
            context.block.memory.free(address).map(|()| 0).map_err(|why| misuse(lane, why))
        }
        _ => Err(misuse(lane, "it calls a function of the driver with the wrong arguments")),
    }
}
