//! An operand whose names have been looked up.

use crate::{
    lanes::Row,
    step::{Condition, DriverCall, FRAME_ROW, SINK_ROW, Slot, Source},
    syntax::{Literal, Space, Type},
};
use std::{collections::HashMap, slice, sync::Arc};

#[derive(Clone)]
pub enum Operand<'a> {
    Register {
        row: usize,
        bits: u32,
    },
    /// `_`
    Sink,
    Special(&'a str),
    Number(Literal),
    /// A variable or function whose address is the same for every thread.
    Symbol {
        space: Space,
        address: u64,
    },
    /// A local variable, or a parameter of a call.
    Frame(Slot),
    Driver(DriverCall),
    /// A step's index.
    Label(usize),
    Labels(Vec<&'a str>),
    Sum(Box<Self>, i64),
    Not(Box<Self>),
    Address(Box<Self>),
    List(Vec<Self>),
}

/// A row for each constant of a module.
#[derive(Default)]
pub struct Constants(HashMap<u64, Arc<Row>>);

impl Constants {
    pub fn get(&mut self, value: u64) -> Source {
        Source::Constant(self.0.entry(value).or_insert_with(|| Arc::new(Row::splat(value))).clone())
    }
}

/// An address in each lane.
pub struct Pointer {
    pub base: Source,
    pub offset: i64,
    /// The bits of the base, at which the sum wraps.
    pub mask: u64,
}

impl Pointer {
    #[inline(always)]
    pub fn addresses(&self, rows: &[Row]) -> Row {
        Row(self.base.row(rows).0.map(|base| base.wrapping_add_signed(self.offset) & self.mask))
    }
}

impl Operand<'_> {
    pub fn visit_registers(&mut self, visit: &mut impl FnMut(&mut usize)) {
        match self {
            Self::Register { row, .. } => visit(row),
            Self::Sum(inner, _) | Self::Not(inner) | Self::Address(inner) => inner.visit_registers(visit),
            Self::List(items) => items.iter_mut().for_each(|item| item.visit_registers(visit)),
            _ => {}
        }
    }

    /// The elements of a vector, or the operand itself.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { slice::from_ref(self) }
    }

    /// As a destination: its row, and ones in its bits.
    pub fn destination(&self) -> Option<(usize, u64)> {
        match *self {
            Self::Register { row, bits } => Some((row, Type::Unsigned(bits).mask())),
            Self::Sink => Some((SINK_ROW, 0)),
            _ => None,
        }
    }

    pub fn source(&self, ty: Type, constants: &mut Constants) -> Option<Source> {
        match *self {
            Self::Register { row, .. } => Some(Source::Register(row)),
            Self::Number(number) => Some(constants.get(number.bits(ty))),
            Self::Symbol { address, .. } => Some(constants.get(address & ty.mask())),
            _ => None,
        }
    }

    pub fn condition(&self) -> Option<Condition> {
        match self {
            &Self::Register { row, bits: 1 } => Some(Condition { row, is_negated: false }),
            Self::Not(inner) => Some(Condition { is_negated: true, ..inner.condition()? }),
            _ => None,
        }
    }

    pub fn constant(&self) -> Option<u64> {
        if let Self::Number(Literal::Integer(value)) = *self { Some(value) } else { None }
    }

    pub fn pointer(&self, constants: &mut Constants) -> Option<Pointer> {
        Some(match self {
            Self::Address(inner) => inner.pointer(constants)?,
            Self::Sum(inner, more) => {
                let inner = inner.pointer(constants)?;
                Pointer { offset: inner.offset + more, ..inner }
            }
            Self::Frame(slot) => Pointer {
                base: Source::Register(FRAME_ROW),
                offset: slot.offset.cast_signed(),
                mask: u64::MAX,
            },
            _ => {
                let mask = self.destination().map_or(u64::MAX, |(_, mask)| mask);
                Pointer { base: self.source(Type::Unsigned(64), constants)?, offset: 0, mask }
            }
        })
    }
}
