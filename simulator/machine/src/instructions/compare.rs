//! Comparisons, and choices between two values.
//!
//! Numbers of every type are compared through *keys*: signed integers that are in the same order.

use super::{
    float::{Finish, each_half},
    instruction::{Instruction, lanewise},
};
use crate::{
    lanes::{self, Row},
    step::Action,
    syntax::{Format, Type},
};

/// The outcomes of a comparison. A relation is a set of them.
const LESS: u64 = 1;
const EQUAL: u64 = 2;
const GREATER: u64 = 4;
const UNORDERED: u64 = 8;

fn relation(word: &str) -> Option<u64> {
    Some(match word {
        "eq" => EQUAL,
        "ne" => LESS | GREATER,
        "lt" | "lo" => LESS,
        "le" | "ls" => LESS | EQUAL,
        "gt" | "hi" => GREATER,
        "ge" | "hs" => GREATER | EQUAL,
        "num" => LESS | EQUAL | GREATER,
        "nan" => UNORDERED,
        _ => relation(word.strip_suffix('u')?)? | UNORDERED,
    })
}

#[inline(always)]
fn order(a: i64, b: i64) -> u64 {
    if a < b {
        LESS
    } else if a == b {
        EQUAL
    } else {
        GREATER
    }
}

/// The bits to flip in an integer to make its key.
fn key_flip(ty: Type) -> u64 {
    ty.sign() ^ 1 << 63
}

/// The facts of a format that keys need, so that one closure serves every format.
#[derive(Clone, Copy)]
struct Floats {
    sign: u64,
    infinity: u64,
}

impl Floats {
    fn of(format: Format) -> Self {
        Self { sign: format.sign(), infinity: format.infinity() }
    }

    #[inline(always)]
    fn is_nan(self, bits: u64) -> bool {
        (bits & !self.sign).cast_signed() > self.infinity.cast_signed()
    }

    /// With `zero_gap` 1, -0 comes before 0. With 0 they are equal.
    #[inline(always)]
    fn key(self, bits: u64, zero_gap: i64) -> i64 {
        let size = (bits & !self.sign).cast_signed();
        if bits & self.sign == 0 { size } else { -size - zero_gap }
    }

    #[inline(always)]
    fn compare(self, a: u64, b: u64) -> u64 {
        if self.is_nan(a) | self.is_nan(b) { UNORDERED } else { order(self.key(a, 0), self.key(b, 0)) }
    }

    #[inline(always)]
    fn extreme(self, [a, b]: [u64; 2], is_max: bool, keeps_nan: bool) -> u64 {
        match (self.is_nan(a), self.is_nan(b)) {
            (false, false) if (self.key(a, 1) > self.key(b, 1)) == is_max => a,
            (false, false) => b,
            (false, true) if !keeps_nan => a,
            (true, false) if !keeps_nan => b,
            _ => self.sign - 1,
        }
    }
}

pub fn compare(i: &mut Instruction) -> Option<Action> {
    let relation = i.take_with(relation)?;
    let truth = match if i.name == "set" { i.take_type()? } else { Type::Predicate } {
        Type::Float(format) => format.nearest(1.0),
        result => result.mask(),
    };
    let (ty, flushes) = (i.take_type()?, i.take("ftz"));
    let result = move |outcome: u64| if outcome & relation == 0 { 0 } else { truth };
    let sources = [i.source(1, ty)?, i.source(2, ty)?];
    let row = i.operands.first()?.items().first()?.destination()?.0;
    let plain = match ty {
        Type::Float(format) if flushes => lanewise(row, sources, move |[a, b]| {
            result(Floats::of(format).compare(format.flush(a), format.flush(b)))
        }),
        Type::Float(format) => {
            let floats = Floats::of(format);
            lanewise(row, sources, move |[a, b]| result(floats.compare(a, b)))
        }
        Type::Pair(_) => return None,
        _ => {
            let flip = key_flip(ty);
            lanewise(row, sources, move |[a, b]| {
                result(order((a ^ flip).cast_signed(), (b ^ flip).cast_signed()))
            })
        }
    };
    if i.operands.len() == 3 && i.destination().is_some() {
        Some(plain)
    } else {
        combined(i, plain, row, truth)
    }
}

/// `setp.lt.and p|q, a, b, c`: the comparison and its opposite, each combined with a predicate.
fn combined(i: &mut Instruction, plain: Action, row: usize, truth: u64) -> Option<Action> {
    let opposite = match i.operands[0].items().get(1) {
        Some(second) => Some(second.destination()?.0),
        None => None,
    };
    let (other, combine): (_, fn(u32, u32) -> u32) = match i.take_one(&["and", "or", "xor"]) {
        None => (None, |own, _| own),
        Some("and") => (Some(i.operands.get(3)?.condition()?), |own, other| own & other),
        Some("or") => (Some(i.operands.get(3)?.condition()?), |own, other| own | other),
        Some(_) => (Some(i.operands.get(3)?.condition()?), |own, other| own ^ other),
    };
    Some(Box::new(move |context| {
        let other = other.map_or(0, |other| other.lanes(context.rows));
        plain(context)?;
        let own = lanes::select(u32::MAX, |lane| context.rows[row].0[lane] != 0);
        let as_row = |votes: u32| Row::from_fn(|lane| u64::from(votes >> lane & 1) * truth);
        context.set(row, &as_row(combine(own, other)));
        opposite.into_iter().for_each(|row| context.set(row, &as_row(combine(!own, other))));
        Ok(())
    }))
}

pub fn select(i: &mut Instruction) -> Option<Action> {
    let ty = i.take_type()?;
    i.lanewise([ty, ty, Type::Predicate], |[a, b, first]| if first == 0 { b } else { a })
}

pub fn classify(i: &mut Instruction) -> Option<Action> {
    let ty @ Type::Float(format) = i.take_type()? else { return None };
    let (infinity, smallest_normal) = (format.infinity(), 1 << format.infinity().trailing_zeros());
    // A GPU counts zero as normal.
    let (sizes, is_inside) = match i.take_with(Some)? {
        "finite" => (0..infinity, true),
        "infinite" => (infinity..infinity + 1, true),
        "number" => (0..infinity + 1, true),
        "notanumber" => (0..infinity + 1, false),
        "subnormal" => (1..smallest_normal, true),
        "normal" => (smallest_normal..infinity, true),
        _ => return None,
    };
    let takes_zero = sizes.start == smallest_normal;
    i.lane_by_lane([ty], move |[a]| {
        let size = a & !format.sign();
        (sizes.contains(&size) == is_inside || takes_zero && size == 0).into()
    })
}

pub fn extreme(i: &mut Instruction) -> Option<Action> {
    let (ty, is_max) = (i.take_type()?, i.name == "max");
    let Some(finish) = Finish::take(i, ty) else {
        let flip = ty.sign() ^ if is_max { 1 << 63 } else { u64::MAX >> 1 };
        return i.lanewise(
            [ty; 2],
            move |[a, b]| if (a ^ flip).cast_signed() > (b ^ flip).cast_signed() { a } else { b },
        );
    };
    let (floats, keeps_nan) = (Floats::of(finish.format), i.take("NaN"));
    let pick = move |operands: [u64; 2]| floats.extreme(operands, is_max, keeps_nan);
    match ty {
        _ if !finish.is_bare() => finish.around(i, pick),
        Type::Pair(_) => i.lanewise([ty; 2], move |pairs| each_half(pairs, pick)),
        _ => i.lanewise([ty; 2], pick),
    }
}
