//! The lengths of a tensor's axes.

use crate::{
    error::{Result, ensure, error},
    spec::number::DType,
};
use std::{
    fmt,
    ops::{Bound, Deref, Range, RangeBounds},
};

pub const MAX_AXES: usize = 8;

/// Like a `Vec<usize>`, but it allocates nothing. The bytes of its elements, of any type, fit in an `isize`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    /// Zero past the last axis.
    lengths: [usize; MAX_AXES],
    axes: usize,
    elements: usize,
}

impl Shape {
    /// No axes, and so one element.
    pub const SCALAR: Self = Self { lengths: [0; MAX_AXES], axes: 0, elements: 1 };

    pub fn new(lengths: &[usize]) -> Result<Self> {
        let axes = lengths.len();
        ensure!(axes <= MAX_AXES, TooLarge, "a tensor has at most {MAX_AXES} axes, not {axes}");
        let mut shape = Self { axes, elements: product(lengths), ..Self::SCALAR };
        shape.lengths[..axes].copy_from_slice(lengths);
        ensure!(
            shape.elements() <= isize::MAX as usize / size_of::<u64>(),
            TooLarge,
            "no memory holds a tensor of shape {lengths:?}"
        );
        Ok(shape)
    }

    /// For elements that exist, and so are not too many.
    pub fn line(len: usize) -> Self {
        let mut lengths = [0; MAX_AXES];
        lengths[0] = len;
        Self { lengths, axes: 1, elements: len }
    }

    /// The same, with `axis` made no longer than it was.
    pub(super) fn with_length(mut self, axis: usize, len: usize) -> Self {
        self.lengths[axis] = len;
        Self { elements: product(&self), ..self }
    }

    pub fn elements(&self) -> usize {
        self.elements
    }

    /// The length of `axis`, which the caller has given.
    pub fn length(&self, axis: usize) -> Result<usize> {
        let missing = || error!(InvalidArgument, "a tensor of shape {self:?} has no axis {axis}");
        self.get(axis).copied().ok_or_else(missing)
    }

    /// The shape to which both broadcast. As in NumPy, they are lined up at their last axes.
    pub fn broadcast(&self, other: &Self) -> Result<Self> {
        let (mut longer, shorter) = if self.axes >= other.axes { (*self, other) } else { (*other, self) };
        for (own, &theirs) in longer.lengths[..longer.axes].iter_mut().rev().zip(shorter.iter().rev()) {
            let agree = *own == theirs || *own == 1 || theirs == 1;
            ensure!(agree, Mismatch, "the shapes {self:?} and {other:?} do not broadcast");
            *own = if *own == 1 { theirs } else { *own };
        }
        Self::new(&longer)
    }
}

fn product(lengths: &[usize]) -> usize {
    lengths.iter().fold(1, |product: usize, &len| product.saturating_mul(len))
}

impl Deref for Shape {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.lengths[..self.axes]
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &**self)
    }
}

/// All that is known of a tensor before it has memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub dtype: DType,
    pub shape: Shape,
}

impl Form {
    /// Checks that `output` can take a result of this form.
    pub fn check_output(&self, output: Self) -> Result<()> {
        let Self { dtype, shape } = *self;
        ensure!(dtype == output.dtype, Mismatch, "the output is {}, but the result is {dtype}", output.dtype);
        ensure!(
            shape == output.shape,
            Mismatch,
            "the output has the shape {:?}, but the result has {shape:?}",
            output.shape
        );
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.shape.elements() * self.dtype.size()
    }
}

/// `range`, checked against `len` elements.
pub fn within(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    ensure!(
        start <= end && end <= len,
        InvalidArgument,
        "the range {start}..{end} is not within {len} elements"
    );
    Ok(start..end)
}
