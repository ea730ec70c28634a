//! PTX text as statements, in which names are still names.

mod parser;
mod tokens;
mod types;

use std::collections::HashMap;

pub use {
    parser::parse,
    types::{Format, Literal, Space, Type},
};

#[derive(Default)]
pub struct Module<'a> {
    /// The number in `.target sm_75`.
    pub target: u32,
    /// The source files that `.loc` names by number.
    pub files: HashMap<u32, &'a str>,
    pub variables: Vec<Variable<'a>>,
    /// Those that have a body.
    pub functions: Vec<Function<'a>>,
}

#[derive(Clone)]
pub struct Variable<'a> {
    pub space: Space,
    pub name: &'a str,
    pub ty: Type,
    pub align: usize,
    /// How many elements it has, or how many registers `%r<9>` declares. An array of no stated length has 0.
    pub len: usize,
    /// Whether it declares registers whose names end in numbers.
    pub is_numbered: bool,
    /// The values of its first elements.
    pub initial: Vec<Initial<'a>>,
}

impl Variable<'_> {
    pub fn bytes(&self) -> usize {
        self.len * self.ty.bytes()
    }
}

#[derive(Clone, Copy)]
pub enum Initial<'a> {
    Number(Literal),
    /// An address and an offset from it. With `byte`, only that byte of the sum.
    Address {
        name: &'a str,
        is_generic: bool,
        offset: i64,
        byte: Option<u32>,
    },
}

pub struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    pub max_threads: Option<usize>,
    pub body: Vec<Statement<'a>>,
}

pub enum Statement<'a> {
    /// The braces of a scope.
    Open,
    Close,
    Declare(Variable<'a>),
    Label(&'a str),
    /// A named list of labels, for `brx.idx`.
    Targets(&'a str, Vec<&'a str>),
    /// The file's number and the line of source from which the next instructions come.
    Line(u32, u32),
    /// What follows `// ironwarp ` in a comment.
    Note(&'a str),
    Instruction(Instruction<'a>),
}

pub struct Instruction<'a> {
    pub guard: Option<Operand<'a>>,
    /// With its modifiers, as in `ld.global.b32`.
    pub opcode: &'a str,
    pub operands: Vec<Operand<'a>>,
    /// Its line in the PTX.
    pub line: u32,
}

pub enum Operand<'a> {
    /// A name and a constant that is added to it.
    Name(&'a str, i64),
    /// `!p`
    Not(&'a str),
    Number(Literal),
    /// `[a]`
    Address(Box<Operand<'a>>),
    /// `{a, b}`, `(a, b)` or `a|b`
    List(Vec<Operand<'a>>),
}
