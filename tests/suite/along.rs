//! Reductions along axes, against exact or compensated arithmetic.

use crate::{
    reductions::careful_sum,
    support::{
        Value, assert_fails, assert_same, cases, devices, each_element, each_type, fast_devices, is_slow,
        noise, variants,
    },
    views::{Laid, awkward_shape, gathered, reals},
};
use fastrand::Rng;
use ironwarp::{Axes, DType, Device, ErrorKind::*, Expr, Missing, Statistic, Tensor};

/// Checks every reduction over `axes` of `source`, whose elements are `values`.
fn check_all<T: Value>(
    device: &Device,
    rng: &mut Rng,
    source: &Expr,
    values: &[T],
    axes: &[usize],
    what: &str,
) {
    let shape = source.shape().unwrap();
    let kept: Vec<usize> =
        (0..shape.len()).filter(|axis| !axes.contains(axis)).map(|axis| shape[axis]).collect();
    let mut vars = Laid::<f64>::blank(device, rng, &kept);
    let mut least = Laid::<i64>::blank(device, rng, &kept);
    source.var_into(axes, vars.view_mut()).and(source.argmin_into(axes, least.view_mut())).unwrap();
    let (sums, greatest) = (source.sum(axes).unwrap(), source.max(axes).unwrap());
    assert_eq!(sums.shape(), kept, "{what}");
    let whole_sums = T::RANGE.map(|_| sums.convert(DType::I64).unwrap().to_vec::<i64>().unwrap());
    let (sums, vars, least, greatest) =
        (reals(Ok(sums)), vars.elements(), least.elements(), greatest.to_vec::<T>().unwrap());
    // These share their kernels with the others, so they take turns.
    let turn = rng.usize(..4);
    let others = reals([Expr::mean, Expr::std, Expr::min, Expr::argmax][turn](source, axes));

    for (i, members) in gathered(shape, axes).iter().enumerate() {
        let elements = || members.iter().map(|&member| values[member]);
        let first = |beats: fn(&T, &T) -> bool| {
            let first_nan = elements().position(|element| element.real().is_nan());
            let best =
                elements().enumerate().reduce(|best, next| if beats(&next.1, &best.1) { next } else { best });
            first_nan.unwrap_or(best.unwrap().0)
        };
        let (low, high) = (first(T::lt), first(T::gt));
        assert_eq!(least[i], low as i64, "{what}: argmin {i}");
        assert_same(&greatest[i..=i], &[values[members[high]]], (what, "max", i));

        let n = members.len() as f64;
        let (sum, magnitudes) =
            (careful_sum(elements().map(T::real)), elements().map(|x| x.real().abs()).sum::<f64>());
        let distances = || elements().map(|x| x.real() - values[members[0]].real());
        let centre = careful_sum(distances()) / n;
        let var = careful_sum(distances().map(|distance| (distance - centre).powi(2))) / n;
        let bound = if size_of::<T>() == 8 { 1e-14 } else { 1e-6 } * magnitudes;
        let (other, other_bound) = [
            (sum / n, bound / n),
            (var.sqrt(), 1e-11 * var.sqrt()),
            (values[members[low]].real(), 0.0),
            (high as f64, 0.0),
        ][turn];
        for (name, got, exact, bound) in [
            ("sum", sums[i], sum, bound),
            ("var", vars[i], var, 1e-11 * var),
            ("other", others[i], other, other_bound),
        ] {
            assert!(
                (got - exact).abs() <= bound || got.is_nan() && exact.is_nan(),
                "{what}: {name} {turn} {i} is {got}, not {exact}"
            );
        }
        whole_sums.iter().for_each(|sums| {
            assert_eq!(i128::from(sums[i]), elements().map(T::whole).sum::<i128>(), "{what}")
        });
    }
}

fn random_axes(rng: &mut Rng, count: usize) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..count).collect();
    rng.shuffle(&mut axes);
    axes.truncate(if rng.bool() { 1 } else { rng.usize(1..=count) });
    axes
}

/// Noise, which may have few values, so that there are ties, and may have a NaN or two.
fn elements<T: Value>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut values = noise::<T>(rng, len);
    if T::RANGE.is_some() && size_of::<T>() == 8 {
        values.iter_mut().for_each(|value| *value = T::of_whole(value.whole() >> 20));
    }
    match rng.u8(..4) {
        0 => values = (0..len).map(|_| values[rng.usize(..len.min(5))]).collect(),
        1 if T::RANGE.is_none() => (0..2).for_each(|_| values[rng.usize(..len)] = T::of_real(f64::NAN)),
        _ => {}
    }
    values
}

#[test]
fn any_axes_of_any_layout() {
    fn check<T: Value>(device: &Device, rng: &mut Rng) {
        let shape = awkward_shape(rng, 40_000);
        let (values, axes) = (elements::<T>(rng, shape.iter().product()), random_axes(rng, shape.len()));
        let x = Laid::new(device, rng, &shape, &values);
        check_all(
            device,
            rng,
            &device.expr(x.view()),
            &values,
            &axes,
            &format!("{device} {:?} {axes:?}", x.view()),
        );
    }
    for device in variants() {
        for seed in cases(&device, 4) {
            let rng = &mut Rng::with_seed(seed);
            each_element!(check(&device, rng));
        }
    }
}

#[test]
fn each_element_along_rows_and_down_columns() {
    fn check<T: Value>(device: &Device, rng: &mut Rng, axis: usize) {
        let values = elements::<T>(rng, 70 * 640);
        let x = device.tensor((&values, [70, 640])).unwrap();
        check_all(device, rng, &x.expr(), &values, &[axis], &format!("{device} {x:?} {axis}"));
    }
    for device in devices() {
        let rng = &mut Rng::with_seed(3);
        (0..2).for_each(|axis| each_element!(check(&device, rng, axis)));
    }
}

/// Most other arrays take the kernels with scalar loads, which go neither backwards nor along three axes.
#[test]
fn each_type_in_tiles() {
    fn check<T: Value>(device: &Device, rng: &mut Rng, shape: [usize; 3], axes: &[usize]) {
        let values = elements::<T>(rng, shape.iter().product());
        let reversed = device.tensor((&values, shape)).unwrap().flip(1).unwrap().contiguous().unwrap();
        let x = reversed.flip(1).unwrap();
        check_all(device, rng, &x.expr(), &values, axes, &format!("{device} {x:?} {axes:?}"));
    }
    for device in devices() {
        let rng = &mut Rng::with_seed(3);
        each_element!(check(&device, rng, [2, 2, 8200], &[0, 1, 2]));
        each_element!(check(&device, rng, [1, 70, 320], &[1]));
    }
}

#[test]
fn short_rows_of_any_length_and_alignment() {
    fn check<T: Value>(device: &Device, rng: &mut Rng, [rows, len]: [usize; 2]) {
        let (values, offset) = (elements::<T>(rng, rows * len + 15), rng.usize(..16));
        let x = device.tensor(&values).unwrap().slice(0, offset..offset + rows * len).unwrap();
        let x = x.reshape([rows, len]).unwrap();
        check_all(device, rng, &x.expr(), &values[offset..], &[1], &format!("{device} {x:?} from {offset}"));
    }
    for device in devices() {
        let rng = &mut Rng::with_seed(4);
        for shape in [[2, 5], [700, 3], [300, 13], [70, 100], [37, 251], [10, 1001]] {
            each_element!(check(&device, rng, shape));
        }
        check::<u8>(&device, rng, [if is_slow(&device) { 20_001 } else { 900_001 }, 7]);
    }
}

#[test]
fn the_ends_of_each_integer_type() {
    fn check<T: Value>(device: &Device) {
        let Some((least, most)) = T::RANGE.filter(|&(_, most)| most > 1) else { return };
        let middle = (least + most) >> 1;
        let row = [middle, most - 1, least + 1, middle + 1, least, most, least].map(T::of_whole);
        let rows = device.tensor((&row.repeat(3), [3, 7])).unwrap();
        let columns = rows.permute([1, 0]).unwrap().contiguous().unwrap();
        for (x, axis) in [(&rows, 1), (&columns, 0)] {
            let extremes = [x.min(axis), x.max(axis)].map(|extreme| extreme.unwrap().to_vec::<T>().unwrap());
            assert_eq!(extremes, [[row[4]; 3], [row[5]; 3]], "{device}");
            assert_eq!([x.argmin(axis), x.argmax(axis)].map(reals), [[4.0; 3], [5.0; 3]], "{device} {row:?}");
        }
        // These straddle the point at which signed and unsigned order part.
        let near = device.tensor((&[middle, middle + 2].map(T::of_whole), [2, 1])).unwrap();
        assert_eq!(reals(near.broadcast([2, 3]).unwrap().var(0)), [1.0; 3], "{device} {row:?}");
    }
    for device in devices() {
        each_element!(check(&device));
        let x = device.tensor((&[u64::MAX - 1, 1, 2, 1 << 63], [2, 2])).unwrap();
        assert_eq!(x.sum(1).unwrap().to_vec::<u64>().unwrap(), [u64::MAX, 2 + (1 << 63)]);
        assert_fails(x.sum(0), Overflow, "64 bits");
        assert_eq!(x.select(0, 0).unwrap().sum(..).unwrap().scalar::<u64>().unwrap(), u64::MAX);
    }
}

#[test]
fn nan_is_left_out() {
    fn check<T: Value>(device: &Device, rng: &mut Rng, shape: &[usize], axes: &[usize]) {
        let (mut values, groups) = (noise::<T>(rng, shape.iter().product()), gathered(shape, axes));
        for members in &groups {
            let share = *rng.choice(&[0.0, 0.3, 0.99, 1.0]).unwrap();
            members.iter().filter(|_| rng.f64() < share).for_each(|&i| values[i] = T::of_real(f64::NAN));
        }
        let (x, ddof) = (device.tensor((&values, shape)).unwrap(), f64::from(rng.u8(..3)));
        let x = if rng.u8(..4) == 0 { x.expr() * 1.0 } else { x.expr() };
        let results = [x.nansum(axes), x.nanmean(axes), x.nanvar(axes, ddof), x.nanmin(axes), x.nanmax(axes)];
        let results = results.map(reals);
        for (i, members) in groups.iter().enumerate() {
            let numbers = || members.iter().map(|&i| values[i].real()).filter(|value| !value.is_nan());
            let (n, sum) = (numbers().count() as f64, careful_sum(numbers()));
            let squares = careful_sum(numbers().map(|value| (value - sum / n).powi(2)));
            let var = if n > ddof { squares / (n - ddof) } else { f64::NAN };
            let [least, greatest] = [f64::min, f64::max].map(|pick| numbers().fold(f64::NAN, pick));
            let bound = if size_of::<T>() == 8 { 1e-14 } else { 1e-6 } * numbers().map(f64::abs).sum::<f64>();
            let expected =
                [(sum, bound), (sum / n, bound / n), (var, 1e-11 * var), (least, 0.0), (greatest, 0.0)];
            for (which, (got, (exact, bound))) in results.iter().map(|own| own[i]).zip(expected).enumerate() {
                let is_right = (got - exact).abs() <= bound || got.is_nan() && exact.is_nan();
                assert!(is_right, "{device} {:?} {shape:?} {axes:?}: {which} {i} is {got}, not {exact}", x);
            }
        }
    }
    for device in variants() {
        let rng = &mut Rng::with_seed(5);
        let mut layouts =
            vec![(vec![9, 251], vec![1]), (vec![40, 72], vec![0]), (vec![5, 40, 72], vec![0, 1, 2])];
        for _ in cases(&device, 2) {
            let shape = awkward_shape(rng, 20_000);
            layouts.push((shape.clone(), random_axes(rng, shape.len())));
        }
        for (shape, axes) in &layouts {
            each_type!(@ check [] (&device, rng, shape, axes) ironwarp::f16, ironwarp::bf16, f32, f64);
        }
    }
}

#[test]
fn the_nan_reductions_of_infinities_integers_and_nothing() {
    let text = |result: ironwarp::Result<Tensor>| format!("{:?}", reals(result));
    for device in devices() {
        let (nan, inf) = (f32::NAN, f32::INFINITY);
        let x = device.tensor((&[nan, -inf, nan, inf, nan, 1.0, 3.0, nan, 5.0], [3, 3])).unwrap();
        assert_eq!(text(x.nanmean(1)), "[-inf, inf, 4.0]");
        assert_eq!(text(x.nanstd(1, 0.0)), "[NaN, NaN, 1.0]");
        assert_eq!(text(x.nanmax(1)), "[-inf, inf, 5.0]");
        let mut indices = [0.0; 3];
        device.reduce_valid(&x, &mut indices, Statistic::ArgMax, 1, Missing::NAN).unwrap();
        assert_eq!(indices, [1.0, 0.0, 2.0]);

        let whole = device.tensor(&[i64::MAX - 2, 1, 1]).unwrap();
        assert_eq!(whole.nansum(..).unwrap().scalar::<i64>().unwrap(), i64::MAX);
        assert_eq!(text(device.tensor(&[1_u8, 3]).unwrap().nanvar(.., 1.0)), "[2.0]");

        let none = Tensor::zeros(&device, [0, 1], DType::F32).unwrap();
        assert_eq!(
            [none.nansum(0), none.nanmean(0), none.nanvar(0, 0.0)].map(text),
            ["[0.0]", "[NaN]", "[NaN]"]
        );
        assert_fails(none.nanmin(0), Empty, "no elements");
    }
}

#[test]
fn the_channels_of_narrow_pixels() {
    fn check<T: Value>(device: &Device, rng: &mut Rng, shape: &[usize], axes: &[usize]) {
        let values = elements::<T>(rng, shape.iter().product());
        let x = device.tensor((&values, shape)).unwrap();
        check_all(device, rng, &x.expr(), &values, axes, &format!("{device} {x:?}"));
    }
    for device in devices() {
        let rng = &mut Rng::with_seed(1);
        check::<u8>(&device, rng, &[80, 100, 3], &[0, 1]);
        check::<u8>(&device, rng, &[10_003, 3], &[0]);
        check::<i16>(&device, rng, &[2, 2051, 6], &[1]);
        check::<ironwarp::f16>(&device, rng, &[2050, 9], &[0]);
    }
}

#[test]
fn a_stack_is_projected() {
    fn check<T: Value>(device: &Device, rng: &mut Rng) {
        let (planes, plane) = (rng.usize(2..6), 2 * rng.usize(1500..2500));
        let values = noise::<T>(rng, planes * plane);
        let stack = device.tensor((&values, [planes, 2, plane / 2])).unwrap();
        let column = |i: usize| values[i..].iter().step_by(plane).copied();
        let least: Vec<T> =
            (0..plane).map(|i| column(i).reduce(|a, b| if b < a { b } else { a }).unwrap()).collect();
        let greatest: Vec<T> =
            (0..plane).map(|i| column(i).reduce(|a, b| if b > a { b } else { a }).unwrap()).collect();
        assert_eq!(stack.min(0).unwrap().to_vec::<T>().unwrap(), least);
        assert_eq!(stack.flip(0).unwrap().max(0).unwrap().to_vec::<T>().unwrap(), greatest);
    }
    for device in devices().into_iter().chain([Device::cpu().with_threads(1).unwrap()]) {
        let rng = &mut Rng::with_seed(2);
        each_element!(check(&device, rng));
    }
}

#[test]
fn an_expression_is_reduced_as_its_stored_values_would_be() {
    fn check<T: Value>(device: &Device, rng: &mut Rng) {
        let shape = awkward_shape(rng, 30_000);
        let (values, axes) = (elements::<T>(rng, shape.iter().product()), random_axes(rng, shape.len()));
        let (x, last) = (Laid::new(device, rng, &shape, &values), noise::<u8>(rng, shape[shape.len() - 1]));
        // What lies outside a tile would be infinite.
        let source =
            (device.expr(x.view()) - device.expr(&last)).pow(2.0) + 1.0 / (device.expr(x.view()).abs() + 0.0);
        let stored = source.eval::<T>().unwrap().to_vec::<T>().unwrap();
        check_all(device, rng, &source, &stored, &axes, &format!("{device} {:?} {axes:?}", x.view()));
    }
    for device in devices() {
        for seed in cases(&device, 6) {
            check::<f32>(&device, &mut Rng::with_seed(seed));
            check::<f64>(&device, &mut Rng::with_seed(seed + 1000));
        }
    }
}

#[test]
fn results_have_the_shape_and_type_that_are_asked_for() {
    for device in devices() {
        let x = device.tensor((&[1_u8, 2, 250, 4, 5, 255], [2, 1, 3])).unwrap();
        assert_eq!(x.sum(Axes::from([0, 1]).kept()).unwrap().shape(), [1, 1, 3]);
        assert_eq!(x.max(1).unwrap().to_vec::<u8>().unwrap(), [1, 2, 250, 4, 5, 255]);
        assert_eq!(x.argmax([2, 0]).unwrap().to_vec::<i64>().unwrap(), [5]);
        let (mut sums, mut means, mut all) = ([0_u8; 3], [0.0_f32; 3], [0.0_f32]);
        x.sum_into([0, 1], &mut sums)
            .and(x.mean_into([0, 1], &mut means))
            .and(x.sum_into(.., &mut all))
            .unwrap();
        assert_eq!((sums, means, all), ([5, 7, 255], [2.5, 3.5, 252.5], [517.0]));

        let zeros = device.tensor((&[-0.0_f32, 0.0, 0.0, -0.0], [2, 2])).unwrap();
        for extreme in [zeros.min(0), zeros.max(0), zeros.max(1)] {
            assert_eq!(
                reals(extreme).iter().map(|zero| zero.is_sign_negative()).collect::<Vec<_>>(),
                [true, false]
            );
        }
        let none = Tensor::zeros(&device, [0, 2], DType::F32).unwrap();
        assert_eq!((reals(none.sum(0)), reals(none.max(1))), (vec![0.0; 2], vec![]));
        assert_fails(none.mean(0), Empty, "no elements");
    }
}

#[test]
fn wrong_axes_and_overflows_are_errors_that_write_nothing() {
    for device in devices() {
        let (x, mut out) = (device.tensor((&[i64::MAX, 1, 1, 1], [2, 2])).unwrap(), [9_i64; 2]);
        assert_fails(x.sum(2), InvalidArgument, "[2, 2] has no axis 2");
        assert_fails(x.sum([0, 99]), InvalidArgument, "no axis 99");
        assert_fails(x.sum([1, 1]), InvalidArgument, "axis 1 is named twice");
        assert_fails(x.sum([]), InvalidArgument, "needs an axis");
        assert_fails(x.max_into(0, &mut out[..1]), Mismatch, "[1], but the result has [2]");
        assert_fails(x.sum_into(0, &mut out), Overflow, "64 bits");
        assert_eq!(out, [9; 2]);
        assert_eq!(reals(x.mean(0)), [2.0_f64.powi(62), 1.0]);
        device.synchronize().unwrap();
    }
}

#[test]
fn the_bits_do_not_depend_on_the_threads() {
    for device in fast_devices("a reduction in many parts") {
        let values = noise::<f32>(&mut Rng::with_seed(2), 3 << 20);
        let run = |threads: usize| {
            let x = device.clone().with_threads(threads).unwrap().tensor((&values, [1 << 12, 768])).unwrap();
            [
                x.sum(0),
                x.var(0),
                x.var(1),
                (&x * &x).sum(..),
                x.cumsum(0),
                x.reshape([3 << 20]).unwrap().cumsum(0),
            ]
            .map(reals)
        };
        assert!(run(1) == run(3), "{device}");
    }
}

#[test]
#[ignore = "needs 50 GiB on a GPU: run with --ignored"]
fn more_than_2_to_the_32_elements() {
    const SIDE: usize = 65_540;
    let has_room = |device: &Device| device.free_memory().unwrap().is_some_and(|free| free > 50 << 30);
    let gpus: Vec<Device> =
        fast_devices("a tensor past 2^32 elements").into_iter().filter(has_room).collect();
    if gpus.is_empty() {
        crate::support::skip("expressions past 2^32 elements, because no GPU has the memory");
    }
    for device in gpus {
        // Element [y, x] is y % 100 + x % 7, but for a peak in the last row.
        let ramp = |period: usize| (0..SIDE).map(|i| (i % period) as u8).collect::<Vec<u8>>();
        let (ys, xs) = (ramp(100), ramp(7));
        let mut x = (device.expr((&ys, [SIDE, 1])) + device.expr(&xs)).eval::<u8>().unwrap();
        device
            .copy_view(
                (&[255_u8], []),
                x.view_mut().unwrap().select(0, SIDE - 1).unwrap().select(0, 70).unwrap(),
            )
            .unwrap();
        let total = |ramp: &[u8]| ramp.iter().map(|&value| i64::from(value)).sum::<i64>();
        let peak = |is_there: bool| if is_there { 255 - i64::from(ys[SIDE - 1]) } else { 0 };
        let sums = |own: &[u8], other: &[u8], at: usize| -> Vec<i64> {
            (0..SIDE).map(|i| SIDE as i64 * i64::from(own[i]) + total(other) + peak(i == at)).collect()
        };
        assert!(x.sum(0).unwrap().to_vec::<i64>().unwrap() == sums(&xs, &ys, 70));
        let turned = x.permute([1, 0]).unwrap().contiguous().unwrap();
        assert!(turned.sum(0).unwrap().to_vec::<i64>().unwrap() == sums(&ys, &xs, SIDE - 1));
        assert_eq!((&x * 2.0).argmax(..).unwrap().scalar::<i64>().unwrap(), ((SIDE - 1) * SIDE + 70) as i64);
        assert_eq!((x.quantile(1.0).unwrap(), x.quantile(0.0).unwrap()), (255.0, 0.0));

        let running = x.reshape([SIDE * SIDE]).unwrap().cumsum(0).unwrap().reshape([SIDE, SIDE]).unwrap();
        let mut expected = sums(&ys, &xs, SIDE - 1);
        (1..SIDE).for_each(|y| expected[y] += expected[y - 1]);
        assert!(running.select(1, SIDE - 1).unwrap().to_vec::<i64>().unwrap() == expected);
    }
}

#[test]
fn the_extreme_of_a_large_transposed_array_is_its_first() -> ironwarp::Result<()> {
    let shape = [1 << 10, 1 << 5, 1 << 5];
    for device in devices() {
        // In memory the 0 comes first, and in the transposed array the -0.
        let mut floats = vec![-1.0_f32; 1 << 20];
        (floats[5], floats[7 << 10]) = (0.0, -0.0);
        let transposed = device.tensor((&floats[..], shape))?.permute([2, 1, 0])?;
        assert_eq!(transposed.max(..)?.scalar::<f32>()?.to_bits(), (-0.0_f32).to_bits());
        let mut bytes = vec![9_u8; 1 << 20];
        bytes[123_456] = 4;
        assert_eq!(device.tensor((&bytes[..], shape))?.permute([2, 1, 0])?.min(..)?.scalar::<u8>()?, 4);
    }
    Ok(())
}
