//! Prepares a program for the interpreter: a loop for each step, and a register for each value while it is live.

use super::{
    constant_division::constant_division_loop,
    fusion::fused_loop,
    loops::{fill_loop, loop_of},
};
use crate::{
    ops::{
        expression::{
            inputs::InputPlace,
            program::{Program, ProgramStep, StepId, StepSource},
        },
        simd_loops::{BlockLoop, Conversion},
    },
    spec::number::DType,
};
use pulp::Arch;
use std::mem;

#[derive(Clone, Copy)]
pub enum Action {
    Load(InputPlace),
    Index(InputPlace),
    /// The value's word. Its register is a block of copies, which is filled once.
    Constant(u64),
    Loop(BlockLoop, [StepId; 3]),
    /// Only fused loops need the step's values, and those compute them on the way.
    Absorbed,
}

impl Action {
    fn arguments(&self) -> impl Iterator<Item = usize> {
        let ids = if let Self::Loop(_, ids) = *self { Some(ids) } else { None };
        ids.into_iter().flatten().map(usize::from)
    }
}

pub struct Instruction {
    pub action: Action,
    /// The bytes of each value.
    pub size: usize,
    /// Where the values go if they need a buffer. Constants are numbered apart from the other registers.
    pub register: usize,
}

pub struct Schedule {
    pub arch: Arch,
    /// One for each step, and perhaps a last conversion.
    pub instructions: Vec<Instruction>,
    pub registers: usize,
    pub constants: usize,
    /// The greatest size of any value.
    pub widest: usize,
}

impl Schedule {
    /// For the values of `program`, converted to `dtype`. The last instruction is a loop, which can write anywhere.
    pub fn new(arch: Arch, program: &Program, places: &[InputPlace], dtype: DType) -> Self {
        let last = program.steps.len() - 1;
        let ends_in_loop = !program.steps[last].arguments().is_empty() && program.dtype() == dtype;
        let conversion =
            (!ends_in_loop).then_some(ProgramStep { dtype, source: StepSource::Convert(last as StepId) });
        let instruction = |step: &ProgramStep| Instruction {
            action: action_of(arch, program, places, step),
            size: step.dtype.size(),
            register: 0,
        };
        let instructions: Vec<_> = program.steps.iter().chain(&conversion).map(instruction).collect();
        let widest = instructions.iter().fold(1, |widest, each| each.size.max(widest));
        let mut schedule = Self { arch, instructions, registers: 0, constants: 0, widest };
        schedule.allocate_registers();
        schedule
    }

    /// For one loop, whose arguments are an input and a constant `word`. The input's and the result's elements have `sizes`.
    pub fn of_loop(
        arch: Arch,
        block_loop: BlockLoop,
        input: InputPlace,
        word: u64,
        sizes: [usize; 2],
    ) -> Self {
        let instructions = vec![
            Instruction { action: Action::Load(input), size: sizes[0], register: 0 },
            Instruction { action: Action::Constant(word), size: size_of::<u64>(), register: 0 },
            Instruction { action: Action::Loop(block_loop, [0, 1, 1]), size: sizes[1], register: 1 },
        ];
        Self { arch, instructions, registers: 2, constants: 1, widest: sizes[0].max(sizes[1]) }
    }

    /// A value's register is free again once its last reader has run.
    fn allocate_registers(&mut self) {
        let last = self.instructions.len() - 1;
        let mut last_readers: Vec<Option<usize>> = vec![None; last + 1];
        for (id, instruction) in self.instructions.iter_mut().enumerate().rev() {
            if id != last && last_readers[id].is_none() {
                instruction.action = Action::Absorbed;
            }
            instruction.action.arguments().for_each(|argument| _ = last_readers[argument].get_or_insert(id));
        }

        let mut free: Vec<usize> = Vec::new();
        for id in 0..=last {
            let (action, take_next) =
                (self.instructions[id].action, |count: &mut usize| mem::replace(count, *count + 1));
            self.instructions[id].register = match action {
                Action::Absorbed => continue,
                Action::Constant(_) => take_next(&mut self.constants),
                _ => free.pop().unwrap_or_else(|| take_next(&mut self.registers)),
            };
            // The arguments are freed afterwards, since a loop's last block reads elements a second time.
            for argument in action.arguments() {
                let (read, last_reader) = (&self.instructions[argument], &mut last_readers[argument]);
                if last_reader.take_if(|reader| *reader == id).is_some()
                    && !matches!(read.action, Action::Constant(_))
                {
                    free.push(read.register);
                }
            }
        }
    }

    /// For the elements of operand 0, whose type is `own`, as `dtype`. If the types are equal it has no loop, and serves
    /// only to read values.
    pub fn of_input(arch: Arch, own: DType, dtype: DType) -> Self {
        let program = Program {
            steps: vec![ProgramStep { dtype: own, source: StepSource::Input(0) }],
            constants: Vec::new(),
        };
        let mut schedule = Self::new(arch, &program, &[InputPlace { operand: 0, offset: 0 }], dtype);
        if own == dtype {
            schedule.instructions.truncate(1);
        }
        schedule
    }

    /// The number of passes over each tile.
    pub fn loops(&self) -> usize {
        self.instructions
            .iter()
            .filter(|each| matches!(each.action, Action::Loop(..) | Action::Index(_)))
            .count()
    }
}

fn action_of(arch: Arch, program: &Program, places: &[InputPlace], step: &ProgramStep) -> Action {
    if let Some((block_loop, ids)) = fused_loop(program, step) {
        return Action::Loop(block_loop, ids);
    }
    let dtype_of = |id: StepId| program.steps[usize::from(id)].dtype;
    let is_computed = |id: StepId| !program.steps[usize::from(id)].arguments().is_empty();
    let word_of = |id: StepId| match program.steps[usize::from(id)].source {
        StepSource::Constant(constant) => Some(program.constants[usize::from(constant)]),
        _ => None,
    };
    let convert = |id: StepId, from: DType| {
        let fill = word_of(id).filter(|_| from == step.dtype).and_then(|word| fill_loop(word, from.size()));
        Action::Loop(
            fill.unwrap_or_else(|| Conversion::new(arch, from, step.dtype, true).block_loop),
            [id; 3],
        )
    };
    match step.source {
        StepSource::Input(input) => Action::Load(places[usize::from(input)]),
        StepSource::Index(input) => Action::Index(places[usize::from(input)]),
        StepSource::Constant(constant) => Action::Constant(program.constants[usize::from(constant)]),
        StepSource::Convert(id) => convert(id, dtype_of(id)),
        // The loop that gives a program's last bits can write them to the output itself.
        StepSource::Reinterpret(id) if program.steps.last() == Some(step) && is_computed(id) => {
            action_of(arch, program, places, &program.steps[usize::from(id)])
        }
        StepSource::Reinterpret(id) => convert(id, step.dtype),
        StepSource::Apply(function, ids) => {
            let by_constant =
                word_of(ids[1]).and_then(|word| constant_division_loop(function, step.dtype, word));
            Action::Loop(by_constant.unwrap_or_else(|| loop_of(arch, function, dtype_of(ids[2]))), ids)
        }
    }
}
