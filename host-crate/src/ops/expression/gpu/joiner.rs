//! Writes a kernel's PTX, by pasting snippets into the holes of a skeleton.
//!
//! `cargo xtask ptx` compiles both from Rust. Comments in them name the registers through which values enter and leave, and
//! the joiner replaces each comment by a move. Braces give each pasted snippet its own registers and labels:
//!
//! ```text
//! .func Add_F32()                       {
//! {                                     .reg .b32 %r<4>;
//! .reg .b32 %r<4>;                      mov.b32 %r1, %narrow7;
//! // ironwarp argument 0 %r1      ──>   mov.b32 %r2, %narrow9;
//! // ironwarp argument 1 %r2            add.rn.f32 %r3, %r1, %r2;
//! add.rn.f32 %r3, %r1, %r2;             mov.b32 %narrow10, %r3;
//! // ironwarp result 0 %r3              }
//! ret;
//! }
//! ```
//!
//! The driver's compiler removes the moves, folds constants, and schedules the instructions. The joiner itself writes only
//! moves, loads of parameters, and branches.

use crate::runtime::{Facts, inflate};
use std::{collections::HashMap, fmt, sync::LazyLock};

#[cfg(feature = "cuda")]
const DEFLATED_SNIPPETS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/expression_snippets.deflated"));
#[cfg(not(feature = "cuda"))]
const DEFLATED_SNIPPETS: &[u8] = &[];

/// The body of each snippet, without its braces and its last `ret`.
static SNIPPETS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let snippet = |function: &'static str| {
        let (name, body) = function.split_once("()\n{\n")?;
        let body = body.strip_suffix("}\n")?;
        Some((name, body.strip_suffix("ret;\n").unwrap_or(body)))
    };
    inflate(DEFLATED_SNIPPETS)
        .unwrap_or_default()
        .leak()
        .split(".visible .func ")
        .filter_map(snippet)
        .collect()
});

/// The skeletons and most snippets run on any card. This ends the name of a snippet that replaces another from sm_80 on.
const SM_80_SUFFIX: &str = "_sm_80";
/// The start of a skeleton, and of a kernel that has such a snippet.
const SM_75_HEADER: &str = ".version 6.3\n.target sm_75\n";
const SM_80_HEADER: &str = ".version 7.0\n.target sm_80\n";

pub fn has_snippet(name: &str) -> bool {
    SNIPPETS.contains_key(name)
}

/// An operand of a snippet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A register of 32 bits.
    Narrow(usize),
    /// A register of 64 bits.
    Wide(usize),
    Immediate(i64),
}

impl Value {
    pub const TRUE: Self = Self::Immediate(1);
    pub const ZERO: Self = Self::Immediate(0);

    pub fn of(number: usize) -> Self {
        Self::Immediate(number as i64)
    }

    fn bits(self) -> u32 {
        if matches!(self, Self::Wide(_)) { 64 } else { 32 }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Narrow(number) => write!(f, "%narrow{number}"),
            Self::Wide(number) => write!(f, "%wide{number}"),
            Self::Immediate(number) => write!(f, "{number}"),
        }
    }
}

/// The width of a register that LLVM has named.
fn bits_of(register: &str) -> u32 {
    if register.starts_with("%rd") { 64 } else { 32 }
}

/// The code of one hole.
#[derive(Default)]
pub struct Joiner {
    text: String,
    narrow_registers: usize,
    wide_registers: usize,
    labels: usize,
    /// Whether the card is sm_80 or later, and whether any snippet so far needs that.
    has_sm_80: bool,
    needs_sm_80: bool,
    /// The results of the calls that have surely run by this point. Repeating a call reuses them, so a broadcast value is
    /// loaded and computed once, and arrays with equal strides share their offsets.
    known: HashMap<(String, Vec<Value>), Vec<Value>>,
}

/// `skeleton`, with a new first parameter of `words` 64-bit words, and with its holes filled. `fill` takes a hole's name and
/// inputs, and gives its outputs, if the skeleton uses them.
pub fn join(
    card: &Facts,
    skeleton: &str,
    words: usize,
    fill: impl Fn(&mut Joiner, &str, &[Value]) -> Vec<Value>,
) -> String {
    let mut kernel = String::new();
    for line in skeleton.lines() {
        let Some((inputs, outputs)) =
            line.strip_prefix("// ironwarp hole ").and_then(|hole| hole.split_once("->"))
        else {
            kernel.extend([line, "\n"]);
            if line.starts_with(".visible .entry ") {
                kernel += &format!(".param .align 8 .b8 words[{}],\n", words * size_of::<u64>());
            }
            continue;
        };
        let mut joiner = Joiner { has_sm_80: card.sm >= 80, ..Joiner::default() };
        let mut inputs = inputs.split_whitespace();
        let name = inputs.next().expect("a hole has a name");
        let inputs: Vec<Value> = inputs.map(|register| joiner.copy_of(register, 32)).collect();
        let values = fill(&mut joiner, name, &inputs);
        for (register, value) in outputs.split_whitespace().zip(values) {
            joiner.write(format_args!("mov.b32 {register}, {value};"));
        }
        let Joiner { text, narrow_registers, wide_registers, needs_sm_80, .. } = joiner;
        if needs_sm_80 {
            kernel = kernel.replacen(SM_75_HEADER, SM_80_HEADER, 1);
        }
        kernel += &format!(
            "{{\n.reg .b32 %narrow<{}>;\n.reg .b64 %wide<{}>;\n.reg .pred %taken;\n{text}}}\n",
            narrow_registers.max(1),
            wide_registers.max(1)
        );
    }
    kernel
}

impl Joiner {
    fn write(&mut self, line: fmt::Arguments) {
        fmt::write(&mut self.text, line).expect("a string takes any text");
        self.text.push('\n');
    }

    fn register(&mut self, bits: u32) -> Value {
        let count = if bits == 64 { &mut self.wide_registers } else { &mut self.narrow_registers };
        *count += 1;
        if bits == 64 { Value::Wide(*count - 1) } else { Value::Narrow(*count - 1) }
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("$joined{}", self.labels)
    }

    fn copy_of(&mut self, source: impl fmt::Display, bits: u32) -> Value {
        let copy = self.register(bits);
        self.write(format_args!("mov.b{bits} {copy}, {source};"));
        copy
    }

    fn assign(&mut self, registers: &[Value], values: &[Value]) {
        for (register, value) in registers.iter().zip(values) {
            self.write(format_args!("mov.b{} {register}, {value};", register.bits()));
        }
    }

    /// The results of `write`, which runs only if no call with this name and these arguments is [known](Self::known).
    fn once(
        &mut self,
        name: &str,
        arguments: &[Value],
        write: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let call = (name.to_owned(), arguments.to_vec());
        if let Some(results) = self.known.get(&call) {
            return results.clone();
        }
        let results = write(self);
        self.known.insert(call, results.clone());
        results
    }

    /// Word number `index` of the kernel's first parameter, or its low half.
    pub fn parameter(&mut self, index: usize, is_wide: bool) -> Value {
        let bits = if is_wide { 64 } else { 32 };
        self.once("ld.param", &[Value::of(index), Value::Immediate(bits.into())], |joiner| {
            let value = joiner.register(bits);
            joiner.write(format_args!("ld.param.b{bits} {value}, [words+{}];", index * size_of::<u64>()));
            vec![value]
        })[0]
    }

    /// Pastes the snippet `name`, and returns its results. No load may follow a store to the same address.
    pub fn call(&mut self, name: &str, arguments: &[Value]) -> Vec<Value> {
        let newer = self.has_sm_80.then(|| SNIPPETS.get(&*format!("{name}{SM_80_SUFFIX}"))).flatten();
        self.needs_sm_80 |= newer.is_some();
        let body = newer.or(SNIPPETS.get(name)).unwrap_or_else(|| panic!("the PTX has no snippet {name}"));
        self.once(name, arguments, |joiner| joiner.paste(body, arguments))
    }

    /// As [`call`](Self::call), for a snippet of one result.
    pub fn value(&mut self, name: &str, arguments: &[Value]) -> Value {
        self.call(name, arguments)[0]
    }

    fn paste(&mut self, body: &str, arguments: &[Value]) -> Vec<Value> {
        let (mut results, mut end) = (Vec::new(), None);
        self.text += "{\n";
        for line in body.lines() {
            let note = |start: &str| {
                let (number, register) = line.strip_prefix(start)?.split_once(' ')?;
                Some((number.parse::<usize>().ok()?, register, bits_of(register)))
            };
            if let Some((number, register, bits)) = note("// ironwarp argument ") {
                self.write(format_args!("mov.b{bits} {register}, {};", arguments[number]));
            } else if let Some((number, register, bits)) = note("// ironwarp result ") {
                // LLVM may have copied the comment into several branches.
                if number == results.len() {
                    results.push(self.register(bits));
                }
                self.write(format_args!("mov.b{bits} {}, {register};", results[number]));
            } else if line == "ret;" {
                let end = end.get_or_insert_with(|| self.label());
                self.write(format_args!("bra {end};"));
            } else {
                self.text.extend([line, "\n"]);
            }
        }
        self.text += "}\n";
        end.into_iter().for_each(|end| self.write(format_args!("{end}:")));
        results
    }

    /// Runs `write` for code that may be skipped, and whose results therefore do not become known.
    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> Vec<Value>) -> Vec<Value> {
        let known = self.known.clone();
        let values = write(self);
        self.known = known;
        values
    }

    /// `if condition { branch(true) } else { branch(false) }`.
    pub fn either(&mut self, condition: Value, branch: impl Fn(&mut Self, bool) -> Vec<Value>) -> Vec<Value> {
        let (otherwise, end) = (self.label(), self.label());
        self.write(format_args!("setp.eq.u32 %taken, {condition}, 0;\n@%taken bra {otherwise};"));
        let values = self.scoped(|joiner| branch(joiner, true));
        let merged: Vec<Value> = values.iter().map(|value| self.copy_of(value, value.bits())).collect();
        self.write(format_args!("bra {end};\n{otherwise}:"));
        let values = self.scoped(|joiner| branch(joiner, false));
        self.assign(&merged, &values);
        self.write(format_args!("{end}:"));
        merged
    }

    /// A rolled loop that runs `body` with each number below `turns`. Returns the values of all the turns, in order.
    /// Registers cannot be indexed, so each turn shifts the earlier values down, and puts its own at the end.
    pub fn repeat(&mut self, turns: usize, body: impl FnOnce(&mut Self, Value) -> Vec<Value>) -> Vec<Value> {
        let (turn, start) = (self.copy_of(0, 32), self.label());
        let before_loop = std::mem::take(&mut self.text);
        let values = self.scoped(|joiner| body(joiner, turn));
        let body = std::mem::replace(&mut self.text, before_loop);

        let all: Vec<Value> =
            values.repeat(turns).iter().map(|value| self.copy_of(0, value.bits())).collect();
        self.write(format_args!("{start}:\n.pragma \"nounroll\";\n{body}"));
        self.assign(&all, &[&all[values.len()..], &values].concat());
        self.write(format_args!(
            "add.u32 {turn}, {turn}, 1;\nsetp.lt.u32 %taken, {turn}, {turns};\n@%taken bra {start};"
        ));
        all
    }
}
