//! The weight tables of `separable_mma_warp`, and whether they keep the error bound. The kernels' `mma/band.rs` describes the
//! tables, and the split of each operand into a high and a low part.

use crate::{
    float16::f16,
    ops::filter::{
        accuracy::in_range,
        fit::FittedFilter,
        gpu::{
            job::LaunchContext,
            mma::{
                blur_weights::BlurWeights,
                halves::{self, TapPlacement},
            },
        },
        spec::{
            tuning::{entry_bytes, table_entries},
            zeros,
        },
        weights::{FilterWeights, gain},
    },
    spec::number::DType,
};

/// The error of one pass with split operands, relative to its gain. The MMAs truncate a block's sum by up to about 1.2e-6 of its
/// size, and the product of the two low parts, which is left out, is up to 2^-21.
const PASS_ERROR: f64 = 1.7e-6;
/// The rounding error of adding one more block to the total.
const BLOCK_ERROR: f64 = f32::EPSILON as f64 / 2.0;
/// Two `f16` parts hold whole numbers exactly up to this, which limits an exact intermediate.
const MOST_WHOLE: f64 = (1 << 22) as f64;

/// One filter's taps along one axis.
enum SplitTaps {
    /// For `u8`.
    Rounded(Vec<f16>),
    /// For 16-bit integers: scaled, and yet to be split into two `f16`.
    Halves(Vec<f64>),
    /// For floats: yet to be split into two TF32.
    Singles(Vec<f64>),
}

pub struct WeightTables {
    /// The horizontal and the vertical line of each filter.
    lines: Vec<[SplitTaps; 2]>,
    /// What the sums of each pass are multiplied by, to give what they stand for.
    scales: [f64; 2],
}

fn lines(fitted: &FittedFilter) -> [&[f64]; 2] {
    match &fitted.window.weights {
        FilterWeights::Separable { x, y } => [x, y],
        FilterWeights::Dense(_) => unreachable!("this family takes only separable filters"),
    }
}

impl WeightTables {
    /// `None` unless all `filters` keep their bound, with horizontal and vertical windows of so many `blocks`. If the filter
    /// `is_transposing`, the vertical pass is a launch of its own, on `f32`.
    pub fn new(
        filters: &[FittedFilter],
        blocks: [usize; 2],
        is_transposing: bool,
        context: &LaunchContext,
    ) -> Option<Self> {
        match filters[0].shape.sample {
            DType::U8 => {
                let rounded =
                    |fitted: &FittedFilter| Some(BlurWeights::new(fitted)?.0.map(SplitTaps::Rounded));
                Some(Self { lines: filters.iter().map(rounded).collect::<Option<_>>()?, scales: [1.0; 2] })
            }
            DType::U16 | DType::I16 => Self::for_levels(filters, blocks, is_transposing, context),
            _ => Self::for_floats(filters, blocks),
        }
    }

    fn for_levels(
        filters: &[FittedFilter],
        blocks: [usize; 2],
        is_transposing: bool,
        context: &LaunchContext,
    ) -> Option<Self> {
        let greatest =
            |axis: usize| filters.iter().map(|fitted| gain(lines(fitted)[axis])).fold(0.0, f64::max);
        // A sample enters times 2^-24. In one launch the product of the two scales must undo that, so the first scale fixes the
        // second, and the vertical weights must still fit `f16`.
        let first = halves::scale_for(greatest(0));
        let scales = [first, if is_transposing { 1.0 } else { f64::from(1 << 24) / first }];
        if !in_range(greatest(0)) || !is_transposing && scales[1] > halves::scale_for(greatest(1)) {
            return None;
        }
        let of = |fitted: &FittedFilter| {
            let [x, y] = [0, 1]
                .map(|axis| lines(fitted)[axis].iter().map(|tap| tap * scales[axis]).collect::<Vec<f64>>());
            // The kernel leaves out the product of a sample's low byte and a weight's low part.
            let left_out = x.iter().map(|&tap| (tap - f16::from_f64(tap).to_f64()).abs()).sum::<f64>()
                / gain(&x)
                / 256.0;
            let stays_exact = fitted.sums_are_exact()
                && !is_transposing
                && 65535.0 * fitted.window.weights.gain() < MOST_WHOLE;
            let keeps_bound = stays_exact || context.is_in_levels && keeps_bound(fitted, blocks, left_out);
            keeps_bound.then_some([
                SplitTaps::Halves(x),
                if is_transposing { SplitTaps::Singles(y) } else { SplitTaps::Halves(y) },
            ])
        };
        let lines = filters.iter().map(of).collect::<Option<_>>()?;
        Some(Self { lines, scales: [f64::from(1 << 24) / scales[0], 1.0 / scales[1]] })
    }

    fn for_floats(filters: &[FittedFilter], blocks: [usize; 2]) -> Option<Self> {
        let headroom = filters.iter().map(|fitted| fitted.headroom).fold(1.0, f64::max);
        let of = |fitted: &FittedFilter| {
            let [x, y] = lines(fitted);
            let scaled = |taps: &[f64], scale: f64| {
                SplitTaps::Singles(taps.iter().map(|&tap| zeros::product(tap, scale)).collect())
            };
            // If the horizontal pass is skipped, its one tap goes into the vertical taps.
            let y_scale = fitted.headroom / headroom * if blocks[0] == 0 { x[0] } else { 1.0 };
            let ordinary_fill = fitted.fill().is_none_or(|fill| fill.abs() <= f32::MAX.into());
            let keeps_bound = ordinary_fill && keeps_bound(fitted, blocks, 0.0);
            keeps_bound.then(|| [scaled(x, 1.0), scaled(y, y_scale)])
        };
        Some(Self { lines: filters.iter().map(of).collect::<Option<_>>()?, scales: [1.0, headroom] })
    }

    pub fn result_scales(&self) -> [f64; 2] {
        self.scales
    }

    /// Appends the horizontal table of a `filter`.
    pub fn push_horizontal(&self, filter: usize, placement: TapPlacement, out: &mut Vec<u8>) {
        if placement.blocks == 0 {
            out.resize(out.len() + table_entries(0) * entry_bytes(DType::F32), 0);
        } else {
            self.lines[filter][0].push(placement, false, out);
        }
    }

    /// Appends its vertical table, for walking down or `upwards`.
    pub fn push_vertical(&self, filter: usize, placement: TapPlacement, upwards: bool, out: &mut Vec<u8>) {
        self.lines[filter][1].push(placement, upwards, out);
    }
}

/// `more` is a further error, as a share of the gain.
fn keeps_bound(fitted: &FittedFilter, blocks: [usize; 2], more: f64) -> bool {
    let pass = |blocks: usize| if blocks == 0 { 0.0 } else { PASS_ERROR + BLOCK_ERROR * blocks as f64 };
    let error = fitted.window.weights.gain() * fitted.headroom * (pass(blocks[0]) + pass(blocks[1]) + more);
    lines(fitted).iter().all(|taps| in_range(gain(taps))) && error <= fitted.target.tolerance
}

fn in_order<T: Copy>(taps: &[T], is_reversed: bool) -> impl Iterator<Item = T> + Clone {
    (0..taps.len()).map(move |i| taps[if is_reversed { taps.len() - 1 - i } else { i }])
}

/// The nearest TF32.
fn tf32(value: f64) -> f32 {
    f32::from_bits(((value as f32).to_bits() + 0x1000) & 0xffff_e000)
}

impl SplitTaps {
    fn push(&self, placement: TapPlacement, is_reversed: bool, out: &mut Vec<u8>) {
        match self {
            Self::Rounded(taps) => placement.push_halves(in_order(taps, is_reversed), out),
            Self::Halves(taps) => {
                let taps = in_order(taps, is_reversed);
                placement.push_halves(taps.clone().map(f16::from_f64), out);
                placement.push_halves(taps.map(|tap| f16::from_f64(tap - f16::from_f64(tap).to_f64())), out);
            }
            Self::Singles(taps) => {
                let taps = in_order(taps, is_reversed);
                push_operands(&placement.spread(taps.clone().map(tf32), 0.0), out);
                push_operands(
                    &placement.spread(taps.clone().map(|tap| tf32(tap - f64::from(tf32(tap)))), 0.0),
                    out,
                );
                // The unsplit weights, for the FMA fallback, which skips every entry that is NaN.
                let unsplit = taps.map(|tap| if zeros::reads(tap) { tap as f32 } else { f32::NAN });
                out.extend(placement.spread(unsplit, f32::NAN).iter().flat_map(|tap| tap.to_le_bytes()));
            }
        }
    }
}

/// Appends a plane in which each entry is a whole TF32 A fragment: the weights of two inputs for two outputs.
fn push_operands(weights: &[f32], out: &mut Vec<u8>) {
    for entry in 0..weights.len() {
        for offset in [0, -1, 1, 0] {
            out.extend(weights.get(entry.wrapping_add_signed(offset)).unwrap_or(&0.0).to_le_bytes());
        }
    }
}
