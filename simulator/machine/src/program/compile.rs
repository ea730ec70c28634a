//! Turns a function's statements into steps: it lays out the frame, resolves the names, and decodes each instruction.

use super::{
    Function, Place,
    registers::{Resolved, assign_rows},
    scopes::Scopes,
    symbols::Symbols,
};
use crate::{
    instructions::{self, Constants, Operand, Setting, is_special_register},
    memory::{ARGUMENTS_START, SharedMemory},
    step::{Effect, Slot, Step},
    syntax::{self, Space, Statement, Variable},
};
use std::collections::BTreeSet;

/// The note by which a function says that it reads memory which may be unwritten, and makes no use of those values.
const READS_UNWRITTEN: &str = "reads_unwritten";

/// Bytes that are handed out in order.
#[derive(Default)]
struct Layout {
    end: u64,
    align: u64,
}

impl Layout {
    fn add(&mut self, variable: &Variable) -> Slot {
        let offset = self.end.next_multiple_of(variable.align as u64);
        self.end = offset + variable.bytes() as u64;
        self.align = self.align.max(variable.align as u64);
        Slot { offset, bytes: variable.bytes() }
    }
}

struct Resolver<'a, 's> {
    symbols: &'s mut Symbols<'a>,
    scopes: Scopes<'a>,
    frame: Layout,
    local_bytes: u64,
    shared_arrays: BTreeSet<usize>,
}

pub fn function<'a>(
    source: &syntax::Function<'a>,
    target: u32,
    symbols: &mut Symbols<'a>,
    constants: &mut Constants,
) -> Result<Function, String> {
    let scopes = Scopes::new(&source.body);
    let mut resolver = Resolver {
        symbols,
        scopes,
        frame: Layout::default(),
        local_bytes: 0,
        shared_arrays: BTreeSet::new(),
    };
    let results = source.results.iter().map(|result| resolver.declare_in_frame(result)).collect();
    let parameters = resolver.declare_parameters(source);
    let (mut code, mut places) = resolver.body(&source.body)?;
    let rows = assign_rows(&mut code, resolver.scopes.registers);

    let reads_unwritten =
        source.body.iter().any(|statement| matches!(statement, Statement::Note(READS_UNWRITTEN)));
    let setting = Setting { target, reads_unwritten };
    let decode = |(instruction, place): (Resolved, &Place)| {
        let Resolved { guard, opcode, operands, .. } = instruction;
        instructions::decode(guard, opcode, operands, setting, constants)
            .map_err(|why| format!("line {}: {why}", place.ptx_line))
    };
    let mut steps: Vec<Step> = code.into_iter().zip(&places).map(decode).collect::<Result<_, _>>()?;
    steps.push(Step { guard: None, effect: Effect::Return });
    places.push(places.last().copied().unwrap_or(Place { ptx_line: 0, source: None }));

    Ok(Function {
        name: source.name.to_owned(),
        max_threads: source.max_threads.unwrap_or(1024),
        is_kernel: source.is_kernel,
        parameters,
        results,
        frame_bytes: resolver.frame.end,
        local_bytes: resolver.local_bytes,
        frame_align: resolver.frame.align.max(1),
        rows,
        steps,
        places,
        shared_arrays: resolver.shared_arrays,
    })
}

impl<'a> Resolver<'a, '_> {
    fn declare_in_frame(&mut self, variable: &Variable<'a>) -> Slot {
        let slot = self.frame.add(variable);
        self.scopes.define(variable.name, Operand::Frame(slot));
        slot
    }

    fn declare_parameters(&mut self, function: &syntax::Function<'a>) -> Vec<Slot> {
        let mut arguments = Layout::default();
        let declare = |parameter: &Variable<'a>| {
            if !function.is_kernel {
                return self.declare_in_frame(parameter);
            }
            let slot = arguments.add(parameter);
            let address = ARGUMENTS_START + slot.offset;
            self.scopes.define(parameter.name, Operand::Symbol { space: Space::Parameter, address });
            slot
        };
        function.parameters.iter().map(declare).collect()
    }

    fn declare(&mut self, variable: &Variable<'a>) -> Result<(), String> {
        match variable.space {
            Space::Register => self.scopes.declare_registers(variable),
            Space::Local => self.local_bytes += self.declare_in_frame(variable).bytes as u64,
            Space::Parameter => _ = self.declare_in_frame(variable),
            Space::Shared => {
                let address = self.symbols.add_shared(variable);
                self.scopes.define(variable.name, Operand::Symbol { space: Space::Shared, address });
            }
            _ => {
                return Err(format!(
                    "the simulator needs `{}` to be declared outside functions",
                    variable.name
                ));
            }
        }
        Ok(())
    }

    fn body(&mut self, body: &[Statement<'a>]) -> Result<(Vec<Resolved<'a>>, Vec<Place>), String> {
        let (mut code, mut places) = (Vec::new(), Vec::new());
        let (mut run, mut source) = (0, None);
        for statement in body {
            match statement {
                Statement::Open => self.scopes.open(),
                Statement::Close => self.scopes.close(),
                Statement::Declare(variable) => self.declare(variable)?,
                Statement::Label(_) => run += 1,
                // Line 0 is code that the compiler has merged from several lines.
                &Statement::Line(file, line) => source = (line != 0).then_some((file, line)),
                Statement::Targets(..) | Statement::Note(_) => {}
                Statement::Instruction(instruction) => {
                    let resolved = self.instruction(instruction, run);
                    code.push(
                        resolved
                            .map_err(|name| format!("line {}: `{name}` is not defined", instruction.line))?,
                    );
                    places.push(Place { ptx_line: instruction.line, source });
                }
            }
        }
        Ok((code, places))
    }

    /// The error, here and below, is a name that means nothing.
    fn instruction(
        &mut self,
        instruction: &syntax::Instruction<'a>,
        run: usize,
    ) -> Result<Resolved<'a>, &'a str> {
        let guard = instruction.guard.as_ref().map(|guard| self.operand(guard)).transpose()?;
        let operands =
            instruction.operands.iter().map(|operand| self.operand(operand)).collect::<Result<_, _>>()?;
        Ok(Resolved { guard, opcode: instruction.opcode, operands, run })
    }

    fn operand(&mut self, operand: &syntax::Operand<'a>) -> Result<Operand<'a>, &'a str> {
        Ok(match operand {
            &syntax::Operand::Name(name, 0) => self.name(name)?,
            &syntax::Operand::Name(name, offset) => Operand::Sum(Box::new(self.name(name)?), offset),
            syntax::Operand::Not(name) => Operand::Not(Box::new(self.name(name)?)),
            &syntax::Operand::Number(number) => Operand::Number(number),
            syntax::Operand::Address(address) => Operand::Address(Box::new(self.operand(address)?)),
            syntax::Operand::List(items) => {
                Operand::List(items.iter().map(|item| self.operand(item)).collect::<Result<_, _>>()?)
            }
        })
    }

    fn name(&mut self, name: &'a str) -> Result<Operand<'a>, &'a str> {
        match self.scopes.get(name).or_else(|| self.symbols.get(name)) {
            Some(Operand::Labels(labels)) => labels
                .iter()
                .map(|label| self.scopes.get(label).ok_or(*label))
                .collect::<Result<_, _>>()
                .map(Operand::List),
            Some(operand @ Operand::Symbol { space: Space::Shared, address }) => {
                self.shared_arrays.insert((address / SharedMemory::address(0)) as usize - 1);
                Ok(operand)
            }
            Some(operand) => Ok(operand),
            None if name == "_" => Ok(Operand::Sink),
            None if is_special_register(name) => Ok(Operand::Special(name)),
            None => Err(name),
        }
    }
}
