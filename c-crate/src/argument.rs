//! The named arguments of a call by name.

use crate::{
    operation::{
        IRONWARP_TAKES_ARRAY, IRONWARP_TAKES_BYTES, IRONWARP_TAKES_FLAG, IRONWARP_TAKES_NUMBER,
        IRONWARP_TAKES_NUMBERS, IRONWARP_TAKES_TEXT, ironwarp_takes,
    },
    pointer::{elements, text},
    status::{Result, ensure, failure},
};
use ironwarp::{
    fallible,
    pipeline::{Argument, Arguments},
};
use std::{
    ffi::{c_char, c_int, c_void},
    ptr,
};

/// A parameter's name and its value. It owns nothing, and the call that takes it checks it and copies what it needs.
/// `ironwarp_flag`, `ironwarp_number`, `ironwarp_numbers`, `ironwarp_array`, `ironwarp_text` and `ironwarp_bytes` make one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ironwarp_argument {
    /// The parameter's name.
    pub name: *const c_char,
    /// What the value is.
    pub takes: ironwarp_takes,
    /// A number, or a flag as 0 or 1.
    pub number: f64,
    /// The numbers, the text or the bytes.
    pub data: *const c_void,
    /// The length of a list or of the bytes, or the rank of an array.
    pub len: usize,
    /// The lengths of an array's axes.
    pub shape: *const usize,
}

fn pointing(
    name: *const c_char,
    takes: ironwarp_takes,
    data: *const c_void,
    len: usize,
) -> ironwarp_argument {
    ironwarp_argument { name, takes, number: 0.0, data, len, shape: ptr::null() }
}

/// Yes, unless `value` is 0.
#[unsafe(no_mangle)]
pub extern "C" fn ironwarp_flag(name: *const c_char, value: c_int) -> ironwarp_argument {
    ironwarp_argument { takes: IRONWARP_TAKES_FLAG, ..ironwarp_number(name, f64::from(value != 0)) }
}

/// One number.
#[unsafe(no_mangle)]
pub extern "C" fn ironwarp_number(name: *const c_char, value: f64) -> ironwarp_argument {
    ironwarp_argument { number: value, ..pointing(name, IRONWARP_TAKES_NUMBER, ptr::null(), 0) }
}

/// A list of `count` numbers.
#[unsafe(no_mangle)]
pub extern "C" fn ironwarp_numbers(
    name: *const c_char,
    values: *const f64,
    count: usize,
) -> ironwarp_argument {
    pointing(name, IRONWARP_TAKES_NUMBERS, values.cast(), count)
}

/// An array with `rank` lengths, row by row, such as a convolution's kernel.
#[unsafe(no_mangle)]
pub extern "C" fn ironwarp_array(
    name: *const c_char,
    values: *const f64,
    rank: usize,
    shape: *const usize,
) -> ironwarp_argument {
    ironwarp_argument { shape, ..pointing(name, IRONWARP_TAKES_ARRAY, values.cast(), rank) }
}

/// A name such as "wrap" or "f32", a formula, or numbers such as "2,0.5" or "1 2 1; 2 4 2".
#[unsafe(no_mangle)]
pub extern "C" fn ironwarp_text(name: *const c_char, value: *const c_char) -> ironwarp_argument {
    pointing(name, IRONWARP_TAKES_TEXT, value.cast(), 0)
}

/// The `len` bytes of a file.
#[unsafe(no_mangle)]
pub extern "C" fn ironwarp_bytes(name: *const c_char, data: *const u8, len: usize) -> ironwarp_argument {
    pointing(name, IRONWARP_TAKES_BYTES, data.cast(), len)
}

impl ironwarp_argument {
    /// Its pointers must be null or valid.
    unsafe fn value(&self, name: &str) -> Result<Argument> {
        // SAFETY: the caller vouches for the pointers.
        unsafe {
            let array = |shape: &[usize]| {
                let len = shape.iter().fold(1, |product: usize, &len| product.saturating_mul(len));
                let values =
                    fallible::collect(elements(self.data.cast::<f64>(), len, name)?.iter().copied())?;
                Ok(Argument::array(shape, values)?)
            };
            match self.takes {
                IRONWARP_TAKES_FLAG => Ok((self.number != 0.0).into()),
                IRONWARP_TAKES_NUMBER => Ok(self.number.into()),
                IRONWARP_TAKES_NUMBERS => array(&[self.len]),
                IRONWARP_TAKES_ARRAY => array(elements(self.shape, self.len, "shape")?),
                IRONWARP_TAKES_TEXT => Ok(text(self.data.cast(), name)?.into_owned().into()),
                IRONWARP_TAKES_BYTES => {
                    Ok(fallible::collect(elements(self.data.cast::<u8>(), self.len, name)?.iter().copied())?
                        .into())
                }
                other => {
                    Err(failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "`{name}` has the unknown kind {other}"))
                }
            }
        }
    }
}

/// The `count` arguments at `list`. Every pointer must be null or valid.
pub(crate) unsafe fn named(list: *const ironwarp_argument, count: usize) -> Result<Arguments> {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        elements(list, count, "arguments")?.iter().try_fold(Arguments::new(), |earlier, argument| {
            let name = text(argument.name, "name")?;
            ensure!(earlier.get(&name).is_none(), IRONWARP_ERROR_INVALID_ARGUMENT, "`{name}` is given twice");
            Ok(earlier.with(&name, argument.value(&name)?))
        })
    }
}
