//! Runs a schedule on one tile at a time.

use super::schedule::{Action, Instruction, Schedule};
use crate::{
    error::Result,
    exec::{CpuTile, CpuTiling, OperandId, TilePointer},
    ops::{
        expression::inputs::InputPlace,
        simd_loops::{Argument, BLOCK, LoopCall, Padded, with_width},
    },
    runtime::fallible,
    spec::number::Number,
};
use std::ptr;

/// Loops follow a tile's rows if the overlap of a row's last block adds at most one part in this many to the work.
const MOST_OVERLAP: usize = 4;

/// How the loops see a tile: as its own rows, or, if those are short, as a single row of all its elements.
#[derive(Clone, Copy)]
struct LoopShape {
    tile: CpuTile,
    follows_rows: bool,
    rows: usize,
    /// A tile of less than a block is padded.
    columns: usize,
}

impl LoopShape {
    fn new(tile: CpuTile) -> Self {
        let overlap = tile.columns.next_multiple_of(BLOCK) - tile.columns;
        let follows_rows = tile.columns >= BLOCK && overlap * MOST_OVERLAP <= tile.columns;
        let (rows, columns) =
            if follows_rows { (tile.rows, tile.columns) } else { (1, tile.len().max(BLOCK)) };
        Self { tile, follows_rows, rows, columns }
    }

    /// Whether a loop can use an operand's elements where they lie.
    fn is_direct(&self, pointer: &TilePointer, size: usize) -> bool {
        match self.follows_rows {
            true => pointer.has_packed_rows(&self.tile, size),
            false => pointer.is_packed(&self.tile, size) && self.tile.len() >= BLOCK,
        }
    }

    /// An operand's elements where they lie. Unless the rows are far apart, the next tile follows them in memory.
    fn in_memory(&self, pointer: &TilePointer, size: usize) -> Argument {
        let mut argument = Argument::rows(pointer.first, pointer.row_stride);
        let row_bytes = (self.columns * size) as isize;
        argument.is_streamed = self.rows == 1 || (1..2 * row_bytes).contains(&pointer.row_stride);
        argument
    }

    fn in_register(&self, register: *mut u8, size: usize) -> Argument {
        Argument::rows(register, (self.columns * size) as isize)
    }
}

/// One thread's interpreter.
///
/// # Safety
///
/// Each method needs the operands of the tiling to be idle host memory.
pub struct CpuInterpreter<'a> {
    schedule: &'a Schedule,
    tiling: &'a CpuTiling,
    /// Its spare capacity holds the constants, and then the registers.
    memory: Vec<Padded>,
    /// The length of a register within `memory`.
    register_len: usize,
    /// Where each instruction has left its values.
    values: Vec<Argument>,
}

impl<'a> CpuInterpreter<'a> {
    pub fn new(schedule: &'a Schedule, tiling: &'a CpuTiling) -> Result<Self> {
        let register_len = (tiling.tile_elements() * schedule.widest).div_ceil(size_of::<Padded>());
        let mut memory: Vec<Padded> =
            fallible::with_capacity(schedule.constants + schedule.registers * register_len)?;
        let first_value = |instruction: &Instruction| {
            let Action::Constant(word) = instruction.action else {
                return Argument::rows(ptr::null_mut(), 0);
            };
            let block = memory.as_mut_ptr().wrapping_add(instruction.register).cast::<u8>();
            // SAFETY: each constant has a block.
            with_width!(instruction.size, T => unsafe { block.cast::<[T; BLOCK]>().write([T::from_word(word); BLOCK]) });
            Argument::repeated(block, 0)
        };
        let values = schedule.instructions.iter().map(first_value).collect();
        Ok(Self { schedule, tiling, memory, register_len, values })
    }

    /// One tile's values, which are valid until the next call. Each row is contiguous.
    pub unsafe fn values(&mut self, tile: &CpuTile) -> TilePointer {
        let [Instruction { action: Action::Load(place), size, .. }] = self.schedule.instructions[..] else {
            // SAFETY: as the caller says.
            return unsafe { self.run(&LoopShape::new(*tile), None) };
        };
        let input = self.pointer(tile, place);
        if input.has_packed_rows(tile, size) {
            return input;
        }
        let packed = TilePointer::packed(self.memory.as_mut_ptr().cast(), tile, size);
        // SAFETY: as the caller says, and the first register has room for the tile.
        unsafe { input.copy_to(packed, tile, size) };
        packed
    }

    /// Writes one tile's values to the operand `out`, whose tile is this thread's. If `is_in_place`, `out` may be an input.
    pub unsafe fn store(&mut self, tile: &CpuTile, out: OperandId, is_in_place: bool) {
        let (shape, to) = (LoopShape::new(*tile), self.tiling.pointer(tile, out));
        let size = self.tiling.space.dtypes[out].size();
        // An overlapping block would read results in place of arguments.
        let is_direct = shape.is_direct(&to, size) && (!is_in_place || shape.columns.is_multiple_of(BLOCK));
        // SAFETY: as the caller says.
        unsafe {
            let values = self.run(&shape, is_direct.then_some(shape.in_memory(&to, size)));
            if !is_direct {
                values.copy_to(to, tile, size)
            }
        }
    }

    /// Runs every instruction. The last writes to `out`, or else to its register, which this returns.
    unsafe fn run(&mut self, shape: &LoopShape, out: Option<Argument>) -> TilePointer {
        let Schedule { arch, ref instructions, constants, .. } = *self.schedule;
        let (memory, register_len) = (self.memory.as_mut_ptr(), self.register_len);
        let register_of =
            |each: &Instruction| memory.wrapping_add(constants + each.register * register_len).cast::<u8>();
        let last = instructions.len() - 1;
        for (id, instruction) in instructions.iter().enumerate() {
            let (register, size) = (register_of(instruction), instruction.size);
            // SAFETY: as the caller says. A register has room for a tile and for a block, and holds no live value.
            self.values[id] = unsafe {
                match instruction.action {
                    Action::Constant(_) | Action::Absorbed => continue,
                    Action::Load(place) => load(self.pointer(&shape.tile, place), size, shape, register),
                    Action::Index(place) => addresses(self.pointer(&shape.tile, place), shape, register),
                    Action::Loop(block_loop, ids) => {
                        let out = out.filter(|_| id == last).unwrap_or(shape.in_register(register, size));
                        let mut arguments = ids.map(|id| self.values[usize::from(id)]);
                        // A repeated argument is prefetched once.
                        arguments[1].is_streamed &= ids[1] != ids[0];
                        arguments[2].is_streamed &= !ids[..2].contains(&ids[2]);
                        block_loop(
                            arch,
                            &LoopCall { arguments, out, rows: shape.rows, columns: shape.columns },
                        );
                        out
                    }
                }
            };
        }
        TilePointer::packed(register_of(&instructions[last]), &shape.tile, instructions[last].size)
    }

    fn pointer(&self, tile: &CpuTile, place: InputPlace) -> TilePointer {
        let pointer = self.tiling.pointer(tile, place.operand);
        TilePointer { first: pointer.first.wrapping_offset(place.offset), ..pointer }
    }
}

/// An input's tile as a loop's argument: in place if it can be, and otherwise copied to `register`.
unsafe fn load(from: TilePointer, size: usize, shape: &LoopShape, register: *mut u8) -> Argument {
    if shape.is_direct(&from, size) {
        return shape.in_memory(&from, size);
    }
    let is_scalar = from.column_stride == 0 && (from.row_stride == 0 || shape.tile.rows == 1);
    // SAFETY: the input has this tile, and the register has room for it and for a block.
    unsafe {
        if is_scalar || from.column_stride == 0 && shape.follows_rows {
            for row in 0..if is_scalar { 1 } else { shape.rows } {
                with_width!(size, T => register.cast::<[T; BLOCK]>().add(row).write([from.at(row, 0).cast::<T>().read(); BLOCK]))
            }
            return Argument::repeated(register, if is_scalar { 0 } else { (BLOCK * size) as isize });
        }
        pad(register, size, shape);
        from.copy_to(TilePointer::packed(register, &shape.tile, size), &shape.tile, size);
    }
    shape.in_register(register, size)
}

/// Writes the address of each element of a tile to `register`.
unsafe fn addresses(of: TilePointer, shape: &LoopShape, register: *mut u8) -> Argument {
    let CpuTile { rows, columns, .. } = shape.tile;
    // SAFETY: the register has room for the tile and for a block.
    unsafe {
        pad(register, size_of::<i64>(), shape);
        for row in 0..rows {
            let (to, mut address) = (register.cast::<i64>().add(row * columns), of.at(row, 0) as i64);
            for column in 0..columns {
                to.add(column).write(address);
                address = address.wrapping_add(of.column_stride as i64);
            }
        }
    }
    shape.in_register(register, size_of::<i64>())
}

/// Initialises the whole first block of `register`, if the tile is too short to do so.
unsafe fn pad(register: *mut u8, size: usize, shape: &LoopShape) {
    if shape.tile.len() < BLOCK {
        // SAFETY: a register has room for a block.
        unsafe { register.write_bytes(0, BLOCK * size) }
    }
}
