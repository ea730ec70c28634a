//! Where a stencil of [`Window`](crate::Window)s is, and how it finds each neighbour.
//!
//! Every field has four axes: the batch, z, y and x. A window of fewer than three axes takes the last ones.
//!
//! All of this is inlined into the user's function. For a constant offset the compiler then decides the tests on
//! `Line::inside`, and merges the loads of a neighbour that several positions share.

use super::{items::Index, operands::IS_ALIGNED};
use crate::spec::custom::{Edges, FieldArgs, Part, STENCIL_SIDE};

/// The longest offset within a window.
pub const REACH: i32 = STENCIL_SIDE as i32 / 2;

/// The address of a field's item at the origin, and the strides along its four axes, in bytes.
#[derive(Clone, Copy)]
pub struct Field<T>(pub *mut T, pub [i64; 4]);

/// A position along one axis, as `start + step`.
#[derive(Clone, Copy)]
pub struct Line {
    start: i32,
    /// A constant, so that the positions of a run have their `start` in common.
    step: i32,
    /// Constants: the least and the greatest distance from `start` that is known to need no border.
    pub inside: [i32; 2],
    edges: Edges,
}

impl Line {
    /// How far from `start` the item for this `offset` lies, and whether a constant border replaces that item.
    #[inline(always)]
    fn neighbour(&self, offset: i32) -> (i32, bool) {
        let Self { start, step, inside: [least, greatest], edges } = *self;
        let (distance, position) = (step + offset, start + (step + offset));
        if distance < least {
            let mapped = edges.before.source(-1 - position) - start;
            (if position < 0 { mapped } else { distance }, position < edges.unfilled[0])
        } else if distance > greatest {
            let mapped = edges.after.source(position - edges.len) - start;
            (if position >= edges.len { mapped } else { distance }, position >= edges.unfilled[1])
        } else {
            (distance, false)
        }
    }
}

/// The position that is being computed.
#[derive(Clone, Copy)]
pub struct Cursor {
    batch: i32,
    /// Along z, y and x.
    pub(super) lines: [Line; 3],
    /// A constant: whether the stride along x is known to be the size of an item, in every field.
    pub(super) is_dense: bool,
    /// A constant: the line along which the position moves.
    along: usize,
}

impl Cursor {
    #[inline(always)]
    pub(super) fn new(args: &FieldArgs, [batch, z, y, x]: [i32; 4]) -> Self {
        let line = |start: i32, edges: Edges| Line { start, step: 0, inside: [0, 0], edges };
        let lines = [line(z, args.edges[0]), line(y, args.edges[1]), line(x, args.edges[2])];
        Self { batch, lines, is_dense: false, along: 2 }
    }

    /// At this `step` of a run of `len` positions from `start` on, along the line `along`.
    #[inline(always)]
    pub(super) fn in_run(args: &FieldArgs, start: [i32; 4], along: usize, [step, len]: [usize; 2]) -> Self {
        let mut cursor = Self { along, ..Self::new(args, start) };
        (cursor.lines[along].step, cursor.lines[along].inside) = (step as i32, [0, len as i32 - 1]);
        cursor
    }

    /// At the origin of fields that hold the whole window around it.
    pub(crate) fn without_border() -> Self {
        let line = Line { start: 0, step: 0, inside: [-REACH, REACH], edges: Edges::default() };
        Self { batch: 0, lines: [line; 3], is_dense: false, along: 2 }
    }

    #[inline(always)]
    pub fn index<X: Index>(&self) -> X {
        let (mut first, mut origin) = (self.batch as u64, [0; 3]);
        for axis in 0..3 {
            let Line { start, step, edges, .. } = self.lines[axis];
            origin[axis] = (start + step) as u64;
            first = first * edges.len as u64 + origin[axis];
        }
        X::at(&Part { first, origin, extent: [1; 3], len: 1 }, [0; 3])
    }
}

impl<T: Copy> Field<T> {
    /// The address of the item at these `distances` from the starts of `cursor`.
    ///
    /// The terms are grouped so that the positions of a run share those of the other lines.
    #[inline(always)]
    fn address(self, cursor: &Cursor, distances: [i32; 3]) -> *mut T {
        let Self(origin, [batch, z, y, x]) = self;
        let strides = [z, y, if cursor.is_dense { size_of::<T>() as i64 } else { x }];
        let (mut start, mut along, mut across) = (i64::from(cursor.batch) * batch, 0, 0);
        for axis in 0..3 {
            start += i64::from(cursor.lines[axis].start) * strides[axis];
            let bytes = i64::from(distances[axis]) * strides[axis];
            if axis == cursor.along { along = bytes } else { across += bytes }
        }
        let moved = |pointer: *mut T, bytes: i64| pointer.wrapping_byte_offset(bytes as isize);
        moved(moved(moved(origin, start), along), across)
    }

    #[inline(always)]
    fn own_address(self, cursor: &Cursor) -> *mut T {
        let [z, y, x] = &cursor.lines;
        self.address(cursor, [z.step, y.step, x.step])
    }

    #[inline(always)]
    unsafe fn load(from: *const T) -> T {
        if IS_ALIGNED { from.read() } else { from.read_unaligned() }
    }

    #[inline(always)]
    pub unsafe fn read(self, cursor: &Cursor) -> T {
        Self::load(self.own_address(cursor))
    }

    #[inline(always)]
    pub unsafe fn write(self, cursor: &Cursor, item: T) {
        let to = self.own_address(cursor);
        if IS_ALIGNED { to.write(item) } else { to.write_unaligned(item) }
    }

    /// The item at `offset` along the last `N` axes, and whether a constant border replaces it. Even then an item of the
    /// field is loaded, since a branch would keep the compiler from merging loads and from issuing them early.
    #[inline(always)]
    pub(crate) unsafe fn neighbour<const N: usize>(self, cursor: &Cursor, offset: [i32; N]) -> (T, bool) {
        let (mut distances, mut is_filled) = ([0; 3], false);
        for axis in 3 - N..3 {
            let (distance, is_beyond) = cursor.lines[axis].neighbour(offset[axis + N - 3]);
            (distances[axis], is_filled) = (distance, is_filled | is_beyond);
        }
        (Self::load(self.address(cursor, distances)), is_filled)
    }
}
