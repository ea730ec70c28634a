//! An expression's inputs, and how two expressions become one.

use super::{
    compile::compile,
    graph::{ExprGraph, ExprTerm},
};
use crate::{
    error::{Result, ensure, error},
    runtime::Device,
    spec::{
        number::DType,
        program::{Function, MOST_INPUTS, Program},
    },
    tensor::{Geometry, IntoView, Shape, Tensor, View},
};
use std::fmt;

/// Arithmetic on tensors that is yet to be done. All of it then takes one pass over memory.
///
/// Operators on tensors, expressions and numbers make one, and shapes broadcast as in NumPy. [`eval`](Self::eval)
/// gives its values, and [`sum`](Self::sum) and its kin reduce them without storing them.
///
/// ```
/// let device = ironwarp::Device::auto()?;
/// let (dx, dy) = (device.tensor(&[3_i16, -5])?, device.tensor(&[4_i16, 12])?);
/// let magnitude = (&dx * &dx + &dy * &dy).sqrt();
/// assert_eq!(magnitude.eval::<u8>()?.to_vec::<u8>()?, [5, 13]);
/// assert_eq!(magnitude.mean(..)?.scalar::<f64>()?, 9.0);
/// # Ok::<(), ironwarp::Error>(())
/// ```
///
/// It computes in `f32`, so nothing wraps. It computes in `f64` if an input, a cast or the result has a type that `f32`
/// cannot hold, or if a number is beyond its range. `+ - * /` and `sqrt` round as IEEE does, and the other functions are
/// within 4 units in the last place. Every device gives the same values. A number that is compared with an `f32` or
/// `f16` input is first rounded to that type, as in NumPy.
///
/// An operator cannot fail, so a fault such as shapes that do not broadcast is reported when the expression is evaluated.
/// It may have 8 different inputs and 128 different operations.
#[derive(Clone)]
#[must_use = "an expression does nothing until it is evaluated"]
pub struct Expr<'a>(Result<ExprParts<'a>>);

#[derive(Clone)]
struct ExprParts<'a> {
    /// That of the first input. Numbers alone have none.
    device: Option<Device>,
    inputs: Vec<ExprInput<'a>>,
    graph: ExprGraph,
    /// To which the inputs broadcast.
    shape: Shape,
    needs_f64: bool,
    /// A cast to `f64` adds no operation, but it is no longer only an input.
    is_cast: bool,
    /// The type of the array whose elements its values are, if it is one input or stands for a stored result.
    own_type: Option<DType>,
}

#[derive(Clone)]
enum ExprInput<'a> {
    Borrowed(View<'a>),
    Owned(Tensor),
}

impl ExprInput<'_> {
    fn view(&self) -> View<'_> {
        match self {
            Self::Borrowed(view) => *view,
            Self::Owned(tensor) => tensor.view(),
        }
    }

    fn geometry(&mut self) -> &mut Geometry {
        match self {
            Self::Borrowed(view) => &mut view.geometry,
            Self::Owned(tensor) => &mut tensor.geometry,
        }
    }
}

/// An expression, ready to run.
pub struct CompiledExpr<'a> {
    pub device: &'a Device,
    /// The type in which it computes.
    pub real: DType,
    /// `None` if the expression is only its one input.
    pub program: Option<Program>,
    views: [View<'a>; MOST_INPUTS],
    count: usize,
}

impl<'a> CompiledExpr<'a> {
    /// The expression that is only `view`.
    pub fn plain(device: &'a Device, view: View<'a>) -> Self {
        Self { device, real: DType::F64, program: None, views: [view; MOST_INPUTS], count: 1 }
    }

    /// Each has the expression's shape.
    pub fn inputs(&self) -> &[View<'a>] {
        &self.views[..self.count]
    }

    /// The type of its values.
    pub fn dtype(&self) -> DType {
        if self.program.is_some() { self.real } else { self.views[0].dtype }
    }
}

impl<'a> Expr<'a> {
    fn input(device: &Device, input: ExprInput<'a>) -> Self {
        let (shape, needs_f64) = (input.view().geometry.shape, !input.view().dtype.fits_f32());
        let (graph, own_type) = (ExprGraph::leaf(ExprTerm::Input(0)), Some(input.view().dtype));
        Self(Ok(ExprParts {
            device: Some(device.clone()),
            inputs: vec![input],
            graph,
            shape,
            needs_f64,
            is_cast: false,
            own_type,
        }))
    }

    /// The shape of its values, or the fault in it.
    pub fn shape(&self) -> Result<&[usize]> {
        self.parts().map(|parts| &*parts.shape)
    }

    /// The type of the elements that a reduction gets: `f32` or `f64`, or if it is only an input, that input's own.
    pub fn dtype(&self) -> Result<DType> {
        self.compile(None).map(|compiled| compiled.dtype())
    }

    /// With the axes in this order: `[2, 0, 1]` turns interleaved channels into planes.
    pub fn permute(self, axes: impl AsRef<[usize]>) -> Self {
        self.rearranged(&|geometry| geometry.permute(axes.as_ref()))
    }

    /// A view of its values. `rearrange` gives that view's geometry for any geometry of this shape.
    pub(crate) fn rearranged(self, rearrange: &dyn Fn(&Geometry) -> Result<Geometry>) -> Self {
        Self(self.0.and_then(|mut parts| {
            for input in &mut parts.inputs {
                *input.geometry() = rearrange(&input.geometry().broadcast(&parts.shape)?)?;
            }
            Ok(ExprParts { shape: rearrange(&Geometry::contiguous(parts.shape))?.shape, ..parts })
        }))
    }

    /// What reading its values back would give, had they been stored as `dtype`. If it `is_exact`, no rounding is added.
    pub(crate) fn stored_as(self, dtype: DType, is_exact: bool) -> Self {
        if is_exact {
            return self.holding(dtype);
        }
        Self(self.cast(dtype).0.map(|parts| ExprParts { own_type: Some(dtype), ..parts }))
    }

    /// Its one input, if it is nothing more.
    pub(crate) fn as_view(&self) -> Option<View<'_>> {
        let parts = self.0.as_ref().ok()?;
        (matches!(parts.graph.root, ExprTerm::Input(_)) && !parts.is_cast).then(|| parts.inputs[0].view())
    }

    pub(super) fn unary(self, function: Function) -> Self {
        self.change(|parts| parts.graph.apply(function, parts.graph.root))
    }

    pub(super) fn binary(self, function: Function, other: Self) -> Self {
        self.change(|parts| {
            let other = other.0?;
            parts.shape = parts.shape.broadcast(&other.shape)?;
            parts.needs_f64 |= other.needs_f64;
            parts.device = parts.device.take().or(other.device);
            let places: Vec<usize> =
                other.inputs.into_iter().map(|input| parts.place_of(input)).collect::<Result<_>>()?;
            let right = parts.graph.absorb(&other.graph, &places)?;
            parts.graph.apply(function, right)
        })
    }

    /// As [`binary`](Self::binary). A number that is compared with an input takes that input's type, so that it finds the
    /// elements which were stored from it, whichever type the rest of the expression needs.
    pub(super) fn comparison(self, function: Function, other: Self) -> Self {
        let [left, right] = [&self, &other].map(|side| side.0.as_ref().ok().and_then(|parts| parts.own_type));
        self.rounded_to(right).binary(function, other.rounded_to(left))
    }

    /// If it is a number within the range of a narrow float type, the nearest value of that type.
    pub(in crate::ops) fn rounded_to(self, dtype: Option<DType>) -> Self {
        let nearest = match (self.as_number(), dtype) {
            (Some(number), Some(DType::F16)) => Function::ToF16.apply(number, number),
            (Some(number), Some(DType::F32)) => Function::ToF32.apply(number, number),
            _ => return self,
        };
        if nearest.is_finite() && nearest != 0.0 { nearest.into() } else { self }
    }

    /// Computing in a type that holds every value of `dtype`.
    pub(super) fn holding(self, dtype: DType) -> Self {
        self.change(|parts| {
            (parts.needs_f64, parts.is_cast) = (parts.needs_f64 || !dtype.fits_f32(), true);
            Ok(())
        })
    }

    /// The number that it is, if it has no input.
    pub(super) fn as_number(&self) -> Option<f64> {
        if let ExprTerm::Constant(bits) = self.0.as_ref().ok()?.graph.root {
            Some(f64::from_bits(bits))
        } else {
            None
        }
    }

    pub(in crate::ops) fn device(&self) -> Result<&Device> {
        let missing =
            || error!(InvalidArgument, "an expression needs a tensor, and this one is only numbers");
        self.parts()?.device.as_ref().ok_or_else(missing)
    }

    /// Ready to give values that are stored as `result`, or with `None` are reduced.
    pub(crate) fn compile(&self, result: Option<DType>) -> Result<CompiledExpr<'_>> {
        let (parts, device) = (self.parts()?, self.device()?);
        let mut compiled = CompiledExpr::plain(device, parts.inputs[0].view());
        for (view, input) in compiled.views.iter_mut().zip(&parts.inputs) {
            *view = input.view().broadcast(&*parts.shape)?;
        }
        compiled.count = parts.inputs.len();
        if result.is_some() || parts.is_cast || !parts.graph.nodes.is_empty() {
            let is_beyond = |number: f64| number.is_finite() && number != 0.0 && !(number as f32).is_normal();
            let is_wide = parts.needs_f64 || result.is_some_and(|dtype| !dtype.fits_f32());
            compiled.real =
                if is_wide || parts.graph.constants().any(is_beyond) { DType::F64 } else { DType::F32 };
            compiled.program = Some(compile(&parts.graph, compiled.real)?);
        }
        Ok(compiled)
    }

    fn parts(&self) -> Result<&ExprParts<'a>> {
        self.0.as_ref().map_err(Clone::clone)
    }

    fn change(self, change: impl FnOnce(&mut ExprParts<'a>) -> Result<()>) -> Self {
        Self(self.0.and_then(|mut parts| change(&mut parts).map(|()| ExprParts { own_type: None, ..parts })))
    }
}

impl<'a> ExprParts<'a> {
    /// The number of `input`, which is added unless it is there.
    fn place_of(&mut self, input: ExprInput<'a>) -> Result<usize> {
        if let Some(twin) = self.inputs.iter().position(|other| other.view().is_same(&input.view())) {
            return Ok(twin);
        }
        ensure!(
            self.inputs.len() < MOST_INPUTS,
            TooLarge,
            "an expression has at most {MOST_INPUTS} different inputs; evaluate a part of it first"
        );
        self.inputs.push(input);
        Ok(self.inputs.len() - 1)
    }
}

/// # Expressions
impl Device {
    /// `data`, where it lies, as the start of an expression on this device. It may be host data larger than the GPU.
    pub fn expr<'a>(&self, data: impl IntoView<'a>) -> Expr<'a> {
        data.into_view()
            .map_or_else(|error| Expr(Err(error)), |view| Expr::input(self, ExprInput::Borrowed(view)))
    }
}

/// # Expressions
impl Tensor {
    /// This tensor as the start of an [`Expr`], for its functions. Operators need no such step.
    pub fn expr(&self) -> Expr<'_> {
        self.device().expr(self)
    }
}

impl<'a> From<&'a Tensor> for Expr<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        tensor.expr()
    }
}

impl From<Tensor> for Expr<'_> {
    fn from(tensor: Tensor) -> Self {
        Self::input(&tensor.device().clone(), ExprInput::Owned(tensor))
    }
}

impl<'a> From<&Expr<'a>> for Expr<'a> {
    fn from(expr: &Self) -> Self {
        expr.clone()
    }
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Expr<'_> {
            fn from(number: $ty) -> Self {
                let graph = ExprGraph::leaf(ExprTerm::constant(number.into()));
                Self(Ok(ExprParts { device: None, inputs: Vec::new(), graph, shape: Shape::SCALAR, needs_f64: false, is_cast: false, own_type: None }))
            }
        }
    )*};
}
numbers!(f64, f32, i32);

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Expr").field("shape", &self.shape()).finish_non_exhaustive()
    }
}
