//! Replaces each byte of a tensor by its entry in a lookup table, which is small enough to stay in L1.

use super::spec::{LOOKUP_ROWS, LookupArgs};
use crate::{
    simt::{self, Global},
    spec::{
        number::Number,
        walk::{AccessPattern, THREADS},
    },
    walk::{PatchPointer, PatchPosition, ThreadPosition},
};
use core::convert::identity;

/// # Safety
///
/// There is a block for each tile. The bytes are the output, or do not overlap it.
#[inline(always)]
pub unsafe fn lookup<T: Number, const COLUMNS: usize>(memory: Global<u8>, args: &LookupArgs) {
    simt::launch_bounds::<THREADS, 5>();
    let position = PatchPosition::<LOOKUP_ROWS, COLUMNS>::new(
        &args.walk,
        ThreadPosition::new(&args.walk),
        simt::block_index()[0],
    );
    let bytes = PatchPointer::new(memory, &position, &args.bytes).read(|byte: u8| u32::from(byte));
    let table = PatchPointer::new(memory, &position, &args.table);
    let mut entries = [[T::ZERO; COLUMNS]; LOOKUP_ROWS];
    let mut look_up = |row: usize, column: usize, first: Global<T>| {
        entries[row][column] = first.at(bytes[row][column] as usize).read()
    };
    if (table.access == AccessPattern::Broadcast) & position.has(0, 0) {
        for row in 0..LOOKUP_ROWS {
            (0..COLUMNS).for_each(|column| look_up(row, column, table.element(0, 0)));
        }
    } else {
        table.each::<T, false>(look_up);
    }
    PatchPointer::new(memory, &position, &args.out).write(&entries, identity);
}
