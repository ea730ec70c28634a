//! The functions that a step of an expression's program can apply.
//!
//! Each exists only for the types that are listed with it, which keeps the CPU's loops and the GPU's PTX few. The
//! front end converts the arguments, and builds every other function from these.

use super::number::DType;

/// A function of one to three values. Unless it says otherwise, its arguments and its result have one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Function {
    // For `i32`, `i64`, `u64`, `f32` and `f64`. Integers wrap.
    Add,
    Subtract,
    Multiply,
    /// NumPy's `floor_divide`. This and the next are for `u32` too. For integers, `x // 0` is 0 and `MIN // -1` is `MIN`.
    FloorDivide,
    /// NumPy's `remainder`, which has the divisor's sign. For integers, `x % 0` and `MIN % -1` are 0.
    Remainder,

    // For every integer type. The result is the nearest value of the type.
    SaturatingAdd,
    SaturatingSubtract,
    SaturatingMultiply,

    // For `i32`, `i64` and `u64`. A count that is negative, or at least the width, shifts every bit out.
    ShiftLeft,
    /// A signed type shifts its sign in. It is for `u32` too.
    ShiftRight,

    // For `bool` and every integer type.
    And,
    Or,
    Xor,

    // For `bool`, every integer type, `f32` and `f64`.
    /// NaN if either argument is NaN.
    Min,
    /// NaN if either argument is NaN.
    Max,
    /// This and the next three give a `bool`.
    Less,
    LessOrEqual,
    Equal,
    NotEqual,

    /// For every type: the second argument where the first, a `bool`, is true, and the third elsewhere.
    Select,

    // For `f32` and `f64`.
    Divide,
    Pow,
    /// The angle of the point whose `y` is the first argument, and whose `x` is the second.
    Arctan2,
    Hypot,

    // Of one argument, for `i32`, `i64`, `f32` and `f64`. Integers wrap.
    Negate,
    Abs,

    // Of one argument, for `f32` and `f64`.
    Sqrt,
    /// `Pow` with the exponent 0.5, which differs from `Sqrt` at -0 and at minus infinity.
    PowHalf,
    Exp,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
    Tan,
    Arcsin,
    Arccos,
    Arctan,
    Tanh,
    /// To the nearest whole number, with ties to even.
    Round,
    Floor,
    Ceil,
}

/// Calls the macro `$callback` with any `$before`, and then the name of every function.
macro_rules! for_each_function {
    ($callback:ident $(, $($before:tt)*)?) => {
        $callback! {
            $($($before)*)?
            Add Subtract Multiply FloorDivide Remainder SaturatingAdd SaturatingSubtract SaturatingMultiply
            ShiftLeft ShiftRight And Or Xor Min Max Less LessOrEqual Equal
            NotEqual Select Divide Pow Arctan2 Hypot Negate Abs Sqrt PowHalf Exp Log Log2 Log10 Sin Cos Tan Arcsin Arccos
            Arctan Tanh Round Floor Ceil
        }
    };
}
pub(crate) use for_each_function;

impl Function {
    /// The number of its arguments.
    pub const fn arity(self) -> usize {
        match self {
            Self::Select => 3,
            _ if self as u8 >= Self::Negate as u8 => 1,
            _ => 2,
        }
    }

    pub const fn is_comparison(self) -> bool {
        matches!(self, Self::Less | Self::LessOrEqual | Self::Equal | Self::NotEqual)
    }

    /// Whether it is `//` or `%`.
    pub const fn is_floor_division(self) -> bool {
        matches!(self, Self::FloorDivide | Self::Remainder)
    }

    /// Whether it is defined for arguments of `dtype`, as the comments above say.
    pub const fn exists_for(self, dtype: DType) -> bool {
        let is_real = matches!(dtype, DType::F32 | DType::F64);
        let is_signed = matches!(dtype, DType::I32 | DType::I64);
        let is_wide_integer = is_signed || matches!(dtype, DType::U64);
        match self {
            Self::FloorDivide | Self::Remainder | Self::ShiftRight if matches!(dtype, DType::U32) => true,
            Self::Add | Self::Subtract | Self::Multiply | Self::FloorDivide | Self::Remainder => {
                is_real || is_wide_integer
            }
            Self::SaturatingAdd | Self::SaturatingSubtract | Self::SaturatingMultiply => {
                !dtype.is_float() && !matches!(dtype, DType::Bool)
            }
            Self::ShiftLeft | Self::ShiftRight => is_wide_integer,
            Self::And | Self::Or | Self::Xor => !dtype.is_float(),
            Self::Min | Self::Max | Self::Less | Self::LessOrEqual | Self::Equal | Self::NotEqual => {
                is_real || !dtype.is_float()
            }
            Self::Select => true,
            Self::Negate | Self::Abs => is_real || is_signed,
            _ => is_real,
        }
    }
}
