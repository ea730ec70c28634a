//! A block runs the program on one tile after another, and stores each. Few blocks fit on a multiprocessor, so none
//! should wait for its last warp before the next tile starts.

use super::spec::{EvaluateArgs, RESIDENT_BLOCKS};
use crate::{
    simt::{self, Global, ParamPtr},
    spec::{
        number::{Number, with_type},
        real::IeeeFloat,
        walk::THREADS,
    },
    walk::{GpuInterpreter, PatchPointer, PatchPosition, ThreadPosition},
};
use core::mem::offset_of;

/// `whole` is where `args` lies.
///
/// # Safety
///
/// There is shared memory for the slots. Each input is apart from the output, or is it.
#[inline(always)]
pub unsafe fn evaluate<R: IeeeFloat, const COLUMNS: usize>(
    memory: Global<u8>,
    args: &EvaluateArgs,
    whole: ParamPtr<EvaluateArgs>,
) {
    simt::launch_bounds::<THREADS, RESIDENT_BLOCKS>();
    let interpreter = GpuInterpreter::<R, COLUMNS>::new(memory, whole.field(offset_of!(EvaluateArgs, code)));
    let mut tile = simt::block_index()[0];
    while tile < args.tiles {
        let position = PatchPosition::new(&args.walk, ThreadPosition::new(&args.walk), tile);
        let values = interpreter.run(&position);
        let out = PatchPointer::new(memory, &position, &args.out);
        with_type!(args.out.dtype, T => {
            // A wider output makes a program compute in `f64`.
            if const { T::TYPE.fits_f32() || !R::TYPE.fits_f32() } {
                out.write(&values, |value| T::from_value(value.to_value(), true))
            }
        });
        tile += simt::grid_size();
    }
}
