//! `median`, `dilate`, `erode`, `open`, `close` and the general `rank`, for every interface.

use super::{any_axes, description::RankFilter, footprint::Footprint};
use crate::{
    error::Result,
    ops::{
        border::Border,
        declare::{
            ALPHA, AXES, AlphaMode, Arithmetic, BORDER, CHANNEL_AXIS, CONSTANT, Declaration, Domain, Halo,
            ImageAxes, ImageWork, Invocation, Kind, MISSING, OPACITY, Outcome, Parameter, TYPE,
        },
        range::ValueRange,
    },
    spec::number::DType,
    tensor::Form,
};

const WINDOW: &[Parameter] = &[
    Parameter::new(
        "size",
        Kind::PerAxis(Domain::LENGTH),
        "The window's size, up to 101. With three numbers it filters a stack as a volume, and each is up to 15",
    )
    .required()
    .option("K|KX,KY|KX,KY,KZ"),
    Parameter::new(
        "shape",
        Kind::Choice(&[("box", "The whole window"), ("disk", "The disk, ellipse or ball within it. Its sizes are odd")]),
        "The part of the window that counts",
    )
    .default("box")
    .option("SHAPE"),
    BORDER.default("replicate"),
    CONSTANT,
    ALPHA,
    OPACITY,
    AXES,
    CHANNEL_AXIS,
    TYPE,
    MISSING,
];

const fn on_window(
    name: &'static str,
    summary: &'static str,
    examples: &'static str,
    expand: fn(&mut Invocation) -> Result<Outcome>,
) -> Declaration {
    Declaration {
        name,
        summary,
        inputs: 1..=1,
        takes_numbers: false,
        parameters: WINDOW,
        command: Some(examples),
        expand,
    }
}

pub static MEDIAN: Declaration = on_window(
    "median",
    "Take the median of each window, which removes specks and keeps edges",
    "ironwarp median scan.png --size 5\nironwarp median stack.tif --size 5,5,3",
    |call| expand(call, RankFilter::median),
);
pub static DILATE: Declaration =
    on_window("dilate", "Take the maximum of each window, so that bright things grow", "", |call| {
        expand(call, RankFilter::dilation)
    });
pub static ERODE: Declaration =
    on_window("erode", "Take the minimum of each window, so that bright things shrink", "", |call| {
        expand(call, RankFilter::erosion)
    });
pub static OPEN: Declaration = on_window(
    "open",
    "Erode and then dilate, which removes small bright things",
    "ironwarp open cells.tif --size 31 --shape disk -o background.tif",
    |call| expand(call, RankFilter::opening),
);
pub static CLOSE: Declaration =
    on_window("close", "Dilate and then erode, which fills small dark things", "", |call| {
        expand(call, RankFilter::closing)
    });

pub static RANK: Declaration = Declaration {
    name: "rank",
    summary: "Any rank of any window, along any axes. The least or greatest of a box may have any size",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new("rank", Kind::Number(Domain::INTEGER), "0 is the least sample, and -1 the greatest")
            .required(),
        Parameter::new("size", Kind::PerAxis(Domain::LENGTH), "The window's length along each of the axes")
            .required(),
        AXES.help("The axes of the window [default: all]"),
        Parameter::new(
            "footprint",
            Kind::Array,
            "Other than 0 where the window counts, in row-major order [default: all]",
        ),
        Parameter::new(
            "anchor",
            Kind::PerAxis(Domain::INDEX),
            "How many cells lie before each output [default: half]",
        ),
        BORDER.default("replicate"),
        CONSTANT,
        TYPE,
    ],
    command: None,
    expand: any_axes::expand,
};

/// A constant border is a sample, and so is rounded to the samples' type, whatever type the result has.
fn in_samples(border: Border, dtype: DType) -> Border {
    let range = ValueRange::of(dtype);
    let fill = border.fill().filter(|fill| fill.is_finite() && !dtype.is_float());
    fill.map_or(border, |fill| {
        Border::Constant(fill.round_ties_even().clamp(range.least(), range.greatest()))
    })
}

fn expand(call: &mut Invocation, describe: fn(Footprint) -> RankFilter) -> Result<Outcome> {
    let count = ["size", "axes"]
        .iter()
        .filter_map(|name| call.numbers(name))
        .map(<[f64]>::len)
        .fold(2, usize::max)
        .min(3);
    let size: Vec<usize> =
        call.per_axis("size", count)?.into_iter().flatten().map(|len| len as usize).collect();
    let footprint =
        if call.text("shape") == Some("disk") { Footprint::disk(&size) } else { Footprint::full(&size) }?;
    let (axes, border) =
        (ImageAxes::of(call, count)?, in_samples(call.border().unwrap_or_default(), call.inputs[0].dtype()));
    let filter = describe(footprint).with_border(ImageWork::kernel_border(Arithmetic::Selection, border));
    let halo = |len: usize| Halo::new(filter.stages().count() * (len / 2), border);
    let work = ImageWork {
        alpha: call.alpha_mode(&axes, AlphaMode::Blackened),
        windows: axes.spatial.iter().zip(size).map(|(&axis, len)| (axis, halo(len), border)).collect(),
        ..ImageWork::new(Arithmetic::Selection, Some(axes), call.result_type())
    };
    let per_byte = filter.cost_for_byte();
    work.expand(
        call,
        call.inputs[0],
        |form: Form| per_byte.times(form.bytes() as f64),
        move |device, src, dst, missing| device.rank_filter_valid(src, dst, &filter, missing),
    )
}
