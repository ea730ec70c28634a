//! Evaluates an expression and stores its values.
//!
//! Blocks are persistent, and loop over the tiles. Occupancy is low, so with one tile to a block, too much time would
//! go to waiting for each block's last warp.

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

/// `whole` points to `args` in the parameter space.
///
/// # Safety
///
/// There is dynamic shared memory for the slots. Each input is the output, or does not overlap it.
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
            // An output of a wider type makes the host choose the `f64` kernel.
            if const { T::TYPE.fits_f32() || !R::TYPE.fits_f32() } {
                out.write(&values, |value| T::from_value(value.to_value(), true))
            }
        });
        tile += simt::grid_size();
    }
}
