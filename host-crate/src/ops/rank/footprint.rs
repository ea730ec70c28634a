//! The shape of a rank filter's window.

use crate::error::{Result, ensure};
use std::sync::Arc;

/// Which places around each output belong to its window.
///
/// A size is `[height, width]` for images, or `[depth, height, width]` for volumes. The anchor of `n` places is place
/// `n / 2`, as in SciPy.
///
/// ```
/// use ironwarp::Footprint;
///
/// let cross = Footprint::new([3, 3], &[false, true, false, true, true, true, false, true, false])?;
/// assert_eq!(cross, Footprint::disk([3, 3])?);
/// assert_eq!(Footprint::full([3, 5, 5])?.count(), 75);
/// # Ok::<(), ironwarp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Footprint {
    /// These two are by z, y and x.
    pub(super) taps: [usize; 3],
    pub(super) lead: [usize; 3],
    pub(super) is_volume: bool,
    /// Row by row. `None` stands for all.
    places: Option<Arc<[bool]>>,
}

impl Footprint {
    /// The greatest height and width for images.
    pub const MAX_SIZE: usize = 101;
    /// The greatest depth, height and width for volumes.
    pub const MAX_VOLUME_SIZE: usize = 15;

    /// A whole box.
    pub fn full(size: impl AsRef<[usize]>) -> Result<Self> {
        let size = size.as_ref();
        ensure!(
            matches!(size.len(), 2 | 3),
            InvalidArgument,
            "a window has a height and a width, or a depth too, not the size {size:?}"
        );
        let is_volume = size.len() == 3;
        let (limit, of) =
            if is_volume { (Self::MAX_VOLUME_SIZE, "a volume") } else { (Self::MAX_SIZE, "an image") };
        for &len in size {
            ensure!(len > 0, InvalidArgument, "a window's size cannot be 0");
            ensure!(len <= limit, TooLarge, "a window of {len} is past the limit of {limit} for {of}");
        }
        let taps = with_depth(size, 1);
        Ok(Self { taps, lead: taps.map(|taps| taps / 2), is_volume, places: None })
    }

    /// The places with `x*x + y*y <= r*r`, for a size of `2r + 1`. Sizes that differ give an ellipse, and three a ball.
    pub fn disk(size: impl AsRef<[usize]>) -> Result<Self> {
        let whole = Self::full(&size)?;
        for len in size.as_ref() {
            ensure!(len % 2 == 1, InvalidArgument, "a disk has a centre, so its size must be odd, not {len}");
        }
        // Whole numbers keep the rim exact. An axis of one place is left out of the sum.
        let squares = whole.lead.map(|radius| radius.max(1).pow(2));
        let unit: usize = squares.iter().product();
        let is_inside = |place: [usize; 3]| {
            let term = |axis: usize| place[axis].abs_diff(whole.lead[axis]).pow(2) * unit / squares[axis];
            term(0) + term(1) + term(2) <= unit
        };
        Self::new(size, &whole.places().map(is_inside).collect::<Vec<bool>>())
    }

    /// Any footprint, given row by row.
    pub fn new(size: impl AsRef<[usize]>, places: &[bool]) -> Result<Self> {
        let whole = Self::full(&size)?;
        ensure!(
            places.len() == whole.count(),
            Mismatch,
            "a footprint of the size {:?} needs {} places, not {}",
            size.as_ref(),
            whole.count(),
            places.len()
        );
        ensure!(
            places.contains(&true),
            InvalidArgument,
            "the footprint is empty; it needs at least one place"
        );
        Ok(Self { places: places.contains(&false).then(|| places.into()), ..whole })
    }

    /// Moves the anchor, so that along each axis this many places lie before the output.
    pub fn with_anchor(self, anchor: impl AsRef<[usize]>) -> Result<Self> {
        let (anchor, size) = (anchor.as_ref(), self.size());
        ensure!(
            anchor.len() == size.len() && anchor.iter().zip(size).all(|(place, len)| place < len),
            InvalidArgument,
            "the anchor {anchor:?} is not within a window of the size {size:?}"
        );
        Ok(Self { lead: with_depth(anchor, 0), ..self })
    }

    /// Its height and width, after its depth if it has one.
    pub fn size(&self) -> &[usize] {
        &self.taps[usize::from(!self.is_volume)..]
    }

    /// How many places belong to it.
    pub fn count(&self) -> usize {
        match &self.places {
            Some(places) => places.iter().filter(|&&is_set| is_set).count(),
            None => self.taps.iter().product(),
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.places.is_none()
    }

    /// Boxes whose union it is, if it is flat and each can hold the anchor, as with a disk, a diamond or a cross.
    pub(super) fn boxes(&self) -> Option<Vec<Self>> {
        let places: Vec<[usize; 3]> = self.places().collect();
        let runs: Vec<&[[usize; 3]]> = places.chunk_by(|&[z, y, x], &next| next == [z, y, x + 1]).collect();
        let ends = |run: &[[usize; 3]]| (run[0][2], run[run.len() - 1][2]);
        let mut boxes: Vec<Self> = Vec::new();
        for run in &runs {
            let (left, right) = ends(run);
            let covers = |y: &usize| {
                runs.iter().any(|other| other[0][1] == *y && ends(other).0 <= left && right <= ends(other).1)
            };
            let top = (0..=run[0][1]).rev().take_while(covers).last()?;
            let bottom = (run[0][1]..self.taps[1]).take_while(covers).last()?;
            let anchor = [self.lead[1].checked_sub(top)?, self.lead[2].checked_sub(left)?];
            let whole = Self::full([bottom + 1 - top, right + 1 - left]).ok()?.with_anchor(anchor).ok()?;
            if !boxes.contains(&whole) {
                boxes.push(whole);
            }
        }
        (!self.is_volume).then_some(boxes)
    }

    /// Turned about its anchor on every axis.
    pub(super) fn reflected(&self) -> Self {
        Self {
            lead: [0, 1, 2].map(|axis| self.taps[axis] - 1 - self.lead[axis]),
            places: self.places.as_ref().map(|places| places.iter().rev().copied().collect()),
            ..*self
        }
    }

    /// How far it reaches along an axis, on its longer side.
    pub(super) fn radius(&self, axis: usize) -> usize {
        self.lead[axis].max(self.taps[axis] - 1 - self.lead[axis])
    }

    /// The z, y and x of each of its places from the corner, row by row.
    pub(super) fn places(&self) -> impl Iterator<Item = [usize; 3]> {
        let [depth, height, width] = self.taps;
        (0..depth * height * width)
            .filter(|&index| self.places.as_ref().is_none_or(|places| places[index]))
            .map(move |index| [index / (height * width), index / width % height, index % width])
    }
}

/// Two or three numbers as z, y and x.
fn with_depth(numbers: &[usize], depth: usize) -> [usize; 3] {
    let mut all = [depth; 3];
    all[3 - numbers.len()..].copy_from_slice(numbers);
    all
}
