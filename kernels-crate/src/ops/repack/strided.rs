//! The strided copy. Each block copies one tile.

use super::spec::{ROWS, RepackArgs};
use crate::{
    simt::{self, Global},
    spec::{number::Number, walk::THREADS},
    walk::{PatchPointer, PatchPosition, ThreadPosition},
};
use core::convert::identity;

/// # Safety
///
/// There is a block for each tile, and no two indices have the same address in `args.to`.
#[inline(always)]
pub unsafe fn copy<T: Number, const COLUMNS: usize>(memory: Global<u8>, args: &RepackArgs) {
    simt::launch_bounds::<THREADS, 5>();
    let position = PatchPosition::<ROWS, COLUMNS>::new(
        &args.walk,
        ThreadPosition::new(&args.walk),
        simt::block_index()[0],
    );
    let patch = PatchPointer::new(memory, &position, &args.from).read(identity::<T>);
    PatchPointer::new(memory, &position, &args.to).write(&patch, identity);
}
