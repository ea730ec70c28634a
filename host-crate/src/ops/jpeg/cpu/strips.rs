//! The DCT of a *strip*: horizontally adjacent blocks, one in each SIMD lane.

use crate::{
    error::Result,
    ops::jpeg::{
        frame::Frame,
        spec::{
            coding::Quantiser,
            dct::{self, BLOCK, ZIGZAG},
        },
    },
    runtime::{Cpu, zeroed},
};
use std::array::from_fn;

pub const LANES: usize = 16;
/// The width of a strip, in samples.
pub const WIDTH: usize = 8 * LANES;

/// The coefficients of [`LANES`] blocks, indexed as `[zigzag index][lane]`.
pub type BlockStrip = [[i16; LANES]; BLOCK];

/// One block of a strip.
pub struct StripBlock<'a> {
    strip: &'a mut BlockStrip,
    lane: usize,
}

impl StripBlock<'_> {
    #[inline(always)]
    pub fn at(&mut self, place: u32) -> &mut i16 {
        &mut self.strip[place as usize % BLOCK][self.lane]
    }
}

/// Some rows of a component's blocks.
pub struct CoefficientRows {
    pub strips: Vec<BlockStrip>,
    /// The number of strips in a row.
    pub across: usize,
}

impl CoefficientRows {
    pub fn zeros(frame: &Frame, component: usize, rows: usize) -> Result<Self> {
        let across = frame.blocks(component)[0].div_ceil(LANES);
        Ok(Self { strips: zeroed(across * rows)?, across })
    }

    #[inline(always)]
    pub fn block(&mut self, [x, y]: [usize; 2]) -> StripBlock<'_> {
        StripBlock { strip: &mut self.strips[y * self.across + x / LANES], lane: x % LANES }
    }
}

/// A component's samples, with its rows padded to whole strips.
pub struct ComponentPlane {
    pub samples: Vec<u8>,
    pub stride: usize,
}

impl ComponentPlane {
    pub fn new(frame: &Frame, component: usize) -> Result<Self> {
        let [across, down] = frame.blocks(component);
        let stride = (8 * across).next_multiple_of(WIDTH);
        Ok(Self { samples: zeroed(stride * 8 * down)?, stride })
    }

    /// Dequantises and inverse-transforms `coefficients` into the rows of blocks from `first` on.
    pub fn fill(
        &mut self,
        cpu: &Cpu,
        first: usize,
        coefficients: &CoefficientRows,
        quantisers: &[u16; BLOCK],
    ) -> Result<()> {
        let rows = self.samples.chunks_mut(8 * self.stride).skip(first);
        for (samples, strips) in rows.zip(coefficients.strips.chunks(coefficients.across)) {
            cpu.check_interrupt()?;
            cpu.with_vectors(
                #[inline(always)]
                || {
                    for (index, strip) in strips.iter().enumerate() {
                        inverse(strip, quantisers, &mut samples[index * WIDTH..], self.stride)
                    }
                },
            );
        }
        Ok(())
    }
}

#[inline(always)]
fn inverse(strip: &BlockStrip, quantisers: &[u16; BLOCK], samples: &mut [u8], stride: usize) {
    if are_zeros(&strip[1..]) {
        let row = plain_row(&strip[0], quantisers[0]);
        return (0..8)
            .for_each(|y| samples[y * stride..][..WIDTH].copy_from_slice(bytemuck::cast_slice(&row)));
    }
    let mut rows = [[[0; LANES]; 8]; 8];
    for x in 0..8 {
        let places: [usize; 8] = from_fn(|y| ZIGZAG[8 * y + x] % BLOCK);
        for lane in 0..LANES {
            let scaled =
                |y: usize| i32::from(strip[places[y]][lane]).wrapping_mul(quantisers[places[y]].into());
            let column = dct::inverse_down(from_fn(scaled));
            for y in 0..8 {
                rows[y][x][lane] = column[y];
            }
        }
    }
    for (y, row) in rows.iter().enumerate() {
        let mut words = [0_u64; LANES];
        for lane in 0..LANES {
            let [left, right] = dct::inverse_across(from_fn(|x| row[x][lane]));
            words[lane] = (u64::from(right) << 32 | u64::from(left)).to_le();
        }
        samples[y * stride..][..WIDTH].copy_from_slice(bytemuck::cast_slice(&words));
    }
}

#[inline(always)]
fn are_zeros(coefficients: &[[i16; LANES]]) -> bool {
    coefficients.as_flattened().iter().fold(0, |any, coefficient| any | coefficient) == 0
}

/// The fast path for blocks that have only a DC coefficient: one row of samples, which is the same for all eight.
#[inline(always)]
fn plain_row(dc: &[i16; LANES], quantiser: u16) -> [u64; LANES] {
    let alone = |value: i32| [value, 0, 0, 0, 0, 0, 0, 0];
    let mut words = [0; LANES];
    for lane in 0..LANES {
        let column = dct::inverse_down(alone(i32::from(dc[lane]).wrapping_mul(quantiser.into())));
        let [four, _] = dct::inverse_across(alone(column[0]));
        words[lane] = u64::from(four) << 32 | u64::from(four);
    }
    words
}

/// A strip's quantised coefficients, and for each block a mask of those that are not 0.
pub struct Quantised {
    pub strip: BlockStrip,
    pub nonzero: [u64; LANES],
}

impl Quantised {
    pub const ZEROS: Self = Self { strip: [[0; LANES]; BLOCK], nonzero: [0; LANES] };

    /// Transforms and quantises eight rows of samples.
    #[inline(always)]
    pub fn fill(&mut self, samples: [&[u8; WIDTH]; 8], quantisers: &[Quantiser; BLOCK]) {
        let mut columns = [[[0; LANES]; 8]; 8];
        for (y, row) in samples.into_iter().enumerate() {
            let words: [u64; LANES] = bytemuck::cast(*row);
            for lane in 0..LANES {
                let word = u64::from_le(words[lane]);
                let row = dct::forward_across([word as u32, (word >> 32) as u32]);
                for x in 0..8 {
                    columns[x][y][lane] = row[x];
                }
            }
        }
        let mut halves = [[0_u32; LANES]; 2];
        for (x, column) in columns.iter_mut().enumerate() {
            #[allow(clippy::needless_range_loop, reason = "it indexes each row, and not the column")]
            for lane in 0..LANES {
                let transformed = dct::forward_down(from_fn(|y| column[y][lane]));
                for y in 0..8 {
                    column[y][lane] = transformed[y];
                }
            }
            for (y, coefficients) in column.iter().enumerate() {
                let place = ZIGZAG[8 * y + x] % BLOCK;
                quantise(
                    coefficients,
                    quantisers[place],
                    &mut self.strip[place],
                    1 << (place % 32),
                    &mut halves[place / 32],
                );
            }
        }
        self.nonzero = from_fn(|lane| u64::from(halves[1][lane]) << 32 | u64::from(halves[0][lane]));
    }
}

/// Quantises one coefficient of each block, and sets `bit` in the `marks` of the lanes where it is not 0.
#[inline(always)]
fn quantise(
    coefficients: &[i32; LANES],
    quantiser: Quantiser,
    out: &mut [i16; LANES],
    bit: u32,
    marks: &mut [u32; LANES],
) {
    for lane in 0..LANES {
        let value = quantiser.apply(coefficients[lane]);
        out[lane] = value as i16;
        marks[lane] |= u32::from(value != 0).wrapping_neg() & bit;
    }
}
