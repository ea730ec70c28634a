//! Separable filters along any axes of a tensor.
//!
//! A pass takes up to three axes, as the x, y and z of a filter. It starts from the innermost that is left. All axes
//! within that one are its channels, and neighbours that are not filtered count as one axis with a single tap.
//!
//! ```text
//! axes      0    1    2    3    4    5
//! filtered  *    *              *
//! the pass       z    └ y ─┘    x    channels       and a second pass goes along axis 0
//! ```

use super::{
    accuracy::in_range,
    description::Filter,
    fit::ResultTarget,
    operation::check_operands,
    request::FilterRequest,
    taps::Taps,
    temporaries::{ROUNDING, run_reshaped},
    weights::{AxisTaps, TapSpan},
};
use crate::{
    error::{Result, ensure},
    exec::Temporary,
    ops::border::Border,
    ops::temporaries::Temporaries,
    runtime::Device,
    spec::number::DType,
    tensor::{IntoViewMut, Layout, View, ViewMut},
};
use std::cmp::Reverse;

/// An axis of the tensor, or several that no pass has yet to filter.
#[derive(Clone, Copy)]
struct TensorAxis<'a> {
    len: usize,
    taps: Option<&'a Taps>,
}

struct AxesFilter {
    filter: Filter,
    /// In which the filter takes the tensor.
    shape: Vec<usize>,
    /// How many axes it filters.
    axes: usize,
}

pub fn run(device: &Device, src: View, dst: ViewMut, taps: &[(usize, Taps)]) -> Result<()> {
    check_operands(&src, &dst)?;
    check_taps(&src, taps)?;
    if src.is_empty() {
        return Ok(());
    }
    // In the order in which the output lies, a permuted tensor needs no packing.
    let mut order: Vec<usize> = (0..dst.shape().len()).collect();
    order.sort_by_key(|&axis| Reverse(dst.strides()[axis].unsigned_abs()));
    let taps_of = |axis: usize| taps.iter().find(|(named, own)| *named == axis && own.weights() != [1.0]);
    let axis =
        |&axis: &usize| TensorAxis { len: src.shape()[axis], taps: taps_of(axis).map(|(_, taps)| taps) };
    let passes = plan(order.iter().map(axis).collect());
    let (src, mut dst) = (src.permute(&order)?, dst.permute(&order)?);
    if passes.is_empty() {
        return device.expr(src).eval_into(dst);
    }

    let targets = targets(&passes, src.dtype(), dst.dtype());
    Temporaries::with(device, |temporaries| {
        let mut earlier: Option<Temporary> = None;
        for (index, (pass, &target)) in passes.iter().zip(&targets).enumerate() {
            let is_last = index + 1 == passes.len();
            let mut later = (!is_last).then(|| temporaries.take(src.shape(), target.dtype)).transpose()?;
            let from = earlier.as_ref().map_or(src, Temporary::view);
            let to = later.as_mut().map_or((&mut dst).into_view_mut()?, Temporary::view_mut);
            run_reshaped(device, &FilterRequest::with_target(&pass.filter, target), &pass.shape, from, to)?;
            earlier = later;
        }
        Ok(())
    })
}

fn check_taps(src: &View, taps: &[(usize, Taps)]) -> Result<()> {
    for (index, (axis, own)) in taps.iter().enumerate() {
        let len = src.geometry.shape.length(*axis)?;
        ensure!(
            len <= Layout::MAX_EXTENT,
            TooLarge,
            "axis {axis} has {len} elements, past the limit of 2^30"
        );
        own.border().check_finite()?;
        for (earlier, other) in &taps[..index] {
            ensure!(earlier != axis, InvalidArgument, "axis {axis} is named twice");
            if let Some((theirs, fill)) = other.border().fill().zip(own.border().fill()) {
                ensure!(
                    fill == theirs,
                    InvalidArgument,
                    "the constant borders of axes {earlier} and {axis} are {theirs} and {fill}; they meet, and so must be equal"
                );
            }
        }
    }
    Ok(())
}

fn plan(mut axes: Vec<TensorAxis>) -> Vec<AxesFilter> {
    let mut passes: Vec<AxesFilter> = Vec::new();
    // What the passes so far make of a constant border.
    let mut scale = 1.0;
    while let Some(x) = merge(&mut axes) {
        let first = first_of_pass(&axes, x);
        let border = axes[x].taps.map_or(Border::default(), Taps::border).scaled(scale);
        passes.push(AxesFilter::new(&axes, first, x, border));
        for axis in &mut axes[first..=x] {
            scale *= axis.taps.take().map_or(1.0, |taps| taps.weights().iter().sum());
        }
    }
    passes
}

/// Joins the neighbours that have no taps, and finds the innermost axis that has some.
fn merge(axes: &mut Vec<TensorAxis>) -> Option<usize> {
    axes.retain(|axis| axis.len > 1 || axis.taps.is_some());
    axes.dedup_by(|inner, outer| {
        let joins = inner.taps.is_none() && outer.taps.is_none();
        outer.len *= if joins { inner.len } else { 1 };
        joins
    });
    axes.iter().rposition(|axis| axis.taps.is_some())
}

fn elements(axes: &[TensorAxis]) -> usize {
    axes.iter().map(|axis| axis.len).product()
}

/// The outermost axis that can share a pass with axis `x`: a filter has one border, and rows and slices have a limit.
fn first_of_pass(axes: &[TensorAxis], x: usize) -> usize {
    let border = axes[x].taps.map(Taps::border);
    let suits = |first: &usize| {
        axes[*first].taps.is_some()
            && axes[*first..x].iter().filter_map(|axis| axis.taps).all(|taps| Some(taps.border()) == border)
            && elements(&axes[first + 1..]) <= Layout::MAX_EXTENT
    };
    (x.saturating_sub(2)..x).find(suits).unwrap_or(x)
}

impl AxesFilter {
    fn new(axes: &[TensorAxis], first: usize, x: usize, border: Border) -> Self {
        let single = AxisTaps { span: TapSpan::centred(1), taps: vec![1.0] };
        let line = |axis: &TensorAxis| axis.taps.map_or(&single, |taps| &taps.line).clone();
        let (outer, own, inner) = (elements(&axes[..first]), &axes[first..=x], elements(&axes[x + 1..]));
        let (shape, filter) = match own {
            [x] if inner == 1 && outer <= Layout::MAX_EXTENT => {
                (vec![outer, x.len], Filter::of_lines(line(x), single.clone(), None))
            }
            [x] if inner == 1 => (vec![outer, 1, x.len, 1], Filter::of_lines(line(x), single.clone(), None)),
            // Long rows of one channel are faster than short ones of many.
            [y] => (vec![outer, y.len, inner, 1], Filter::of_lines(single.clone(), line(y), None)),
            [y, x] => (vec![outer, y.len, x.len, inner], Filter::of_lines(line(x), line(y), None)),
            [z, y, x] => {
                (vec![outer, z.len, y.len, x.len, inner], Filter::of_lines(line(x), line(y), Some(line(z))))
            }
            _ => unreachable!("a pass has one to three axes"),
        };
        Self {
            filter: filter.with_border(border),
            shape,
            axes: own.iter().filter(|axis| axis.taps.is_some()).count(),
        }
    }
}

/// Each axis gets an equal share of the tolerance. The passes before it amplify its input, and those after it its error.
fn targets(passes: &[AxesFilter], sample: DType, result: DType) -> Vec<ResultTarget> {
    let whole = ResultTarget::new(sample, result).tolerance;
    let axes: usize = passes.iter().map(|pass| pass.axes).sum();
    let amplified: f64 = passes.iter().map(|pass| pass.filter.gain().max(1.0)).product();
    let share = whole / axes as f64 / amplified;
    // Beside the error of its sums, a pass's share then has room for their rounding to `f32`.
    let suits_f32 = sample.fits_f32()
        && share >= 2.0 * ROUNDING
        && in_range(passes.iter().map(|pass| pass.filter.gain().min(1.0)).product())
        && passes.iter().filter_map(|pass| pass.filter.border().fill()).all(|fill| (fill as f32).is_finite());
    let between = if suits_f32 { DType::F32 } else { DType::F64 };
    let target = |(index, pass): (usize, &AxesFilter)| ResultTarget {
        dtype: if index + 1 == passes.len() { result } else { between },
        tolerance: share * pass.axes as f64 * pass.filter.gain().max(1.0),
    };
    passes.iter().enumerate().map(target).collect()
}

#[test]
fn axes_share_as_few_passes_as_their_places_allow() {
    let blur = Taps::gaussian(1.0).unwrap();
    let wrapped = blur.clone().with_border(Border::Wrap);
    let shapes = |pattern: &str| -> Vec<Vec<usize>> {
        let taps = |letter: u8| [(b'b', &blur), (b'w', &wrapped)].into_iter().find(|own| own.0 == letter);
        let axis = |(letter, len): (u8, usize)| TensorAxis { len, taps: taps(letter).map(|own| own.1) };
        plan(pattern.bytes().zip(2..).map(axis).collect()).into_iter().map(|pass| pass.shape).collect()
    };
    assert_eq!(shapes("..b"), [[6, 4]]);
    assert_eq!(shapes(".b.."), [[2, 3, 20, 1]]);
    assert_eq!(shapes(".bb."), [[2, 3, 4, 5]]);
    assert_eq!(shapes("bb..b."), [vec![2, 3, 20, 6, 7], vec![1, 2, 2520, 1]]);
    assert_eq!(shapes("bbbbbb"), [[24, 5, 6, 7, 1], [1, 2, 3, 4, 210]]);
    assert_eq!(shapes("wbb"), [[2, 3, 4, 1], [1, 2, 12, 1]]);
}
