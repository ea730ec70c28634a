//! A loaded module, and the handles of its kernels.

use ptx_machine::Program;
use std::{collections::HashMap, sync::Arc};

/// Handles are multiples of this. A kernel's is its module's, and a node's its graph's, plus one more than its number.
pub const HANDLE_STEP: u64 = 1 << 20;

/// The shared memory that a kernel gets without asking for more.
const USUAL_SHARED: usize = 48 << 10;

pub struct Module {
    pub program: Arc<Program>,
    /// The dynamic shared memory that a launch may have, for each kernel that has asked.
    pub dynamic_limits: HashMap<usize, usize>,
}

impl Module {
    pub fn new(program: Program) -> Self {
        Self { program: Arc::new(program), dynamic_limits: HashMap::new() }
    }

    pub fn dynamic_limit(&self, kernel: usize) -> usize {
        let usual = || USUAL_SHARED.saturating_sub(self.program.static_shared(kernel));
        self.dynamic_limits.get(&kernel).copied().unwrap_or_else(usual)
    }
}

/// The handle of a kernel of a module, or of a node of a graph.
pub fn part_handle(whole: u64, number: usize) -> u64 {
    whole + 1 + number as u64
}

/// The inverse of [`part_handle`].
pub fn split_handle(part: u64) -> Option<(u64, usize)> {
    let number = (part % HANDLE_STEP).checked_sub(1)?;
    Some((part - number - 1, number as usize))
}
