//! From planes to pixels: upsamples each component to full resolution, and converts the colours.

use super::strips::ComponentPlane;
use crate::{
    error::Result,
    ops::jpeg::{
        file::Jpeg,
        frame::{ColourModel, Frame},
        spec::colour::{self, quarter_way},
    },
    runtime::{Cpu, PARALLEL_BYTES},
};
use parking_lot::Mutex;

const BAND_ROWS: usize = 64;

pub fn write(cpu: &Cpu, jpeg: &Jpeg, planes: &[ComponentPlane], out: &mut [u8]) -> Result<()> {
    let (width, is_large) = (jpeg.frame.size[0], out.len() >= PARALLEL_BYTES);
    let row_bytes = width * jpeg.channels();
    let bands: Vec<Mutex<&mut [u8]>> = out.chunks_mut(BAND_ROWS * row_bytes).map(Mutex::new).collect();
    cpu.try_tasks(bands.len(), is_large, &|band| {
        let mut upsamplers: Vec<Upsampler> = planes
            .iter()
            .enumerate()
            .map(|(component, plane)| Upsampler::new(&jpeg.frame, component, plane))
            .collect();
        for (row, y) in bands[band].lock().chunks_mut(row_bytes).zip(band * BAND_ROWS..) {
            cpu.with_vectors(
                #[inline(always)]
                || {
                    let mut rows: [&[u8]; 4] = [&[]; 4];
                    for (row, upsampler) in rows.iter_mut().zip(&mut upsamplers) {
                        *row = &upsampler.row(y)[..width];
                    }
                    convert(jpeg.colours, &rows[..planes.len()], row)
                },
            );
        }
        Ok(())
    })
    .map(drop)
}

/// Gives one component's rows at full resolution.
struct Upsampler<'a> {
    plane: &'a ComponentPlane,
    factors: [usize; 2],
    samples: [usize; 2],
    /// One row after vertical interpolation, scaled by 4, with its first and last samples repeated at the ends.
    columns: Vec<u16>,
    row: Vec<u8>,
}

impl<'a> Upsampler<'a> {
    fn new(frame: &Frame, component: usize, plane: &'a ComponentPlane) -> Self {
        let (factors, samples) = (frame.factors(component), frame.samples(component));
        Self {
            plane,
            factors,
            samples,
            columns: vec![0; samples[0] + 2],
            row: vec![0; samples[0] * factors[0]],
        }
    }

    #[inline(always)]
    fn row(&mut self, y: usize) -> &[u8] {
        let (plane, [width, height], factors) =
            (self.plane, self.samples, self.factors.map(|factor| factor as u32));
        let stored = |y: usize| &plane.samples[y * plane.stride..][..width];
        if factors == [1, 1] {
            return stored(y);
        }
        if !colour::is_interpolated(factors, width as u32) {
            let pixels = self.row.chunks_exact_mut(self.factors[0]);
            pixels.zip(stored(y / self.factors[1])).for_each(|(pixels, &sample)| pixels.fill(sample));
            return &self.row;
        }
        let [near, far] =
            if factors[1] == 1 { [y as u32; 2] } else { colour::rows_around(y as u32, height as u32) };
        for ((column, &near), &far) in
            self.columns[1..].iter_mut().zip(stored(near as usize)).zip(stored(far as usize))
        {
            *column = quarter_way(near.into(), far.into()) as u16;
        }
        (self.columns[0], self.columns[width + 1]) = (self.columns[1], self.columns[width]);

        let [even, odd] = [0, 1].map(|x| colour::rounding(factors, [x, y as u32]) as u16);
        let finish = |own: u16, other: u16, rounding: u16| {
            (quarter_way(own.into(), other.into()) as u16 + rounding) >> 4
        };
        let (lefts, owns, rights) = (&self.columns[..width], &self.columns[1..], &self.columns[2..]);
        if factors[0] == 1 {
            self.row.iter_mut().zip(owns).for_each(|(sample, &own)| *sample = finish(own, own, even) as u8);
        } else {
            for (((pair, &left), &own), &right) in
                self.row.as_chunks_mut().0.iter_mut().zip(lefts).zip(owns).zip(rights)
            {
                *pair = (finish(own, left, even) | finish(own, right, odd) << 8).to_le_bytes();
            }
        }
        &self.row
    }
}

#[inline(always)]
fn convert(colours: ColourModel, rows: &[&[u8]], out: &mut [u8]) {
    match (colours, rows) {
        (_, [grey]) => out.copy_from_slice(grey),
        (ColourModel::Plain, _) => {
            for (channel, row) in rows.iter().enumerate() {
                out[channel..]
                    .iter_mut()
                    .step_by(rows.len())
                    .zip(*row)
                    .for_each(|(out, &sample)| *out = sample);
            }
        }
        (ColourModel::YCbCr, _) => {
            for (((pixel, &luma), &blue), &red) in
                out.as_chunks_mut().0.iter_mut().zip(rows[0]).zip(rows[1]).zip(rows[2])
            {
                let [red, green, blue] = colour::to_rgb([luma.into(), blue.into(), red.into()]);
                *pixel = [red as u8, green as u8, blue as u8];
            }
        }
        (ColourModel::Cmyk | ColourModel::Ycck, _) => {
            for (x, pixel) in out.as_chunks_mut().0.iter_mut().enumerate() {
                let stored = [0, 1, 2].map(|component| u32::from(rows[component][x]));
                let light = if colours == ColourModel::Ycck {
                    colour::to_rgb(stored).map(|ink| 255 - ink)
                } else {
                    stored
                };
                *pixel = light.map(|light| ((light * u32::from(rows[3][x]) + 127) / 255) as u8);
            }
        }
    }
}
