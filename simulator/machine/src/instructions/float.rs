//! Arithmetic on floating-point numbers.
//!
//! The usual forms use the processor's own instructions, and the rest go through software. An approximate instruction
//! gives the nearest number to the true answer, from which a GPU's may differ as far as the PTX ISA allows.

use super::{
    instruction::Instruction,
    rounding::{self, NEAREST, Operation, fma, fmaf},
};
use crate::{
    step::Action,
    syntax::{Format, Type},
};
use std::array;

/// What is done to the operands and the result, around the operation itself.
#[derive(Clone, Copy)]
pub struct Finish {
    pub format: Format,
    is_pair: bool,
    flushes: bool,
    saturates: bool,
}

impl Finish {
    /// Takes `.ftz` and `.sat`.
    pub fn take(i: &mut Instruction, ty: Type) -> Option<Self> {
        let (Type::Float(format) | Type::Pair(format)) = ty else { return None };
        Some(Self {
            format,
            is_pair: ty == Type::Pair(format),
            flushes: i.take("ftz"),
            saturates: i.take("sat"),
        })
    }

    /// Whether the operation is all that there is.
    pub fn is_bare(self) -> bool {
        !self.flushes && !self.saturates
    }

    /// `function` takes single numbers, also where the instruction has pairs.
    pub fn around<const N: usize>(
        self,
        i: &mut Instruction,
        function: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Option<Action> {
        let Self { format, is_pair, flushes, saturates } = self;
        let flush = move |bits: u64| if flushes { format.flush(bits) } else { bits };
        let single = move |operands: [u64; N]| {
            let result = flush(function(operands.map(flush)));
            if saturates { format.saturate(result) } else { result }
        };
        if is_pair {
            i.lane_by_lane([Type::Pair(format); N], move |pairs| each_half(pairs, &single))
        } else {
            i.lane_by_lane([Type::Float(format); N], single)
        }
    }
}

#[inline(always)]
pub fn each_half<const N: usize>(pairs: [u64; N], function: impl Fn([u64; N]) -> u64) -> u64 {
    function(array::from_fn(|n| pairs[n] & 0xffff)) | function(array::from_fn(|n| pairs[n] >> 16)) << 16
}

pub fn arithmetic(i: &mut Instruction) -> Option<Action> {
    let ty = i.take_type()?;
    let finish = Finish::take(i, ty)?;
    let (format, sign) = (finish.format, finish.format.sign());
    if i.take("approx") {
        return approximate(i, finish);
    }
    let round = i.take_with(rounding::mode).unwrap_or(NEAREST);
    let operation = match i.name {
        "add" => Operation::Add,
        "sub" => Operation::Subtract,
        "mul" => Operation::Multiply,
        "fma" | "mad" => Operation::MultiplyAdd,
        "div" => {
            i.take("full");
            Operation::Divide
        }
        "abs" => return finish.around(i, move |[a]| format.canonical(a & !sign)),
        "neg" => return finish.around(i, move |[a]| format.canonical(a ^ sign)),
        "copysign" => return i.lanewise([ty; 2], move |[a, b]| a & sign | b & !sign),
        "sqrt" => return finish.around(i, move |[a]| format.square_root(a, round)),
        "rcp" => {
            let one = format.nearest(1.0);
            return finish.around(i, move |[a]| format.calculate(Operation::Divide, [one, a, 0], round));
        }
        _ => return None,
    };
    match (ty, operation) {
        (Type::Float(Format::F32), _) if round == NEAREST && finish.is_bare() => single(i, operation),
        (Type::Float(Format::F64), _) if round == NEAREST && finish.is_bare() => double(i, operation),
        // An `f64` holds enough of these to round them as if it held all.
        (Type::Pair(Format::F16), Operation::MultiplyAdd) if round == NEAREST => {
            finish.around(i, |operands| {
                let [a, b, c] = operands.map(|bits| Format::F16.widen(bits));
                Format::F16.nearest(a * b + c)
            })
        }
        (_, Operation::MultiplyAdd) => {
            finish.around(i, move |operands| format.calculate(operation, operands, round))
        }
        (_, Operation::Multiply) => finish.around(i, move |[a, b]| {
            let (x, y) = (format.widen(a), format.widen(b));
            let (product, nearest) = (x * y, format.nearest(x * y));
            let is_exact = format != Format::F64 || product.abs() > 1e-200 && fma(x, y, -product) == 0.0;
            if is_exact && (round == NEAREST || format.widen(nearest) == product) {
                nearest
            } else {
                format.calculate(operation, [a, b, 0], round)
            }
        }),
        _ => finish.around(i, move |[a, b]| format.calculate(operation, [a, b, 0], round)),
    }
}

macro_rules! native {
    ($name:ident: $float:ident, $format:expr, $fma:ident) => {
        fn $name(i: &mut Instruction, operation: Operation) -> Option<Action> {
            let ty = Type::Float($format);
            let float = |bits: u64| $float::from_bits(bits as _);
            let bits = |value: $float| $format.canonical(value.to_bits().into());
            match operation {
                Operation::Add => i.lanewise([ty; 2], move |[a, b]| bits(float(a) + float(b))),
                Operation::Subtract => i.lanewise([ty; 2], move |[a, b]| bits(float(a) - float(b))),
                Operation::Multiply => i.lanewise([ty; 2], move |[a, b]| bits(float(a) * float(b))),
                Operation::Divide => i.lanewise([ty; 2], move |[a, b]| bits(float(a) / float(b))),
                Operation::MultiplyAdd => {
                    i.lanewise([ty; 3], move |[a, b, c]| bits($fma(float(a), float(b), float(c))))
                }
            }
        }
    };
}

native!(single: f32, Format::F32, fmaf);
native!(double: f64, Format::F64, fma);

fn approximate(i: &mut Instruction, finish: Finish) -> Option<Action> {
    let format = finish.format;
    let function: fn(f64) -> f64 = match i.name {
        "div" => return finish.around(i, move |[a, b]| format.nearest(format.widen(a) / format.widen(b))),
        "rcp" => f64::recip,
        "sqrt" => f64::sqrt,
        "rsqrt" => |value| value.sqrt().recip(),
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tanh" => f64::tanh,
        "ex2" => f64::exp2,
        "lg2" => f64::log2,
        _ => return None,
    };
    finish.around(i, move |[a]| format.nearest(function(format.widen(a))))
}
