//! Finds the axes along which a plan can be run in parts, and the halo that each part needs.
//!
//! Each call ties axes of its inputs to axes of its results. Tied axes make a class, by union-find. A class can be split
//! if no call needs the whole of an axis in it or makes one from nothing, and every output has exactly one of its axes.

use super::plan::Plan;
use crate::{
    error::{Result, ensure},
    ops::declare::{Dependence, Halo, Value},
    tensor::MAX_AXES,
};
use std::ops::Range;

/// An axis along which parts of the inputs give the same parts of the outputs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SplitAxis {
    /// Which axis it is of each input. An input that lacks it is needed whole by every part.
    pub inputs: Vec<Option<usize>>,
    /// Which axis it is of each output.
    pub outputs: Vec<usize>,
    /// How many further elements a part needs on either side, for all the operations together.
    pub halo: usize,
    /// Whether the halo at one end of the axis comes from the other end. If not, a part gets no halo at an end.
    pub wraps: bool,
}

/// The classes of all the axes of all the values.
struct AxisClasses {
    parents: Vec<usize>,
    /// Whether an axis has to stay whole.
    is_whole: Vec<bool>,
    /// Of all the calls between the inputs and an axis.
    halos: Vec<Halo>,
}

fn key(value: &Value, axis: usize) -> usize {
    value.index * MAX_AXES + axis
}

impl AxisClasses {
    fn of(plan: &Plan) -> Self {
        let count = plan.values * MAX_AXES;
        let mut classes = Self {
            parents: (0..count).collect(),
            is_whole: vec![false; count],
            halos: vec![Halo::default(); count],
        };
        for call in plan.calls() {
            let mut is_tied = [false; MAX_AXES];
            for (input, dependences) in call.inputs.iter().zip(&*call.dependences) {
                for (own, dependence) in dependences.iter().enumerate() {
                    classes.is_whole[key(input, own)] |= !matches!(dependence, Dependence::Window { .. });
                    let (axis, halo) = match *dependence {
                        Dependence::Window { axis, halo } => (axis, halo),
                        Dependence::Line { axis } => (axis, Halo::default()),
                        Dependence::Whole => continue,
                    };
                    is_tied[axis] = true;
                    call.results
                        .iter()
                        .for_each(|result| classes.tie(key(input, own), key(result, axis), halo));
                }
            }
            for result in &call.results {
                (0..result.shape().len())
                    .for_each(|axis| classes.is_whole[key(result, axis)] |= !is_tied[axis]);
            }
        }
        // From here on, each axis has the root of its class as its parent, and the root speaks for the class.
        for axis in 0..count {
            let root = classes.root(axis);
            classes.parents[axis] = root;
            classes.is_whole[root] |= classes.is_whole[axis];
        }
        classes
    }

    fn root(&mut self, mut axis: usize) -> usize {
        while self.parents[axis] != axis {
            self.parents[axis] = self.parents[self.parents[axis]];
            axis = self.parents[axis];
        }
        axis
    }

    fn tie(&mut self, source: usize, result: usize, halo: Halo) {
        self.halos[result] = self.halos[result].beside(halo.after(self.halos[source]));
        let (source, result) = (self.root(source), self.root(result));
        self.parents[result] = source;
    }

    /// The axes of `value` in the class `root`.
    fn members(&self, value: &Value, root: usize) -> impl Iterator<Item = usize> {
        (0..value.shape().len()).filter(move |&axis| self.parents[key(value, axis)] == root)
    }
}

impl Plan {
    /// The axes along which it can be run in parts, by [`for_part`](Self::for_part), in the order of the first output's.
    pub fn split_axes(&self) -> Vec<SplitAxis> {
        self.splittable(&AxisClasses::of(self)).into_iter().map(|(_, axis)| axis).collect()
    }

    /// For each output and each of its axes, the inputs' axes whose indices stand for the same places, as pairs of an input's
    /// number and its axis. Labels of those axes, such as coordinates, hold for the output too.
    pub fn corresponding_axes(&self) -> Vec<Vec<Vec<(usize, usize)>>> {
        let mut sources: Vec<Vec<(usize, usize)>> = vec![Vec::new(); self.values * MAX_AXES];
        for (place, input) in self.inputs().iter().enumerate() {
            (0..input.shape().len()).for_each(|axis| sources[key(input, axis)] = vec![(place, axis)]);
        }
        for call in self.calls() {
            for (input, dependences) in call.inputs.iter().zip(&*call.dependences) {
                for (own, &dependence) in dependences.iter().enumerate() {
                    let (Dependence::Window { axis, .. } | Dependence::Line { axis }) = dependence else {
                        continue;
                    };
                    for result in &call.results {
                        let mut all = [&sources[key(result, axis)][..], &sources[key(input, own)]].concat();
                        all.sort_unstable();
                        all.dedup();
                        sources[key(result, axis)] = all;
                    }
                }
            }
        }
        let of_output = |output: &Value| {
            (0..output.shape().len()).map(|axis| sources[key(output, axis)].clone()).collect()
        };
        self.outputs().iter().map(of_output).collect()
    }

    /// Each with the root of its class.
    fn splittable(&self, classes: &AxisClasses) -> Vec<(usize, SplitAxis)> {
        let split = |root: usize| {
            let mut values = self.inputs().iter().chain(self.calls().iter().flat_map(|call| &call.results));
            if classes.is_whole[root] || values.any(|value| classes.members(value, root).count() > 1) {
                return None;
            }
            let member = |value: &Value| classes.members(value, root).next();
            let outputs: Vec<usize> = self.outputs().iter().map(member).collect::<Option<_>>()?;
            let halos =
                self.outputs().iter().zip(&outputs).map(|(output, &axis)| classes.halos[key(output, axis)]);
            let Halo { len, wraps, has_local_border } = halos.fold(Halo::default(), Halo::beside);
            let inputs = self.inputs().iter().map(member).collect();
            // A halo from the far end would feed the calls that must see their own border there.
            (!(wraps && has_local_border)).then_some((root, SplitAxis { inputs, outputs, halo: len, wraps }))
        };
        let Some(first) = self.outputs().first() else { return Vec::new() };
        (0..first.shape().len()).filter_map(|axis| split(classes.parents[key(first, axis)])).collect()
    }

    /// Checks the `parts` of the inputs. Gives, for each value whose first axis is split, the range of that axis.
    pub(super) fn first_axis_ranges(&self, parts: &[Vec<Range<usize>>]) -> Result<Vec<Option<Range<usize>>>> {
        let classes = AxisClasses::of(self);
        let splittable = self.splittable(&classes);
        let (needed, given) = (self.inputs().len(), parts.len());
        ensure!(needed == given, Mismatch, "the plan's inputs number {needed}, but their parts {given}");
        let mut ranges: Vec<(usize, &Range<usize>)> = Vec::new();
        for (place, (input, part)) in self.inputs().iter().zip(parts).enumerate() {
            ensure!(part.len() == input.shape().len(), Mismatch, "{part:?} is no part of {input:?}");
            for (axis, range) in part.iter().enumerate() {
                let root = classes.parents[key(input, axis)];
                ensure!(
                    splittable.iter().any(|&(own, _)| own == root) || *range == (0..input.shape()[axis]),
                    InvalidArgument,
                    "axis {axis} of input {place} cannot be split"
                );
                ensure!(
                    ranges.iter().all(|&(own, other)| own != root || other == range),
                    Mismatch,
                    "axis {axis} of input {place} is split otherwise than in an earlier input"
                );
                ranges.push((root, range));
            }
        }
        let range_of =
            |value: usize| ranges.iter().find(|&&(root, _)| root == classes.parents[value * MAX_AXES]);
        Ok((0..self.values).map(|value| range_of(value).map(|&(_, range)| range.clone())).collect())
    }
}
