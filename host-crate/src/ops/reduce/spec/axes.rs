//! The form of a reduction along axes.
//!
//! There are then many results, and a worker may get only a few elements of each, in any order. It keeps a *share* of
//! each of its results. Shares are cheap to join, and the last becomes a [`State`].

use super::reduction::{Reduction, State};
use crate::spec::number::Number;

/// A share, on its way through memory.
pub type AccumulatorWords = [u64; 5];

/// Whether an extreme is the greatest element or the least. One kernel finds both.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ExtremeOrder {
    /// The bits to flip in each element.
    flipped: u64,
}

impl ExtremeOrder {
    #[cfg(host)]
    pub fn new<T: Number>(is_reversed: bool) -> Self {
        let flipped = if T::TYPE.is_float() { 1 << (8 * T::TYPE.size() - 1) } else { u64::MAX };
        Self { flipped: if is_reversed { flipped } else { 0 } }
    }

    /// Turns the element that is sought into the greatest, or back.
    #[inline(always)]
    pub fn apply<T: Number>(self, element: T) -> T {
        T::from_word(element.to_word() ^ self.flipped)
    }
}

/// Some elements of one result, in the order of their indices.
pub struct ElementRun<'a, T, const N: usize, Inside, Index> {
    /// `N` is a power of two up to 256.
    pub elements: &'a [T; N],
    /// Whether an element counts. The first so many do.
    pub is_inside: Inside,
    /// An element's index among all those of its result, which only an extreme asks for.
    pub index: Index,
}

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

    /// The state of the same elements, were their indices greater by `count`.
    #[cfg(not(host))]
    #[inline(always)]
    fn shifted(state: State, _count: u64) -> State {
        state
    }
}
