//! `view`, `reshape` and `paste`: the operations of a pipeline that only move elements.

use crate::{
    error::{Result, ensure},
    exec::{self, Temporary},
    ops::declare::{
        Cost, Declaration, Dependence, Domain, Effect, Invocation, Kind, Origin, Outcome, Parameter,
    },
    tensor::{Form, Geometry, IntoViewMut, Shape, ViewMut},
};
use std::iter;

pub static VIEW: Declaration = Declaration {
    name: "view",
    summary: "Transpose, slice, flip or broadcast, without a copy",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new(
            "axes",
            Kind::Numbers(Domain::Whole { least: -1, most: crate::tensor::MAX_AXES as i64 }),
            "For each axis of the result, that of the input, or -1 for a new one. An axis that is left out keeps only the \
            index that it starts at [default: all, in order]",
        ),
        Parameter::new(
            "start",
            Kind::Numbers(Domain::INDEX),
            "The first index along each axis of the input [default: 0]",
        ),
        Parameter::new(
            "step",
            Kind::Numbers(Domain::INTEGER),
            "The step along each axis of the input. One below 0 flips the axis, and 0 repeats an element [default: 1]",
        ),
        Parameter::new(
            "shape",
            Kind::Numbers(Domain::Whole { least: -1, most: i64::MAX >> 10 }),
            "The length of each axis of the result, or -1 for all that the input has from the start on [default: -1]",
        ),
    ],
    command: None,
    expand: view,
};

pub static RESHAPE: Declaration = Declaration {
    name: "reshape",
    summary: "A copy of the elements, in row-major order, in another shape",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new("shape", Kind::Numbers(Domain::INDEX), "The lengths of the new axes").required(),
        Parameter::new(
            "kept",
            Kind::Number(Domain::INDEX),
            "How many of the input's first axes stay as they are, before the new ones. Streaming can cut only those",
        )
        .default("0"),
    ],
    command: None,
    expand: reshape,
};

pub static PASTE: Declaration = Declaration {
    name: "paste",
    summary: "The first input, with a box of it replaced by the second, in the first one's type",
    inputs: 2..=2,
    takes_numbers: false,
    parameters: &[Parameter::new(
        "start",
        Kind::Numbers(Domain::INDEX),
        "The box's first index along each axis",
    )
    .required()],
    command: None,
    expand: paste,
};

/// One axis of a view.
#[derive(Clone, Copy)]
struct ViewAxis {
    /// The input's axis, or `None` for a new one.
    source: Option<usize>,
    step: isize,
    len: usize,
}

fn view(call: &mut Invocation) -> Result<Outcome> {
    let (input, shape) = (call.inputs[0], call.inputs[0].form.shape);
    let all = || (0..shape.len()).map(|axis| axis as f64).collect();
    let sources: Vec<f64> = call.numbers("axes").map_or_else(all, <[f64]>::to_vec);
    let list = |name: &str, count: usize, default: f64| -> Result<Vec<f64>> {
        Ok(call.per_axis(name, count)?.unwrap_or_else(|| vec![default; count]))
    };
    let starts: Vec<usize> =
        list("start", shape.len(), 0.0)?.into_iter().map(|start| start as usize).collect();
    let (steps, lengths) = (list("step", shape.len(), 1.0)?, list("shape", sources.len(), -1.0)?);

    let (mut axes, mut dependences) = (Vec::<ViewAxis>::new(), vec![Dependence::Whole; shape.len()]);
    for (&source, &asked) in iter::zip(&sources, &lengths) {
        if source < 0.0 {
            axes.push(ViewAxis { source: None, step: 0, len: asked.abs() as usize });
            continue;
        }
        let axis = source as usize;
        let (own, start, step) = (shape.length(axis)?, starts[axis], steps[axis] as isize);
        ensure!(
            axes.iter().all(|other| other.source != Some(axis)),
            InvalidArgument,
            "axis {axis} is named twice"
        );
        let available = match step {
            _ if start >= own => 0,
            0 => usize::MAX,
            1.. => (own - start).div_ceil(step as usize),
            _ => start / step.unsigned_abs() + 1,
        };
        let len = if asked >= 0.0 { asked as usize } else { available.min(own) };
        ensure!(
            len <= available,
            InvalidArgument,
            "{len} steps of {step} from {start} are not within the {own} elements of axis {axis}"
        );
        if (start, step, asked) == (0, 1, -1.0) {
            dependences[axis] = Dependence::point(axes.len());
        }
        axes.push(ViewAxis { source: Some(axis), step, len });
    }
    for axis in (0..shape.len()).filter(|&axis| axes.iter().all(|own| own.source != Some(axis))) {
        let (start, len) = (starts[axis], shape[axis]);
        ensure!(
            start < len,
            InvalidArgument,
            "the index {start} is not within the {len} elements of axis {axis}"
        );
    }

    let shape = Shape::new(&axes.iter().map(|axis| axis.len).collect::<Vec<usize>>())?;
    let result = call.flow.view(input, move |geometry| {
        let stride = |axis: &ViewAxis| {
            axis.source.map_or(0, |source| geometry.strides()[source].wrapping_mul(axis.step))
        };
        Ok(geometry.rearranged(&starts, shape, axes.iter().map(stride)))
    })?;
    Ok(Outcome {
        effect: Effect { origin: Origin::Moved, ..Effect::default() },
        ..Outcome::new(result, dependences)
    })
}

fn reshape(call: &mut Invocation) -> Result<Outcome> {
    let (input, kept) = (call.inputs[0], call.number("kept").unwrap_or_default() as usize);
    let count = input.shape().len();
    ensure!(kept <= count, InvalidArgument, "an array of {count} axes cannot keep {kept} of them");
    let lengths = [&input.shape()[..kept], &call.sizes("shape").unwrap_or_default()].concat();
    let form = Form { shape: Geometry::contiguous(input.form.shape).reshape(&lengths)?.shape, ..input.form };
    let result =
        call.flow.pass(&[input], form, Cost::of_passes(1, input.elements()), |device, inputs, out| {
            let source = inputs[0];
            if let Some(geometry) = out.geometry.try_reshape(source.shape())? {
                return exec::copy(device, source, ViewMut { geometry, ..out });
            }
            // The output's strides do not allow the input's shape.
            let mut packed = Temporary::beside(device, &source)?;
            exec::copy(device, source, packed.view_mut())?;
            exec::copy(device, packed.view().reshape(out.shape())?, out)
        });
    let dependence = |axis: usize| if axis < kept { Dependence::point(axis) } else { Dependence::Whole };
    Ok(Outcome {
        effect: Effect { origin: Origin::Moved, ..Effect::default() },
        ..Outcome::new(result, (0..count).map(dependence).collect())
    })
}

fn paste(call: &mut Invocation) -> Result<Outcome> {
    let [whole, part] = [call.inputs[0], call.inputs[1]];
    let starts = call.sizes("start").unwrap_or_default();
    let counts = [whole.shape().len(), part.shape().len(), starts.len()];
    ensure!(
        counts == [counts[0]; 3],
        Mismatch,
        "the shapes {:?} and {:?} and the start {starts:?} differ in their number of axes",
        whole.shape(),
        part.shape()
    );
    let is_covered = |axis: usize| whole.shape()[axis] == part.shape()[axis];
    let dependence = |axis: usize| if is_covered(axis) { Dependence::point(axis) } else { Dependence::Whole };
    let dependences = vec![(0..counts[0]).map(dependence).collect(); 2];

    let inner = move |outer: &Geometry| {
        let crop = |outer: Geometry, (axis, &start): (usize, &usize)| {
            outer.slice(axis, start..start + part.shape()[axis])
        };
        starts.iter().enumerate().try_fold(*outer, crop)
    };
    inner(&Geometry::contiguous(whole.form.shape))?;
    let (part, cost) = (call.flow.converted(part, whole.dtype())?, Cost::of_passes(2, whole.elements()));
    let result = call.flow.pass(&[whole, part], whole.form, cost, move |device, inputs, mut out| {
        exec::copy(device, inputs[0], (&mut out).into_view_mut()?)?;
        exec::copy(device, inputs[1], ViewMut { geometry: inner(&out.geometry)?, ..out })
    });
    Ok(Outcome {
        results: vec![result],
        dependences,
        effect: Effect { origin: Origin::Moved, ..Effect::default() },
    })
}
