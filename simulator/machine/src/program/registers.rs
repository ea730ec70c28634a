//! Gives a function's registers their rows.
//!
//! A compiler's PTX has thousands of registers, and a row for each would not fit the processor's cache. Most are set
//! and then used with no label or branch between, and those take turns in a few rows.

use crate::{instructions::Operand, step::FIXED_ROWS};

/// An instruction whose registers still have their declared numbers.
pub struct Resolved<'a> {
    pub guard: Option<Operand<'a>>,
    pub opcode: &'a str,
    pub operands: Vec<Operand<'a>>,
    /// How many labels come before it.
    pub run: usize,
}

impl Resolved<'_> {
    /// Visits each register, with whether this instruction is sure to set it. Those that it reads come first.
    fn visit(&mut self, mut visit: impl FnMut(&mut usize, bool)) {
        let only_reads = ["bar", "brx", "call", "nanosleep"].iter().any(|name| self.opcode.starts_with(name));
        let sets_first = self.guard.is_none() && !only_reads;
        self.guard.iter_mut().for_each(|guard| guard.visit_registers(&mut |row| visit(row, false)));
        for (index, operand) in self.operands.iter_mut().enumerate().rev() {
            let is_set = index == 0 && sets_first && !matches!(operand, Operand::Address(_));
            operand.visit_registers(&mut |row| visit(row, is_set));
        }
    }
}

#[derive(Clone, Copy)]
enum Life {
    Unused,
    /// From a setting to instruction number `last`, within one run. Control enters a run only at its start.
    Brief {
        run: usize,
        last: usize,
    },
    Lasting,
}

/// Renumbers the `count` registers of `code` as rows, and returns how many rows that takes.
pub fn assign_rows(code: &mut [Resolved], count: usize) -> usize {
    let mut lives = vec![Life::Unused; count];
    for (index, instruction) in code.iter_mut().enumerate() {
        let run = instruction.run;
        instruction.visit(|&mut register, is_set| {
            lives[register] = match lives[register] {
                Life::Unused if is_set => Life::Brief { run, last: index },
                Life::Brief { run: own, .. } if own == run => Life::Brief { run, last: index },
                _ => Life::Lasting,
            }
        });
    }

    let (mut rows, mut total) = (vec![None; count], FIXED_ROWS);
    let (mut free, mut ending): (Vec<usize>, Vec<usize>) = Default::default();
    for (index, instruction) in code.iter_mut().enumerate() {
        instruction.visit(|register, _| {
            let life = lives[*register];
            let row = *rows[*register].get_or_insert_with(|| {
                let reused = if matches!(life, Life::Brief { .. }) { free.pop() } else { None };
                total += usize::from(reused.is_none());
                reused.unwrap_or(total - 1)
            });
            if matches!(life, Life::Brief { last, .. } if last == index) && !ending.contains(&row) {
                ending.push(row);
            }
            *register = row;
        });
        free.append(&mut ending);
    }
    total
}
