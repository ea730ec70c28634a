//! Minimum and maximum, with their indices.

use super::{
    partial::{Order, Partial, Run, Words},
    reduction::{Ask, Reduction, State},
};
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
    const PICKS: bool = true;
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

/// A share is a state whose element is [turned](Order::turn).
impl<T: Number> Partial<T> for Max {
    const SHARE_WORDS: usize = 3;
    type Share = State;

    #[inline(always)]
    fn empty() -> State {
        <Self as Reduction<T>>::EMPTY
    }

    #[inline(always)]
    fn add<const N: usize>(share: &mut State, elements: &[T; N], is_inside: impl Fn(usize) -> bool, run: Run) {
        let turned = |i: usize| run.order.turn(if is_inside(i) { elements[i] } else { elements[0] });
        let mut key = turned(0).key::<false>();
        (1..N).for_each(|i| key = key.max(turned(i).key::<false>()));
        let wide_key: i64 = key.into();
        // Most runs of a long reduction end here.
        if !is_inside(0) | (wide_key < share[0] as i64) {
            return;
        }
        let (mut first, mut element) = (0_u32, turned(0));
        for i in (0..N).rev() {
            if turned(i).key::<false>() == key {
                (first, element) = (i as u32, turned(i));
            }
        }
        let found = [wide_key as u64, run.index + u64::from(first) * run.step, element.to_word(), 0];
        *share = <Self as Reduction<T>>::merge(*share, found);
    }

    #[inline(always)]
    fn join(a: State, b: State) -> State {
        <Self as Reduction<T>>::merge(a, b)
    }

    #[inline(always)]
    fn to_words([key, index, element, _]: State) -> Words {
        [key, index, element, 0, 0]
    }

    #[inline(always)]
    fn from_words([key, index, element, ..]: Words) -> State {
        [key, index, element, 0]
    }

    #[inline(always)]
    fn to_state([key, index, element, _]: State, order: Order) -> State {
        [key, index, order.turn(T::from_word(element)).to_word(), 0]
    }

    #[inline(always)]
    fn shifted([key, index, element, _]: State, count: u64) -> State {
        [key, index.saturating_add(count), element, 0]
    }
}
