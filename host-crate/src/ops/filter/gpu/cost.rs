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
    ("separable_fma_vector*",           Fp32,   [ 1.96, 0.025,   4.55,  0.297, 2.90,  0.0,  0.0]),
    ("general_fma_vector_u8_c1_k5*",    Fp32,   [ 2.02, 0.014,   4.92,  0.418, 2.90,  0.0,  0.0]),
    ("general_fma_vector_u8_c3_k5*",    Fp32,   [ 2.34, 0.017,   4.91,  0.374, 2.90,  0.0,  0.0]),
    ("general_fma_vector_u8_c1*",       Fp32,   [ 1.87, 0.023,   4.73,  0.347, 2.90,  0.0,  0.0]),
    ("general_fma_vector_u8*",          Fp32,   [ 2.77, 0.028,   4.67,  0.258, 2.90,  0.0,  0.0]),
    ("general_fma_vector_u16*k5",       Fp32,   [ 2.64, 0.024,   4.93,  0.451, 2.90,  0.0,  0.0]),
    ("general_fma_vector_u16*",         Fp32,   [ 2.06, 0.024,   4.90,  0.706, 2.93,  0.0,  0.0]),
    ("general_fma_vector_f32*k5",       Fp32,   [ 1.76, 0.012,   5.03,  0.791, 3.23,  0.0,  0.0]),
    ("general_fma_vector_f32*",         Fp32,   [ 1.67, 0.022,   4.96,  0.654, 2.75,  0.0,  0.0]),
    ("general_fma_vector_f64*",         Fp64,   [ 1.94, 0.047,  15.10,  1.400, 2.71,  0.0,  0.0]),
    ("separable_fma_regtile_f32*",      Fp32,   [ 3.23, 0.064,  15.60,  0.313, 2.90,  0.0,  0.0]),
    ("separable_fma_regtile*",          Fp32,   [ 3.26, 0.061,  10.50,  0.309, 2.90,  0.0,  0.0]),
    ("general_fma_regtile_f32*",        Fp32,   [ 2.30, 0.088,  13.30,  0.453, 3.14,  0.0,  0.0]),
    ("general_fma_regtile*",            Fp32,   [ 1.64, 0.084,  10.50,  0.488, 2.99,  0.0,  0.0]),
    ("separable_fma_column_f64*",       Fp64,   [ 3.32, 0.059,  25.30,  0.570, 3.00,  0.0,  0.0]),
    ("separable_fma_column_f32*",       Fp32,   [ 2.51, 0.071,  20.40,  0.348, 3.25,  0.0,  0.0]),
    ("separable_fma_column*",           Fp32,   [ 3.11, 0.043,  13.10,  0.492, 4.84,  0.0,  0.0]),
    ("general_fma_column*f64",          Fp64,   [ 1.71, 0.069,  24.00,  1.030, 3.58,  0.0,  0.0]),
    ("general_fma_column_f32*",         Fp32,   [ 2.07, 0.059,  11.30,  0.785, 4.03,  0.0,  0.0]),
    ("general_fma_column*",             Fp32,   [ 2.52, 0.052,  10.90,  0.813, 2.90,  0.0,  0.0]),
    ("two_pass_fma*f64",                Fp64,   [ 2.70, 0.055,  48.60,  1.060, 3.95,  0.0,  0.0]),
    ("two_pass_fma*",                   Fp32,   [ 2.17, 0.067,  21.80,  0.731, 3.58,  0.0,  0.0]),
    ("separable_mma_block_c1*",         Tensor, [ 0.20, 1.010,   5.06,  1.310, 2.90,  1.1,  1.1]),
    ("separable_mma_block_c2w*",        Tensor, [ 1.02, 1.040,   4.36,  2.270, 2.90,  0.8,  0.8]),
    ("separable_mma_block_c2*",         Tensor, [ 1.13, 0.923,   3.15,  1.720, 2.90,  1.0,  1.0]),
    ("separable_mma_block_c3*",         Tensor, [ 0.36, 1.250,   0.56,  2.270, 3.31,  1.2,  1.2]),
    ("separable_mma_block_c4w*",        Tensor, [ 1.12, 1.280,   2.92,  1.820, 2.90,  1.0,  1.0]),
    ("separable_mma_block_c4*",         Tensor, [ 0.59, 1.250,   0.55,  1.900, 2.95,  1.1,  1.1]),
    ("two_pass_mma_horizontal*",        Tensor, [ 1.48, 0.240,  12.60,  0.988, 4.92,  0.9,  0.0]),
    ("two_pass_mma_vertical*",          Tensor, [ 1.48, 0.207,   0.50,  0.442, 1.49,  0.0,  0.9]),
    ("separable_mma_warp_u8*",          Tensor, [ 1.51, 0.457,   4.93,  0.686, 2.90, 33.3, 33.3]),
    ("separable_mma_warp_u16_k1*",      Tensor, [ 2.02, 0.147,   7.75,  2.030, 3.82, 16.4,  0.0]),
    ("separable_mma_warp_u16*",         Tensor, [ 1.99, 0.561,   4.71,  2.380, 3.25,  2.8, 35.2]),
    ("separable_mma_warp_f16_k1*",      Tensor, [ 2.82, 0.218,  13.30,  3.220, 3.56,  0.0,  0.0]),
    ("separable_mma_warp_f16*",         Tensor, [ 0.61, 0.977,   3.52,  4.250, 3.34,  0.0, 23.8]),
    ("separable_mma_warp_f32_k1*",      Tensor, [ 1.65, 0.275,   4.34,  4.360, 3.53,  9.3, 43.4]),
    ("separable_mma_warp_f32*",         Tensor, [ 1.56, 0.805,   5.03,  4.110, 3.09,  2.3, 15.4]),
    ("general_mma*",                    Tensor, [ 5.78, 0.079,   7.46,  0.500, 2.90,  1.2, 32.8]),
    ("volume_fma*",                     Fp32,   [ 0.90, 0.270,  19.70,  0.000, 3.66,  0.0, 12.9]),
    ("fft*f64",                         Fp64,   [93.20, 0.045,  94.00, 45.000, 2.90,  0.0,  0.0]),
    ("fft*",                            Fp32,   [34.60, 0.040,  84.50,  0.622, 2.90,  0.0,  0.0]),
    ("reformat_f32*",                   Fp32,   [ 1.06, 0.000,   3.67,  0.000, 3.06,  9.8,  0.0]),
    ("reformat_f64*",                   Fp32,   [ 0.23, 0.000,   5.00,  0.000, 3.12, 12.1,  0.0]),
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
