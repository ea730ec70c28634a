//! Logic, shifts, and work on single bits and bytes.

use super::instruction::Instruction;
use crate::{step::Action, syntax::Type};

const WORD: Type = Type::Unsigned(32);

pub fn bitwise(i: &mut Instruction) -> Option<Action> {
    let ty = i.take_type()?;
    let mask = ty.mask();
    match i.name {
        "and" => i.lanewise([ty; 2], |[a, b]| a & b),
        "or" => i.lanewise([ty; 2], |[a, b]| a | b),
        "xor" => i.lanewise([ty; 2], |[a, b]| a ^ b),
        "not" => i.lanewise([ty], move |[a]| a ^ mask),
        "cnot" => i.lane_by_lane([ty], |[a]| (a == 0).into()),
        _ => i.lane_by_lane([ty; 4], move |[a, b, c, table]| {
            let pick = |value: u64, wanted: u32| if wanted == 0 { !value } else { value };
            let rows = (0..8).filter(|row| table >> row & 1 != 0);
            rows.fold(0, |result, row| result | pick(a, row & 4) & pick(b, row & 2) & pick(c, row & 1)) & mask
        }),
    }
}

/// A count past the width shifts everything out.
pub fn shift(i: &mut Instruction) -> Option<Action> {
    let ty = i.take_type()?;
    let (mask, sign, last) = (ty.mask(), ty.sign(), u64::from(ty.bits()) - 1);
    match i.name {
        "shl" => i.lanewise([ty, WORD], move |[a, count]| if count < 64 { a << count & mask } else { 0 }),
        "shr" if sign == 0 => i.lanewise([ty, WORD], |[a, count]| if count < 64 { a >> count } else { 0 }),
        "shr" => i.lanewise([ty, WORD], move |[a, count]| {
            let count = count.min(last) % 64;
            ((a ^ sign) >> count).wrapping_sub(sign >> count) & mask
        }),
        _ => {
            let is_left = i.take_one(&["l", "r"])? == "l";
            let wraps = i.take_one(&["wrap", "clamp"])? == "wrap";
            i.lane_by_lane([WORD; 3], move |[low, high, count]| {
                let count = if wraps { count % 32 } else { count.min(32) };
                (high << 32 | low) >> if is_left { 32 - count } else { count } & mask
            })
        }
    }
}

/// Ones in the lowest `count` bits.
fn ones(count: u64) -> u64 {
    if count < 64 { (1 << count) - 1 } else { u64::MAX }
}

pub fn bits(i: &mut Instruction) -> Option<Action> {
    let ty = i.take_type()?;
    let (mask, width) = (ty.mask(), u64::from(ty.bits()));
    match i.name {
        "popc" => i.lanewise([ty], |[a]| a.count_ones().into()),
        "clz" => i.lane_by_lane([ty], move |[a]| u64::from(a.leading_zeros()) + width - 64),
        "brev" => i.lane_by_lane([ty], move |[a]| a.reverse_bits() >> (64 - width)),
        "prmt" => i.lanewise([WORD; 3], permute),
        "bfe" if ty.sign() == 0 => i.lanewise([ty, WORD, WORD], |[a, start, len]| {
            if start & 0xff < 64 { a >> (start & 0xff) & ones(len & 0xff) } else { 0 }
        }),
        "bfe" => i.lane_by_lane([ty, WORD, WORD], move |[a, start, len]| match len & 0xff {
            0 => 0,
            len => {
                let shifted = ty.number(a) >> (start & 0xff).min(width);
                Type::Signed(len.min(width) as u32).extend(shifted as u64) & mask
            }
        }),
        "bfi" => i.lane_by_lane([ty, ty, WORD, WORD], move |[field, into, start, len]| match start & 0xff {
            start @ ..64 => {
                let place = ones(len & 0xff) << start & mask;
                into & !place | field << start & place
            }
            _ => into,
        }),
        _ => {
            let gives_shift = i.take("shiftamt");
            i.lane_by_lane([ty], move |[a]| {
                match (if a & ty.sign() == 0 { a } else { a ^ mask }).checked_ilog2() {
                    None => u32::MAX.into(),
                    Some(bit) if gives_shift => width - 1 - u64::from(bit),
                    Some(bit) => bit.into(),
                }
            })
        }
    }
}

/// Each hexadecimal digit of `select` names a byte. A digit of 8 or more gives that byte's sign.
#[inline(always)]
fn permute([low, high, select]: [u64; 3]) -> u64 {
    let byte = |place: u32| {
        let digit = select >> (4 * place);
        let byte = (high << 32 | low) >> (digit % 8 * 8) & 0xff;
        (if digit & 8 == 0 { byte } else { (byte >> 7).wrapping_neg() & 0xff }) << (8 * place)
    };
    byte(0) | byte(1) | byte(2) | byte(3)
}
