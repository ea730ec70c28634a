//! The kernels that are joined for expressions on a GPU, against the CPU, on arrays large enough for vectors.

use crate::support::{assert_same, gpus, is_slow};
use fastrand::Rng;
use ironwarp::{
    Axes,
    DType::{self, *},
    Device, Expr, Pipeline, Result, Statistic, Tensor, View, arguments,
};
use std::fmt::Debug;

const TYPES: [DType; 13] = [Bool, U8, I8, U16, I16, I32, U32, I64, U64, F16, BF16, F32, F64];

/// Whole numbers from -20 to 99, as far as `dtype` has them.
fn noise(device: &Device, dtype: DType, shape: &[usize], seed: u64) -> Tensor {
    let mut rng = Rng::with_seed(seed);
    let number = |_| if rng.u8(..4) == 0 { 0 } else { rng.i16(-20..100) };
    let numbers: Vec<i16> = (0..shape.iter().product()).map(number).collect();
    Device::cpu().expr((&numbers, shape)).eval_as(dtype).unwrap().to_device(device).unwrap()
}

/// Enough rows of `len` elements for several tiles, and for a block on every multiprocessor.
fn rows(gpu: &Device, len: usize) -> usize {
    (if is_slow(gpu) { 18_000_usize } else { 300_000 }).div_ceil(len)
}

fn reals(tensor: &Tensor) -> Vec<f64> {
    tensor.to_device(&Device::cpu()).unwrap().expr().eval::<f64>().unwrap().to_vec().unwrap()
}

#[track_caller]
fn assert_as_on_cpu(gpu: &Device, what: impl Debug, compute: impl Fn(&Device) -> Result<Tensor>) {
    let [got, expected] = [gpu, &Device::cpu()].map(|device| compute(device).unwrap());
    assert_eq!((got.dtype(), got.shape()), (expected.dtype(), expected.shape()), "{what:?}");
    assert_same(&reals(&got), &reals(&expected), what)
}

/// The sum of the views of an image that are shifted by up to `radius` along both axes.
fn stencil<'a>(device: &Device, image: View<'a>, radius: usize) -> Expr<'a> {
    let (side, [height, width]) = (2 * radius + 1, [0, 1].map(|axis| image.shape()[axis] - 2 * radius));
    let shifted =
        |i: usize| image.slice(0, i / side..i / side + height)?.slice(1, i % side..i % side + width);
    (0..side * side).map(|i| device.expr(shifted(i).unwrap())).reduce(|a, b| a + b).unwrap()
}

/// `cargo xtask ptxas` assembles the kernels of this test.
#[test]
fn a_sample_of_every_kind_of_kernel() {
    for gpu in gpus() {
        for (dtype, len) in [(U8, 256), (U8, 301), (F16, 100), (F32, 256), (F32, 301), (F64, 64)] {
            let shape = [rows(&gpu, len), len];
            let check = |name: &str, compute: &dyn Fn(&Device, &Tensor, &Tensor) -> Result<Tensor>| {
                assert_as_on_cpu(&gpu, (name, dtype, len), |device| {
                    compute(device, &noise(device, dtype, &shape, 1), &noise(device, dtype, &shape, 2))
                })
            };
            check("threshold", &|_, a, _| a.expr().gt(3).eval_as(Bool));
            check("where", &|_, a, b| a.expr().gt(b).choose(a, b).eval_as(dtype));
            check("power", &|_, a, _| a.expr().pow(2.2).eval_as(F32));
            check("logarithm", &|_, a, _| a.expr().log().eval_as(F16));
            check("quotient", &|_, a, b| a.expr().floor_divide(b).eval_as(BF16));
            check("row", &|_, a, b| (a - b.expr().eval_as(dtype)?.select(0, 0)?.expr()).eval_as(dtype));
            check("stencil", &|device, a, _| stencil(device, a.view(), 1).eval_as(dtype));
            check("transposed", &|_, a, _| (a + 1).permute([1, 0]).eval_as(dtype));
            check("sum", &|_, a, b| (a - b).pow(2).sum(..));
            check("columns", &|_, a, b| (a * b).max(0));
        }
    }
}

#[test]
fn contiguous_arrays_of_any_type_alignment_and_length() {
    for gpu in gpus() {
        for (seed, dtype) in (0..3).flat_map(|seed| TYPES.map(|dtype| (seed, dtype))) {
            let rng = &mut Rng::with_seed(seed * 100 + dtype as u64);
            let [other, to] = [(); 2].map(|()| if seed == 0 { dtype } else { *rng.choice(&TYPES).unwrap() });
            let starts = [(); 3].map(|()| if rng.bool() { 0 } else { rng.usize(..20) });
            let len = rows(&gpu, 1) + rng.usize(..40);
            assert_as_on_cpu(&gpu, (dtype, other, to, starts, len), |device| {
                let [a, b, mut out] = [(dtype, 1), (other, 2), (to, 3)]
                    .map(|(dtype, seed)| noise(device, dtype, &[len + 20], seed));
                let part = |i: usize| starts[i]..starts[i] + len;
                let maximum = device
                    .expr(a.view().slice(0, part(0))?)
                    .maximum(device.expr(b.view().slice(0, part(1))?));
                maximum.eval_into(out.view_mut()?.slice(0, part(2))?).map(|()| out)
            });
        }
    }
}

#[test]
fn stencils_of_many_views_are_stored_and_reduced() {
    for gpu in gpus() {
        for (dtype, radius, len) in [(U8, 1, 66), (U8, 2, 131), (I16, 1, 34), (F32, 4, 72), (F64, 1, 35)] {
            let image = |device: &Device| noise(device, dtype, &[rows(&gpu, len) / 3 + 2 * radius, len], 1);
            let what = (dtype, radius);
            assert_as_on_cpu(&gpu, what, |device| stencil(device, image(device).view(), radius).eval_as(F32));
            assert_as_on_cpu(&gpu, what, |device| stencil(device, image(device).view(), radius).sum(1));
        }
    }
}

#[test]
fn channels_become_planes_and_planes_become_channels() {
    for gpu in gpus() {
        for (from, to) in [(U8, F16), (U8, U8), (U16, F32), (F32, F32), (F64, F32)] {
            for (channels, pixels) in [(2, 1001), (3, 2400), (3, 2403), (4, 1000), (5, 808), (7, 600)] {
                let pixels = if is_slow(&gpu) { pixels } else { 49 * pixels };
                for shape in [[pixels, channels], [channels, pixels]] {
                    assert_as_on_cpu(&gpu, (from, to, shape), |device| {
                        let (image, means) =
                            (noise(device, from, &shape, 1), noise(device, F32, &shape[1..], 2));
                        (&image - &means).permute([1, 0]).eval_as(to)
                    });
                }
            }
        }
    }
}

#[test]
fn shortcuts_give_the_bits_of_the_full_functions() {
    let whole = [0, 1, -1, 2, 3, 7, -7, 255, 65_537, 1 << 30, i32::MAX, i32::MIN, i32::MIN + 1];
    let real =
        [0.0, -0.0, 1.0, -3.0, 255.0, 0.229, 1e-15, 1e-20, 1e-42, 2e14, -1e30, f32::INFINITY, f32::NAN];
    for gpu in gpus() {
        let (rng, len) = (&mut Rng::with_seed(1), rows(&gpu, 16) / 4 * 4);
        // Special values are so few that most groups of elements have none.
        let integer =
            |_| if rng.u8(..16) == 0 { *rng.choice(&whole).unwrap() } else { rng.i32(..) >> rng.u8(..32) };
        let integers: Vec<i32> = (0..len).map(integer).collect();
        let float = |&x: &i32| if rng.u8(..16) == 0 { *rng.choice(&real).unwrap() } else { x as f32 / 777.0 };
        let floats: Vec<f32> = integers.iter().map(float).collect();
        for divisor in whole {
            let dividends = |device: &Device| device.tensor((&integers.repeat(16), [16 * len])).unwrap();
            assert_as_on_cpu(&gpu, divisor, |device| {
                dividends(device).expr().floor_divide(divisor).eval_as(I64)
            });
            assert_as_on_cpu(&gpu, divisor, |device| (&dividends(device) % divisor).eval_as(I64));
        }
        for function in [Expr::sin, Expr::tan, |x| x % 0.229, |x: Expr<'static>| x.floor_divide(1e-5)] {
            for dtype in [F32, F64] {
                assert_as_on_cpu(&gpu, ("rare arguments", dtype), |device| {
                    function(device.expr(&floats.repeat(16)).eval_as(dtype)?.into()).eval_as(dtype)
                });
            }
        }
        let bases: Vec<f32> = floats.iter().map(|&x| if rng.u8(..32) == 0 { x } else { x.abs() }).collect();
        let exponent =
            |_| if rng.u8(..16) == 0 { *rng.choice(&real).unwrap() } else { rng.f32() * 8.0 - 4.0 };
        let exponents: Vec<f32> = (0..16 * len).map(exponent).collect();
        assert_bits_as_on_cpu(&gpu, "powers", |device| {
            device.expr(&bases.repeat(16)).pow(device.expr(&exponents)).eval_as(F32)
        });
    }
}

/// Equal bits, apart from those of a NaN. Unlike `==`, it tells the two zeros apart.
#[track_caller]
fn assert_bits_as_on_cpu(gpu: &Device, what: impl Debug, compute: impl Fn(&Device) -> Result<Tensor>) {
    let [got, expected] = [gpu, &Device::cpu()].map(|device| reals(&compute(device).unwrap()));
    for (index, (got, expected)) in got.iter().zip(&expected).enumerate() {
        let is_same = got.to_bits() == expected.to_bits() || got.is_nan() && expected.is_nan();
        assert!(is_same, "{what:?}: element {index} is {got:e}, not {expected:e}");
    }
}

#[test]
fn float_quotients_beside_whole_numbers_are_rounded_down() {
    for (gpu, (dtype, digits, exponents)) in
        gpus().iter().flat_map(|gpu| [(F32, 24, -149..128), (F64, 53, -1074..1024)].map(|case| (gpu, case)))
    {
        let (mut rng, mut dividends, mut divisors) = (Rng::with_seed(2), Vec::new(), Vec::new());
        // Each run of elements has quotients of one size, so most threads have no rare element.
        for _ in 0..rows(gpu, 64) {
            let (quotient_bits, scale) =
                (rng.i32(-2..digits + 2), f64::from(rng.i32(exponents.clone())).exp2());
            for _ in 0..64 {
                let divisor = f64::from(rng.f32() * 4.0 - 2.0) * scale;
                let whole = ((rng.f64() * 2.0 - 1.0) * f64::from(quotient_bits).exp2()).round();
                let error = f64::from(rng.i8(-2..=2)) * f64::from(1 - digits).exp2();
                dividends.push((whole + [0.0, 0.0, 0.5, -1e-30][rng.usize(..4)]) * (1.0 + error) * divisor);
                divisors.push(divisor);
            }
        }
        for is_quotient in [true, false] {
            assert_bits_as_on_cpu(gpu, (dtype, is_quotient), |device| {
                let [a, b] = [&dividends, &divisors].map(|all| device.expr(all).eval_as(dtype).unwrap());
                if is_quotient { a.expr().floor_divide(&b) } else { &a % &b }.eval_as(dtype)
            });
        }
    }
}

#[test]
fn small_integers_are_divided_exactly() {
    let divisors = [0, 1, -1, 3, -7, 49, 255, 32_767, -32_768, 65_535, 1 << 25, i32::MAX, i32::MIN];
    for gpu in gpus() {
        let step = if is_slow(&gpu) { 51 } else { 1 };
        for (dtype, least) in [(U16, 0), (I16, -32_768)] {
            for is_quotient in [true, false] {
                assert_as_on_cpu(&gpu, (dtype, is_quotient), |device| {
                    let a = (device.index([65_535 / step + 1], 0) * step as i32 + least).eval_as(dtype)?;
                    let b = device.expr((&divisors, [divisors.len(), 1]));
                    if is_quotient { a.expr().floor_divide(b) } else { &a % b }.eval_as(I32)
                });
            }
        }
    }
}

/// A GPU refines its approximate reciprocals and roots, and from sm_80 on it rounds to `bf16` in one instruction.
#[test]
fn floats_of_every_size_give_the_cpus_bits() {
    for gpu in gpus() {
        // The high halves go through every exponent. Half of the low halves are at or beside a tie of `bf16`.
        let (mut rng, len) = (Rng::with_seed(3), rows(&gpu, 1) as u64);
        let float = |index: u64| {
            let low = if rng.bool() { rng.u32(..1 << 16) } else { rng.u32(0x7fff..=0x8001) };
            f32::from_bits((((index << 16) / len) as u32) << 16 | low)
        };
        let floats: Vec<f32> = (0..len).map(float).collect();
        for (number, function) in
            [Expr::sqrt, Expr::tanh, Expr::arctan, Expr::arcsin, Expr::log].iter().enumerate()
        {
            assert_bits_as_on_cpu(&gpu, number, |device| {
                function(device.tensor(&floats)?.into()).eval_as(F32)
            });
        }
        for dtype in [F16, BF16] {
            assert_bits_as_on_cpu(&gpu, dtype, |device| (-&device.tensor(&floats)?).eval_as(dtype));
        }
    }
}

/// The patches of these are a rolled loop over their rows, or over their elements.
#[test]
fn long_programs_are_transposed_and_reduced() {
    fn long(x: &Tensor, sines: usize) -> Expr<'_> {
        (0..sines).fold(x.expr(), |x, _| x.sin() * 3)
    }
    for gpu in gpus() {
        for (dtype, sines) in [(F32, 2), (F32, 7), (F64, 2), (F64, 7)] {
            for shape in [[36, 40], [35, 41]] {
                let (x, what) = (|device: &Device| noise(device, dtype, &shape, 1), (dtype, sines, shape));
                assert_as_on_cpu(&gpu, what, |device| long(&x(device), sines).permute([1, 0]).eval_as(dtype));
                assert_as_on_cpu(&gpu, what, |device| long(&x(device), sines).max(0));
                assert_as_on_cpu(&gpu, what, |device| long(&x(device), sines).argmin(1));
            }
        }
    }
}

#[test]
fn values_of_every_type_reduce_as_a_stored_array_does() {
    for gpu in gpus() {
        for (number, dtype) in TYPES.into_iter().enumerate() {
            let shape = [[3, 2051], [60, 100]][number % 2];
            let x = noise(&gpu, I16, &shape, 1);
            let values = || (&x + 1).cast(dtype);
            let stored = values().eval::<f64>().unwrap();
            for statistic in [Statistic::Sum, Statistic::Var, Statistic::Min, Statistic::ArgMax] {
                for axes in [Axes::from(0), [Axes::from(..), 1.into()][number / 2 % 2]] {
                    let [got, expected] = [values().reduce(statistic, axes), stored.reduce(statistic, axes)];
                    let (got, expected) = (reals(&got.unwrap()), reals(&expected.unwrap()));
                    let bound = if statistic == Statistic::Var { 1e-12 } else { 0.0 };
                    let is_close =
                        |(got, expected): (&f64, &f64)| (got - expected).abs() <= bound * expected.abs();
                    assert!(
                        got.iter().zip(&expected).all(is_close),
                        "{dtype} {shape:?} {statistic:?} {axes:?}"
                    );
                }
            }
        }
    }
}

/// A plain expression's small integers are reduced as floats, so only a pipeline reaches the kernels for `i32`.
#[test]
fn a_pipelines_small_integers_reduce_as_a_stored_array_does() -> Result<()> {
    for gpu in gpus() {
        let x = noise(&gpu, I16, &[60, 100], 1);
        let stored = (&x + 1).eval::<i16>()?;
        for (op, expected) in [("sum", stored.sum(0)?), ("var", stored.var(0)?), ("min", stored.min(0)?)] {
            let mut pipeline = Pipeline::new();
            let input = pipeline.input(x.shape(), I16)?;
            let values = pipeline.apply("calc", &[input], &arguments!(formula = "a + 1", type = "i16"))?;
            let reduced = pipeline.apply("reduce", &[values], &arguments!(op = op, axes = [0]))?;
            let got = reals(&pipeline.finish(&[reduced])?.run(&gpu, &[x.view()])?[0]);
            let is_close = |(got, expected): (&f64, f64)| (got - expected).abs() <= 1e-12 * expected.abs();
            assert!(got.iter().zip(reals(&expected)).all(is_close), "{op}");
        }
    }
    Ok(())
}

#[test]
fn indices_are_computed_in_every_kind_of_kernel() {
    for gpu in gpus() {
        for len in [3, 64, 301] {
            let shape = [rows(&gpu, len), len];
            let numbered = |device: &Device| device.index(shape, 0) * 1000 + device.index(shape, 1);
            assert_as_on_cpu(&gpu, len, |device| numbered(device).eval_as(I64));
            assert_as_on_cpu(&gpu, len, |device| numbered(device).sum(0));
            assert_as_on_cpu(&gpu, len, |device| {
                (numbered(device) + &noise(device, U8, &shape, 1)).permute([1, 0]).eval_as(I32)
            });
        }
    }
}

#[test]
fn a_kernel_may_leave_the_cache_while_it_is_queued_or_in_a_graph() {
    /// More than the cache holds.
    const KERNELS: usize = 1100;
    /// The bits of `number` choose the steps.
    fn distinct<T: std::ops::Add<Output = T> + std::ops::Sub<Output = T> + Clone>(
        x: T,
        y: T,
        number: usize,
    ) -> T {
        (0..11).fold(x, |x, bit| if number >> bit & 1 == 0 { x + y.clone() } else { x - y.clone() })
    }
    for gpu in gpus() {
        let (x, y) = (gpu.tensor(&[100.0_f32]).unwrap(), gpu.tensor(&[1.0_f32]).unwrap());
        let evaluate = |number: usize| distinct(x.expr(), y.expr(), number).eval::<f32>().unwrap();
        let mut replayed = gpu.tensor(&[0.0_f32]).unwrap();
        let (graph, ()) = gpu.capture(|device| (device.expr(&x) * &y + &y).eval_into(&mut replayed)).unwrap();
        let results: Vec<Tensor> = (0..KERNELS).chain([0]).map(evaluate).collect();
        for (number, result) in (0..KERNELS).chain([0]).zip(results) {
            assert_eq!(result.to_vec::<f32>().unwrap(), [distinct(100.0, 1.0, number)]);
        }
        graph.launch(&gpu).unwrap();
        assert_eq!(replayed.to_vec::<f32>().unwrap(), [101.0]);
    }
}

#[test]
#[ignore = "needs 5 GB on a real GPU"]
fn strides_may_span_more_than_32_bits() {
    for gpu in gpus().into_iter().filter(|gpu| !is_slow(gpu)) {
        let shape = [70_000, 70_000];
        let all = ((gpu.index(shape, 0) * 7 + gpu.index(shape, 1)) % 251).eval::<u8>().unwrap();
        let sparse = all.view().step_by(0, 100).unwrap().step_by(1, 700).unwrap();
        let value = |row: usize, column: usize| ((row * 700 + column * 700) % 251 + 1) as f64;
        let expected: Vec<f64> = (0..70_000).map(|i| value(i / 100, i % 100)).collect();
        assert_same(&reals(&(gpu.expr(sparse) + 1).eval::<u8>().unwrap()), &expected, "stored");
        let transposed = (gpu.expr(sparse) + 1).permute([1, 0]).eval::<u8>().unwrap();
        assert_same(&reals(&transposed.permute([1, 0]).unwrap()), &expected, "transposed");
        assert_eq!(reals(&(gpu.expr(sparse) + 1).sum(..).unwrap()), [expected.iter().sum()]);
    }
}
