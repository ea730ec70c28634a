//! Turns the states of a reduction along axes into its results.

use super::reduction::{Ask, Reduction, State};
use crate::spec::number::{Number, Value};

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Finish {
    /// The elements of each result.
    pub len: u64,
    pub ask: Ask,
    /// Whether an answer of eight bytes is an `i64`, and not an `f64`.
    pub is_whole: u32,
}

impl Finish {
    /// `None` where an integer does not fit in an `i64`.
    #[inline(always)]
    pub fn value<T: Number, R: Reduction<T>>(&self, state: State) -> Option<Value> {
        let bits = R::answer(state, self.ask, self.len)?;
        if R::PICKS && self.ask == Ask::Element {
            let element = T::from_word(bits).to_value();
            Some(if T::TYPE.is_float() { Value::Double(element.to_f64()) } else { element })
        } else if self.is_whole != 0 {
            (!T::TYPE.is_unsigned() || bits as i64 >= 0).then_some(Value::Integer(bits as i64))
        } else {
            Some(Value::Double(f64::from_bits(bits)))
        }
    }
}
