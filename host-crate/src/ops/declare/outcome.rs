//! What a call gives: its results, and what they need of the inputs.

use super::dataflow::Value;
use crate::ops::border::Border;

pub struct Outcome {
    pub results: Vec<Value>,
    /// For each input, and each of its axes.
    pub dependences: Vec<Vec<Dependence>>,
    pub effect: Effect,
}

/// What an element of a result needs of an input, along one axis of that input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dependence {
    /// The elements within `halo` of its own index along `axis` of the result, which has the same length.
    Window { axis: usize, halo: Halo },
    /// Any of them, but each index stands for the same place as it does along `axis` of the result.
    Line { axis: usize },
    /// Any of them.
    Whole,
}

/// How far a window reaches to either side, and which borders it meets at the ends of the axis.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Halo {
    pub len: usize,
    /// Whether it reads the far end of the axis.
    pub wraps: bool,
    /// Whether it has a border that is made of the near end, or of a constant.
    pub has_local_border: bool,
}

impl Halo {
    pub fn new(len: usize, border: Border) -> Self {
        let wraps = border == Border::Wrap;
        Self { len, wraps: len > 0 && wraps, has_local_border: len > 0 && !wraps }
    }

    /// Of a window of `taps`, of which `before` lie before the anchor. A reflected border needs the longer side on both.
    pub fn of_window(taps: usize, before: usize, border: Border) -> Self {
        Self::new(before.max(taps - 1 - before), border)
    }

    /// Of this window, applied to the result of `earlier`.
    pub fn after(self, earlier: Self) -> Self {
        Self { len: self.len + earlier.len, ..self.beside(earlier) }
    }

    /// Of a result that combines those of two windows.
    pub fn beside(self, other: Self) -> Self {
        Self {
            len: self.len.max(other.len),
            wraps: self.wraps || other.wraps,
            has_local_border: self.has_local_border || other.has_local_border,
        }
    }
}

impl Dependence {
    pub fn point(axis: usize) -> Self {
        Self::Window { axis, halo: Halo::default() }
    }

    /// For an input whose axes are those of the result, and of which each result needs only its own element.
    pub fn points(input: Value) -> Vec<Self> {
        (0..input.shape().len()).map(Self::point).collect()
    }

    /// For an input that is broadcast to `shape`, by NumPy's rules.
    pub fn broadcast(input: Value, shape: &[usize]) -> Vec<Self> {
        let added = shape.len() - input.shape().len();
        let along =
            |(&len, axis): (&usize, usize)| if len == shape[axis] { Self::point(axis) } else { Self::Whole };
        input.shape().iter().zip(added..).map(along).collect()
    }
}

impl Outcome {
    /// One result of one input.
    pub fn new(result: Value, dependences: Vec<Dependence>) -> Self {
        Self { results: vec![result], dependences: vec![dependences], effect: Effect::default() }
    }

    /// Results that each need all of every input.
    pub fn of_whole(results: Vec<Value>, inputs: &[Value]) -> Self {
        let dependences = inputs.iter().map(|input| vec![Dependence::Whole; input.shape().len()]).collect();
        Self { results, dependences, effect: Effect::default() }
    }

    /// One result, each of whose elements needs the elements of the `inputs` that are broadcast to it.
    pub fn of_elements(result: Value, inputs: &[Value]) -> Self {
        let dependences = inputs.iter().map(|&input| Dependence::broadcast(input, result.shape())).collect();
        Self { results: vec![result], dependences, effect: Effect::default() }
    }
}

/// What a call does to the meaning of samples, for a caller that keeps a file's metadata true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effect {
    /// Where the result's values come from.
    pub origin: Origin,
    /// Whether a flat area gives 0, as under an edge filter, so that about half of the result is negative.
    pub is_difference: bool,
    /// Whether a flat area changes its value, so that the samples' units no longer hold.
    pub changes_units: bool,
    /// Whether it takes volumes, and mixes their slices.
    pub takes_volumes: bool,
}

/// Where a result's values come from, from the most faithful to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// They are the input's pixels, in other places.
    Moved,
    /// Each is one of the input's samples, chosen by its value.
    Selected,
    /// They are computed.
    #[default]
    Computed,
}
