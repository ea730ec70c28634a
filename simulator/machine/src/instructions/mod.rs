//! What each instruction does. A file decodes a family of them, and gives `None` for a form that it does not have.

mod access;
mod atomic;
mod compare;
mod control;
mod convert;
mod float;
mod instruction;
mod integer;
mod logic;
mod matrix;
mod moves;
mod operand;
mod rounding;
mod warp;

use crate::{
    step::{Effect, Step},
    syntax::Type,
};
use instruction::Instruction;

pub use {
    moves::is_special_register,
    operand::{Constants, Operand},
};

/// What an instruction needs to know of its function and module.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The module's architecture, as in `sm_75`.
    pub target: u32,
    pub reads_unwritten: bool,
}

/// The modifiers and instructions that came with sm_80.
const OF_SM_80: [&str; 10] =
    ["async", "NaN", "bf16", "bf16x2", "tf32", "m16n8k16", "m16n8k32", "redux", "relu", "xorsign"];

pub fn decode<'a>(
    guard: Option<Operand>,
    opcode: &'a str,
    operands: Vec<Operand<'a>>,
    setting: Setting,
    constants: &mut Constants,
) -> Result<Step, String> {
    if setting.target < 80 && opcode.split('.').any(|word| OF_SM_80.contains(&word)) {
        return Err(format!("sm_{} has no `{opcode}`", setting.target));
    }
    let guard = guard.map(|guard| guard.condition().ok_or("the guard is no predicate")).transpose()?;
    let mut instruction = Instruction::new(opcode, operands, setting, constants);
    let effect = effect(&mut instruction).filter(|_| instruction.is_understood());
    Ok(Step {
        guard,
        effect: effect.ok_or_else(|| format!("the simulator lacks the instruction `{opcode}`"))?,
    })
}

fn effect(i: &mut Instruction) -> Option<Effect> {
    let is_float = matches!(i.last_type(), Some(Type::Float(_) | Type::Pair(_)));
    let action = match i.name {
        "bra" | "brx" | "call" | "ret" | "exit" | "bar" | "barrier" => return control::transfer(i),
        "shfl" | "vote" | "match" | "redux" => return warp::exchange(i),
        "mma" => return matrix::multiply(i),
        "ldmatrix" => return matrix::load(i),
        "trap" | "brkpt" | "nanosleep" | "pmevent" => control::other(i),
        "activemask" => warp::active_mask(i),
        "mov" => moves::mov(i),
        "cvta" | "isspacep" => moves::address_space(i),
        "cvt" => convert::convert(i),
        "ld" | "ldu" | "st" => access::load_or_store(i),
        "cp" => access::copy(i),
        "prefetch" => access::prefetch(i),
        "atom" | "red" => atomic::update(i),
        "fence" | "membar" => atomic::fence(i),
        "setp" | "set" => compare::compare(i),
        "selp" => compare::select(i),
        "testp" => compare::classify(i),
        "min" | "max" => compare::extreme(i),
        "and" | "or" | "xor" | "not" | "cnot" | "lop3" => logic::bitwise(i),
        "shl" | "shr" | "shf" => logic::shift(i),
        "bfe" | "bfi" | "prmt" | "popc" | "clz" | "brev" | "bfind" => logic::bits(i),
        _ if is_float => float::arithmetic(i),
        _ => integer::arithmetic(i),
    };
    action.map(Effect::Compute)
}
