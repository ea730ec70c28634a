//! The form that every reduction has.
//!
//! A worker opens a tally, pushes runs of elements into it and closes it to a [`State`]. States
//! merge in an order that depends only on the length and the device, so results repeat.

use crate::spec::number::Number;

/// What is known of a part of the input. Each reduction has its own use for the words.
pub type State = [u64; 4];

/// What to take from a finished [`State`].
#[cfg_attr(
    not(host),
    expect(dead_code, reason = "the host constructs it, and passes it in a kernel's arguments")
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum ResultKind {
    /// The state itself, for merging with others.
    State,
    /// The sum, dot product or variance, or the extreme's index: eight bytes.
    Result,
    /// The sum divided by the length, as `f64`.
    Mean,
    /// The extreme element.
    Element,
    /// The square root of the variance.
    Root,
}

/// A reduction of elements of type `T`.
pub trait Reduction<T: Number>: Copy {
    /// Whether it reads a second array.
    #[cfg(not(host))]
    const PAIRED: bool = false;
    /// Whether it picks one of the elements.
    const PICKS: bool = false;
    /// How many words of the state it uses.
    const WORDS: usize;
    /// The state of no elements.
    const EMPTY: State = [0; 4];
    /// One worker's running result.
    type ThreadState: Copy;

    /// `typical` is any element near those to come.
    fn open(typical: T) -> Self::ThreadState;
    /// Takes in `N` adjacent elements, the first of them at `index`. `N` is a power of two up to 256.
    /// A worker's indices rise from call to call.
    fn push<const N: usize>(thread_state: &mut Self::ThreadState, a: &[T; N], b: &[T; N], index: u64);
    fn close(thread_state: Self::ThreadState) -> State;
    fn merge(a: State, b: State) -> State;

    /// Completes the state of a whole array, which `element` reads, and which begins at index `first`.
    #[inline(always)]
    fn resolve_index(state: State, _first: u64, _element: impl Fn(u64) -> T) -> State {
        state
    }

    /// The bits of the answer for `len` elements, or `None` where an integer does not fit.
    fn answer(state: State, kind: ResultKind, len: u64) -> Option<u64>;
}

/// Joins `term(0)` to `term(N - 1)` pairwise, which rounds less than a chain and suits vector units.
#[inline(always)]
pub fn tree<A: Copy, const N: usize>(term: impl Fn(usize) -> A, join: impl Fn(A, A) -> A) -> A {
    let mut values = [term(0); N];
    for (i, value) in values.iter_mut().enumerate() {
        *value = term(i);
    }
    macro_rules! levels {
        ($($half:literal)*) => {$(
            if N > $half {
                let (low, high) = values.split_at_mut($half);
                for i in 0..$half {
                    low[i] = join(low[i], high[i]);
                }
            }
        )*};
    }
    levels!(128 64 32 16 8 4 2 1);
    values[0]
}

/// `value` as `f64`, within two roundings. GPUs have no such conversion.
#[inline(always)]
pub fn wide_to_f64(value: u128) -> f64 {
    (value >> 64) as u64 as f64 * 18_446_744_073_709_551_616.0 + value as u64 as f64
}
