//! Correlations of any axes, computed naively in f64: the array is padded, and each window within it is summed.

use crate::{oracle::source, support::random_border, views::reals};
use fastrand::Rng;
use ironwarp::{Border, DType, Device, Tensor};
use std::fmt::Debug;

pub const TYPES: [DType; 6] = [DType::U8, DType::U16, DType::I16, DType::F16, DType::F32, DType::F64];

pub fn random_type(rng: &mut Rng) -> DType {
    *rng.choice(&TYPES).unwrap()
}

fn levels(dtype: DType) -> Option<(f64, f64)> {
    match dtype {
        DType::U8 => Some((0.0, 255.0)),
        DType::U16 => Some((0.0, 65535.0)),
        DType::I16 => Some((-32768.0, 32767.0)),
        _ => None,
    }
}

#[derive(Clone, Debug)]
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

/// Weights along one axis.
#[derive(Clone, Debug)]
pub struct Line {
    pub axis: usize,
    pub weights: Vec<f64>,
    pub anchor: usize,
    pub border: Border,
}

impl Line {
    pub fn centred(axis: usize, weights: Vec<f64>, border: Border) -> Self {
        Self { axis, anchor: weights.len() / 2, weights, border }
    }

    /// A blur, a difference or whole numbers, with any anchor.
    pub fn random(rng: &mut Rng, axis: usize, border: Border) -> Self {
        let taps = *rng.choice(&[1, 2, 3, 3, 5, 9, 14, 33]).unwrap();
        let weights = random_weights(rng, taps);
        Self { axis, anchor: if rng.bool() { taps / 2 } else { rng.usize(..taps) }, weights, border }
    }
}

/// Their magnitudes sum to 1 or, if they are a few whole numbers, to 4 at most.
pub fn random_weights(rng: &mut Rng, count: usize) -> Vec<f64> {
    if count <= 2 && rng.bool() {
        return (0..count).map(|_| rng.i8(-2..=2).into()).collect();
    }
    let offset = if rng.bool() { 0.1 } else { -0.4 };
    let weights: Vec<f64> = (0..count).map(|_| rng.f64() + offset).collect();
    let gain: f64 = weights.iter().map(|weight| weight.abs()).sum();
    weights.iter().map(|weight| weight / gain).collect()
}

/// Borders for several axes, whose constants are equal.
pub fn random_borders(rng: &mut Rng, count: usize) -> Vec<Border> {
    let (usual, fill) = (random_border(rng), f64::from(rng.i8(..)) / 2.0);
    let mut border = || match if rng.u8(..4) == 0 { random_border(rng) } else { usual } {
        Border::Constant(_) => Border::Constant(fill),
        other => other,
    };
    (0..count).map(|_| border()).collect()
}

impl Array {
    /// Values that `dtype` holds: any level, or floats from -1000 to 1000.
    pub fn noise(rng: &mut Rng, shape: &[usize], dtype: DType) -> Self {
        let (low, high) = levels(dtype).unwrap_or((-1000.0, 1000.0));
        let values = (0..shape.iter().product()).map(|_| low + rng.f64() * (high - low)).collect();
        let rounded = Self { shape: shape.to_vec(), values }.on(&Device::cpu(), dtype);
        Self { shape: shape.to_vec(), values: reals(Ok(rounded)) }
    }

    /// Levels of `u8`: noise among black and white squares, so that a wide blur still spans the range.
    pub fn blocks(rng: &mut Rng, shape @ [_, width, channels]: [usize; 3]) -> Self {
        let (side, mut image) = (rng.usize(8..60), Self::noise(rng, &shape, DType::U8));
        for (i, value) in image.values.iter_mut().enumerate() {
            let square = i / channels % width / side + i / channels / width / side + i % channels;
            *value = [0.0, *value, 255.0, *value][square % 4];
        }
        image
    }

    pub fn flat(shape: &[usize], value: f64) -> Self {
        Self { shape: shape.to_vec(), values: vec![value; shape.iter().product()] }
    }

    pub fn on(&self, device: &Device, dtype: DType) -> Tensor {
        let cpu = Device::cpu();
        let tensor = cpu.expr((&self.values, &self.shape)).eval_as(dtype).unwrap();
        tensor.to_device(device).unwrap()
    }

    /// The greatest magnitude of a finite value, or of a constant of the `borders`.
    pub fn largest(&self, borders: &[Border]) -> f64 {
        let fills = borders
            .iter()
            .filter_map(|border| if let Border::Constant(fill) = border { Some(fill) } else { None });
        self.values
            .iter()
            .chain(fills)
            .map(|value| value.abs())
            .filter(|value| value.is_finite())
            .fold(0.0, f64::max)
    }

    fn padded(&self, axis: usize, taps: usize, anchor: usize, border: Border) -> Self {
        let (len, inner) = (self.shape[axis], self.shape[axis + 1..].iter().product::<usize>());
        let (mut shape, mut values) = (self.shape.clone(), Vec::new());
        shape[axis] += taps - 1;
        for block in self.values.chunks(len * inner) {
            for place in 0..shape[axis] {
                match (source(place as i64 - anchor as i64, len as i64, border), border) {
                    (Some(index), _) => values.extend(&block[index * inner..][..inner]),
                    (None, Border::Constant(fill)) => values.resize(values.len() + inner, fill),
                    (None, _) => unreachable!(),
                }
            }
        }
        Self { shape, values }
    }

    /// Where the elements of a box of this `shape` lie, from its corner.
    fn offsets(&self, shape: &[usize]) -> Vec<usize> {
        shape.iter().zip(&self.shape).fold(vec![0], |offsets, (&len, &whole)| {
            offsets.iter().flat_map(|offset| (0..len).map(move |index| offset * whole + index)).collect()
        })
    }

    fn windows(&self, taps: &[usize], weights: &[f64]) -> Self {
        let shape: Vec<usize> = self.shape.iter().zip(taps).map(|(len, taps)| len + 1 - taps).collect();
        let window: Vec<(usize, &f64)> =
            self.offsets(taps).into_iter().zip(weights).filter(|(_, weight)| **weight != 0.0).collect();
        let sum = |corner: usize| window.iter().map(|&(at, weight)| weight * self.values[corner + at]).sum();
        Self { values: self.offsets(&shape).into_iter().map(sum).collect(), shape }
    }

    pub fn along(&self, lines: &[Line]) -> Self {
        let pad =
            |array: Self, line: &Line| array.padded(line.axis, line.weights.len(), line.anchor, line.border);
        lines.iter().fold(lines.iter().fold(self.clone(), pad), |array, line| {
            let mut taps = vec![1; self.shape.len()];
            taps[line.axis] = line.weights.len();
            array.windows(&taps, &line.weights)
        })
    }

    pub fn correlated(&self, kernel: &Self, anchor: &[usize], border: Border) -> Self {
        let pad = |array: Self, axis: usize| array.padded(axis, kernel.shape[axis], anchor[axis], border);
        (0..self.shape.len()).fold(self.clone(), pad).windows(&kernel.shape, &kernel.values)
    }

    /// `got` is within the promised bound of this exact result, for samples of the type `from` of which that is the `largest`.
    #[track_caller]
    pub fn assert_bounds(&self, got: &Tensor, from: DType, largest: f64, what: impl Debug) {
        assert_eq!(got.shape(), self.shape, "{what:?}");
        let (to, device) = (got.dtype(), got.device());
        let values = reals(got.to_device(&Device::cpu()));
        for (index, (&value, &exact)) in values.iter().zip(&self.values).enumerate() {
            let level = |(low, high): (f64, f64)| if exact.is_nan() { 0.0 } else { exact.clamp(low, high) };
            let exact = levels(to).map_or(exact, level);
            let bound = match to {
                DType::F64 => 1e-12 * largest,
                DType::F32 => 1e-5 * largest,
                DType::F16 => 1e-5 * largest + (exact.abs() + 1e-5 * largest) / 2048.0 + 3e-8,
                DType::U8 => 0.75,
                _ => 1.0,
            };
            let is_right = match to {
                _ if !exact.is_finite() => value == exact || value.is_nan() && exact.is_nan(),
                DType::F16 if value.is_infinite() => exact * value.signum() + bound >= 65520.0,
                _ => (value - exact).abs() <= bound,
            };
            assert!(
                is_right,
                "{device}, {from} to {to} of {:?}: element {index} is {value}, not within {bound} of {exact}: {what:?}",
                self.shape
            );
        }
    }
}

/// The bits of `run`'s result on the CPU do not depend on the number of threads.
#[track_caller]
pub fn assert_threads_agree(run: impl Fn(&Device) -> ironwarp::Result<Tensor>) -> Tensor {
    let [one, others @ ..] =
        [1, 2, 7].map(|threads| run(&Device::cpu().with_threads(threads).unwrap()).unwrap());
    let values = reals(Ok(one.clone()));
    assert!(others.into_iter().all(|other| reals(Ok(other)) == values), "{one:?}");
    one
}
