//! The snippets from which the host joins an expression's kernel, by name: one for each function and type, one for each
//! conversion, and a few for addresses, loads and stores. `cargo xtask ptx` gathers them in one file.

use super::{
    access::{load, load_shifted, store},
    shortcuts::{Shortcut, divide_small},
};
use crate::{
    simt,
    spec::{
        function::{Function, for_each_function},
        number::{DType, Number},
        walk::Divisor,
    },
    table::{is_wanted, types::*},
    walk::{
        advance, has,
        joining::{argument, from_register, result},
    },
};

/// Defines a snippet, whose name is the parts joined. If its body is empty, the toolchain drops it.
macro_rules! snippet {
    ([$($part:tt)*] $body:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!($(stringify!($part)),*))]
            pub unsafe extern "C" fn snippet() {
                if const { is_wanted("expression_snippets") } {
                    $body
                }
            }
        };
    };
}

/// Defines snippets that have one result. Each argument is written with its number.
macro_rules! formulas {
    ($($(#[$doc:meta])* $name:ident($($number:literal $argument:ident: $ty:ty),*) = $value:expr;)*) => {$(
        snippet!([$name] {
            $(let $argument = argument::<$ty, $number>();)*
            result::<_, 0>($value)
        });
    )*};
}

formulas! {
    /// `index` over the divisor that [`Divisor::to_word`] describes.
    quotient(0 index: u32, 1 divisor: u64) = Divisor::from_word(divisor).divide(index);
    /// `offset + index * stride`, in an array of under 2^31 elements.
    advance_narrow(0 offset: u32, 1 index: u32, 2 stride: u32) = offset.wrapping_add(index.wrapping_mul(stride));
    advance_wide(0 offset: u64, 1 index: u32, 2 stride: i64) = advance(offset, index, stride);
    /// The address of the element at `offset`, whose `size` is in bytes.
    address_narrow(0 base: i64, 1 offset: i32, 2 size: i32) = base.wrapping_add(i64::from(offset) * i64::from(size));
    address_wide(0 base: i64, 1 offset: i64, 2 size: i32) = base.wrapping_add(offset.wrapping_mul(size.into()));
    /// Whether an element of a patch is inside the arrays.
    has(0 row: u32, 1 column: u32, 2 a: u32, 3 b: u32, 4 c: u32, 5 d: u32, 6 e: u32) =
        Bool::new(has([a, b, c, d, e], row, column));
    reciprocal_I32(0 divisor: i32) = divisor.reciprocal();
    reciprocal_F32(0 divisor: f32) = divisor.reciprocal();
    reciprocal_F64(0 divisor: f64) = divisor.reciprocal();
    FloorDivide_small(0 a: i32, 1 b: i32) = divide_small(Function::FloorDivide, a, b);
    Remainder_small(0 a: i32, 1 b: i32) = divide_small(Function::Remainder, a, b);
    /// The joiner takes this in place of `convert_F32_BF16` on a card that has the instruction.
    convert_F32_BF16_sm_80(0 value: f32) = simt::f32_to_bf16(value);
    /// The low bytes, or the low halves, of two words side by side.
    pack_bytes(0 low: u32, 1 high: u32) = simt::permute(low, high, 0x0040);
    pack_halves(0 low: u32, 1 high: u32) = simt::pack_halves(low as u16, high as u16);
    pack_words(0 low: u32, 1 high: u32) = u64::from(high) << 32 | u64::from(low);
    low_word(0 pair: u64) = pair as u32;
    high_word(0 pair: u64) = (pair >> 32) as u32;
}

/// `Add_F32` and its like. The type is that of the last argument.
#[inline(always)]
unsafe fn apply<T: Number>(function: Function) {
    if !T::TYPE.is_float()
        && T::TYPE != DType::Bool
        && size_of::<T>() < 4
        && function != Function::SaturatingMultiply
    {
        return apply_widened::<T>(function);
    }
    apply_as_is::<T>(function)
}

/// A register holds an 8-bit or 16-bit integer as an `i32`. LLVM would compute in 16 bits, and extend each value again.
#[inline(always)]
unsafe fn apply_widened<T: Number>(function: Function) {
    let exact = match function {
        Function::SaturatingAdd => argument::<i32, 0>().wrapping_add(argument::<i32, 1>()),
        Function::SaturatingSubtract => argument::<i32, 0>().wrapping_sub(argument::<i32, 1>()),
        _ => return apply_as_is::<i32>(function),
    };
    result::<T, 0>(T::from_value(exact.to_value(), true))
}

#[inline(always)]
unsafe fn apply_as_is<T: Number>(function: Function) {
    let is_select = function == Function::Select;
    let first = if is_select { argument::<Bool, 0>().to_word() } else { argument::<T, 0>().to_word() };
    let second = if function.arity() > 1 { argument::<T, 1>().to_word() } else { first };
    let third = if is_select { argument::<T, 2>().to_word() } else { second };
    let word = function.evaluate(T::TYPE, [first, second, third]);
    if function.is_comparison() {
        result::<_, 0>(Bool::from_word(word))
    } else {
        result::<_, 0>(T::from_word(word))
    }
}

macro_rules! functions {
    ($T:ident; $($function:ident)*) => {$(
        snippet!([$function _ $T] if const { Function::$function.exists_for(<$T>::TYPE) } {
            apply::<$T>(Function::$function)
        });
    )*};
}

/// `Sin_F32_is_rare` takes two arguments, and whether any earlier ones were rare. `Sin_F32_common` takes two arguments, and
/// the `reciprocal` of the second, which only divisions use.
macro_rules! shortcuts {
    ($($function:ident $T:ident),*) => {$(
        snippet!([$function _ $T _is_rare] {
            let is_rare = <$T>::lacks_shortcut(Function::$function, argument::<_, 0>(), argument::<_, 1>());
            result::<_, 0>(Bool::new(is_rare | argument::<Bool, 2>().get()))
        });
        snippet!([$function _ $T _common] {
            let (a, b, reciprocal) = (argument::<_, 0>(), argument::<_, 1>(), argument::<_, 2>());
            result::<$T, 0>(Shortcut::by_shortcut(Function::$function, a, b, reciprocal))
        });
    )*};
}
shortcuts!(FloorDivide I32, Remainder I32, FloorDivide F32, Remainder F32, FloorDivide F64, Remainder F64);
shortcuts!(Pow F32, Sin F32, Cos F32, Tan F32, Sin F64, Cos F64, Tan F64);

/// `convert_U8_F32` and its like.
macro_rules! conversions {
    ($T:ident; [$($U:ident)*]) => {$(
        snippet!([convert_ $T _ $U] result::<$U, 0>(Number::from_value(argument::<$T, 0>().to_value(), true)));
    )*};
}

/// The narrow element that starts at `byte` of `word`. With `byte` a constant, each of these is one instruction.
#[inline(always)]
unsafe fn unpack<T: Number>(word: u32, byte: u32) -> T {
    match T::TYPE {
        DType::Bool => T::from_word((word & 0xff_u32.unchecked_shl(8 * byte) != 0).into()),
        DType::U8 => from_register(simt::permute(word, 0, 0x4440 | byte)),
        // The high bit of a selector replicates the byte's sign.
        DType::I8 => from_register(simt::permute(word, 0, 0x8880 | (0x1111 * byte))),
        _ => T::from_word(word.unchecked_shr(8 * byte).into()),
    }
}

macro_rules! for_types {
    ($($T:ident)*) => {
        for_types!(@ [$($T)*] $($T)*);
    };
    (@ $all:tt $($T:ident)*) => {$(
        for_each_function!(functions, $T;);
        conversions!($T; $all);
        snippet!([unpack_ $T] if const { size_of::<$T>() < 4 } {
            result::<$T, 0>(unpack(argument::<_, 0>(), argument::<_, 1>()))
        });
    )*};
}
for_types!(Bool U8 I8 U16 I16 I32 U32 I64 U64 F16 BF16 F32 F64);

/// Gives the words that hold `bytes` bytes as results.
#[inline(always)]
unsafe fn give(words: [u32; 4], bytes: usize) {
    result::<_, 0>(words[0]);
    if bytes > 4 {
        result::<_, 1>(words[1]);
    }
    if bytes > 8 {
        result::<_, 2>(words[2]);
        result::<_, 3>(words[3]);
    }
}

/// The words that hold `bytes` bytes, from argument 2 on.
#[inline(always)]
unsafe fn take(bytes: usize) -> [u32; 4] {
    let second = if bytes > 4 { argument::<_, 3>() } else { 0 };
    let (third, fourth) = if bytes > 8 { (argument::<_, 4>(), argument::<_, 5>()) } else { (0, 0) };
    [argument::<_, 2>(), second, third, fourth]
}

/// Each access takes an address and a `bool`, and touches no memory if that is false.
macro_rules! accesses {
    ($($bytes:literal)*) => {$(
        snippet!([load_ $bytes] {
            let (address, is_inside) = (argument::<u64, 0>(), argument::<Bool, 1>().get());
            give(if is_inside { load::<$bytes>(address) } else { [0; 4] }, $bytes)
        });
        snippet!([load_shifted_ $bytes] if const { $bytes >= 4 } {
            let (address, is_inside) = (argument::<u64, 0>(), argument::<Bool, 1>().get());
            give(if is_inside { load_shifted::<$bytes>(address) } else { [0; 4] }, $bytes)
        });
        snippet!([store_ $bytes] {
            let (address, is_inside, words) = (argument::<u64, 0>(), argument::<Bool, 1>().get(), take($bytes));
            if is_inside {
                store::<$bytes>(address, words)
            }
        });
    )*};
}
accesses!(1 2 4 8 16);
