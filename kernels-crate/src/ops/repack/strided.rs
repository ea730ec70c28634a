//! A block copies one tile.

use super::spec::{ROWS, RepackArgs};
use crate::{
    simt::{self, Global},
    spec::{number::Number, walk::THREADS},
    walk::{Place, Seat, Spot},
};
use core::convert::identity;

/// # Safety
///
/// There is a block for each tile, and no two indices share a place in `args.to`.
#[inline(always)]
pub unsafe fn copy<T: Number, const COLUMNS: usize>(memory: Global<u8>, args: &RepackArgs) {
    simt::launch_bounds::<THREADS, 5>();
    let spot = Spot::<ROWS, COLUMNS>::new(&args.walk, Seat::new(&args.walk), simt::block_index()[0]);
    let patch = Place::new(memory, &spot, &args.from).read(identity::<T>);
    Place::new(memory, &spot, &args.to).write(&patch, identity);
}
