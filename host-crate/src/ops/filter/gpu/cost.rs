//! Estimates the time of a launch.
//!
//! ```text
//! time = latency + latency_per_work * work                        all that a tiny image takes
//!      + max(lanes * (fixed + per_work * work),                   bound by instructions,
//!            samples * per_byte * bytes)                          or by memory bandwidth
//!      + samples * (unaligned_loads + unaligned_stores)           if they apply
//! ```
//!
//! `work` is a family's own measure for one sample: FMAs, or MMA blocks. `lanes` is `samples` plus the halos and the idle
//! lanes of partly filled tiles, and both count in [`FRAME`]s. The coefficients in [`MODELS`] are fitted to
//! `cargo bench --bench report -- candidates` on an H100 80GB HBM3. For other GPUs, a [`FilterTuning`] scales `per_work`.

use super::{cards::FilterTuning, job::LaunchContext};
use crate::{ops::image::ImageShape, spec::number::DType};
use std::fmt;

/// The samples of a grey 3840x2160 image, to which the rates refer.
const FRAME: f64 = 3840.0 * 2160.0;

/// The execution unit that does a kernel's `work`.
#[derive(Clone, Copy, Debug)]
enum ArithmeticUnit {
    Fp32,
    Fp64,
    Tensor,
}
use ArithmeticUnit::{Fp32, Fp64, Tensor};

/// In microseconds: `latency`, `latency_per_work`, `fixed`, `per_work`, `per_byte`, `unaligned_loads`, `unaligned_stores`.
type Coefficients = [f64; 7];

/// A kernel takes the first row whose pattern matches its name. A pattern has one `*`, which stands for any text.
#[rustfmt::skip]
#[allow(clippy::approx_constant, reason = "a measurement may lie near any constant")]
const MODELS: &[(&str, ArithmeticUnit, Coefficients)] = &[
    ("separable_fma_vector*",           Fp32,   [ 2.06, 0.027,   3.93,  0.323, 3.01,  0.0,  0.0]),
    ("general_fma_vector_u8_c1_k5*",    Fp32,   [ 1.81, 0.021,   4.95,  0.420, 2.90,  0.0,  0.0]),
    ("general_fma_vector_u8_c3_k5*",    Fp32,   [ 2.19, 0.022,   4.93,  0.373, 2.90,  0.0,  0.0]),
    ("general_fma_vector_u8*",          Fp32,   [ 3.05, 0.029,   3.41,  0.033, 3.53,  0.0,  0.0]),
    ("general_fma_vector_u16*k5",       Fp32,   [ 2.53, 0.027,   4.81,  0.457, 3.21,  0.0,  0.0]),
    ("general_fma_vector_u16*",         Fp32,   [ 1.94, 0.027,   5.02,  0.737, 2.87,  0.0,  0.0]),
    ("general_fma_vector_f32*k5",       Fp32,   [ 1.51, 0.022,   5.02,  0.788, 3.25,  0.0,  0.0]),
    ("general_fma_vector_f32*",         Fp32,   [ 1.62, 0.026,   4.92,  0.665, 2.75,  0.0,  0.0]),
    ("general_fma_vector_f64*",         Fp64,   [ 1.90, 0.050,  15.80,  1.380, 2.72,  0.0,  0.0]),
    ("separable_fma_regtile_f32*",      Fp32,   [ 3.17, 0.064,  15.70,  0.316, 2.74,  0.0,  0.0]),
    ("separable_fma_regtile*",          Fp32,   [ 3.29, 0.061,   9.86,  0.318, 2.90,  0.0,  0.0]),
    ("general_fma_regtile_f32*",        Fp32,   [ 2.28, 0.087,  13.30,  0.454, 3.16,  0.0,  0.0]),
    ("general_fma_regtile*",            Fp32,   [ 1.78, 0.087,  10.70,  0.485, 4.00,  0.0,  0.0]),
    ("separable_fma_column_f64*",       Fp64,   [ 3.35, 0.059,  25.40,  0.568, 3.00,  0.0,  0.0]),
    ("separable_fma_column_f32*",       Fp32,   [ 2.37, 0.074,  20.50,  0.344, 3.24,  0.0,  0.0]),
    ("separable_fma_column*",           Fp32,   [ 3.04, 0.044,  13.10,  0.493, 4.86,  0.0,  0.0]),
    ("general_fma_column*f64",          Fp64,   [ 1.68, 0.070,  24.30,  1.030, 3.58,  0.0,  0.0]),
    ("general_fma_column_f32*",         Fp32,   [ 2.10, 0.058,  11.20,  0.786, 4.01,  0.0,  0.0]),
    ("general_fma_column*",             Fp32,   [ 2.35, 0.056,  11.30,  0.812, 2.90,  0.0,  0.0]),
    ("two_pass_fma*f64",                Fp64,   [ 2.70, 0.055,  48.40,  1.060, 3.95,  0.0,  0.0]),
    ("two_pass_fma*",                   Fp32,   [ 2.23, 0.066,  20.30,  0.744, 3.79,  0.0,  0.0]),
    ("separable_mma_block_c1*",         Tensor, [ 0.37, 0.963,   4.91,  1.350, 2.90,  1.1,  1.1]),
    ("separable_mma_block_c2w*",        Tensor, [ 1.04, 1.030,   4.27,  2.330, 2.90,  0.8,  0.8]),
    ("separable_mma_block_c2*",         Tensor, [ 0.96, 0.995,   3.22,  1.700, 2.90,  1.0,  1.0]),
    ("separable_mma_block_c3*",         Tensor, [ 0.34, 1.260,   2.41,  1.770, 2.54,  1.3,  1.3]),
    ("separable_mma_block_c4w*",        Tensor, [ 1.53, 1.150,   2.97,  1.820, 2.90,  1.0,  1.0]),
    ("separable_mma_block_c4*",         Tensor, [ 0.53, 1.280,   0.51,  1.910, 2.96,  1.1,  1.1]),
    ("two_pass_mma_horizontal*",        Tensor, [ 1.44, 0.257,  12.90,  0.922, 4.97,  0.9,  0.0]),
    ("two_pass_mma_vertical*",          Tensor, [ 1.44, 0.193,   0.55,  0.501, 1.49,  0.0,  0.9]),
    ("separable_mma_warp_u8*",          Tensor, [ 1.48, 0.459,   4.94,  0.693, 2.90, 38.7, 34.9]),
    ("separable_mma_warp_u16_k1*",      Tensor, [ 2.00, 0.164,   8.12,  2.020, 3.88, 17.3,  0.0]),
    ("separable_mma_warp_u16*",         Tensor, [ 1.69, 0.614,   3.13,  2.600, 3.82,  2.5, 36.5]),
    ("separable_mma_warp_f16_k1*",      Tensor, [ 2.96, 0.201,  12.80,  3.210, 3.44,  0.0,  0.0]),
    ("separable_mma_warp_f16*",         Tensor, [ 0.58, 0.988,   3.92,  4.170, 3.27,  0.0, 24.3]),
    ("separable_mma_warp_f32_k1*",      Tensor, [ 1.62, 0.282,   4.17,  4.390, 3.56, 10.4, 44.8]),
    ("separable_mma_warp_f32*",         Tensor, [ 1.53, 0.815,   5.24,  4.090, 3.10,  2.4, 15.7]),
    ("general_mma*",                    Tensor, [ 5.68, 0.079,   7.54,  0.502, 2.90,  2.3, 31.8]),
    ("volume_fma*",                     Fp32,   [ 0.87, 0.271,  19.60,  0.000, 3.66,  0.0, 13.7]),
    ("fft*f64",                         Fp64,   [93.90, 0.040,  94.00, 45.000, 2.90,  0.0,  0.0]),
    ("fft*",                            Fp32,   [35.80, 0.035,  84.00,  0.279, 2.90,  0.0,  0.0]),
    ("reformat_f32*",                   Fp32,   [ 1.07, 0.000,   3.77,  0.000, 3.05,  9.8,  0.0]),
    ("reformat_f64*",                   Fp32,   [ 0.22, 0.000,   5.00,  0.000, 3.12, 13.3,  0.0]),
];

/// What the time of one launch depends on.
#[derive(Clone, Debug)]
pub struct LaunchCost {
    kernel: &'static str,
    tuning: &'static FilterTuning,
    work: f64,
    samples: f64,
    lanes: f64,
    /// Read and written, for each sample.
    bytes: f64,
    /// Whether rows are too unaligned for the kernel's widest loads, and for its widest stores.
    is_unaligned: [bool; 2],
    /// How many such launches there are, one after the other.
    count: usize,
    factor: f64,
}

impl LaunchCost {
    /// A launch over the whole batch. It reads images of this `shape`, and writes samples of the type `result`.
    pub fn new(
        kernel: &'static str,
        context: &LaunchContext,
        shape: ImageShape,
        result: DType,
        work: usize,
    ) -> Self {
        let samples = context.images as f64 * shape.height as f64 * shape.row_len() as f64;
        Self {
            kernel,
            tuning: context.tuning(),
            work: work as f64,
            samples,
            lanes: samples,
            bytes: (shape.sample.size() + result.size()) as f64,
            is_unaligned: [false; 2],
            count: 1,
            factor: 1.0,
        }
    }

    /// The kernel processes `padded` positions along an axis that has only `len`.
    pub fn padded(self, len: usize, padded: usize) -> Self {
        Self { lanes: self.lanes * padded as f64 / len as f64, ..self }
    }

    /// The kernel rounds an axis of `len` up to whole tiles.
    pub fn tiled(self, len: usize, tile: usize) -> Self {
        self.padded(len, len.next_multiple_of(tile))
    }

    pub fn unaligned(self, loads: bool, stores: bool) -> Self {
        Self { is_unaligned: [loads, stores], ..self }
    }

    pub fn repeated(self, count: usize) -> Self {
        Self { count, ..self }
    }

    /// Corrects the estimate for something that the model does not cover.
    pub fn times(self, factor: f64) -> Self {
        Self { factor, ..self }
    }

    pub fn microseconds(&self) -> f64 {
        let matches = |pattern: &str| {
            pattern
                .split_once('*')
                .is_some_and(|(start, end)| self.kernel.starts_with(start) && self.kernel.ends_with(end))
        };
        let (_, unit, coefficients) =
            MODELS.iter().find(|model| matches(model.0)).expect("every kernel has a model");
        let [latency, latency_per_work, fixed, per_work, per_byte, loads, stores] = *coefficients;
        let slowdown = match unit {
            Fp32 => 1.0,
            Fp64 => self.tuning.f64_slowdown(),
            Tensor => self.tuning.mma_slowdown,
        };
        let instructions = self.lanes * (fixed + per_work * slowdown * self.work);
        let memory = self.samples * per_byte * self.bytes;
        let unaligned = loads * f64::from(self.is_unaligned[0]) + stores * f64::from(self.is_unaligned[1]);
        let throughput = (instructions.max(memory) + self.samples * unaligned) / FRAME;
        (latency + latency_per_work * self.work + throughput) * self.count as f64 * self.factor
    }

    /// The inputs of the model, for fitting its coefficients: `kernel,multiplier,work,lanes,bytes,loads,stores,samples`.
    pub fn terms(&self) -> String {
        let Self { kernel, work, lanes, bytes, samples, .. } = self;
        let (multiplier, [loads, stores]) =
            (self.count as f64 * self.factor, self.is_unaligned.map(u8::from));
        format!("{kernel},{multiplier},{work},{lanes:.0},{bytes},{loads},{stores},{samples:.0}")
    }
}

impl fmt::Display for LaunchCost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.kernel, if self.count > 1 { " per image" } else { "" })
    }
}
