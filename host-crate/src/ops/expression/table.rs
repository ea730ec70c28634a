//! On a GPU, an expression of one large `u8` input is evaluated through a lookup table.
//!
//! Interpreting a program takes some hundreds of instructions for each patch, which makes it compute-bound when the
//! elements are bytes. But a byte has only 256 values. So the program runs on those, once for each combination of the
//! other inputs' elements (such as the means of three channels), and a second launch looks each byte up.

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
/// The most combinations of the other inputs' elements, and so the most tables.
const MOST_PLACES: usize = 16;
/// Below this many elements for each multiprocessor, the second launch costs more than it saves.
const FEWEST_ELEMENTS: usize = 1 << 14;

/// The cache key of the constant array that holds the bytes 0 to 255.
#[derive(PartialEq)]
struct EveryByte;

/// The input to look up, if a table is worthwhile.
pub fn suitable_input(gpu: Launcher, space: &IterationSpace) -> Option<OperandId> {
    let input = space.largest_input();
    let places = space.product(|axis| has_places(&axis.strides[..space.inputs], input));
    let is_large = space.product(|_| true) >= FEWEST_ELEMENTS * gpu.facts().multiprocessors;
    (space.dtypes[input] == DType::U8 && places <= MOST_PLACES && is_large).then_some(input)
}

/// Whether any input other than `bytes` varies along the axis that has these strides.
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

    // The table has the axes along which the other inputs vary, and then one axis for the byte. In the lookup, it
    // replaces those inputs.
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
