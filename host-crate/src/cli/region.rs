//! `--region`: the rectangle that a step changes, and the pixels around it that the step reads.

use anyhow::{Result, ensure};
use ironwarp::pipeline::SplitAxis;
use std::{ops::Range, str::FromStr};

/// Its rows and its columns.
#[derive(Clone)]
pub struct Rectangle(pub [Range<usize>; 2]);

impl FromStr for Rectangle {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |part: &str| part.trim().parse::<u32>().ok().map(|number| number as usize);
        match text.split(',').map(number).collect::<Option<Vec<usize>>>().as_deref() {
            Some(&[x, y, width @ 1..=usize::MAX, height @ 1..=usize::MAX]) => {
                Ok(Self([y..y + height, x..x + width]))
            }
            _ => Err(
                "give four whole numbers with commas between: the left, the top, and a width and height of at least 1",
            ),
        }
    }
}

impl Rectangle {
    pub fn area(&self) -> u64 {
        self.0[0].len() as u64 * self.0[1].len() as u64
    }

    /// Itself and its halo, in frames of `shape`, which ends with rows, columns and channels. `splits` are the axes along
    /// which the step can work on a part.
    pub fn with_halo(&self, shape: &[usize], splits: &[SplitAxis]) -> Result<Self> {
        let ([rows, columns], first) = (&self.0, shape.len() - 3);
        let [height, width] = [shape[first], shape[first + 1]];
        ensure!(
            columns.end <= width && rows.end <= height,
            "--region reaches to {},{}, but the image is {width}x{height}",
            columns.end,
            rows.end
        );
        Ok(Self([0, 1].map(|side| {
            let (inner, len) = (&self.0[side], shape[first + side]);
            let is_inside = |split: &SplitAxis| split.halo <= inner.start && inner.end + split.halo <= len;
            // A border that wraps reads the far end of the axis.
            match splits.iter().find(|split| split.outputs == [first + side]) {
                Some(split) if !split.wraps || is_inside(split) => {
                    inner.start.saturating_sub(split.halo)..(inner.end + split.halo).min(len)
                }
                _ => 0..len,
            }
        })))
    }

    /// The same pixels, counted from the corner of `outer`.
    pub fn within(&self, outer: &Self) -> Self {
        Self(
            [0, 1]
                .map(|side| self.0[side].start - outer.0[side].start..self.0[side].end - outer.0[side].start),
        )
    }
}
