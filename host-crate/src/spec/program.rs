//! An expression, compiled to bytecode for an accumulator machine.
//!
//! Each instruction fetches an operand, and combines the accumulator with it. An intermediate result that is needed
//! later is saved in a *slot*.
//!
//! ```text
//! sqrt(a*a + b*b)      Load a;  Square;  Save slot 0;  Load b;  Square;  Add slot 0;  Sqrt
//! ```
//!
//! Both devices interpret each instruction for many elements at once, which amortises its decoding.

use super::{
    number::{AnyNumber, Number},
    real::IeeeFloat,
    walk::Operand,
};
use crate::float16::f16;

pub const MOST_INPUTS: usize = 8;
pub const MOST_OPERATIONS: usize = 128;
/// A tree needs at most two instructions for each operation, and one more. Common subexpressions need a few more.
pub const MOST_INSTRUCTIONS: usize = 320;
/// Enough for any tree of [`MOST_OPERATIONS`], since a tree that needs `n` slots has at least `2^n` operations.
#[cfg(host)]
pub const MOST_SLOTS: usize = 8;

/// Defines [`Function`], and the macro `with_function`. `$d` is a dollar sign, for the inner macro.
macro_rules! functions {
    ($d:tt $($(#[$doc:meta])* $name:ident)*) => {
        /// A function of the accumulator, `a`, and for most of them an operand, `b`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Function {
            $($(#[$doc])* $name,)*
        }

        /// Evaluates `$body` with `$constant` equal to `$function`, which hoists the dispatch out of the body's loops.
        macro_rules! with_function {
            ($d function:expr, $d constant:ident => $d body:expr) => {
                match $d function {$(
                    $crate::spec::program::Function::$name => {
                        const $d constant: $crate::spec::program::Function = $crate::spec::program::Function::$name;
                        $d body
                    }
                )*}
            };
        }
        pub(crate) use with_function;
    };
}

functions! { $
    Add Subtract Multiply Divide Pow
    /// NaN if either argument is NaN.
    Min
    /// NaN if either argument is NaN.
    Max
    Less LessOrEqual Equal NotEqual
    /// `a` where `b` is not 0, and otherwise all bits zero.
    KeepIf
    /// `a` where `b` is 0, and otherwise all bits zero.
    KeepUnless
    /// The bitwise OR. With `KeepIf` and `KeepUnless` it makes a select out of binary functions.
    Either
    /// This function and all that follow are unary.
    Square Negate Abs Sqrt Exp Log Round Floor
    /// As `Round`, but NaN and -0 become 0.
    ToInteger
    ToF16 ToF32
}

impl Function {
    /// Whether it ignores `b`.
    pub const fn is_unary(self) -> bool {
        self as u8 >= Self::Square as u8
    }

    pub const fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Multiply | Self::Equal | Self::NotEqual | Self::Either)
    }

    #[inline(always)]
    pub fn apply<R: IeeeFloat>(self, a: R, b: R) -> R {
        let truth = |holds: bool| if holds { R::ONE } else { R::ZERO };
        let kept = |is_kept: bool| if is_kept { a } else { R::ZERO };
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Pow => a.pow(b),
            Self::Min if (a <= b) | a.is_nan() => a,
            Self::Max if (a >= b) | a.is_nan() => a,
            Self::Min | Self::Max => b,
            Self::Less => truth(a < b),
            Self::LessOrEqual => truth(a <= b),
            Self::Equal => truth(a == b),
            Self::NotEqual => truth(a != b),
            Self::KeepIf => kept(b != R::ZERO),
            Self::KeepUnless => kept(b == R::ZERO),
            Self::Either => R::from_word(a.to_word() | b.to_word()),
            Self::Square => a * a,
            Self::Negate => -a,
            Self::Abs => a.abs(),
            Self::Sqrt => a.sqrt(),
            Self::Exp => a.exp(),
            Self::Log => a.log(),
            Self::Round => a.round(),
            Self::Floor => a.floor(),
            Self::ToInteger => kept(!a.is_nan()).round() + R::ZERO,
            Self::ToF16 => through::<f16, R>(a.to_value()),
            Self::ToF32 => through::<f32, R>(a.to_value()),
        }
    }
}

/// Rounds `value` to the type `T`, and converts it back.
#[inline(always)]
fn through<T: Number, R: IeeeFloat>(value: AnyNumber) -> R {
    R::from_value(T::from_value(value, true).to_value(), true)
}

/// Where an instruction's operand comes from.
#[cfg_attr(
    not(host),
    expect(dead_code, reason = "the host constructs it, and passes it in a kernel's arguments")
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum OperandSource {
    None,
    Input,
    Constant,
    Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Opcode {
    /// `accumulator = function(accumulator, operand)`
    Apply,
    /// `accumulator = function(operand, accumulator)`
    ApplySwapped,
    /// `accumulator = operand`
    Load,
    /// `slots[index] = accumulator`
    Save,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Instruction {
    pub opcode: Opcode,
    pub function: Function,
    pub source: OperandSource,
    /// The index of the input, the constant or the slot.
    pub index: u8,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Program {
    pub len: u32,
    pub slots: u32,
    pub instructions: [Instruction; MOST_INSTRUCTIONS],
    /// Each constant's bits, in the type in which the program computes.
    pub constants: [u64; MOST_OPERATIONS],
}

/// A program together with its inputs, as a kernel's argument.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BoundProgram {
    pub inputs: [Operand; MOST_INPUTS],
    pub program: Program,
}

/// The rows of a thread's patch in a kernel that interprets a program. Each row is 16 bytes.
pub const ROWS: usize = 4;
/// The shared memory that one slot takes for each thread.
#[cfg(host)]
pub const SLOT_BYTES: usize = 16 * ROWS;
