//! Runs a stencil, plane by plane.
//!
//! Its last two axes that are longer than 1 make a plane, which is a filter of images. If it has further such axes, the
//! source is padded along those. Each plane then filters its own part of that, and the results are added up.

use super::{
    accuracy::in_range,
    description::Filter,
    fit::{HEADROOM, ResultTarget},
    operation::check_operands,
    request::FilterRequest,
    stencil::Stencil,
    temporaries::{ROUNDING, run_reshaped},
    weights::{gain, is_blur},
};
use crate::{
    error::{Result, ensure},
    exec::Temporary,
    ops::temporaries::Temporaries,
    runtime::Device,
    spec::number::DType,
    tensor::{IntoView, IntoViewMut, Layout, View, ViewMut},
};

/// A stencil on a tensor whose axes are in this order: the `outer` ones, any images, the plane's, and any channels.
struct StencilPlanes<'a> {
    device: &'a Device,
    stencil: &'a Stencil,
    /// The taps along each, and how many of them lie before the anchor.
    outer: Vec<(usize, usize)>,
    /// The plane's, down and across.
    sides: [(usize, usize); 2],
    /// In which a plane takes the tensor.
    shape: [usize; 4],
}

pub fn run(device: &Device, src: View, dst: ViewMut, stencil: &Stencil) -> Result<()> {
    let (shape, taps) = (src.shape(), stencil.shape());
    check_operands(&src, &dst)?;
    stencil.border().check_finite()?;
    ensure!(
        shape.len() == taps.len(),
        Mismatch,
        "a stencil of shape {taps:?} does not suit a tensor of shape {shape:?}"
    );
    if src.is_empty() {
        return Ok(());
    }
    let filtered: Vec<usize> = (0..taps.len()).filter(|&axis| taps[axis] > 1).collect();
    let is_long = |&axis: &usize| shape[axis] > Layout::MAX_EXTENT;
    ensure!(
        !filtered.iter().any(is_long),
        TooLarge,
        "the shape {shape:?} is past the limit of 2^30 along an axis"
    );
    let (outer, plane) = filtered.split_at(filtered.len().saturating_sub(2));
    let channels: Vec<usize> = (plane.last().map_or(taps.len(), |x| x + 1)..taps.len()).collect();
    let images: Vec<usize> = (0..taps.len() - channels.len()).filter(|&axis| taps[axis] == 1).collect();

    let elements = |axes: &[usize]| axes.iter().map(|&axis| shape[axis]).product::<usize>();
    let span = |&axis: &usize| (taps[axis], stencil.anchor[axis]);
    let (count, inner) = (elements(outer) * elements(&images), elements(&channels));
    let (sides, in_planes) = match plane {
        [y, x] => ([span(y), span(x)], [count, shape[*y], shape[*x], inner]),
        [y] if inner > 1 => ([span(y), (1, 0)], [count, shape[*y], inner, 1]),
        [x] => ([(1, 0), span(x)], [1, count, shape[*x], 1]),
        _ => ([(1, 0); 2], [1, 1, count, 1]),
    };
    let planes =
        StencilPlanes { device, stencil, outer: outer.iter().map(span).collect(), sides, shape: in_planes };
    let order = [outer, &images, plane, &channels].concat();
    let (src, mut dst) = (src.permute(&order)?, dst.permute(&order)?);
    if outer.is_empty() {
        return planes.filter(&stencil.weights, ResultTarget::new(src.dtype(), dst.dtype()), src, dst);
    }
    Temporaries::with(device, |temporaries| planes.add_up(temporaries, src, (&mut dst).into_view_mut()?))
}

impl StencilPlanes<'_> {
    fn filter(&self, weights: &[f64], target: ResultTarget, src: View, dst: ViewMut) -> Result<()> {
        let [(height, above), (width, left)] = self.sides;
        let filter = match (width, height) {
            (1, _) => Filter::separable(&[1.0], weights),
            (_, 1) => Filter::separable(weights, &[1.0]),
            _ => Filter::correlation(width, height, weights),
        };
        let filter = filter?.with_anchor(left, above)?.with_border(self.stencil.border());
        run_reshaped(self.device, &FilterRequest::with_target(&filter, target), &self.shape, src, dst)
    }

    fn add_up(&self, temporaries: &Temporaries, src: View, dst: ViewMut) -> Result<()> {
        let (device, weights) = (self.device, &self.stencil.weights);
        let planes = weights.chunks(self.sides[0].0 * self.sides[1].0);
        // Half of the tolerance is for the planes, and half for the roundings of their results and of the total.
        let half = ResultTarget::new(src.dtype(), dst.dtype()).tolerance / 2.0;
        let suits_f32 = src.dtype().fits_f32()
            && in_range(gain(weights))
            && (planes.len() + 1) as f64 * gain(weights) * ROUNDING <= half
            && self.stencil.border().fill().is_none_or(|fill| f64::from(fill as f32) == fill);
        let (real, greatest) = if suits_f32 { (DType::F32, f32::MAX.into()) } else { (DType::F64, f64::MAX) };
        let headroom = if is_blur(weights) { HEADROOM } else { 1.0 };

        let padded = self.padded(temporaries, src, real)?;
        let mut total = temporaries.take(src.shape(), real)?;
        let mut part = temporaries.take(src.shape(), real)?;
        for (index, plane) in planes.enumerate() {
            if !src.region.is_on_gpu() {
                temporaries.check_interrupt()?;
            }
            if index > 0 && gain(plane) == 0.0 {
                continue;
            }
            let plane: Vec<f64> = plane.iter().map(|weight| weight / headroom).collect();
            let target =
                ResultTarget { dtype: real, tolerance: half * gain(&plane) / gain(weights).max(1.0) };
            let (from, total) = (self.part_for(index, padded.view(), src.shape())?, total.view_mut());
            if index == 0 {
                self.filter(&plane, target, from, total)?;
            } else {
                self.filter(&plane, target, from, part.view_mut())?;
                (device.expr(total.alias()) + device.expr(part.view())).eval_into(total)?;
            }
        }
        let (total, limit) = (device.expr(total.view()), greatest / headroom);
        let restored = total.clone().clamp(-limit, limit) * headroom;
        total.clone().abs().le(greatest).choose(restored, total).eval_into(dst)
    }

    /// `src` as floats, with the border along the outer axes.
    fn padded(&self, temporaries: &Temporaries, src: View, real: DType) -> Result<Temporary> {
        let (device, border) = (self.device, self.stencil.border());
        let mut shape = src.shape().to_vec();
        let mut grown: Option<Temporary> = None;
        for (axis, &(taps, lead)) in self.outer.iter().enumerate() {
            let len = shape[axis];
            shape[axis] += taps - 1;
            let (from, mut to) =
                (grown.as_ref().map_or(src, Temporary::view), temporaries.take(&shape, real)?);
            device.expr(from).eval_into(to.view_mut().slice(axis, lead..lead + len)?)?;
            for place in (0..lead).chain(lead + len..shape[axis]) {
                let (slab, fill) = (to.view_mut().select(axis, place)?, border.fill().map(|fill| [fill]));
                let values = match &fill {
                    Some(fill) => fill.into_view()?.broadcast(slab.shape())?,
                    None => {
                        let mapped = border.axis(len, taps, lead).far_source(place as i32 - lead as i32);
                        from.select(axis, mapped as usize)?
                    }
                };
                device.expr(values).eval_into(slab)?;
            }
            grown = Some(to);
        }
        Ok(grown.expect("there is an outer axis"))
    }

    /// What a plane filters of the `padded` source, which had this `shape`.
    fn part_for<'a>(&self, mut plane: usize, mut padded: View<'a>, shape: &[usize]) -> Result<View<'a>> {
        for (axis, &(taps, _)) in self.outer.iter().enumerate().rev() {
            padded = padded.slice(axis, plane % taps..plane % taps + shape[axis])?;
            plane /= taps;
        }
        Ok(padded)
    }
}
