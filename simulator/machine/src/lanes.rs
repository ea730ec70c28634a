//! The 32 threads of a warp, as a mask and as a row of values.

use std::{array, iter};

pub const WARP: usize = 32;

/// Bit `n` stands for lane `n`.
pub type Lanes = u32;

/// One register of each lane. A value of fewer than 64 bits has zeros above it, and a predicate is 0 or 1.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Row(pub [u64; WARP]);

impl Row {
    pub fn splat(value: u64) -> Self {
        Self([value; WARP])
    }

    #[inline(always)]
    pub fn from_fn(value: impl FnMut(usize) -> u64) -> Self {
        Self(array::from_fn(value))
    }

    /// Takes the values of `lanes` from `new`.
    #[inline(always)]
    pub fn assign(&mut self, lanes: Lanes, new: &Row) {
        if lanes == Lanes::MAX {
            *self = *new;
            return;
        }
        for lane in 0..WARP {
            let taken = (u64::from(lanes) >> lane & 1).wrapping_neg();
            self.0[lane] = new.0[lane] & taken | self.0[lane] & !taken;
        }
    }

    /// The lanes in which this predicate holds.
    #[inline(always)]
    pub fn votes(&self) -> Lanes {
        (0..WARP).fold(0, |votes, lane| votes | (self.0[lane] & 1) << lane) as Lanes
    }
}

/// The numbers of `lanes`, lowest first.
#[inline(always)]
pub fn each(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let lane = (lanes != 0).then(|| first(lanes));
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

#[inline(always)]
pub fn first(lanes: Lanes) -> usize {
    lanes.trailing_zeros() as usize % WARP
}

/// Those of `lanes` that pass `test`.
pub fn select(lanes: Lanes, test: impl Fn(usize) -> bool) -> Lanes {
    (0..WARP).fold(0, |passed, lane| passed | Lanes::from(test(lane)) << lane) & lanes
}
