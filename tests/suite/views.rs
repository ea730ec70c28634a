//! Random views, and a plain model of what they hold.

use crate::support::Value;
use fastrand::Rng;
use ironwarp::{Device, Tensor, View, ViewMut};

/// A tensor as the place in its memory of each element, row by row.
#[derive(Clone, Debug)]
pub struct Model {
    pub shape: Vec<usize>,
    pub places: Vec<usize>,
}

impl Model {
    pub fn new(shape: Vec<usize>) -> Self {
        Self { places: (0..shape.iter().product()).collect(), shape }
    }

    /// The model of `shape` whose index stands for this one's `source(index)`.
    pub fn gather(&self, shape: Vec<usize>, source: impl Fn(Vec<usize>) -> Vec<usize>) -> Self {
        let index = |flat: usize| {
            (0..shape.len())
                .map(|axis| flat / shape[axis + 1..].iter().product::<usize>() % shape[axis])
                .collect()
        };
        let place = |flat| {
            self.places[source(index(flat)).iter().zip(&self.shape).fold(0, |at, (i, len)| at * len + i)]
        };
        Self { places: (0..shape.iter().product()).map(place).collect(), shape }
    }

    pub fn along(&self, axis: usize, len: usize, source: impl Fn(usize) -> usize) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] = len;
        self.gather(shape, |mut index| {
            index[axis] = source(index[axis]);
            index
        })
    }

    pub fn pick<T: Copy>(&self, memory: &[T]) -> Vec<T> {
        self.places.iter().map(|&place| memory[place]).collect()
    }
}

/// Applies the same few random steps to a tensor or view and to its model.
macro_rules! scrambled {
    ($rng:expr, $view:expr, $model:expr) => {{
        let (rng, mut view, mut model): (&mut Rng, _, Model) = ($rng, $view, $model);
        for _ in 0..rng.usize(..5) {
            if model.shape.is_empty() {
                break;
            }
            let axis = rng.usize(..model.shape.len());
            let len = model.shape[axis];
            (view, model) = match rng.u8(..5) {
                0 => {
                    let start = rng.usize(..=len / 2);
                    let end = rng.usize((start + 1).min(len)..=len);
                    (view.slice(axis, start..end).unwrap(), model.along(axis, end - start, |i| start + i))
                }
                1 => (view.flip(axis).unwrap(), model.along(axis, len, |i| len - 1 - i)),
                2 => (view.step_by(axis, 2).unwrap(), model.along(axis, len.div_ceil(2), |i| 2 * i)),
                3 if len > 0 => {
                    let index = rng.usize(..len);
                    let mut selected = model.along(axis, 1, |_| index);
                    selected.shape.remove(axis);
                    (view.select(axis, index).unwrap(), selected)
                }
                _ => {
                    let mut order: Vec<usize> = (0..model.shape.len()).collect();
                    rng.shuffle(&mut order);
                    let source = |index: Vec<usize>| {
                        (0..order.len())
                            .map(|old| index[order.iter().position(|&o| o == old).unwrap()])
                            .collect()
                    };
                    let shape = order.iter().map(|&old| model.shape[old]).collect();
                    (view.permute(&order).unwrap(), model.gather(shape, source))
                }
            };
        }
        assert_eq!(view.shape(), model.shape);
        (view, model)
    }};
}

pub(crate) use scrambled;

/// A shape of up to `most` elements, with lengths around those of vectors, warps and tiles.
pub fn awkward_shape(rng: &mut Rng, most: usize) -> Vec<usize> {
    const LENGTHS: [usize; 20] =
        [1, 2, 3, 3, 4, 5, 7, 8, 12, 16, 20, 32, 33, 64, 100, 257, 1024, 2051, 4100, 30_001];
    let axes = *rng.choice(&[1, 2, 2, 2, 3, 3, 3, 4, 5, 8]).unwrap();
    let (mut shape, mut room) = (Vec::new(), most);
    for axis in 0..axes {
        let fitting = LENGTHS.iter().filter(|&&len| len <= room && (len <= 8 || axes - axis <= 3)).count();
        let len = LENGTHS
            [if axis + 1 == axes { rng.usize(fitting * 2 / 3..fitting) } else { rng.usize(..fitting) }];
        shape.push(len);
        room /= len;
    }
    rng.shuffle(&mut shape);
    shape
}

/// Elements of some shape, laid out in memory in some way, both on the host and on a device.
pub struct Laid<T> {
    pub shape: Vec<usize>,
    strides: Vec<isize>,
    /// Where the element that lies lowest is.
    start: usize,
    places: Vec<usize>,
    host: Vec<T>,
    device: ironwarp::Buffer<T>,
    is_on_host: bool,
}

impl<T: Value> Laid<T> {
    /// Half the time the layout is plain. If not, it may be permuted, padded, stepped, flipped and misaligned.
    pub fn new(device: &Device, rng: &mut Rng, shape: &[usize], elements: &[T]) -> Self {
        let is_plain = rng.bool();
        let mut rarely = || !is_plain && rng.u8(..4) == 0;
        let (is_permuted, start) = (rarely() || rarely(), usize::from(rarely()));
        let quirks: Vec<[bool; 3]> =
            shape.iter().map(|_| [rarely() && rarely(), rarely(), rarely() && rarely()]).collect();
        let mut order: Vec<usize> = (0..shape.len()).rev().collect();
        if is_permuted {
            rng.shuffle(&mut order);
        }
        let (mut strides, mut room, mut origin) = (vec![0; shape.len()], 1, start);
        for axis in order {
            let [is_stepped, is_padded, is_flipped] = quirks[axis];
            let stride = room * (1 + usize::from(is_stepped));
            strides[axis] = if is_flipped { -(stride as isize) } else { stride as isize };
            origin += if is_flipped { stride * shape[axis].saturating_sub(1) } else { 0 };
            room = stride * shape[axis] + usize::from(is_padded) * rng.usize(1..5);
        }
        let mut places = vec![origin];
        for (&len, &stride) in shape.iter().zip(&strides) {
            let along =
                |&place: &usize| (0..len as isize).map(move |i| place.wrapping_add_signed(i * stride));
            places = places.iter().flat_map(along).collect();
        }
        let mut host = vec![T::of_real(GAP); start + room];
        places.iter().zip(elements).for_each(|(&place, &element)| host[place] = element);
        let (device, is_on_host) = (device.upload(&host).unwrap(), rng.u8(..4) == 0);
        Self { shape: shape.to_vec(), strides, start, places, host, device, is_on_host }
    }

    /// For results.
    pub fn blank(device: &Device, rng: &mut Rng, shape: &[usize]) -> Self {
        Self::new(device, rng, shape, &[])
    }

    pub fn view(&self) -> View<'_> {
        let elements = if self.is_on_host {
            self.host[self.start..].into()
        } else {
            self.device.slice(self.start..).unwrap()
        };
        View::with_strides::<T>(elements, &self.shape, &self.strides).unwrap()
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        let elements = if self.is_on_host {
            (&mut self.host[self.start..]).into()
        } else {
            self.device.slice_mut(self.start..).unwrap()
        };
        ViewMut::with_strides::<T>(elements, &self.shape, &self.strides).unwrap()
    }

    /// The elements, row by row. It checks that nothing between them has been written.
    #[track_caller]
    pub fn elements(&self) -> Vec<T> {
        let mut memory = if self.is_on_host { self.host.clone() } else { self.device.to_vec().unwrap() };
        let elements =
            self.places.iter().map(|&place| std::mem::replace(&mut memory[place], T::of_real(GAP))).collect();
        assert!(memory.iter().all(|gap| gap.real() == GAP), "a gap was written");
        elements
    }
}

/// What lies between the elements.
const GAP: f64 = 77.0;

/// Any tensor's elements, as `f64`.
pub fn reals(tensor: ironwarp::Result<Tensor>) -> Vec<f64> {
    tensor.unwrap().convert(ironwarp::DType::F64).unwrap().to_vec().unwrap()
}

/// The numbers of the elements of `shape` that make each result of a reduction over `axes`, both row by row.
pub fn gathered(shape: &[usize], axes: &[usize]) -> Vec<Vec<usize>> {
    let offsets = |is_reduced: bool| {
        (0..shape.len()).filter(|axis| axes.contains(axis) == is_reduced).fold(vec![0], |offsets, axis| {
            let stride: usize = shape[axis + 1..].iter().product();
            offsets
                .iter()
                .flat_map(|offset| (0..shape[axis]).map(move |i| offset + i * stride))
                .collect::<Vec<usize>>()
        })
    };
    let within = offsets(true);
    offsets(false).iter().map(|first| within.iter().map(|offset| first + offset).collect()).collect()
}
