//! A block runs the program on one tile after another, and stores each. Few blocks fit on a multiprocessor, so none
//! should wait for its last warp before the next tile starts.

use super::spec::{EvaluateArgs, RESIDENT_BLOCKS};
use crate::{
    simt::{self, Global, Parameter},
    spec::{
        number::{Number, with_type},
        real::Real,
        walk::THREADS,
    },
    walk::{Machine, Place, Seat, Spot},
};
use core::mem::offset_of;

/// `whole` is where `args` lies.
///
/// # Safety
///
/// There is shared memory for the slots. Each input is apart from the output, or is it.
#[inline(always)]
pub unsafe fn evaluate<R: Real, const COLUMNS: usize>(
    memory: Global<u8>,
    args: &EvaluateArgs,
    whole: Parameter<EvaluateArgs>,
) {
    simt::launch_bounds::<THREADS, RESIDENT_BLOCKS>();
    let machine = Machine::<R, COLUMNS>::new(memory, whole.field(offset_of!(EvaluateArgs, code)));
    let mut tile = simt::block_index()[0];
    while tile < args.tiles {
        let spot = Spot::new(&args.walk, Seat::new(&args.walk), tile);
        let values = machine.run(&spot);
        let out = Place::new(memory, &spot, &args.out);
        with_type!(args.out.dtype, T => {
            // A wider output makes a program compute in `f64`.
            if const { T::TYPE.fits_f32() || !R::TYPE.fits_f32() } {
                out.write(&values, |value| T::from_value(value.to_value(), true))
            }
        });
        tile += simt::grid_size();
    }
}
