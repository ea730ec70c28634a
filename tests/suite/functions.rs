//! The functions of expressions: their error bounds, their special cases, and their bits on every device.

use crate::{
    support::{Value, is_slow, variants},
    system,
    views::reals,
};
use fastrand::Rng;
use ironwarp::{DType, Device, Expr, bf16, f16};
use std::f64::consts::{E, FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

type Build = for<'a> fn(Expr<'a>, Expr<'a>) -> Expr<'a>;
/// The name, the expression, its value in `f64`, and the bound in units in the last place (ULP). A bound of 0 asks for
/// correct rounding.
type Case = (&'static str, Build, fn(f64, f64) -> f64, f64);
type IntegerRule = (&'static str, Build, fn(i128, i128) -> i128);

const CASES: &[Case] = &[
    ("divide", |x, y| x / y, |x, y| x / y, 0.0),
    ("sqrt", |x, _| x.sqrt(), |x, _| x.sqrt(), 0.0),
    ("round", |x, _| x.round(), |x, _| x.round_ties_even(), 0.0),
    ("floor", |x, _| x.floor(), |x, _| x.floor(), 0.0),
    ("ceil", |x, _| x.ceil(), |x, _| x.ceil(), 0.0),
    ("remainder", |x, y| x % y, floored_remainder, 0.0),
    ("exp", |x, _| x.exp(), |x, _| x.exp(), 2.0),
    ("log", |x, _| x.log(), |x, _| x.ln(), 2.0),
    ("pow", |x, y| x.pow(y), system::pow, 2.0),
    ("log2", |x, _| x.log2(), |x, _| x.log2(), 4.0),
    ("log10", |x, _| x.log10(), |x, _| x.log10(), 4.0),
    ("sin", |x, _| x.sin(), |x, _| system::sin(x), 4.0),
    ("cos", |x, _| x.cos(), |x, _| system::cos(x), 4.0),
    ("tan", |x, _| x.tan(), |x, _| system::tan(x), 4.0),
    ("arcsin", |x, _| x.arcsin(), |x, _| x.asin(), 4.0),
    ("arccos", |x, _| x.arccos(), |x, _| x.acos(), 4.0),
    ("arctan", |x, _| x.arctan(), |x, _| x.atan(), 4.0),
    ("arctan2", |y, x| y.arctan2(x), f64::atan2, 4.0),
    ("hypot", |x, y| x.hypot(y), f64::hypot, 4.0),
    ("tanh", |x, _| x.tanh(), |x, _| x.tanh(), 4.0),
    ("x ** 0.5", |x, _| x.pow(0.5), |x, _| system::pow(x, 0.5), 2.0),
    ("x ** -0.5", |x, _| x.pow(-0.5), |x, _| system::pow(x, -0.5), 4.0),
    ("x ** -1", |x, _| x.pow(-1), |x, _| 1.0 / x, 0.0),
    ("x ** -2", |x, _| x.pow(-2), |x, _| system::pow(x, -2.0), 4.0),
    ("x ** 3", |x, _| x.pow(3), |x, _| system::pow(x, 3.0), 4.0),
    ("x ** 4", |x, _| x.pow(4), |x, _| system::pow(x, 4.0), 4.0),
];

/// Python's `%`.
fn floored_remainder(x: f64, y: f64) -> f64 {
    match x % y {
        0.0 => 0_f64.copysign(y),
        remainder if (remainder < 0.0) != (y < 0.0) => remainder + y,
        remainder => remainder,
    }
}

/// Small numbers, the ends of each range, and the `f32` that is nearest to a multiple of `pi / 2`.
fn special_numbers() -> Vec<f64> {
    let small = [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 10.0, 88.7, 103.0, 709.7, 745.0];
    let extreme =
        [1e-45, 1e-40, 1e-310, 5e-324, 1e30, 1e300, f32::MAX.into(), f64::MAX, f64::INFINITY, f64::NAN];
    let hardest_angle = [16_367_173.0 * 2_f64.powi(72)];
    [&small[..], &extreme, &hardest_angle].concat().into_iter().flat_map(|value| [value, -value]).collect()
}

/// Every pair of special numbers, and then `count` random pairs. Half of those give a power near an end of the range.
fn arguments<T: Value>(count: usize) -> [Vec<T>; 2] {
    let (rng, special) = (&mut Rng::with_seed(4), special_numbers());
    let mut pairs: Vec<(f64, f64)> =
        special.iter().flat_map(|&x| special.iter().map(move |&y| (x, y))).collect();
    let range = if size_of::<T>() == 4 { 104.0 } else { 745.0 };
    for i in 0..count {
        let mut spread = |size: f64| (rng.f64() * 2.0 - 1.0) * size;
        let x = match i % 8 {
            0 => spread(range).exp(),
            1 => 1.0 + spread(0.5),
            2 => 1.0 + spread(1e-4),
            3 => [SQRT_2, FRAC_1_SQRT_2][i / 8 % 2] + spread(0.01),
            4 => spread(range),
            5 => spread(1.0),
            6 => spread(range).exp().copysign(spread(1.0)),
            _ => spread(1.0).mul_add(20.0, 24.0).exp2().round() * FRAC_PI_2,
        };
        let y = match i % 8 {
            0..4 => spread(range) / x.ln(),
            4 => spread(9.0).round(),
            5 => spread(1.0),
            _ => spread(range).exp().copysign(spread(1.0)),
        };
        pairs.push((x, y));
    }
    let (xs, ys) = pairs.into_iter().map(|(x, y)| (T::of_real(x), T::of_real(y))).unzip();
    [xs, ys]
}

/// The distance between the floats of `T` around `value`.
fn unit_in_last_place<T: Value>(value: f64) -> f64 {
    let (epsilon, least) =
        if size_of::<T>() == 4 { (f32::EPSILON.into(), 2_f64.powi(-149)) } else { (f64::EPSILON, 5e-324) };
    (epsilon * f64::from_bits(value.to_bits() & f64::INFINITY.to_bits())).max(least)
}

fn are_identical(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

#[test]
fn functions_keep_their_bounds_and_are_the_same_on_every_device() {
    fn check<T: Value>(device: &Device) {
        let [xs, ys] = arguments::<T>(if is_slow(device) { 4000 } else { 200_000 });
        for &(name, build, oracle, ulps) in CASES {
            let run = |device: &Device| reals(build(device.expr(&xs), device.expr(&ys)).eval::<T>());
            for ((x, y), (got, on_cpu)) in
                xs.iter().zip(&ys).zip(run(device).into_iter().zip(run(&Device::cpu())))
            {
                let exact = oracle(x.real(), y.real());
                let nearest = T::of_real(exact).real();
                let is_close = nearest.is_finite()
                    && got.is_sign_negative() == exact.is_sign_negative()
                    && (got - exact).abs() <= ulps * unit_in_last_place::<T>(exact);
                let is_right = are_identical(got, nearest) || is_close;
                assert!(is_right, "{device}: {name} of {x:?}, {y:?} is {got:e}, not {exact:e}");
                assert!(
                    are_identical(got, on_cpu),
                    "{device}: {name} of {x:?}, {y:?} is {got:e}, not {on_cpu:e}"
                );
            }
        }
    }
    for device in variants() {
        check::<f32>(&device);
        check::<f64>(&device);
    }
}

/// The C library is no oracle here: glibc's cosine is off by 8 ULP. The value is mpmath's, at 2000 bits.
#[test]
fn the_f64_that_is_nearest_to_a_multiple_of_half_pi_keeps_the_bound() {
    let (angle, exact) = ([6_381_956_970_095_103.0 * 2_f64.powi(797)], -4.687165924254628e-19);
    for device in variants() {
        let got = reals(device.expr(&angle).cos().eval::<f64>())[0];
        assert!((got - exact).abs() <= 3.0 * unit_in_last_place::<f64>(exact), "{device}: {got:e}");
    }
}

#[test]
fn well_known_values_are_exact() {
    fn check<T: Value>(device: &Device) {
        let assert_gives = |name: &str, rows: &[[f64; 3]]| {
            let column = |column: usize| rows.iter().map(|row| T::of_real(row[column])).collect::<Vec<T>>();
            let (build, xs, ys) = (CASES.iter().find(|case| case.0 == name).unwrap().1, column(0), column(1));
            let got = build(device.expr(&xs), device.expr(&ys)).eval::<T>().unwrap().to_vec::<T>().unwrap();
            assert_eq!(got, column(2), "{device}: {name}");
        };
        let (twos, tens, greatest_whole) = if size_of::<T>() == 4 {
            (-149..128, -37..39, 1 << 24)
        } else {
            (-1074..1024, -307..309, 1_u64 << 53)
        };
        let exponents = twos.map(f64::from);
        assert_gives("log2", &exponents.clone().map(|n| [system::pow(2.0, n), 0.0, n]).collect::<Vec<_>>());
        assert_gives("pow", &exponents.map(|n| [2.0, n, system::pow(2.0, n)]).collect::<Vec<_>>());
        assert_gives(
            "log10",
            &tens.map(|n| [format!("1e{n}").parse().unwrap(), 0.0, n.into()]).collect::<Vec<_>>(),
        );
        let powers_of = |base: u64| {
            let powers = (0..=greatest_whole.ilog(base)).map(move |n| (n, base.pow(n)));
            powers.map(move |(n, power)| [base as f64, n.into(), power as f64])
        };
        assert_gives("pow", &(2..=100).flat_map(powers_of).collect::<Vec<_>>());
        assert_gives("exp", &[[0.0, 0.0, 1.0], [1.0, 0.0, E]]);
        assert_gives("sin", &[[FRAC_PI_2, 0.0, 1.0]]);
        assert_gives("cos", &[[0.0, 0.0, 1.0], [PI, 0.0, -1.0]]);
        assert_gives("arcsin", &[[1.0, 0.0, FRAC_PI_2]]);
        assert_gives("arccos", &[[1.0, 0.0, 0.0], [0.0, 0.0, FRAC_PI_2], [-1.0, 0.0, PI]]);
        assert_gives("arctan", &[[1.0, 0.0, FRAC_PI_4], [f64::INFINITY, 0.0, FRAC_PI_2]]);
        assert_gives("arctan2", &[[2.0, 2.0, FRAC_PI_4], [0.0, -1.0, PI], [-3.0, 0.0, -FRAC_PI_2]]);
        assert_gives("hypot", &[[3.0, 4.0, 5.0], [-12.0, 5.0, 13.0]]);
        assert_gives("tanh", &[[30.0, 0.0, 1.0], [f64::NEG_INFINITY, 0.0, -1.0]]);
    }
    for device in variants() {
        check::<f32>(&device);
        check::<f64>(&device);
    }
}

#[test]
fn integer_division_and_shifts_are_numpys_at_every_edge() {
    fn floor_quotient(a: i128, b: i128) -> i128 {
        if b == 0 { 0 } else { (a * b.signum()).div_euclid(b.abs()) }
    }
    fn check<T: Value>(device: &Device) {
        let (rng, (least, greatest)) = (&mut Rng::with_seed(5), T::RANGE.unwrap());
        let near = |bits: u32| [(1 << bits) - 1, 1 << bits, rng.i128(0..1 << bits)];
        let magnitudes = [0, 1, 2, 5, 6, 24, 31, 32, 49, 50, 53, 63, 64].into_iter().flat_map(near);
        let numbers: Vec<i128> =
            magnitudes.flat_map(|n| [n, -n]).filter(|n| (least..=greatest).contains(n)).collect();
        let (elements, len): (Vec<T>, usize) =
            (numbers.iter().map(|&n| T::of_whole(n)).collect(), numbers.len());
        let rules: [IntegerRule; 4] = [
            ("//", |a, b| a.floor_divide(b), floor_quotient),
            ("%", |a, b| a % b, |a, b| if b == 0 { 0 } else { a - floor_quotient(a, b) * b }),
            (">>", |a, b| a >> b, |a, b| a >> if (0..64).contains(&b) { b } else { 127 }),
            ("<<", |a, b| a << b, |a, b| if (0..64).contains(&b) { a << b } else { 0 }),
        ];
        for (name, build, oracle) in rules {
            let words_of = |result: Expr| -> Vec<u64> {
                match T::TYPE {
                    DType::U64 => result.eval::<u64>().unwrap().to_vec().unwrap(),
                    _ => bytemuck::cast_vec(result.eval::<i64>().unwrap().to_vec::<i64>().unwrap()),
                }
            };
            let words = words_of(build(device.expr((&elements, [len, 1])), device.expr(&elements)));
            // The CPU multiplies by the reciprocal of a divisor that is a number.
            for (column, &b) in
                numbers.iter().enumerate().filter(|(_, b)| **b > 0 && matches!(name, "//" | "%"))
            {
                let by_number = words_of(build(device.expr(&elements), Expr::from(b as u64)));
                assert!(by_number.iter().eq(words[column..].iter().step_by(len)), "{device}: {name} {b}");
            }
            for (i, &word) in words.iter().enumerate() {
                let (a, b) = (numbers[i / len], numbers[i % len]);
                assert_eq!(word, oracle(a, b) as u64, "{device}: {a} {name} {b}");
            }
        }
    }
    for device in variants() {
        check::<i16>(&device);
        check::<i32>(&device);
        check::<u32>(&device);
        check::<i64>(&device);
        check::<u64>(&device);
    }
}

/// The CPU has one loop for the steps of each of these. In the last case, the inner step has a further reader.
#[test]
fn operators_of_several_steps_keep_their_special_cases() {
    fn check<T: Value>(device: &Device) {
        let xs: Vec<T> = special_numbers().repeat(3).into_iter().map(T::of_real).collect();
        let cases: [Case; 6] = [
            ("abs", |x, _| x.abs(), |x, _| x.abs(), 0.0),
            ("negate", |x, _| -x, |x, _| -x, 0.0),
            ("clip", |x, _| x.maximum(-2).minimum(3), |x, _| x.clamp(-2.0, 3.0), 0.0),
            ("isinf", |x, _| x.isinf(), |x, _| x.is_infinite().into(), 0.0),
            ("isfinite", |x, _| x.isfinite(), |x, _| x.is_finite().into(), 0.0),
            (
                "a shared step",
                |x, y| x.maximum(1).minimum(2) * y.maximum(1),
                |x, _| x.clamp(1.0, 2.0) * x.max(1.0),
                0.0,
            ),
        ];
        for (name, build, oracle, _) in cases {
            for (x, got) in xs.iter().zip(reals(build(device.expr(&xs), device.expr(&xs)).eval::<T>())) {
                let expected = T::of_real(oracle(x.real(), 0.0)).real();
                assert!(are_identical(got, expected), "{device}: {name} of {x:?} is {got:e}");
            }
        }
    }
    for device in variants() {
        [check::<f16>, check::<bf16>, check::<f32>, check::<f64>].iter().for_each(|check| check(&device));
    }
}

/// One thread looks up the values of a long array in a table, and computes those of a short one.
#[test]
fn a_slow_function_of_narrow_elements_does_not_depend_on_their_number() {
    fn check<Bits: Value, T: Value>(dtype: DType) {
        let device = Device::cpu().with_threads(1).unwrap();
        let patterns: Vec<Bits> = (0..1 << (8 * size_of::<T>())).map(Bits::of_whole).collect();
        let elements: &[T] = bytemuck::cast_slice(&patterns);
        let values = |x: Expr| reals((x * 0.5).log().eval_as(dtype).unwrap().expr().eval::<f64>());
        let (short, repeated) =
            (values(device.expr(elements)), [&elements.repeat(16), &elements[..37]].concat());
        let long = values(device.expr(&repeated));
        assert!(long.iter().zip(short.iter().cycle()).all(|(&a, &b)| are_identical(a, b)), "{}", T::TYPE);
    }
    check::<u8, u8>(DType::U8);
    check::<u8, i8>(DType::F64);
    check::<u16, i16>(DType::F32);
    check::<u16, f16>(DType::F16);
}

#[test]
fn arithmetic_that_is_stored_in_its_operands_type_saturates() {
    fn check<T: Value>(device: &Device) {
        let (least, greatest) = T::RANGE.unwrap();
        let near = [least, least / 2, 0, greatest.isqrt(), -greatest.isqrt(), greatest / 2, greatest];
        let numbers: Vec<i128> =
            near.into_iter().flat_map(|n| n - 2..=n + 2).filter(|n| (least..=greatest).contains(n)).collect();
        let (elements, len): (Vec<T>, usize) =
            (numbers.iter().map(|&n| T::of_whole(n)).collect(), numbers.len());
        let column = device.tensor((&elements, [len, 1])).unwrap().broadcast([len, len]).unwrap();
        let rules: [IntegerRule; 5] = [
            ("+", |a, b| a + b, i128::saturating_add),
            ("-", |a, b| a - b, i128::saturating_sub),
            ("*", |a, b| a * b, i128::saturating_mul),
            ("abs", |a, _| a.abs(), |a, _| a.abs()),
            ("sign", |a, _| a.sign(), |a, _| a.signum()),
        ];
        for (name, build, oracle) in rules {
            let result = build(column.expr(), device.expr(&elements));
            for (i, got) in result.eval::<T>().unwrap().to_vec::<T>().unwrap().into_iter().enumerate() {
                let (a, b) = (numbers[i / len], numbers[i % len]);
                assert_eq!(got.whole(), oracle(a, b).clamp(least, greatest), "{device}: {a} {name} {b}");
            }
        }
    }
    for device in variants() {
        [
            check::<u8>,
            check::<i8>,
            check::<u16>,
            check::<i16>,
            check::<u32>,
            check::<i32>,
            check::<u64>,
            check::<i64>,
        ]
        .iter()
        .for_each(|check| check(&device));
    }
}
