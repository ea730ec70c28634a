//! The source window and the weights of each output along one axis.
//!
//! Each expression here rounds as Pillow's does, since the last bit of a centre can move a window by a pixel.

use super::{
    description::{Edges, Resize},
    spec::sum::ResizeSum,
};
use crate::{
    error::Result,
    ops::border::Border,
    runtime::{Cpu, fallible, zeroed},
};
use bytemuck::Pod;
use std::{f64::consts::PI, ops::Range};

/// Pillow finds nearest neighbours by repeatedly adding the scale. Past this many outputs we multiply instead, so that
/// a band far down the image need not repeat all the earlier additions.
const MOST_STEPS: usize = 1 << 16;
/// From this many taps on, a window takes long enough for a check of the interrupt to cost nothing beside it.
const LONG_WINDOW: usize = 1 << 10;
/// This many shorter windows are summed between two checks of the interrupt.
const SHORT_WINDOWS_PER_CHECK: usize = 1 << 10;

/// One axis of a resize.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    pub len: usize,
    pub outputs: usize,
    /// The source coordinate of the first output's leading edge, and the number of source pixels for each output.
    pub start: f64,
    pub scale: f64,
    pub method: Resize,
    pub edges: Edges,
}

/// The weights of some adjacent outputs.
pub struct AxisWeights<S> {
    /// The range of source positions of each output.
    pub windows: Vec<Range<usize>>,
    /// Each output's weights start `stride` after the previous output's.
    weights: Vec<S>,
    stride: usize,
}

impl<S: Copy> AxisWeights<S> {
    /// The weights of the `nth` output.
    #[inline(always)]
    pub fn of(&self, nth: usize) -> &[S] {
        &self.weights[nth * self.stride..][..self.windows[nth].len()]
    }

    /// How many windows a loop may sum between two checks of the interrupt.
    pub fn sums_between_checks(&self) -> usize {
        if self.stride >= LONG_WINDOW { 1 } else { SHORT_WINDOWS_PER_CHECK }
    }

    /// The union of the windows of `outputs`.
    pub fn reach(&self, outputs: Range<usize>) -> Range<usize> {
        let join = |all: Range<usize>, one: Range<usize>| all.start.min(one.start)..all.end.max(one.end);
        self.windows[outputs].iter().cloned().reduce(join).unwrap_or_default()
    }
}

impl Mapping {
    /// Whether each output is a copy of the source pixel with the same index.
    pub fn is_identity(&self) -> bool {
        self.len == self.outputs && self.start == 0.0 && self.scale == 1.0
    }

    /// The filter's radius, in source pixels.
    fn support(&self) -> f64 {
        match self.method {
            _ if self.is_identity() => 0.5,
            Resize::Nearest => 1.0,
            Resize::Box => 0.5 * self.scale.max(1.0),
            Resize::Bilinear => self.scale.max(1.0),
            Resize::Bicubic => 2.0 * self.scale.max(1.0),
            Resize::Lanczos => 3.0 * self.scale.max(1.0),
        }
    }

    /// An upper bound on the length of a window.
    pub fn most_taps(&self) -> usize {
        ((2.0 * self.support()).ceil() as usize + 1).min(self.len)
    }

    fn centre(&self, output: usize) -> f64 {
        self.start + (output as f64 + 0.5) * self.scale
    }

    /// The positions under the filter of `output`, before clipping to the source.
    fn covered(&self, output: usize) -> Range<i64> {
        let (centre, support) = (self.centre(output), self.support());
        (centre - support + 0.5).floor() as i64..(centre + support + 0.5).floor() as i64
    }

    /// A range that contains the windows of all `outputs`. It is cheap, since it computes no weights.
    pub fn reach(&self, outputs: Range<usize>) -> Range<usize> {
        let len = self.len as i64;
        let (mut start, mut end) = (self.covered(outputs.start).start, self.covered(outputs.end - 1).end);
        if self.edges == Edges::Mirrored {
            (start, end) = (start.min(2 * len - end), end.max(-start));
        }
        start.clamp(0, len - 1) as usize..end.clamp(1, len) as usize
    }

    /// The weights of `outputs`. A long row has gigabytes of them, which take seconds, so this checks the interrupt of
    /// `cpu`.
    pub fn taps<S: ResizeSum + Pod>(&self, outputs: Range<usize>, cpu: &Cpu) -> Result<AxisWeights<S>> {
        let picks = self.is_identity() || self.method == Resize::Nearest;
        let stride = if picks { 1 } else { self.most_taps() + 1 };
        let (mut windows, mut weights) =
            (fallible::with_capacity(outputs.len())?, zeroed::<S>(outputs.len() * stride)?);
        if picks {
            for (position, weight) in self.nearest(outputs).zip(&mut weights) {
                cpu.check_interrupt()?;
                windows.push(position..position + 1);
                *weight = S::weight(1.0);
            }
            return Ok(AxisWeights { windows, weights, stride });
        }
        let mut room = zeroed::<f64>(stride)?;
        for (output, weights) in outputs.zip(weights.chunks_mut(stride)) {
            let window = self.reach(output..output + 1);
            let exact = &mut room[..window.len()];
            self.weigh(output, window.start, exact, cpu)?;
            // Zero weights at both ends are trimmed, so that a NaN does not spread through them.
            let first = exact.iter().position(|&weight| weight != 0.0).unwrap_or(0);
            let end = exact.iter().rposition(|&weight| weight != 0.0).unwrap_or(0) + 1;
            weights
                .iter_mut()
                .zip(&exact[first..end])
                .for_each(|(weight, &exact)| *weight = S::weight(exact));
            windows.push(window.start + first..window.start + end);
        }
        Ok(AxisWeights { windows, weights, stride })
    }

    /// Fills `weights` with the normalised weights of `output`, whose window starts at the position `first`.
    fn weigh(&self, output: usize, first: usize, weights: &mut [f64], cpu: &Cpu) -> Result<()> {
        let (centre, shrink) = (self.centre(output), 1.0 / self.scale.max(1.0));
        let weight = |position: i64| self.method.weight((position as f64 - centre + 0.5) * shrink);
        if self.edges == Edges::Mirrored {
            let axis = Border::Symmetric.axis(self.len, 1, 0);
            weights.fill(0.0);
            for position in self.covered(output) {
                cpu.check_interrupt()?;
                weights[axis.far_source(position as i32) as usize - first] += weight(position);
            }
        } else {
            for (run, start) in weights.chunks_mut(LONG_WINDOW).zip((first as i64..).step_by(LONG_WINDOW)) {
                cpu.check_interrupt()?;
                run.iter_mut().zip(start..).for_each(|(own, position)| *own = weight(position));
            }
        }
        let total: f64 = weights.iter().sum();
        if total != 0.0 {
            weights.iter_mut().for_each(|weight| *weight /= total);
        }
        Ok(())
    }

    fn nearest(&self, outputs: Range<usize>) -> impl Iterator<Item = usize> {
        let is_stepped = self.edges == Edges::Dropped && outputs.start < MOST_STEPS;
        let mut stepped = self.centre(0);
        (if is_stepped { 0 } else { outputs.start }..outputs.end).filter_map(move |output| {
            let centre = if is_stepped && output < MOST_STEPS { stepped } else { self.centre(output) };
            stepped += self.scale;
            let position = Border::Symmetric.axis(self.len, 1, 0).source(centre as i32);
            (output >= outputs.start).then_some(position as usize)
        })
    }
}

impl Resize {
    /// The filter's value at a distance of `x`, before it is stretched for antialiasing.
    fn weight(self, x: f64) -> f64 {
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (x * PI).sin() / (x * PI) };
        let distance = x.abs();
        match self {
            Self::Nearest | Self::Box => f64::from(-0.5 < x && x <= 0.5),
            Self::Bilinear => (1.0 - distance).max(0.0),
            Self::Bicubic if distance < 1.0 => (1.5 * distance - 2.5) * distance * distance + 1.0,
            Self::Bicubic if distance < 2.0 => (((distance - 5.0) * distance + 8.0) * distance - 4.0) * -0.5,
            Self::Lanczos if (-3.0..3.0).contains(&x) => sinc(x) * sinc(x / 3.0),
            Self::Bicubic | Self::Lanczos => 0.0,
        }
    }
}
