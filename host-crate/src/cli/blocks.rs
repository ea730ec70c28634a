//! Cuts the values of a formula into blocks of whole frames, each of which is one run of every input's samples.
//!
//! Blocks that differ only along reduced axes make a *group*, which gives one run of the result. For a stack of 2 time
//! points and 4 slices that is reduced over time, with 2 frames in a block:
//!
//! ```text
//!          z 0..2     z 2..4
//! t 0    member 0   member 0
//! t 1    member 1   member 1
//!         group 0    group 1
//! ```

use std::ops::Range;

pub struct FrameBlocks {
    /// The first few axes of the values. A block has one index of each but the last, and all of any later axis.
    axes: Vec<CutAxis>,
}

struct CutAxis {
    len: usize,
    /// The length of a block along it.
    step: usize,
    is_reduced: bool,
}

impl CutAxis {
    fn blocks(&self) -> usize {
        self.len.div_ceil(self.step).max(1)
    }
}

impl FrameBlocks {
    /// A block has at most `most_values`, if cutting only the first `outer_axes` of `shape` allows that.
    pub fn new(shape: &[usize], reduced: &[usize], outer_axes: usize, most_values: usize) -> Self {
        let mut axes: Vec<CutAxis> = Vec::new();
        for (axis, &len) in shape.iter().enumerate().take(outer_axes) {
            let inner: usize = shape[axis + 1..].iter().product();
            axes.push(CutAxis {
                len,
                step: (most_values / inner.max(1)).max(1),
                is_reduced: reduced.contains(&axis),
            });
            if inner <= most_values {
                break;
            }
        }
        Self { axes }
    }

    pub fn groups(&self) -> usize {
        self.kept().map(CutAxis::blocks).product()
    }

    /// How many blocks each group has.
    pub fn members(&self) -> usize {
        self.axes.iter().filter(|axis| axis.is_reduced).map(CutAxis::blocks).product()
    }

    /// How many of the result's first axes are cut.
    pub fn result_axes(&self) -> usize {
        self.kept().count()
    }

    fn kept(&self) -> impl Iterator<Item = &CutAxis> {
        self.axes.iter().filter(|axis| !axis.is_reduced)
    }

    /// A block's range of each axis that is cut. Groups, and the members of each, come in row-major order.
    pub fn block(&self, mut group: usize, mut member: usize) -> Vec<Range<usize>> {
        let range = |axis: &CutAxis| {
            let count = if axis.is_reduced { &mut member } else { &mut group };
            let start = *count % axis.blocks() * axis.step;
            *count /= axis.blocks();
            start..axis.len.min(start + axis.step)
        };
        let mut ranges: Vec<Range<usize>> = self.axes.iter().rev().map(range).collect();
        ranges.reverse();
        ranges
    }

    /// The shape of a group's part of a result of `shape`.
    pub fn result_shape(&self, group: usize, shape: &[usize]) -> Vec<usize> {
        let kept = self.block(group, 0).into_iter().zip(&self.axes).filter(|(_, axis)| !axis.is_reduced);
        kept.map(|(range, _)| range.len()).chain(shape[self.result_axes()..].iter().copied()).collect()
    }
}
