//! On a GPU, an expression of one large input of bytes goes by way of a table.
//!
//! A program takes some hundreds of instructions for a thread's patch, which is more than memory leaves time for if the
//! elements are bytes. But a byte has only 256 values. So the program runs on those, for each place in the other inputs,
//! such as the means of the channels, and then each byte is looked up.

use super::{
    gpu,
    spec::{LOOKUP, LOOKUP_ROWS, LookupArgs, LookupCall},
};
use crate::{
    error::Result,
    exec::{self, GpuTiling, IterationSpace, OperandId, PatchSize},
    runtime::Launcher,
    spec::{
        number::DType,
        program::Program,
        walk::{self, THREADS},
    },
};

const BYTE_VALUES: usize = 256;
/// The most places in the other inputs.
const MOST_PLACES: usize = 16;
/// Below this many elements for each multiprocessor, the second launch costs more than it saves.
const FEWEST_ELEMENTS: usize = 1 << 14;

/// The key of the constants that hold each byte in turn.
#[derive(PartialEq)]
struct EveryByte;

/// The input to look up, if that pays.
pub fn suitable_input(gpu: Launcher, space: &IterationSpace) -> Option<OperandId> {
    let input = space.largest_input();
    let places = space.product(|axis| has_places(&axis.strides[..space.inputs], input));
    let is_large = space.product(|_| true) >= FEWEST_ELEMENTS * gpu.facts().multiprocessors;
    (space.dtypes[input] == DType::U8 && places <= MOST_PLACES && is_large).then_some(input)
}

/// Whether an input other than `bytes` moves along the axis that has these strides.
fn has_places(strides: &[isize], bytes: OperandId) -> bool {
    strides.iter().enumerate().any(|(input, &stride)| input != bytes && stride != 0)
}

/// # Safety
///
/// As for [`gpu::store`], and `bytes` is a [`suitable_input`].
pub unsafe fn store(
    gpu: Launcher,
    program: &Program,
    real: DType,
    space: IterationSpace,
    bytes: OperandId,
) -> Result<()> {
    let (out, size) = (space.inputs, space.dtypes[space.inputs].size());
    let every_byte = exec::prepare(gpu, EveryByte, || Ok(((), (0..=u8::MAX).collect())))?;
    let table = gpu.temporary(MOST_PLACES * BYTE_VALUES * size)?;

    // The table has the axes that have places, and then one for the byte. It takes the place of the other inputs.
    let (mut filling, mut looking) = (space, space.with_only([bytes, bytes, out], 2));
    let mut stride = (BYTE_VALUES * size) as isize;
    for (own, looked_up) in filling.axes.iter_mut().zip(&mut looking.axes) {
        let is_kept = has_places(&own.strides[..out], bytes);
        own.len = if is_kept { own.len } else { 1 };
        (own.strides[bytes], own.strides[out]) = (0, if is_kept { stride } else { 0 });
        looked_up.strides[1] = own.strides[out];
        stride *= own.len as isize;
    }
    let spare = filling.axes.iter_mut().find(|axis| axis.len == 1).expect("so few places leave an axis");
    (spare.len, spare.strides[bytes], spare.strides[out]) = (BYTE_VALUES, 1, size as isize);
    (filling.addresses[bytes], filling.addresses[out]) = (every_byte.constants(gpu)?, table.address());
    filling.simplify(out);
    looking.addresses[1] = table.address();

    let tiling = GpuTiling::for_storing(
        looking,
        2,
        PatchSize { rows: LOOKUP_ROWS, columns: walk::columns(size) },
        THREADS,
    );
    let args = LookupArgs {
        walk: tiling.walk,
        bytes: tiling.operand(0),
        table: tiling.operand(1),
        out: tiling.operand(2),
    };
    // SAFETY: the table and the constants are claimed, and the caller vouches for the rest.
    unsafe {
        gpu::store(gpu, program, real, filling)?;
        gpu.launch(LOOKUP.get(DType::integer_of(size)), tiling.dims(1), &LookupCall { memory: 0, args })
    }
}
