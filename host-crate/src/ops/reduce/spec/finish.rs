//! Turns the final state of a reduction along axes into its result.

use super::reduction::{Reduction, ResultKind, State};
use crate::spec::number::{AnyNumber, Number};

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Finalizer {
    /// The number of elements in each result.
    pub len: u64,
    pub kind: ResultKind,
    /// 1 if an eight-byte result is an `i64`, and 0 if it is an `f64`.
    pub is_integer: u32,
}

impl Finalizer {
    /// Returns `None` if an integer result does not fit in an `i64`.
    #[inline(always)]
    pub fn value<T: Number, R: Reduction<T>>(&self, state: State) -> Option<AnyNumber> {
        let bits = R::answer(state, self.kind, self.len)?;
        if R::PICKS && self.kind == ResultKind::Element {
            let element = T::from_word(bits).to_value();
            Some(if T::TYPE.is_float() { AnyNumber::Double(element.to_f64()) } else { element })
        } else if self.is_integer != 0 {
            (!T::TYPE.is_unsigned() || bits as i64 >= 0).then_some(AnyNumber::Integer(bits as i64))
        } else {
            Some(AnyNumber::Double(f64::from_bits(bits)))
        }
    }
}
