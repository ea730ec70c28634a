//! `separable` and `correlate`: linear filters along any axes of an array.

use super::{
    super::{stencil::Stencil, taps::Taps},
    cost::cost,
};
use crate::{
    error::{Result, ensure},
    ops::{
        border::Border,
        declare::{
            AXES, Arithmetic, BORDER, CONSTANT, Declaration, Domain, Halo, ImageWork, Invocation, Kind,
            Outcome, Parameter, TYPE,
        },
    },
};

const ANCHOR: Parameter = Parameter::new(
    "anchor",
    Kind::PerAxis(Domain::INDEX),
    "How many weights lie before each output along each axis [default: half of them]",
);

pub static SEPARABLE: Declaration = Declaration {
    name: "separable",
    summary: "Correlate along each of any axes with its own weights, and round once",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        AXES.help("The axes to filter").required(),
        Parameter::new(
            "weights",
            Kind::Numbers(Domain::Any),
            "Those of the first axis, then those of the next, and so on",
        )
        .required(),
        Parameter::new(
            "taps",
            Kind::PerAxis(Domain::LENGTH),
            "How many weights each axis has [default: equally many]",
        ),
        ANCHOR,
        BORDER
            .kind(Kind::Text)
            .help("One border for all axes, or one for each, with commas between")
            .default("replicate"),
        CONSTANT,
        TYPE,
    ],
    command: None,
    expand: separable,
};

pub static CORRELATE: Declaration = Declaration {
    name: "correlate",
    summary: "Correlate with a kernel that has an axis for each of the array's",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new(
            "weights",
            Kind::Array,
            "The kernel. Axes that it lacks at the front are not filtered",
        )
        .required(),
        ANCHOR,
        BORDER.default("replicate"),
        CONSTANT,
        TYPE,
    ],
    command: None,
    expand: correlate,
};

fn separable(call: &mut Invocation) -> Result<Outcome> {
    let input = call.inputs[0];
    let axes = call.axes("axes", input.shape().len())?.unwrap_or_default();
    let mut weights = call.numbers("weights").unwrap_or_default();
    let equally_many = || vec![(weights.len() / axes.len().max(1)) as f64; axes.len()];
    let (counts, anchors) = (
        call.per_axis("taps", axes.len())?.unwrap_or_else(equally_many),
        call.per_axis("anchor", axes.len())?,
    );
    let (needed, given) = (counts.iter().sum::<f64>(), weights.len());
    ensure!(needed == given as f64, Mismatch, "these axes need {needed} weights in all, not {given}");
    let borders: Vec<Border> = call
        .text("border")
        .unwrap_or_default()
        .split(',')
        .map(|name| name.trim().parse())
        .collect::<Result<_>>()?;
    ensure!(
        borders.len() == 1 || borders.len() == axes.len(),
        InvalidArgument,
        "there are {} borders for {} axes",
        borders.len(),
        axes.len()
    );

    let mut work = ImageWork::new(Arithmetic::Linear, None, call.result_type());
    let mut taps: Vec<(usize, Taps)> = Vec::new();
    for (index, &axis) in axes.iter().enumerate() {
        let (own, border) =
            (weights.split_off(..counts[index] as usize), call.with_constant(borders[index % borders.len()]));
        let own = Taps::new(own.unwrap_or_default())?
            .with_border(ImageWork::kernel_border(Arithmetic::Linear, border));
        let own = anchors.iter().try_fold(own, |own, anchors| own.with_anchor(anchors[index] as usize))?;
        work.windows.push((axis, Halo::of_window(own.weights().len(), own.anchor(), border), border));
        taps.push((axis, own));
    }
    let mut window: Vec<(usize, usize)> =
        taps.iter().map(|(axis, own)| (*axis, own.weights().len())).collect();
    window.sort_unstable();
    work.copies = axes.len().saturating_sub(2).min(2);
    work.expand(
        call,
        input,
        |form| cost(form, &window, true),
        move |device, src, dst, _| device.filter_along(src, dst, &taps),
    )
}

fn correlate(call: &mut Invocation) -> Result<Outcome> {
    let (input, border) = (call.inputs[0], call.border().unwrap_or_default());
    let ((own, weights), count) = (call.array("weights").unwrap_or_default(), input.shape().len());
    ensure!(
        own.len() <= count,
        Mismatch,
        "weights of the shape {own:?} have more axes than {:?}",
        input.shape()
    );
    let shape = [&vec![1; count - own.len()], own].concat();
    let centre = || shape.iter().map(|len| len / 2).collect();
    let whole = |anchor: Vec<f64>| anchor.into_iter().map(|before| before as usize).collect();
    let anchor: Vec<usize> = call.per_axis("anchor", count)?.map_or_else(centre, whole);
    let stencil = Stencil::new(&shape, weights)?.with_anchor(&anchor)?;
    let stencil = stencil.with_border(ImageWork::kernel_border(Arithmetic::Linear, border));

    let window: Vec<(usize, usize)> =
        shape.iter().copied().enumerate().filter(|&(_, taps)| taps > 1).collect();
    let work = ImageWork {
        windows: window
            .iter()
            .map(|&(axis, taps)| (axis, Halo::of_window(taps, anchor[axis], border), border))
            .collect(),
        // The sum so far, one plane's share of it, and the padded source.
        copies: if window.len() > 2 { 3 } else { 0 },
        ..ImageWork::new(Arithmetic::Linear, None, call.result_type())
    };
    work.expand(
        call,
        input,
        |form| cost(form, &window, false),
        move |device, src, dst, _| device.correlate(src, dst, &stencil),
    )
}
