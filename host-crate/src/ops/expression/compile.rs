//! Compiles an expression's graph to a program, without allocating.
//!
//! Of a function's two arguments, the one that needs more slots is evaluated first (Sethi-Ullman numbering). A common
//! subexpression is kept in a slot until its last use. If the slots then run out, the compiler tries again and
//! recomputes every use.

use super::graph::{ExprGraph, ExprNode, ExprTerm};
use crate::{
    error::{Result, error},
    spec::{
        number::{DType, Number},
        program::{
            Function, Instruction, MOST_INSTRUCTIONS, MOST_OPERATIONS, MOST_SLOTS, Opcode, OperandSource,
            Program,
        },
    },
};

/// The program for `graph` that computes in `real`.
pub fn compile(graph: &ExprGraph, real: DType) -> Result<Program> {
    let attempt = |keeps_nodes: bool| {
        let mut compiler = Compiler::new(graph, real, keeps_nodes);
        compiler.emit(graph.root).map(|()| compiler.program)
    };
    attempt(true).or_else(|| attempt(false)).ok_or_else(|| {
        error!(
            TooLarge,
            "the expression has too many parts that are used more than once; evaluate some of them first"
        )
    })
}

/// An instruction's operand: its source and its index.
type InstructionOperand = (OperandSource, u8);

/// Each method returns `None` if the instructions or the slots have run out.
struct Compiler<'a> {
    nodes: &'a [ExprNode],
    real: DType,
    program: Program,
    constants: usize,
    /// For each node: the slots that evaluating it needs, its remaining uses, and the slot that holds its value.
    needs: [u8; MOST_OPERATIONS],
    uses: [u8; MOST_OPERATIONS],
    kept: [Option<u8>; MOST_OPERATIONS],
    is_taken: [bool; MOST_SLOTS],
}

impl<'a> Compiler<'a> {
    fn new(graph: &'a ExprGraph, real: DType, keeps_nodes: bool) -> Self {
        let (mut needs, mut uses) = ([0_u8; MOST_OPERATIONS], [0_u8; MOST_OPERATIONS]);
        for (index, &ExprNode { left, right, .. }) in graph.nodes.iter().enumerate() {
            let sides = [Some(left), (right != left).then_some(right)];
            let sides =
                sides.map(|side| if let Some(ExprTerm::Node(node)) = side { Some(node) } else { None });
            sides.iter().flatten().for_each(|&node| uses[node] += u8::from(keeps_nodes));
            needs[index] = match sides.map(|side| side.map(|node| needs[node])) {
                [Some(a), Some(b)] => a.max(b).max(a.min(b) + 1),
                [a, b] => a.or(b).unwrap_or(0),
            };
        }
        let unused = Instruction {
            opcode: Opcode::Load,
            function: Function::Add,
            source: OperandSource::None,
            index: 0,
        };
        let program = Program {
            len: 0,
            slots: 0,
            instructions: [unused; MOST_INSTRUCTIONS],
            constants: [0; MOST_OPERATIONS],
        };
        let (kept, is_taken) = ([None; MOST_OPERATIONS], [false; MOST_SLOTS]);
        Self { nodes: &graph.nodes, real, program, constants: 0, needs, uses, kept, is_taken }
    }

    /// Emits code that leaves `term` in the accumulator. This counts as one of the term's uses.
    fn emit(&mut self, term: ExprTerm) -> Option<()> {
        let Some(index) = self.pending(term) else {
            let operand = self.fetch(term);
            return self.push(Opcode::Load, Function::Add, operand);
        };
        self.work_out(self.nodes[index])?;
        if self.uses[index] > 1 {
            self.uses[index] -= 1;
            self.kept[index] = Some(self.save()?);
        }
        Some(())
    }

    fn work_out(&mut self, ExprNode { function, left, right }: ExprNode) -> Option<()> {
        if left == right {
            self.emit(left)?;
            return match function {
                // The accumulator has been rounded already.
                Function::ToF32 if self.real == DType::F32 => Some(()),
                Function::Multiply => self.push(Opcode::Apply, Function::Square, (OperandSource::None, 0)),
                _ if function.is_unary() => self.push(Opcode::Apply, function, (OperandSource::None, 0)),
                _ => self.save().and_then(|slot| self.apply_saved(Opcode::Apply, function, slot)),
            };
        }
        // A constant is better as the operand than in the accumulator, since the kernel has fast paths for that.
        let rank = |term: ExprTerm| {
            (self.pending(term).map(|node| self.needs[node]), !matches!(term, ExprTerm::Constant(_)))
        };
        let is_swapped = rank(right) > rank(left);
        let (first, second) = if is_swapped { (right, left) } else { (left, right) };
        let opcode = |is_swapped: bool| {
            if is_swapped && !function.commutes() { Opcode::ApplySwapped } else { Opcode::Apply }
        };

        self.emit(first)?;
        if self.pending(second).is_none() {
            let operand = self.fetch(second);
            return self.push(opcode(is_swapped), function, operand);
        }
        let slot = self.save()?;
        self.emit(second)?;
        self.apply_saved(opcode(!is_swapped), function, slot)
    }

    /// Applies `function` with `slot` as the operand, and frees the slot.
    fn apply_saved(&mut self, opcode: Opcode, function: Function, slot: u8) -> Option<()> {
        self.is_taken[usize::from(slot)] = false;
        self.push(opcode, function, (OperandSource::Slot, slot))
    }

    /// The index of the node that `term` is, if it must still be evaluated. Any other term can be fetched as an
    /// operand.
    fn pending(&self, term: ExprTerm) -> Option<usize> {
        match term {
            ExprTerm::Node(index) if self.kept[index].is_none() => Some(index),
            _ => None,
        }
    }

    /// The operand for `term`, which is not pending. This counts as one of the term's uses.
    fn fetch(&mut self, term: ExprTerm) -> InstructionOperand {
        match term {
            ExprTerm::Input(input) => (OperandSource::Input, input as u8),
            ExprTerm::Constant(bits) => {
                let word =
                    if self.real == DType::F32 { (f64::from_bits(bits) as f32).to_word() } else { bits };
                let known = self.program.constants[..self.constants].iter().position(|&other| other == word);
                let index = known.unwrap_or(self.constants);
                (self.program.constants[index], self.constants) = (word, self.constants.max(index + 1));
                (OperandSource::Constant, index as u8)
            }
            ExprTerm::Node(index) => {
                let slot = self.kept[index].expect("the node is not pending");
                self.uses[index] -= 1;
                self.is_taken[usize::from(slot)] = self.uses[index] > 0;
                (OperandSource::Slot, slot)
            }
        }
    }

    /// Copies the accumulator to a free slot.
    fn save(&mut self) -> Option<u8> {
        let slot = self.is_taken.iter().position(|is_taken| !is_taken)?;
        self.is_taken[slot] = true;
        self.program.slots = self.program.slots.max(slot as u32 + 1);
        self.push(Opcode::Save, Function::Add, (OperandSource::Slot, slot as u8)).map(|()| slot as u8)
    }

    fn push(
        &mut self,
        opcode: Opcode,
        function: Function,
        (source, index): InstructionOperand,
    ) -> Option<()> {
        *self.program.instructions[..MOST_INSTRUCTIONS - 1].get_mut(self.program.len as usize)? =
            Instruction { opcode, function, source, index };
        self.program.len += 1;
        Some(())
    }
}
