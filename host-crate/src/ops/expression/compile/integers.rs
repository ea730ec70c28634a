//! Lowers the operators on whole numbers.
//!
//! Arithmetic runs in `i32` if the bounds allow, and otherwise on 64 bits. Divisions and right shifts may also run in `u32`.
//! Comparisons, selections and bit operations run in the narrowest type that holds their operands, so that a CPU has more
//! lanes for them.

use super::{
    super::{bounds::Bounds, literal::Literal, operator::Operator, program::StepId},
    builder::ProgramBuilder,
    term::{Held, Term},
};
use crate::spec::{
    function::Function,
    number::DType::{self, Bool, F64, I8, I16, I32, I64, U8, U16, U32, U64},
};

impl ProgramBuilder {
    /// `operator` on whole numbers. The result lies within `bounds`, and as an array it would have `dtype`.
    pub fn integer_operator(
        &mut self,
        operator: Operator,
        arguments: &[Term],
        bounds: Bounds,
        dtype: DType,
    ) -> Held {
        use Operator::*;
        let operands = operator.operands(arguments);
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        match operator {
            Identity | Round | Floor | Ceil => a.held,
            Add | Subtract | Multiply => self.ring_operation(operator.function(), a, b, bounds),
            Square => self.ring_operation(Function::Multiply, a, a, bounds),
            Negate => self.ring_operation(Function::Subtract, Term::whole(0), a, bounds),
            Power => self.integer_power(a, b, bounds),
            FloorDivide | Remainder => self.division(operator.function(), a, b, bounds),
            And | Or | Xor => self.bitwise(operator.function(), a, b, bounds),
            Not => {
                let ones = if dtype.is_unsigned() { Bounds::of(dtype).greatest } else { -1 };
                self.bitwise(Function::Xor, a, Term::whole(ones), bounds)
            }
            ShiftLeft | ShiftRight => {
                let own = a.whole_bounds().word_type().unwrap_or(if a.dtype == U64 { U64 } else { I64 });
                let dtype = narrow_type(operator.function(), a, b, bounds).unwrap_or(own);
                let arguments = [a, b].map(|term| self.low_bits(term, dtype));
                let low = self.apply(operator.function(), &arguments);
                self.with_low_bits(low, bounds, |_| unreachable!("a shift wraps"))
            }
            Where => {
                let condition = self.converted(arguments[0], Bool);
                self.choice(condition, a, b, bounds)
            }
            Min | Max => match self.common_type(a, b) {
                Some(dtype) => Held::Step(self.apply_in(operator.function(), a, b, dtype)),
                None => {
                    let is_less = self.integer_comparison(Function::Less, a, b);
                    let (yes, no) = if operator == Min { (a, b) } else { (b, a) };
                    self.choice(is_less, yes, no, bounds)
                }
            },
            Abs if a.whole_bounds().least >= 0 => a.held,
            Abs if a.whole_bounds().fit(I64) => {
                let value = self.converted(a, if arithmetic_type(a, a, bounds) == I32 { I32 } else { I64 });
                let low = self.apply(Function::Abs, &[value]);
                self.with_low_bits(low, bounds, |_| unreachable!("the magnitude of an i64 fits a u64"))
            }
            Abs => {
                let (_, low, estimate) = self.sign_and_magnitude(a);
                self.with_low_bits(low, bounds, |_| estimate)
            }
            Sign => {
                [(Max, -1), (Min, 1)]
                    .into_iter()
                    .fold(a, |term, (operator, limit)| {
                        let operands = [term, Term::whole(limit)];
                        let bounds = Bounds::after(operator, &operands.map(Term::whole_bounds));
                        match bounds.filter(|&bounds| bounds != term.whole_bounds()) {
                            Some(own) => Term {
                                held: self.integer_operator(operator, &operands, own, dtype),
                                bounds,
                                dtype,
                            },
                            None => term,
                        }
                    })
                    .held
            }
            _ => unreachable!("{operator:?} gives no whole numbers"),
        }
    }

    pub fn integer_comparison(&mut self, function: Function, a: Term, b: Term) -> StepId {
        if let Some(dtype) = self.common_type(a, b) {
            return self.apply_in(function, a, b, dtype);
        }
        // No type holds both sides. The nearest float to their difference has the right sign, and is 0 only for a tie.
        let (low, estimate) =
            (self.wrapping(Function::Subtract, a, b, I64), self.estimated(Function::Subtract, a, b));
        let difference = self.nearest_f64(low, estimate);
        self.apply_with(function, difference, 0.0)
    }

    /// A narrow type that holds both terms: one in which either is held already, if that will do.
    fn common_type(&self, a: Term, b: Term) -> Option<DType> {
        let held =
            [a, b].map(|term| if let Held::Step(step) = term.held { Some(self.dtype(step)) } else { None });
        let candidates = held.into_iter().flatten().chain([U8, I8, U16, I16, I32, U32, I64, U64]);
        a.whole_bounds().union(b.whole_bounds()).first_fitting(candidates)
    }

    /// `function` in a type that holds both terms.
    fn apply_in(&mut self, function: Function, a: Term, b: Term, dtype: DType) -> StepId {
        let arguments = [a, b].map(|term| self.converted(term, dtype));
        self.apply(function, &arguments)
    }

    fn wrapping(&mut self, function: Function, a: Term, b: Term, dtype: DType) -> StepId {
        let arguments = [a, b].map(|term| self.low_bits(term, dtype));
        self.apply(function, &arguments)
    }

    fn estimated(&mut self, function: Function, a: Term, b: Term) -> StepId {
        let arguments = [a, b].map(|term| self.estimate(term));
        self.apply(function, &arguments)
    }

    /// `+`, `-` or `*`, whose low bits depend only on those of the operands.
    fn ring_operation(&mut self, function: Function, a: Term, b: Term, bounds: Bounds) -> Held {
        let low = self.wrapping(function, a, b, arithmetic_type(a, b, bounds));
        self.with_low_bits(low, bounds, |builder| builder.estimated(function, a, b))
    }

    fn bitwise(&mut self, function: Function, a: Term, b: Term, bounds: Bounds) -> Held {
        let low = match self.common_type(a, b) {
            Some(dtype) if bounds.fit(dtype) => self.apply_in(function, a, b, dtype),
            _ => self.wrapping(function, a, b, arithmetic_type(a, b, bounds)),
        };
        self.with_low_bits(low, bounds, |_| unreachable!("a bit operation wraps"))
    }

    fn choice(&mut self, condition: StepId, yes: Term, no: Term, bounds: Bounds) -> Held {
        if let Some(dtype) = self.common_type(yes, no) {
            let [yes, no] = [yes, no].map(|term| self.converted(term, dtype));
            return Held::Step(self.select(condition, yes, no));
        }
        let [a, b] = [yes, no].map(|term| self.low_bits(term, I64));
        let low = self.select(condition, a, b);
        self.with_low_bits(low, bounds, |builder| {
            let [a, b] = [yes, no].map(|term| builder.estimate(term));
            builder.select(condition, a, b)
        })
    }

    /// By repeated squaring: each bit of the exponent decides whether one square is a factor.
    fn integer_power(&mut self, base: Term, exponent: Term, bounds: Bounds) -> Held {
        let dtype = arithmetic_type(base, exponent, bounds);
        let (mut square, bits) = (self.low_bits(base, dtype), self.converted(exponent, U8));
        let one = self.constant_like(square, 1.0);
        let mut product = one;
        for bit in 0..exponent.whole_bounds().bits() {
            let masked = self.apply_with(Function::And, bits, f64::from(1 << bit));
            let is_factor = self.convert(masked, Bool);
            let more =
                if product == one { square } else { self.apply(Function::Multiply, &[product, square]) };
            product = self.select(is_factor, more, product);
            square = self.apply(Function::Multiply, &[square, square]);
        }
        self.with_low_bits(product, bounds, |builder| {
            let [base, exponent] = [base, exponent].map(|term| builder.converted(term, F64));
            builder.float_power(base, exponent)
        })
    }

    /// `//` or `%`.
    fn division(&mut self, function: Function, a: Term, b: Term, bounds: Bounds) -> Held {
        if let Some(word_type) = a.whole_bounds().union(b.whole_bounds()).word_type() {
            let dtype = narrow_type(function, a, b, bounds).unwrap_or(word_type);
            let low = self.apply_in(function, a, b, dtype);
            return self.with_low_bits(low, bounds, |builder| builder.convert(low, F64));
        }

        // No type holds both operands, so the magnitudes are divided. Where the signs differ and something remains,
        // rounding down makes the quotient's magnitude one greater.
        let [(a_is_negative, dividend, a_estimate), (b_is_negative, divisor, b_estimate)] =
            [a, b].map(|term| self.sign_and_magnitude(term));
        let signs_differ = self.apply(Function::Xor, &[a_is_negative, b_is_negative]);
        let remainder = self.apply(Function::Remainder, &[dividend, divisor]);
        let remains = self.convert(remainder, Bool);
        let rounds_away = self.apply(Function::And, &[signs_differ, remains]);
        let (magnitude, is_negative) = if function == Function::Remainder {
            let complement = self.apply(Function::Subtract, &[divisor, remainder]);
            (self.select(rounds_away, complement, remainder), b_is_negative)
        } else {
            let (quotient, carry) =
                (self.apply(function, &[dividend, divisor]), self.convert(rounds_away, U64));
            (self.apply(Function::Add, &[quotient, carry]), signs_differ)
        };
        let low = self.negated_where(is_negative, magnitude);
        let estimate = self.convert(magnitude, F64);
        let estimate = self.negated_where(is_negative, estimate);

        // Where a magnitude passes 64 bits, floats are divided.
        let mut is_exact = self.constant(Bool, Literal::Truth(true));
        for (term, magnitude, estimate) in [(a, dividend, a_estimate), (b, divisor, b_estimate)] {
            if term.whole_bounds().word_type().is_none() {
                let (fits, never) =
                    (self.agreement(magnitude, estimate).0, self.constant_like(is_exact, 0.0));
                is_exact = self.select(is_exact, fits, never);
            }
        }
        let (floats, has_divisor) = (self.apply_in(function, a, b, F64), self.converted(b, Bool));
        let zero = self.constant_like(floats, 0.0);
        let floats = self.select(has_divisor, floats, zero);
        let rounded = self.low_bits_of_float(floats);
        let low = self.select(is_exact, low, rounded);
        self.with_low_bits(low, bounds, |builder| builder.select(is_exact, estimate, floats))
    }

    /// Whether a whole number is negative, and its magnitude: the low bits as a `u64`, and the estimate.
    fn sign_and_magnitude(&mut self, term: Term) -> (StepId, StepId, StepId) {
        let is_negative = self.integer_comparison(Function::Less, term, Term::whole(0));
        let (low, estimate) = (self.low_bits(term, U64), self.estimate(term));
        (is_negative, self.negated_where(is_negative, low), self.negated_where(is_negative, estimate))
    }

    fn negated_where(&mut self, condition: StepId, value: StepId) -> StepId {
        let zero = self.constant_like(value, 0.0);
        let negated = self.apply(Function::Subtract, &[zero, value]);
        self.select(condition, negated, value)
    }

    /// The low 64 bits of a whole `f64`, as a `u64`.
    fn low_bits_of_float(&mut self, value: StepId) -> StepId {
        let (is_negative, magnitude) =
            (self.apply_with(Function::Less, value, 0.0), self.apply(Function::Abs, &[value]));
        let low = self.apply_with(Function::Remainder, magnitude, (1_u128 << u64::BITS) as f64);
        let low = self.convert(low, U64);
        self.negated_where(is_negative, low)
    }
}

/// `i32` if it holds the operands and the result's `bounds`, and otherwise a 64-bit type.
fn arithmetic_type(a: Term, b: Term, bounds: Bounds) -> DType {
    let all = a.whole_bounds().union(b.whole_bounds()).union(bounds);
    all.first_fitting([I32, I64, U64]).or(bounds.word_type()).unwrap_or(I64)
}

/// A 32-bit type of `function` that holds the operands and the result's `bounds`.
fn narrow_type(function: Function, a: Term, b: Term, bounds: Bounds) -> Option<DType> {
    let all = a.whole_bounds().union(b.whole_bounds()).union(bounds);
    all.first_fitting([I32, U32]).filter(|&dtype| function.exists_for(dtype))
}

/// Whole numbers for which the comparison `function` gives what it does for `a` and `b`, if there are any.
///
/// `x < 2.5` becomes `x < 3`, which needs no conversion to floats. Past 2^53 the floats are compared, as in NumPy.
pub fn as_integer_comparison(function: Function, a: Term, b: Term) -> Option<[Term; 2]> {
    let whole = |term: Term, other: Term, is_right: bool| {
        if term.bounds.is_some() {
            return Some(term);
        }
        let (number, bounds) = (term.number()?.to_f64(), other.bounds.filter(|bounds| bounds.fit(F64))?);
        let rounded = match function {
            _ if number.is_nan() => return None,
            Function::Equal | Function::NotEqual if number.fract() != 0.0 => f64::INFINITY,
            _ if (function == Function::Less) == is_right => number.ceil(),
            _ => number.floor(),
        };
        Some(Term::whole((rounded as i128).clamp(bounds.least - 1, bounds.greatest + 1)))
    };
    Some([whole(a, b, false)?, whole(b, a, true)?])
}
