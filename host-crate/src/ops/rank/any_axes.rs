//! Rank filters along any axes of an array, and extremes of boxes of any size.

use super::{description::RankFilter, footprint::Footprint};
use crate::{
    error::{Result, ensure},
    ops::{
        border::Border,
        declare::{Arithmetic, Dependence, Halo, ImageAxes, ImageWork, Invocation, Outcome, Value},
        missing::Missing,
    },
    runtime::Device,
    spec::number::DType,
    tensor::{Form, View, ViewMut},
};

/// A window along one axis.
#[derive(Clone, Copy)]
struct Side {
    axis: usize,
    len: usize,
    /// How many of its cells lie before each output.
    before: usize,
}

pub fn expand(call: &mut Invocation) -> Result<Outcome> {
    let (input, border, gives) = (call.inputs[0], call.border().unwrap_or_default(), call.result_type());
    let sides = sides(call)?;
    let volume = sides.iter().fold(1, |product: usize, side| product.saturating_mul(side.len));
    let places: Option<Vec<bool>> =
        call.numbers("footprint").map(|all| all.iter().map(|&one| one != 0.0).collect());
    let given = places.as_ref().map_or(volume, Vec::len);
    ensure!(given == volume, Mismatch, "a footprint of this size needs {volume} numbers, not {given}");
    let places = places.filter(|places| places.contains(&false));
    let count = places.as_ref().map_or(volume, |places| places.iter().filter(|&&counts| counts).count());
    let named = call.number("rank").unwrap_or_default();
    ensure!(
        (-(count as f64)..count as f64).contains(&named),
        InvalidArgument,
        "a window of {count} samples has no rank {named}"
    );
    let rank = if named < 0.0 { count - named.abs() as usize } else { named as usize };

    let mut dependences = Dependence::points(input);
    for &Side { axis, len, before } in &sides {
        dependences[axis] = Dependence::Window { axis, halo: Halo::of_window(len, before, border) };
    }
    let is_box_extreme = places.is_none() && (rank == 0 || rank == count - 1);
    let result = if sides.is_empty() {
        call.flow.converted(input, gives)?
    } else if fits(&sides) || !is_box_extreme {
        one_pass(call, input, &sides, places, Some(rank), border, gives)?
    } else {
        // The extreme of a box is that of its sides in turn. Floats between them hold any constant border.
        let between =
            if input.dtype() == gives { gives } else { DType::common(&[input.dtype(), gives, DType::F32]) };
        let pieces: Vec<Side> = sides.into_iter().flat_map(pieces).collect();
        pieces.iter().enumerate().try_fold(input, |so_far, (index, &piece)| {
            let dtype = if index + 1 == pieces.len() { gives } else { between };
            one_pass(call, so_far, &[piece], None, (rank == 0).then_some(0), border, dtype)
        })?
    };
    Ok(Outcome::new(result, dependences))
}

/// The sides of more than one cell.
fn sides(call: &Invocation) -> Result<Vec<Side>> {
    let count = call.inputs[0].shape().len();
    let axes = call.axes("axes", count)?.unwrap_or_else(|| (0..count).collect());
    let (lengths, anchors) =
        (call.per_axis("size", axes.len())?.unwrap_or_default(), call.per_axis("anchor", axes.len())?);
    let mut sides: Vec<Side> = Vec::new();
    for (index, &axis) in axes.iter().enumerate() {
        let len = lengths[index] as usize;
        let before = anchors.as_ref().map_or(len / 2, |anchors| anchors[index] as usize);
        ensure!(before < len, InvalidArgument, "the anchor {before} is not within a window of {len}");
        sides.extend((len > 1).then_some(Side { axis, len, before }));
    }
    Ok(sides)
}

fn fits(sides: &[Side]) -> bool {
    let limit = match sides.len() {
        1 | 2 => Footprint::MAX_SIZE,
        3 => Footprint::MAX_VOLUME_SIZE,
        _ => 0,
    };
    sides.iter().all(|side| side.len <= limit)
}

/// Windows whose extremes, in turn, give that of `side`. Only centred ones keep a reflected border right.
fn pieces(mut side: Side) -> Vec<Side> {
    let mut pieces: Vec<Side> = Vec::new();
    while side.len > Footprint::MAX_SIZE {
        let radius = (Footprint::MAX_SIZE / 2).min(side.before).min(side.len - 1 - side.before);
        if radius == 0 {
            break;
        }
        pieces.push(Side { len: 2 * radius + 1, before: radius, ..side });
        side = Side { len: side.len - 2 * radius, before: side.before - radius, ..side };
    }
    pieces.push(side);
    pieces
}

/// With no `rank`, the greatest sample.
fn one_pass(
    call: &mut Invocation,
    input: Value,
    sides: &[Side],
    places: Option<Vec<bool>>,
    rank: Option<usize>,
    border: Border,
    gives: DType,
) -> Result<Value> {
    let lengths: Vec<String> = sides.iter().map(|side| side.len.to_string()).collect();
    ensure!(
        fits(sides),
        TooLarge,
        "a window of {} is past the limit of 101x101 or 15x15x15",
        lengths.join("x")
    );
    let describe = |sides: &[Side]| -> Result<RankFilter> {
        let (size, anchor): (Vec<usize>, Vec<usize>) =
            sides.iter().map(|side| (side.len, side.before)).unzip();
        let footprint =
            places.as_ref().map_or_else(|| Footprint::full(&size), |places| Footprint::new(&size, places))?;
        let rank = rank.unwrap_or(footprint.count() - 1);
        let filter = RankFilter::rank(footprint.with_anchor(anchor)?, rank)?;
        Ok(filter.with_border(ImageWork::kernel_border(Arithmetic::Selection, border)))
    };
    let single = Side { axis: 0, len: 1, before: 0 };
    let (filter, down_columns) = match *sides {
        [side] => (describe(&[single, side])?, Some(describe(&[side, single])?)),
        _ => (describe(sides)?, None),
    };

    let axes = ImageAxes { spatial: sides.iter().map(|side| side.axis).collect(), channel: None };
    let work = ImageWork {
        windows: sides
            .iter()
            .map(|side| (side.axis, Halo::of_window(side.len, side.before, border), border))
            .collect(),
        ..ImageWork::new(Arithmetic::Selection, Some(axes), gives)
    };
    let per_byte = filter.cost_for_byte();
    let run = move |device: &Device, src: View, dst: ViewMut, _: Option<Missing>| {
        let Some(down_columns) = &down_columns else { return device.rank_filter(src, dst, &filter) };
        let (filter, shape) = match *src.shape() {
            // What follows the axis makes long rows, which the kernels take faster than many channels.
            [.., inner] if inner > 1 => (down_columns, [src.shape(), &[1]].concat()),
            [_, _] => (&filter, [&[1], src.shape()].concat()),
            _ => (&filter, src.shape().to_vec()),
        };
        device.rank_filter(src.reshape(&shape)?, dst.reshape(&shape)?, filter)
    };
    Ok(work.expand(call, input, |form: Form| per_byte.times(form.bytes() as f64), run)?.results[0])
}
