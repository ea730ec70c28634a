//! What the names in a function mean. Braces open a scope, and a label may be used before it is set.

use crate::{
    instructions::Operand,
    syntax::{Statement, Variable},
};
use std::collections::HashMap;

#[derive(Default)]
struct Scope<'a> {
    names: HashMap<&'a str, Operand<'a>>,
    /// The registers of `%r<9>`: their prefix, the first one's number, how many there are, and their bits.
    numbered: Vec<(&'a str, usize, usize, u32)>,
}

pub struct Scopes<'a> {
    open: Vec<Scope<'a>>,
    /// The scopes that have not been opened yet, last first, each with its labels.
    coming: Vec<Scope<'a>>,
    /// How many registers have been declared.
    pub registers: usize,
}

impl<'a> Scopes<'a> {
    /// The outermost scope of `body` is open.
    pub fn new(body: &[Statement<'a>]) -> Self {
        let (mut scopes, mut path, mut steps) = (vec![Scope::default()], vec![0], 0);
        for statement in body {
            let names = &mut scopes[path[path.len() - 1]].names;
            match statement {
                Statement::Instruction(_) => steps += 1,
                Statement::Label(name) => _ = names.insert(*name, Operand::Label(steps)),
                Statement::Targets(name, labels) => _ = names.insert(*name, Operand::Labels(labels.clone())),
                Statement::Open => {
                    path.push(scopes.len());
                    scopes.push(Scope::default());
                }
                Statement::Close => _ = path.pop(),
                _ => {}
            }
        }
        scopes.reverse();
        Self { open: scopes.pop().into_iter().collect(), coming: scopes, registers: 0 }
    }

    pub fn open(&mut self) {
        self.open.extend(self.coming.pop());
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    fn innermost(&mut self) -> &mut Scope<'a> {
        self.open.last_mut().expect("the parser matches the braces")
    }

    pub fn define(&mut self, name: &'a str, meaning: Operand<'a>) {
        self.innermost().names.insert(name, meaning);
    }

    pub fn declare_registers(&mut self, variable: &Variable<'a>) {
        let (first, bits) = (self.registers, variable.ty.bits());
        self.registers += variable.len;
        if variable.is_numbered {
            self.innermost().numbered.push((variable.name, first, variable.len, bits));
        } else {
            self.define(variable.name, Operand::Register { row: first, bits });
        }
    }

    pub fn get(&self, name: &str) -> Option<Operand<'a>> {
        let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let number: Option<usize> = name[stem.len()..].parse().ok();
        self.open.iter().rev().find_map(|scope| {
            let numbered = scope.numbered.iter().find_map(|&(prefix, first, count, bits)| {
                let number = number.filter(|&number| prefix == stem && number < count)?;
                Some(Operand::Register { row: first + number, bits })
            });
            numbered.or_else(|| scope.names.get(name).cloned())
        })
    }
}
