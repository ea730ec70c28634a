//! Variance.

use super::reduction::{Ask, Reduction, State, tree, wide_to_f64};
use crate::spec::number::{DType, Number, Value};

/// The population variance. The state is a count, an element that serves as origin, the mean's
/// distance from it, and the sum of squared deviations. Measuring from an element keeps a large
/// mean from cancelling.
pub struct Var;

/// Sums of the elements' distances from an origin, and of their squares.
#[derive(Clone, Copy)]
pub struct Tally<T> {
    count: u64,
    origin: T,
    real: [f64; 2],
    /// Takes the place of `real` for `u8` and `u16`, with an origin of 0.
    whole: [u64; 2],
}

#[inline(always)]
fn is_small<T: Number>() -> bool {
    matches!(T::TYPE, DType::U8 | DType::U16)
}

/// `a - b`, rounded once.
#[inline(always)]
fn distance<T: Number>(a: T, b: T) -> f64 {
    match (a.to_value(), b.to_value()) {
        (Value::Integer(a), Value::Integer(b)) if T::TYPE == DType::I64 => {
            if a < b {
                -(a.abs_diff(b) as f64)
            } else {
                a.abs_diff(b) as f64
            }
        }
        (a, b) => a.to_f64() - b.to_f64(),
    }
}

impl<T: Number> Reduction<T> for Var {
    const WORDS: usize = 4;
    type Tally = Tally<T>;

    #[inline(always)]
    fn open(typical: T) -> Tally<T> {
        Tally {
            count: 0,
            origin: if is_small::<T>() { T::ZERO } else { typical },
            real: [0.0; 2],
            whole: [0; 2],
        }
    }

    #[inline(always)]
    fn push<const N: usize>(tally: &mut Tally<T>, a: &[T; N], _: &[T; N], _: u64) {
        tally.count += N as u64;
        if is_small::<T>() {
            let (mut sum, mut narrow_squares, mut squares) = (0_u32, 0_u32, 0_u64);
            for element in a {
                let value = element.to_word() as u32;
                sum += value;
                if T::TYPE == DType::U8 {
                    narrow_squares += value * value;
                } else {
                    squares += u64::from(value) * u64::from(value);
                }
            }
            tally.whole[0] += u64::from(sum);
            tally.whole[1] += squares + u64::from(narrow_squares);
        } else {
            let origin = tally.origin;
            let offset = |i: usize| distance(a[i], origin);
            tally.real[0] += tree::<f64, N>(offset, |a, b| a + b);
            tally.real[1] += tree::<f64, N>(|i| offset(i) * offset(i), |a, b| a + b);
        }
    }

    #[inline(always)]
    fn close(Tally { count, origin, real, whole }: Tally<T>) -> State {
        let n = count as f64;
        let (mean, deviations) = if is_small::<T>() {
            let [sum, squares] = whole.map(u128::from);
            (whole[0] as f64 / n, wide_to_f64(u128::from(count) * squares - sum * sum) / n)
        } else {
            let mean = real[0] / n;
            (mean, real[1] - real[0] * mean)
        };
        [count, origin.to_word(), mean.to_bits(), deviations.to_bits()]
    }

    #[inline(always)]
    fn merge(a: State, b: State) -> State {
        if a[0] == 0 {
            return b;
        }
        if b[0] == 0 {
            return a;
        }
        // The update of Chan, Golub and LeVeque.
        let real = f64::from_bits;
        let gap = distance(T::from_word(b[1]), T::from_word(a[1])) + (real(b[2]) - real(a[2]));
        let share = b[0] as f64 / (a[0] + b[0]) as f64;
        let deviations = real(a[3]) + real(b[3]) + gap * gap * share * a[0] as f64;
        [a[0] + b[0], a[1], (real(a[2]) + gap * share).to_bits(), deviations.to_bits()]
    }

    #[inline(always)]
    fn answer(state: State, _: Ask, len: u64) -> Option<u64> {
        let variance = f64::from_bits(state[3]) / len as f64;
        Some(if variance < 0.0 { 0.0 } else { variance }.to_bits())
    }
}
