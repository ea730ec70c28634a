//! The description of a reduction along axes that both devices plan from.

use crate::{
    exec::{AxisSet, Chunk, IterationSpace, OperandId},
    ops::reduce::{
        fold::Fold,
        spec::{AxisReduction, ExtremeOrder, Finalizer, Max, ResultKind, State, Sum, Var},
    },
    spec::{
        number::{DType, with_type},
        program::Program,
    },
    tensor::Geometry,
};

pub struct AxisRequest<'a> {
    /// `None` if the elements are those of the one input.
    pub program: Option<&'a Program>,
    /// The type of the elements.
    pub dtype: DType,
    pub fold: Fold,
    pub kind: ResultKind,
    pub axes: AxisSet,
    /// The shape of the whole input, of which a chunk may be only a part.
    pub shape: &'a [usize],
    /// The number of elements in each result.
    pub len: usize,
}

/// The operands that follow the inputs in the iteration space.
#[derive(Clone, Copy)]
pub struct ExtraOperands {
    pub out: OperandId,
    /// Not in memory: an element's "address" in this operand is its index among the elements of its result.
    pub index: OperandId,
    /// The offset of each result's carried state, in row-major order.
    pub carry: OperandId,
}

impl AxisRequest<'_> {
    pub fn finds_extremes(&self) -> bool {
        matches!(self.fold, Fold::Min | Fold::Max)
    }

    /// For elements that are held as `dtype`.
    pub fn order(&self, dtype: DType) -> ExtremeOrder {
        with_type!(dtype, T => ExtremeOrder::new::<T>(self.fold == Fold::Min))
    }

    /// For elements that are held as `dtype`.
    pub fn finish(&self, dtype: DType) -> Finalizer {
        let is_integer = self.kind == ResultKind::Result
            && (self.finds_extremes() || self.fold == Fold::Sum && !dtype.is_float());
        Finalizer { len: self.len as u64, kind: self.kind, is_integer: is_integer.into() }
    }

    /// The words of one accumulator on a GPU.
    pub fn accumulator_words(&self) -> usize {
        with_type!(self.dtype, T => match self.fold {
            Fold::Sum | Fold::Dot => <Sum as AxisReduction<T>>::ACCUMULATOR_WORDS,
            Fold::Var => <Var as AxisReduction<T>>::ACCUMULATOR_WORDS,
            Fold::Min | Fold::Max => <Max as AxisReduction<T>>::ACCUMULATOR_WORDS,
        })
    }

    /// The iteration space of `chunk`, simplified for its largest input.
    pub fn space(&self, chunk: &Chunk) -> (IterationSpace, ExtraOperands) {
        let is_counted = |axis: usize| self.axes.has(axis) && self.finds_extremes();
        let index_stride = |axis: usize| {
            let later = (axis + 1..self.shape.len()).filter(|&later| is_counted(later));
            if is_counted(axis) { later.map(|later| self.shape[later]).product() } else { 0_usize }
        };
        let first: usize =
            (0..self.shape.len()).map(|axis| chunk.position.indices[axis] * index_stride(axis)).sum();
        let carries = Geometry::contiguous(chunk.output.geometry.shape);
        let carry_stride = |axis: usize| if self.axes.has(axis) { 0 } else { carries.strides()[axis] };

        let mut space = IterationSpace::new(chunk.inputs, self.axes);
        let operands = ExtraOperands {
            out: space.add_view(&chunk.output),
            index: space.add(first as u64, DType::U8, |axis| index_stride(axis) as isize),
            carry: space.add(0, DType::U8, |axis| carry_stride(axis) * size_of::<State>() as isize),
        };
        space.simplify(space.largest_input());
        (space, operands)
    }
}
