//! Evaluates an expression on the patches of a [`GpuTiling`], for a kernel that transposes or reduces.

use super::{
    binding::{AccessWidth, ArrayFacts, Binding, BoundProgram, Structure, Terms, VECTOR_BYTES},
    cost::instructions,
    joiner::{Joiner, Value, join},
    patch::{MOST_LOADED_WORDS, PatchCode, convert, pack},
};
use crate::{
    error::Result,
    exec::{GpuTiling, IterationSpace, OperandId, PatchSize},
    ops::expression::{
        program::Program,
        spec::{TILED, TiledCall},
    },
    runtime::{BuiltinKernel, Call, Dims, JoinedKernel, Launcher},
    spec::{
        number::DType,
        walk::{self, AccessPattern},
    },
    tensor::MAX_AXES,
};

/// The most instructions of the program that are unrolled, which bounds the driver's compile time. A longer patch is a
/// rolled loop over its rows, or over its elements.
const MOST_UNROLLED: usize = 1600;
/// A patch spans a transposed axis of up to this length, such as an image's channels.
const MOST_CHANNELS: usize = 5;
/// The columns of such a patch, unless they would exceed a vector.
const CHANNEL_COLUMNS: usize = 8;

/// What becomes of a patch's values.
#[derive(Clone, Copy, Hash)]
pub enum PatchUse {
    /// They are stored in this operand.
    Stored(OperandId),
    /// The skeleton reduces them, as `dtype`. Its registers are limited so that `resident` blocks fit on a multiprocessor,
    /// and its hole for constants gives `constants`.
    Reduced { dtype: DType, resident: usize, constants: [u32; 5] },
}

/// What the kernel's PTX depends on, beside the steps and the binding's structure.
#[derive(Clone, Copy, Hash)]
struct PatchShape {
    rows: usize,
    columns: usize,
    /// The elements in one turn of a rolled loop: all of them, a row, or one.
    at_once: usize,
    usage: PatchUse,
}

/// # Safety
///
/// As for [`store`](super::store), and an input is contiguous along `transposed_axis`.
pub unsafe fn store(
    gpu: Launcher,
    bound: BoundProgram,
    space: IterationSpace,
    transposed_axis: usize,
) -> Result<()> {
    let (out, across) = (space.inputs, space.axes[transposed_axis].len);
    let widest = space.dtypes[out].size().max(space.dtypes[space.largest_input()].size());
    let patch = if across <= MOST_CHANNELS {
        PatchSize { rows: across, columns: CHANNEL_COLUMNS.min(VECTOR_BYTES / widest) }
    } else {
        PatchSize { rows: if widest <= 2 { 8 } else { 4 }, columns: walk::columns(widest) }
    };
    let tiling = GpuTiling::for_storing(space, out, patch);
    let call = TiledCall { args: tiling.walk };
    // SAFETY: as the caller says, and the walk is of the operands' elements.
    unsafe { bound.launch(gpu, (&tiling, PatchUse::Stored(out)), TILED.get(()), tiling.dims(1), &call) }
}

impl BoundProgram<'_> {
    /// Launches `skeleton`, with the program in its hole for a patch.
    ///
    /// # Safety
    ///
    /// As for [`Launcher::launch`]. The inputs and any output are claimed, and `call` has the walk of `tiling`.
    pub unsafe fn launch<C: Call>(
        &self,
        gpu: Launcher,
        (tiling, usage): (&GpuTiling, PatchUse),
        skeleton: &'static BuiltinKernel<C>,
        dims: Dims,
        call: &C,
    ) -> Result<()> {
        let output = if let PatchUse::Stored(operand) = usage { Some(operand) } else { None };
        let (arrays, PatchSize { rows, columns }) = (self.arrays(&tiling.space, output), tiling.patch());
        let inputs = arrays[..self.places.len()].iter().filter(|array| array.is_accessed);
        let bytes: usize = inputs.map(|array| array.size).sum();
        let cost = instructions(self.program);
        let at_once =
            if rows * columns * cost <= MOST_UNROLLED && rows * columns * bytes <= MOST_LOADED_WORDS * 4 {
                rows * columns
            } else if columns * cost <= MOST_UNROLLED {
                columns
            } else {
                1
            };
        let shape = PatchShape { rows, columns, at_once, usage };

        let mut binding = Binding::new(self.program, &arrays);
        for (number, array) in arrays.iter().enumerate() {
            let (terms, access) = shape.plan(tiling, array, number == self.places.len());
            binding.add(&tiling.space, array, &terms, access);
        }
        let Binding { structure, words, .. } = &binding;
        let join = |ptx: &str| {
            let kernel = join(gpu.facts(), ptx, words.len(), |joiner, hole, inputs| match usage {
                PatchUse::Reduced { constants, .. } if hole == "constants" => {
                    constants.map(|number| Value::Immediate(number.into())).to_vec()
                }
                _ => shape.fill(joiner, self.program, structure, inputs),
            });
            let PatchUse::Reduced { resident, .. } = usage else { return kernel };
            kernel.replacen(".minnctapersm 1\n", &format!(".minnctapersm {resident}\n"), 1)
        };
        let kernel = JoinedKernel { skeleton, key: (&self.program.steps, structure, shape), join: &join };
        // SAFETY: as the caller says.
        unsafe { gpu.launch_joined(kernel, dims, words, call) }
    }
}

impl PatchShape {
    /// An array's terms, which are for each axis, the rows and the columns. Then its access's width, and whether that is
    /// ragged.
    fn plan(&self, tiling: &GpuTiling, array: &ArrayFacts, is_output: bool) -> (Terms, (AccessWidth, bool)) {
        let (operand, walk, axes) = (tiling.operand(array.operand), &tiling.walk, &tiling.space.axes);
        let strides = operand.tile_strides.into_iter().chain(operand.outer_strides);
        let strides = strides.chain([operand.row_stride, operand.column_stride]);
        let terms: Terms = strides.map(|stride| stride >> array.size.ilog2()).collect();

        // With all the channels of adjacent pixels, the whole patch is contiguous in column-major order.
        let is_vectors = |stride: &i64| (*stride as usize).is_multiple_of(self.columns);
        let is_interleaved = (walk.row_axis, walk.column_axis, walk.column_step, axes[1].len)
            == (1, 0, 1, self.rows)
            && terms[MAX_AXES..] == [1, self.rows as i64]
            && terms[2..MAX_AXES].iter().all(is_vectors);
        let is_unrolled = self.at_once == self.rows * self.columns;
        let may_load_columns = is_unrolled && !is_output;
        let (width, axis) = match operand.access {
            _ if !array.is_accessed || !array.address.is_multiple_of((self.columns * array.size) as u64) => {
                (AccessWidth::Scalars, None)
            }
            AccessPattern::RowVectors => (AccessWidth::RowVectors, Some(walk.column_axis)),
            _ if may_load_columns && is_interleaved => (AccessWidth::ColumnVectors, Some(walk.column_axis)),
            AccessPattern::ColumnVectors if may_load_columns && self.rows.is_multiple_of(self.columns) => {
                (AccessWidth::ColumnVectors, Some(walk.row_axis))
            }
            _ => (AccessWidth::Scalars, None),
        };
        (terms, (width, axis.is_some_and(|axis| !axes[axis as usize].len.is_multiple_of(self.columns))))
    }

    /// Fills the hole for a patch, whose `inputs` are the indices along each axis and then the bounds.
    fn fill(
        &self,
        joiner: &mut Joiner,
        program: &Program,
        structure: &Structure,
        inputs: &[Value],
    ) -> Vec<Value> {
        let (indices, bounds) = inputs.split_at(MAX_AXES);
        let part = |joiner: &mut Joiner, rows: &[Value], columns: &[Value]| {
            let row = |&row: &Value| columns.iter().map(move |&column| [indices, &[row, column]].concat());
            let elements = rows.iter().flat_map(row).collect();
            let code =
                PatchCode { program, structure, elements, columns: columns.len(), bounds: Some(bounds) };
            let PatchUse::Reduced { dtype, .. } = self.usage else {
                code.store(joiner);
                return Vec::new();
            };
            let values = code.evaluate(joiner);
            let values =
                values.into_iter().map(|value| convert(joiner, value, program.dtype(), dtype)).collect();
            pack(joiner, values, dtype.size())
        };
        let [rows, columns] = [self.rows, self.columns].map(|len| Vec::from_iter((0..len).map(Value::of)));
        match self.at_once {
            all if all == self.rows * self.columns => part(joiner, &rows, &columns),
            1 => joiner.repeat(self.rows, |joiner, row| {
                joiner.repeat(self.columns, |joiner, column| part(joiner, &[row], &[column]))
            }),
            _ => joiner.repeat(self.rows, |joiner, row| part(joiner, &[row], &columns)),
        }
    }
}
