//! Medians of 3x3, 5x5 and 7x7 by networks of minima and maxima, which the compiler builds.
//!
//! Two outputs, one above the other, share all rows of their windows but one each. For 5x5:
//!
//! ```text
//! row 0   sort ──────────────────────────────────┐
//! row 1   sort ─┬─ merge ─┐                      ├─ pick: the upper median
//! row 2   sort ─┘         ├─ merge, and keep ────┤
//! row 3   sort ─┬─ merge ─┘  the middle 6 of 20  │
//! row 4   sort ─┘                                ├─ pick: the lower median
//! row 5   sort ──────────────────────────────────┘
//! ```
//!
//! The next two outputs down reuse the sorted rows and the merged pairs. The merges are Batcher's odd-even ones, and
//! the compiler drops each minimum or maximum that nothing uses.

use super::key::Ordered;
use crate::spec::unroll::unrolled;

/// The widest window.
pub const MOST_TAPS: usize = 7;
/// The shared rows of the widest window.
const WIRES: usize = MOST_TAPS * (MOST_TAPS - 1);
const MOST_EXCHANGES: usize = 160;

/// Some wires, in the order of their values.
#[derive(Clone, Copy)]
struct List {
    wires: [usize; WIRES],
    len: usize,
}

impl List {
    const fn adjacent(first: usize, len: usize) -> Self {
        let mut list = Self { wires: [0; WIRES], len: 0 };
        while list.len < len {
            list.push(first + list.len);
        }
        list
    }

    const fn push(&mut self, wire: usize) {
        self.wires[self.len] = wire;
        self.len += 1;
    }

    /// Every `step`th wire from `start` up to `end`.
    const fn part(&self, mut start: usize, end: usize, step: usize) -> Self {
        let mut list = Self::adjacent(0, 0);
        while start < end {
            list.push(self.wires[start]);
            start += step;
        }
        list
    }
}

struct Network {
    /// Each puts the lesser value on its first wire.
    exchanges: [[usize; 2]; MOST_EXCHANGES],
    len: usize,
    outputs: List,
}

impl Network {
    const EMPTY: Self = Self { exchanges: [[0; 2]; MOST_EXCHANGES], len: 0, outputs: List::adjacent(0, 0) };

    /// Adds an exchange, and its two wires to `list`.
    const fn exchange(&mut self, low: usize, high: usize, list: &mut List) {
        self.exchanges[self.len] = [low, high];
        self.len += 1;
        list.push(low);
        list.push(high);
    }

    const fn merge(&mut self, a: List, b: List) -> List {
        let mut merged = List::adjacent(0, 0);
        if a.len == 0 || b.len == 0 {
            return if a.len == 0 { b } else { a };
        } else if a.len + b.len == 2 {
            self.exchange(a.wires[0], b.wires[0], &mut merged);
            return merged;
        }
        let even = self.merge(a.part(0, a.len, 2), b.part(0, b.len, 2));
        let odd = self.merge(a.part(1, a.len, 2), b.part(1, b.len, 2));
        merged.push(even.wires[0]);
        let mut i = 0;
        while merged.len < a.len + b.len {
            match (i < odd.len, i + 1 < even.len) {
                (true, true) => self.exchange(odd.wires[i], even.wires[i + 1], &mut merged),
                (true, false) => merged.push(odd.wires[i]),
                (false, _) => merged.push(even.wires[i + 1]),
            }
            i += 1;
        }
        merged
    }

    const fn sort(&mut self, first: usize, len: usize) -> List {
        if len == 1 {
            return List::adjacent(first, 1);
        }
        let (a, b) = (self.sort(first, len / 2), self.sort(first + len / 2, len - len / 2));
        self.merge(a, b)
    }

    /// Sorts a row.
    const fn row(taps: usize) -> Self {
        let mut network = Self::EMPTY;
        network.outputs = network.sort(0, taps);
        network
    }

    /// Merges two sorted rows.
    const fn pair(taps: usize) -> Self {
        let mut network = Self::EMPTY;
        network.outputs = network.merge(List::adjacent(0, taps), List::adjacent(taps, taps));
        network
    }

    /// Finds the middle `taps + 1` values of `taps / 2` sorted pairs. Only those can be the median, whatever the last row is.
    const fn core(taps: usize) -> Self {
        let mut network = Self::EMPTY;
        let mut candidates = List::adjacent(0, 0);
        let mut seen = 0;
        while seen < taps * (taps - 1) {
            let merged = network.merge(candidates, List::adjacent(seen, 2 * taps));
            seen += 2 * taps;
            let unseen = taps * taps - seen;
            let spare = merged.len.saturating_sub(unseen + 1) / 2;
            candidates = merged.part(spare, merged.len - spare, 1);
        }
        network.outputs = candidates;
        network
    }
}

/// Which of the three networks.
const ROW: usize = 0;
const PAIR: usize = 1;
const CORE: usize = 2;

struct NetworkRunner<const TAPS: usize, const KIND: usize>;

impl<const TAPS: usize, const KIND: usize> NetworkRunner<TAPS, KIND> {
    const NETWORK: &Network = &match KIND {
        ROW => Network::row(TAPS),
        PAIR => Network::pair(TAPS),
        _ => Network::core(TAPS),
    };

    /// The network's outputs, and after them anything.
    #[inline(always)]
    fn run<T: Ordered, const N: usize>(mut wires: [T; N]) -> [T; N] {
        unrolled!(I < Self::NETWORK.len, of 160, Self::exchange(&mut wires, const { Self::NETWORK.exchanges[I] }));
        let mut outputs = wires;
        unrolled!(I < Self::NETWORK.outputs.len, of 160, outputs[I % N] = wires[const { Self::NETWORK.outputs.wires[I % WIRES] }]);
        outputs
    }

    #[inline(always)]
    fn exchange<T: Ordered, const N: usize>(wires: &mut [T; N], [low, high]: [usize; 2]) {
        let (a, b) = (wires[low], wires[high]);
        // Much of what the last merge finds is never used.
        let is_last = KIND == CORE || KIND == PAIR && TAPS == 3;
        [wires[low], wires[high]] = if is_last { [a.least(b), a.greatest(b)] } else { a.sorted(b) };
    }
}

/// The values of a row of a window, or of two.
type SortedRow<T> = [T; MOST_TAPS];
type MergedPair<T> = [T; 2 * MOST_TAPS];

/// A window of `TAPS` by `TAPS` on its way down a column. `sample(row, tap)` counts from the first window's corner.
pub struct SlidingMedian<T, F, const TAPS: usize> {
    sample: F,
    /// The first row of the next upper window.
    top: usize,
    /// The sorted rows `top`, `top + 2` and so on.
    singles: [SortedRow<T>; MOST_TAPS / 2 + 1],
    /// The merged rows `top + 1` and `top + 2`, and so on.
    pairs: [MergedPair<T>; MOST_TAPS / 2],
    /// The last row that has been sorted, which starts the next pair.
    unpaired: SortedRow<T>,
}

impl<T: Ordered, F: Fn(usize, usize) -> T, const TAPS: usize> SlidingMedian<T, F, TAPS> {
    #[inline(always)]
    pub fn new(sample: F) -> Self {
        let (first, unpaired) = (Self::sorted(&sample, 0), Self::sorted(&sample, 1));
        let mut window = Self { sample, top: 0, singles: [first; _], pairs: [[first[0]; _]; _], unpaired };
        unrolled!(I < TAPS / 2 - 1, of 8, window.add_pair(I));
        window
    }

    /// The medians of the next two windows down.
    #[inline(always)]
    pub fn two_medians(&mut self) -> [T; 2] {
        self.add_pair(TAPS / 2 - 1);
        let mut wires: [T; WIRES] =
            *self.pairs.as_flattened().first_chunk().expect("the pairs fill the wires");
        unrolled!(I < TAPS * (TAPS - 1), of 160, wires[I % WIRES] = self.pairs[I / (2 * TAPS)][I % (2 * TAPS)]);
        let middle = NetworkRunner::<TAPS, CORE>::run(wires);
        let medians = [Self::pick(&middle, &self.singles[0]), Self::pick(&middle, &self.unpaired)];

        let ([_, second, third, fourth], [_, next, last]) = (self.singles, self.pairs);
        (self.singles, self.pairs) = ([second, third, fourth, fourth], [next, last, last]);
        self.top += 2;
        medians
    }

    /// Completes pair `index`, and sorts the row after it.
    #[inline(always)]
    fn add_pair(&mut self, index: usize) {
        let row = self.top + 2 * index + 2;
        let second = Self::sorted(&self.sample, row);
        let mut wires: MergedPair<T> = [second[0]; _];
        unrolled!(I < TAPS, of 8, (wires[I], wires[TAPS + I]) = (self.unpaired[I % MOST_TAPS], second[I % MOST_TAPS]));
        self.pairs[index] = NetworkRunner::<TAPS, PAIR>::run(wires);
        self.singles[index + 1] = second;
        self.unpaired = Self::sorted(&self.sample, row + 1);
    }

    #[inline(always)]
    fn sorted(sample: &F, row: usize) -> SortedRow<T> {
        let mut wires: SortedRow<T> = [sample(row, 0); _];
        unrolled!(I < TAPS, of 8, wires[I % MOST_TAPS] = sample(row, I));
        NetworkRunner::<TAPS, ROW>::run(wires)
    }

    /// The median of `TAPS + 1` and `TAPS` sorted values. The lower half has some of each, and the best split has the
    /// least maximum.
    #[inline(always)]
    fn pick(middle: &[T; WIRES], row: &SortedRow<T>) -> T {
        let mut median = middle[TAPS];
        unrolled!(I < TAPS, of 8, median = median.least(row[I % MOST_TAPS].greatest(middle[TAPS - 1 - I % TAPS])));
        median
    }
}

/// By the zero-one principle, a network of minima and maxima is right if it is for all inputs of zeros and ones.
#[cfg(test)]
mod tests {
    use super::*;

    /// 64 cases at once.
    #[derive(Clone, Copy)]
    struct ZeroOneCases(u64);

    impl Ordered for ZeroOneCases {
        fn least(self, other: Self) -> Self {
            Self(self.0 & other.0)
        }

        fn greatest(self, other: Self) -> Self {
            Self(self.0 | other.0)
        }
    }

    fn rows_are_sorted<const TAPS: usize>() {
        for bits in 0..1_u32 << TAPS {
            let sorted = SlidingMedian::<u8, _, TAPS>::sorted(&|_, tap| (bits >> tap & 1) as u8, 0);
            assert!(sorted[..TAPS].is_sorted(), "{bits:b}");
            assert_eq!(u32::from(sorted[..TAPS].iter().sum::<u8>()), bits.count_ones());
        }
    }

    /// A sorted row is known by its number of ones. This tries all such numbers in the shared rows, and in each of the
    /// other two.
    fn medians_are_right<const TAPS: usize>() {
        let counts = TAPS + 1;
        for case in 0..counts.pow(TAPS as u32 - 1) {
            let ones = |row: usize| case / counts.pow(row as u32 - 1) % counts;
            let shared: usize = (1..TAPS).map(ones).sum();
            // In case `n` of a word, the first row has `n` ones and the last has `TAPS - n`.
            let sample = |row: usize, tap: usize| match row {
                0 => ZeroOneCases(u64::MAX << (tap + 1)),
                _ if row == TAPS => ZeroOneCases(!(u64::MAX << (TAPS - tap))),
                _ => ZeroOneCases(if tap < ones(row) { u64::MAX } else { 0 }),
            };
            let [upper, lower] = SlidingMedian::<ZeroOneCases, _, TAPS>::new(sample).two_medians();
            for n in 0..counts {
                assert_eq!(upper.0 >> n & 1 == 1, shared + n > TAPS * TAPS / 2, "{case}, {n}");
                assert_eq!(lower.0 >> n & 1 == 1, shared + TAPS - n > TAPS * TAPS / 2, "{case}, {n}");
            }
        }
    }

    #[test]
    fn each_network_is_right_for_all_zeros_and_ones() {
        rows_are_sorted::<3>();
        rows_are_sorted::<5>();
        rows_are_sorted::<7>();
        medians_are_right::<3>();
        medians_are_right::<5>();
        medians_are_right::<7>();
    }
}
