//! Loads and stores the states and the results of reductions along axes.

use super::spec::State;
use crate::{
    simt::Global,
    spec::number::{AnyNumber, DType, Number, with_type},
};

/// # Safety
///
/// `to` has room for a state.
#[inline(always)]
pub unsafe fn write_state(to: Global<u8>, state: State) {
    to.cast::<[u64; 2]>().write([state[0], state[1]]);
    to.cast::<[u64; 2]>().at(1).write([state[2], state[3]]);
}

/// # Safety
///
/// A state has been written at `from`.
#[inline(always)]
pub unsafe fn read_state(from: Global<u8>) -> State {
    let (low, high) = (from.cast::<[u64; 2]>().read(), from.cast::<[u64; 2]>().at(1).read());
    [low[0], low[1], high[0], high[1]]
}

/// Writes `value` as `dtype`. `None` is an overflow: this sets the flag, and writes 0 because the output may still be
/// copied.
///
/// # Safety
///
/// `to` has room for it, and `overflow` is the address of a `u32`.
#[inline(always)]
pub unsafe fn write_result(value: Option<AnyNumber>, (to, dtype): (Global<u8>, DType), overflow: u64) {
    if value.is_none() {
        Global::new(overflow as *const u32).write(1)
    }
    let value = value.unwrap_or(AnyNumber::Integer(0));
    with_type!(dtype, U => to.cast::<U>().write(U::from_value(value, true)))
}
