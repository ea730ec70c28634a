//! A loaded module: its variables in memory, and its functions as steps.

mod compile;
mod registers;
mod scopes;
mod symbols;

use crate::{
    Memory,
    instructions::Constants,
    step::{Slot, Step},
    syntax,
};
use std::collections::{BTreeSet, HashMap};
use symbols::Symbols;

pub struct Program {
    pub(crate) functions: Vec<Function>,
    /// The size of each shared array. The first is the dynamic one.
    pub(crate) shared_arrays: Vec<usize>,
    /// The allocation that is its constant memory.
    pub(crate) constants: u64,
    /// The address and size of each variable in global or constant memory.
    variables: HashMap<String, (u64, usize)>,
    allocations: Vec<u64>,
    files: HashMap<u32, String>,
}

pub struct Function {
    pub name: String,
    /// The most threads that a block of this kernel may have.
    pub max_threads: usize,
    pub(crate) is_kernel: bool,
    /// A kernel's lie among the launch's arguments, and any other function's in its frame.
    pub(crate) parameters: Vec<Slot>,
    pub(crate) results: Vec<Slot>,
    pub(crate) frame_bytes: u64,
    /// The part of the frame that a GPU has in memory too. It passes arguments and results in registers.
    pub(crate) local_bytes: u64,
    pub(crate) frame_align: u64,
    pub(crate) rows: usize,
    pub(crate) steps: Vec<Step>,
    /// One for each step.
    places: Vec<Place>,
    /// The shared arrays that it names.
    shared_arrays: BTreeSet<usize>,
}

#[derive(Clone, Copy)]
struct Place {
    ptx_line: u32,
    /// A file's number and a line.
    source: Option<(u32, u32)>,
}

impl Function {
    pub fn parameter_sizes(&self) -> impl Iterator<Item = usize> {
        self.parameters.iter().map(|slot| slot.bytes)
    }
}

impl Program {
    /// Loads `ptx` for a card of compute capability `sm`. The error is what a compiler's log would say.
    pub fn load(ptx: &str, sm: u32, memory: &mut Memory) -> Result<Self, String> {
        let module = syntax::parse(ptx)?;
        if module.target == 0 {
            return Err("the text has no `.target`".to_owned());
        } else if module.target > sm {
            return Err(format!("the PTX is for sm_{}, and this card is sm_{sm}", module.target));
        }
        let mut symbols = Symbols::place(&module, memory);
        let mut constants = Constants::default();
        let functions = symbols.initialise(&module, memory).and_then(|()| {
            let compile = |function| compile::function(function, module.target, &mut symbols, &mut constants);
            module.functions.iter().map(compile).collect()
        });
        let mut program = Self {
            functions: Vec::new(),
            variables: symbols.variables(&module),
            shared_arrays: symbols.shared_arrays,
            constants: symbols.constants,
            allocations: symbols.allocations,
            files: module.files.iter().map(|(&number, &path)| (number, path.to_owned())).collect(),
        };
        program.functions = functions.inspect_err(|_| program.unload(memory))?;
        Ok(program)
    }

    /// Frees its variables.
    pub fn unload(&self, memory: &mut Memory) {
        self.allocations.iter().for_each(|&address| _ = memory.free(address));
    }

    /// The number of the kernel called `name`.
    pub fn find_kernel(&self, name: &str) -> Option<usize> {
        self.functions.iter().position(|function| function.is_kernel && function.name == name)
    }

    pub fn kernel(&self, number: usize) -> &Function {
        &self.functions[number]
    }

    /// The address and size of a variable in global or constant memory.
    pub fn variable(&self, name: &str) -> Option<(u64, usize)> {
        self.variables.get(name).copied()
    }

    /// The size of each shared array in a launch of `kernel`: 0 unless it, or a function that is no kernel, names it.
    pub(crate) fn shared_sizes(&self, kernel: usize) -> Vec<usize> {
        let mut sizes = vec![0; self.shared_arrays.len()];
        let callable = self.functions.iter().filter(|function| !function.is_kernel);
        for &index in callable.chain([self.kernel(kernel)]).flat_map(|function| &function.shared_arrays) {
            sizes[index] = self.shared_arrays[index];
        }
        sizes
    }

    pub fn static_shared(&self, kernel: usize) -> usize {
        self.shared_sizes(kernel).iter().sum()
    }

    /// Where a step comes from: its line of source, if that is known.
    pub(crate) fn source_line(&self, function: usize, step: usize) -> Option<String> {
        let (file, line) = self.functions[function].places[step].source?;
        Some(format!("{}:{line}", self.files.get(&file)?))
    }

    pub(crate) fn ptx_line(&self, function: usize, step: usize) -> u32 {
        self.functions[function].places[step].ptx_line
    }
}
