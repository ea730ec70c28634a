//! The interface of a reduction along axes.
//!
//! Such a reduction has many results, and a thread may get only a few elements of each, in any order. The thread keeps
//! an *accumulator* for each of its results. Accumulators are cheaper to join than states are to merge, and only the
//! final one is converted to a [`State`].

use super::reduction::{Reduction, State};
use crate::spec::number::Number;

/// An accumulator as plain words, for storing in memory.
pub type AccumulatorWords = [u64; 5];

/// Selects whether an extreme is the maximum or the minimum. One kernel finds both, as a maximum.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ExtremeOrder {
    /// The mask that is XORed into each element.
    flipped: u64,
}

impl ExtremeOrder {
    #[cfg(host)]
    pub fn new<T: Number>(is_reversed: bool) -> Self {
        let flipped = if T::TYPE.is_float() { 1 << (8 * T::TYPE.size() - 1) } else { u64::MAX };
        Self { flipped: if is_reversed { flipped } else { 0 } }
    }

    /// Reverses the order of the elements if the minimum is wanted. It is its own inverse.
    #[inline(always)]
    pub fn apply<T: Number>(self, element: T) -> T {
        T::from_word(element.to_word() ^ self.flipped)
    }
}

/// Some elements of one result, in rising order of index.
pub struct ElementRun<'a, T, const N: usize, Inside, Index> {
    /// `N` is a power of two up to 256.
    pub elements: &'a [T; N],
    /// Whether element `i` is inside the tensor. Those that are inside come first.
    pub is_inside: Inside,
    /// The index of element `i` among all the elements of its result. Only an extreme calls this.
    pub index: Index,
}

/// A reduction that can also run along axes.
pub trait AxisReduction<T: Number>: Reduction<T> {
    /// How many of the [`AccumulatorWords`] it uses.
    const ACCUMULATOR_WORDS: usize;
    type Accumulator: Copy;

    fn empty() -> Self::Accumulator;
    fn add<const N: usize>(
        accumulator: &mut Self::Accumulator,
        run: ElementRun<T, N, impl Fn(usize) -> bool, impl Fn(u32) -> u64>,
        order: ExtremeOrder,
    );
    #[cfg(not(host))]
    fn join(a: Self::Accumulator, b: Self::Accumulator) -> Self::Accumulator;
    fn to_words(accumulator: Self::Accumulator) -> AccumulatorWords;
    fn from_words(words: AccumulatorWords) -> Self::Accumulator;
    fn to_state(accumulator: Self::Accumulator, order: ExtremeOrder) -> State;

    /// The state that the same elements would have if their indices were greater by `count`.
    #[cfg(not(host))]
    #[inline(always)]
    fn shifted(state: State, _count: u64) -> State {
        state
    }
}
