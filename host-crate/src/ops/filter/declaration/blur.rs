//! `blur`, `blur_each` and `sharpen`: the filters that are made of a Gaussian.

use super::{
    super::{
        description::Filter,
        gaussian::{Gaussian, Like},
    },
    cost::cost,
    images::{self, HOLDING_TYPE, Purpose, WEIGHTED_ALPHA},
};
use crate::{
    error::{Result, ensure},
    ops::{
        declare::{
            ALPHA, AXES, AlphaMode, Arithmetic, BORDER, CHANNEL_AXIS, CONSTANT, Declaration, Domain,
            ImageAxes, ImageWork, Invocation, Kind, MISSING, OPACITY, Outcome, Parameter, TYPE,
        },
        missing::Missing,
    },
    runtime::{Device, fallible},
    spec::number::DType,
    tensor::{IntoViewMut, View, ViewMut},
};
use std::iter;

pub static BLUR: Declaration = Declaration {
    name: "blur",
    summary: "Gaussian blur of images or arrays",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new(
            "sigma",
            Kind::PerAxis(Domain::NonNegative),
            "The standard deviation in pixels; 0 leaves an axis alone, but not with `like` opencv. A third blurs a stack as a \
            volume [default: 2, or 0.5 with `like` matlab]",
        )
        .option("S|SX,SY|SX,SY,SZ"),
        Parameter::new(
            "order",
            Kind::PerAxis(Domain::INDEX),
            "Take this derivative of the blur along each axis, as SciPy does",
        )
        .default("0")
        .option("N|NX,NY[,NZ]"),
        Parameter::new("radius", Kind::PerAxis(Domain::INDEX), "[default: ceil(3 sigma), or SciPy's for a derivative]")
            .option("R|RX,RY[,RZ]"),
        Parameter::new(
            "like",
            Kind::Choice(&[("matlab", "imgaussfilt"), ("opencv", "GaussianBlur"), ("scipy", "gaussian_filter")]),
            "Take the radius and border from another library",
        )
        .option("LIKE"),
        Parameter::new(
            "sample_type",
            Kind::Type,
            "The type whose radius OpenCV takes, for samples that have been converted [default: the input's]",
        ),
        BORDER.help("replicate, symmetric, reflect101, wrap, constant or constant=V [default: replicate]"),
        CONSTANT,
        WEIGHTED_ALPHA,
        OPACITY,
        AXES,
        CHANNEL_AXIS,
        HOLDING_TYPE,
        MISSING,
    ],
    command: Some(
        "ironwarp blur photo.jpg --sigma 4        writes photo.blur.jpg\n\
        ironwarp blur photos/ -o blurred/\n\
        ironwarp blur - --like opencv < in.png > out.png",
    ),
    expand: blur,
};

pub static BLUR_EACH: Declaration = Declaration {
    name: "blur_each",
    summary: "Gaussian blur of a batch, with a sigma for each image, in one launch",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new("sigma", Kind::PerImage(Domain::NonNegative), "One for each index of the first axis")
            .required(),
        BORDER.default("replicate"),
        CONSTANT,
        AXES,
        TYPE,
        MISSING,
    ],
    command: None,
    expand: blur_each,
};

pub static SHARPEN: Declaration = Declaration {
    name: "sharpen",
    summary: "Sharpen images or arrays with an unsharp mask",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new(
            "sigma",
            Kind::PerAxis(Domain::NonNegative),
            "The standard deviation, in pixels, of the blur that is taken away. A third sharpens a stack as a volume",
        )
        .default("1")
        .option("S|SX,SY|SX,SY,SZ"),
        Parameter::new("amount", Kind::Number(Domain::Finite), "The result is a + A (a - blur a)").default("1").option("A"),
        BORDER.default("replicate"),
        CONSTANT,
        ALPHA.help("[default: keep for images, and independent for arrays]"),
        OPACITY,
        AXES,
        CHANNEL_AXIS,
        TYPE,
        MISSING,
    ],
    command: Some("ironwarp sharpen photo.jpg --sigma 2 --amount 0.5"),
    expand: sharpen,
};

/// A Gaussian of a volume if any of the call's lists has three numbers.
fn gaussian(call: &Invocation, usual_sigma: f64) -> Result<Gaussian> {
    let lengths = ["sigma", "order", "radius", "axes"].map(|name| call.numbers(name).map_or(1, <[f64]>::len));
    let count = if lengths.contains(&3) { 3 } else { 2 };
    ensure!(
        count == 2 || lengths[0] != 2,
        InvalidArgument,
        "a third `order` or `radius` needs one `sigma` for all axes, or three"
    );
    // As z, y and x. Two numbers say nothing of z.
    let along = |name: &str| -> Result<[Option<f64>; 3]> {
        let own = if call.numbers(name).is_some_and(|given| given.len() == 2) { 2 } else { count };
        let given = call.per_axis(name, own)?.unwrap_or_default();
        Ok([3, 2, 1].map(|from_end| given.len().checked_sub(from_end).map(|index| given[index])))
    };
    let [z, y, x] = along("sigma")?.map(|sigma| sigma.unwrap_or(usual_sigma));
    let [order_z, order_y, order_x] = along("order")?.map(|order| order.unwrap_or_default() as usize);
    let mut gaussian = if count == 3 { Gaussian::volume(x, y, z) } else { Gaussian::per_axis(x, y) }
        .with_orders(order_x, order_y)
        .with_depth_order(order_z);
    let [radius_z, radius_y, radius_x] = along("radius")?.map(|radius| radius.map(|radius| radius as usize));
    if let Some((x, y)) = radius_x.zip(radius_y) {
        gaussian = gaussian.with_radii(x, y);
    }
    Ok(radius_z.into_iter().fold(gaussian, Gaussian::with_depth_radius))
}

fn blur(call: &mut Invocation) -> Result<Outcome> {
    let like = call.text("like");
    let gaussian = gaussian(call, if like == Some("matlab") { 0.5 } else { 2.0 })?;
    let gaussian = match like {
        None => gaussian,
        Some("matlab") => gaussian.like(Like::Matlab),
        Some("opencv") => gaussian.like(Like::OpenCv).with_opencv_zeros(),
        Some(_) => gaussian.like(Like::SciPy),
    };
    let is_derivative = call.numbers("order").is_some_and(|orders| orders.iter().any(|&order| order > 0.0));
    ensure!(
        !is_derivative || matches!(like, None | Some("scipy")),
        InvalidArgument,
        "of the libraries for `like`, only scipy has an `order`"
    );
    // OpenCV's radius depends on the type.
    let sample_type = call.parsed("sample_type").unwrap_or(call.inputs[0].dtype());
    let filter = if sample_type == DType::U8 { gaussian.build::<u8>() } else { gaussian.build::<f32>() }?;
    ensure!(
        filter.depth().is_none() || like != Some("opencv"),
        InvalidArgument,
        "of the libraries for `like`, only matlab and scipy blur volumes"
    );
    let (purpose, usual_alpha) = if is_derivative {
        (Purpose::Difference, AlphaMode::Keep)
    } else {
        (Purpose::Blur, AlphaMode::Weighted)
    };
    images::expand(call, filter, purpose, if like.is_some() { AlphaMode::Independent } else { usual_alpha })
}

fn blur_each(call: &mut Invocation) -> Result<Outcome> {
    let (input, axes, border) = (call.inputs[0], ImageAxes::of(call, 2)?, call.border().unwrap_or_default());
    let (sigmas, shape) = (call.numbers("sigma").unwrap_or_default(), input.shape());
    ensure!(
        !axes.spatial.contains(&0) && sigmas.len() == shape[0],
        Mismatch,
        "{} sigmas are not one for each image of {shape:?}, whose rows and columns are axes {:?}",
        sigmas.len(),
        axes.spatial
    );
    let mut filters = Filter::gaussians(sigmas)?;
    let kernel_border = ImageWork::kernel_border(Arithmetic::Linear, border);
    filters.iter_mut().for_each(|filter| *filter = filter.clone().with_border(kernel_border));

    let widest = Filter::gaussian(sigmas.iter().copied().fold(0.0, f64::max))?;
    let window = images::window(&widest, &axes);
    let work = images::work(&widest, axes, border, AlphaMode::Independent, call.result_type());
    work.expand(
        call,
        input,
        |form| cost(form, &window, true),
        move |device, src, dst, missing| run_each(device, src, dst, &filters, missing),
    )
}

/// Each filter takes an equal share of the images, along the first axis.
fn run_each(
    device: &Device,
    src: View,
    mut dst: ViewMut,
    filters: &[Filter],
    missing: Option<Missing>,
) -> Result<()> {
    let images: usize = src.shape().iter().rev().skip(3).product();
    if missing.is_some() {
        let share = src.shape()[0] / filters.len();
        return filters.iter().enumerate().try_for_each(|(index, filter)| {
            let own = index * share..(index + 1) * share;
            let to = (&mut dst).into_view_mut()?.slice(0, own.clone())?;
            device.filter_valid(src.slice(0, own)?, to, filter, missing)
        });
    }
    if images == filters.len() {
        return device.filter_each(src, dst, filters);
    }
    let mut each: Vec<Filter> = fallible::with_capacity(images)?;
    each.extend(filters.iter().flat_map(|filter| iter::repeat_n(filter.clone(), images / filters.len())));
    device.filter_each(src, dst, &each)
}

fn sharpen(call: &mut Invocation) -> Result<Outcome> {
    let (amount, border) = (call.number("amount").unwrap_or_default(), call.border().unwrap_or_default());
    ensure!((amount as f32).is_finite(), InvalidArgument, "`amount` must be a finite number, not {amount:e}");
    let blur = gaussian(call, 1.0)?
        .build::<f32>()?
        .with_border(ImageWork::kernel_border(Arithmetic::Linear, border));
    let axes = ImageAxes::of(call, 2 + usize::from(blur.depth().is_some()))?;
    let (window, alpha) = (images::window(&blur, &axes), call.alpha_mode(&axes, AlphaMode::Keep));
    let mut work = images::work(&blur, axes, border, alpha, call.result_type());
    work.copies += 1;
    work.expand(
        call,
        call.inputs[0],
        |form| cost(form, &window, true),
        move |device, src, dst, missing| device.sharpen_valid(src, dst, &blur, amount, missing),
    )
}
