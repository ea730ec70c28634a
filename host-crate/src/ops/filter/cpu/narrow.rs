//! Filters of images whose rows are too short to fill vectors.
//!
//! A block of rows is turned on its side, so that each column of samples is a line. A tap across then picks another
//! line, and a tap down another start within one.
//!
//! ```text
//! a0 b0      a0 a1 a2 a3 ..   across    down    A0 A1 A2 A3 ..      A0 B0
//! a1 b1  ->  b0 b1 b2 b3 ..     ->       ->     B0 B1 B2 B3 ..  ->  A1 B1
//! ..         a constant's lines                                     ..
//! ```

use super::{
    lines::{self, Ahead, LineBuffer, LineTerm, PADDING, SimdSum, WeightedSum},
    samples,
    task::FilterTask,
};
use crate::{
    error::Result,
    ops::{
        filter::{
            spec::{tuning::TAP_SEGMENT, zeros},
            weights::FilterWeights,
        },
        image::ImageShape,
    },
};
use pulp::{Simd, WithSimd};
use std::{array, marker::PhantomData};

/// The samples of a block, whose three copies stay in the first-level cache.
const BLOCK: usize = 2048;
/// A block's fewest rows. Each line of it costs as much to start as a few vectors of sums.
const FEWEST_ROWS: usize = 256;

/// Whether this is the faster way.
pub fn suits(shape: ImageShape) -> bool {
    shape.row_len() < PADDING && shape.height >= 2 * shape.row_len().max(8)
}

/// A task whose tile has whole rows, with sums of type `A`.
pub struct NarrowFilter<'a, A> {
    task: FilterTask<'a>,
    scratch: &'a mut LineBuffer,
    sum: PhantomData<A>,
}

impl<'a, A> NarrowFilter<'a, A> {
    pub fn new(task: FilterTask<'a>, scratch: &'a mut LineBuffer) -> Self {
        let shape = task.fitted.shape;
        assert!(task.tile.columns.len() == shape.width && task.tile.channels.len() == shape.channels);
        Self { task, scratch, sum: PhantomData }
    }
}

/// Fills `block` with the rows from `top` on, which may lie outside the image.
#[inline(always)]
fn load<S: Simd, A: SimdSum>(simd: S, task: &FilterTask, top: i32, mut block: &mut [A]) {
    let (fitted, mut y) = (task.fitted, top);
    let (row_len, height) = (fitted.shape.row_len(), fitted.shape.height as i32);
    while !block.is_empty() {
        let rows =
            if (0..height).contains(&y) { ((height - y) as usize).min(block.len() / row_len) } else { 1 };
        let (part, rest) = block.split_at_mut(rows * row_len);
        match task.source(y) {
            // SAFETY: these are rows of the image.
            Some(row) => unsafe { samples::load(simd, row.down_rows(row_len), part) },
            None => part.fill(fitted.fill().map_or(A::ZERO, A::from_f64)),
        }
        samples::weigh_colours(fitted, part);
        (block, y) = (rest, y + rows as i32);
    }
}

/// Which way samples go between a block's rows and its lines.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    ToLines,
    ToRows,
}

/// Copies between rows of `row_len` and as many `lines`, which start `pitch` apart.
#[inline(always)]
fn turn<A: SimdSum>(way: Turn, block: &mut [A], row_len: usize, lines: &mut [A], pitch: usize) {
    match row_len {
        1 => turn_short::<A, 1>(way, block, lines, pitch),
        2 => turn_short::<A, 2>(way, block, lines, pitch),
        3 => turn_short::<A, 3>(way, block, lines, pitch),
        4 => turn_short::<A, 4>(way, block, lines, pitch),
        _ => {
            for (column, line) in lines.chunks_mut(pitch).take(row_len).enumerate() {
                let pairs = block.chunks_exact_mut(row_len).zip(line);
                match way {
                    Turn::ToLines => pairs.for_each(|(row, sum)| *sum = row[column]),
                    Turn::ToRows => pairs.for_each(|(row, sum)| row[column] = *sum),
                }
            }
        }
    }
}

/// With the rows' length known, the compiler shuffles whole vectors.
#[inline(always)]
fn turn_short<A: SimdSum, const N: usize>(way: Turn, block: &mut [A], lines: &mut [A], pitch: usize) {
    let (rows, mut lines) = (block.as_chunks_mut::<N>().0, lines.chunks_mut(pitch));
    let lines: [&mut [A]; N] =
        array::from_fn(|_| &mut lines.next().expect("a column has a line")[..rows.len()]);
    let lines = lines.map(<[A]>::as_mut_ptr);
    for (y, row) in rows.iter_mut().enumerate() {
        for (sample, line) in row.iter_mut().zip(lines) {
            // SAFETY: each line has just been cut to the number of rows.
            let sum = unsafe { &mut *line.add(y) };
            if way == Turn::ToLines { *sum = *sample } else { *sample = *sum }
        }
    }
}

impl<A: SimdSum> WithSimd for NarrowFilter<'_, A> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        let (task, fitted) = (&self.task, self.task.fitted);
        let (window, axis) = (&fitted.window, fitted.x_axis());
        let (row_len, channels, reach) = (fitted.shape.row_len(), fitted.shape.channels, window.y.taps - 1);
        let height = (BLOCK / row_len).max(FEWEST_ROWS).max(2 * reach).min(task.tile.rows.len());
        let height = height.next_multiple_of(PADDING);
        let pitch = lines::pitch::<A>((height + reach).next_multiple_of(PADDING));
        let lengths = [(height + reach) * row_len, (row_len + channels) * pitch, pitch, row_len * pitch];
        let [block, inputs, between, outputs] = self.scratch.lines::<A, 4>(lengths)?;

        let pixel = &mut block[..channels];
        pixel.fill(fitted.fill().map_or(A::ZERO, A::from_f64));
        samples::weigh_colours(fitted, pixel);
        for (line, &fill) in inputs.chunks_mut(pitch).skip(row_len).zip(&*pixel) {
            line.fill(fill);
        }
        // Where the line starts that a `tap` across gives to a `column` of samples.
        let line_of = |column: usize, tap: usize| {
            let x = (column / channels + tap) as i32 - axis.lead;
            let x = if fitted.fill().is_some() && !axis.contains(x) { axis.len } else { axis.source(x) };
            (x as usize * channels + column % channels) * pitch
        };
        let term = |start: usize, weight: f64| (start, zeros::rounded::<A>(weight));
        let (mut across, mut down): (Vec<LineTerm<A>>, Vec<LineTerm<A>>) = Default::default();
        if let FilterWeights::Separable { y, .. } = &window.weights {
            down.extend(y.iter().enumerate().map(|(tap, &weight)| term(tap, weight)));
            lines::put_zeros_last(&mut down, TAP_SEGMENT);
        }

        for top in task.tile.rows.clone().step_by(height) {
            let rows = height.min(task.tile.rows.end - top);
            let source = &mut block[..(rows + reach) * row_len];
            load(simd, task, top as i32 - window.y.lead as i32, source);
            turn(Turn::ToLines, source, row_len, inputs, pitch);
            for (column, sums) in outputs.chunks_mut(pitch).enumerate() {
                task.cpu.check_interrupt()?;
                let sums = &mut sums[..rows.next_multiple_of(PADDING)];
                let lines = match &window.weights {
                    FilterWeights::Separable { x, .. } => {
                        across.clear();
                        across.extend(
                            x.iter().enumerate().map(|(tap, &weight)| term(line_of(column, tap), weight)),
                        );
                        if fitted.has_zeros {
                            lines::put_zeros_last(&mut across, TAP_SEGMENT);
                        }
                        let reached = &mut between[..(rows + reach).next_multiple_of(PADDING)];
                        // SAFETY: each term starts a line, and a line holds a padded block with its reach.
                        unsafe {
                            lines::weighted_sum(
                                simd,
                                inputs,
                                WeightedSum::first(&across),
                                reached,
                                Ahead::NONE,
                            )
                        };
                        &*between
                    }
                    FilterWeights::Dense(weights) => {
                        down.clear();
                        for tap in 0..window.x.taps {
                            let taps = weights[tap..].iter().step_by(window.x.taps);
                            down.extend(
                                (line_of(column, tap)..)
                                    .zip(taps)
                                    .map(|(start, &weight)| term(start, weight)),
                            );
                        }
                        if fitted.has_zeros {
                            lines::put_zeros_last(&mut down, lines::last_group(fitted));
                        }
                        &*inputs
                    }
                };
                // SAFETY: each term starts within the reach of a line's start.
                unsafe {
                    lines::weighted_sum(simd, lines, WeightedSum::last(&down, fitted), sums, Ahead::NONE)
                };
            }
            let results = &mut block[..rows * row_len];
            turn(Turn::ToRows, results, row_len, outputs, pitch);
            // SAFETY: these are rows of the tile.
            unsafe { samples::store(simd, fitted, results, task.output(top, 0).down_rows(row_len)) };
        }
        Ok(())
    }
}
