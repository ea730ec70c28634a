//! Atomic operations and fences.

use super::{
    access::aligned,
    float::each_half,
    instruction::Instruction,
    operand::Pointer,
    rounding::{NEAREST, Operation},
};
use crate::{
    context::Context,
    fault::Outcome,
    lanes,
    memory::{Demand, space_of, window},
    step::{Action, SINK_ROW, Source},
    syntax::{Format, Space, Type},
};

/// What an access or a fence promises about the thread's other accesses.
#[derive(Clone, Copy, Default)]
pub struct Ordering {
    /// Whether other blocks then see what came before it.
    publishes: bool,
    /// Whether it can order the accesses of two threads of a block, as a lock does.
    synchronises: bool,
}

impl Ordering {
    /// Takes `.release.gpu` and its like, if they are there.
    pub fn take(i: &mut Instruction) -> Option<Self> {
        let scope = i.take_one(&["cta", "gpu", "sys"]);
        let semantics = i.take_one(&["relaxed", "acquire", "release", "acq_rel", "sc"])?;
        Some(Self {
            publishes: scope != Some("cta") && !["relaxed", "acquire"].contains(&semantics),
            synchronises: semantics != "relaxed",
        })
    }

    fn apply(self, context: &mut Context) {
        if self.publishes {
            context.block.unfenced.fence(context.warp.index);
        }
        if self.synchronises {
            context.block.recent.forget();
        }
    }
}

/// The new value from where it lies, the old one and two operands, or nothing for a load.
type Change = Box<dyn Fn(Space, u64, [u64; 2]) -> Option<u64> + Send + Sync>;

struct Atomic {
    ordering: Ordering,
    space: Space,
    ty: Type,
    pointer: Pointer,
    operands: [Source; 2],
    /// Where the old value goes, and ones in that register's bits.
    destination: (usize, u64),
    demand: Demand,
    change: Change,
}

impl Atomic {
    fn new(i: &mut Instruction, ordering: Ordering, space: Space, ty: Type, change: Change) -> Option<Self> {
        let gives_old = ["atom", "ld"].contains(&i.name);
        let first = usize::from(gives_old);
        let mut operand = |index: usize| {
            if index < i.operands.len() { i.source(index, ty) } else { Some(i.constants.get(0)) }
        };
        let operands = [operand(first + 1)?, operand(first + 2)?];
        let destination = if gives_old { i.operands.first()?.destination()? } else { (SINK_ROW, 0) };
        let demand = if i.name == "st" { Demand::None } else { Demand::SomeOfEach(ty.bytes()) };
        Some(Self { ordering, space, ty, pointer: i.pointer(first)?, operands, destination, demand, change })
    }

    fn action(self) -> Action {
        match self.ty.bytes() {
            1 => Box::new(move |context| self.run::<1>(context)),
            2 => Box::new(move |context| self.run::<2>(context)),
            4 => Box::new(move |context| self.run::<4>(context)),
            _ => Box::new(move |context| self.run::<8>(context)),
        }
    }

    fn run<const N: usize>(&self, context: &mut Context) -> Outcome {
        let addresses = aligned(&self.pointer, N, context)?;
        self.ordering.apply(context);
        let number = |unit: [u8; N]| unit.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
        let (row, mask) = self.destination;
        for lane in lanes::each(context.lanes) {
            let operands = self.operands.each_ref().map(|source| source.row(context.rows).0[lane]);
            let address = addresses.0[lane].wrapping_add(window(self.space));
            let old = context.update::<N>(lane, address, self.demand, |old| {
                (self.change)(space_of(address), number(old), operands)?.to_le_bytes().first_chunk().copied()
            })?;
            context.rows[row].0[lane] = self.ty.extend(number(old)) & mask;
        }
        if row != SINK_ROW {
            context.warp.polled = Some(addresses.0[lanes::first(context.lanes)]);
        }
        Ok(())
    }
}

pub fn load_or_store(i: &mut Instruction, ordering: Ordering, space: Space, ty: Type) -> Option<Action> {
    let change: Change =
        if i.name == "st" { Box::new(|_, _, [new, _]| Some(new)) } else { Box::new(|_, _, _| None) };
    Some(Atomic::new(i, ordering, space, ty, change)?.action())
}

pub fn update(i: &mut Instruction) -> Option<Action> {
    let ordering = Ordering::take(i).unwrap_or_default();
    let (space, ty) = (i.take_space(), i.take_type()?);
    i.take("noftz");
    let operation: fn(Type, u64, [u64; 2]) -> u64 = match (i.take_with(Some)?, ty) {
        ("exch", _) => |_, _, [new, _]| new,
        ("cas", _) => |_, old, [expected, new]| if old == expected { new } else { old },
        ("add", Type::Float(format) | Type::Pair(format)) => {
            let change = Box::new(move |space, old, [more, _]: [u64; 2]| {
                let add = |operands: [u64; 2]| add_floats(format, space, operands);
                Some(if ty == Type::Pair(format) { each_half([old, more], add) } else { add([old, more]) })
            });
            return Some(Atomic::new(i, ordering, space, ty, change)?.action());
        }
        (_, Type::Float(_) | Type::Pair(_)) => return None,
        ("add", _) => |_, old, [more, _]| old.wrapping_add(more),
        ("and", _) => |_, old, [bits, _]| old & bits,
        ("or", _) => |_, old, [bits, _]| old | bits,
        ("xor", _) => |_, old, [bits, _]| old ^ bits,
        ("min", _) => |ty, old, [other, _]| if ty.number(other) < ty.number(old) { other } else { old },
        ("max", _) => |ty, old, [other, _]| if ty.number(other) > ty.number(old) { other } else { old },
        ("inc", _) => |_, old, [last, _]| if old >= last { 0 } else { old + 1 },
        ("dec", _) => |_, old, [last, _]| if old == 0 || old > last { last } else { old - 1 },
        _ => return None,
    };
    let change = Box::new(move |_, old, operands| Some(operation(ty, old, operands)));
    Some(Atomic::new(i, ordering, space, ty, change)?.action())
}

/// Device memory's adder of `f32` takes subnormals as zero.
fn add_floats(format: Format, space: Space, [a, b]: [u64; 2]) -> u64 {
    let flush =
        |bits: u64| if (format, space) == (Format::F32, Space::Global) { format.flush(bits) } else { bits };
    flush(format.calculate(Operation::Add, [flush(a), flush(b), 0], NEAREST))
}

pub fn fence(i: &mut Instruction) -> Option<Action> {
    i.take_one(&["sc", "acq_rel"]);
    let publishes = i.take_one(&["cta", "gl", "gpu", "sys"])? != "cta";
    Some(Box::new(move |context| {
        Ordering { publishes, synchronises: true }.apply(context);
        Ok(())
    }))
}
