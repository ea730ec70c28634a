//! Surrounds an array with a border.
//!
//! The input is copied to the middle of the result. The filled box then grows along one axis after another, by copies
//! from within the box, so the corners need no copies of their own:
//!
//! ```text
//! . . . .      . a b .      a a b b
//! . a b .  ->  . a b .  ->  a a b b
//! . c d .      . c d .      c c d d
//! ```
//!
//! A reflected or wrapped axis is periodic. Each further copy takes all the whole periods that are filled, so a border
//! far wider than the array needs only a logarithmic number of copies.

use super::{
    place,
    shift::{SHORT_ROW_BYTES, Shift},
};
use crate::{
    error::{Result, ensure},
    exec,
    ops::{border::Border, expression::Expr},
    runtime::Device,
    tensor::{Form, IntoView, IntoViewMut, Shape, Tensor, View, ViewMut},
};

/// The elements that are added before and after an axis.
pub type Widths = [usize; 2];

pub fn result(x: Form, widths: &[Widths], border: Border) -> Result<Form> {
    let (axes, given) = (x.shape.len(), widths.len());
    ensure!(axes == given, Mismatch, "an array of {axes} axes needs as many pairs of widths, not {given}");
    let mut lengths = x.shape.to_vec();
    for (axis, (len, &[before, after])) in lengths.iter_mut().zip(widths).enumerate() {
        ensure!(
            *len > 0 || [before, after] == [0, 0] || border.fill().is_some(),
            InvalidArgument,
            "axis {axis} is empty, so only a constant can pad it"
        );
        *len = len.saturating_add(before).saturating_add(after);
    }
    Ok(Form { shape: Shape::new(&lengths)?, ..x })
}

/// `constant` has no axes, and replaces the value of a constant `border`.
pub fn run(
    device: &Device,
    x: View,
    widths: &[Widths],
    (border, constant): (Border, Option<View>),
    mut out: ViewMut,
) -> Result<()> {
    result(x.form(), widths, border)?.check_output(out.form())?;
    exec::check_apart(&x, &out.alias(), false)?;
    if let Some(shift) = Shift::of(device, &x, |axis| widths[axis][0], &out.alias()) {
        let fill = [border.fill().unwrap_or(0.0)];
        if let Some(word) = exec::host_word(&constant.map_or_else(|| (&fill).into_view(), Ok)?, x.dtype)? {
            return shift.run(device, x, border, word, out);
        }
    }
    let constant = constant.map(|value| device.scalar_expr(value));
    let constant = constant.as_ref();
    // The part of `out` that has the whole of the axes before `first`, and only the input's range of the others.
    fn inner_from<'a>(first: usize, widths: &[Widths], out: ViewMut<'a>) -> Result<ViewMut<'a>> {
        widths.iter().enumerate().skip(first).try_fold(out, |part, (axis, &[before, after])| {
            let end = part.shape()[axis] - after;
            part.slice(axis, before..end)
        })
    }
    if let Some(value) = border.fill().filter(|_| has_short_rows(&out, widths)) {
        let value = constant.cloned().unwrap_or(value.into());
        device.constant(out.shape(), value).eval_into(out.reborrow())?;
        return place(device, x, inner_from(0, widths, out)?);
    }
    place(device, x, inner_from(0, widths, out.reborrow())?)?;
    for (axis, &[before, _]) in widths.iter().enumerate() {
        let mut grown = inner_from(axis + 1, widths, out.reborrow())?;
        let side = Side { device, axis, len: x.shape()[axis], border, constant };
        // The border before the array is the border after the flipped array.
        let end = before + side.len;
        side.fill(grown.reborrow().slice(axis, before..)?)?;
        side.fill(grown.slice(axis, ..end)?.flip(axis)?)?;
    }
    Ok(())
}

/// Whether the innermost border recurs so often that writing it apart would cost more than filling all of `out` first.
fn has_short_rows(out: &ViewMut, widths: &[Widths]) -> bool {
    let row_bytes = |axis: usize| out.shape()[axis..].iter().product::<usize>() * out.dtype.size();
    widths.iter().rposition(|&pair| pair != [0, 0]).is_some_and(|axis| row_bytes(axis) < SHORT_ROW_BYTES)
}

/// The border after the first `len` indices of an axis.
struct Side<'a> {
    device: &'a Device,
    axis: usize,
    len: usize,
    border: Border,
    constant: Option<&'a Expr<'a>>,
}

impl Side<'_> {
    fn fill(&self, mut line: ViewMut) -> Result<()> {
        let Self { device, axis, len, border, constant } = *self;
        let (source, end) = (line.alias(), line.shape()[axis]);
        let rest = line.reborrow().slice(axis, len..)?;
        // The number of elements that a reflection copies, and the period.
        let (reflected, period) = match (border, constant) {
            _ if rest.is_empty() => return Ok(()),
            (Border::Constant(_), Some(value)) => {
                return device.constant(rest.shape(), value).eval_into(rest);
            }
            (Border::Constant(value), None) => return device.constant(rest.shape(), value).eval_into(rest),
            (Border::Wrap, _) => (0, len),
            (Border::Symmetric, _) => (len, 2 * len),
            (Border::Reflect101, _) if len > 1 => (len - 1, 2 * (len - 1)),
            (Border::Replicate | Border::Reflect101, _) => {
                return place(device, source.slice(axis, len - 1..len)?.broadcast(rest.shape())?, rest);
            }
        };
        let count = reflected.min(end - len);
        place(
            device,
            source.slice(axis, reflected - count..reflected)?.flip(axis)?,
            rest.slice(axis, ..count)?,
        )?;
        let mut filled = len + count;
        while filled < end {
            let span = filled / period * period;
            let count = span.min(end - filled);
            let to = line.reborrow().slice(axis, filled..filled + count)?;
            place(device, source.slice(axis, filled - span..filled - span + count)?, to)?;
            filled += count;
        }
        Ok(())
    }
}

/// # Padding
impl Tensor {
    /// With a `border` around it. `widths` has, for each axis, the elements to add before it and after it.
    ///
    /// ```
    /// let row = ironwarp::Device::auto()?.tensor(&[1_u8, 2, 3])?;
    /// assert_eq!(row.pad([[2, 1]], ironwarp::Border::Reflect101)?.to_vec::<u8>()?, [3, 2, 1, 2, 3, 2]);
    /// # Ok::<(), ironwarp::Error>(())
    /// ```
    pub fn pad(&self, widths: impl AsRef<[[usize; 2]]>, border: Border) -> Result<Self> {
        let mut padded = Self::unfilled(self.device(), result(self.view().form(), widths.as_ref(), border)?)?;
        self.device().pad_into(self, widths, border, &mut padded).map(|()| padded)
    }
}

/// # Padding
impl Device {
    /// As [`Tensor::pad`], into `out`.
    pub fn pad_into<'a, 'b>(
        &self,
        x: impl IntoView<'a>,
        widths: impl AsRef<[[usize; 2]]>,
        border: Border,
        out: impl IntoViewMut<'b>,
    ) -> Result<()> {
        run(self, x.into_view()?, widths.as_ref(), (border, None), out.into_view_mut()?)
    }
}
