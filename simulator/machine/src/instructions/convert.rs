//! `cvt`. Its registers may be wider than its types.

use super::{
    instruction::Instruction,
    rounding::{self, NEAREST},
};
use crate::{
    step::Action,
    syntax::{Format, Type},
};
use rustc_apfloat::Round;

const SINGLE: Type = Type::Float(Format::F32);

pub fn convert(i: &mut Instruction) -> Option<Action> {
    if i.take("tf32") {
        return to_tf32(i);
    }
    let (to, from) = (i.take_type()?, i.take_type()?);
    let register = i.operands.first()?.destination()?.1;
    if i.take("pack") {
        return pack(i, to, from);
    }
    match (to, from) {
        (Type::Pair(format), SINGLE) => {
            let round = i.take_with(rounding::mode)?;
            let narrow = move |bits: u64| format.round(Format::F32.widen(bits), round);
            i.lane_by_lane([from; 2], move |[high, low]| narrow(high) << 16 | narrow(low))
        }
        (Type::Pair(_), _) | (_, Type::Pair(_)) => None,
        (Type::Float(to), Type::Float(from)) => between_floats(i, to, from),
        (Type::Float(to), _) => integer_to_float(i, to, from),
        (_, Type::Float(from)) => float_to_integer(i, to, from, register),
        _ if i.take("sat") => {
            i.lane_by_lane([from], move |[a]| to.extend(to.saturate(from.number(a))) & register)
        }
        _ => {
            let [(from_mask, from_sign), (to_mask, to_sign)] = [from, to].map(|ty| (ty.mask(), ty.sign()));
            i.lanewise([from], move |[a]| {
                let value = (a & from_mask ^ from_sign).wrapping_sub(from_sign);
                (value & to_mask ^ to_sign).wrapping_sub(to_sign) & register
            })
        }
    }
}

/// What `.rni` and its like do.
fn to_whole(word: &str) -> Option<fn(f64) -> f64> {
    Some(match rounding::mode(word.strip_suffix('i')?)? {
        Round::TowardZero => f64::trunc,
        Round::TowardNegative => f64::floor,
        Round::TowardPositive => f64::ceil,
        _ => f64::round_ties_even,
    })
}

/// `.ftz` concerns `f32` alone.
fn flush(format: Format, flushes: bool, bits: u64) -> u64 {
    if flushes && format == Format::F32 { format.flush(bits) } else { bits }
}

fn between_floats(i: &mut Instruction, to: Format, from: Format) -> Option<Action> {
    let (whole, round) = (i.take_with(to_whole), i.take_with(rounding::mode).unwrap_or(NEAREST));
    let (flushes, saturates) = (i.take("ftz"), i.take("sat"));
    if (to, from) == (Format::F64, Format::F32) && !flushes && !saturates {
        return i.lanewise([SINGLE], |[a]| Format::F32.widen(a).to_bits());
    }
    i.lane_by_lane([Type::Float(from)], move |[a]| {
        let value = from.widen(flush(from, flushes, a));
        let result = flush(to, flushes, to.round(whole.map_or(value, |whole| whole(value)), round));
        if saturates { to.saturate(result) } else { result }
    })
}

fn integer_to_float(i: &mut Instruction, to: Format, from: Type) -> Option<Action> {
    let round = i.take_with(rounding::mode)?;
    i.lane_by_lane([from], move |[a]| {
        let number = from.number(a);
        if number.abs() < 1 << 53 {
            to.round(number as i64 as f64, round)
        } else {
            to.round_integer(number, round)
        }
    })
}

fn float_to_integer(i: &mut Instruction, to: Type, from: Format, register: u64) -> Option<Action> {
    let (whole, flushes) = (i.take_with(to_whole)?, i.take("ftz"));
    // It always does.
    i.take("sat");
    let for_nan = if from == Format::F64 || to.bits() == 64 { 1 << (to.bits() - 1) } else { 0 };
    i.lane_by_lane([Type::Float(from)], move |[a]| {
        let value = whole(from.widen(flush(from, flushes, a)));
        let number = if value.abs() < 1e18 { (value as i64).into() } else { value as i128 };
        to.extend(if value.is_nan() { for_nan } else { to.saturate(number) }) & register
    })
}

/// Two saturated numbers side by side. Bytes go below what fits of a third operand.
fn pack(i: &mut Instruction, to: Type, from: Type) -> Option<Action> {
    i.take("sat").then_some(())?;
    let pair = move |high: u64, low: u64| {
        to.saturate(from.number(high)) << to.bits() | to.saturate(from.number(low))
    };
    match i.take_type() {
        None => i.lane_by_lane([from; 2], move |[high, low]| pair(high, low)),
        Some(word) => {
            i.lane_by_lane([from; 3], move |[high, low, rest]| (rest << 16 | pair(high, low)) & word.mask())
        }
    }
}

/// To nearest, with ties away from zero.
fn to_tf32(i: &mut Instruction) -> Option<Action> {
    (i.take("rna") && i.take_type()? == SINGLE).then_some(())?;
    i.lane_by_lane([SINGLE], |[a]| (if Format::F32.is_nan(a) { a } else { a + 0x1000 }) & 0xffff_e000)
}
