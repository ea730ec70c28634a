//! The axes that a caller names for a reduction.

use crate::{
    error::{Result, ensure},
    exec::AxisSet,
    tensor::{MAX_AXES, Shape},
};
use std::ops::RangeFull;

/// The axes that a reduction runs over: `..` for all of them, one such as `0`, or several such as `[0, 1]`.
///
/// The result lacks those axes, unless they are [`kept`](Self::kept).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axes {
    /// The first `count` of those that were named. One more than a tensor has is enough to show a fault.
    named: [isize; MAX_AXES + 1],
    /// `None` for all.
    count: Option<usize>,
    are_kept: bool,
}

impl Axes {
    /// These axes, where -1 is the last, as in NumPy.
    pub fn signed(axes: &[isize]) -> Self {
        Self::listed(axes.iter().copied())
    }

    fn listed(axes: impl ExactSizeIterator<Item = isize>) -> Self {
        let (mut named, count) = ([0; MAX_AXES + 1], axes.len().min(MAX_AXES + 1));
        named.iter_mut().zip(axes).for_each(|(kept, axis)| *kept = axis);
        Self { named, count: Some(count), are_kept: false }
    }

    /// Leaves each in the result with one index, so that the result broadcasts against the input.
    ///
    /// ```
    /// use ironwarp::Axes;
    ///
    /// let x = ironwarp::Device::auto()?.tensor((&[1_u8, 3, 10, 30], [2, 2]))?;
    /// let centred = &x - x.mean(Axes::from(1).kept())?;
    /// assert_eq!(centred.eval::<i16>()?.to_vec::<i16>()?, [-1, 1, -10, 10]);
    /// # Ok::<(), ironwarp::Error>(())
    /// ```
    pub fn kept(self) -> Self {
        Self { are_kept: true, ..self }
    }

    /// The axes as they were named, or `None` for all, and whether they are [kept](Self::kept).
    #[doc(hidden)]
    pub fn parts(&self) -> (Option<&[isize]>, bool) {
        (self.count.map(|count| &self.named[..count]), self.are_kept)
    }

    /// Which axes of a tensor of `shape` they are, in rising order.
    pub fn among(&self, shape: &[usize]) -> Result<Vec<usize>> {
        let set = self.set(&Shape::new(shape)?)?;
        Ok((0..shape.len()).filter(|&axis| set.has(axis)).collect())
    }

    fn set(&self, shape: &Shape) -> Result<AxisSet> {
        let Some(count) = self.count else { return Ok((0..shape.len()).fold(AxisSet::NONE, AxisSet::with)) };
        ensure!(count > 0, InvalidArgument, "a reduction needs an axis");
        self.named[..count].iter().try_fold(AxisSet::NONE, |set, &named| {
            let axis = if named < 0 { shape.len().wrapping_add_signed(named) } else { named as usize };
            ensure!(axis < shape.len(), InvalidArgument, "a tensor of shape {shape:?} has no axis {named}");
            ensure!(!set.has(axis), InvalidArgument, "axis {axis} is named twice");
            Ok(set.with(axis))
        })
    }

    pub(in crate::ops) fn of(&self, shape: &Shape) -> Result<Reduced> {
        let set = self.set(shape)?;
        let (mut with_ones, mut without, mut count) = ([1; MAX_AXES], [1; MAX_AXES], 0);
        for axis in (0..shape.len()).filter(|&axis| !set.has(axis)) {
            (with_ones[axis], without[count], count) = (shape[axis], shape[axis], count + 1);
        }
        let lengths = (0..shape.len()).filter(|&axis| set.has(axis)).map(|axis| shape[axis]);
        let with_ones = Shape::new(&with_ones[..shape.len()])?;
        let result = if self.are_kept { with_ones } else { Shape::new(&without[..count])? };
        Ok(Reduced { set, len: lengths.fold(1, usize::saturating_mul), with_ones, result })
    }
}

/// What [`Axes`] do to one shape.
#[derive(Clone, Copy)]
pub(in crate::ops) struct Reduced {
    pub set: AxisSet,
    /// The elements of each result.
    pub len: usize,
    /// The results' shape with those axes kept, and as the caller gets it.
    pub with_ones: Shape,
    pub result: Shape,
}

impl Reduced {
    /// One result may have any shape.
    pub fn check_output(&self, given: &Shape) -> Result<()> {
        let suits = *given == self.result || given.elements() == 1 && self.result.elements() == 1;
        ensure!(suits, Mismatch, "the output has the shape {given:?}, but the result has {:?}", self.result);
        Ok(())
    }
}

impl From<RangeFull> for Axes {
    fn from(_: RangeFull) -> Self {
        Self { count: None, ..Self::signed(&[]) }
    }
}

impl From<&[usize]> for Axes {
    fn from(axes: &[usize]) -> Self {
        Self::listed(axes.iter().map(|&axis| axis.try_into().unwrap_or(isize::MAX)))
    }
}

impl<const N: usize> From<[usize; N]> for Axes {
    fn from(axes: [usize; N]) -> Self {
        axes[..].into()
    }
}

impl From<usize> for Axes {
    fn from(axis: usize) -> Self {
        [axis].into()
    }
}
