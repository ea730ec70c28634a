//! Joins the code for one thread's patch of elements: addresses, loads, the program's steps, and stores.
//!
//! Every element is written out in full, as if it were alone. The [`Joiner`] then drops each call that repeats an earlier
//! one, which leaves one address computation for each vector, and one value for a broadcast input.

use super::{
    binding::{AccessWidth, Stride, Strides, Structure, VECTOR_BYTES},
    functions,
    joiner::{Joiner, Value},
};
use crate::{
    ops::expression::program::{Program, ProgramStep, StepId, StepSource},
    spec::number::DType,
};
use std::collections::HashMap;

const WORD_BYTES: usize = size_of::<u32>();
/// The most registers that a thread fills with loads before it computes. The driver does not move a load above a branch,
/// such as a division has, so the loads are in flight together only if they come first.
pub const MOST_LOADED_WORDS: usize = 64;

/// The fewest elements that go through each step together, and so share the branch of a function's shortcut.
const LEAST_TOGETHER: usize = 4;

/// An element's coordinate for each term. In a patch that has bounds, the last two are its row and its column.
pub type Coordinates = Vec<Value>;

pub struct PatchCode<'a> {
    pub program: &'a Program,
    pub structure: &'a Structure,
    /// In row-major order. A row is the longest vector, so an element alone is a scalar in every array.
    pub elements: Vec<Coordinates>,
    pub columns: usize,
    /// The last arguments of the snippet `has`, unless every element is inside the arrays.
    pub bounds: Option<&'a [Value]>,
}

/// One array's elements, in the runs that one access takes.
struct ArrayRuns {
    array: usize,
    dtype: DType,
    /// Indices into [`PatchCode::elements`].
    order: Vec<usize>,
    run_len: usize,
}

impl PatchCode<'_> {
    /// Evaluates the patch, and stores it in the last array.
    pub fn store(&self, joiner: &mut Joiner) {
        let values = self.evaluate(joiner);
        let runs = self.runs(self.structure.arrays.len() - 1, self.program.dtype());
        let size = runs.dtype.size();
        self.for_each_run(joiner, &runs, |joiner, run, is_vector, is_whole| {
            for part in run.chunks(if is_vector { run.len() } else { 1 }) {
                let first = &self.elements[part[0]];
                let address = self.address(joiner, runs.array, size, first);
                let is_inside = if is_whole { Value::TRUE } else { self.has(joiner, first) };
                let words = pack(joiner, part.iter().map(|&element| values[element]).collect(), size);
                joiner.call(
                    &format!("store_{}", part.len() * size),
                    &[vec![address, is_inside], words].concat(),
                );
            }
            Vec::new()
        });
    }

    /// The program's value for each element. Those outside the arrays are garbage.
    pub fn evaluate(&self, joiner: &mut Joiner) -> Vec<Value> {
        let steps = &self.program.steps;
        let input_of = |step: &ProgramStep| match step.source {
            StepSource::Input(input) => Some(self.runs(input.into(), step.dtype)),
            _ => None,
        };
        let inputs: Vec<Option<ArrayRuns>> = steps.iter().map(input_of).collect();
        let mut loaded: HashMap<usize, Vec<Value>> = HashMap::new();
        let mut loaded_words = 0;
        for runs in inputs.iter().flatten() {
            if loaded_words < MOST_LOADED_WORDS {
                loaded_words += loaded.entry(runs.array).or_insert(self.load(joiner, runs)).len();
            }
        }

        // A row goes through all the steps before the next row starts, which keeps register pressure low.
        let mut results = Vec::new();
        for group in Vec::from_iter(0..self.elements.len()).chunks(self.columns.max(LEAST_TOGETHER)) {
            let mut values: Vec<Vec<Value>> = Vec::new();
            for (step, runs) in steps.iter().zip(&inputs) {
                values.push(match runs {
                    Some(runs) => {
                        let words = loaded.entry(runs.array).or_insert_with(|| self.load(joiner, runs));
                        group.iter().map(|&element| unpack(joiner, runs, words, element)).collect()
                    }
                    None => self.compute(joiner, step, &values, group),
                });
            }
            results.extend(&values[steps.len() - 1]);
        }
        results
    }

    /// The value of `step` for each element of `group`, given the `values` of the earlier steps.
    fn compute(
        &self,
        joiner: &mut Joiner,
        step: &ProgramStep,
        values: &[Vec<Value>],
        group: &[usize],
    ) -> Vec<Value> {
        let dtype_of = |id: StepId| self.program.steps[usize::from(id)].dtype;
        let values_of = |id: StepId| &values[usize::from(id)];
        match step.source {
            StepSource::Input(_) => unreachable!("an input is loaded"),
            StepSource::Index(input) => group
                .iter()
                .map(|&element| self.address(joiner, input.into(), 1, &self.elements[element]))
                .collect(),
            StepSource::Constant(number) => {
                let word = self.structure.arrays.len() + usize::from(number);
                vec![joiner.parameter(word, step.dtype.size() == 8); group.len()]
            }
            StepSource::Convert(from) => values_of(from)
                .iter()
                .map(|&value| convert(joiner, value, dtype_of(from), step.dtype))
                .collect(),
            StepSource::Reinterpret(from) => values_of(from).clone(),
            StepSource::Apply(function, [a, b, _])
                if function.is_floor_division() && self.is_small_integer(a) =>
            {
                let pairs = values_of(a).iter().zip(values_of(b));
                pairs.map(|(&a, &b)| joiner.value(&format!("{function:?}_small"), &[a, b])).collect()
            }
            StepSource::Apply(function, [.., last]) => {
                let arguments =
                    |place: usize| step.arguments().iter().map(|&id| values_of(id)[place]).collect();
                functions::apply(
                    joiner,
                    function,
                    dtype_of(last),
                    &Vec::from_iter((0..group.len()).map(arguments)),
                )
            }
        }
    }

    /// Whether the step is an `i32` that has been widened from 16 bits or fewer.
    fn is_small_integer(&self, id: StepId) -> bool {
        let step = |id: StepId| self.program.steps[usize::from(id)];
        let ProgramStep { dtype: DType::I32, source: StepSource::Convert(from) } = step(id) else {
            return false;
        };
        !step(from).dtype.is_float() && step(from).dtype.size() <= 2
    }

    fn strides(&self, array: usize) -> &Strides {
        &self.structure.strides[usize::from(self.structure.arrays[array].strides)]
    }

    /// Terms that are constants become the access's immediate offset.
    fn address(&self, joiner: &mut Joiner, array: usize, size: usize, element: &Coordinates) -> Value {
        let Strides { terms, is_wide } = self.strides(array);
        let width = if *is_wide { "wide" } else { "narrow" };
        let (mut offset, mut constant) = (Value::ZERO, 0);
        for (&coordinate, stride) in element.iter().zip(terms) {
            let stride = match (coordinate, *stride) {
                (Value::ZERO, _) | (_, Stride::Zero) => continue,
                (Value::Immediate(coordinate), Stride::One) => {
                    constant += coordinate * size as i64;
                    continue;
                }
                (_, Stride::One) => Value::Immediate(1),
                (_, Stride::Parameter(word)) => joiner.parameter(word.into(), *is_wide),
            };
            offset = joiner.value(&format!("advance_{width}"), &[offset, coordinate, stride]);
        }
        let base = joiner.parameter(array, true);
        let address = joiner.value(&format!("address_{width}"), &[base, offset, Value::of(size)]);
        if constant == 0 { address } else { joiner.value("Add_I64", &[address, Value::Immediate(constant)]) }
    }

    /// Whether an element is inside the arrays.
    fn has(&self, joiner: &mut Joiner, element: &[Value]) -> Value {
        let row_and_column = &element[element.len() - 2..];
        self.bounds.map_or(Value::TRUE, |bounds| joiner.value("has", &[row_and_column, bounds].concat()))
    }

    fn runs(&self, array: usize, dtype: DType) -> ArrayRuns {
        let (width, mut order) = (self.structure.arrays[array].width, Vec::from_iter(0..self.elements.len()));
        if width == AccessWidth::ColumnVectors {
            order.sort_by_key(|element| element % self.columns);
        }
        let run_len =
            if width == AccessWidth::Scalars { 1 } else { self.columns.min(VECTOR_BYTES / dtype.size()) };
        ArrayRuns { array, dtype, order, run_len }
    }

    /// Calls `access` with each run, whether to access the run as a vector, and whether the whole patch is known to be
    /// inside. Returns all the words that it gives.
    fn for_each_run(
        &self,
        joiner: &mut Joiner,
        runs: &ArrayRuns,
        access: impl Fn(&mut Joiner, &[usize], bool, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        let all = |joiner: &mut Joiner, is_vector: bool, is_whole: bool| {
            runs.order.chunks(runs.run_len).flat_map(|run| access(joiner, run, is_vector, is_whole)).collect()
        };
        if !self.structure.arrays[runs.array].is_ragged || runs.run_len == 1 {
            return all(joiner, true, false);
        }
        let is_whole = self.has(joiner, &self.elements[self.elements.len() - 1]);
        joiner.either(is_whole, |joiner, is_whole| all(joiner, is_whole, is_whole))
    }

    /// The words of each run in turn.
    fn load(&self, joiner: &mut Joiner, runs: &ArrayRuns) -> Vec<Value> {
        let size = runs.dtype.size();
        let is_shifted = self.structure.arrays[runs.array].width == AccessWidth::ShiftedVectors;
        let load = |joiner: &mut Joiner, part: &[usize], is_whole: bool| {
            // Elements that differ only along broadcast axes share the load of the first, which is inside if any is.
            let terms = self.elements[part[0]].iter().zip(&self.strides(runs.array).terms);
            let first =
                terms.map(|(&own, &stride)| if stride == Stride::Zero { Value::ZERO } else { own }).collect();
            let address = self.address(joiner, runs.array, size, &first);
            let is_inside = if is_whole { Value::TRUE } else { self.has(joiner, &first) };
            let kind = if is_shifted && part.len() > 1 { "load_shifted" } else { "load" };
            joiner.call(&format!("{kind}_{}", part.len() * size), &[address, is_inside])
        };
        self.for_each_run(joiner, runs, |joiner, run, is_vector, is_whole| {
            if is_vector {
                return load(joiner, run, is_whole);
            }
            let words = run.chunks(1).flat_map(|element| load(joiner, element, is_whole)).collect();
            pack_narrow(joiner, words, size)
        })
    }
}

pub fn convert(joiner: &mut Joiner, value: Value, from: DType, to: DType) -> Value {
    if from == to { value } else { joiner.value(&format!("convert_{from:?}_{to:?}"), &[value]) }
}

/// The value of `element`, given the `words` of all the runs.
fn unpack(joiner: &mut Joiner, runs: &ArrayRuns, words: &[Value], element: usize) -> Value {
    let size = runs.dtype.size();
    let place = runs.order.iter().position(|&other| other == element).expect("the runs have every element");
    let run_bytes = (runs.run_len * size).next_multiple_of(WORD_BYTES);
    let byte = place / runs.run_len * run_bytes + place % runs.run_len * size;
    let words = &words[byte / WORD_BYTES..];
    match size {
        8 => joiner.value("pack_words", &words[..2]),
        4 => words[0],
        // The load has zero-extended it.
        _ if runs.run_len == 1 && !matches!(runs.dtype, DType::Bool | DType::I8 | DType::I16) => words[0],
        _ => joiner.value(&format!("unpack_{:?}", runs.dtype), &[words[0], Value::of(byte % WORD_BYTES)]),
    }
}

/// The 32-bit words that hold `values` of `size` bytes each, side by side.
pub fn pack(joiner: &mut Joiner, values: Vec<Value>, size: usize) -> Vec<Value> {
    if size <= WORD_BYTES {
        return pack_narrow(joiner, values, size);
    }
    values
        .iter()
        .flat_map(|&value| ["low_word", "high_word"].map(|half| joiner.value(half, &[value])))
        .collect()
}

/// As [`pack`], but values of four bytes or more are words already. Their number is a power of two.
fn pack_narrow(joiner: &mut Joiner, values: Vec<Value>, size: usize) -> Vec<Value> {
    if size >= WORD_BYTES || values.len() == 1 {
        return values;
    }
    let name = if size == 1 { "pack_bytes" } else { "pack_halves" };
    let pairs = values.chunks(2).map(|pair| joiner.value(name, pair)).collect();
    pack_narrow(joiner, pairs, 2 * size)
}
