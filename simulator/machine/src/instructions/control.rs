//! Branches, calls, barriers and traps.

use super::{Operand, instruction::Instruction};
use crate::{
    fault::{FaultKind, LaneFault},
    lanes,
    step::{Action, Call, Callee, Effect, Slot, Tally},
    syntax::Type,
};

const WORD: Type = Type::Unsigned(32);

fn label(operand: &Operand) -> Option<usize> {
    if let Operand::Label(step) = *operand { Some(step) } else { None }
}

pub fn transfer(i: &mut Instruction) -> Option<Effect> {
    i.take("uni");
    match i.name {
        "bra" => label(i.operands.first()?).map(Effect::Branch),
        "brx" => {
            i.take("idx").then_some(())?;
            let targets = i.operands.get(1)?.items().iter().map(label).collect::<Option<_>>()?;
            Some(Effect::Switch(i.source(0, WORD)?, targets))
        }
        "call" => call(i),
        "ret" => Some(Effect::Return),
        "exit" => Some(Effect::Exit),
        "bar" | "barrier" => barrier(i),
        _ => None,
    }
}

/// `call (results), function, (arguments), prototype`, in which only the function must be there.
fn call(i: &mut Instruction) -> Option<Effect> {
    let slots = |list: Option<&Operand>| -> Option<Vec<Slot>> {
        let slot = |item: &Operand| if let Operand::Frame(slot) = *item { Some(slot) } else { None };
        list.map_or(&[][..], Operand::items).iter().map(slot).collect()
    };
    let position = usize::from(matches!(i.operands.first()?, Operand::List(_)));
    let (results, arguments) = (slots(i.operands[..position].first())?, slots(i.operands.get(position + 1))?);
    let callee = match *i.operands.get(position)? {
        Operand::Driver(function) => Callee::Driver(function),
        _ => Callee::At(i.source(position, Type::Unsigned(64))?),
    };
    Some(Effect::Call(Box::new(Call { callee, arguments, results })))
}

/// Only those of the whole block, or of lanes of a warp.
fn barrier(i: &mut Instruction) -> Option<Effect> {
    i.take("cta");
    i.take("aligned");
    if i.take("sync") {
        (i.operands.len() == 1).then_some(())?;
        return Some(if i.take("warp") {
            Effect::Together(i.source(0, WORD)?, None)
        } else {
            Effect::Barrier(None)
        });
    }
    (i.take("red") && i.take_type().is_some() && i.operands.len() == 3).then_some(())?;
    let count: fn(u64, u64) -> u64 = match i.take_one(&["popc", "and", "or"])? {
        "popc" => |votes, _| votes,
        "and" => |votes, threads| (votes == threads).into(),
        _ => |votes, _| (votes > 0).into(),
    };
    let tally = Tally { vote: i.operands[2].condition()?, result: i.destination()?, count };
    Some(Effect::Barrier(Some(Box::new(tally))))
}

pub fn other(i: &mut Instruction) -> Option<Action> {
    Some(match i.name {
        "pmevent" => Box::new(|_| Ok(())),
        "nanosleep" => {
            let ty = i.take_type()?;
            let time = i.source(0, ty)?;
            Box::new(move |context| {
                context.warp.clock += time.row(context.rows).0[lanes::first(context.lanes)];
                Ok(())
            })
        }
        _ => Box::new(|context| {
            let what = "it trapped, which is what a panic does".to_owned();
            Err(Box::new(LaneFault { lane: lanes::first(context.lanes), kind: FaultKind::Trap, what }))
        }),
    })
}
