//! The list of operations and their parameters, which follows from the library's declarations.

use crate::{
    pointer::{checked, put},
    status::{c_string, guard, ironwarp_status},
};
use ironwarp::pipeline::{self, Declaration, Kind, Parameter};
use std::{ffi::c_char, ptr, sync::LazyLock};

/// What a parameter takes: `IRONWARP_TAKES_FLAG` and so on. All but bytes may also be given as text, as on the command line.
pub type ironwarp_takes = u32;

/// Yes or no, from `ironwarp_flag`.
pub const IRONWARP_TAKES_FLAG: ironwarp_takes = 1;
/// One number, from `ironwarp_number`.
pub const IRONWARP_TAKES_NUMBER: ironwarp_takes = 2;
/// One number or a list, from `ironwarp_numbers`. A list for each axis is in the tensor's order: z, y, x.
pub const IRONWARP_TAKES_NUMBERS: ironwarp_takes = 3;
/// An array of numbers, from `ironwarp_array`.
pub const IRONWARP_TAKES_ARRAY: ironwarp_takes = 4;
/// A name or a formula, from `ironwarp_text`.
pub const IRONWARP_TAKES_TEXT: ironwarp_takes = 5;
/// The contents of a file, from `ironwarp_bytes`.
pub const IRONWARP_TAKES_BYTES: ironwarp_takes = 6;

/// One setting of an operation.
#[repr(C)]
pub struct ironwarp_parameter {
    /// The name that its argument has.
    pub name: *const c_char,
    /// One line of help.
    pub help: *const c_char,
    /// The default as text, or null. Without one, the help says what leaving the argument out means.
    pub default_text: *const c_char,
    /// The words that it allows, with commas between, or null if it is no choice among words.
    pub choices: *const c_char,
    /// What it takes.
    pub takes: ironwarp_takes,
    /// 1 if a call must give it, and otherwise 0.
    pub is_required: u32,
}

/// An operation that `ironwarp_call` and a pipeline know.
#[repr(C)]
pub struct ironwarp_operation {
    /// By which it is called.
    pub name: *const c_char,
    /// One line of help.
    pub summary: *const c_char,
    /// The fewest tensors that it takes.
    pub least_inputs: usize,
    /// The most tensors that it takes, or `SIZE_MAX` for any number.
    pub most_inputs: usize,
    /// Its settings.
    pub parameters: *const ironwarp_parameter,
    /// How many those are.
    pub parameter_count: usize,
}

struct OperationList(Vec<ironwarp_operation>);

// SAFETY: the list points only to memory that is never written or freed.
unsafe impl Send for OperationList {}
// SAFETY: as above.
unsafe impl Sync for OperationList {}

static OPERATIONS: LazyLock<OperationList> =
    LazyLock::new(|| OperationList(pipeline::operations().iter().copied().map(operation).collect()));

fn lasting(text: &str) -> *const c_char {
    c_string(text).into_raw()
}

fn operation(declaration: &Declaration) -> ironwarp_operation {
    ironwarp_operation {
        name: lasting(declaration.name),
        summary: lasting(declaration.summary),
        least_inputs: *declaration.inputs.start(),
        most_inputs: *declaration.inputs.end(),
        parameters: Vec::from_iter(declaration.parameters.iter().map(parameter)).leak().as_ptr(),
        parameter_count: declaration.parameters.len(),
    }
}

fn parameter(parameter: &Parameter) -> ironwarp_parameter {
    let choices = match parameter.kind {
        Kind::Choice(choices) => lasting(&Vec::from_iter(choices.iter().map(|&(word, _)| word)).join(",")),
        _ => ptr::null(),
    };
    ironwarp_parameter {
        name: lasting(parameter.name),
        help: lasting(parameter.help),
        default_text: parameter.default.map_or(ptr::null(), lasting),
        choices,
        takes: match parameter.kind {
            Kind::Flag => IRONWARP_TAKES_FLAG,
            Kind::Number(_) => IRONWARP_TAKES_NUMBER,
            Kind::Numbers(_) | Kind::PerAxis(_) | Kind::PerImage(_) => IRONWARP_TAKES_NUMBERS,
            Kind::Array => IRONWARP_TAKES_ARRAY,
            Kind::Bytes => IRONWARP_TAKES_BYTES,
            _ => IRONWARP_TAKES_TEXT,
        },
        is_required: parameter.is_required.into(),
    }
}

/// Points `out` to all the operations, of which there are `count`. They are valid until the process ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_operations(
    out: *mut *const ironwarp_operation,
    count: *mut usize,
) -> ironwarp_status {
    guard(|| {
        let count = checked(count, 1, "count")?;
        // SAFETY: the header's contract.
        unsafe {
            put(count, 0, || put(out, ptr::null(), || Ok(OPERATIONS.0.as_ptr())).map(|()| OPERATIONS.0.len()))
        }
    })
}
