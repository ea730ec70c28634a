//! `bilateral`, for every interface.

use super::description::Bilateral;
use crate::{
    error::{Result, ensure},
    ops::declare::{
        ALPHA, AXES, AlphaMode, Arithmetic, BORDER, CHANNEL_AXIS, CONSTANT, Cost, Declaration, Domain, Halo,
        ImageAxes, ImageWork, Invocation, Kind, MISSING, OPACITY, Outcome, Parameter, TYPE,
    },
    tensor::Form,
};

/// The seconds of one CPU thread for one neighbour of one pixel.
const CPU_NEIGHBOUR: f64 = 0.5e-9;
const MOST_CHANNELS: usize = 4;

pub static BILATERAL: Declaration = Declaration {
    name: "bilateral",
    summary: "Blur, but not across edges, as OpenCV's bilateralFilter does",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new(
            "radius",
            Kind::Number(Domain::whole(1, Bilateral::MAX_RADIUS)),
            "Of the disk of neighbours, in pixels, up to 50",
        )
        .required()
        .option("R"),
        Parameter::new("sigma", Kind::Number(Domain::Positive), "The standard deviation of the distance, in pixels")
            .required()
            .option("S"),
        Parameter::new(
            "range",
            Kind::Number(Domain::Positive),
            "The standard deviation of the difference from the centre, in the samples' own levels, summed over the channels",
        )
        .required()
        .option("C"),
        BORDER.default("reflect101"),
        CONSTANT,
        ALPHA,
        OPACITY,
        AXES,
        CHANNEL_AXIS,
        TYPE,
        MISSING,
    ],
    command: Some("ironwarp bilateral photo.jpg --radius 4 --sigma 2 --range 30"),
    expand,
};

fn expand(call: &mut Invocation) -> Result<Outcome> {
    let (input, axes, border) = (call.inputs[0], ImageAxes::of(call, 2)?, call.border().unwrap_or_default());
    let [radius, sigma, range] =
        ["radius", "sigma", "range"].map(|name| call.number(name).unwrap_or_default());
    let (radius, channels) = (radius as usize, axes.channel.map_or(1, |axis| input.shape()[axis]));
    let blur = Bilateral::new(radius, sigma, range)?
        .with_border(ImageWork::kernel_border(Arithmetic::Rounded, border));
    ensure!(
        channels <= MOST_CHANNELS,
        InvalidArgument,
        "a bilateral blur compares pixels of up to {MOST_CHANNELS} channels, not {channels}"
    );
    let work = ImageWork {
        independent_channels: None,
        alpha: call.alpha_mode(&axes, AlphaMode::Blackened),
        windows: axes.spatial.iter().map(|&axis| (axis, Halo::new(radius, border), border)).collect(),
        ..ImageWork::new(Arithmetic::Rounded, Some(axes), call.result_type())
    };
    // A disk has about three times the square of its radius in neighbours.
    let seconds = CPU_NEIGHBOUR * (3 * radius * radius + 4) as f64;
    let cost = |form: Form| Cost::by_count(seconds, form.shape.elements() / channels.max(1));
    work.expand(call, input, cost, move |device, src, dst, missing| {
        device.bilateral_valid(src, dst, &blur, missing)
    })
}
