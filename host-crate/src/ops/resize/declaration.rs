//! `resize` and `resize_batch`, for every interface.

use super::{
    description::{Crop, Resize, Resizer},
    fit::FittedResize,
};
use crate::{
    error::{Error, Result, ensure, error},
    exec,
    ops::{
        declare::{
            AXES, AlphaMode, Arithmetic, CHANNEL_AXIS, Cost, Declaration, Domain, ImageAxes, ImageWork,
            Invocation, Kind, MISSING, OPACITY, Origin, Outcome, Parameter, TYPE, Value,
        },
        image::Alpha,
    },
    runtime::fallible,
    spec::number::DType,
    tensor::{Form, Geometry, IntoViewMut, Shape, View, ViewMut},
};

/// The seconds of one CPU thread for a byte in or out, for each tap on a sample in or out, and for the weights of one
/// row or column.
const CPU_BYTE: f64 = 0.5e-9;
const CPU_TAP: f64 = 0.2e-9;
const CPU_WEIGHTS: f64 = 6e-9;

const SIZE: Parameter =
    Parameter::new("size", Kind::PerAxis(Domain::LENGTH), "Exactly this size").option("W,H");
const METHOD: Parameter = Parameter::new(
    "method",
    Kind::Choice(&[
        ("nearest", "The pixel under each result's centre"),
        ("box", "The mean of the pixels that each result covers"),
        ("bilinear", "A triangle filter"),
        ("bicubic", "A cubic filter"),
        ("lanczos", "A Lanczos filter of three lobes"),
    ]),
    "All but nearest antialias",
)
.default("lanczos")
.option("METHOD");
const CROP: Parameter =
    Parameter::new("crop", Kind::Array, "The part to show, as Pillow's box: left, top, right, bottom");

pub static RESIZE: Declaration = Declaration {
    name: "resize",
    summary: "Resize images or arrays, as Pillow does",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        SIZE,
        Parameter::new(
            "fit",
            Kind::PerAxis(Domain::LENGTH),
            "As large as fits within this, with the same aspect, but never larger than it was",
        )
        .option("W,H"),
        Parameter::new("scale", Kind::Number(Domain::Positive), "This many times as wide and as high")
            .option("F"),
        METHOD,
        CROP,
        Parameter::new(
            "alpha",
            Kind::Choice(&[
                ("weighted", "An invisible pixel lends no colour to its neighbours"),
                ("independent", "Alpha is one more channel"),
            ]),
            "[default: weighted for images, and independent for arrays]",
        )
        .option("ALPHA"),
        OPACITY,
        AXES,
        CHANNEL_AXIS,
        TYPE,
        MISSING,
    ],
    command: Some(
        "ironwarp resize photo.jpg --fit 800,600        writes photo.resize.jpg\n\
        ironwarp resize mask.png --scale 4 --method nearest -o large.png",
    ),
    expand: |call| {
        let crop = call.numbers("crop").map(crops).transpose()?;
        ensure!(crop.as_ref().is_none_or(|all| all.len() == 1), InvalidArgument, "a resize takes one crop");
        resize(call, call.inputs[0], crop.map(|all| all[0]))
    },
};

pub static RESIZE_BATCH: Declaration = Declaration {
    name: "resize_batch",
    summary: "Resize images of any sizes, each with its own crop, to one batch",
    inputs: 1..=usize::MAX,
    takes_numbers: false,
    parameters: &[
        SIZE.required(),
        METHOD,
        CROP.help("A row of left, top, right and bottom for each image"),
        AXES,
        TYPE,
        MISSING,
    ],
    command: None,
    expand: batch,
};

fn crops(numbers: &[f64]) -> Result<Vec<Crop>> {
    let (boxes, rest) = numbers.as_chunks();
    ensure!(rest.is_empty(), InvalidArgument, "a crop is four numbers: left, top, right and bottom");
    let crop = |&[left, top, right, bottom]: &[f64; 4]| Crop {
        x: left,
        y: top,
        width: right - left,
        height: bottom - top,
    };
    Ok(boxes.iter().map(crop).collect())
}

/// The height and width of the result, for an image of the size `from`.
fn target(call: &Invocation, from: [usize; 2]) -> Result<[usize; 2]> {
    let scaled = |factor: f64| from.map(|len| ((len as f64 * factor).round() as usize).max(1));
    match (call.per_axis("size", 2)?, call.per_axis("fit", 2)?, call.number("scale")) {
        (Some(size), None, None) => Ok([size[0] as usize, size[1] as usize]),
        (None, Some(fit), None) => {
            Ok(scaled((fit[0] / from[0] as f64).min(fit[1] / from[1] as f64).min(1.0)))
        }
        (None, None, Some(factor)) => Ok(scaled(factor)),
        _ => Err(error!(InvalidArgument, "a resize takes exactly one of `size`, `fit` and `scale`")),
    }
}

/// The resizer for `input`, whose rows and columns are `axes`, or why it refuses that input.
fn resizer(call: &Invocation, input: Value, axes: &ImageAxes, crop: Option<Crop>) -> Result<Resizer> {
    let from = [0, 1].map(|side| input.shape()[axes.spatial[side]]);
    let resizer = Resizer::new(target(call, from)?, call.parsed("method").unwrap_or_default())?;
    let resizer = crop.map_or(resizer, |crop| resizer.with_crop(crop));
    FittedResize::new(&resizer, Form { dtype: DType::U8, shape: Shape::new(&from)? }).map(|_| resizer)
}

fn cost(from: Form, axes: &ImageAxes, resizer: &Resizer) -> Cost {
    let size = resizer.size();
    // The filter's width, in pixels of the coarser grid.
    let taps = match resizer.method() {
        Resize::Lanczos => 6.0,
        Resize::Bicubic => 4.0,
        Resize::Bilinear => 2.0,
        Resize::Box => 1.0,
        Resize::Nearest => 0.0,
    };
    let sides = [0, 1].map(|side| from.shape[axes.spatial[side]]);
    let growth = (size[0] as f64 / sides[0] as f64) * (size[1] as f64 / sides[1] as f64);
    Cost::by_count(CPU_BYTE * (1.0 + growth), from.bytes())
        + Cost::by_count(CPU_TAP * taps * (1.0 + growth), from.shape.elements())
        + Cost::by_count(CPU_WEIGHTS, sides[0].max(size[0]) + sides[1].max(size[1]))
}

fn resize(call: &mut Invocation, input: Value, crop: Option<Crop>) -> Result<Outcome> {
    let axes = ImageAxes::of(call, 2)?;
    let resizer = resizer(call, input, &axes, crop)?;
    let is_nearest = resizer.method() == Resize::Nearest;
    let alpha = match call.alpha_mode(&axes, AlphaMode::Weighted) {
        AlphaMode::Weighted if is_nearest => AlphaMode::Independent,
        mode => mode,
    };
    let weighing = if alpha == AlphaMode::Weighted { Alpha::Weighted } else { Alpha::Independent };
    let resizer = resizer.with_alpha(weighing);
    let moves_labels = is_nearest && input.dtype().is_wide_integer();
    let arithmetic = if is_nearest { Arithmetic::Selection } else { Arithmetic::Rounded };
    let mut work = ImageWork {
        independent_channels: Some(if moves_labels { 1 } else { Resizer::MAX_CHANNELS }),
        alpha,
        lengths: axes.spatial.iter().copied().zip(resizer.size()).collect(),
        ..ImageWork::new(arithmetic, Some(axes.clone()), call.result_type())
    };
    work.effect.origin = if is_nearest { Origin::Moved } else { Origin::Computed };
    work.expand(
        call,
        input,
        |form| cost(form, &axes, &resizer),
        move |device, src, dst, missing| {
            if !src.dtype().is_wide_integer() {
                return device.resize_valid(src, dst, &resizer, missing);
            }
            let (from, to) = (as_channels(&src.geometry)?, as_channels(&dst.geometry)?);
            let src = View { dtype: DType::U16, geometry: from, ..src };
            device.resize(src, ViewMut { dtype: DType::U16, geometry: to, ..dst }, &resizer)
        },
    )
}

/// Grey images of 64-bit samples as images of four 16-bit channels, which `nearest` moves bit for bit.
fn as_channels(images: &Geometry) -> Result<Geometry> {
    let without_channel =
        if images.shape.len() > 2 { images.select(images.shape.len() - 1, 0)? } else { *images };
    without_channel.split_elements(size_of::<u64>() / size_of::<u16>())
}

fn batch(call: &mut Invocation) -> Result<Outcome> {
    let (inputs, axes, gives) = (call.inputs, ImageAxes::of(call, 2)?, call.result_type());
    fallible::probe_batch(inputs.len())?;
    let crops: Vec<Option<Crop>> = match call.numbers("crop").map(crops).transpose()? {
        Some(crops) => crops.into_iter().map(Some).collect(),
        None => vec![None; inputs.len()],
    };
    ensure!(
        crops.len() == inputs.len(),
        Mismatch,
        "there are {} crops for {} images",
        crops.len(),
        inputs.len()
    );
    for (index, (&input, &crop)) in inputs.iter().zip(&crops).enumerate() {
        check_alike(input, inputs[0], &axes)
            .and_then(|()| resizer(call, input, &axes, crop))
            .map_err(|why| Error::new(why.kind(), format!("image {index} of the batch: {why}")))?;
    }

    let resizer = resizer(call, inputs[0], &axes, None)?;
    let mut shape = [&[inputs.len()], inputs[0].shape()].concat();
    (shape[1 + axes.spatial[0]], shape[1 + axes.spatial[1]]) = resizer.size().into();
    let shape = Shape::new(&shape)?;
    let channels: usize = inputs[0].shape()[2..].iter().product();
    let takes_one_launch = axes.spatial == [0, 1]
        && channels <= Resizer::MAX_CHANNELS
        && call.number("missing").is_none()
        && gives != DType::Bool
        && !inputs[0].dtype().is_wide_integer();
    let result = if takes_one_launch {
        let [dtype, _] = Arithmetic::Rounded.kernel_types(inputs[0].dtype(), gives, Default::default());
        let images: Vec<Value> =
            inputs.iter().map(|&input| call.flow.converted(input, dtype)).collect::<Result<_>>()?;
        let cost = images.iter().map(|image| cost(image.form, &axes, &resizer)).sum();
        let batch = call.flow.pass(&images, Form { dtype, shape }, cost, move |device, images, out| {
            device.resize_batch_into(
                &images.iter().copied().zip(crops.iter().copied()).collect::<Vec<_>>(),
                &resizer,
                out,
            )
        });
        call.flow.converted(batch, gives)?
    } else {
        let one = |(&input, &crop): (&Value, &Option<Crop>)| Ok(resize(call, input, crop)?.results[0]);
        let images: Vec<Value> = inputs.iter().zip(&crops).map(one).collect::<Result<_>>()?;
        call.flow.pass(
            &images,
            Form { dtype: gives, shape },
            Cost::of_passes(2, shape.elements()),
            |device, images, mut out| {
                images.iter().enumerate().try_for_each(|(index, &image)| {
                    exec::copy(device, image, (&mut out).into_view_mut()?.select(0, index)?)
                })
            },
        )
    };
    Ok(Outcome::of_whole(vec![result], inputs))
}

fn check_alike(image: Value, first: Value, axes: &ImageAxes) -> Result<()> {
    let shape = image.shape();
    ensure!(
        matches!(shape.len(), 2 | 3),
        InvalidArgument,
        "the shape {shape:?} is not rows, columns and any channels"
    );
    let agrees = |axis: usize| axes.spatial.contains(&axis) || shape[axis] == first.shape()[axis];
    ensure!(
        image.dtype() == first.dtype() && shape.len() == first.shape().len() && (0..shape.len()).all(agrees),
        Mismatch,
        "it is {} {shape:?}, but image 0 is {} {:?}; a batch has one type and one number of channels",
        image.dtype(),
        first.dtype(),
        first.shape()
    );
    Ok(())
}
