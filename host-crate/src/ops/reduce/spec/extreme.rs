//! Minimum and maximum, with their indices.

use super::reduction::{Ask, Reduction, State};
use crate::spec::number::Number;

/// The greatest element or, if `LEAST`, the least. The state is key, index and element.
///
/// Until [`Reduction::settle`], the index is that of the run which holds the extreme, so that the
/// inner loop need not track positions.
pub struct Extreme<const LEAST: bool>;

pub type Min = Extreme<true>;
pub type Max = Extreme<false>;

const NOWHERE: u64 = u64::MAX;

impl<T: Number, const LEAST: bool> Reduction<T> for Extreme<LEAST> {
    const WORDS: usize = 2;
    const EMPTY: State = [i64::MIN as u64, NOWHERE, 0, 0];
    type Tally = (T::Key, u64);

    #[inline(always)]
    fn open(typical: T) -> Self::Tally {
        (typical.key::<LEAST>(), NOWHERE)
    }

    #[inline(always)]
    fn push<const N: usize>(tally: &mut Self::Tally, a: &[T; N], _: &[T; N], index: u64) {
        let mut key = a[0].key::<LEAST>();
        for element in a {
            key = key.max(element.key::<LEAST>());
        }
        if (key > tally.0) | (tally.1 == NOWHERE) {
            *tally = (key, index);
        }
    }

    #[inline(always)]
    fn close((key, index): Self::Tally) -> State {
        let key: i64 = if index == NOWHERE { i64::MIN } else { key.into() };
        [key as u64, index, 0, 0]
    }

    #[inline(always)]
    fn merge(a: State, b: State) -> State {
        let b_wins = (b[0] as i64 > a[0] as i64) | ((b[0] == a[0]) & (b[1] < a[1]));
        let pick = |word: usize| if b_wins { b[word] } else { a[word] };
        [pick(0), pick(1), pick(2), 0]
    }

    #[inline(always)]
    fn settle([key, mut index, ..]: State, first: u64, element: impl Fn(u64) -> T) -> State {
        loop {
            let candidate = element(index);
            if candidate.key::<LEAST>().into() == key as i64 {
                return [key, first + index, candidate.to_word(), 0];
            }
            index += 1;
        }
    }

    #[inline(always)]
    fn answer(state: State, ask: Ask, _: u64) -> Option<u64> {
        Some(if ask == Ask::Element { state[2] } else { state[1] })
    }
}
