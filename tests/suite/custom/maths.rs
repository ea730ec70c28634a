//! `GpuFloat`, `FloatExt` and `intrinsics` in a user's kernels, against the host's standard and C libraries.

#[path = "../../kernels/src/maths/answer.rs"]
mod answer;

use super::load;
use answer::{Answer, Value};
use fastrand::Rng;
use ironwarp::{Args, Grid, f16};
use std::{
    collections::BTreeMap,
    f64::consts::{PI, SQRT_2},
};

/// More than the words that the kernel writes for one input.
const ROW: usize = 512;

mod c {
    macro_rules! functions {
        ($($($name:ident)*: $args:tt -> $out:ty;)*) => {
            unsafe extern "C" { $($(pub safe fn $name $args -> $out;)*)* }
        };
    }
    functions! {
        asinh acosh atanh erf erfc lgamma tgamma exp10 logb j0 j1 y0 y1: (x: f64) -> f64;
        fmod remainder fdim nextafter: (x: f64, y: f64) -> f64;
        nextafterf: (x: f32, y: f32) -> f32;
        jn yn: (order: i32, x: f64) -> f64;
        ldexp: (x: f64, exponent: i32) -> f64;
        ilogb: (x: f64) -> i32;
    }
}

fn remquo(x: f64, y: f64) -> (f64, i32) {
    (c::remainder(x, y), (x / y).round_ties_even() as i32 % 8)
}

/// By bisection, for `y` from 0 to 1.
fn erfc_inverse(y: f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| {
        let middle = low.midpoint(high);
        if c::erfc(middle) > y { (middle, high) } else { (low, middle) }
    };
    (0..64).fold((0.0, 28.0), halve).0
}

fn lost_in_sum(a: f64, b: f64) -> f64 {
    let (large, small) = if a.abs() > b.abs() { (a, b) } else { (b, a) };
    small - ((large + small) - large)
}

macro_rules! roundings {
    ($($name:ident: $float:ty),*) => {$(
        /// `nearest + lost` rounded to the nearest, to zero, down and up.
        fn $name(nearest: $float, lost: f64) -> [$float; 4] {
            let down = if lost < 0.0 { nearest.next_down() } else { nearest };
            let up = if lost > 0.0 { nearest.next_up() } else { nearest };
            [nearest, if nearest < 0.0 { up } else { down }, down, up]
        }
    )*};
}
roundings!(doubles: f64, singles_around: f32);

fn singles(exact: f64) -> [f32; 4] {
    singles_around(exact as f32, exact - f64::from(exact as f32))
}

fn wholes(x: f64) -> [f64; 4] {
    [x.round_ties_even(), x.trunc(), x.floor(), x.ceil()]
}

fn signed(x: i32) -> i128 {
    x.into()
}

fn unsigned(x: i32) -> i128 {
    (x as u32).into()
}

/// Whether the GPU's `word` is close enough to `expected`, and what it means.
fn compare(word: u64, expected: Value, ulps: f64, floor: f64) -> (bool, Value) {
    let near = |got: f64, expected: f64, epsilon: f64, least: f64| {
        let bound = ulps * epsilon * expected.abs().max(floor).max(least);
        got == expected
            || got.is_nan() && expected.is_nan()
            || bound.is_finite() && (got - expected).abs() <= bound
    };
    let (double, single) = (f64::from_bits(word), f32::from_bits(word as u32));
    match expected {
        Value::Whole(expected) => (word as i64 == expected, Value::Whole(word as i64)),
        Value::Double(expected) => {
            (near(double, expected, f64::EPSILON, f64::MIN_POSITIVE), Value::Double(double))
        }
        Value::Single(expected) => (
            near(single.into(), expected.into(), f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            Value::Single(single),
        ),
    }
}

/// Notes the first failure of each case.
fn check(input: [u64; 8], row: &[u64], failures: &mut BTreeMap<&str, String>) {
    let mut words = row.iter();
    macro_rules! case {
        ($on_gpu:expr, $on_host:expr) => {
            case!($on_gpu, $on_host, 0)
        };
        ($on_gpu:expr, $on_host:expr, $ulps:literal) => {
            case!($on_gpu, $on_host, $ulps, 0)
        };
        ($on_gpu:expr, $on_host:expr, $ulps:literal, $floor:literal) => {
            $on_host.each(&mut |expected| {
                let (agrees, got) = compare(*words.next().unwrap(), expected, $ulps.into(), $floor.into());
                if !agrees {
                    let reals: Vec<f64> = input[..6].iter().map(|&bits| f64::from_bits(bits)).collect();
                    let failure = format!("{got:?}, not {expected:?}, for {reals:?} and {:x?}", &input[6..]);
                    failures.entry(stringify!($on_gpu)).or_insert(failure);
                }
            })
        };
    }
    include!("../../kernels/src/maths/cases.rs");
    assert!(words.all(|&word| word == 0), "the kernel has more cases than the test");
}

/// Every pair of some awkward numbers, and then random ones of all sizes.
fn inputs() -> Vec<[u64; 8]> {
    let awkward =
        [0.0, 0.5_f64.next_down(), 0.5, 1.0, 2.5, 3.0, 1e-40, 5e-324, 8388609.0, 1e22, 1e300, f64::INFINITY];
    let awkward: Vec<f64> = awkward.into_iter().flat_map(|x| [x, -x]).chain([f64::NAN]).collect();
    let wholes = [0, 1, u64::MAX, 1 << 63, 1 << 31];
    let mut rng = Rng::with_seed(8);
    let mut input = |i: usize| {
        let mut real = |octaves: i32| (2.0 * rng.f64() - 1.0) * 2_f64.powi(rng.i32(-octaves..=octaves));
        let mut pick =
            |nth: usize| if i < awkward.len().pow(2) { awkward[nth % awkward.len()] } else { real(8) };
        let [x, y, z, u, v, w] =
            [pick(i), pick(i / awkward.len()), real(8), real(0), real(6), real(6)].map(f64::to_bits);
        let [l, m] = [i % 16, i / 16 % 16].map(|nth| wholes.get(nth).copied().unwrap_or_else(|| rng.u64(..)));
        [x, y, z, u, v, w, l, m]
    };
    (0..2048).map(&mut input).collect()
}

#[test]
fn every_function_agrees_with_the_hosts() {
    for on in load("maths") {
        let inputs = inputs();
        let (input, mut out) =
            (on.gpu.upload(&inputs).unwrap(), on.gpu.zeros::<u64>(inputs.len() * ROW).unwrap());
        on.launch(
            "maths",
            Grid::covering(inputs.len(), 64),
            Args::new().slice(&input).pointer_mut(&mut out).value(ROW),
        );
        let mut failures = BTreeMap::new();
        for (input, row) in inputs.into_iter().zip(out.to_vec().unwrap().chunks(ROW)) {
            check(input, row, &mut failures);
        }
        assert!(failures.is_empty(), "{failures:#?}");
    }
}
