//! Arithmetic on integers. One closure serves every width, since it masks its result.

use super::instruction::Instruction;
use crate::{
    lanes,
    step::{Action, CARRY_ROW},
    syntax::Type,
};

pub fn arithmetic(i: &mut Instruction) -> Option<Action> {
    let ty = i.take_type()?;
    let sets_carry = i.take("cc");
    if sets_carry || ["addc", "subc", "madc"].contains(&i.name) {
        return with_carry(i, ty, sets_carry);
    }
    let (mask, saturates) = (ty.mask(), ["add", "sub"].contains(&i.name) && i.take("sat"));
    match i.name {
        "add" if saturates => i.lane_by_lane([ty; 2], move |[a, b]| ty.saturate(ty.number(a) + ty.number(b))),
        "sub" if saturates => i.lane_by_lane([ty; 2], move |[a, b]| ty.saturate(ty.number(a) - ty.number(b))),
        "add" => i.lanewise([ty; 2], move |[a, b]| a.wrapping_add(b) & mask),
        "sub" => i.lanewise([ty; 2], move |[a, b]| a.wrapping_sub(b) & mask),
        "neg" => i.lanewise([ty], move |[a]| a.wrapping_neg() & mask),
        "abs" => i.lane_by_lane([ty], move |[a]| ty.number(a).unsigned_abs() as u64),
        // A GPU gives all ones for a division by zero.
        "div" => i.lane_by_lane([ty; 2], move |[a, b]| {
            ty.number(a).checked_div(ty.number(b)).map_or(mask, |quotient| quotient as u64 & mask)
        }),
        "rem" => i.lane_by_lane([ty; 2], move |[a, b]| {
            ty.number(a).checked_rem(ty.number(b)).map_or(mask, |remainder| remainder as u64 & mask)
        }),
        "sad" => i.lane_by_lane([ty; 3], move |[a, b, c]| {
            (ty.number(a).abs_diff(ty.number(b)) as u64).wrapping_add(c) & mask
        }),
        "mul" | "mad" => multiply(i, ty),
        "mul24" | "mad24" => multiply_24(i, ty),
        "dp4a" | "dp2a" => dot_product(i, ty),
        "vabsdiff4" => byte_distances(i, ty),
        _ => None,
    }
}

/// The upper half of a product.
fn high(ty: Type, a: u64, b: u64) -> u64 {
    (ty.number(a).wrapping_mul(ty.number(b)) >> ty.bits()) as u64 & ty.mask()
}

fn multiply(i: &mut Instruction, ty: Type) -> Option<Action> {
    let (mask, sign, bits) = (ty.mask(), ty.sign(), ty.bits());
    let wide = Type::Unsigned((2 * bits).min(64));
    let wide_mask = wide.mask();
    let product =
        move |a: u64, b: u64| (a ^ sign).wrapping_sub(sign).wrapping_mul((b ^ sign).wrapping_sub(sign));
    match (i.name, i.take_one(&["lo", "hi", "wide"])?) {
        ("mul", "lo") => i.lanewise([ty; 2], move |[a, b]| a.wrapping_mul(b) & mask),
        ("mad", "lo") => i.lanewise([ty; 3], move |[a, b, c]| a.wrapping_mul(b).wrapping_add(c) & mask),
        ("mul", "hi") if bits < 64 => i.lanewise([ty; 2], move |[a, b]| product(a, b) >> bits & mask),
        ("mul", "hi") => i.lane_by_lane([ty; 2], move |[a, b]| high(ty, a, b)),
        ("mad", "hi") => i.lane_by_lane([ty; 3], move |[a, b, c]| high(ty, a, b).wrapping_add(c) & mask),
        _ if bits == 64 => None,
        ("mul", _) => i.lanewise([ty; 2], move |[a, b]| product(a, b) & wide_mask),
        _ => i.lanewise([ty, ty, wide], move |[a, b, c]| product(a, b).wrapping_add(c) & wide_mask),
    }
}

fn multiply_24(i: &mut Instruction, ty: Type) -> Option<Action> {
    let factor = if ty.sign() == 0 { Type::Unsigned(24) } else { Type::Signed(24) };
    let shift = if i.take_one(&["lo", "hi"])? == "hi" { 16 } else { 0 };
    let product = move |a: u64, b: u64| ((factor.number(a) * factor.number(b)) >> shift) as u64;
    if i.name == "mul24" {
        i.lane_by_lane([ty; 2], move |[a, b]| product(a, b) & ty.mask())
    } else {
        i.lane_by_lane([ty; 3], move |[a, b, c]| product(a, b).wrapping_add(c) & ty.mask())
    }
}

/// Piece number `index` of `word`, which has the sign of `like`.
fn piece(word: u64, bits: u32, index: u32, like: Type) -> i128 {
    let ty = if like.sign() == 0 { Type::Unsigned(bits) } else { Type::Signed(bits) };
    ty.number(word >> (bits * index))
}

fn dot_product(i: &mut Instruction, first: Type) -> Option<Action> {
    let second = i.take_type()?;
    let (terms, skipped) = match i.name {
        "dp4a" => (4, 0),
        _ => (2, if i.take_one(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
    };
    i.lane_by_lane([first; 3], move |[a, b, c]| {
        let sum: i128 =
            (0..terms).map(|n| piece(a, 32 / terms, n, first) * piece(b, 8, skipped + n, second)).sum();
        (sum as u64).wrapping_add(c) & first.mask()
    })
}

fn byte_distances(i: &mut Instruction, ty: Type) -> Option<Action> {
    let is_known = [Some(ty), i.take_type(), i.take_type()] == [Some(Type::Unsigned(32)); 3] && i.take("add");
    is_known.then_some(())?;
    i.lanewise([ty; 3], |[a, b, c]| {
        let distance = |shift: u32| (a >> shift & 0xff).abs_diff(b >> shift & 0xff);
        (c + distance(0) + distance(8) + distance(16) + distance(24)) & u64::from(u32::MAX)
    })
}

/// The pieces of wider sums and products, which pass a carry or a borrow along.
fn with_carry(i: &mut Instruction, ty: Type, sets_carry: bool) -> Option<Action> {
    let (destination, uses_carry) = (i.destination()?, i.name.ends_with('c'));
    let (subtracts, half) = (i.name.starts_with("sub"), i.take_one(&["lo", "hi"]));
    let sources = match (i.name.trim_end_matches('c'), half) {
        ("add" | "sub", None) => i.sources([ty; 2])?.to_vec(),
        ("mad", Some(_)) => i.sources([ty; 3])?.to_vec(),
        _ => return None,
    };
    let is_high = half == Some("hi");
    Some(Box::new(move |context| {
        for lane in lanes::each(context.lanes) {
            let value = |n: usize| sources[n].row(context.rows).0[lane];
            let (first, second) = match sources.len() {
                2 => (value(0), value(1)),
                _ if is_high => (high(ty, value(0), value(1)), value(2)),
                _ => (value(0).wrapping_mul(value(1)) & ty.mask(), value(2)),
            };
            let rest = i128::from(second) + i128::from(uses_carry && context.rows[CARRY_ROW].0[lane] != 0);
            let total = i128::from(first) + if subtracts { -rest } else { rest };
            context.rows[destination].0[lane] = total as u64 & ty.mask();
            if sets_carry {
                context.rows[CARRY_ROW].0[lane] = (total >> ty.bits() != 0).into();
            }
        }
        Ok(())
    }))
}
