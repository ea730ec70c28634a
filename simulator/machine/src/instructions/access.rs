//! Loads, stores and asynchronous copies.

use super::{
    Operand,
    atomic::{self, Ordering},
    instruction::Instruction,
    operand::Pointer,
};
use crate::{
    context::Context,
    fault::{Outcome, misuse},
    lanes::{self, Row, WARP},
    memory::Demand,
    step::{Action, Source},
    syntax::Space,
};
use std::array;

/// Calls a function that is generic in the bytes of an access and of each of its elements.
macro_rules! by_size {
    ($function:ident $arguments:tt, $count:expr, $element:expr) => {
        by_size!(@ $function $arguments, ($count * $element, $element),
            (1, 1) (2, 1) (4, 1) (2, 2) (4, 2) (8, 2) (4, 4) (8, 4) (16, 4) (8, 8) (16, 8))
    };
    (@ $function:ident $arguments:tt, $sizes:expr, $(($bytes:literal, $element:literal))*) => {
        match $sizes {
            $(($bytes, $element) => Some($function::<$bytes, $element> $arguments),)*
            _ => None,
        }
    };
}

/// Takes what only advises the caches.
fn take_hints(i: &mut Instruction) {
    const HINTS: [&str; 9] = ["weak", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt"];
    let is_hint = |word: &str| HINTS.contains(&word) || word.starts_with("L1::") || word.starts_with("L2::");
    while i.take_with(|word| is_hint(word).then_some(())).is_some() {}
}

/// The addresses of an access of `bytes`, which must be a multiple of that.
#[inline(always)]
pub fn aligned(pointer: &Pointer, bytes: usize, context: &Context) -> Outcome<Row> {
    let addresses = pointer.addresses(context.rows);
    let stray = |address: u64| address & (bytes as u64 - 1);
    if addresses.0.iter().fold(0, |strays, &address| strays | stray(address)) != 0
        && let Some(lane) = lanes::each(context.lanes).find(|&lane| stray(addresses.0[lane]) != 0)
    {
        return Err(misuse(
            lane,
            format!("an access of {bytes} bytes at {:#x} is misaligned", addresses.0[lane]),
        ));
    }
    Ok(addresses)
}

pub fn load_or_store(i: &mut Instruction) -> Option<Action> {
    take_hints(i);
    let (ordering, is_volatile) = (Ordering::take(i), i.take("volatile"));
    let count = i.take_one(&["v2", "v4"]).map_or(1, |vector| if vector == "v2" { 2 } else { 4 });
    let (space, ty) = (i.take_space(), i.take_type()?);
    let is_store = i.name == "st";
    (i.operands.get(usize::from(is_store))?.items().len() == count).then_some(())?;
    if let Some(ordering) = ordering {
        return atomic::load_or_store(i, ordering, space, ty);
    }
    if is_store {
        let (pointer, values) = (i.pointer(0)?, i.vector(1, ty)?);
        return by_size!(store(space, pointer, values, is_volatile), count, ty.bytes());
    }
    let destinations = i.operands[0].items().iter().map(Operand::destination).collect::<Option<_>>()?;
    let demand = if i.setting.reads_unwritten { Demand::None } else { Demand::SomeOfEach(ty.bytes()) };
    let plan = Load { space, pointer: i.pointer(1)?, destinations, sign: ty.sign(), demand, is_volatile };
    by_size!(load(plan), count, ty.bytes())
}

struct Load {
    space: Space,
    pointer: Pointer,
    /// A row, and ones in the bits of its register, to which the value is extended.
    destinations: Vec<(usize, u64)>,
    sign: u64,
    demand: Demand,
    is_volatile: bool,
}

fn load<const N: usize, const ELEMENT: usize>(plan: Load) -> Action {
    let Load { space, pointer, destinations, sign, demand, is_volatile } = plan;
    Box::new(move |context| {
        let addresses = aligned(&pointer, N, context)?;
        let (first, mut units) = (lanes::first(context.lanes), [[0; N]; WARP]);
        if space == Space::Parameter && matches!(pointer.base, Source::Constant(_)) {
            context.load(space, &addresses, 1 << first, demand, &mut units)?;
            units = [units[first]; WARP];
        } else {
            context.load(space, &addresses, context.lanes, demand, &mut units)?;
            context.check_races::<N>(None, space, &addresses, context.lanes, is_volatile)?;
        }
        for (index, &(row, mask)) in destinations.iter().enumerate().take(N / ELEMENT) {
            let values = Row::from_fn(|lane| {
                let mut bytes = [0; 8];
                bytes[..ELEMENT].copy_from_slice(&units[lane][index * ELEMENT..][..ELEMENT]);
                (u64::from_le_bytes(bytes) ^ sign).wrapping_sub(sign) & mask
            });
            context.set(row, &values);
        }
        if is_volatile {
            context.warp.polled = Some(addresses.0[first]);
        }
        Ok(())
    })
}

fn store<const N: usize, const ELEMENT: usize>(
    space: Space,
    pointer: Pointer,
    values: Vec<Source>,
    is_volatile: bool,
) -> Action {
    Box::new(move |context| {
        let (addresses, mut units) = (aligned(&pointer, N, context)?, [[0; N]; WARP]);
        for (index, source) in values.iter().enumerate().take(N / ELEMENT) {
            for (unit, value) in units.iter_mut().zip(&source.row(context.rows).0) {
                unit[index * ELEMENT..][..ELEMENT].copy_from_slice(&value.to_le_bytes()[..ELEMENT]);
            }
        }
        context.block.changes += u64::from(is_volatile);
        context.store(space, &addresses, context.lanes, is_volatile, &units)?;
        context.check_races(Some(&units), space, &addresses, context.lanes, is_volatile)
    })
}

/// A GPU ignores a bad address here, but it would still be a mistake.
pub fn prefetch(i: &mut Instruction) -> Option<Action> {
    i.take_one(&["L1", "L2"])?;
    [Space::Global, Space::Generic].contains(&i.take_space()).then_some(())?;
    let pointer = i.pointer(0)?;
    Some(Box::new(move |context| {
        let addresses = pointer.addresses(context.rows);
        let is_stray = |&lane: &usize| !context.block.memory.contains(addresses.0[lane]);
        lanes::each(context.lanes)
            .find(is_stray)
            .map_or(Ok(()), |lane| Err(misuse(lane, "a prefetch is out of bounds")))
    }))
}

pub fn copy(i: &mut Instruction) -> Option<Action> {
    i.take("async").then_some(())?;
    take_hints(i);
    match i.take_one(&["commit_group", "wait_group", "wait_all"]) {
        Some("commit_group") => return Some(end_group(true, usize::MAX)),
        Some("wait_group") => return Some(end_group(false, i.operands.first()?.constant()? as usize)),
        Some(_) => return Some(end_group(true, 0)),
        None => {}
    }
    (i.take_space() == Space::Shared && i.take_space() == Space::Global && i.operands.len() == 3)
        .then_some(())?;
    let (to, from) = (i.pointer(0)?, i.pointer(1)?);
    match i.operands[2].constant()? {
        4 => Some(start_copy::<4>(to, from)),
        8 => Some(start_copy::<8>(to, from)),
        16 => Some(start_copy::<16>(to, from)),
        _ => None,
    }
}

fn start_copy<const N: usize>(to: Pointer, from: Pointer) -> Action {
    Box::new(move |context| {
        let (to, from) = (aligned(&to, N, context)?, aligned(&from, N, context)?);
        let mut units = array::from_fn(|_| ([0; N], [false; N]));
        context.block.memory.load_to_copy(&from, context.lanes, &mut units)?;
        context.check_races::<N>(None, Space::Global, &from, context.lanes, false)?;
        for lane in lanes::each(context.lanes) {
            let started = context.block.shared.start_copy(context.who(lane), to.0[lane], units[lane]);
            started.map_err(|why| misuse(lane, why))?;
            context.warp.copies[lane].pending.push_back((to.0[lane], N));
        }
        Ok(())
    })
}

/// Closes the open group if it `commits`, and then waits for all groups but the last `spared`.
fn end_group(commits: bool, spared: usize) -> Action {
    Box::new(move |context| {
        for lane in lanes::each(context.lanes) {
            let copies = &mut context.warp.copies[lane];
            if commits {
                copies.groups.push_back(copies.pending.len() - copies.groups.iter().sum::<usize>());
            }
            let finished: usize = copies.groups.drain(..copies.groups.len().saturating_sub(spared)).sum();
            copies
                .pending
                .drain(..finished)
                .for_each(|(address, len)| context.block.shared.arrive(address, len));
        }
        Ok(())
    })
}
