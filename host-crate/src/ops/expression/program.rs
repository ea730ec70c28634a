//! An expression as both devices run it: a list of typed steps in static single assignment (SSA) form.
//!
//! ```text
//! where(a > 100, a * b, 0)      0: u8   Input 0           4: i32  Convert 3         8: i32  Select 2, 6, 7
//! of two u8 arrays              1: u8   Constant 0        5: i32  Convert 0
//!                               2: bool Less 1, 0         6: i32  Multiply 5, 4
//!                               3: u8   Input 1           7: i32  Constant 1
//! ```
//!
//! The steps hold no address, stride or constant's value. They are the key of a compiled kernel, which thus serves
//! every call that differs only in those.

use crate::spec::{function::Function, number::DType};

/// The most steps in a program. It bounds the time that the driver takes to compile a kernel.
pub const MOST_STEPS: usize = 2048;
/// The most inputs and constants together. Each takes 8 bytes of a kernel's 4 KiB of parameters, and the strides and
/// the tiling take the rest.
pub const MOST_PARAMETERS: usize = 300;

/// The index of an earlier step.
pub type StepId = u16;

/// How a step gets its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StepSource {
    /// The element of the input with this number, which has the step's type. A `bool` is true if its byte is not 0.
    Input(u16),
    /// An `i64`: the address that the element of the input with this number would have. That input has no memory. Its
    /// origin and strides are such that the address is the element's index along an axis.
    Index(u16),
    /// The entry of [`Program::constants`] with this number.
    Constant(u16),
    /// A value of any other type, as `Number::from_value` converts it with saturation. To `bool` it is `!= 0`.
    Convert(StepId),
    /// The same bits: an `i32` as a `u32`, an `i64` as a `u64`, or the reverse.
    Reinterpret(StepId),
    /// The arguments past the function's arity repeat the last one.
    Apply(Function, [StepId; 3]),
}

/// One value for each element. A `bool` is always 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProgramStep {
    pub dtype: DType,
    pub source: StepSource,
}

impl ProgramStep {
    /// The steps that it reads.
    pub fn arguments(&self) -> &[StepId] {
        match &self.source {
            StepSource::Input(_) | StepSource::Index(_) | StepSource::Constant(_) => &[],
            StepSource::Convert(step) | StepSource::Reinterpret(step) => std::slice::from_ref(step),
            StepSource::Apply(function, arguments) => &arguments[..function.arity()],
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// At least one. The last is the result, and it depends on all the others. No two are equal.
    pub steps: Vec<ProgramStep>,
    /// Each is `Number::to_word` of a value of its step's type.
    pub constants: Vec<u64>,
}

impl Program {
    /// The type of the result.
    pub fn dtype(&self) -> DType {
        self.steps[self.steps.len() - 1].dtype
    }
}
