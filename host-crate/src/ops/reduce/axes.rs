//! The axes that a caller names for a reduction.

use crate::{
    error::{Result, ensure, error},
    exec::AxisSet,
    tensor::{MAX_AXES, Shape},
};
use std::ops::RangeFull;

/// The axes that a reduction runs over: `..` for all of them, one such as `0`, or several such as `[0, 1]`.
///
/// The result lacks those axes, unless they are [`kept`](Self::kept).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axes {
    named: Named,
    are_kept: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Named {
    All,
    These(AxisSet),
    Twice(usize),
    /// No tensor has this one.
    Missing(usize),
}

impl Axes {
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

    pub(super) fn of(&self, shape: &Shape) -> Result<Reduced> {
        let set = match self.named {
            Named::All => (0..shape.len()).fold(AxisSet::NONE, AxisSet::with),
            Named::These(AxisSet::NONE) => return Err(error!(InvalidArgument, "a reduction needs an axis")),
            Named::These(set) => set,
            Named::Twice(axis) => return Err(error!(InvalidArgument, "axis {axis} is named twice")),
            Named::Missing(axis) => return shape.length(axis).map(|_| unreachable!("no tensor has the axis")),
        };
        (0..MAX_AXES).filter(|&axis| set.has(axis)).try_for_each(|axis| shape.length(axis).map(drop))?;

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
pub(super) struct Reduced {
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
        Self { named: Named::All, are_kept: false }
    }
}

impl From<&[usize]> for Axes {
    fn from(axes: &[usize]) -> Self {
        let add = |named: Named, &axis: &usize| match named {
            Named::These(_) if axis >= MAX_AXES => Named::Missing(axis),
            Named::These(set) if set.has(axis) => Named::Twice(axis),
            Named::These(set) => Named::These(set.with(axis)),
            fault => fault,
        };
        Self { named: axes.iter().fold(Named::These(AxisSet::NONE), add), are_kept: false }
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
