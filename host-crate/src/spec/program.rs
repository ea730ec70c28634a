//! An expression as a program for a machine with one accumulator.
//!
//! Each step fetches an operand, and combines the accumulator with it. A part that must wait is saved in a slot.
//!
//! ```text
//! sqrt(a*a + b*b)      Load a;  Square;  Save slot 0;  Load b;  Square;  Add slot 0;  Sqrt
//! ```
//!
//! Both devices take a step for many elements at once, so that choosing it costs little.

use super::{
    number::{AnyNumber, Number},
    real::IeeeFloat,
    walk::Operand,
};
use crate::float16::f16;

pub const MOST_INPUTS: usize = 8;
pub const MOST_OPERATIONS: usize = 128;
/// A tree of operations needs at most two steps for each, and one more. Parts that are used again need a few more.
pub const MOST_INSTRUCTIONS: usize = 320;
/// A tree that needs `n` slots has `2^n` operations or more.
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

        /// Evaluates `$body` with `$constant` equal to `$function`, so that the choice is made outside its loops.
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
    /// NaN if either is.
    Min
    /// NaN if either is.
    Max
    Less LessOrEqual Equal NotEqual
    /// `a` where `b` is not 0, and else no bits.
    KeepIf
    /// `a` where `b` is 0, and else no bits.
    KeepUnless
    /// The bits of both. It joins the two halves of a choice.
    Either
    /// It and all that follow have no operand.
    Square Negate Abs Sqrt Exp Log Round Floor
    /// As `Round`, but with no NaN and no -0: both become 0.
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

#[inline(always)]
fn through<T: Number, R: IeeeFloat>(value: AnyNumber) -> R {
    R::from_value(T::from_value(value, true).to_value(), true)
}

/// Where a step's operand is.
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
pub enum Action {
    /// The accumulator becomes the function of itself and the operand.
    Apply,
    /// The accumulator becomes the function of the operand and itself.
    ApplySwapped,
    /// The accumulator becomes the operand.
    Load,
    /// The slot `index` becomes the accumulator.
    Save,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Instruction {
    pub action: Action,
    pub function: Function,
    pub source: OperandSource,
    /// Which input, constant or slot.
    pub index: u8,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Program {
    pub len: u32,
    pub slots: u32,
    pub instructions: [Instruction; MOST_INSTRUCTIONS],
    /// The bits of each, in the type in which the program computes.
    pub constants: [u64; MOST_OPERATIONS],
}

/// A program and its inputs, as a kernel gets them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BoundProgram {
    pub inputs: [Operand; MOST_INPUTS],
    pub program: Program,
}

/// The rows of a thread's patch, in a kernel that runs a program. A row is 16 bytes, so a slot has 64 for each thread.
pub const ROWS: usize = 4;
#[cfg(host)]
pub const SLOT_BYTES: usize = 16 * ROWS;
