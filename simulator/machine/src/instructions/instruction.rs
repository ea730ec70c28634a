//! An instruction while it is decoded, and the usual shapes of what it becomes.

use super::{
    Setting,
    operand::{Constants, Operand, Pointer},
};
use crate::{
    lanes::{self, Row},
    step::{Action, Source},
    syntax::{Space, Type},
};
use std::array;

pub struct Instruction<'a, 'c> {
    /// The opcode's first word.
    pub name: &'a str,
    /// The other words, less those that have been taken.
    modifiers: Vec<&'a str>,
    pub operands: Vec<Operand<'a>>,
    pub setting: Setting,
    pub constants: &'c mut Constants,
}

impl<'a, 'c> Instruction<'a, 'c> {
    pub fn new(
        opcode: &'a str,
        operands: Vec<Operand<'a>>,
        setting: Setting,
        constants: &'c mut Constants,
    ) -> Self {
        let mut words = opcode.split('.');
        Self {
            name: words.next().unwrap_or_default(),
            modifiers: words.collect(),
            operands,
            setting,
            constants,
        }
    }

    /// Whether every modifier has been taken. One that was passed over might have changed the result.
    pub fn is_understood(&self) -> bool {
        self.modifiers.is_empty()
    }

    /// Takes the first modifier of which `read` makes something.
    pub fn take_with<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, found) =
            self.modifiers.iter().enumerate().find_map(|(index, word)| Some((index, read(word)?)))?;
        self.modifiers.remove(index);
        Some(found)
    }

    pub fn take_one(&mut self, words: &[&str]) -> Option<&'a str> {
        self.take_with(|word| words.contains(&word).then_some(word))
    }

    pub fn take(&mut self, word: &str) -> bool {
        self.take_one(&[word]).is_some()
    }

    pub fn take_type(&mut self) -> Option<Type> {
        self.take_with(Type::named)
    }

    pub fn take_space(&mut self) -> Space {
        self.take_with(Space::named).unwrap_or(Space::Generic)
    }

    pub fn last_type(&self) -> Option<Type> {
        self.modifiers.iter().rev().find_map(|word| Type::named(word))
    }

    /// The row of the first operand.
    pub fn destination(&self) -> Option<usize> {
        Some(self.operands.first()?.destination()?.0)
    }

    pub fn source(&mut self, index: usize, ty: Type) -> Option<Source> {
        self.operands.get(index)?.source(ty, self.constants)
    }

    /// The elements of a vector operand.
    pub fn vector(&mut self, index: usize, ty: Type) -> Option<Vec<Source>> {
        self.operands.get(index)?.items().iter().map(|item| item.source(ty, self.constants)).collect()
    }

    pub fn pointer(&mut self, index: usize) -> Option<Pointer> {
        self.operands.get(index)?.pointer(self.constants)
    }

    /// All operands after the first, which must have these types.
    pub fn sources<const N: usize>(&mut self, types: [Type; N]) -> Option<[Source; N]> {
        let sources = (1..self.operands.len()).map(|index| self.source(index, *types.get(index - 1)?));
        sources.collect::<Option<Vec<Source>>>()?.try_into().ok()
    }

    /// Sets the first operand to `function` of the others, which have `types`.
    pub fn lanewise<const N: usize>(
        &mut self,
        types: [Type; N],
        function: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Option<Action> {
        Some(lanewise(self.destination()?, self.sources(types)?, function))
    }

    /// As [`Self::lanewise`], for a function that is slow or seldom used. It runs in the active lanes alone.
    pub fn lane_by_lane<const N: usize>(
        &mut self,
        types: [Type; N],
        function: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Option<Action> {
        Some(lane_by_lane(self.destination()?, self.sources(types)?, Box::new(function)))
    }
}

/// Computes all lanes, which the compiler does with the processor's vectors, and keeps those that are active.
pub fn lanewise<const N: usize>(
    destination: usize,
    sources: [Source; N],
    function: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
) -> Action {
    Box::new(move |context| {
        let inputs: [&Row; N] = array::from_fn(|n| sources[n].row(context.rows));
        let mut result = Row::splat(0);
        for lane in 0..lanes::WARP {
            result.0[lane] = function(array::from_fn(|n| inputs[n].0[lane]));
        }
        context.set(destination, &result);
        Ok(())
    })
}

fn lane_by_lane<const N: usize>(
    destination: usize,
    sources: [Source; N],
    function: Box<dyn Fn([u64; N]) -> u64 + Send + Sync>,
) -> Action {
    Box::new(move |context| {
        for lane in lanes::each(context.lanes) {
            let inputs = array::from_fn(|n| sources[n].row(context.rows).0[lane]);
            context.rows[destination].0[lane] = function(inputs);
        }
        Ok(())
    })
}
