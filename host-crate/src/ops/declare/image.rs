//! What all filters and resizes share: types, missing samples, alpha, and a border that is not finite.
//!
//! An operation describes its kernels in an [`ImageWork`], and gets these nodes around them, where its call needs them:
//!
//! ```text
//! input ─> convert, or NaN for ─> black for ─> pad ─> kernels ─> crop ─> convert, or the no-data ─> result
//!          missing samples        invisible                              value for NaN
//! ```

use super::{
    cost::Cost,
    dataflow::{Dataflow, Value},
    invocation::Invocation,
    layout::{ImageAxes, run_on_samples},
    outcome::{Dependence, Effect, Halo, Origin, Outcome},
    parameter::{Domain, Kind, Parameter},
    promotion::{Arithmetic, unrounded},
};
use crate::{
    error::Result,
    ops::{border::Border, missing::Missing},
    runtime::Device,
    spec::number::DType,
    tensor::{Form, Geometry, IntoViewMut, Shape, View, ViewMut},
};

pub const AXES: Parameter = Parameter::new(
    "axes",
    Kind::Numbers(Domain::INTEGER),
    "The axes of any slices, rows and columns [default: those before the channels]",
);
pub const CHANNEL_AXIS: Parameter = Parameter::new(
    "channel_axis",
    Kind::Number(Domain::INTEGER),
    "The axis of a pixel's samples [default: the last, unless the array is grey or axes is given]",
);
pub const BORDER: Parameter =
    Parameter::new("border", Kind::Border, "replicate, symmetric, reflect101, wrap, constant or constant=V")
        .option("MODE");
pub const CONSTANT: Parameter = Parameter::new(
    "constant",
    Kind::Number(Domain::Any),
    "The value of a constant border, if it need not be finite",
);
pub const TYPE: Parameter = Parameter::new(
    "type",
    Kind::Type,
    "The result's type. Values are not rescaled; integers round and saturate [default: the input's]",
)
.option("TYPE");
pub const MISSING: Parameter = Parameter::new(
    "missing",
    Kind::Number(Domain::Any),
    "A no-data value, or nan. Such samples never mix into valid results, and holes stay holes",
);
pub const OPACITY: Parameter = Parameter::new(
    "opacity",
    Kind::Choice(&[
        ("none", "The last channel is like the others"),
        ("straight", "It is alpha, and invisible pixels may have colours"),
        ("premultiplied", "It is alpha, by which the colours have been multiplied"),
    ]),
    "What the last of two or four channels is. The default of alpha follows from it",
)
.default("none");
/// For an operation that is no weighted sum.
pub const ALPHA: Parameter = Parameter::new(
    "alpha",
    Kind::Choice(&[("independent", "Alpha is one more channel"), ("keep", "Alpha stays as it is")]),
    "[default: independent, but the invisible pixels of an image count as black]",
)
.option("ALPHA");

/// The float copies that an operation on data with missing samples may take.
const COPIES_FOR_MISSING: usize = 5;

/// What the last channel is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opacity {
    None,
    Straight,
    Premultiplied,
}

/// What happens to the last of two or four channels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AlphaMode {
    Independent,
    /// The kernels weigh the colours by it.
    Weighted,
    /// It is copied from the input.
    Keep,
    /// It is independent, but invisible pixels count as black, so that no hidden colour appears where alpha grows.
    Blackened,
}

impl Invocation<'_> {
    pub fn opacity(&self) -> Opacity {
        match self.text("opacity") {
            Some("straight") => Opacity::Straight,
            Some("premultiplied") => Opacity::Premultiplied,
            _ => Opacity::None,
        }
    }

    /// The mode that the call names, or else `usual` if the image has alpha for which that mode is meant.
    pub fn alpha_mode(&self, axes: &ImageAxes, usual: AlphaMode) -> AlphaMode {
        let has_alpha = axes.channel.is_some_and(|axis| matches!(self.inputs[0].shape()[axis], 2 | 4));
        match (self.text("alpha"), self.opacity(), usual) {
            _ if !has_alpha => AlphaMode::Independent,
            (Some("weighted"), ..) => AlphaMode::Weighted,
            (Some("keep"), ..) => AlphaMode::Keep,
            (None, Opacity::Straight, _) | (None, Opacity::Premultiplied, AlphaMode::Keep) => usual,
            _ => AlphaMode::Independent,
        }
    }

    /// The border that the call names with `border` and `constant`.
    pub fn border(&self) -> Option<Border> {
        self.parsed("border").map(|border| self.with_constant(border))
    }

    pub fn with_constant(&self, border: Border) -> Border {
        border.fill().and(self.number("constant")).map_or(border, Border::Constant)
    }

    /// The type that the call asks for, or else its input's.
    pub fn result_type(&self) -> DType {
        self.parsed("type").unwrap_or(self.inputs[0].dtype())
    }
}

/// An operation from one array of images to another.
pub struct ImageWork {
    pub arithmetic: Arithmetic,
    /// `None` if the kernels take any axes as they are.
    pub axes: Option<ImageAxes>,
    /// The most channels that the kernels take, or `None` if the channels of a pixel affect each other.
    pub independent_channels: Option<usize>,
    pub alpha: AlphaMode,
    /// Each axis that is filtered, with the halo and the border there.
    pub windows: Vec<(usize, Halo, Border)>,
    /// Each axis that is resampled, with its new length.
    pub lengths: Vec<(usize, usize)>,
    pub gives: DType,
    /// About how many float copies of the input the kernels take as scratch.
    pub copies: usize,
    pub effect: Effect,
}

impl ImageWork {
    /// One that computes each channel by itself, and filters no axis yet.
    pub fn new(arithmetic: Arithmetic, axes: Option<ImageAxes>, gives: DType) -> Self {
        let origin = if arithmetic == Arithmetic::Selection { Origin::Selected } else { Origin::Computed };
        let takes_volumes = axes.as_ref().is_some_and(|axes| axes.spatial.len() == 3);
        Self {
            arithmetic,
            axes,
            independent_channels: Some(usize::MAX),
            alpha: AlphaMode::Independent,
            windows: Vec::new(),
            lengths: Vec::new(),
            gives,
            copies: 0,
            effect: Effect { origin, takes_volumes, ..Effect::default() },
        }
    }

    /// The border that the kernels get. A constant that they cannot take is padded around the input, and never read.
    pub fn kernel_border(arithmetic: Arithmetic, border: Border) -> Border {
        let is_padded = |fill: f64| fill.is_nan() || (fill.is_infinite() && arithmetic == Arithmetic::Linear);
        if border.fill().is_some_and(is_padded) { Border::Constant(0.0) } else { border }
    }

    /// Adds the nodes. `cost` is given the form that the kernels take, and `run` is those kernels.
    pub fn expand(
        self,
        call: &mut Invocation,
        input: Value,
        cost: impl FnOnce(Form) -> Cost,
        run: impl Fn(&Device, View, ViewMut, Option<Missing>) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Outcome> {
        let missing = call.number("missing").map(Missing::new);
        missing.map(|missing| missing.marker_for(self.gives)).transpose()?;
        let (flow, from, padding) = (&mut *call.flow, input.dtype(), self.padding(input));
        let constant = self.windows.iter().map(|&(.., border)| border).find(|border| border.fill().is_some());
        let mut types = self.arithmetic.kernel_types(from, self.gives, constant.unwrap_or_default());
        // A conversion could lose the no-data value, so missing samples cross it as NaN.
        let is_converted =
            types != [from, self.gives] || padding.is_some() || self.alpha == AlphaMode::Blackened;
        let decoded =
            missing.filter(|missing| is_converted && !(missing.value().is_nan() && from.is_float()));
        if decoded.is_some() || padding.is_some() {
            types = [unrounded(from, if from == self.gives { DType::F32 } else { self.gives }); 2];
        }

        let mut samples = match decoded {
            Some(missing) => {
                flow.elementwise(&[input], types[0], 4, move |inputs| Ok(missing.decoded(&inputs[0], from)))?
            }
            None => flow.converted(input, types[0])?,
        };
        if let (AlphaMode::Blackened, Some(channel)) = (self.alpha, self.channel()) {
            samples = blackened(flow, samples, channel)?;
        }
        if let Some((margins, fill)) = &padding {
            samples = padded(flow, samples, margins, *fill)?;
        }

        let mut shape = samples.shape().to_vec();
        self.lengths.iter().for_each(|&(axis, len)| shape[axis] = len);
        let form = Form { dtype: types[1], shape: Shape::new(&shape)? };
        let cost = cost(samples.form).times(if missing.is_some() { 2.0 } else { 1.0 });
        let kernels = self.kernels(if decoded.is_some() { Some(Missing::NAN) } else { missing }, run);
        let mut result = flow.pass(&[samples], form, cost, kernels);
        let copies = self.copies + if missing.is_some() { COPIES_FOR_MISSING } else { 0 };
        flow.declare_scratch(samples.elements().saturating_mul(copies * Missing::float_for(types[0]).size()));

        if let Some((margins, _)) = padding {
            result = flow.view(result, move |geometry| interior(geometry, &margins))?;
        }
        let gives = self.gives;
        let result = match decoded {
            Some(missing) => flow
                .elementwise(&[result], gives, 8, move |inputs| missing.encoded(inputs[0].clone(), gives))?,
            None => rounded(flow, result, gives)?,
        };
        Ok(Outcome { effect: self.effect, ..Outcome::new(result, self.dependences(input)) })
    }

    fn channel(&self) -> Option<usize> {
        self.axes.as_ref()?.channel
    }

    /// The margin along each axis and its value, if the kernels cannot make the border themselves.
    fn padding(&self, input: Value) -> Option<(Vec<usize>, f64)> {
        let (mut margins, mut fill) = (vec![0; input.shape().len()], None);
        for &(axis, halo, border) in &self.windows {
            if halo.len > 0 && Self::kernel_border(self.arithmetic, border) != border {
                (margins[axis], fill) = (halo.len, border.fill());
            }
        }
        fill.filter(|_| input.elements() > 0).map(|fill| (margins, fill))
    }

    /// `run`, on arrays whose axes are in any order.
    fn kernels<F: Fn(&Device, View, ViewMut, Option<Missing>) -> Result<()>>(
        &self,
        missing: Option<Missing>,
        run: F,
    ) -> impl Fn(&Device, &[View], ViewMut) -> Result<()> + use<F> {
        let (axes, alpha) = (self.axes.clone(), self.alpha);
        let independent_channels = self.independent_channels.filter(|_| alpha != AlphaMode::Weighted);
        move |device: &Device, inputs: &[View], mut dst: ViewMut| {
            let (src, run) = (inputs[0], |src: View, dst: ViewMut| run(device, src, dst, missing));
            let Some(axes) = &axes else { return run(src, dst) };
            let all = (&mut dst).into_view_mut()?;
            match independent_channels {
                Some(most) => run_on_samples(&axes.spatial, most, device, src, all, &run)?,
                None => axes.run_on_pixels(device, src, all, &run)?,
            }
            let (AlphaMode::Keep, Some(channel)) = (alpha, axes.channel) else { return Ok(()) };
            let last = src.shape()[channel] - 1;
            device.expr(src.select(channel, last)?).eval_into(dst.select(channel, last)?)
        }
    }

    fn dependences(&self, input: Value) -> Vec<Dependence> {
        let mut dependences = Dependence::points(input);
        for &(axis, halo, _) in &self.windows {
            dependences[axis] = Dependence::Window { axis, halo };
        }
        let mixes_channels = self.independent_channels.is_none() || self.alpha != AlphaMode::Independent;
        self.channel()
            .filter(|_| mixes_channels)
            .into_iter()
            .for_each(|axis| dependences[axis] = Dependence::Line { axis });
        self.lengths.iter().for_each(|&(axis, _)| dependences[axis] = Dependence::Whole);
        dependences
    }
}

/// The nearest samples of the type `gives`. A `bool` is true if its value rounds to 1 or more, since a plain conversion
/// would make a blurred mask grow by the blur's whole radius.
fn rounded(flow: &mut Dataflow, values: Value, gives: DType) -> Result<Value> {
    let is_truth = gives == DType::Bool && values.dtype() != gives;
    let levels = if is_truth { flow.converted(values, DType::U8)? } else { values };
    flow.converted(levels, gives)
}

/// With 0 in every channel of a pixel whose last channel is 0.
fn blackened(flow: &mut Dataflow, image: Value, channel: usize) -> Result<Value> {
    let last = image.shape()[channel] - 1;
    let alpha = flow.view(image, move |geometry| geometry.slice(channel, last..))?;
    flow.elementwise(&[image, alpha], image.dtype(), 3, |inputs| Ok(inputs[1].clone().choose(&inputs[0], 0)))
}

/// With `margins` of `fill` on both sides of each axis.
fn padded(flow: &mut Dataflow, input: Value, margins: &[usize], fill: f64) -> Result<Value> {
    let lengths: Vec<usize> =
        input.shape().iter().zip(margins).map(|(len, margin)| len + 2 * margin).collect();
    let form = Form { shape: Shape::new(&lengths)?, ..input.form };
    let widths: Vec<[usize; 2]> = margins.iter().map(|&margin| [margin; 2]).collect();
    Ok(flow.pass(&[input], form, Cost::of_passes(2, form.shape.elements()), move |device, inputs, dst| {
        device.pad_into(inputs[0], &widths, Border::Constant(fill), dst)
    }))
}

fn interior(geometry: &Geometry, margins: &[usize]) -> Result<Geometry> {
    let crop = |whole: Geometry, (axis, &margin): (usize, &usize)| {
        whole.slice(axis, margin..whole.shape[axis] - margin)
    };
    margins.iter().enumerate().try_fold(*geometry, crop)
}
