//! Gives a module's variables and functions their addresses, and the variables their first values.

use crate::{
    Memory,
    instructions::Operand,
    memory::{CONSTANTS_START, SharedMemory, window},
    step::{DriverCall, function_address},
    syntax::{Initial, Module, Space, Variable},
};
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub struct Symbol {
    pub space: Space,
    /// Within its space.
    pub address: u64,
}

pub struct Symbols<'a> {
    by_name: HashMap<&'a str, Symbol>,
    /// The size of each shared array. The first is the dynamic one.
    pub shared_arrays: Vec<usize>,
    /// The allocation that is constant memory.
    pub constants: u64,
    pub allocations: Vec<u64>,
}

impl<'a> Symbols<'a> {
    /// Each global variable is an allocation, so that an overrun is caught.
    pub fn place(module: &Module<'a>, memory: &mut Memory) -> Self {
        let mut symbols =
            Self { by_name: HashMap::new(), shared_arrays: vec![0], constants: 0, allocations: Vec::new() };
        let mut constant_bytes: usize = 0;
        for variable in &module.variables {
            let address = match variable.space {
                Space::Shared => symbols.add_shared(variable),
                Space::Constant => {
                    let offset = constant_bytes.next_multiple_of(variable.align);
                    constant_bytes = offset + variable.bytes();
                    CONSTANTS_START + offset as u64
                }
                _ => symbols.allocate(variable.bytes(), memory),
            };
            symbols.by_name.insert(variable.name, Symbol { space: variable.space, address });
        }
        symbols.constants = symbols.allocate(constant_bytes, memory);
        for (index, function) in module.functions.iter().enumerate() {
            symbols
                .by_name
                .insert(function.name, Symbol { space: Space::Generic, address: function_address(index) });
        }
        symbols
    }

    fn allocate(&mut self, bytes: usize, memory: &mut Memory) -> u64 {
        let address = memory.allocate(bytes, false);
        self.allocations.push(address);
        address
    }

    /// Returns its address. All arrays of no stated length are the dynamic one.
    pub fn add_shared(&mut self, variable: &Variable) -> u64 {
        if variable.len == 0 {
            return SharedMemory::address(0);
        }
        self.shared_arrays.push(variable.bytes());
        SharedMemory::address(self.shared_arrays.len() - 1)
    }

    /// What `name` means outside every function.
    pub fn get(&self, name: &str) -> Option<Operand<'a>> {
        if let Some(&Symbol { space, address }) = self.by_name.get(name) {
            return Some(Operand::Symbol { space, address });
        }
        Some(Operand::Driver(match name {
            "vprintf" => DriverCall::Print,
            "__assertfail" => DriverCall::AssertFail,
            "malloc" => DriverCall::Malloc,
            "free" => DriverCall::Free,
            _ => return None,
        }))
    }

    /// Where the host finds a variable, unless it is shared.
    fn in_memory(&self, variable: &Variable) -> Option<u64> {
        match self.by_name[variable.name] {
            Symbol { space: Space::Shared, .. } => None,
            Symbol { space: Space::Constant, address } => Some(self.constants + address - CONSTANTS_START),
            Symbol { address, .. } => Some(address),
        }
    }

    pub fn variables(&self, module: &Module) -> HashMap<String, (u64, usize)> {
        let entry = |variable: &Variable| {
            Some((variable.name.to_owned(), (self.in_memory(variable)?, variable.bytes())))
        };
        module.variables.iter().filter_map(entry).collect()
    }

    pub fn initialise(&self, module: &Module, memory: &mut Memory) -> Result<(), String> {
        for variable in &module.variables {
            let Some(address) = self.in_memory(variable) else { continue };
            let mut bytes = Vec::with_capacity(variable.bytes());
            for &initial in &variable.initial {
                bytes.extend(&self.value(initial, variable)?.to_le_bytes()[..variable.ty.bytes()]);
            }
            bytes.resize(variable.bytes(), 0);
            memory.write(address, &bytes)?;
        }
        Ok(())
    }

    fn value(&self, initial: Initial, variable: &Variable) -> Result<u64, String> {
        match initial {
            Initial::Number(number) => Ok(number.bits(variable.ty)),
            Initial::Address { name, is_generic, offset, byte } => {
                let symbol = self.by_name.get(name).ok_or_else(|| format!("`{name}` is not defined"))?;
                let address = symbol.address + if is_generic { window(symbol.space) } else { 0 };
                Ok(address.wrapping_add_signed(offset) >> (8 * byte.unwrap_or(0)))
            }
        }
    }
}
