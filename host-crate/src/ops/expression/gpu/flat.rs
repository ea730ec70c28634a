//! Stores an expression's values in the output's linear order. This serves every call that does not transpose.
//!
//! The naive kernel gives each thread one element. It divides the element's linear index to get coordinates, multiplies
//! those by each array's strides, and loads scalars. Small calls and the edges of large ones do just that. Otherwise:
//!
//! 1. A thread takes a few vectors, so that enough bytes are in flight. A block's threads take adjacent vectors.
//! 2. The offset is a sum over *quotients* in place of coordinates. With `place[k]` the product of the lengths inside axis
//!    `k`, it is the sum of `index / place[k] * (stride[k] - len[k - 1] * stride[k - 1])`. Wherever an array is contiguous
//!    across two axes that factor is 0, and the term is not compiled. So a contiguous array needs no division, and keeps its
//!    vectors, even beside a broadcast row of odd length.
//! 3. Where a vector's length divides `place[k]`, its elements share that quotient.

use super::{
    binding::{AccessWidth, ArrayFacts, Binding, BoundProgram, Terms, VECTOR_BYTES},
    cost::instructions,
    joiner::{Joiner, Value, join},
    patch::PatchCode,
};
use crate::{
    error::Result,
    exec::IterationSpace,
    ops::expression::spec::{FLAT, FlatArgs, FlatCall},
    runtime::{Dims, JoinedKernel, Launcher},
    spec::walk::{Divisor, THREADS},
    tensor::MAX_AXES,
};
use smallvec::SmallVec;

/// A thread's bytes of the widest array. With half as many, `a > 3` has too few in flight, and takes 6% longer.
const THREAD_BYTES: usize = 32;
/// The most bytes that a thread loads, which leaves a stencil's threads few enough registers for full occupancy.
const MOST_LOADED_BYTES: usize = 128;
/// The most instructions of the program in a thread. A longer program hides the latency of its loads with fewer elements,
/// and compiles sooner.
const THREAD_INSTRUCTIONS: usize = 1280;
/// A program of up to this many instructions takes no time beside its loads and stores.
const COPY_INSTRUCTIONS: usize = 6;
/// A warp's scalar loads are coalesced only if a thread's adjacent elements span no more than this.
const COALESCED_BYTES: usize = 4;
/// The most misaligned inputs that are loaded beside full vectors. Each takes several passes through the L1 cache.
const MOST_MISALIGNED: usize = 2;
/// An array with fewer than one element for this many indices is mostly broadcast, and comes from the cache.
const LARGE_RATIO: usize = 16;

/// What the kernel's PTX depends on, beside the steps and the binding's structure.
#[derive(Clone, Copy, Hash)]
struct ThreadShape {
    /// The elements of a vector, and a thread's vectors. There are none in a small call.
    vector: usize,
    vectors: usize,
    /// The axes but the innermost. The words of their divisors are consecutive, from the outermost.
    divisors: usize,
    first_divisor: usize,
    /// How many of those, from the outermost, give one quotient for a whole vector.
    shared_quotients: usize,
}

/// An array, with its terms: the linear index, each quotient from the outermost, and an element's distance from that index.
struct FlatArray {
    facts: ArrayFacts,
    terms: Terms,
    is_large: bool,
}

struct Planner {
    arrays: SmallVec<[FlatArray; 4]>,
    /// The place of each axis but the innermost, from the outermost.
    places: SmallVec<[usize; MAX_AXES]>,
    /// The elements before the output's first aligned vector.
    head: usize,
}

impl FlatArray {
    fn step(&self) -> i64 {
        self.terms[0]
    }

    fn quotient_strides(&self) -> &[i64] {
        &self.terms[1..self.terms.len() - 1]
    }
}

impl Planner {
    fn new(space: &IterationSpace, arrays: &[ArrayFacts], len: usize) -> Self {
        let axes = &space.axes[..space.axes.iter().take_while(|axis| axis.len > 1).count().max(1)];
        let array = |&facts: &ArrayFacts| {
            let stride = |axis: usize| axes[axis].strides[facts.operand] as i64 >> facts.size.ilog2();
            let jump = |axis: usize| stride(axis) - axes[axis - 1].len as i64 * stride(axis - 1);
            let terms = [stride(0)].into_iter().chain((1..axes.len()).rev().map(jump)).chain([stride(0)]);
            let is_large = facts.is_accessed && space.bytes(facts.operand) * LARGE_RATIO >= len * facts.size;
            FlatArray { facts, terms: terms.collect(), is_large }
        };
        let place = |axis: usize| axes[..axis].iter().map(|axis| axis.len).product();
        Self {
            arrays: arrays.iter().map(array).collect(),
            places: (1..axes.len()).rev().map(place).collect(),
            head: 0,
        }
    }

    fn large_sizes(&self) -> impl Iterator<Item = usize> {
        self.arrays.iter().filter(|array| array.is_large).map(|array| array.facts.size)
    }

    fn widest(&self) -> usize {
        self.large_sizes().max().unwrap_or(1)
    }

    /// The elements of a thread, for a program of `instructions`. It is a power of two.
    fn thread_elements(&self, instructions: usize) -> usize {
        let (widest, total) = (self.widest(), self.large_sizes().sum::<usize>());
        // Like a copy, which is 3% faster with one vector in and one out than with two.
        let is_copy = instructions <= COPY_INSTRUCTIONS
            && self.places.is_empty()
            && self.arrays.iter().all(|array| array.step() == 1)
            && self.large_sizes().eq([widest; 2]);
        let bytes = if is_copy { VECTOR_BYTES } else { THREAD_BYTES };
        let most =
            (bytes / widest).min(MOST_LOADED_BYTES / total.max(1)).min(THREAD_INSTRUCTIONS / instructions);
        1 << most.max(1).ilog2()
    }

    /// How many quotients, from the outermost, are the same for all the elements of each vector.
    fn shared_quotients(&self, vector: usize) -> usize {
        self.places.iter().take_while(|&&place| (place | self.head).is_multiple_of(vector)).count()
    }

    /// Whether the elements of each vector are evenly spaced in `array`.
    fn is_linear(&self, array: &FlatArray, vector: usize) -> bool {
        array.quotient_strides()[self.shared_quotients(vector)..].iter().all(|&stride| stride == 0)
    }

    fn is_adjacent(&self, array: &FlatArray, vector: usize) -> bool {
        array.step() == 1 && self.is_linear(array, vector)
    }

    fn is_aligned(&self, array: &FlatArray, vector: usize) -> bool {
        let first = array.facts.address as usize / array.facts.size + self.head;
        array
            .quotient_strides()
            .iter()
            .fold(first, |bits, &stride| bits | stride as usize)
            .is_multiple_of(vector)
    }

    fn width(&self, array: &FlatArray, vector: usize, is_output: bool) -> AccessWidth {
        let size = array.facts.size;
        if !array.facts.is_accessed || vector == 1 || !self.is_adjacent(array, vector) {
            AccessWidth::Scalars
        } else if self.is_aligned(array, vector) {
            AccessWidth::RowVectors
        } else if !is_output && size < COALESCED_BYTES && vector * size >= COALESCED_BYTES {
            AccessWidth::ShiftedVectors
        } else {
            AccessWidth::Scalars
        }
    }

    /// Chooses the head, and returns the elements of a vector, which are at most `full`.
    fn choose_vector(&mut self, full: usize) -> usize {
        let output = &self.arrays[self.arrays.len() - 1];
        if output.step() == 1 && output.quotient_strides().iter().all(|&stride| stride == 0) {
            self.head = (output.facts.address as usize / output.facts.size).wrapping_neg() % full;
        }
        // A shorter vector that fits the rows is better than a division for each element.
        let mut lengths = [full, full / 2, full / 4].into_iter().filter(|&vector| vector >= COALESCED_BYTES);
        let fitting = lengths.find(|&vector| self.arrays.iter().all(|array| self.is_linear(array, vector)));
        let vector = fitting.unwrap_or(full);

        let is_streamed = |array: &&FlatArray| array.is_large && array.step() != 0;
        let (mut scattered, mut misaligned, mut widest) = (false, 0, 1);
        for array in self.arrays.iter().filter(is_streamed) {
            let is_adjacent = self.is_adjacent(array, vector);
            if !is_adjacent || !self.is_aligned(array, vector) {
                scattered |= !is_adjacent || std::ptr::eq(array, output);
                (misaligned, widest) = (misaligned + 1, widest.max(array.facts.size));
            }
        }
        if scattered || misaligned > MOST_MISALIGNED {
            vector.min(COALESCED_BYTES / widest).max(1)
        } else {
            vector
        }
    }
}

/// # Safety
///
/// As for [`store`](super::store).
pub unsafe fn store(gpu: Launcher, bound: BoundProgram, space: &IterationSpace) -> Result<()> {
    let (arrays, len) = (bound.arrays(space, Some(space.inputs)), space.product(|_| true));
    let mut planner = Planner::new(space, &arrays, len);

    // One element to a thread is quickest until every multiprocessor has a block, and needs no variant for alignment.
    let (mut vector, mut vectors) = (1, 0);
    if len > gpu.facts().multiprocessors * THREADS {
        let elements = planner.thread_elements(instructions(bound.program));
        vector = planner.choose_vector(elements.min(VECTOR_BYTES / planner.widest()));
        vectors = elements / vector;
    }

    let mut binding = Binding::new(bound.program, &arrays);
    let shape = ThreadShape {
        vector,
        vectors,
        divisors: planner.places.len(),
        first_divisor: binding.words.len(),
        shared_quotients: planner.shared_quotients(vector),
    };
    planner.places.iter().for_each(|&place| _ = binding.push_word(Divisor::new(place as u32).to_word()));
    for (number, array) in planner.arrays.iter().enumerate() {
        let width = planner.width(array, vector, number == bound.places.len());
        binding.add(space, &array.facts, &array.terms, (width, false));
    }

    let tile = THREADS * vector * vectors;
    let tiles = (len - planner.head).checked_div(tile).unwrap_or(0);
    let edges = len - tiles * tile;
    let args = FlatArgs {
        head: planner.head as u32,
        body: (tiles * tile) as u32,
        edges: edges as u32,
        edge_blocks: edges.div_ceil(THREADS) as u32,
        tile: tile as u32,
        vector: vector as u32,
    };
    let Binding { structure, words, .. } = &binding;
    let fill = |joiner: &mut Joiner, hole: &str, inputs: &[Value]| {
        let shape = if hole == "element" { ThreadShape { vector: 1, vectors: 1, ..shape } } else { shape };
        if shape.vectors > 0 {
            let elements = shape.elements(joiner, inputs[0]);
            PatchCode { program: bound.program, structure, elements, columns: shape.vector, bounds: None }
                .store(joiner);
        }
        Vec::new()
    };
    let dims = Dims::new([edges.div_ceil(THREADS) + tiles, 1, 1], THREADS);
    let kernel = JoinedKernel {
        skeleton: FLAT.get(()),
        key: (&bound.program.steps, structure, shape),
        join: &|ptx| join(gpu.facts(), ptx, words.len(), fill),
    };
    // SAFETY: as the caller says, and the threads take each of the space's elements once.
    unsafe { gpu.launch_joined(kernel, dims, words, &FlatCall { args }) }
}

impl ThreadShape {
    /// The coordinates of a thread's elements, given the linear index of the `first`. The driver drops unused quotients.
    fn elements(&self, joiner: &mut Joiner, first: Value) -> Vec<Vec<Value>> {
        let coordinates = |number: usize| {
            let start = number / self.vector * self.vector * THREADS;
            let distance = start + number % self.vector;
            let quotient = |axis: usize| {
                let distance = if axis < self.shared_quotients { start } else { distance };
                let index = joiner.value("Add_I32", &[first, Value::of(distance)]);
                let divisor = joiner.parameter(self.first_divisor + axis, true);
                joiner.value("quotient", &[index, divisor])
            };
            [first].into_iter().chain((0..self.divisors).map(quotient)).chain([Value::of(distance)]).collect()
        };
        (0..self.vector * self.vectors).map(coordinates).collect()
    }
}
