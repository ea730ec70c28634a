//! Builds a program step by step. It folds constants, shares common steps, and at the end drops the unused ones.

use super::super::{
    literal::Literal,
    program::{MOST_STEPS, Program, ProgramStep, StepId, StepSource},
};
use crate::{
    error::{Result, ensure},
    spec::{function::Function, number::DType},
};
use smallvec::{SmallVec, smallvec};

/// Most programs have no more steps, and then need no further allocation.
const USUAL_STEPS: usize = 16;
/// Building stops at this many steps, used or not, long before a [`StepId`] could overflow.
const MOST_BUILT_STEPS: usize = 4 * MOST_STEPS;

pub struct ProgramBuilder(Program);

impl ProgramBuilder {
    pub fn new() -> Self {
        Self(Program { steps: Vec::with_capacity(USUAL_STEPS), constants: Vec::new() })
    }

    pub fn dtype(&self, step: StepId) -> DType {
        self.0.steps[usize::from(step)].dtype
    }

    pub fn add(&mut self, dtype: DType, source: StepSource) -> StepId {
        let (step, steps) = (ProgramStep { dtype, source }, &mut self.0.steps);
        // A twin comes after the arguments.
        let first = step.arguments().iter().max().map_or(0, |&last| usize::from(last) + 1);
        let twin = steps[first..].iter().position(|other| *other == step).map(|twin| first + twin);
        twin.unwrap_or_else(|| {
            steps.push(step);
            steps.len() - 1
        }) as StepId
    }

    /// The constant of `dtype` that has these bits.
    pub fn word(&mut self, dtype: DType, word: u64) -> StepId {
        let is_twin = |&step: &StepId| self.dtype(step) == dtype && self.word_of(step) == Some(word);
        (0..self.0.steps.len() as StepId).find(is_twin).unwrap_or_else(|| {
            self.0.constants.push(word);
            self.add(dtype, StepSource::Constant((self.0.constants.len() - 1) as u16))
        })
    }

    /// The constant of `dtype` that is nearest to `number`.
    pub fn constant(&mut self, dtype: DType, number: Literal) -> StepId {
        self.word(dtype, number.to_word(dtype))
    }

    /// The same, in the type of `step`.
    pub fn constant_like(&mut self, step: StepId, number: f64) -> StepId {
        self.constant(self.dtype(step), Literal::Real(number))
    }

    fn word_of(&self, step: StepId) -> Option<u64> {
        match self.0.steps[usize::from(step)].source {
            StepSource::Constant(index) => Some(self.0.constants[usize::from(index)]),
            _ => None,
        }
    }

    /// The value of `step`, if it is a constant.
    pub fn number_of(&self, step: StepId) -> Option<Literal> {
        self.word_of(step).map(|word| Literal::from_word(self.dtype(step), word))
    }

    /// Rounds and saturates.
    pub fn convert(&mut self, step: StepId, dtype: DType) -> StepId {
        match self.number_of(step) {
            _ if self.dtype(step) == dtype => step,
            Some(number) => self.constant(dtype, number),
            None => self.add(dtype, StepSource::Convert(step)),
        }
    }

    /// The bits of an integer of 32 or 64 bits, as either type of that width.
    pub fn reinterpret(&mut self, step: StepId, dtype: DType) -> StepId {
        match self.word_of(step) {
            _ if self.dtype(step) == dtype => step,
            Some(word) => self.word(dtype, word),
            None => self.add(dtype, StepSource::Reinterpret(step)),
        }
    }

    /// The `given` arguments have the types that `function` takes.
    pub fn apply(&mut self, function: Function, given: &[StepId]) -> StepId {
        let arguments = [0, 1, 2].map(|place| given[place.min(given.len() - 1)]);
        let operand_type = self.dtype(arguments[2]);
        let dtype = if function.is_comparison() { DType::Bool } else { operand_type };
        match arguments.map(|argument| self.word_of(argument)) {
            [Some(condition), ..] if function == Function::Select => {
                arguments[if condition == 0 { 2 } else { 1 }]
            }
            [Some(a), Some(b), Some(c)] => self.word(dtype, function.evaluate(operand_type, [a, b, c])),
            _ => self.add(dtype, StepSource::Apply(function, arguments)),
        }
    }

    /// `function` of `step` and a number.
    pub fn apply_with(&mut self, function: Function, step: StepId, number: f64) -> StepId {
        let constant = self.constant_like(step, number);
        self.apply(function, &[step, constant])
    }

    pub fn select(&mut self, condition: StepId, yes: StepId, no: StepId) -> StepId {
        self.apply(Function::Select, &[condition, yes, no])
    }

    /// Refuses a program that is sure to be too long.
    pub fn check_growth(&self) -> Result<()> {
        self.check_steps(MOST_BUILT_STEPS)
    }

    fn check_steps(&self, most: usize) -> Result<()> {
        ensure!(
            self.0.steps.len() <= most,
            TooLarge,
            "an expression has at most {MOST_STEPS} steps, which are its operations, conversions, inputs and numbers; \
             evaluate a part of it first"
        );
        Ok(())
    }

    /// The program of `result`, and of the steps that it needs.
    pub fn finish(mut self, result: StepId) -> Result<Program> {
        let Program { steps, constants } = &mut self.0;
        let mut places: SmallVec<[Option<StepId>; USUAL_STEPS]> = smallvec![None; usize::from(result) + 1];
        places[usize::from(result)] = Some(0);
        for id in (0..places.len()).rev() {
            if places[id].is_some() {
                steps[id].arguments().iter().for_each(|&argument| places[usize::from(argument)] = Some(0));
            }
        }

        let (mut kept_steps, mut kept_constants) = (0, 0);
        for id in 0..places.len() {
            let Some(place) = &mut places[id] else { continue };
            *place = kept_steps as StepId;
            let renumber =
                |step: &mut StepId| *step = places[usize::from(*step)].expect("an argument is kept");
            let mut step = steps[id];
            match &mut step.source {
                StepSource::Input(_) | StepSource::Index(_) => {}
                StepSource::Constant(index) => {
                    constants[kept_constants] = constants[usize::from(*index)];
                    (*index, kept_constants) = (kept_constants as u16, kept_constants + 1);
                }
                StepSource::Convert(argument) | StepSource::Reinterpret(argument) => renumber(argument),
                StepSource::Apply(_, arguments) => arguments.iter_mut().for_each(renumber),
            }
            (steps[kept_steps], kept_steps) = (step, kept_steps + 1);
        }
        steps.truncate(kept_steps);
        constants.truncate(kept_constants);
        self.check_steps(MOST_STEPS).map(|()| self.0)
    }
}
