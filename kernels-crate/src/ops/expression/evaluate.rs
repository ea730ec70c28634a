//! A block runs the program on one tile, and stores it.

use super::spec::EvaluateArgs;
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
/// There is a block for each tile, with shared memory for the slots. Each input is apart from the output, or is it.
#[inline(always)]
pub unsafe fn evaluate<R: Real, const COLUMNS: usize>(
    memory: Global<u8>,
    args: &EvaluateArgs,
    whole: Parameter<EvaluateArgs>,
) {
    if R::TYPE.fits_f32() { simt::launch_bounds::<THREADS, 4>() } else { simt::launch_bounds::<THREADS, 2>() }
    let spot = Spot::new(&args.walk, Seat::new(&args.walk), simt::block_index()[0]);
    let values = Machine::<R, COLUMNS>::new(memory, whole.field(offset_of!(EvaluateArgs, code))).run(&spot);
    let out = Place::new(memory, &spot, &args.out);
    with_type!(args.out.dtype, T => {
        // A wider output makes a program compute in `f64`.
        if const { T::TYPE.fits_f32() || !R::TYPE.fits_f32() } {
            out.write(&values, |value| T::from_value(value.to_value(), true))
        }
    })
}
