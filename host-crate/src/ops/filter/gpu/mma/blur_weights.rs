//! The weights of `separable_mma_block` and `two_pass_mma`: rounded to `f16`, and laid out as band matrices in fragment order.

use crate::{
    float16::f16,
    ops::filter::{
        fit::FittedFilter,
        gpu::mma::halves::{RoundingError, round},
    },
};

/// The scales of the horizontal and the vertical weights. Samples enter as the subnormals `level * 2^-24`, and the product
/// of the scales, 2^24, brings the result back to levels.
const WEIGHT_SCALES: [f64; 2] = [32768.0, 512.0];
/// The bound is 0.75 levels, of which the final rounding takes 0.5. The `f16` intermediate takes 1/16, the sums' own rounding
/// less than 0.02, and the weights may take this much.
const ALLOWED_ERROR: f64 = 0.165;
/// With weighted alpha, a tap above this leaves its neighbours too faint for `f16`.
const SHARPEST: f64 = 0.998;

/// The horizontal and the vertical taps, scaled.
pub struct BlurWeights(pub [Vec<f16>; 2]);

impl BlurWeights {
    /// `None` unless the tensor cores can run this filter within the bound.
    pub fn new(fitted: &FittedFilter) -> Option<Self> {
        let taps = fitted.blur_taps()?;
        let too_sharp = fitted.weighted
            && taps.iter().any(|taps| taps.len() > 1 && taps.iter().any(|&tap| tap > SHARPEST));
        // Some short filters round badly. Moving a little of the scale from one pass to the other gives them other rounding errors.
        [1.0, 0.99, 0.98].into_iter().filter(|_| !too_sharp).find_map(|share| {
            let scales = [WEIGHT_SCALES[0] * share, WEIGHT_SCALES[1] / share];
            let rounded = [0, 1].map(|axis| round(&taps[axis], scales[axis]));
            let [x, y] = [0, 1].map(|axis| RoundingError::of(&taps[axis], &rounded[axis], scales[axis]));
            (x.error + y.error <= ALLOWED_ERROR && x.bias + y.bias <= RoundingError::ALLOWED_BIAS)
                .then_some(Self(rounded))
        })
    }

    /// Appends the `blocks` blocks of the horizontal matrix, whose window starts `skip` pixels before the first tap.
    pub fn horizontal(&self, blocks: usize, skip: usize, out: &mut Vec<u8>) {
        // A lane holds matrix indices 2q, 2q + 1, 2q + 8 and 2q + 9, which stand for four adjacent pixels.
        let pixel = |index: usize| index % 8 / 2 * 4 + index / 8 * 2 + index % 2;
        lay_out(blocks, out, |block, output, input| {
            self.0[0].get((16 * block + pixel(input)).checked_sub(pixel(output) + skip)?)
        });
    }

    /// Appends the `blocks` blocks of the vertical matrix, whose window starts at the first tap or, `upwards`, at the last.
    pub fn vertical(&self, blocks: usize, upwards: bool, out: &mut Vec<u8>) {
        let taps = &self.0[1];
        lay_out(blocks, out, |block, output, input| {
            let tap = (16 * block + input).checked_sub(output)?;
            taps.get(if upwards { (taps.len() - 1).checked_sub(tap)? } else { tap })
        });
    }
}

/// Writes 16x16 matrices as the A fragments of `mma.m16n8k16`: by lane, then register, then half.
fn lay_out<'a>(blocks: usize, out: &mut Vec<u8>, weight: impl Fn(usize, usize, usize) -> Option<&'a f16>) {
    for i in 0..blocks * 256 {
        let (block, lane, register, half) = (i / 256, i / 8 % 32, i / 2 % 4, i % 2);
        let (row, column) = (lane / 4 + register % 2 * 8, lane % 4 * 2 + register / 2 * 8 + half);
        out.extend(weight(block, row, column).unwrap_or(&f16::ZERO).to_le_bytes());
    }
}

#[test]
fn every_ordinary_blur_can_use_the_tensor_cores() {
    use crate::{
        Filter,
        ops::{filter::fit::ResultTarget, image::ImageShape},
        spec::number::DType,
    };
    let shape = ImageShape { width: 9000, height: 9000, channels: 4, sample: DType::U8 };
    let gaussians = (1..20_000)
        .map(|i| f64::from(i) * 0.0005)
        .chain((10..1365).step_by(7).map(f64::from))
        .map(Filter::gaussian);
    for filter in gaussians.chain((1..300).map(|size| Filter::box_blur(size, size))) {
        let filter = filter.unwrap();
        assert!(
            BlurWeights::new(&FittedFilter::new(&filter, shape, ResultTarget::new(DType::U8, DType::U8)))
                .is_some(),
            "{:?}",
            filter.size()
        );
    }
}
