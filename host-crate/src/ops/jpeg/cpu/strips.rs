//! Transforms blocks that lie side by side, each in a lane of the vectors.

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
/// The samples of a row of a strip.
pub const WIDTH: usize = 8 * LANES;

/// The coefficients of [`LANES`] blocks, in the file's order.
pub type Strip = [[i16; LANES]; BLOCK];

/// One block of a strip.
pub struct Block<'a> {
    strip: &'a mut Strip,
    lane: usize,
}

impl Block<'_> {
    #[inline(always)]
    pub fn at(&mut self, place: u32) -> &mut i16 {
        &mut self.strip[place as usize % BLOCK][self.lane]
    }
}

/// Some rows of a component's blocks.
pub struct Coefficients {
    pub strips: Vec<Strip>,
    /// The strips of a row.
    pub across: usize,
}

impl Coefficients {
    pub fn zeros(frame: &Frame, component: usize, rows: usize) -> Result<Self> {
        let across = frame.blocks(component)[0].div_ceil(LANES);
        Ok(Self { strips: zeroed(across * rows)?, across })
    }

    #[inline(always)]
    pub fn block(&mut self, [x, y]: [usize; 2]) -> Block<'_> {
        Block { strip: &mut self.strips[y * self.across + x / LANES], lane: x % LANES }
    }
}

/// A component's samples, in whole strips.
pub struct Plane {
    pub samples: Vec<u8>,
    pub stride: usize,
}

impl Plane {
    pub fn new(frame: &Frame, component: usize) -> Result<Self> {
        let [across, down] = frame.blocks(component);
        let stride = (8 * across).next_multiple_of(WIDTH);
        Ok(Self { samples: zeroed(stride * 8 * down)?, stride })
    }

    /// Fills the rows of blocks from `first` on.
    pub fn fill(&mut self, cpu: &Cpu, first: usize, coefficients: &Coefficients, quantisers: &[u16; BLOCK]) {
        let rows = self.samples.chunks_mut(8 * self.stride).skip(first);
        for (samples, strips) in rows.zip(coefficients.strips.chunks(coefficients.across)) {
            cpu.arch.dispatch(
                #[inline(always)]
                || {
                    for (index, strip) in strips.iter().enumerate() {
                        inverse(strip, quantisers, &mut samples[index * WIDTH..], self.stride)
                    }
                },
            );
        }
    }
}

#[inline(always)]
fn inverse(strip: &Strip, quantisers: &[u16; BLOCK], samples: &mut [u8], stride: usize) {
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

/// Quantised coefficients, and for each block, a bit for each that is not 0.
pub struct Quantised {
    pub strip: Strip,
    pub nonzero: [u64; LANES],
}

impl Quantised {
    pub const ZEROS: Self = Self { strip: [[0; LANES]; BLOCK], nonzero: [0; LANES] };

    /// Transforms eight rows of samples.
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
        for column in &mut columns {
            for lane in 0..LANES {
                let transformed = dct::forward_down(from_fn(|y| column[y][lane]));
                for y in 0..8 {
                    column[y][lane] = transformed[y];
                }
            }
        }
        let mut halves = [[0_u32; LANES]; 2];
        for (index, place) in ZIGZAG.iter().map(|place| place % BLOCK).enumerate() {
            let values: [i32; LANES] =
                from_fn(|lane| quantisers[place].apply(columns[index % 8][index / 8][lane]));
            let half = halves[place / 32];
            self.strip[place] = from_fn(|lane| values[lane] as i16);
            halves[place / 32] = from_fn(|lane| half[lane] | u32::from(values[lane] != 0) << (place % 32));
        }
        self.nonzero = from_fn(|lane| u64::from(halves[1][lane]) << 32 | u64::from(halves[0][lane]));
    }
}
