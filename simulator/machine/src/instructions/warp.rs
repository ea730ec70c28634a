//! The instructions by which lanes exchange values. Each names the lanes that take part, in its last operand.

use super::instruction::Instruction;
use crate::{
    fault::misuse,
    lanes::{self, Lanes, Row},
    step::{Action, Effect, SINK_ROW, Source},
    syntax::Type,
};

const WORD: Type = Type::Unsigned(32);

pub fn active_mask(i: &mut Instruction) -> Option<Action> {
    let destination = i.take_type().and(i.destination())?;
    Some(Box::new(move |context| {
        context.set(destination, &Row::splat(context.lanes.into()));
        Ok(())
    }))
}

pub fn exchange(i: &mut Instruction) -> Option<Effect> {
    i.take("sync").then_some(())?;
    let (ty, members) = (i.take_type()?, i.source(i.operands.len().checked_sub(1)?, WORD)?);
    let action = match i.name {
        "shfl" => shuffle(i, ty, members.clone()),
        "vote" => vote(i, members.clone()),
        "match" => matches(i, ty, members.clone()),
        _ => reduce(i, ty, members.clone()),
    };
    Some(Effect::Together(members, Some(action?)))
}

/// The rows of `d|p`, where the predicate may be left out.
fn destinations(i: &Instruction) -> Option<[usize; 2]> {
    let items = i.operands.first()?.items();
    let second = items.get(1).map_or(Some(SINK_ROW), |second| Some(second.destination()?.0));
    Some([items.first()?.destination()?.0, second?])
}

fn shuffle(i: &mut Instruction, ty: Type, members: Source) -> Option<Action> {
    // The lane to read, given one's own, the operand, and the bits that number segments of the warp.
    let (pick, is_upward): (fn(i64, i64, i64) -> i64, bool) =
        match i.take_one(&["idx", "up", "down", "bfly"])? {
            "idx" => (|own, lane, segment| own & segment | lane & !segment, false),
            "up" => (|own, distance, _| own - distance, true),
            "down" => (|own, distance, _| own + distance, false),
            _ => (|own, flips, _| own ^ flips, false),
        };
    let [result, in_range] = destinations(i)?;
    let sources = [i.source(1, ty)?, i.source(2, WORD)?, i.source(3, WORD)?, members];
    Some(Box::new(move |context| {
        let [values, operands, limits, members] = sources.each_ref().map(|source| source.row(context.rows));
        let (mut results, mut were_in_range) = (Row::splat(0), Row::splat(0));
        for lane in lanes::each(context.lanes) {
            let (own, limit) = (lane as i64, limits.0[lane].cast_signed());
            let segment = limit >> 8 & 31;
            let (wanted, bound) =
                (pick(own, operands.0[lane] as i64 & 31, segment), own & segment | limit & 31 & !segment);
            let is_in_range = if is_upward { wanted >= bound } else { wanted <= bound };
            let from = if is_in_range { wanted as usize } else { lane };
            if (context.lanes & members.0[lane] as Lanes) >> from & 1 == 0 {
                let what = format!(
                    "not all threads arrive: it reads lane {from} in a shuffle, which that lane is not in"
                );
                return Err(misuse(lane, what));
            }
            (results.0[lane], were_in_range.0[lane]) = (values.0[from], is_in_range.into());
        }
        context.set(result, &results);
        context.set(in_range, &were_in_range);
        Ok(())
    }))
}

fn vote(i: &mut Instruction, members: Source) -> Option<Action> {
    let count: fn(Lanes, Lanes) -> u64 = match i.take_one(&["ballot", "all", "any", "uni"])? {
        "ballot" => |ayes, _| ayes.into(),
        "all" => |ayes, voters| (ayes == voters).into(),
        "any" => |ayes, _| (ayes != 0).into(),
        _ => |ayes, voters| (ayes == 0 || ayes == voters).into(),
    };
    let (destination, condition) = (i.destination()?, i.operands.get(1)?.condition()?);
    Some(Box::new(move |context| {
        let ayes = condition.lanes(context.rows);
        let voters = members.row(context.rows).0.map(|members| members as Lanes & context.lanes);
        context.set(destination, &Row(voters.map(|voters| count(ayes & voters, voters))));
        Ok(())
    }))
}

fn matches(i: &mut Instruction, ty: Type, members: Source) -> Option<Action> {
    let needs_all = i.take_one(&["any", "all"])? == "all";
    let ([result, all_alike], values) = (destinations(i)?, i.source(1, ty)?);
    Some(Box::new(move |context| {
        let (values, members) = (*values.row(context.rows), *members.row(context.rows));
        for lane in lanes::each(context.lanes) {
            let group = members.0[lane] as Lanes & context.lanes;
            let alike = lanes::select(group, |other| values.0[other] == values.0[lane]);
            context.rows[result].0[lane] = if needs_all && alike != group { 0 } else { alike.into() };
            context.rows[all_alike].0[lane] = (alike == group).into();
        }
        Ok(())
    }))
}

fn reduce(i: &mut Instruction, ty: Type, members: Source) -> Option<Action> {
    let combine: fn(i128, i128) -> i128 = match i.take_one(&["add", "min", "max", "and", "or", "xor"])? {
        "add" => |a, b| a + b,
        "min" => i128::min,
        "max" => i128::max,
        "and" => |a, b| a & b,
        "or" => |a, b| a | b,
        _ => |a, b| a ^ b,
    };
    let (destination, values) =
        (i.destination().filter(|_| !matches!(ty, Type::Float(_)))?, i.source(1, ty)?);
    Some(Box::new(move |context| {
        let (values, members) = (values.row(context.rows), members.row(context.rows));
        let totals = members.0.map(|members| {
            let numbers = lanes::each(members as Lanes & context.lanes).map(|lane| ty.number(values.0[lane]));
            numbers.reduce(combine).unwrap_or(0) as u64 & ty.mask()
        });
        context.set(destination, &Row(totals));
        Ok(())
    }))
}
