//! Where a thread's patch lies among the indices.

use crate::{
    simt,
    spec::walk::{OUTER_AXES, Operand, TILE_AXES, Walk},
};

/// A thread's place within any tile.
#[derive(Clone, Copy)]
pub struct ThreadPosition {
    /// How many threads come before it along each tile axis.
    pub ranks: [u32; TILE_AXES],
    /// A block is whole warps, so its last threads may have no patch.
    pub has_patch: bool,
}

impl ThreadPosition {
    #[inline(always)]
    pub fn new(walk: &Walk) -> Self {
        Self::of(walk, simt::thread_index())
    }

    /// The same, but hidden from the compiler, which would otherwise keep the first in registers.
    #[inline(always)]
    pub fn opaque(walk: &Walk) -> Self {
        Self::of(walk, simt::opaque(simt::thread_index() as i32) as u32)
    }

    #[inline(always)]
    fn of(walk: &Walk, thread: u32) -> Self {
        let mut ranks = [0; TILE_AXES];
        for axis in 0..TILE_AXES {
            ranks[axis] = walk.tile_axes[axis].thread.of(thread);
        }
        Self { ranks, has_patch: thread < walk.threads }
    }
}

/// A patch of `ROWS` rows and `COLUMNS` columns, of which some may lie outside the tensors.
#[derive(Clone, Copy)]
pub struct PatchPosition<'a, const ROWS: usize, const COLUMNS: usize> {
    walk: &'a Walk,
    tile: u32,
    /// Of its first element, along each tile axis.
    indices: [u32; TILE_AXES],
    /// The indices from there to the edge that its rows run towards, or 0 if it is all outside. The same for its columns.
    row_room: i32,
    column_room: i32,
}

impl<'a, const ROWS: usize, const COLUMNS: usize> PatchPosition<'a, ROWS, COLUMNS> {
    #[inline(always)]
    pub fn new(walk: &'a Walk, thread_position: ThreadPosition, tile: u32) -> Self {
        let mut position = Self { walk, tile, indices: [0; TILE_AXES], row_room: 0, column_room: 0 };
        let mut is_inside = thread_position.has_patch;
        for i in 0..TILE_AXES {
            let axis = &walk.tile_axes[i];
            position.indices[i] =
                axis.tile.of(tile) * axis.tile_step + thread_position.ranks[i] * axis.thread_step;
            let room = axis.len as i32 - position.indices[i] as i32;
            is_inside &= room > 0;
            position.row_room = if i == 0 || walk.row_axis == i as u32 { room } else { position.row_room };
            position.column_room =
                if i == 0 || walk.column_axis == i as u32 { room } else { position.column_room };
        }
        Self { row_room: if is_inside { position.row_room } else { 0 }, ..position }
    }

    /// The same, but hidden from the compiler, which would otherwise test its elements once, and keep all the answers.
    #[inline(always)]
    pub fn opaque(&self) -> Self {
        Self { row_room: simt::opaque(self.row_room), column_room: simt::opaque(self.column_room), ..*self }
    }

    /// How many indices a whole patch can move along its rows' axis, and stay whole.
    #[inline(always)]
    pub fn slack(&self) -> i32 {
        self.row_room
            - 1
            - ((ROWS as u32 - 1) * self.walk.row_step + (COLUMNS as u32 - 1) * self.walk.slant) as i32
    }

    /// Whether an element is inside. If it is, so are those above it and to its left.
    #[inline(always)]
    pub fn has(&self, row: usize, column: usize) -> bool {
        let (walk, row, column) = (self.walk, row as u32, column as u32);
        let has_column = column == 0 || ((column * walk.column_step) as i32) < self.column_room;
        let room = if has_column { self.row_room - (column * walk.slant) as i32 } else { 0 };
        ((row * walk.row_step) as i32) < room
    }

    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.has(ROWS - 1, COLUMNS - 1)
    }

    /// Whether each row is all inside or all outside.
    #[inline(always)]
    pub fn has_whole_rows(&self) -> bool {
        self.is_whole() | (self.walk.keeps_rows_whole != 0)
    }

    /// The address of the patch's first element in `operand`.
    #[inline(always)]
    pub fn address(&self, operand: &Operand) -> i64 {
        let mut address = operand.address;
        for axis in 0..TILE_AXES {
            address = advance(address, self.indices[axis], operand.tile_strides[axis]);
        }
        if self.walk.has_outer_axes != 0 {
            // Hidden from the compiler, which would otherwise work these rare indices out once, and keep them.
            let tile = simt::opaque(self.tile as i32) as u32;
            for axis in 0..OUTER_AXES {
                address = advance(address, self.walk.outer_axes[axis].of(tile), operand.outer_strides[axis]);
            }
        }
        address as i64
    }
}

/// `address + index * stride`, in two instructions.
#[inline(always)]
pub fn advance(address: u64, index: u32, stride: i64) -> u64 {
    let sum = simt::multiply_wide(index, stride as u32, address);
    let high = ((sum >> 32) as u32).wrapping_add(index.wrapping_mul((stride >> 32) as u32));
    u64::from(high) << 32 | u64::from(sum as u32)
}
