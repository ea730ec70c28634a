//! How a program holds the value of a node, and the conversions of that value.
//!
//! A whole number that may pass 64 bits, such as the sum of two `i64`s, is held as two steps: its low 64 bits, by
//! wrapping arithmetic, and an `f64` estimate. Where the two agree, the low bits are the exact value. Elsewhere they
//! differ by a multiple of 2^64, and the estimate is all that is known. So nothing wraps, and whatever fits is exact.

use super::{
    super::{bounds::Bounds, literal::Literal, program::StepId},
    builder::ProgramBuilder,
};
use crate::spec::{
    function::Function,
    number::DType::{self, Bool, F64, I32, I64, U32, U64},
};

/// The low bits are the whole value if they are within this distance of the estimate. It is far above the estimate's
/// rounding errors, and far below 2^64.
const AGREEMENT: f64 = (1_u64 << 62) as f64;

#[derive(Clone, Copy)]
pub enum Held {
    /// It becomes a constant of whichever type a step needs.
    Number(Literal),
    /// A float, or a whole number in any type that fits its bounds.
    Step(StepId),
    /// A whole number that may pass 64 bits: its low bits as an `i64`, and its estimate.
    Wide { low: StepId, estimate: StepId },
}

/// A node that has been lowered.
#[derive(Clone, Copy)]
pub struct Term {
    pub held: Held,
    /// As in the node's `TermType`.
    pub bounds: Option<Bounds>,
    pub dtype: DType,
}

impl Term {
    pub fn whole(value: i128) -> Self {
        Self { held: Held::Number(Literal::Whole(value)), bounds: Some(Bounds::only(value)), dtype: I64 }
    }

    pub fn number(self) -> Option<Literal> {
        if let Held::Number(number) = self.held { Some(number) } else { None }
    }

    pub fn whole_bounds(self) -> Bounds {
        self.bounds.expect("the term is a whole number")
    }
}

impl ProgramBuilder {
    /// The nearest value of `dtype`.
    pub fn converted(&mut self, term: Term, dtype: DType) -> StepId {
        match term.held {
            Held::Number(number) => self.constant(dtype, number),
            // A number that both types hold has the same bits in each.
            Held::Step(step)
                if matches!([self.dtype(step), dtype], [U32, I32] | [I32, U32] | [U64, I64] | [I64, U64])
                    && term.bounds.is_some_and(|bounds| bounds.fit(dtype)) =>
            {
                self.reinterpret(step, dtype)
            }
            Held::Step(step) => self.convert(step, dtype),
            Held::Wide { low, estimate } if dtype.is_float() || dtype == Bool => {
                let nearest = self.nearest_f64(low, estimate);
                self.convert(nearest, dtype)
            }
            Held::Wide { low, estimate } => {
                let low = self.reinterpret(low, if dtype == U64 { U64 } else { I64 });
                let (is_exact, excess) = self.agreement(low, estimate);
                let is_below = self.apply_with(Function::Less, excess, 0.0);
                let [least, greatest] = [f64::MIN, f64::MAX].map(|end| self.constant_like(low, end));
                let end = self.select(is_below, least, greatest);
                let saturated = self.select(is_exact, low, end);
                self.convert(saturated, dtype)
            }
        }
    }

    /// The `f64` that is nearest to a wide number.
    pub fn nearest_f64(&mut self, low: StepId, estimate: StepId) -> StepId {
        let (is_exact, exact) = (self.agreement(low, estimate).0, self.convert(low, F64));
        self.select(is_exact, exact, estimate)
    }

    /// Whether `low`, an `i64` or a `u64`, is the whole of a wide number, and by how much the estimate exceeds it.
    pub fn agreement(&mut self, low: StepId, estimate: StepId) -> (StepId, StepId) {
        let low = self.convert(low, F64);
        let excess = self.apply(Function::Subtract, &[estimate, low]);
        let distance = self.apply(Function::Abs, &[excess]);
        (self.apply_with(Function::Less, distance, AGREEMENT), excess)
    }

    /// The low bits of a whole number, as `dtype`. That type has 64 bits, or else holds the number.
    pub fn low_bits(&mut self, term: Term, dtype: DType) -> StepId {
        match term.held {
            Held::Number(number) => {
                self.word(dtype, number.whole().expect("the term is a whole number") as u64)
            }
            Held::Step(step) if term.whole_bounds().fit(dtype) => self.convert(step, dtype),
            Held::Step(step) => {
                let word = self.convert(step, if dtype == U64 { I64 } else { U64 });
                self.reinterpret(word, dtype)
            }
            Held::Wide { low, .. } => self.reinterpret(low, dtype),
        }
    }

    /// A whole number as an `f64`, with the rounding errors of the arithmetic that gave it.
    pub fn estimate(&mut self, term: Term) -> StepId {
        match term.held {
            Held::Wide { estimate, .. } => estimate,
            _ => self.converted(term, F64),
        }
    }

    /// The whole number within `bounds` that has the `low` bits. `estimate` is called only if that may pass 64 bits.
    pub fn with_low_bits(
        &mut self,
        low: StepId,
        bounds: Bounds,
        estimate: impl FnOnce(&mut Self) -> StepId,
    ) -> Held {
        match bounds.word_type() {
            _ if bounds.fit(self.dtype(low)) => Held::Step(low),
            Some(dtype) => Held::Step(self.reinterpret(low, dtype)),
            None => Held::Wide { low: self.reinterpret(low, I64), estimate: estimate(self) },
        }
    }
}
